/** The Board view, which draws the rows of `SECTIONS`. */

import * as vscode from "vscode";

import type { Project } from "../project";
import type { Store } from "../store";
import { count, plain } from "../text";
import type { Row } from "./row";
import { SECTIONS } from "./sections";

export function showTree(store: Store): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  // VS Code asks a moment after it is told, and must get the rows that `shown` stands for.
  let rows: Row[] = [];

  const treeDataProvider: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: changed.event,
    getChildren: (parent) => withPaths(parent?.children ?? rows, parent?.key ?? ""),
    getTreeItem: itemOf,
  };
  const view = vscode.window.createTreeView("acc.board", { treeDataProvider });
  let shown = "";
  const refresh = (): void => {
    const value = store.boards.flatMap((project) => project.conflicts).length;
    view.badge = { value, tooltip: count(value, "conflict") };
    rows = topRows(store);
    // A needless refresh would close the hover that is being read.
    const now = JSON.stringify(drawn(rows));
    if (now !== shown) changed.fire(undefined);
    shown = now;
  };
  return vscode.Disposable.from(view, store.onDidChange(refresh));
}

function topRows(store: Store): Row[] {
  const rowsOf = (project: Project): Row[] => SECTIONS.flatMap((section) => section(project));
  if (store.boards.length === 1) return store.boards.flatMap(rowsOf);
  return store.boards.map((project) => ({
    project,
    key: project.root,
    label: project.name,
    tooltip: [project.root],
    icon: "repo",
    children: rowsOf(project),
  }));
}

/** VS Code wants ids that are unique in the whole tree, and shows nothing if two are alike. */
function withPaths(rows: Row[], parent: string): Row[] {
  const seen = new Map<string, number>();
  return rows.map((row) => {
    const twins = seen.get(row.key) ?? 0;
    seen.set(row.key, twins + 1);
    // A row that gets its first child stays folded, unless it is taken for a new one.
    const kind = row.children?.length ? "branch" : "leaf";
    return { ...row, key: `${parent}\n${kind} ${twins} ${row.key}` };
  });
}

function drawn(rows: Row[]): unknown[] {
  return rows.map((row) => [itemOf(row), drawn(row.children ?? [])]);
}

function itemOf(row: Row): vscode.TreeItem {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const color = row.color ? new vscode.ThemeColor(row.color) : undefined;
  const item = new vscode.TreeItem(plain(row.label), row.children?.length ? Expanded : None);
  item.id = row.key;
  item.description = row.description && plain(row.description);
  item.tooltip = row.tooltip?.flatMap((line) => (line ? [plain(line)] : [])).join("\n");
  item.iconPath = row.icon ? new vscode.ThemeIcon(row.icon, color) : undefined;
  item.contextValue = row.menu;
  item.command = row.command;
  return item;
}
