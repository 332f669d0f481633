/** Owners' badges and colours in the Explorer and on tabs. */

import * as vscode from "vscode";

import type { Store } from "./store";
import { claimLine, count } from "./text";

export function showDecorations(store: Store): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  let shown = "";
  // Every row is asked for again after a change, so the clock alone does not cause one.
  const update = (): void => {
    const claims = store.projects.map(({ root, guards, board }) => [
      root,
      guards.map((claim) => [claim.scope, claimLine(claim, board.you, false)]),
    ]);
    const now = JSON.stringify(claims);
    if (now !== shown) changed.fire(undefined);
    shown = now;
  };
  return vscode.Disposable.from(
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: changed.event,
      provideFileDecoration: (uri) => decorate(store, uri),
    }),
    store.onDidChange(update),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("acc.explorer")) changed.fire(undefined);
    }),
  );
}

function decorate(store: Store, uri: vscode.Uri): vscode.FileDecoration | undefined {
  const place = store.locate(uri);
  if (!place) return undefined;
  const { project, path } = place;
  const settings = vscode.workspace.getConfiguration("acc.explorer");
  const hasBadges = settings.get("badges") === true;
  const claim = project.claimOn(path);
  if (!claim) {
    const inside = project.claimsInside(path).length;
    return inside > 0 && hasBadges
      ? new vscode.FileDecoration("·", `${count(inside, "claim")} inside`)
      : undefined;
  }
  const look = project.lookOf(claim.worker);
  return new vscode.FileDecoration(
    hasBadges ? look?.badge : undefined,
    claimLine(claim, project.board.you, false),
    look && settings.get("colors") ? new vscode.ThemeColor(look.color) : undefined,
  );
}
