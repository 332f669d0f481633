/** Tells the server which versions of a document were typed. To LSP, a reload looks the same. */

import * as vscode from "vscode";
import type { LanguageClient, Middleware } from "vscode-languageclient/node";

export class Typing {
  /** Settles once the server has been sent the latest version of any document. */
  private sent = Promise.resolve();
  private listener: vscode.Disposable | undefined;

  constructor(private readonly client: () => LanguageClient | undefined) {}

  readonly middleware: Middleware = {
    didOpen: (document, next) => this.after(next(document), document),
    didChange: (event, next) => this.after(next(event), event.document),
  };

  /** The first edit leaves a document clean. An event with no changes then makes it dirty. */
  listen(): void {
    this.listener = vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length === 0 && document.uri.scheme === "file") this.report(document);
    });
  }

  dispose(): void {
    this.listener?.dispose();
  }

  private after(sending: Promise<void>, document: vscode.TextDocument): Promise<void> {
    this.sent = sending;
    this.report(document);
    return sending;
  }

  /** VS Code never reloads a document and leaves it dirty. */
  private report({ isDirty, uri, version }: vscode.TextDocument): void {
    const client = this.client();
    if (!isDirty || !client?.isRunning()) return;
    const typed = { uri: client.code2ProtocolConverter.asUri(uri), version };
    this.sent
      .then(() => client.sendNotification("acc/typed", typed))
      .catch((error: unknown) => client.warn("Cannot report typing", error, false));
  }
}
