/** One editor window, in the words of someone who uses it. */

import type cytoscape from "cytoscape";
import type { FrameLocator, Locator, Page } from "playwright-core";

import type { Box } from "../src/graph/messages";
import { eventually } from "./eventually.mts";

type Text = string | RegExp;

export class Window {
  constructor(readonly page: Page) {}

  lens(hasText: Text): Locator {
    return this.page.locator(".codelens-decoration a", { hasText }).first();
  }

  file(name: string): Locator {
    return this.page.locator(".explorer-folders-view").getByRole("treeitem", { name, exact: true });
  }

  /** The Explorer draws a badge as generated content. */
  badge(name: string): Promise<{ badge: string; color: string }> {
    return this.file(name)
      .locator(".monaco-icon-label")
      .evaluate((label) => ({
        badge: getComputedStyle(label, "::after").content,
        color: getComputedStyle(label).color,
      }));
  }

  get rows(): Locator {
    return this.page.locator(".customview-tree .monaco-list-row");
  }

  row(hasText: Text): Locator {
    return this.rows.filter({ hasText }).first();
  }

  /**
   * Presses one of the buttons that a row shows under the pointer, until `outcome` shows. An update
   * of the board may move the row, and VS Code drops a click that comes in the midst of one.
   */
  async rowAction(hasText: Text, name: string, outcome: Locator): Promise<void> {
    const soon = { timeout: 5000 };
    await eventually(async () => {
      if (await outcome.isVisible()) return;
      await this.row(hasText).hover(soon);
      await this.row(hasText).getByRole("button", { name }).click(soon);
      await outcome.waitFor(soon);
    });
  }

  get dialog(): Locator {
    return this.page.locator(".monaco-dialog-box");
  }

  status(item: "owner" | "workers", hasText: Text): Locator {
    return this.page.locator(`[id="acc-lsp.acc-lsp.${item}"]`, { hasText });
  }

  toast(hasText: Text = ""): Locator {
    return this.page.locator(".notification-toast", { hasText });
  }

  option(hasText: Text): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row", { hasText }).first();
  }

  /** Runs a command from the palette. It looks again until the command is there to be had. */
  async command(title: string): Promise<void> {
    const input = this.page.locator(".quick-input-box input");
    await eventually(async () => {
      if (await input.isVisible()) await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("F1");
      await input.fill(`>${title}`, { timeout: 2000 });
      await this.option(title).waitFor({ timeout: 2000 });
    });
    await this.option(title).click();
  }

  /** Puts the board in the secondary side bar, so that the Explorer can be seen with it. */
  async showBoard(): Promise<void> {
    await this.status("workers", "").click();
    await this.row("Workers").waitFor();
    await this.command("View: Move View");
    await this.page.getByPlaceholder("Select a View to Move").fill("Board");
    await this.option("Board").click();
    await this.option("New Secondary Side Bar Entry").click();
    await this.command("View: Show Explorer");
  }

  /** Applies the first quick fix, which must be this one, or else `other`. */
  async quickFix(hasText: Text, other?: Text): Promise<void> {
    // A cursor that has just moved cancels the list.
    await eventually(async () => {
      await this.page.keyboard.press("Control+.");
      await this.page.locator(".action-widget").first().waitFor({ timeout: 2000 });
    });
    await this.page.locator(".action-widget .monaco-list-row.focused", { hasText }).waitFor();
    const wanted = this.page.locator(".action-widget .monaco-list-row.focused", {
      hasText: other ?? hasText,
    });
    await eventually(async () => {
      if (await wanted.isVisible()) return;
      await this.page.keyboard.press("ArrowDown");
      throw new Error(`There is no quick fix ${String(other)}`);
    });
    await this.page.keyboard.press("Enter");
  }

  async answer(title: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-title", { hasText: title }).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** By the keyboard, since a menu ignores clicks for its first moments. */
  async menu(on: Locator, name: string): Promise<void> {
    await on.click({ button: "right" });
    await this.page.getByRole("menuitem", { name }).hover();
    await this.page.keyboard.press("Enter");
  }

  async confirm(name: string): Promise<void> {
    await this.dialog.getByRole("button", { name, exact: true }).click();
  }

  get graph(): FrameLocator {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  /** What the graph's canvas shows, read from the Cytoscape that draws it. */
  drawing(): Promise<Drawing> {
    return this.graph.locator("#graph").evaluate((container) => {
      const { cy } = (container as unknown as { _cyreg: { cy: cytoscape.Core } })._cyreg;
      return {
        boxes: cy.nodes().map((node) => ({
          ...(node.data("box") as Box),
          border: node.style("border-color") as string,
          position: node.renderedPosition(),
        })),
        arrows: cy.edges().map((edge) => `${edge.source().id()} -> ${edge.target().id()}`),
        zoom: cy.zoom(),
      };
    });
  }

  async clickBox(id: string): Promise<void> {
    const box = (await this.drawing()).boxes.find((box) => box.id === id);
    if (!box) throw new Error(`The graph has no box for ${id}`);
    await this.graph.locator("#graph").click({ position: box.position });
  }
}

export interface Drawing {
  boxes: (Box & { border: string; position: { x: number; y: number } })[];
  arrows: string[];
  zoom: number;
}
