//! The end of a job: its work is saved and its task moved on. Later, its place is cleared away.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use rayon::prelude::*;

use super::{Yard, logs};
use crate::changes::summaries;
use crate::claims::rules::jobs::{Job, KeptFiles, Stage, StopReason};
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{claims, jobs, workers};
use crate::common::error::{Error, Result};
use crate::common::{scope, text};
use crate::platform;
use crate::platform::process;
use crate::platform::process_tree::ProcessTree;
use crate::runner::rules::ending;
use crate::runner::rules::ending::JobFindings;
use crate::runner::workspaces::Collected;
use crate::tasks::rules::tasks;

impl Yard<'_> {
    /// Saves what the job's place holds, and records how it ended: `None` if well.
    pub fn conclude(&self, number: u64, end: Option<StopReason>) -> Result<Job> {
        let mut job: Job = self.read(|state| state.linked(number))?;
        let mut found = JobFindings::default();
        match self.collect(&mut job) {
            Ok(None) => {}
            Ok(Some(collected)) => {
                let has_written = collected.has_written || job.place.origin.is_some();
                found.has_strays = collected.has_strays;
                note(&mut job, collected);
                self.keep(&job)?;
                let artifacts = Vec::from_iter(job.place.artifacts.clone());
                let mut kept = job.kept.iter().flat_map(|kept| &kept.paths);
                let has_artifacts = kept.any(|path| scope::any_contains(&artifacts, path));
                if let Some(work) = &job.work {
                    found.changed =
                        self.repo.in_project(&self.repo.changed(&job.place.start, work)?);
                    let is_same = self.repo.differences(job.place.origin(), work)?.is_empty();
                    // In a shared checkout, all its work may be what a failed attempt has left.
                    let is_inherited = job.place.mode.is_shared() && !has_written;
                    found.is_empty = (is_same || is_inherited) && !has_artifacts;
                }
            }
            Err(error) => job.objection = Some(format!("its work could not be collected: {error}")),
        }
        found.committed = self.committed_by(&job)?;
        found.output = logs::last_words(&job).join("\n");
        self.write(|state| ending::record(state, job, end, found))
    }

    /// Says what the base has gained in the scopes of a job of the shared checkout, if anything. Its
    /// worker can commit there without any test.
    pub fn committed_by(&self, job: &Job) -> Result<Option<String>> {
        if !job.place.mode.is_shared() || job.task.is_none() {
            return Ok(None);
        }
        let gained = self.repo.differences(job.place.origin(), &self.base()?)?;
        let paths =
            Vec::from_iter(gained.iter().map(|it| &it.path).filter(|path| job.covers(path)));
        Ok((!paths.is_empty())
            .then(|| format!("the base already has untested changes to {}", text::list(paths))))
    }

    /// Returns `job` with what its place holds now. With `may_keep`, that is saved too.
    pub fn collect_again(&self, job: &Job, may_keep: bool) -> Result<Job> {
        let mut job = job.clone();
        let is_its_own = !job.place.mode.is_shared() || job.is_at_work();
        if !is_its_own || Path::new(&job.place.top).symlink_metadata().is_err() {
            return Ok(job);
        }
        let collected = match self.collect(&mut job) {
            Ok(Some(collected)) => collected,
            Ok(None) => return Ok(job),
            Err(error) => return Ok(Job { objection: Some(error.message), ..job }),
        };
        if let Some(saved) = &job.saved
            && job.objection == collected.objection
            && self.isolation().is_saved(&collected, saved)?
        {
            return Ok(job);
        }
        note(&mut job, collected);
        if may_keep {
            self.keep(&job)?;
            self.write(|state| state.put(&job))?;
        }
        Ok(job)
    }

    /// Reads the job's place, if a worker has been there. Its claims are added to its paths.
    fn collect(&self, job: &mut Job) -> Result<Option<Collected>> {
        let (task, held) = self.read(|state| {
            let task = job.task.as_deref().map(|id| tasks::named(state, id)).transpose()?;
            Ok((task, claims::held_by(state, job.worker)?))
        })?;
        let claimed = held.iter().filter(|held| held.claim.terms.mode == claims::Mode::Write);
        let claimed = claimed.filter(|_| job.is_at_work() && job.task.is_none());
        let claimed: Vec<String> = claimed
            .filter_map(|held| scope::join(&self.repo.prefix, &held.claim.scope.path))
            .collect();
        job.place.paths.extend(claimed);
        let message = match &task {
            Some(task) => {
                format!("{}\n\nTask: {}\nWorker: {}", task.plan.spec.outcome, task.name(), job.name)
            }
            None => format!("Work of {}", job.name),
        };
        let Some(ground) = &job.ground else { return Ok(None) };
        let mut collected = self.isolation().collect(job, ground, &self.base()?, &message)?;
        for other in self.jobs()?.iter().filter(|other| other.place.top == job.place.top) {
            let is_theirs = |path: &str| scope::any_contains(&other.place.paths, path);
            collected.left_out.retain(|path| job.covers(path) || !is_theirs(path));
        }
        Ok(Some(collected))
    }

    /// Points the job's recovery ref and its branch at what was collected.
    fn keep(&self, job: &Job) -> Result<()> {
        if let Some(saved) = job.saved.as_ref().filter(|_| job.needs_recovery_ref()) {
            self.repo.set_ref(&job.recovery_ref(), saved)?;
        }
        let finished = job.work.as_ref().filter(|_| job.objection.is_none());
        finished.map_or(Ok(()), |work| self.isolation().move_branch(&job.place, work))
    }

    /// Deals with the jobs whose supervisors have died: a worker that still runs gets a new one, and
    /// any other is saved as it is and may be done again. What cannot be seen is left alone.
    pub fn reap(&self) -> Result<()> {
        let _one_at_a_time = self.repo.lock("spawn")?;
        for job in self.jobs()?.iter().filter(|job| job.is_live()) {
            let is_held = platform::is_held(job.log.as_ref());
            if job.supervisor.as_ref().map_or(is_held, |it| !process::has_ended(it)) {
                continue;
            }
            // Its supervisor may have finished between the two looks.
            let job: Job = self.read(|state| state.linked(job.number))?;
            let child_runs = job.child.as_ref().map_or(Some(false), process::is_running);
            let Some(child_runs) = child_runs.filter(|_| job.is_live()) else { continue };
            if child_runs {
                let output = File::options().append(true).open(&job.log);
                self.detach(&job, output.map_err(|error| Error::io("open a log", error))?)?;
                self.await_supervisor(&job)?;
                continue;
            }
            // What it forked may live on, and must not write into the next attempt's place.
            let leader = job
                .child
                .as_ref()
                .map(|child| child.pid)
                .filter(|pid| is_held && process::of(*pid).is_none());
            ProcessTree { supervisor: None, leader }.end();
            if !platform::is_held(job.log.as_ref()) || job.child.is_some() {
                let killed = StopReason { why: "it was killed".into(), fails: false };
                self.conclude(job.number, job.stop.clone().or(Some(killed)))?;
            }
        }
        Ok(())
    }

    fn await_supervisor(&self, job: &Job) -> Result<()> {
        for _ in 0..500 {
            if self.read(|state| state.linked::<Job>(job.number))?.supervisor != job.supervisor {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    /// Removes the places whose work is integrated, or saved and no longer wanted. A failed job's
    /// stays for its user to look at, until its task is done again.
    pub fn clear(&self) -> Result<Vec<Job>> {
        self.tidy_integration()?;
        let (kept, base) = (self.jobs()?, self.base()?);
        let has_nothing = |job: &Job| {
            let is_unchanged = job.saved == job.ground || !job.needs_recovery_ref();
            is_unchanged && job.kept.is_empty() && job.objection.is_none()
        };
        let is_over = |job: &&Job| match job.stage {
            Stage::Integrated => true,
            // Outside git, the directory is what its user can get the files back from.
            _ if self.repo.is_private && !has_nothing(job) => false,
            Stage::SetAside | Stage::Interrupted => true,
            Stage::Failed => {
                has_nothing(job)
                    || kept.iter().any(|later| {
                        later.number > job.number
                            && later.task == job.task
                            && (job.task.is_some() || later.worker == job.worker)
                            && later.stage == Stage::Integrated
                    })
            }
            _ => false,
        };
        let remove = |job| Some((job, self.isolation().remove(job, &base).ok()??));
        let removed: Vec<_> = kept.par_iter().filter(is_over).filter_map(remove).collect();
        let mut cleared = Vec::new();
        for (job, files) in removed {
            if let Some(branch) = &job.place.branch
                && let Some(tip) = self.repo.tip_of(branch)
                && self.repo.is_ancestor(&tip, job.saved.as_ref().unwrap_or(&job.place.start))
            {
                let _ = self.repo.run(&["update-ref", "-d", &format!("refs/heads/{branch}"), &tip]);
            }
            if job.saved.is_some() && !self.has_unlanded(job, &base) {
                let _ = self.repo.run(&["update-ref", "-d", &job.recovery_ref()]);
            }
            cleared.push(self.write(|state| {
                let job = jobs::update(state, job.number, |job| {
                    (job.is_cleared, job.kept) = (true, files)
                })?;
                let worker: Worker = state.linked(job.worker)?;
                if !worker.left && jobs::kept(state)?.iter().all(|other| other.worker != worker.id)
                {
                    workers::leave(state, &worker, &worker)?;
                }
                summaries::drop_removed(state, &self.project.location).map(|_| job)
            })?);
        }
        Ok(cleared)
    }
}

fn note(job: &mut Job, collected: Collected) {
    (job.saved, job.work) = (Some(collected.saved), collected.work);
    job.objection = collected.objection;
    job.kept = Vec::from_iter(KeptFiles::of(job.place.top.as_ref(), collected.left_out));
}
