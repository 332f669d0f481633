/** The editor's theme as a Cytoscape style sheet. A canvas cannot use CSS variables itself. */

import type { NodeSingular, StylesheetJson } from "cytoscape";

import type { Box } from "../src/graph/messages";

export const BOX_HEIGHT = 44;
const FONT_SIZE = 13;

const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

export function variableOf(color: string): string {
  return `--vscode-${color.replace(".", "-")}`;
}

function themed(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(variableOf(name)).trim();
}

/** A theme colour laid over the editor's background, since Cytoscape takes no alpha in a colour. */
function solid(color: string, alpha = 1): string {
  if (!pen) return themed(color);
  for (const [layer, opacity] of [
    ["editor.background", 1],
    [color, alpha],
  ] as const) {
    pen.globalAlpha = opacity;
    pen.fillStyle = themed(layer);
    pen.fillRect(0, 0, 1, 1);
  }
  return `rgb(${pen.getImageData(0, 0, 1, 1).data.slice(0, 3).join(",")})`;
}

export function widthOf(...lines: string[]): number {
  if (pen) pen.font = `${FONT_SIZE}px ${themed("font-family")}`;
  return Math.max(0, ...lines.map((line) => pen?.measureText(line).width ?? 0));
}

export function styleSheet(): StylesheetJson {
  const box = (node: NodeSingular): Box => node.data("box") as Box;
  const text = "editor.foreground";
  const edge = (color: string): Record<string, string> => ({
    "line-color": color,
    "source-arrow-color": color,
    "target-arrow-color": color,
  });
  return [
    {
      selector: "node",
      style: {
        shape: "round-rectangle",
        width: "data(width)",
        height: BOX_HEIGHT,
        label: (node: NodeSingular) =>
          [box(node).label, box(node).caption].filter(Boolean).join("\n"),
        color: solid(text),
        "font-family": themed("font-family").replaceAll("'", '"'),
        "font-size": FONT_SIZE,
        "line-height": 1.25,
        "text-wrap": "wrap",
        "text-valign": "center",
        "background-color": (node) => {
          const { color, isOwned, isOutside } = box(node);
          return color && isOwned ? solid(color, 0.22) : solid(text, isOutside ? 0 : 0.06);
        },
        "border-color": (node) => solid(box(node).color ?? text, box(node).color ? 1 : 0.4),
        "border-width": (node) =>
          box(node).isFolded && !box(node).isOutside ? 4 : box(node).color ? 2 : 1,
        "border-style": (node) =>
          box(node).isOutside ? "dashed" : box(node).isFolded ? "double" : "solid",
        "overlay-opacity": 0,
      },
    },
    {
      selector: "node.chosen",
      style: { "outline-width": 2, "outline-offset": 3, "outline-color": solid("focusBorder") },
    },
    {
      selector: "edge",
      style: {
        ...edge(solid(text, 0.4)),
        width: 1.2,
        "curve-style": "bezier",
        "target-arrow-shape": "triangle",
        events: "no",
      },
    },
    { selector: "edge.mutual", style: { "source-arrow-shape": "triangle" } },
    {
      // Along the way that the layered layout has left free between the boxes.
      selector: "edge.routed",
      style: {
        "curve-style": "unbundled-bezier",
        "edge-distances": "node-position",
        "source-endpoint": "data(start)",
        "target-endpoint": "data(end)",
        "control-point-weights": "data(weights)",
        "control-point-distances": "data(distances)",
      },
    },
    { selector: "edge.spare", style: { visibility: "hidden" } },
    { selector: "edge.lit", style: { ...edge(solid(text, 0.75)), visibility: "visible" } },
    { selector: ".dimmed", style: { opacity: 0.4 } },
  ];
}
