//! A run's loop: start a wave, wait for it, integrate, retry.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use super::landed;
use crate::claims::call::Call;
use crate::claims::rules::jobs;
use crate::claims::rules::jobs::{Job, Stage, StopReason};
use crate::claims::rules::workers::Worker;
use crate::common::diagnostics::Code;
use crate::common::error::{Error, FailureKind, Result};
use crate::common::time::Time;
use crate::common::{scope, text};
use crate::config::ModelClass;
use crate::graph::indexer;
use crate::ledger::rules::events::EventKind;
use crate::runner::context::RunnerContext;
use crate::runner::integrate::Integrated;
use crate::runner::jobs::manager::JobManager;
use crate::runner::jobs::spawn::Spawn;
use crate::runner::jobs::{JobView, kept, logs};
use crate::runner::rules::starting;
use crate::runner::run::landed::Absence;
use crate::runner::run::waves::{Missing, RunCommand, RunReport, RunStatus};
use crate::runner::{integrate, resolve};
use crate::tasks::commands::TaskView;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::flow::TaskTarget;
use crate::tasks::rules::tasks::{Task, TaskOnBoard, TaskStatus, flow};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// How often a conflict or a kill may send one task round again.
const MAX_RERUNS: u32 = 3;

const LOST: &str = "its work is no longer on the base";

pub(super) struct Runner<'a, 'b> {
    order: &'a RunCommand,
    context: &'a RunnerContext<'a>,
    call: &'a mut Call<'b>,
    parent: Worker,
    /// The plan's tasks.
    ids: Vec<String>,
    deadline: Option<Time>,
    /// The jobs that this run has started, and those that it found unfinished.
    started: Vec<u64>,
    found: Vec<u64>,
    retries: BTreeMap<String, u32>,
    /// Why a task was not started or not integrated, when it was last tried.
    refusals: BTreeMap<String, String>,
    integrations: Vec<Integrated>,
}

impl<'a, 'b> Runner<'a, 'b> {
    pub(super) fn new(
        order: &'a RunCommand,
        context: &'a RunnerContext<'a>,
        call: &'a mut Call<'b>,
        parent: Worker,
        ids: Vec<String>,
    ) -> Self {
        let deadline = order.deadline.map(|period| Time::from(SystemTime::now()) + period);
        let (started, found, retries, refusals, integrations) = Default::default();
        Self {
            order,
            context,
            call,
            parent,
            ids,
            deadline,
            started,
            found,
            retries,
            refusals,
            integrations,
        }
    }

    pub(super) fn go(&mut self) -> Result<()> {
        self.found = self.jobs()?.iter().map(|job| job.number).collect();
        // To run a plan again is to ask for another try at what failed, or has left the base.
        self.redo_lost()?;
        self.retry(true)?;
        loop {
            self.wait()?;
            if self.call.caller.is_cancelled() {
                return Ok(());
            }
            self.integrate()?;
            self.retry(false)?;
            if self.call.caller.is_cancelled() || !self.start_wave()? {
                return Ok(());
            }
        }
    }

    fn board(&self) -> Result<Vec<TaskOnBoard>> {
        let mut board = self.context.read(tasks::board)?;
        board.retain(|standing| self.ids.iter().any(|id| id == standing.task.name()));
        Ok(board)
    }

    fn jobs(&self) -> Result<Vec<Job>> {
        let mut jobs = self.context.jobs()?;
        jobs.retain(|job| job.task.as_ref().is_some_and(|task| self.ids.contains(task)));
        Ok(jobs)
    }

    fn wait(&mut self) -> Result<()> {
        loop {
            JobManager::new(self.context).recover_orphans()?;
            let live: Vec<Job> = self.jobs()?.into_iter().filter(Job::is_live).collect();
            if live.is_empty() {
                return Ok(());
            }
            let is_late = self.is_late();
            if self.call.caller.is_cancelled() || is_late {
                let why =
                    if is_late { "the run's deadline passed" } else { "the run was interrupted" };
                return JobManager::new(self.context)
                    .stop(&live, &StopReason { why: why.into(), fails: false })
                    .map(drop);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Applies `conflict_policy` to what stands in the way, and integrates the rest.
    fn integrate(&mut self) -> Result<()> {
        let (context, mut settled) = (self.context, Vec::<String>::new());
        loop {
            let mut names: Vec<String> =
                integrate::waiting(context)?.into_iter().filter_map(|job| job.task).collect();
            names.retain(|name| self.ids.contains(name));
            if names.is_empty() {
                return Ok(());
            }
            let own =
                Vec::from_iter(names.iter().map(|name| format!("{}{name}", integrate::WORKER)));
            let (caller, deadline) = (&self.call.caller, self.deadline);
            let request =
                integrate::IntegrationRequest { caller, names: &own, is_dry: false, deadline };
            let result = match integrate::integrate(context, &request) {
                // The work waits for the next run, and this one says why.
                Err(error) if matches!(error.kind, FailureKind::Refused | FailureKind::Io) => {
                    self.refusals.extend(names.into_iter().map(|name| (name, error.to_string())));
                    return Ok(());
                }
                result => result?,
            };
            self.refusals.retain(|name, _| !names.contains(name));
            let mut open: BTreeSet<String> =
                result.held.iter().flat_map(|held| held.conflicts.clone()).collect();
            let all = context.read(jobs::all)?;
            for held in &result.held {
                let is_try =
                    |job: &&Job| job.task == held.task && self.started.contains(&job.number);
                let is_spent = all.iter().filter(is_try).count() as u32
                    > MAX_RERUNS.saturating_add(self.order.retries);
                open.retain(|id| {
                    !(settled.contains(id) || (is_spent && held.conflicts.contains(id)))
                });
            }
            self.integrations.push(result);
            indexer::changed_on_disk(context.project, scope::ROOT);
            if open.is_empty() || self.call.caller.is_cancelled() {
                return Ok(());
            }
            for id in open {
                resolve::by_policy(context, self.call, &id, &names)?;
                settled.push(id);
            }
        }
    }

    /// Makes the tasks ready whose work was integrated and is not on the base.
    fn redo_lost(&self) -> Result<()> {
        let (all, base) = (self.context.read(jobs::all)?, self.context.base()?);
        for TaskOnBoard { mut task, status, .. } in self.board()? {
            if status == TaskStatus::Done
                && let Some(Absence::Lost) = landed::absence(self.context, &task, &all, &base)?
            {
                let first = self.context.policy.phases()[0];
                task.phase = task.plan.spec.phase.as_deref().unwrap_or(first).to_owned();
                let why = Some(LOST.to_owned());
                self.context
                    .write(|state| flow::shift(state, &mut task, &TaskTarget::Retry, false, why))?;
            }
        }
        Ok(())
    }

    /// Says why `base` lacks the work of the task `id`, if that is done.
    fn why_absent(&self, id: &str, all: &[Job], base: &str) -> Result<Option<String>> {
        let task = self.context.read(|state| tasks::named(state, id))?;
        if task.status != TaskStatus::Done {
            return Ok(None);
        }
        Ok(landed::absence(self.context, &task, all, base)?.map(|absence| match absence {
            Absence::Lost => LOST.to_owned(),
            Absence::Pending(why) => self.refusals.get(id).cloned().unwrap_or(why),
        }))
    }

    /// Makes failed tasks ready: all that a new run finds, and later those with retries left.
    fn retry(&mut self, is_first: bool) -> Result<()> {
        let all = self.context.read(jobs::all)?;
        for TaskOnBoard { mut task, status, .. } in self.board()? {
            if status == TaskStatus::Returned && is_first {
                // This run's command may name the model that the last one's did not.
                self.context.write(|state| {
                    flow::shift(state, &mut task, &TaskTarget::Retry, false, None)
                })?;
            }
            // What someone stopped or discarded on purpose is not tried again unasked.
            let was_meant = all.iter().rfind(|job| job.is_for(task.name())).is_some_and(|job| {
                job.stage == Stage::SetAside || (job.stop.is_some() && !is_first)
            });
            if status != TaskStatus::Failed || was_meant {
                continue;
            }
            let used = self.retries.entry(task.name().to_owned()).or_default();
            if !is_first && *used >= self.order.retries {
                continue;
            }
            *used += u32::from(!is_first);
            task.class = match (self.order.escalate, task.class) {
                (true, ModelClass::Economy) => ModelClass::Balanced,
                (true, ModelClass::Balanced) => ModelClass::Expert,
                (_, class) => class,
            };
            self.context
                .write(|state| flow::shift(state, &mut task, &TaskTarget::Retry, false, None))?;
        }
        Ok(())
    }

    /// Starts the tasks that are ready, as many as fit. Returns whether it started any.
    fn start_wave(&mut self) -> Result<bool> {
        let (before, tip) = (self.started.len(), self.context.base()?);
        let width = self.context.read(tasks::ConcurrencyLimit::in_force)? as usize;
        for TaskOnBoard { task, .. } in
            self.board()?.into_iter().filter(|standing| standing.status == TaskStatus::Ready)
        {
            if self.started.len() - before >= width {
                break;
            }
            let id = task.name().to_owned();

            let order = Spawn {
                task: Some(id.clone()),
                command: self.order.command.clone(),
                ..Spawn::default()
            };
            let started = match self.limit(&task, &tip)? {
                Some(why) => Err(Error::refused(why)),
                None => JobManager::new(self.context).start(
                    &self.parent,
                    &order,
                    &tip,
                    self.deadline,
                )?,
            };
            match started {
                Ok(job) => {
                    self.refusals.remove(&id);
                    self.started.push(job.number);
                }
                Err(error) if error.code == Some(Code::ACC103) => return Err(error),
                Err(error) => drop(self.refusals.insert(id, error.message)),
            }
        }
        Ok(self.started.len() > before)
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Time::from(SystemTime::now()) > deadline)
    }

    /// Says what keeps `task` from starting on the base's commit `tip`, if anything does.
    fn limit(&self, task: &Task, tip: &str) -> Result<Option<String>> {
        let (policy, all) = (&self.context.policy, self.context.read(jobs::all)?);
        for need in &task.needs {
            if let Some(why) = self.why_absent(need, &all, tip)? {
                return Ok(Some(format!("it builds on `{need}`, which is not integrated: {why}")));
            }
        }
        let own: Vec<Job> =
            self.context.read(|state| self.started.iter().map(|n| state.linked(n)).collect())?;
        let is_cut_short = |job: &&Job| job.is_for(task.name()) && job.stage == Stage::Interrupted;
        let agents = self.order.max_agents.or(policy.max_agents).map(|agents| agents as usize);
        Ok(if self.is_late() {
            Some("the run's deadline passed".to_owned())
        } else if own.iter().filter(is_cut_short).count() > MAX_RERUNS as usize {
            Some("its worker is killed each time".to_owned())
        } else if let Some(agents) = agents.filter(|agents| own.len() >= *agents) {
            Some(format!("the run may start only {}", text::count(agents, "worker")))
        } else {
            let spent: u64 = own.iter().map(|job| job.tokens).sum();
            let needed = spent + starting::tokens_for(policy, Some(task));
            let budget = policy.resource_limits.token_budget.filter(|it| needed > u64::from(*it));
            budget.map(|it| format!("{spent} of the token_budget of {it} are used or set aside"))
        })
    }

    pub(super) fn sum_up(&mut self, waves: Vec<Vec<String>>, cleared: &[Job]) -> Result<RunReport> {
        let base = self.context.base()?;
        let (board, all) = (self.board()?, self.context.read(jobs::all)?);
        let tasks = self.context.read(|state| TaskView::all(state, &board))?;
        let (mut integrated, mut missing) = (Vec::new(), Vec::new());
        for task in &tasks {
            let job = all.iter().rfind(|job| job.is_for(&task.id));
            let reason = match (task.status, job) {
                (TaskStatus::Done, _) => match self.why_absent(&task.id, &all, &base)? {
                    Some(why) => why,
                    None => {
                        integrated.push(task.id.clone());
                        continue;
                    }
                },
                (TaskStatus::Skipped, _) => continue,
                // In a team's ledger, only the job has what the failed command wrote.
                (TaskStatus::Failed, Some(Job { reason: Some(whole), .. }))
                    if task.reason.as_ref().is_some_and(|head| whole.starts_with(head)) =>
                {
                    format!("failed: {whole}")
                }
                (TaskStatus::Ready, _) if self.refusals.contains_key(&task.id) => {
                    self.refusals[&task.id].clone()
                }
                (status, _) => [status.name(), task.reason.clone().unwrap_or(task.remark())]
                    .join(": ")
                    .trim_end_matches(": ")
                    .to_owned(),
            };
            let failed = job.filter(|job| job.stage == Stage::Failed);
            let output = failed.map(logs::last_lines).unwrap_or_default();
            let job = job.map(JobView::of);
            missing.push(Missing { task: task.id.clone(), reason, job, output });
        }
        let status = match (missing.is_empty(), self.call.caller.is_cancelled()) {
            (true, _) => RunStatus::Done,
            (false, true) => RunStatus::Interrupted,
            (false, false) => RunStatus::Incomplete,
        };
        let message =
            format!("{} of {} integrated", integrated.len(), text::count(tasks.len(), "task"));
        self.context.write(|state| {
            state.log(EventKind::RunEnded, format!("The run has ended: {message}"))
        })?;
        let jobs =
            self.started.iter().chain(&self.found).chain(cleared.iter().map(|it| &it.number));
        Ok(RunReport {
            kept: kept::kept(self.context, jobs.copied())?,
            status,
            waves,
            tasks,
            integrated,
            missing,
            integrations: std::mem::take(&mut self.integrations),
            message,
        })
    }
}
