/** What the extension exports, for agents that live in the editor. `docs/vscode.md` describes it. */

import type * as vscode from "vscode";

import type { Changed, ClaimParams, Common, Params, Result } from "./protocol";
import type { Server } from "./server";

export interface Api {
  /** Goes up when something here changes incompatibly. */
  readonly version: 1;
  /** Fires when the ledger or the graph has changed. */
  readonly onDidChange: vscode.Event<Changed>;
  /** Speaks as the worker of that name. There is no way to speak without one, as the person. */
  worker(name: string): Agent;
}

export interface Agent {
  /** A refusal is a result. Cancelling a claim that waits takes it out of the queue. */
  claim(
    scopes: string[],
    options?: Omit<ClaimParams, "scopes"> & Common,
    token?: vscode.CancellationToken,
  ): Promise<Result<"claim">>;
  /** Without scopes, all that the worker holds. */
  release(scopes?: string[], options?: Common): Promise<Result<"release">>;
  owner(path: string, options?: Common): Promise<Result<"owner">>;
  agents(options?: Common): Promise<Result<"agents">>;
  impact(path: string, options?: Omit<Params<"impact">, "path">): Promise<Result<"impact">>;
  context(path: string, options?: Omit<Params<"context">, "path">): Promise<Result<"context">>;
  /** Any other `acc/NAME` request. */
  request<T = unknown>(name: string, params?: object, token?: vscode.CancellationToken): Promise<T>;
}

export function createApi(server: Server): Api {
  return {
    version: 1,
    // The notification's notices are the person's, and so are left out.
    onDidChange: (listener, thisArg, disposables) =>
      server.onDidChange(
        ({ root, events, graph }) => void listener.call(thisArg, { root, events, graph }),
        undefined,
        disposables,
      ),
    worker(worker: unknown): Agent {
      if (typeof worker !== "string" || !worker.trim())
        throw new TypeError("A worker needs a name");
      const request: Agent["request"] = (name, params, token) =>
        server.request(name, { ...params, worker }, token);
      return {
        claim: (scopes, options, token) => request("claim", { ...options, scopes }, token),
        release: (scopes, options) => request("release", { ...options, scopes }),
        owner: (path, options) => request("owner", { ...options, path }),
        agents: (options) => request("agents", options),
        impact: (path, options) => request("impact", { ...options, path }),
        context: (path, options) => request("context", { ...options, path }),
        request,
      };
    },
  };
}
