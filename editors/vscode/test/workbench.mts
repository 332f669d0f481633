/** A real VS Code (code-server in Chromium) with the packaged extension, in a home of its own. */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { type Browser, chromium } from "playwright-core";

import { pack, REPOSITORY } from "../scripts/vsix.mts";
import { eventually, PATIENCE_MS } from "./eventually.mts";
import { Window } from "./window.mts";

export const BINARY = process.env.ACC_LSP ?? path.join(REPOSITORY, "target/debug/acc-lsp");
const CODE_SERVER = path.join(REPOSITORY, "target/tools/code-server");

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "window.dialogStyle": "custom",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export class Workbench {
  readonly home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "acc-vscode-")));
  private readonly env = {
    PATH: process.env.PATH,
    HOME: this.home,
    // A terminal's shell would write its history while the home is being removed.
    HISTFILE: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    EXTENSIONS_GALLERY: "{}",
  };
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;
  private address = "";

  /** `extensions` are folders of further, unpackaged ones. */
  async start({ trustAll = false, extensions = [] as string[] } = {}): Promise<void> {
    this.write(".gitconfig", "[user]\nname = dev\nemail = dev@example.invalid\n");
    this.write("config.yaml", "auth: none\n");
    this.configure({});
    const vsix = this.path("acc-lsp.vsix");
    await pack(BINARY, vsix);
    for (const dir of extensions)
      fs.cpSync(dir, this.path("extensions", path.basename(dir)), { recursive: true });

    // conda's launcher would take whichever Node.js is on PATH, and under 20 no extension starts.
    const node = path.join(CODE_SERVER, "bin/node");
    const args = [
      path.join(CODE_SERVER, "share/code-server/out/node/entry.js"),
      `--config=${this.path("config.yaml")}`,
      `--user-data-dir=${this.path("data")}`,
      `--extensions-dir=${this.path("extensions")}`,
    ];
    execFileSync(node, [...args, "--install-extension", vsix], { env: this.env, stdio: "pipe" });
    const off = [
      "telemetry",
      "update-check",
      "getting-started-override",
      "proxy",
      ...(trustAll ? ["workspace-trust"] : []),
    ];
    args.push("--bind-addr=127.0.0.1:0", ...off.map((feature) => `--disable-${feature}`));
    const log = fs.openSync(this.path("code-server.log"), "w");
    this.server = spawn(node, args, { env: this.env, detached: true, stdio: ["ignore", log, log] });
    // In a process group of its own, it would outlive an interrupted run.
    process.once("exit", () => this.kill());

    this.browser = await chromium.launch({
      executablePath: process.env.CHROMIUM,
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-gpu",
        "--disable-quic",
      ],
    });
    this.address = await eventually(() => {
      const said = fs.readFileSync(this.path("code-server.log"), "utf8");
      const address = /listening on http:\/\/([\d.:]+)/.exec(said)?.[1];
      if (!address) throw new Error(`code-server has not started:\n${said}`);
      return address;
    });
  }

  async open(
    folder: string,
    file?: string,
    viewport = { width: 1800, height: 1000 },
  ): Promise<Window> {
    if (!this.browser) throw new Error("The workbench is not started");
    const page = await this.browser.newPage({ viewport });
    page.setDefaultTimeout(PATIENCE_MS);
    const opened = file
      ? [["openFile", `vscode-remote://${this.address}${path.join(folder, file)}`]]
      : [];
    const kind = folder.endsWith(".code-workspace") ? "workspace" : "folder";
    const query = `${kind}=${encodeURIComponent(folder)}&payload=${encodeURIComponent(JSON.stringify(opened))}`;
    await page.goto(`http://${this.address}/?${query}`);
    return new Window(page);
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    this.kill();
    await eventually(() => fs.rmSync(this.home, { recursive: true, force: true }));
  }

  /** Replaces the user's settings, for windows that are opened afterwards. */
  configure(settings: object): void {
    this.write("data/User/settings.json", JSON.stringify({ ...SETTINGS, ...settings }));
  }

  path(...names: string[]): string {
    return path.join(this.home, ...names);
  }

  write(file: string, text: string, mode?: number): void {
    fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), text, { mode });
  }

  /** Runs a program as the editor's user. */
  run(cwd: string, program: string, ...args: string[]): string {
    return execFileSync(program, args, { cwd, env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  private kill(): void {
    if (this.server?.pid && this.server.exitCode === null)
      process.kill(-this.server.pid, "SIGKILL");
    this.server = undefined;
  }
}
