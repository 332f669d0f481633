/** Photographs the demo in both themes, from the worktree whose claim is being trespassed on. */

import * as fs from "node:fs";
import * as path from "node:path";

import { eventually } from "../test/eventually.mts";
import { BINARY, Workbench } from "../test/workbench.mts";
import { REPOSITORY } from "./vsix.mts";

const THEMES = { light: "Light Modern", dark: "Dark Modern" };
const SIZE = { width: 1500, height: 900 };

const workbench = new Workbench();
try {
  await workbench.start({ trustAll: true });
  workbench.run(workbench.home, BINARY, "demo", "demo");
  for (const [name, theme] of Object.entries(THEMES)) {
    workbench.configure({
      "workbench.colorTheme": theme,

      "workbench.layoutControl.enabled": false,
      "window.commandCenter": false,
      "breadcrumbs.enabled": false,
      "editor.fontSize": 13,
      "editor.lightbulb.enabled": "off",
      "workbench.editor.openSideBySideDirection": "down",
      "typescript.validate.enable": false,
    });
    const window = await workbench.open(
      workbench.path("demo/auth-agent"),
      "src/auth/login.ts",
      SIZE,
    );
    const { page } = window;
    await window.lens("auth-agent").waitFor();
    await window.showBoard();
    await window.row("Will break").waitFor();
    for (const pane of ["Outline", "Timeline"])
      await window.menu(page.locator(".pane-header", { hasText: pane }), `Hide '${pane}'`);
    await window.command("ACC: Show Functionality Graph");
    await eventually(async () => {
      if ((await window.drawing()).boxes.length === 0) throw new Error("The graph is empty");
    });
    await page.locator(".tab", { hasText: "login.ts" }).click();
    await window.status("owner", "auth-agent").waitFor();
    // The board gets the room that the Explorer's short names leave.
    for (const [part, side, by] of [
      ["sidebar", "right", -90],
      ["auxiliarybar", "left", -180],
    ] as const) {
      const x = await page
        .locator(`.part.${part}`)
        .evaluate((bar, side) => bar.getBoundingClientRect()[side], side);
      await page.mouse.move(x, SIZE.height / 4);
      await page.mouse.down();
      await page.mouse.move(x + by, SIZE.height / 4);
      await page.mouse.up();
    }
    await page.mouse.move(SIZE.width / 2, 5);
    // For the editor's own transitions, which have no end to wait for.
    await page.waitForTimeout(2000);
    const file = path.join(REPOSITORY, "docs", "images", `vscode-${name}.png`);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    await page.screenshot({ path: file });
    await page.close();
  }
} finally {
  await workbench.stop();
}
