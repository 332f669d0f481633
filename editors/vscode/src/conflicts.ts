/** Where the views get conflicts from. */

import * as vscode from "vscode";

import type { Place, Project } from "./project";
import type { Store } from "./store";

export interface Conflict extends Place {
  id: number;
  range: vscode.Range;
  message: string;
  holder: string;
  author: string | null;
  /** The same file in the other side's checkout. */
  otherCopy: vscode.Uri | undefined;
}

/** The client keeps a diagnostic's `data`, although VS Code's type has no such field. */
type Trespass = vscode.Diagnostic & { data?: Pick<Conflict, "id" | "holder" | "author"> };

/** One for each ACC102 edit, which has a diagnostic for each stretch of lines. */
export function conflictsOf(store: Store, project: Project): Conflict[] {
  const conflicts = new Map<number, Conflict>();
  for (const [uri, diagnostics] of vscode.languages.getDiagnostics()) {
    for (const {
      source,
      code,
      data,
      range,
      message,
      relatedInformation,
    } of diagnostics as Trespass[]) {
      const name = typeof code === "object" ? code.value : code;
      if (source !== "acc" || name !== "ACC102" || !data || conflicts.has(data.id)) continue;
      const place = store.locate(uri);
      if (place?.project !== project) continue;
      const otherCopy = relatedInformation?.[0]?.location.uri;
      conflicts.set(data.id, { ...data, ...place, range, message, otherCopy });
    }
  }
  return [...conflicts.values()].sort((a, b) => a.path.localeCompare(b.path) || a.id - b.id);
}
