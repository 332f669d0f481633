/** How commands ask and answer. */

import * as vscode from "vscode";

import type { Project } from "../project";
import type { Store } from "../store";
import { plain } from "../text";

/** Says that something worked, without a toast. */
export function mention(message: string): void {
  vscode.window.setStatusBarMessage(plain(message.replaceAll("`", "")), 5000);
}

/** For what takes something away from another worker. */
export async function confirm(question: string, detail: string, action: string): Promise<boolean> {
  const options = { modal: true, detail: plain(detail) };
  return (await vscode.window.showWarningMessage(plain(question), options, action)) === action;
}

export async function pick<T extends vscode.QuickPickItem>(
  title: string,
  items: T[],
): Promise<T | undefined> {
  const shown = items.map((item) => ({
    ...item,
    label: plain(item.label),
    description: item.description && plain(item.description),
  }));
  return vscode.window.showQuickPick(shown, { title: plain(title), matchOnDescription: true });
}

/** The current file's project, else the only one, else the one that the user picks. */
export async function pickProject(
  store: Store,
  projects = store.inWorkspace,
): Promise<Project | undefined> {
  if (projects.length === 0) throw new Error(store.server.failure ?? "Open a folder first.");
  const active = projects.find((project) => project === store.activeFile?.project);
  if (active ?? projects.length === 1) return active ?? projects[0];
  const items = projects.map((project) => ({
    label: project.name,
    description: project.root,
    project,
  }));
  return (await pick("Which project?", items))?.project;
}

/** Opens a file, at a line counted from 1, or shows a directory in the Explorer. */
export async function reveal(uri: vscode.Uri, line?: number): Promise<void> {
  const stat = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
  const selection = line && new vscode.Range(line - 1, 0, line - 1, 0);
  if (!stat) mention(`${vscode.workspace.asRelativePath(uri)} does not exist`);
  else if (stat.type & vscode.FileType.Directory)
    await vscode.commands.executeCommand("revealInExplorer", uri);
  else await vscode.commands.executeCommand("vscode.open", uri, { selection });
}
