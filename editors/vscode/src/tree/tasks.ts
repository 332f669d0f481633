/** The board's tasks, and the workers that acc-lsp has started. */

import type { Project } from "../project";
import { isLive, type Job, type Stage, type Task, type TaskStatus } from "../protocol";
import { joined, shorten, stageLine } from "../text";
import { group, type Row, type Section } from "./row";

type Icon = Pick<Row, "icon" | "color">;

const BUSY: Icon = { icon: "play-circle", color: "charts.blue" };
const FAILED: Icon = { icon: "error", color: "list.errorForeground" };
const HELD_UP: Icon = { icon: "circle-slash", color: "list.warningForeground" };
const DONE: Icon = { icon: "pass", color: "charts.green" };

const STATUSES: Record<TaskStatus, Icon> = {
  running: BUSY,
  ready: { icon: "circle-large-outline" },
  waiting: { icon: "watch" },
  blocked: HELD_UP,
  failed: FAILED,
  returned: HELD_UP,
  person: { icon: "account", color: "list.warningForeground" },
  skipped: { icon: "debug-step-over" },
  done: DONE,
};

const STAGES: Record<Stage, Icon> = {
  starting: { icon: "watch" },
  running: BUSY,
  lent: BUSY,
  finished: DONE,
  failed: FAILED,
  interrupted: HELD_UP,
  set_aside: { icon: "archive" },
  integrated: DONE,
};

export const tasks: Section = (project) => {
  const { total, done = 0, skipped } = project.board.progress;
  if (total === 0) return [];
  const description = joined(`${done} of ${total} done`, !!skipped && `${skipped} skipped`);
  const children = project.board.tasks.map((task) => taskRow(project, task));
  return [{ project, key: "Tasks", label: "Tasks", description, children }];
};

export const jobs: Section = (project) =>
  group(
    project,
    "Started",
    project.board.jobs.map((job) => jobRow(project, job)),
  );

function taskRow(project: Project, task: Task): Row {
  const { id, status, phase, worker, reason, overdue } = task;
  const standing = joined(
    status === "person" ? "with a person" : status,
    task.waits_for.length > 0 && `after ${task.waits_for.join(", ")}`,
    phase,
    worker === project.board.you ? worker && "you" : worker,
    overdue && "over its time",

    reason && shorten(reason.replaceAll("`", ""), 200),
  );
  return {
    project,
    task,
    key: id,
    label: id,
    description: standing,
    tooltip: [shorten(task.outcome, 500), standing, task.scopes.join(", ")],
    ...STATUSES[status],
    ...(overdue && { color: "list.warningForeground" }),
    menu: `task.${status}`,
    command: { title: "Show Brief", command: "acc.showBrief", arguments: [project.root, id] },
  };
}

function jobRow(project: Project, job: Job): Row {
  const { worker, task, checkout, recovery_ref } = job;
  return {
    project,
    job,
    key: worker,
    label: worker,
    description: joined(stageLine(job), task !== worker && task),
    tooltip: [
      `${worker}: ${stageLine(job)}`,
      checkout && `Checkout: ${checkout}`,
      recovery_ref && `Kept under ${recovery_ref}`,
    ],
    ...STAGES[job.stage],
    menu: isLive(job) || job.stage === "lent" ? "job.live" : "job.over",
    command: { title: "Show Log", command: "acc.showLog", arguments: [project.root, worker] },
  };
}
