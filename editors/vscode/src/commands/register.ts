/** Binds the manifest's commands, and works out what each was invoked on. */

import * as vscode from "vscode";

import type { GraphPanel } from "../graph/panel";
import { Logs } from "../logs";
import type { Place, Project } from "../project";
import { ROOT } from "../scopes";
import type { Store } from "../store";
import { messageOf } from "../text";
import type { Subject } from "../tree/row";
import * as claims from "./claims";
import * as reports from "./reports";
import { resolve } from "./resolve";
import * as tasks from "./tasks";
import { pickProject, reveal } from "./ui";

/** The Explorer passes the clicked file and the selection; the tree a row; the palette nothing. */
type Handler = (target?: vscode.Uri | Subject | string, selection?: unknown) => unknown;

export function registerCommands(store: Store, graph: GraphPanel): vscode.Disposable {
  const placeOf = (target: unknown): Place => {
    const place = target instanceof vscode.Uri ? store.locate(target) : store.activeFile;
    if (!place) throw new Error(store.server.failure ?? "Open a file of the workspace first.");
    return place;
  };
  const onPlace =
    (run: (place: Place) => unknown): Handler =>
    (target) =>
      run(placeOf(target));
  const onSelection =
    (run: (project: Project, paths: string[]) => unknown): Handler =>
    (target, selection) => {
      const { project, path } = placeOf(target);
      const selected = (Array.isArray(selection) ? selection : []).map((uri: vscode.Uri) =>
        store.locate(uri),
      );
      const paths = selected.flatMap((place) => (place?.project === project ? [place.path] : []));
      return run(project, paths.includes(path) ? paths : [path]);
    };
  const onProject =
    (run: (project: Project) => unknown, among?: () => Project[]): Handler =>
    async () => {
      const project = await pickProject(store, among?.());
      return project && run(project);
    };
  const onRow =
    (run: (subject: Subject) => unknown): Handler =>
    (target) =>
      target && typeof target !== "string" && !(target instanceof vscode.Uri) && run(target);
  /** For a click or a quick fix, which passes a project's root and a name in it. */
  const onNamed =
    (run: (project: Project, name: string) => unknown): Handler =>
    (target, name) => {
      const project = store.projects.find(({ root }) => root === target);
      return project && run(project, String(name));
    };
  const onMove = (how: Parameters<typeof tasks.move>[2]): Handler =>
    onRow(({ project, task }) => task && tasks.move(project, task, how));
  const logs = new Logs();
  const asLens = (command: string): Handler =>
    onPlace(({ project, path }) =>
      vscode.commands.executeCommand(command, { root: project.root, path: `./${path}` }),
    );
  const stillOff = (): Project[] => {
    const off = store.inWorkspace.filter((project) => !project.isEnabled);
    return off.length > 0 ? off : store.inWorkspace;
  };

  const handlers: Record<string, Handler> = {
    turnOn: onProject(claims.turnOn, stillOff),
    actions: asLens("acc-lsp.choose"),
    claim: onSelection((project, paths) => claims.claim(project, paths)),
    watch: onSelection((project, paths) => claims.claim(project, paths, { read: true })),
    release: onSelection(claims.releaseAround),
    pickRelease: onProject((project) => claims.pickAndRelease(project)),
    openContract: asLens("acc-lsp.contract"),
    showImpact: onPlace(reports.showImpact),
    showActivity: onProject(reports.showActivity),
    showGraph: onProject((project) => graph.show({ project, path: ROOT })),
    showInGraph: onPlace((place) => graph.show(place)),
    reveal: (target, line) =>
      target instanceof vscode.Uri && reveal(target, typeof line === "number" ? line : undefined),
    showBrief: onNamed(tasks.showBrief),
    showLog: onNamed((project, name) => logs.show(project, name)),
    resolve: onNamed(async (project, wanted) => {
      const { conflicts } = await project.ask("conflicts", { cached: true });
      const conflict = conflicts.find(({ id }) => id === wanted);
      if (!conflict) throw new Error("This conflict is no longer open.");
      await resolve(project, conflict);
    }),

    "row.release": onRow(({ project, claim }) => claim && claims.release(project, [claim.scope])),
    "row.leaveQueue": onRow(
      ({ project, waiting }) => waiting && claims.release(project, waiting.scopes),
    ),
    "row.queue": onRow(
      ({ project, claim }) => claim && claims.claim(project, [claim.scope], { queue: true }),
    ),
    "row.takeOver": onRow(({ project, claim }) => claim && claims.takeOver(project, [claim])),
    "row.forceRelease": onRow(({ project, claim }) => claim && claims.forceRelease(project, claim)),
    "row.showChanges": onRow(
      ({ project, worker }) => worker && reports.showChanges(project, worker),
    ),
    "row.remove": onRow(({ project, worker }) => worker && claims.removeWorker(project, worker)),
    "row.accept": onRow(({ project, conflict }) => conflict && claims.accept(project, conflict)),
    "row.resolve": onRow(({ project, conflict }) => conflict && resolve(project, conflict)),
    "row.take": onRow(({ project, task }) => task && tasks.take(project, task)),
    "row.showBrief": onRow(({ project, task }) => task && tasks.showBrief(project, task.id)),
    "row.moveOn": onMove("on"),
    "row.retry": onMove("retry"),
    "row.skip": onMove("skip"),
    "row.passToPerson": onMove("person"),
    "row.showLog": onRow(({ project, job }) => job && logs.show(project, job.worker)),
    "row.stop": onRow(({ project, job }) => job && tasks.stop(project, job)),
    "row.compare": onRow(
      ({ project, conflict }) => conflict && reports.compareSides(project, conflict),
    ),
  };
  // VS Code would show a thrown error by itself, but with any link in its text alive.
  const register = ([name, handler]: [string, Handler]): vscode.Disposable =>
    vscode.commands.registerCommand(`acc.${name}`, async (...args: Parameters<Handler>) => {
      try {
        // A command can be what starts the extension.
        await store.ready;
        await handler(...args);
      } catch (error) {
        void vscode.window.showErrorMessage(messageOf(error));
      }
    });
  return vscode.Disposable.from(
    logs,
    vscode.commands.registerCommand("acc.restart", () => store.server.restart()),
    vscode.commands.registerCommand("acc.showOutput", () => store.server.log.show()),
    ...Object.entries(handlers).map(register),
  );
}
