/** The open projects and their boards, kept current for the views. */

import * as vscode from "vscode";

import { NO_BOARD, type Place, Project } from "./project";
import type { Params, Requests, Result } from "./protocol";
import type { Server } from "./server";
import { messageOf } from "./text";
import { oneAtATime } from "./updates";

/** Time left runs down with no event. */
const CLOCK_MS = 20_000;

export class Store implements vscode.Disposable {
  projects: Project[] = [];

  private becomeReady: (() => void) | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  /** Settles once the server has first answered, or failed to start. */
  readonly ready = new Promise<void>((resolve) => (this.becomeReady = resolve));
  readonly refresh = oneAtATime(() => this.load());
  private readonly subscriptions: vscode.Disposable;

  constructor(readonly server: Server) {
    const clock = setInterval(() => this.enabled.length > 0 && this.refresh(), CLOCK_MS);
    this.subscriptions = vscode.Disposable.from(
      server.onDidChange(this.refresh),
      server.onDidChangeState(this.refresh),
      vscode.workspace.onDidChangeWorkspaceFolders(this.refresh),
      { dispose: () => clearInterval(clock) },
    );
  }

  /**
   * The projects of the workspace's folders. The server also opens that of any other file, such as
   * another worktree's side of a comparison, whose board would be the same one again.
   */
  get inWorkspace(): Project[] {
    const own = vscode.workspace.workspaceFolders?.map(({ uri }) => this.locate(uri)?.project);
    return this.projects.filter((project) => own?.includes(project) ?? true);
  }

  /** Those of them where multi-agent mode is on. */
  get enabled(): Project[] {
    return this.inWorkspace.filter((project) => project.isEnabled);
  }

  /** One of those for each ledger, since worktrees of one repository share their board. */
  get boards(): Project[] {
    return this.enabled.filter(
      (project, _, all) => all.find(({ ledger }) => ledger === project.ledger) === project,
    );
  }

  /** In the innermost project that holds it. */
  locate(uri: vscode.Uri | undefined): Place | undefined {
    const places = this.projects.flatMap((project) => {
      const path = uri && project.pathOf(uri);
      return path ? [{ project, path }] : [];
    });
    return places.sort((a, b) => b.project.uri.path.length - a.project.uri.path.length)[0];
  }

  get activeFile(): Place | undefined {
    return this.locate(vscode.window.activeTextEditor?.document.uri);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async load(): Promise<void> {
    const listed = this.server.isRunning ? await this.ask("projects", {}) : undefined;
    const load = async ({
      root,
      uri,
      ledger,
    }: Result<"projects">["projects"][0]): Promise<Project> => {
      const [board, open] = await Promise.all([
        this.ask("agents", { root }),
        this.ask("conflicts", { root, cached: true }),
      ]);
      const before = this.projects.find((project) => project.root === root);
      const { conflicts = [], unexamined = [] } = open ?? {};
      const [at, shown] = [vscode.Uri.parse(uri), board ?? NO_BOARD];
      return new Project(this.server, root, at, ledger, shown, conflicts, unexamined, before);
    };
    this.projects = await Promise.all(listed?.projects.map(load) ?? []);
    // Not in the midst of a restart: a view that is hidden for a moment does not come back.
    if (listed ?? this.server.failure) {
      this.setContext();
      this.becomeReady?.();
    }
    this.changed.fire();
  }

  /** Sets the keys that the manifest tests: the true ones first, so that the board stays shown. */
  private setContext(): void {
    const keys = Object.entries({
      "acc.enabled": this.enabled.length > 0,
      "acc.canEnable": this.enabled.length < this.inWorkspace.length,
      "acc.holdsClaims": this.projects.some((project) => project.ownClaims.length > 0),
      "acc.failed": this.server.failure !== undefined,
    });
    for (const [key, value] of keys.sort(([, a], [, b]) => Number(b) - Number(a)))
      void vscode.commands.executeCommand("setContext", key, value);
  }

  /** The server itself shows a broken config or ledger, once. */
  private ask<Name extends keyof Requests>(
    name: Name,
    params: Params<Name>,
  ): Promise<Result<Name> | undefined> {
    return this.server.request<Result<Name>>(name, params).catch((error: unknown) => {
      this.server.log.warn(messageOf(error));
      return undefined;
    });
  }
}
