/** The graph's web view: the controls around the canvas. */

import type { Action, Box, FromView, Picture } from "../src/graph/messages";
import { Canvas } from "./canvas";
import "./graph.css";
import { variableOf } from "./theme";

const TITLES: Record<Action, string> = {
  expand: "Expand",
  open: "Open",
  claim: "Claim",
  release: "Release",
  queue: "Queue",
};

const editor = acquireVsCodeApi();
const filter = part("filter") as HTMLInputElement;
const canvas = new Canvas(part("graph"), {
  select: showCard,
  arranged: (isGrid) => {
    part("arrows").textContent = isGrid
      ? "Point at a box to see its dependencies."
      : "Arrows lead to dependencies.";
  },
  activate: ({ id, actions: [type = "open"] }) => send({ type, id }),
});
let shownTrail = "";
let shownCard = "";

function send(message: FromView): void {
  editor.postMessage(message);
}

function part(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

function element(tag: string, text: string, click?: () => void): HTMLElement {
  const made = document.createElement(tag);
  made.textContent = text;
  if (click) made.addEventListener("click", click);
  return made;
}

function showCard(box: Box | undefined): void {
  // An update that changes nothing must not replace a button that is being pressed.
  const card = JSON.stringify(box ?? null);
  if (card === shownCard) return;
  shownCard = card;
  part("card").hidden = !box;
  part("key").hidden = !!box;
  if (!box) return;
  part("details").replaceChildren(...box.details.map((line) => element("div", line)));
  const buttons = box.actions.map((type) =>
    element("button", TITLES[type], () => send({ type, id: box.id })),
  );
  for (const button of buttons.slice(1)) button.className = "secondary";
  part("actions").replaceChildren(...buttons);
}

function show(picture: Picture): void {
  const trail = JSON.stringify(picture.trail);
  if (trail !== shownTrail) {
    if (shownTrail) filter.value = "";
    shownTrail = trail;
    canvas.select(undefined);
    const steps = picture.trail.map(({ id, label }) =>
      element("button", label, () => send({ type: "expand", id })),
    );
    part("trail").replaceChildren(...steps);
  }
  part("remark").textContent = picture.remark;
  part("legend").replaceChildren(
    ...picture.legend.map(({ label, color }) => {
      const entry = element("span", label);
      entry.style.setProperty("--swatch", `var(${variableOf(color)})`);
      return entry;
    }),
  );
  canvas.draw(picture);
  part("folds").hidden = !picture.boxes.some((box) => box.isFolded && !box.isOutside);
}

window.addEventListener("message", (event: MessageEvent<Picture>) => show(event.data));
window.addEventListener("keydown", ({ key }) => key === "Escape" && canvas.select(undefined));
filter.addEventListener("input", () => send({ type: "filter", text: filter.value }));
filter.addEventListener("keydown", ({ key }) => key === "Enter" && canvas.selectNext());
part("fit").addEventListener("click", () => canvas.fit());
send({ type: "ready" });
