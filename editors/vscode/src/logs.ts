/** What a started worker prints, in an output channel that follows while it runs. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

import type { Project } from "./project";
import { isLive, type Result } from "./protocol";
import { messageOf, plain, stageLine } from "./text";

const LINES = 2000;
/** A worker's output is no event of the ledger. */
const POLL_MS = 1000;

/** One worker at a time, since nothing tells when a channel is no longer looked at. */
export class Logs implements vscode.Disposable {
  private channel: vscode.OutputChannel | undefined;

  async show(project: Project, name: string): Promise<void> {
    const ask = (): Promise<Result<"logs">> => project.ask("logs", { name, lines: LINES });
    let log = await ask();
    this.dispose();
    const channel = (this.channel = vscode.window.createOutputChannel(plain(`ACC: ${name}`)));
    channel.show(true);
    const follow = async (): Promise<void> => {
      let shown = "";
      while (this.channel === channel) {
        if (log.text.startsWith(shown)) channel.append(log.text.slice(shown.length));
        else channel.replace(log.text);
        shown = log.text;
        if (!isLive(log)) return channel.appendLine(`[${stageLine(log)}]`);
        await sleep(POLL_MS);
        log = await ask();
      }
    };
    follow().catch(
      (error: unknown) => this.channel === channel && channel.appendLine(`[${messageOf(error)}]`),
    );
  }

  dispose(): void {
    this.channel?.dispose();
    this.channel = undefined;
  }
}
