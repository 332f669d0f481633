/** Offers `acc-lsp mcp` to the editor's own agents, where multi-agent mode is on. */

import * as vscode from "vscode";

import { findBinary } from "./binary";
import type { Store } from "./store";

/** What VS Code 1.101 added. The types in use are those of the oldest supported version. */
interface McpApi {
  lm?: {
    registerMcpServerDefinitionProvider?: (
      id: string,
      provider: {
        onDidChangeMcpServerDefinitions: vscode.Event<void>;
        provideMcpServerDefinitions: () => Promise<object[]>;
      },
    ) => vscode.Disposable;
  };
  McpStdioServerDefinition: new (
    label: string,
    command: string,
    args: string[],
    env: Record<string, null>,
    version: string,
  ) => { cwd?: vscode.Uri };
}

export function offerMcp(context: vscode.ExtensionContext, store: Store): vscode.Disposable {
  const api = vscode as unknown as McpApi;
  if (!api.lm?.registerMcpServerDefinitionProvider) return vscode.Disposable.from();
  const { version } = context.extension.packageJSON as { version: string };
  const changed = new vscode.EventEmitter<void>();
  const roots = (): string[] => store.enabled.map((project) => project.root);
  let offered = "";

  const provide = async (): Promise<object[]> => {
    await store.ready;
    const [root, ...others] = roots();
    if (!root) return [];
    // With several projects, the server picks among the editor's roots for each call.
    const args = others.length > 0 ? ["mcp"] : ["mcp", "--root", root];
    // In an editor ACC_WORKER names the person, whom no agent may pass for.
    const env = { ACC_WORKER: null };
    const binary = await findBinary(context.extensionPath);
    const server = new api.McpStdioServerDefinition("acc", binary, args, env, version);
    server.cwd = context.extensionUri;
    return [server];
  };

  return vscode.Disposable.from(
    changed,
    api.lm.registerMcpServerDefinitionProvider("acc", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions: provide,
    }),
    store.onDidChange(() => {
      const now = JSON.stringify(roots());
      if (now === offered) return;
      offered = now;
      changed.fire();
    }),
  );
}
