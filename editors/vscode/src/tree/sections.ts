/** The tree's sections. */

import type { Project } from "../project";
import type { Claim, Waiting, Worker } from "../protocol";
import { claimLine, joined } from "../text";
import { conflicts } from "./conflicts";
import { group, type Row, type Section } from "./row";
import { jobs, tasks } from "./tasks";

const workers: Section = (project) => {
  const { workers, you } = project.board;
  const tops = workers.filter(({ parent }) => !workers.some(({ name }) => name === parent));
  const rank = ({ name }: Worker): number => (name === you ? 0 : 1);
  const rows = tops.sort((a, b) => rank(a) - rank(b)).map((worker) => workerRow(project, worker));
  return group(project, "Workers", rows, workers.length);
};

const queue: Section = (project) =>
  group(
    project,
    "Queue",
    project.board.queue.map((waiting) => waitingRow(project, waiting)),
  );

/** From top to bottom. */
export const SECTIONS: Section[] = [conflicts, tasks, jobs, workers, queue];

function workerRow(project: Project, worker: Worker): Row {
  const { name, role, branch, checkout } = worker;
  const { you, claims, workers } = project.board;
  const parent = workers.find((other) => other.name === worker.parent);
  const isOnUsualBranch = !branch || branch === name || branch === parent?.branch;
  return {
    project,
    worker,
    key: `worker ${name}`,
    label: name,
    description: joined(
      name === you && "you",
      role,
      worker.coordinator && "coordinator",
      !isOnUsualBranch && `on ${branch}`,
    ),
    tooltip: [
      name,
      branch && `Branch: ${branch}`,
      checkout && `Checkout: ${checkout}`,
      name !== you && `Last seen: ${new Date(worker.last_seen).toLocaleString()}`,
    ],
    icon: worker.person ? "account" : "hubot",
    color: project.lookOf(name)?.color,
    menu: name === you ? "worker.own" : "worker.other",
    children: [
      ...claims.filter((claim) => claim.worker === name).map((claim) => claimRow(project, claim)),
      ...workers.filter(({ parent }) => parent === name).map((child) => workerRow(project, child)),
    ],
  };
}

function claimRow(project: Project, claim: Claim): Row {
  const { scope, mode, automatic } = claim;
  const isOwn = claim.worker === project.board.you;
  return {
    project,
    claim,
    key: `claim ${mode} ${automatic ? claim.checkout : ""} ${scope}`,
    label: scope,
    description: automatic
      ? "editing"
      : joined(claim.time_left, mode === "read" && "reading", claim.note ?? claim.task),
    tooltip: [scope, claimLine(claim, project.board.you)],
    icon: automatic ? "edit" : mode === "read" ? "eye" : "lock",
    color: project.lookOf(claim.worker)?.color,
    menu: automatic ? undefined : isOwn ? "claim.own" : `claim.other.${mode}`,
    command: { title: "Show", command: "acc.reveal", arguments: [project.uriOf(claim.path)] },
  };
}

function waitingRow(project: Project, waiting: Waiting): Row {
  const scopes = waiting.scopes.join(", ");
  return {
    project,
    waiting,
    key: `${waiting.worker} ${scopes}`,
    label: waiting.worker,
    description: joined(scopes, waiting.note),
    tooltip: [`${waiting.worker} waits for ${scopes}`, waiting.note],
    icon: "watch",
    color: project.lookOf(waiting.worker)?.color,
    menu: waiting.worker === project.board.you ? "waiting.own" : undefined,
  };
}
