/** Commands that change the ledger. The server decides; these ask, and pass its answer on. */

import * as vscode from "vscode";

import type { Project } from "../project";
import type { Claim, ClaimParams, Conflict, Worker } from "../protocol";
import { contains, overlaps } from "../scopes";
import { claimLine, count, plain } from "../text";
import { confirm, mention, pick } from "./ui";

const LOGGED = "This is logged, and they are told.";

/** As the server takes paths: with `./`, no name can be mistaken for anything else. */
function spelled(paths: string[]): string[] {
  return paths.map((path) => `./${path}`);
}

export async function turnOn(project: Project): Promise<void> {
  mention((await project.ask("init", {})).message);
}

export async function claim(
  project: Project,
  paths: string[],
  options?: Partial<ClaimParams>,
): Promise<void> {
  const note = await vscode.window.showInputBox({
    title: plain(`${options?.queue ? "Queue for" : "Claim"} ${paths.join(", ")}`),
    placeHolder: "What you are doing there, for others to see (optional)",
  });
  if (note !== undefined)
    await request(project, { ...options, scopes: spelled(paths), note: note.trim() || undefined });
}

async function request(
  project: Project,
  params: ClaimParams & { as_coordinator?: boolean },
): Promise<void> {
  const { status, message, blockers, warnings } = await project.ask("claim", params);
  for (const warning of warnings) void vscode.window.showWarningMessage(plain(warning));
  if (status === "disabled")
    throw new Error('Multi-agent mode is off here. Run "ACC: Turn Multi-Agent Mode On".');
  if (status !== "refused") return mention(message);
  if (blockers.length === 0 || params.queue) throw new Error(message);
  const chosen = await pick(message.replaceAll("`", ""), [
    { label: "Join the queue", description: "you are told when it is yours", takesOver: false },
    { label: "Take over", description: `ends ${count(blockers.length, "claim")}`, takesOver: true },
  ]);
  if (chosen?.takesOver) await takeOver(project, blockers, params);
  else if (chosen) await request(project, { ...params, queue: true });
}

export async function takeOver(
  project: Project,
  held: Claim[],
  params?: ClaimParams,
): Promise<void> {
  const what = held.map(({ scope, worker }) => `${scope} from ${worker}`).join(", ");
  if (!(await confirm(`Take over ${what}?`, LOGGED, "Take Over"))) return;
  const scopes = spelled(held.map(({ scope }) => scope));
  await request(project, { scopes, ...params, take_over: true, as_coordinator: true });
}

export async function release(project: Project, paths: string[]): Promise<void> {
  mention((await project.ask("release", { scopes: spelled(paths) })).message);
}

/** Releases the user's claims within `paths`. One that reaches further is released only once picked. */
export async function releaseAround(project: Project, paths: string[]): Promise<void> {
  const own = project.ownClaims.filter((claim) => paths.some((path) => overlaps(path, claim.path)));
  if (own.length === 0) throw new Error(`You hold no claim on ${paths.join(", ")}.`);
  const scopes = own.map(({ scope }) => scope);
  if (own.every((claim) => paths.some((path) => contains(path, claim.path))))
    await release(project, scopes);
  else await pickAndRelease(project, own);
}

export async function pickAndRelease(project: Project, own = project.ownClaims): Promise<void> {
  if (own.length === 0) return mention("You hold no claim");
  const items = own.map((claim) => ({
    label: claim.scope,
    description: claimLine(claim, project.board.you),
    scopes: [claim.scope],
  }));
  const all = { label: "All of these", description: "", scopes: own.map(({ scope }) => scope) };
  const chosen = await pick("Release which claim?", own.length > 1 ? [...items, all] : items);
  if (chosen) await release(project, chosen.scopes);
}

export async function forceRelease(project: Project, { scope, worker }: Claim): Promise<void> {
  const detail = `Every claim within it ends, whoever holds it. ${LOGGED}`;
  if (!(await confirm(`Release ${scope}, which ${worker} holds?`, detail, "Release"))) return;
  mention(
    (await project.ask("release", { scopes: spelled([scope]), as_coordinator: true })).message,
  );
}

export async function removeWorker(project: Project, { name }: Worker): Promise<void> {
  if (
    !(await confirm(
      `Remove ${name}?`,
      `Their claims end, and their files stay. ${LOGGED}`,
      "Remove",
    ))
  )
    return;
  mention((await project.ask("leave", { name, as_coordinator: true })).message);
}

export async function accept(project: Project, { id, path, sides }: Conflict): Promise<void> {
  const holder = sides[0].worker;
  const isHolder = holder === project.board.you;
  const detail = `It lies inside the claim of ${holder}. This is logged.`;
  if (!isHolder && !(await confirm(`Accept the edit to ${path} as coordinator?`, detail, "Accept")))
    return;
  mention((await project.ask("accept", { id: Number(id), as_coordinator: !isHolder })).message);
}
