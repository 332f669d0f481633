//! The life of a job: it starts, may be stopped, ends with its work saved, and is cleared away.

use std::fs::File;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::changes::summaries;
use crate::claims::rules::jobs::{Job, Stage, StopReason};
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{jobs, workers};
use crate::common::error::{Error, FailureKind, Result};
use crate::common::time::Time;
use crate::config::isolation::IsolationMode;
use crate::conflicts::rules::decisions;
use crate::platform;
use crate::platform::process_tree::ProcessTree;
use crate::platform::{files, process};
use crate::runner::context::RunnerContext;
use crate::runner::jobs::spawn::Spawn;
use crate::runner::jobs::{brief, clearing, collection, launch, logs};
use crate::runner::rules::starting::StartRequest;
use crate::runner::rules::{ending, starting};
use crate::runner::workspaces;
use crate::tasks::rules::tasks;

/// How long a worker whose processes cannot be seen gets to report that it has stopped.
const UNSEEN_PATIENCE: Duration = Duration::from_secs(30);

/// Starts, stops, finishes and clears the jobs of this machine.
pub struct JobManager<'a> {
    context: &'a RunnerContext<'a>,
}

impl<'a> JobManager<'a> {
    pub fn new(context: &'a RunnerContext<'a>) -> Self {
        Self { context }
    }

    /// Starts a worker from `tip`, the base's commit. The inner error says why it may not start now.
    pub fn start(
        &self,
        parent: &Worker,
        order: &Spawn,
        tip: &str,
        deadline: Option<Time>,
    ) -> Result<Result<Job>> {
        let mode = IsolationMode::of(&self.context.policy, !self.context.repo.is_private)?;
        let home = self.context.workspaces().home(self.context.policy.workers_dir.as_deref());
        let home = if mode.is_shared() {
            home
        } else {
            workspaces::make_home(&home, &self.context.repo.top)?
        };
        if let Some(task) = &order.task
            && self.context.read(|state| decisions::awaited_by(state, task))?.is_some()
        {
            summaries::refresh_all(self.context.project, &self.context.policy)?;
        }
        let _one_at_a_time = self.context.repo.lock("spawn")?;
        let (task, kept) = self.context.read(|state| {
            Ok((
                order.task.as_deref().map(|id| tasks::named(state, id)).transpose()?,
                jobs::kept(state)?,
            ))
        })?;
        let workspace = launch::plan_workspace(self.context, order, mode, &home, tip, task, &kept)?;
        let [log, brief] = logs::new_paths(self.context, &workspace);
        logs::remove_old_logs(self.context, &kept);
        // Locked before the ledger knows of the job, so that no other process takes it for dead.
        let output = logs::open(log.as_ref())?;
        let job = Job {
            host: process::current().host.clone(),
            place: workspace,
            command: order.command.clone(),
            log,
            brief,
            deadline,
            supervisor: order.command.is_empty().then(|| process::current().clone()),
            ..Job::default()
        };

        let [name, task, role] = [&order.name, &order.task, &order.role].map(Option::as_deref);
        let order = StartRequest { name, task, role };
        let enlisted =
            self.context.write(|state| starting::enlist(state, parent, &order, job.clone()));
        let job = match enlisted {
            Ok(Ok(job)) => job,
            refused => {
                let _ = std::fs::remove_file(&job.log);
                let _ = std::fs::remove_dir(&home);
                return match refused {
                    Err(error) if error.kind == FailureKind::Refused => Ok(Err(error)),
                    refused => refused,
                };
            }
        };
        files::write(job.brief.as_ref(), &brief::brief(self.context, &job, &kept)?)?;
        if !job.command.is_empty() {
            launch::detach(self.context, &job, output)?;
        }
        Ok(Ok(job))
    }

    /// Stops jobs, and waits until their work is saved.
    pub fn stop(&self, jobs: &[Job], stop: &jobs::StopReason) -> Result<Vec<Job>> {
        for job in jobs {
            match job.stage {
                Stage::Lent => drop(self.finish(job.number, Some(stop.clone()))?),
                _ => drop(self.context.write(|state| {
                    jobs::update(state, job.number, |job| job.stop = Some(stop.clone()))
                })?),
            }
        }
        let asked = Instant::now();
        loop {
            self.recover_orphans()?;
            let now: Vec<Job> = self
                .context
                .read(|state| jobs.iter().map(|job| state.linked(job.number)).collect())?;
            if !now.iter().any(Job::is_live) {
                return Ok(now);
            }
            let is_unseen = |job: &&Job| {
                let mut processes = job.supervisor.iter().chain(&job.child);
                job.is_live() && processes.any(|it| process::is_running(it).is_none())
            };
            if let Some(job) =
                now.iter().find(is_unseen).filter(|_| asked.elapsed() > UNSEEN_PATIENCE)
            {
                let why = format!(
                    "`{}` was told to stop, and its processes cannot be seen from here",
                    job.name
                );
                return Err(Error::refused(why).hint("Try again outside the sandbox."));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Saves what the job's workspace holds, and records how it ended. Without `end`, it ended well.
    pub fn finish(&self, number: u64, end: Option<StopReason>) -> Result<Job> {
        let mut job: Job = self.context.read(|state| state.linked(number))?;
        let found = collection::save_at_end(self.context, &mut job)?;
        self.context.write(|state| ending::record(state, job, end, found))
    }

    /// Deals with the jobs whose supervisors have died: a worker that still runs gets a new one, and
    /// any other is saved as it is and may be done again. What cannot be seen is left alone.
    pub fn recover_orphans(&self) -> Result<()> {
        let _one_at_a_time = self.context.repo.lock("spawn")?;
        for job in self.context.jobs()?.iter().filter(|job| job.is_live()) {
            let is_held = platform::is_held(job.log.as_ref());
            if job.supervisor.as_ref().map_or(is_held, |it| !process::has_ended(it)) {
                continue;
            }
            // Its supervisor may have finished between the two reads.
            let job: Job = self.context.read(|state| state.linked(job.number))?;
            let child_runs = job.child.as_ref().map_or(Some(false), process::is_running);
            let Some(child_runs) = child_runs.filter(|_| job.is_live()) else { continue };
            if child_runs {
                let output = File::options().append(true).open(&job.log);
                launch::detach(
                    self.context,
                    &job,
                    output.map_err(|error| Error::io("open a log", error))?,
                )?;
                launch::await_supervisor(self.context, &job)?;
                continue;
            }
            // What it forked may live on, and must not write into the next attempt's workspace.
            let leader = job
                .child
                .as_ref()
                .map(|child| child.pid)
                .filter(|pid| is_held && process::of(*pid).is_none());
            ProcessTree { supervisor: None, leader }.end();
            if !platform::is_held(job.log.as_ref()) || job.child.is_some() {
                let killed = StopReason { why: "it was killed".into(), fails: false };
                self.finish(job.number, job.stop.clone().or(Some(killed)))?;
            }
        }
        Ok(())
    }

    /// Removes the workspaces whose work is integrated, or saved and no longer wanted. A failed job's
    /// stays for its user to look at, until its task is done again.
    pub fn clear(&self) -> Result<Vec<Job>> {
        let (kept, base) = (self.context.jobs()?, self.context.base()?);
        let is_over = |job: &&Job| clearing::may_remove(self.context, job, &kept);
        let remove = |job| Some((job, self.context.workspaces().remove(job, &base).ok()??));
        let removed: Vec<_> = kept.par_iter().filter(is_over).filter_map(remove).collect();
        let mut cleared = Vec::new();
        for (job, files) in removed {
            clearing::delete_refs(self.context, job, &base);
            cleared.push(self.context.write(|state| {
                let job = jobs::update(state, job.number, |job| {
                    (job.is_cleared, job.kept) = (true, files)
                })?;
                let worker: Worker = state.linked(job.worker)?;
                if !worker.left && jobs::kept(state)?.iter().all(|other| other.worker != worker.id)
                {
                    workers::leave(state, &worker, &worker)?;
                }
                summaries::drop_removed(state, &self.context.project.location).map(|_| job)
            })?);
        }
        Ok(cleared)
    }
}
