/** Commands that only look. */

import * as vscode from "vscode";

import type { Place, Project } from "../project";
import type { Conflict, Worker } from "../protocol";
import { baseName } from "../scopes";
import { claimLine, count, joined, plain } from "../text";
import { otherSide, pathOf } from "../tree/conflicts";
import { mention, pick, reveal } from "./ui";

type Item = vscode.QuickPickItem & { path?: string };

export async function showImpact({ project, path }: Place): Promise<void> {
  const { dependents, affected_tests, workers } = await project.ask("impact", {
    path: `./${path}`,
  });
  const under = (label: string, items: Item[]): Item[] =>
    items.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items] : [];
  const tests = new Set(affected_tests);
  const items = [
    ...under(
      "claims reached",
      workers.map((claim) => ({
        label: claim.scope,
        description: claimLine(claim, project.board.you),
        path: claim.path,
      })),
    ),
    ...under(
      "dependents",
      dependents
        .filter(({ path }) => !tests.has(path))
        .map(({ path, hop }) => ({
          label: path,
          description: hop === 1 ? "direct" : `${hop} imports away`,
          path,
        })),
    ),
    ...under(
      "tests to run",
      affected_tests.map((path) => ({ label: path, path })),
    ),
  ];
  if (items.length === 0) return mention(`Nothing depends on ${path}`);
  const chosen = await pick(`Impact of ${path}: ${count(dependents.length, "dependent")}`, items);
  if (chosen?.path) await reveal(project.uriOf(chosen.path));
}

export async function showActivity(project: Project): Promise<void> {
  const { events } = await project.ask("log", { limit: 200 });
  if (events.length === 0) return mention("Nothing has happened yet");
  const items = events.map(({ at, message }) => ({
    label: message.replaceAll("`", ""),
    description: new Date(at).toLocaleString(),
  }));
  await pick("Activity, newest first", items.reverse());
}

export async function showChanges(project: Project, { name }: Worker): Promise<void> {
  const { worker, changes } = await project.ask("inspect", { name });
  if (!worker.checkout || changes.length === 0) return mention(`${name} has changed nothing`);
  const items = changes.map(({ path, status, unsaved }) => ({
    label: path,
    description: joined(status, unsaved && "unsaved"),
    path,
  }));
  const chosen = await pick(`Changes in the checkout of ${name}`, items);
  if (!chosen) return;
  if (worker.checkout === project.root) return reveal(project.uriOf(chosen.path));
  await compare({ project, path: chosen.path }, project.uriOf(chosen.path, worker.checkout));
}

export async function compareSides(project: Project, conflict: Conflict): Promise<void> {
  const side = otherSide(project, conflict);
  if (!side) return;
  const path = pathOf(conflict, side);
  await compare({ project, path }, project.uriOf(path, side.checkout));
}

/** Shows this checkout's copy of a file beside another's, or the one of them that exists. */
async function compare({ project, path }: Place, other: vscode.Uri): Promise<void> {
  const own = project.uriOf(path);
  const [hasOwn, hasOther] = await Promise.all([exists(own), exists(other)]);
  if (!hasOwn || !hasOther) return reveal(hasOwn ? own : other);
  await vscode.commands.executeCommand(
    "vscode.diff",
    own,
    other,
    plain(`${baseName(path)} (here ↔ their checkout)`),
  );
}

function exists(uri: vscode.Uri): Thenable<boolean> {
  return vscode.workspace.fs.stat(uri).then(
    () => true,
    () => false,
  );
}
