/** The server's process: starting it, restarting it, and saying what to do when it will not run. */

import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";
import type { CloseHandlerResult, LanguageClientOptions } from "vscode-languageclient/node";

import { findBinary } from "./binary";
import { lensCommands } from "./commands/lenses";
import type { Changed } from "./protocol";
import { messageOf, plain } from "./text";
import { Typing } from "./typing";

/** The server is left stopped once it has crashed this often within `CRASH_WINDOW_MS`. */
const MAX_CRASHES = 3;
const CRASH_WINDOW_MS = 180_000;

export class Server {
  /** Why the server is not running, if it should be. */
  failure: string | undefined;

  private client: LanguageClient | undefined;
  /** Starts and stops run one after the other, and requests wait for them. */
  private settled = Promise.resolve();
  private crashes: number[] = [];
  private readonly typing = new Typing(() => this.client);
  private readonly changed = new vscode.EventEmitter<Changed>();
  private readonly stateChanged = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  readonly onDidChangeState = this.stateChanged.event;

  constructor(
    private readonly extensionPath: string,
    readonly log: vscode.LogOutputChannel,
  ) {}

  get isRunning(): boolean {
    return this.client?.state === State.Running;
  }

  restart(): Promise<void> {
    this.settled = this.stop()
      .then(() => this.start())
      .catch((error: unknown) => this.fail(messageOf(error)));
    return this.settled;
  }

  stop(): Promise<void> {
    this.settled = this.settled.then(async () => {
      const client = this.client;
      this.client = undefined;
      this.typing.dispose();
      await client?.dispose().catch((error: unknown) => this.log.warn(messageOf(error)));
    });
    return this.settled;
  }

  /** Sends `acc/NAME`. */
  async request<T>(name: string, params: object, token?: vscode.CancellationToken): Promise<T> {
    await this.settled;
    if (!this.client || this.failure) throw new Error(this.failure ?? "acc-lsp is not running");
    const method = `acc/${name}`;
    return token
      ? this.client.sendRequest(method, params, token)
      : this.client.sendRequest(method, params);
  }

  private async start(): Promise<void> {
    this.failure = undefined;
    this.crashes = [];
    const command = await findBinary(this.extensionPath);
    this.log.info(`Starting ${command}`);
    // Not from the workspace, where Windows would look first for a program given by its bare name.
    const run = { command, args: ["--stdio"], options: { cwd: this.extensionPath } };
    const client = new LanguageClient("acc", "ACC", run, this.options());
    client.onDidChangeState(() => this.stateChanged.fire());
    client.onNotification("acc/changed", (changed: Changed) => {
      for (const event of changed.events) this.log.info(plain(event.message));
      this.changed.fire(changed);
    });
    this.client = client;
    this.typing.listen();
    await client.start();
  }

  private options(): LanguageClientOptions {
    const worker = vscode.workspace.getConfiguration("acc").get<string>("worker", "").trim();
    return {
      documentSelector: [{ scheme: "file" }],
      initializationOptions: {
        inlayHints: false,
        reportsTyping: true,
        ...(worker && { worker, person: true }),
      },
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => this.crashed(),
      },
      middleware: {
        ...this.typing.middleware,
        executeCommand: lensCommands,
        provideCodeLenses: (document, token, next) =>
          vscode.workspace.getConfiguration("acc", document).get("codeLens")
            ? next(document, token)
            : [],
      },
    };
  }

  /** Has the editor ask for its lenses again. */
  refreshLenses(): void {
    for (const { document } of vscode.window.visibleTextEditors) {
      this.client
        ?.getFeature("textDocument/codeLens")
        .getProvider(document)
        ?.onDidChangeCodeLensEmitter.fire();
    }
  }

  private crashed(): CloseHandlerResult {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < CRASH_WINDOW_MS), now];
    if (this.crashes.length < MAX_CRASHES) return { action: CloseAction.Restart, handled: true };
    this.fail(
      `acc-lsp crashed ${MAX_CRASHES} times, so ownership is not shown. Read its output, then restart it.`,
    );
    return { action: CloseAction.DoNotRestart, handled: true };
  }

  private fail(message: string): void {
    this.failure = message;
    this.log.error(message);
    this.stateChanged.fire();
    const remedies = [
      { title: "Restart", command: ["acc.restart"] as const },
      { title: "Show Output", command: ["acc.showOutput"] as const },
      {
        title: "Open Settings",
        command: ["workbench.action.openSettings", "acc.server.path"] as const,
      },
    ];
    void vscode.window.showErrorMessage(message, ...remedies).then((remedy) => {
      if (remedy) void vscode.commands.executeCommand(remedy.command[0], remedy.command[1]);
    });
  }
}
