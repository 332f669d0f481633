/** What the tree is made of. */

import type * as vscode from "vscode";

import type { Project } from "../project";
import type { Claim, Conflict, Job, Task, Waiting, Worker } from "../protocol";

/** What a row stands for. The commands in its menu get the row, and so these. */
export interface Subject {
  project: Project;
  worker?: Worker;
  claim?: Claim;
  waiting?: Waiting;
  conflict?: Conflict;
  task?: Task;
  job?: Job;
}

/** Its texts are shown as plain text, whatever they hold. */
export interface Row extends Subject {
  /** Tells it from its siblings, so that it stays folded or selected across updates. */
  key: string;
  label: string;
  description?: string;
  tooltip?: (string | null | false)[];
  icon?: string;
  color?: string;
  /** The `viewItem` that the manifest's menus test. */
  menu?: string;
  /** What a click does. */
  command?: vscode.Command;
  children?: Row[];
}

/** Gives a project's top-level rows of one kind. */
export type Section = (project: Project) => Row[];

/** A heading with a count, or nothing if there are no rows to put under it. */
export function group(
  project: Project,
  label: string,
  children: Row[],
  total = children.length,
): Row[] {
  return children.length > 0
    ? [{ project, key: label, label, description: `${total}`, children }]
    : [];
}
