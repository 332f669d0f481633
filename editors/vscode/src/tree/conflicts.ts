/** The board's conflicts: a row for each, and under it a row for each side. */

import { isAbsolute } from "node:path";
import type * as vscode from "vscode";

import type { Project } from "../project";
import type { Conflict, Side } from "../protocol";
import { baseName } from "../scopes";
import { count, joined } from "../text";
import { group, type Row, type Section } from "./row";

const LABELS = {
  ACC102: "Edit inside a claim",
  ACC106: "Will conflict when merged",
  ACC107: "Will break when merged",
};

export const conflicts: Section = (project) => [
  ...group(
    project,
    "Conflicts",
    project.conflicts.map((conflict) => conflictRow(project, conflict)),
  ),
  ...group(
    project,
    "Not examined",
    project.unexamined.map(({ checkout, reason, message }) => ({
      project,
      key: checkout,
      label: baseName(checkout),
      description: reason.replaceAll("`", ""),
      tooltip: [message.replaceAll("`", "")],
      icon: "question",
    })),
  ),
];

/** The side in another checkout, if the other side is in this one. */
export function otherSide(project: Project, { sides }: Conflict): Side | undefined {
  const away = sides.filter(({ checkout }) => checkout !== project.root);
  return away.length === 1 && away[0]?.checkout ? away[0] : undefined;
}

export function pathOf(conflict: Conflict, side: Side): string {
  return side.places[0]?.path ?? conflict.path;
}

function conflictRow(project: Project, conflict: Conflict): Row {
  const { id, code, sides, symbol, state, decision } = conflict;
  const decided = decision ? `Decided: ${decision.replaceAll("`", "")}` : null;
  const own = sides.findLast(({ checkout }) => checkout === project.root) ?? sides[1];
  return {
    project,
    conflict,
    key: id,
    label: LABELS[code],
    description: joined(state !== "open" && state, symbol ?? placeOf(conflict, own)),
    tooltip: [`${code} ${id}`, conflict.message.replaceAll("`", ""), decided],
    icon: decision ? "debug-pause" : "warning",
    color: decision ? undefined : "list.warningForeground",
    menu: `conflict.${code}.${otherSide(project, conflict) ? "elsewhere" : "here"}`,
    command: open(project, conflict, own),
    children: sides.map((side, index) => sideRow(project, conflict, side, index)),
  };
}

function sideRow(project: Project, conflict: Conflict, side: Side, index: number): Row {
  const { worker, checkout, branch, places } = side;
  const who =
    worker ?? (checkout === project.root ? "this checkout" : (branch ?? "another checkout"));
  const deed = `${who} ${side.does.replaceAll("`", "")}`;
  return {
    project,
    key: `${index}`,
    label: placeOf(conflict, side),
    description: deed,
    tooltip: [
      deed,
      pathOf(conflict, side),
      places.length > 1 && `The first of ${count(places.length, "place")}`,
      checkout && `Checkout: ${checkout}`,
    ],
    icon: "git-branch",
    color: worker ? project.lookOf(worker)?.color : undefined,
    command: open(project, conflict, side),
  };
}

function lineOf({ places }: Side): number {
  return places[0]?.range?.start.line ?? 1;
}

function placeOf(conflict: Conflict, side: Side): string {
  return `${baseName(pathOf(conflict, side))}:${lineOf(side)}`;
}

function open(project: Project, conflict: Conflict, side: Side): vscode.Command {
  // For a checkout on another machine, this one stands in.
  const checkout = side.checkout && isAbsolute(side.checkout) ? side.checkout : null;
  const uri = project.uriOf(pathOf(conflict, side), checkout);
  return { title: "Open", command: "acc.reveal", arguments: [uri, lineOf(side)] };
}
