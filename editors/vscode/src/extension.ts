/** The entry point: starts the server and puts the views on top of it. */

import { delimiter } from "node:path";
import * as vscode from "vscode";

import { type Api, createApi } from "./api";
import { registerCommands } from "./commands/register";
import { showDecorations } from "./decorations";
import { provideDiffs } from "./diffs";
import { GraphPanel } from "./graph/panel";
import { offerMcp } from "./mcp";
import { Server } from "./server";
import { showStatus } from "./status";
import { Store } from "./store";
import { showTree } from "./tree/view";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): Api {
  const log = vscode.window.createOutputChannel("ACC", { log: true });
  const server = new Server(context.extensionPath, log);
  const store = new Store(server);
  const graph = new GraphPanel(context.extensionUri, store);
  context.subscriptions.push(
    log,
    store,
    graph,
    showStatus(store),
    showDecorations(store),
    showTree(store),
    provideDiffs(),
    registerCommands(store, graph),
    offerMcp(context, store),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (["acc.server", "acc.worker"].some((key) => change.affectsConfiguration(key)))
        void server.restart();
      if (change.affectsConfiguration("acc.codeLens")) server.refreshLenses();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.failure && server.restart()),
  );
  // For agents in the editor's terminals. It comes last, so that an installed acc-lsp wins.
  context.environmentVariableCollection.description = "Makes the acc-lsp command available";
  context.environmentVariableCollection.persistent = false;
  context.environmentVariableCollection.append(
    "PATH",
    delimiter + context.asAbsolutePath("server"),
  );
  running = server;
  void server.restart();
  return createApi(server);
}

/** The server gives back the automatic claims of unsaved buffers as it shuts down. */
export async function deactivate(): Promise<void> {
  await running?.stop();
}
