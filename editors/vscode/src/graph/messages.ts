/** What the graph's panel and its web view say to each other. */

export type Action = "open" | "expand" | "claim" | "release" | "queue";

export interface Box {
  /** The functionality's directory. */
  id: string;
  /** Its name, and under it who holds it or how much is folded into it. */
  label: string;
  caption: string;
  /** The theme colour of its owner, or else of a claim inside it. */
  color?: string;
  isOwned: boolean;
  isFolded: boolean;
  /** A neighbour of the directory in view, not a part of it. */
  isOutside: boolean;
  /** For the card that a click opens. */
  details: string[];
  actions: Action[];
}

export interface Picture {
  /** The way down to the directory in view. */
  trail: { id: string; label: string }[];
  boxes: Box[];
  /** From what depends to what it depends on. */
  arrows: [string, string][];
  legend: { label: string; color: string }[];
  /** What is left out, or why nothing is drawn. */
  remark: string;
}

export type FromView =
  { type: "ready" } | { type: "filter"; text: string } | { type: Action; id: string };
