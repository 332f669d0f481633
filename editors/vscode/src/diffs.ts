/** Another checkout's change to a file, in a diff editor of two documents that cannot be edited. */

import * as vscode from "vscode";

import type { Diffs } from "./protocol";
import { baseName } from "./scopes";
import { plain } from "./text";

const SCHEME = "acc-diff";

/** By the query of a document's URI, which is new each time so that no old text is shown. */
const texts = new Map<string, string>();

export function provideDiffs(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => texts.get(query),
    }),
    // A change of language closes a document and opens it again at once.
    vscode.workspace.onDidCloseTextDocument(
      ({ uri, isClosed }) => isClosed && uri.scheme === SCHEME && texts.delete(uri.query),
    ),
  );
}

/** A document with this text, named and coloured as `path` would be. */
export function readOnly(path: string, text: string): vscode.Uri {
  const query = crypto.randomUUID();
  texts.set(query, text);
  return vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query });
}

export async function showDiff({ path, diffs: [diff], message }: Diffs): Promise<void> {
  const remark = diff?.note ?? (diff?.patch ? null : (message ?? "No line differs from the base"));
  if (remark) void vscode.window.showInformationMessage(plain(remark.replaceAll("`", "")));
  if (!diff?.patch) return;
  const sides = [diff.base, diff.text].map((text) => readOnly(path, text ?? ""));
  const whose = diff.title.replaceAll("`", "") + (diff.unsaved ? ", without unsaved edits" : "");
  const title = plain(`${baseName(path)} (base ↔ ${whose})`);
  await vscode.commands.executeCommand("vscode.diff", ...sides, title);
}
