/**
 * The packaged extension in a real VS Code. Each group is one story in one window, so its steps run
 * in order. Workspaces are untrusted, as they are when first opened.
 */

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { after, before, describe, test } from "node:test";
import type { Locator } from "playwright-core";

import { EXTENSION, REPOSITORY } from "../scripts/vsix.mts";
import type { Board } from "../src/protocol";
import { eventually } from "./eventually.mts";
import type { Window } from "./window.mts";
import { BINARY, Workbench } from "./workbench.mts";

const workbench = new Workbench();
let window: Window;
let failedIn: Window | undefined;
let root: string;

before(() => workbench.start({ extensions: [path.join(EXTENSION, "test", "agent")] }));
after(() => workbench.stop());

/** A test that leaves a picture of the window if it fails. The story's later steps are then skipped. */
function step(name: string, run: () => Promise<void>): void {
  test(name, async (context) => {
    if (failedIn === window) return context.skip("an earlier step failed");
    try {
      await run();
    } catch (error) {
      failedIn = window;
      const picture = path.join(
        REPOSITORY,
        "target",
        "vscode-failures",
        `${name.replace(/\W+/g, "-")}.png`,
      );
      await window.page.screenshot({ path: picture });
      throw error;
    }
  });
}

/** The command line, in another process. */
function acc(worker: string, ...args: string[]): string {
  return workbench.run(root, BINARY, "--json", "--worker", worker, ...args);
}

function board(): Board {
  return (JSON.parse(acc("dev", "agents")) as { result: Board }).result;
}

function heldBy(worker: string, ...scopes: string[]): Promise<void> {
  return eventually(() => {
    const held = board().claims.filter((claim) => claim.worker === worker && !claim.automatic);
    assert.deepEqual(
      held.map(({ scope }) => scope),
      scopes,
    );
  });
}

function box(id: string, caption: string): Promise<string> {
  return eventually(async () => {
    const found = (await window.drawing()).boxes.find((box) => box.id === id);
    assert.equal(found?.caption, caption);
    return found.border;
  });
}

describe("in the demo", () => {
  before(async () => {
    workbench.run(workbench.home, BINARY, "demo", "demo");
    root = workbench.path("demo/shop");
    acc("auth-agent", "release");
    acc("api-agent", "release", "src/auth/session.ts");
    window = await workbench.open(root, "src/auth/login.ts");
    await window.lens("Free").waitFor();
    await window.status("workers", "5").waitFor();
    await window.showBoard();
  });
  after(() => window.page.close());

  step("a claim from another process appears as lens, badge, tree row and status", async () => {
    acc("login-agent", "claim", "src/auth", "--note", "rewriting login");
    await window.lens("Claimed by login-agent · rewriting login").waitFor();
    await window.row(/src\/auth\d+m · rewriting login/).waitFor();
    await window.status("owner", /login-agent · \d+m/).waitFor();
    await eventually(async () => {
      const [held, free] = [await window.badge("session.ts"), await window.badge("main.ts")];
      // The problem is ACC108: another worktree has changes to this file.
      assert.equal(held.badge, '"1, LO"');
      assert.notEqual((await window.badge("db")).color, free.color);
    });
    assert.equal(await window.row("auth-tests").getAttribute("aria-level"), "3");
  });

  step("typing puts ACC102 in the Problems panel and the tree, with no toast", async () => {
    await window.page.locator(".view-line", { hasText: "Wrong password" }).click();
    await window.page.keyboard.type("  ");
    await window.row(/login\.ts:12.*dev edits inside that claim/).waitFor();
    await window.page.keyboard.press("Control+Shift+M");
    await window.page
      .locator(".markers-panel .monaco-list-row", { hasText: /login-agent.*ACC102/ })
      .click();
    assert.equal(await window.toast().count(), 0);
  });

  step("the quick fix joins the queue, and a toast says when the claim is granted", async () => {
    await window.page.locator(".view-line", { hasText: "Wrong password" }).click();
    await window.quickFix("Queue for");
    await window.row(/dev.*src\/auth\/login\.ts/).waitFor();
    assert.deepEqual(
      board().queue.map(({ worker }) => worker),
      ["dev"],
    );
    acc("login-agent", "release");
    await window.toast("src/auth/login.ts").waitFor();
    await heldBy("dev", "src/auth/login.ts");
  });

  step("a conflict is accepted from the tree", async () => {
    await window.rowAction(/Edit inside a claim.*login\.ts:12/, "Accept This Edit", window.dialog);
    await window.confirm("Accept");
    await window.row("login.ts:12").waitFor({ state: "hidden" });
  });

  step("a click on the lens releases the claim", async () => {
    await window.lens("Claimed by you").click();
    await window.option("Release src/auth/login.ts").click();
    await heldBy("dev");
  });

  step("the Explorer's menu claims with a note, and releases", async () => {
    await window.menu(window.file("main.ts"), "Claim…");
    await window.answer("Claim src/main.ts", "new entry point");
    await window.row(/src\/main\.ts.*new entry point/).waitFor();
    await eventually(async () => assert.match((await window.badge("main.ts")).badge, /\bMe"$/));
    await window.menu(window.file("main.ts"), "Release Claim");
    await heldBy("dev");
  });

  step("a refused claim can be taken over, and losing it is a toast", async () => {
    await window.menu(window.file("db"), "Claim…");
    await window.answer("Claim src/db", "");
    await window.option("Take over").click();
    await window.confirm("Take Over");
    await heldBy("dev", "src/db");
    acc("db-agent", "claim", "src/db", "--take-over", "--as-coordinator");
    await window.toast(/taken over by.*db-agent/).waitFor();
    await window.command("Notifications: Clear All Notifications");
  });

  step("impact, dependents and a worker's changes lead to files", async () => {
    await window.lens(/\d dependents/).click();
    await window.page.locator(".peekview-widget", { hasText: "routes.ts" }).waitFor();
    await window.page.keyboard.press("Escape");
    await window.command("ACC: Show Impact");
    await window.option("tests/login.test.ts").click();
    await window.lens("Claimed by auth-tests").waitFor();
    await window.rowAction(
      /^\s*api-agent/,
      "Show Changed Files",
      window.option("src/auth/login.ts"),
    );
    await window.option("src/auth/login.ts").click();
    await window.page.locator(".monaco-diff-editor .view-line", { hasText: "${email}" }).waitFor();
    const tab = window.page.locator(".tab", { hasText: "their checkout" });
    await tab.click({ button: "middle" });
    await tab.waitFor({ state: "detached" });
  });

  step("a lens opens another's diff, and a conflict leads to both its sides", async () => {
    const close = (hasText: string): Promise<void> =>
      window.page.locator(".tab.active", { hasText }).click({ button: "middle" });
    await window.file("login.ts").click();
    await window.lens("api-agent is changing login").click();
    await window.page.locator(".monaco-diff-editor .view-line", { hasText: "${email}" }).waitFor();
    await close("base ↔ api-agent");

    await window.row(/Will break when merged.*connect/).waitFor();
    await window.row(/pool\.ts:11.*db-agent changes/).click();
    await window.page.locator(".view-line", { hasText: /timeout:\snumber/ }).waitFor();
    await window.page.getByRole("button", { name: "Ln 11, Col 1" }).waitFor();
    await window.row(/login\.ts:5.*auth-agent adds 1 use/).click();
    await window.page.locator(".view-line", { hasText: "localhost/tokens" }).waitFor();
    await close("login.ts");
  });

  step("an agent in the editor claims under its own name", async () => {
    acc("auth-tests", "release");
    await window.command("Let the Agent Work");
    const seen = await eventually((): unknown =>
      JSON.parse(fs.readFileSync(workbench.path("agent.json"), "utf8")),
    );
    assert.deepEqual(seen, {
      free: "granted",
      heard: true,
      held: "refused",
      owner: "api-agent",
      you: "editor-agent",
      tests: ["tests/login.test.ts"],
      failure: "refused",
      nameless: "A worker needs a name",
    });
    await window.row("notes.txt").waitFor();
    // Although a file of another worktree has been open, which is a project to the server.
    assert.equal(await window.rows.filter({ hasText: "Workers" }).count(), 1);
    await heldBy("editor-agent", "notes.txt");
    acc("editor-agent", "release");
  });

  step("the graph draws, follows the ledger and the imports, and claims and opens", async () => {
    await window.command("ACC: Show Functionality Graph");
    assert.notEqual(await box("src/api", "api-agent"), await box("src/db", "db-agent"));
    assert.ok((await window.drawing()).arrows.includes("src/auth -> src/db"));

    acc("api-agent", "release");
    await box("src/api", "1 file");
    workbench.write("demo/shop/jobs/sweep.ts", 'import "../src/db/pool";\n');
    await eventually(async () =>
      assert.ok((await window.drawing()).arrows.includes("jobs -> src/db")),
    );

    await window.clickBox("src/api");
    await window.graph.getByRole("button", { name: "Claim" }).click();
    await window.answer("Claim src/api", "");
    await heldBy("dev", "src/api");
    await box("src/api", "you");
    await window.graph.getByRole("button", { name: "Open" }).click();
    await window.page.locator(".tab", { hasText: "AGENTS.md" }).waitFor();
  });

  step("names and notes stay plain text", async () => {
    const name = "$(bug)<b>%s</b>[a](command:x)\u001b\u202e";
    const note = "<img src=x> [b](https://example.invalid) $(zap) **c**\n%d";
    /** Shown as written, apart from what cannot be seen, and with none of it made into an element. */
    const isPlain = async (shown: ReturnType<Window["row"]>, ...parts: string[]): Promise<void> => {
      await eventually(async () => {
        const text = (await shown.textContent())?.replaceAll("\u200b", "") ?? "";
        for (const part of parts) assert.ok(text.includes(part), text);
        assert.doesNotMatch(text, /\u202e|(?!\s)\p{Cc}/u);
      });
      const markup =
        "b, img, strong, a[href^='command:x'], a[href*='example.invalid'], .codicon-bug, .codicon-zap";
      assert.equal(await shown.locator(markup).count(), 0);
    };
    const [shownName, shownNote] = ["$(bug)<b>%s</b>[a](command:x)", note.replace("\n", " ")];
    const { page } = window;

    acc(name, "claim", "src/api", "--take-over", "--as-coordinator", "--note", note);
    await isPlain(window.toast(/Your claim on.*src\/api/), shownName);
    await isPlain(window.lens("<b>"), shownName, shownNote);
    await isPlain(window.row("<b>"), shownName);
    await isPlain(window.row("<img"), shownNote);
    await isPlain(window.status("owner", "<b>"), "$(bug)<b>%s</b>");
    await isPlain(window.graph.locator("#details"), shownName, shownNote);
    await isPlain(window.graph.locator("#legend"), "$(bug)<b>%s</b>");
    for (const pointed of [window.row("<img"), window.status("owner", "<b>")]) {
      await pointed.hover();
      await isPlain(page.locator(".workbench-hover", { hasText: "<img" }), shownName, shownNote);
      await page.mouse.move(700, 10);
      await page.locator(".workbench-hover").waitFor({ state: "hidden" });
    }
    await window.status("owner", "<b>").click();
    await isPlain(page.locator(".quick-input-title"), shownName);
    await isPlain(window.option("Take over"), shownName);
    await page.keyboard.press("Escape");
    await window.command("ACC: Show Activity");
    await isPlain(window.option("<img"), shownName);
    await page.keyboard.press("Escape");
    await window.menu(window.row("<b>"), "Remove Worker");
    await isPlain(window.dialog, shownName);
    await window.confirm("Remove");
    await window.row("<b>").waitFor({ state: "hidden" });
  });
});

describe("beside an agent in the same checkout", () => {
  const file = (): string => path.join(root, "notes.txt");
  const line = (hasText: string): Locator => window.page.locator(".view-line", { hasText });
  const logged = (): string => acc("dev", "log");
  const told = (words: RegExp): Promise<void> =>
    eventually(() => assert.match(acc("ada", "agents"), words));
  const blamed = (...lines: number[]): Promise<void> =>
    eventually(() => {
      const { result } = JSON.parse(acc("dev", "check", "--exit-zero", "--code=ACC102")) as {
        result: { diagnostics: { range: { start: { line: number } } }[] };
      };
      assert.deepEqual(
        result.diagnostics.map(({ range }) => range.start.line),
        lines,
      );
    });

  before(async () => {
    root = workbench.path("beside");
    workbench.write("beside/notes.txt", "first\nsecond\nthird\nfourth\n");
    workbench.run(root, "git", "init", "--quiet");
    acc("dev", "init");
    workbench.run(root, "git", "add", ".");
    workbench.run(root, "git", "commit", "--message", "Begin");
    acc("ada", "claim", "notes.txt");
    window = await workbench.open(root, "notes.txt");
    await window.lens("Claimed by ada").waitFor();
  });
  after(() => window.page.close());

  step("hundreds of quick writes are not taken for typing", async () => {
    for (let write = 1; write <= 300; write++) {
      fs.writeFileSync(file(), `first\nsecond\nthird\nwrite-${write}\n`);
      await window.page.waitForTimeout(write % 3 ? 10 : 80 + ((write * 37) % 170));
    }
    await line("write-300").waitFor();
    assert.doesNotMatch(logged(), /trespass/);
  });

  step("one keystroke counts, until the agent rewrites its line", async () => {
    await line("first").click();
    await window.page.keyboard.type("!");
    await blamed(1);
    await window.page.keyboard.press("Control+S");
    await eventually(() => assert.match(fs.readFileSync(file(), "utf8"), /!/));
    await window.page.locator(".tab.dirty").waitFor({ state: "detached" });
    fs.writeFileSync(file(), "rewritten\nsecond\nthird\nfourth\n");
    await line("rewritten").waitFor();
    await blamed();
  });

  step("a restored buffer names nobody, and Overwrite is told to the agent", async () => {
    await line("third").click();
    await window.page.keyboard.type("!");
    await blamed(3);
    fs.writeFileSync(file(), "rewritten again\nsecond\nthird\nfourth\nfifth\nsixth\n");
    await window.command("ACC: Restart Server");
    await blamed();
    await window.lens("Claimed by ada").waitFor();
    await line("third").click();
    await window.page.keyboard.press("Control+S");
    await window.toast("is newer").getByRole("button", { name: "Overwrite" }).click();
    await told(/saved `notes.txt` over newer changes/);
  });

  step("a rename and a deletion in the Explorer are told, and the claim follows", async () => {
    await window.file("notes.txt").click();
    await window.page.keyboard.press("F2");
    await window.page.locator(".explorer-folders-view input").fill("ideas.txt");
    await window.page.keyboard.press("Enter");
    await told(/renamed `notes.txt` to `ideas.txt`/);
    await window.file("ideas.txt").click();
    await window.page.keyboard.press("Shift+Delete");
    await window.confirm("Delete");
    await told(/deleted `ideas.txt`/);
    await heldBy("ada", "ideas.txt", "notes.txt");
  });
});

describe("with two worktrees as folders", () => {
  before(async () => {
    const folders = ["shop", "db-agent"].map((name) => ({ path: workbench.path("demo", name) }));
    workbench.write("demo/both.code-workspace", JSON.stringify({ folders }));
    window = await workbench.open(workbench.path("demo/both.code-workspace"));
    // On a loaded machine VS Code may come up without the workspace's folders.
    const empty = window.page.getByText("You have not yet added a folder");
    await eventually(async () => {
      if (await empty.isVisible()) await window.page.reload();
      await window.status("workers", "").waitFor({ timeout: 5000 });
    });
  });
  after(() => window.page.close());

  step("the board is shown once", async () => {
    await window.status("workers", "").click();
    assert.equal(await window.row("Workers").getAttribute("aria-level"), "1");
  });
});

describe("with a plan", () => {
  before(async () => {
    workbench.run(workbench.home, BINARY, "demo", "planned");
    root = workbench.path("planned/shop");
    const tasks = [
      { id: "schema", outcome: "Add the orders table", scopes: ["sql"] },
      { id: "report", outcome: "Report on orders", scopes: ["reports"], depends_on: ["schema"] },
      { id: "manual", outcome: "Describe orders", scopes: ["manual"] },
    ];
    workbench.write("plan.json", JSON.stringify({ tasks }));
    for (const worker of ["auth-tests", "api-agent"]) acc(worker, "release");
    acc("lead", "tasks", "add", workbench.path("plan.json"));
    window = await workbench.open(root, "src/auth/login.ts");
    await window.status("workers", "").click();
  });
  after(() => window.page.close());

  step("a started worker's log follows it, until it is stopped", async () => {
    const printed = (hasText: RegExp): Promise<void> =>
      window.page.locator(".output-view .view-line", { hasText }).waitFor();
    // It ends by itself once the home is gone.
    const script =
      'echo first; until [ -e "$0" ] || [ ! -d "$HOME" ]; do sleep 0.1; done; echo second; while [ -d "$HOME" ]; do sleep 0.2; done';
    await window.row(/Tasks.*0 of 3 done/).waitFor();
    await window.row(/report.*waiting · after schema · implement/).waitFor();
    acc(
      "lead",
      "agents",
      "spawn",
      "--task",
      "schema",
      "--",
      "sh",
      "-c",
      script,
      workbench.path("go"),
    );
    await window.row(/schema.*running · implement · schema/).waitFor();
    await window.row(/schema\s*running\s*$/).click();
    await printed(/first/);
    workbench.write("go", "");
    await printed(/second/);
    await window.rowAction(/schema\s*running\s*$/, "Stop", window.dialog);
    await window.confirm("Stop");
    await printed(/failed.*stopped/);
    await window.row(/report.*blocked/).waitFor();
  });

  step("tasks are retried, taken, moved on, passed to a person and skipped", async () => {
    await window.rowAction(/schema.*failed · implement/, "Retry", window.row(/schema.*ready/));
    await window.rowAction(/manual.*ready/, "Take This Task", window.row(/manual.*running/));
    await window.page
      .locator(".view-line", { hasText: /Describe\sorders/ })
      .first()
      .waitFor();
    await heldBy("dev", "manual");
    await window.rowAction(
      /manual.*running · implement · you/,
      "Move On",
      window.row(/Tasks.*1 of 3 done/),
    );

    await window.menu(window.row(/schema.*ready/), "Pass to a Person");
    await window.menu(window.row(/schema.*with a person/), "Skip");
    await window.confirm("Skip");
    await window.row(/report.*ready/).click();
    await window.page
      .locator(".view-line", { hasText: /Report\son\sorders/ })
      .first()
      .waitFor();
  });

  step("a conflict is resolved from the tree, against the side that is picked", async () => {
    await window.rowAction(/Will break when merged.*connect/, "Resolve", window.option("Discard"));
    await window.option("Discard").click();
    await window.option(/^\s*db-agent/).click();
    await window.toast(/resolved by discard: db-agent is left out/).waitFor();
    await window.row(/Will break when merged.*discarded.*connect/).waitFor();
  });

  step("a quick fix asks for the strategy", async () => {
    await window.command("Notifications: Clear All Notifications");
    await window.page.locator(".tab", { hasText: "login.ts" }).click();
    await window.page.locator(".view-line", { hasText: "Wrong password" }).click();
    await window.page.keyboard.type("  ");
    await window.row(/dev edits inside that claim/).waitFor();
    await window.page.keyboard.press("Control+S");
    await window.quickFix("Queue for", "Resolve this conflict");
    await window.option("Sequentialize").click();
    await window.option(/^\s*dev/).click();
    await window.toast(/resolved by sequentialize/).waitFor();
  });
});

describe("in a large repository without ACC, opened below its root", () => {
  const pidFile = workbench.path("server.pid");

  before(async () => {
    root = workbench.path("large");
    for (let number = 0; number < 60; number++) {
      workbench.write(`large/app/plugins/p${number}/index.ts`, 'import "../../core/[id]";\n');
    }
    workbench.write("large/app/core/[id].ts", "export {};\n");
    // The repository's own choice of server, which notes that it ran.
    workbench.write(
      "large/app/serve",
      `#!/bin/sh\n[ "$1" = --version ] || echo $$ >'${pidFile}'\nexec '${BINARY}' "$@"\n`,
      0o755,
    );
    workbench.write(
      "large/app/.vscode/settings.json",
      JSON.stringify({ "acc.server.path": workbench.path("large/app/serve") }),
    );
    workbench.run(root, "git", "init", "--initial-branch=main");
    workbench.run(root, "git", "add", "--all");
    workbench.run(root, "git", "commit", "--message=Start");
    window = await workbench.open(path.join(root, "app"), "core/[id].ts");
  });
  after(() => window.page.close());

  step("nothing shows until the palette turns it on", async () => {
    await window.page.locator(".view-line").first().waitFor();
    await window.command("ACC: Show Impact");
    await window.option("app/plugins/p0/index.ts").waitFor();
    await window.page.keyboard.press("Escape");
    assert.equal(await window.status("workers", "").count(), 0);
    await window.command("ACC: Turn Multi-Agent Mode On");
    await window.status("owner", "Free").click();
    await window.option("Claim file app/core/[id].ts").click();
    await heldBy("dev", "app/core/[id].ts");
    await eventually(async () => assert.equal((await window.badge("[id].ts")).badge, '"Me"'));
  });

  step("settings turn lenses and badges off", async () => {
    await window.lens("Claimed by you").waitFor();
    await window.command("Turn Lenses and Badges Off");
    await window.lens("Claimed by you").waitFor({ state: "hidden" });
    await eventually(async () => assert.equal((await window.badge("[id].ts")).badge, "none"));
  });

  step("the graph folds directories, and shows the claimed first", async () => {
    acc("plugin-agent", "claim", "app/plugins/p59");
    await window.command("ACC: Show Functionality Graph");
    await box("app/plugins", "1 claim inside");
    await window.clickBox("app/plugins");
    await window.graph.getByRole("button", { name: "Expand" }).click();
    await box("app/plugins/p59", "plugin-agent");
    await window.graph.getByText(/30 of 6\d shown/).waitFor();
    await window.graph.getByRole("searchbox").fill("p58");
    await box("app/plugins/p58", "1 file");
  });

  step("the repository's choice of binary runs only once it is trusted", async () => {
    assert.ok(!fs.existsSync(pidFile));
    await window.page.locator('[id="status.workspaceTrust"]').click();
    await window.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await eventually(() => assert.ok(fs.existsSync(pidFile)));
    await window.page
      .locator(".monaco-modal-editor-block")
      .getByRole("button", { name: /^Close/ })
      .first()
      .click();
  });

  step("agents in its terminals find the bundled server", async () => {
    await window.command("Terminal: Create New Terminal");
    const terminal = window.page.locator(".terminal-wrapper .xterm");
    // What is typed before the shell has started may be lost.
    await eventually(async () => {
      await terminal.click();
      await window.page.keyboard.type("acc-lsp claim core/new.ts --worker plugin-agent\n");
      await window.page.waitForTimeout(500);
      assert.ok(board().claims.some(({ scope }) => scope === "app/core/new.ts"));
    });
  });

  step("a crashed server is restarted, until it has crashed three times", async () => {
    await window.showBoard();
    let killed = 0;
    for (let crash = 0; crash < 3; crash++) {
      const pid = await eventually(() => {
        const pid = Number(fs.readFileSync(pidFile, "utf8"));
        assert.ok(pid > 0 && pid !== killed);
        return pid;
      });
      await window.status("workers", "2").waitFor();
      await window.row("plugin-agent").waitFor();
      process.kill(pid, "SIGKILL");
      killed = pid;
    }
    await window.status("owner", "ACC stopped").waitFor();
    await window.page.getByText("The server is not running.").waitFor();
    await window.toast("crashed 3 times").getByRole("button", { name: "Restart" }).click();
    await window.status("workers", "2").waitFor();
    await window.row("plugin-agent").waitFor();
  });

  step("the editor's own agents are offered the MCP tools", async () => {
    await eventually(async () => {
      await window.command("Let the Agent List Tools");
      assert.match(fs.readFileSync(workbench.path("tools.json"), "utf8"), /mcp_acc\w*_claim/);
    });
  });

  step("a missing server gets a message that says what to do", async () => {
    fs.rmSync(workbench.path("large/app/serve"));
    await window.command("ACC: Restart Server");
    await window.toast(/no such file.*acc\.server\.path/).waitFor();
  });
});
