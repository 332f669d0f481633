/** The status bar: who owns the current file, and how many workers there are. */

import * as vscode from "vscode";

import type { Project } from "./project";
import type { Ownership } from "./protocol";
import type { Store } from "./store";
import { claimLine, count, joined, plain, shorten } from "./text";
import { oneAtATime } from "./updates";

export function showStatus(store: Store): vscode.Disposable {
  const owner = vscode.window.createStatusBarItem("owner", vscode.StatusBarAlignment.Left, 1.2);
  const workers = vscode.window.createStatusBarItem("workers", vscode.StatusBarAlignment.Left, 1.1);
  owner.name = "ACC: Owner";
  workers.name = "ACC: Workers";
  workers.command = "acc.board.focus";

  const update = oneAtATime(async () => {
    const file = store.activeFile;
    const project = file?.project.isEnabled ? file.project : store.enabled[0];
    const ownership = file?.project.isEnabled
      ? await file.project.ask("owner", { path: `./${file.path}` }).catch(() => undefined)
      : undefined;
    if (store.server.failure) showFailure(owner, store.server.failure);
    else if (ownership && project) showOwner(owner, project, ownership);
    else owner.hide();
    if (project) showWorkers(workers, project);
    else workers.hide();
  });
  return vscode.Disposable.from(
    owner,
    workers,
    store.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}

function showFailure(item: vscode.StatusBarItem, failure: string): void {
  item.text = "$(error) ACC stopped";
  item.tooltip = `${failure}\nClick to restart.`;
  item.command = "acc.restart";
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.errorBackground");
  item.show();
}

function showOwner(item: vscode.StatusBarItem, project: Project, ownership: Ownership): void {
  const { claim, mine, writable, claims, queue, stale } = ownership;
  if (claim) {
    const who = joined(
      mine ? "You" : shorten(claim.worker, 24),
      !claim.automatic && claim.time_left,
    );
    item.text = `$(${claim.automatic ? "edit" : writable ? "key" : "lock"}) ${who}`;
  } else {
    item.text = "$(unlock) Free";
  }
  if (stale) item.text += " (stale)";
  item.tooltip = [
    ...(claim ? [] : [plain(`${ownership.path} is free`)]),
    ...claims.map((claim) => `${plain(claim.scope)}: ${claimLine(claim, project.board.you)}`),
    ...queue.map((waiting) => plain(`${waiting.worker} is in the queue`)),
  ].join("\n");
  item.command = "acc.actions";
  item.backgroundColor = writable
    ? undefined
    : new vscode.ThemeColor("statusBarItem.warningBackground");
  item.show();
}

function showWorkers(item: vscode.StatusBarItem, { board }: Project): void {
  const { workers, stale } = board;
  const held = (name: string): string =>
    count(board.claims.filter((claim) => claim.worker === name).length, "claim");
  item.text = stale ? "$(debug-disconnect) Stale" : `$(organization) ${workers.length}`;
  item.tooltip = [
    ...(stale ? [plain(stale)] : []),
    count(workers.length, "worker"),
    ...workers.map(({ name }) => joined(name, held(name))),
  ].join("\n");
  item.show();
}
