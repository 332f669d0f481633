/** The server's `acc/*` requests, as far as the extension and its API name their fields. */

export interface Claim {
  /** A path from the project's root, or a symbol such as `src/db.ts#Pool.get`. */
  scope: string;
  /** The scope without its symbol. */
  path: string;
  worker: string;
  mode: "read" | "write";
  note: string | null;
  task: string | null;
  /** Taken by an edit, so that it guards only its own checkout. */
  automatic: boolean;
  checkout: string | null;
  branch: string | null;
  seconds_left: number;
  /** For a narrow column: `1h 30m`, or `while running`. */
  time_left: string;
  /** For a sentence: `1h 30m left`, or what the claim waits for. */
  term: string;
}

export interface Waiting {
  worker: string;
  scopes: string[];
  note: string | null;
}

export interface Worker {
  name: string;
  person: boolean;
  coordinator: boolean;
  parent: string | null;
  role: string | null;
  checkout: string | null;
  branch: string | null;
  last_seen: string;
}

export interface Notice {
  kind: string;
  scope: string;
  message: string;
}

export interface LedgerEvent {
  at: string;
  kind: string;
  worker: string | null;
  message: string;
}

/** What may stand beside any request's own parameters. */
export interface Common {
  root?: string;
  as_coordinator?: boolean;
  request_id?: string;
}

/** What any answer may carry. */
export interface Answer {
  /** `disabled` while multi-agent mode is off. */
  status?: string;
  notices?: Notice[];
}

export interface Board extends Answer {
  you: string | null;
  workers: Worker[];
  claims: Claim[];
  queue: Waiting[];
  /** How many tasks there are, and how many have each status. */
  progress: { total: number } & Partial<Record<TaskStatus, number>>;
  /** Those that are not finished. */
  tasks: Task[];
  jobs: Job[];
  /** Why this is only the last known state. */
  stale?: string;
}

export type TaskStatus =
  | "running"
  | "ready"
  | "waiting"
  | "blocked"
  | "failed"
  | "returned"
  | "person"
  | "skipped"
  | "done";

export interface Task {
  id: string;
  outcome: string;
  status: TaskStatus;
  reason: string | null;
  phase: string;
  worker: string | null;
  scopes: string[];
  waits_for: string[];
  overdue: boolean;
}

export type Stage =
  | "starting"
  | "running"
  | "lent"
  | "finished"
  | "failed"
  | "interrupted"
  | "set_aside"
  | "integrated";

/** A worker that acc-lsp has started. */
export interface Job {
  worker: string;
  task: string | null;
  stage: Stage;
  reason: string | null;
  checkout: string | null;
  recovery_ref: string | null;
}

export function isLive({ stage }: Job): boolean {
  return stage === "starting" || stage === "running";
}

export type Strategy = "sequentialize" | "reassign" | "merge" | "discard" | "ask_user";

export interface Ownership extends Answer {
  path: string;
  owner: string | null;
  claim: Claim | null;
  mine: boolean;
  writable: boolean;
  claims: Claim[];
  queue: Waiting[];
  /** Why this is only the last known state. */
  stale?: string;
}

export interface ClaimParams {
  scopes: string[];
  read?: boolean;
  note?: string;
  task?: string;
  lease?: string;
  queue?: boolean;
  wait?: number;
  take_over?: boolean;
}

export interface Claimed extends Answer {
  status: "granted" | "queued" | "refused" | "disabled";
  message: string;
  claims: Claim[];
  blockers: Claim[];
  warnings: string[];
}

export interface GraphNode {
  id: string;
  has_local_contract: boolean;
  provenance: { source: string };
  files: number;
  entry: string | null;
  folded: number;
}

export interface Graph {
  scope: string;
  nodes: GraphNode[];
  edges: { from: string; to: string }[];
}

export interface Impact {
  dependents: { path: string; hop: number; is_test?: boolean }[];
  affected_tests: string[];
  workers: Claim[];
}

export interface Inspection {
  worker: Worker;
  changes: { path: string; status: string; unsaved: boolean }[];
}

export interface Side {
  worker: string | null;
  checkout: string | null;
  branch: string | null;
  /** Lines count from 1. */
  places: { path: string; range?: { start: { line: number } } }[];
  does: string;
}

export interface Conflict {
  id: string;
  code: "ACC102" | "ACC106" | "ACC107";
  path: string;
  message: string;
  symbol?: string;
  /** First the claim's holder, or the side that changed the interface. */
  sides: [Side, Side];
  /** What `conflict_policy` proposes. */
  strategy: Strategy;
  state: "open" | "waiting" | "accepted" | "discarded" | "reassigned";
  /** What was decided, unless it is open. */
  decision?: string;
}

/** A checkout whose changes are not all known. */
export interface Unexamined {
  checkout: string;
  reason: string;
  message: string;
}

export interface Conflicts {
  conflicts: Conflict[];
  unexamined: Unexamined[];
}

export interface Diffs {
  path: string;
  message?: string;
  diffs: {
    title: string;
    unsaved: boolean;
    note: string | null;
    base: string | null;
    text: string | null;
    patch: string;
  }[];
}

type Done = Answer & { message: string };

/** Each request's parameters and result, by its name after `acc/`. */
export interface Requests {
  accept: [{ id: number }, Done];
  agents: [object, Board];
  claim: [ClaimParams, Claimed];
  conflicts: [{ mine?: boolean; cached?: boolean }, Answer & Conflicts];
  diff: [{ path: string; of?: string; cached?: boolean }, Diffs];
  context: [{ path: string; depth?: number }, { sections: Record<string, unknown> }];
  graph: [{ path?: string; max_depth?: number; format: "json" }, Graph];
  impact: [{ path: string; max_depth?: number }, Impact];
  init: [object, Done];
  inspect: [{ name?: string }, Inspection];
  join: [{ name: string; parent?: string; role?: string }, Done];
  leave: [{ name?: string }, Done];
  log: [{ limit?: number }, { events: LedgerEvent[] }];
  logs: [{ name: string; lines?: number }, Job & { text: string }];
  owner: [{ path: string }, Ownership];
  projects: [object, { projects: { root: string; uri: string; ledger: string }[] }];
  release: [{ scopes?: string[] }, Done & { released: string[] }];
  renew: [{ scopes?: string[]; lease?: string }, Answer & { claims: Claim[] }];
  resolve: [{ id: string; strategy?: Strategy; side?: string; undo?: boolean }, Done];
  stop: [{ name: string }, Done];
  tasks_brief: [{ id: string }, { brief: string }];
  tasks_move: [{ id: string; to?: string }, Done];
  tasks_next: [{ id?: string }, Done & { brief: string | null; warnings: string[] }];
}

export type Params<Name extends keyof Requests> = Requests[Name][0] & Common;
export type Result<Name extends keyof Requests> = Requests[Name][1];

/** The `acc/changed` notification. */
export interface Changed {
  root: string;
  events: LedgerEvent[];
  graph: boolean;
}
