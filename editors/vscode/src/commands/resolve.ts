/** Deciding a conflict: by which strategy, and who gives way. */

import * as vscode from "vscode";

import type { Project } from "../project";
import type { Conflict, Params, Strategy } from "../protocol";
import { plain } from "../text";
import { pick } from "./ui";

const STRATEGIES: { strategy: Strategy; label: string; description: string }[] = [
  {
    strategy: "sequentialize",
    label: "Sequentialize",
    description: "one side waits, and goes on top",
  },
  { strategy: "reassign", label: "Reassign", description: "one side's task passes to the other" },
  { strategy: "merge", label: "Merge", description: "keep both, if git can" },
  {
    strategy: "discard",
    label: "Discard",
    description: "leave one side out, under a recovery ref",
  },
];

/** This is the editor's form of `ask_user`. */
export async function resolve(project: Project, conflict: Conflict): Promise<void> {
  if (conflict.decision) {
    const undo = { label: "Undo the decision", description: conflict.decision.replaceAll("`", "") };
    if (await pick(conflict.message.replaceAll("`", ""), [undo]))
      await ask(project, { id: conflict.id, undo: true });
    return;
  }
  const rank = ({ strategy }: { strategy: Strategy }): number =>
    strategy === conflict.strategy ? 0 : 1;
  const offered = [...STRATEGIES].sort((a, b) => rank(a) - rank(b));
  const strategy = (await pick(conflict.message.replaceAll("`", ""), offered))?.strategy;
  if (!strategy) return;
  const sides = conflict.sides.flatMap(({ worker, branch, places, does }) => {
    const name = worker ?? branch;
    return name && places.length > 0
      ? [{ name, label: name, description: does.replaceAll("`", "") }]
      : [];
  });
  let side: string | undefined;
  if (strategy !== "merge" && sides.length > 1) {
    side = (await pick("Which side gives way?", sides.reverse()))?.name;
    if (!side) return;
  }
  await ask(project, { id: conflict.id, strategy, side });
}

async function ask(project: Project, params: Params<"resolve">): Promise<void> {
  const { status, message } = await project.ask("resolve", params);
  const shown = plain(message.replaceAll("`", ""));
  if (status !== "open") void vscode.window.showInformationMessage(shown);
  else void vscode.window.showWarningMessage(shown);
}
