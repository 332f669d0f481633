/** The drawing itself: boxes, lines, selection and highlighting. */

import cytoscape from "cytoscape";

import type { Box, Picture } from "../src/graph/messages";
import { arrange } from "./layout";
import { BOX_HEIGHT, styleSheet, widthOf } from "./theme";

const PADDING = 24;
const BOX_MARGIN = 10;

export interface Listener {
  select(box: Box | undefined): void;
  /** On a double click. */
  activate(box: Box): void;
  /** In a grid, arrows are drawn only for the box that is pointed at or selected. */
  arranged(isGrid: boolean): void;
}

export class Canvas {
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
    const { positions, routes } = arrange(
      cy.nodes().map((node) => node.id()),
      cy.edges().map((edge): [string, string] => [edge.source().id(), edge.target().id()]),
      { width: cy.nodes().first().width(), height: BOX_HEIGHT },
      { width: cy.width() - 2 * PADDING, height: cy.height() - 2 * PADDING },
    );
    this.listener.arranged(!routes);
    cy.batch(() => {
      cy.nodes().positions((node, index) => positions[index] ?? node.position());
      cy.edges().forEach((edge, index) => void edge.data(routes?.[index] ?? {}));
      cy.edges().toggleClass("spare", !routes).toggleClass("routed", !!routes);
    });
    cy.fit(undefined, PADDING);
    cy.zoom(Math.min(cy.zoom(), 1.1));
    cy.center();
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
