/** The editor tab that shows the graph. It keeps the picture current and carries out clicks. */

import * as vscode from "vscode";

import * as claims from "../commands/claims";
import { reveal } from "../commands/ui";
import type { Place, Project } from "../project";
import type { Graph } from "../protocol";
import { ROOT } from "../scopes";
import type { Store } from "../store";
import { messageOf } from "../text";
import { oneAtATime } from "../updates";
import type { FromView, Picture } from "./messages";
import { fetchGraph, pictureOf } from "./picture";

const VIEW_TYPE = "acc.graph";

export class GraphPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private view = { root: "", path: ROOT, filter: "" };
  /** Kept while only claims change. */
  private graph: Promise<Graph> | undefined;
  private readonly update = oneAtATime(() => this.draw());
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly store: Store,
  ) {
    this.subscriptions = vscode.Disposable.from(
      store.onDidChange(this.update),
      store.server.onDidChange(({ root, graph }) => {
        if (graph && root === this.view.root) this.graph = undefined;
      }),
      store.server.onDidChangeState(() => (this.graph = undefined)),
    );
  }

  show({ project, path }: Place): void {
    this.go(project.root, path);
    this.panel ??= this.create();
    this.panel.reveal();
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.panel?.dispose();
  }

  private get project(): Project | undefined {
    return this.store.projects.find(({ root }) => root === this.view.root);
  }

  private go(root: string, path: string): void {
    this.view = { root, path, filter: "" };
    this.graph = undefined;
    this.update();
  }

  private create(): vscode.WebviewPanel {
    const dist = vscode.Uri.joinPath(this.extensionUri, "dist");
    const column = vscode.window.activeTextEditor
      ? vscode.ViewColumn.Beside
      : vscode.ViewColumn.Active;
    const options = { enableScripts: true, localResourceRoots: [dist] };
    const panel = vscode.window.createWebviewPanel(
      VIEW_TYPE,
      "Functionality Graph",
      column,
      options,
    );
    panel.iconPath = vscode.Uri.joinPath(this.extensionUri, "media", "icon.png");
    panel.webview.html = page(panel.webview, dist);
    panel.webview.onDidReceiveMessage((message: FromView) => {
      this.receive(message).catch((error: unknown) =>
        vscode.window.showErrorMessage(messageOf(error)),
      );
    });
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }

  private async draw(): Promise<void> {
    // A hidden web view is unloaded, and says that it is ready when it comes back.
    if (!this.panel?.visible) return;
    let picture: Picture;
    try {
      const { project, view } = this;
      if (!project) throw new Error(this.store.server.failure ?? "The project is not open.");
      this.graph ??= fetchGraph(project, view.path);
      picture = pictureOf(project, await this.graph, view.filter);
    } catch (error) {
      this.graph = undefined;
      const trail = [{ id: ROOT, label: "Back to the top" }];
      picture = { trail, boxes: [], arrows: [], legend: [], remark: messageOf(error) };
    }
    void this.post(picture);
  }

  private post(picture: Picture): Thenable<boolean> | undefined {
    return this.panel?.webview.postMessage(picture);
  }

  private async receive(message: FromView): Promise<void> {
    if (message.type === "ready" || message.type === "filter") {
      this.view.filter = message.type === "filter" ? message.text.trim() : "";
      return this.update();
    }
    const { project } = this;
    if (!project) return;
    const { id } = message;
    switch (message.type) {
      case "expand":
        return this.go(project.root, id);
      case "open":
        return this.open(project, id);
      case "claim":
      case "queue":
        return claims.claim(project, [id], { queue: message.type === "queue" });
      case "release":
        return claims.releaseAround(project, [id]);
    }
  }

  /** Its contract, else its first file, in another group so that the graph stays in view. */
  private async open(project: Project, id: string): Promise<void> {
    const node = (await this.graph)?.nodes.find((node) => node.id === id);
    const file = node?.has_local_contract
      ? node.provenance.source
      : node?.folded
        ? null
        : node?.entry;
    if (!file) return reveal(project.uriOf(id));
    const { One, Two } = vscode.ViewColumn;
    await vscode.window.showTextDocument(project.uriOf(file), {
      viewColumn: this.panel?.viewColumn === One ? Two : One,
    });
  }
}

/** No text of the user's is ever part of the page: it arrives in messages and is set as text. */
function page(webview: vscode.Webview, dist: vscode.Uri): string {
  const source = webview.cspSource;
  const asset = (name: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${source}; style-src ${source}">
    <!-- With this id present, Cytoscape adds no inline style sheet, which the policy would refuse. -->
    <link rel="stylesheet" id="__________cytoscape_stylesheet" href="${asset("graph.css")}">
  </head>
  <body>
    <header>
      <nav id="trail" aria-label="Directory in view"></nav>
      <input id="filter" type="search" placeholder="Filter" aria-label="Filter; Enter selects the next box">
      <button id="fit" class="secondary" title="Fit the graph to the view">Fit</button>
    </header>
    <p id="remark" role="status">Reading the imports…</p>
    <main id="graph" aria-label="Functionality graph"></main>
    <footer aria-live="polite">
      <div id="card" hidden><div id="details"></div><div id="actions"></div></div>
      <div id="key">
        <div id="legend"></div>
        <div id="hint">
          <span id="arrows"></span> Click a box for actions.
          <span id="folds" hidden>Double borders expand.</span>
        </div>
      </div>
    </footer>
    <script src="${asset("graph.js")}"></script>
  </body>
</html>`;
}
