/** The drawing itself: layout, selection and highlighting. */

import cytoscape from "cytoscape";
import dagre from "cytoscape-dagre";

import type { Box, Picture } from "../src/graph/messages";
import { BOX_HEIGHT, styleSheet, widthOf } from "./theme";

cytoscape.use(dagre);

/** Past this many, lines are a tangle in any layout, and only those of one box are drawn. */
const MAX_ARROWS = 24;
/** A layered layout that would have to shrink further gives way to a grid. */
const MIN_READABLE_ZOOM = 0.7;
const PADDING = 24;
const GAP = 28;
const BOX_MARGIN = 10;

export interface Listener {
  select(box: Box | undefined): void;
  /** On a double click. */
  activate(box: Box): void;
}

export class Canvas {
  /** Whether arrows are drawn only for the box that is pointed at or selected. */
  isDense = false;

  private readonly cy: cytoscape.Core;
  /** What the layout was made for, so that a change of owners moves nothing. */
  private shape = "";
  private chosen: string | undefined;
  private wasMovedByHand = false;

  constructor(
    container: HTMLElement,
    private readonly listener: Listener,
  ) {
    const cy = cytoscape({
      container,
      style: styleSheet(),
      minZoom: 0.2,
      maxZoom: 3,
      autounselectify: true,
    });
    this.cy = cy;
    const on = (event: string, handle: (node: cytoscape.NodeSingular) => void): void =>
      void cy.on(event, "node", ({ target }: cytoscape.EventObjectNode) => handle(target));
    on("tap", (node) => this.select(node.id()));
    on("dbltap", (node) => listener.activate(boxOf(node)));
    on("mouseover", (node) => this.highlight(node.id()));
    on("mouseout", () => this.highlight(this.chosen));
    cy.on("tap", ({ target }) => target === cy && this.select(undefined));
    cy.on("dragpan scrollzoom pinchzoom drag", () => (this.wasMovedByHand = true));
    window.addEventListener("resize", () => this.wasMovedByHand || this.fit());
    // VS Code sets the theme's colours as variables on the root element.
    new MutationObserver(() => cy.style(styleSheet())).observe(document.documentElement, {
      attributeFilter: ["style"],
    });
  }

  draw({ boxes, arrows }: Picture): void {
    const { cy } = this;
    const shape = JSON.stringify([boxes.map(({ id }) => id), arrows]);
    // All alike, with room for most names, so that a new owner does not push boxes into each other.
    const width = BOX_MARGIN * 2 + widthOf("10 claims inside", ...boxes.map(({ label }) => label));
    if (shape !== this.shape) {
      cy.elements().remove();
      cy.add(boxes.map((box) => ({ data: { id: box.id, box, width } })));
      cy.add(edgesOf(arrows));
    }
    for (const box of boxes) {
      cy.getElementById(box.id).data({
        box: { ...box, caption: cut(box.caption, width - BOX_MARGIN) },
      });
    }
    if (shape !== this.shape) this.fit();
    this.shape = shape;
    this.select(this.chosen);
  }

  select(id: string | undefined): void {
    const node = this.cy.nodes().filter((node) => node.id() === id)[0];
    this.chosen = node?.id();
    this.cy.nodes().removeClass("chosen");
    node?.addClass("chosen");
    this.highlight(this.chosen);
    this.listener.select(node && boxOf(node));
  }

  /** For the keyboard. */
  selectNext(): void {
    const ids = this.cy.nodes().map((node) => node.id());
    this.select(ids[(ids.indexOf(this.chosen ?? "") + 1) % ids.length]);
  }

  /** Lays the boxes out for the room that there is. */
  fit(): void {
    const { cy } = this;
    this.wasMovedByHand = false;
    cy.resize();
    if (cy.nodes().empty()) return;
    const layered = (rankDir: "TB" | "LR"): number => {
      const options: dagre.DagreLayoutOptions = {
        name: "dagre",
        rankDir,
        nodeSep: 28,
        edgeSep: 16,
        rankSep: 40,
        padding: PADDING,
        useDagreEdgeControlPoints: true,
        automaticDagreEdgeStyle: false,
      };
      cy.layout(options).run();
      return cy.zoom();
    };
    const best = (): number => layered(layered("LR") > Math.min(layered("TB"), 1) ? "LR" : "TB");
    cy.edges().removeClass("routed");
    this.isDense = cy.edges().length > MAX_ARROWS || best() < MIN_READABLE_ZOOM;
    if (this.isDense) this.grid();
    cy.edges().toggleClass("spare", this.isDense).toggleClass("routed", !this.isDense);
    cy.fit(undefined, PADDING);
    cy.zoom(Math.min(cy.zoom(), 1.1));
    cy.center();
  }

  /** In order of name, in as many columns as makes the boxes largest. */
  private grid(): void {
    const nodes = this.cy.nodes();
    const [width, height] = [nodes.first().width() + GAP, BOX_HEIGHT + GAP];
    const zoom = (columns: number): number =>
      Math.min(
        this.cy.width() / (columns * width),
        this.cy.height() / (Math.ceil(nodes.length / columns) * height),
      );
    const columns = nodes
      .map((_, index) => index + 1)
      .reduce((best, next) => (zoom(next) > zoom(best) ? next : best));
    nodes.positions((_, index) => ({
      x: (index % columns) * width,
      y: Math.floor(index / columns) * height,
    }));
  }

  private highlight(id: string | undefined): void {
    const all = this.cy.elements().removeClass("lit dimmed");
    if (id === undefined) return;
    const near = this.cy.getElementById(id).closedNeighborhood();
    near.edges().addClass("lit");
    all.difference(near).addClass("dimmed");
  }
}

/** Two boxes that depend on each other get one line with two heads. */
function edgesOf(arrows: Picture["arrows"]): cytoscape.EdgeDefinition[] {
  return arrows.flatMap(([source, target]) => {
    const isMutual = arrows.some(([from, to]) => from === target && to === source);
    return isMutual && source > target
      ? []
      : [{ data: { source, target }, classes: isMutual ? "mutual" : "" }];
  });
}

function boxOf(node: cytoscape.NodeSingular): Box {
  return node.data("box") as Box;
}

function cut(text: string, width: number): string {
  const characters = Array.from(text);
  if (widthOf(text) <= width) return text;
  while (characters.length > 1 && widthOf(`${characters.join("")}…`) > width) characters.pop();
  return `${characters.join("")}…`;
}
