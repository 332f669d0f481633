/** Lenses and quick fixes. The server would answer some with a message or a file; VS Code has better ways. */

import * as vscode from "vscode";
import type { Command, ExecuteCommandSignature, Location } from "vscode-languageclient/node";

import { showDiff } from "../diffs";
import { mention, pick } from "./ui";

export async function lensCommands(
  command: string,
  args: unknown[],
  next: ExecuteCommandSignature,
): Promise<unknown> {
  const quietly = async <T>(): Promise<T> =>
    (await next(command, [{ ...(args[0] as object), quiet: true }])) as T;
  switch (command) {
    case "acc-lsp.choose":
      return choose(await quietly());
    case "acc-lsp.dependents":
      return peek((await quietly<Location[] | null>()) ?? []);
    case "acc-lsp.diff":
      return showDiff(await quietly());
    case "acc-lsp.resolve": {
      // A toast has no room for four strategies.
      const { root, id, strategy } = args[0] as { root?: string; id: string; strategy?: string };
      if (root && strategy === "ask_user")
        return vscode.commands.executeCommand("acc.resolve", root, id);
      return (await next(command, args)) as unknown;
    }
    default:
      return (await next(command, args)) as unknown;
  }
}

async function choose({
  question,
  commands,
}: {
  question: string;
  commands: Command[];
}): Promise<void> {
  const items = commands.map((command) => ({ ...command, label: command.title }));
  if (items.length === 0) return mention(question);
  const chosen = await pick(question, items);
  if (chosen)
    await vscode.commands.executeCommand(
      chosen.command,
      ...((chosen.arguments ?? []) as unknown[]),
    );
}

async function peek(dependents: Location[]): Promise<void> {
  const from = vscode.window.activeTextEditor?.document.uri;
  if (!from || dependents.length === 0) return mention("Nothing depends on this file");
  const locations = dependents.map(
    ({ uri, range }) =>
      new vscode.Location(vscode.Uri.parse(uri), new vscode.Position(range.start.line, 0)),
  );
  await vscode.commands.executeCommand(
    "editor.action.peekLocations",
    from,
    new vscode.Position(0, 0),
    locations,
    "peek",
  );
}
