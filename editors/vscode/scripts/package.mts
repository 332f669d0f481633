/** Builds `target/acc-lsp.vsix`, with a release build of the server or the binary in `ACC_LSP`. */

import { execFileSync } from "node:child_process";
import * as path from "node:path";

import { pack, REPOSITORY } from "./vsix.mts";

function buildServer(): string {
  const args = ["build", "--release", "--locked", "--message-format=json-render-diagnostics"];
  const messages = execFileSync("cargo", args, {
    cwd: REPOSITORY,
    encoding: "utf8",
    maxBuffer: Infinity,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const built = messages
    .trim()
    .split("\n")
    .map((line) => (JSON.parse(line) as { executable?: string | null }).executable)
    .findLast(Boolean);
  if (!built) throw new Error("cargo built no program");
  return built;
}

await pack(process.env.ACC_LSP ?? buildServer(), path.join(REPOSITORY, "target", "acc-lsp.vsix"));
