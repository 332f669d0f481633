/** One project as the server last described it. */

import * as path from "node:path";
import * as vscode from "vscode";

import { type Look, looksOf } from "./looks";
import type { Board, Claim, Conflict, Params, Requests, Result, Unexamined } from "./protocol";
import { contains, ROOT } from "./scopes";
import type { Server } from "./server";

/** A file or directory. */
export interface Place {
  project: Project;
  path: string;
}

export const NO_BOARD: Board = {
  status: "disabled",
  you: null,
  workers: [],
  claims: [],
  queue: [],
  progress: { total: 0 },
  tasks: [],
  jobs: [],
};

export class Project {
  readonly name: string;
  readonly isEnabled: boolean;
  private readonly looks: Map<string, Look>;

  constructor(
    private readonly server: Server,
    /** As the server names it. */
    readonly root: string,
    /** As the editor names it, which may be through a link. */
    readonly uri: vscode.Uri,
    /** The same for all checkouts of one project. */
    readonly ledger: string,
    readonly board: Board,
    readonly conflicts: Conflict[],
    readonly unexamined: Unexamined[],
    before?: Project,
  ) {
    this.name = path.basename(uri.fsPath);
    this.isEnabled = board.status !== "disabled";
    this.looks = looksOf(board, before?.looks);
  }

  ask<Name extends keyof Requests>(name: Name, params: Params<Name>): Promise<Result<Name>> {
    return this.server.request(name, { ...params, root: this.root });
  }

  /** In this checkout, or in the one with that root. */
  uriOf(scope: string, checkout?: string | null): vscode.Uri {
    const root = checkout && checkout !== this.root ? vscode.Uri.file(checkout) : this.uri;
    return vscode.Uri.joinPath(root, scope);
  }

  /** `undefined` for what lies outside the project. */
  pathOf(uri: vscode.Uri): string | undefined {
    if (uri.scheme !== "file") return undefined;
    const relative = path.relative(this.uri.fsPath, uri.fsPath);
    const names = relative.split(path.sep);
    return names[0] === ".." || path.isAbsolute(relative) ? undefined : names.join("/") || ROOT;
  }

  lookOf(worker: string): Look | undefined {
    return this.looks.get(worker);
  }

  /** The write claims that hold in this checkout. */
  get guards(): Claim[] {
    return this.board.claims.filter(
      (claim) => claim.mode === "write" && (!claim.automatic || claim.checkout === this.root),
    );
  }

  /**
   * The claim whose colour a path takes: the innermost, and one that was asked for before one that
   * typing took. It is read off the board because a request for each row of the Explorer would be
   * a transaction for each; nothing is allowed or refused by it.
   */
  claimOn(scope: string): Claim | undefined {
    const depth = (claim: Claim): number => (claim.scope === ROOT ? 0 : claim.scope.length);
    return this.guards
      .filter((claim) => contains(claim.scope, scope))
      .sort((a, b) => Number(a.automatic) - Number(b.automatic) || depth(b) - depth(a))[0];
  }

  claimsInside(scope: string): Claim[] {
    return this.guards.filter((claim) => claim.scope !== scope && contains(scope, claim.path));
  }

  /** What the user has asked for, and so can release. */
  get ownClaims(): Claim[] {
    return this.board.claims.filter((claim) => claim.worker === this.board.you && !claim.automatic);
  }
}
