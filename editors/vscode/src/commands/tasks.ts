/** Commands on tasks and on started workers. */

import * as vscode from "vscode";

import { readOnly } from "../diffs";
import type { Project } from "../project";
import type { Job, Task } from "../protocol";
import { plain } from "../text";
import { confirm, mention } from "./ui";

export async function take(project: Project, { id }: Task): Promise<void> {
  const { status, message, warnings, brief } = await project.ask("tasks_next", { id });
  for (const warning of warnings) void vscode.window.showWarningMessage(plain(warning));
  if (status !== "granted") throw new Error(message);
  mention(message);
  if (brief) await show(id, brief);
}

export async function showBrief(project: Project, id: string): Promise<void> {
  await show(id, (await project.ask("tasks_brief", { id })).brief);
}

/** As source: a preview would follow the links and images that a plan's author wrote. */
async function show(id: string, brief: string): Promise<void> {
  await vscode.window.showTextDocument(readOnly(`${id} (brief).md`, brief));
}

const MOVES = {
  on: { to: undefined, verb: "Move On" },
  retry: { to: "retry", verb: "Retry" },
  skip: { to: "skipped", verb: "Skip" },
  person: { to: "person", verb: "Pass to a Person" },
};

export async function move(project: Project, task: Task, how: keyof typeof MOVES): Promise<void> {
  const { id, status, worker } = task;
  const { to, verb } = MOVES[how];
  const isOwn = status === "person" || (status === "running" && worker === project.board.you);
  const detail =
    status === "running" && !isOwn
      ? `${worker} is working on it. This is logged.`
      : how === "skip" && "The tasks that wait for it go ahead without it.";
  if (detail && !(await confirm(`${verb}: task ${id}?`, detail, verb))) return;
  mention((await project.ask("tasks_move", { id, to, as_coordinator: !isOwn })).message);
}

export async function stop(project: Project, { worker }: Job): Promise<void> {
  const detail = "Its processes end and its task fails. Its work is kept.";
  if (!(await confirm(`Stop ${worker}?`, detail, "Stop"))) return;
  mention((await project.ask("stop", { name: worker })).message);
}
