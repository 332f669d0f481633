/** Which `acc-lsp` to run. */

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

import { messageOf } from "./text";

/** The binary's path, once it has shown that it runs. The error otherwise says what to do. */
export async function findBinary(extensionPath: string): Promise<string> {
  // In an untrusted workspace VS Code leaves the workspace's value out: see the manifest's
  // `restrictedConfigurations`.
  const setting = vscode.workspace.getConfiguration("acc").get<string>("server.path", "").trim();
  const bundled = path.join(
    extensionPath,
    "server",
    process.platform === "win32" ? "acc-lsp.exe" : "acc-lsp",
  );
  const binary = setting ? resolve(setting) : bundled;
  try {
    const { stdout } = await promisify(execFile)(binary, ["--version"], {
      cwd: extensionPath,
      timeout: 30_000,
    });
    if (!stdout.startsWith("acc-lsp")) throw new Error("it is another program");
    return binary;
  } catch (cause) {
    const why =
      (cause as NodeJS.ErrnoException).code === "ENOENT"
        ? "there is no such file"
        : messageOf(cause);
    const remedy = setting
      ? "Correct the setting acc.server.path, or clear it to use the bundled server."
      : "Install the extension's build for this platform, or set acc.server.path to an acc-lsp binary.";
    throw new Error(`Cannot run ${binary}: ${why}. ${remedy}`, { cause });
  }
}

function resolve(setting: string): string {
  if (/^~[/\\]/.test(setting)) return path.join(homedir(), setting.slice(2));
  if (path.isAbsolute(setting) || path.basename(setting) === setting) return setting;
  // Even the user's own relative path leads to a program that the repository supplies.
  const folder = vscode.workspace.workspaceFolders?.[0];
  if (!folder || !vscode.workspace.isTrusted) {
    throw new Error(
      "A relative acc.server.path needs a trusted folder. Trust this one, or give an absolute path.",
    );
  }
  return path.resolve(folder.uri.fsPath, setting);
}
