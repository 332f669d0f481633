/** Where boxes and lines go, for the room that there is. All boxes are of one size. */

import { Graph, layout } from "@dagrejs/dagre";
import type { Position } from "cytoscape";

/** Past this many, lines are a tangle in any layout. */
const MAX_LINES = 24;
/** Layers that would have to shrink further give way to a grid. */
const MIN_READABLE_ZOOM = 0.7;
const GAP = 28;

export interface Size {
  width: number;
  height: number;
}

export interface Layout {
  /** In the order of the boxes. */
  positions: Position[];
  /** The bends that lead each line around the boxes. A grid has no room for them. */
  routes?: Route[];
  /** At which it fills the room. */
  zoom: number;
}

/** As Cytoscape takes bends: how far along the line from centre to centre, and how far beside it. */
export interface Route {
  weights: number[];
  distances: number[];
  /** Where it meets its boxes, from their centres. */
  start: string;
  end: string;
}

export function arrange(ids: string[], lines: [string, string][], box: Size, room: Size): Layout {
  if (lines.length <= MAX_LINES) {
    // By number, since dagre keeps its nodes in plain objects and a directory may have any name.
    const ends = lines.map(([from, to]) => ({
      v: `${ids.indexOf(from)}`,
      w: `${ids.indexOf(to)}`,
    }));
    const down = layers(ids.length, ends, box, room, "TB");
    const across = layers(ids.length, ends, box, room, "LR");
    const best = across.zoom > Math.min(down.zoom, 1) ? across : down;
    if (best.zoom >= MIN_READABLE_ZOOM) return best;
  }
  const grids = ids.map((_, index) => grid(ids.length, index + 1, box, room));
  return grids.reduce((best, next) => (next.zoom > best.zoom ? next : best));
}

function layers(
  count: number,
  ends: { v: string; w: string }[],
  box: Size,
  room: Size,
  rankdir: "TB" | "LR",
): Layout {
  const graph = new Graph();
  // More lines need more room to fan out in.
  const ranksep = 35 + 3 * ends.length;
  const whole = { rankdir, nodesep: GAP, edgesep: 14, ranksep, width: 0, height: 0 };
  const boxes = Array.from({ length: count }, () => ({ ...box, x: 0, y: 0 }));
  const lines = ends.map((end) => ({ ...end, points: [] as Position[] }));
  graph.setGraph(whole);
  boxes.forEach((box, index) => graph.setNode(`${index}`, box));
  for (const line of lines) graph.setEdge(line.v, line.w, line);
  // It writes its results into the objects that it was given.
  layout(graph);
  const centre = (id: string): Position => boxes[Number(id)] ?? { x: 0, y: 0 };
  /** On the side that faces the next layer: a line aimed at the centre would cross the neighbours. */
  const port = (own: Position, towards: Position): string => {
    const [dx, dy] = [towards.x - own.x, towards.y - own.y];
    const along = (offset: number, side: number): number =>
      (side / 2 - 6) * Math.tanh(offset / 100);
    return rankdir === "LR"
      ? `${(Math.sign(dx) * box.width) / 2}px ${along(dy, box.height).toFixed(1)}px`
      : `${along(dx, box.width).toFixed(1)}px ${(Math.sign(dy) * box.height) / 2}px`;
  };
  return {
    positions: boxes.map(({ x, y }) => ({ x, y })),
    routes: lines.map(({ v, w, points }) => {
      const [from, to, bends] = [centre(v), centre(w), points.slice(1, -1)];
      return {
        ...bendsOf(from, to, bends),
        start: port(from, bends[0] ?? to),
        end: port(to, bends.at(-1) ?? from),
      };
    }),
    zoom: Math.min(room.width / whole.width, room.height / whole.height),
  };
}

function bendsOf(from: Position, to: Position, bends: Position[]): Omit<Route, "start" | "end"> {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy);
  return {
    weights: bends.map(({ x, y }) => ((x - from.x) * dx + (y - from.y) * dy) / length ** 2),
    distances: bends.map(({ x, y }) => ((y - from.y) * dx - (x - from.x) * dy) / length),
  };
}

function grid(count: number, columns: number, box: Size, room: Size): Layout {
  const [width, height] = [box.width + GAP, box.height + GAP];
  return {
    positions: Array.from({ length: count }, (_, index) => ({
      x: (index % columns) * width,
      y: Math.floor(index / columns) * height,
    })),
    zoom: Math.min(
      room.width / (columns * width),
      room.height / (Math.ceil(count / columns) * height),
    ),
  };
}
