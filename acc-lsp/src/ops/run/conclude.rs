//! The end of a job: its work is saved and its task moved on. Later, its place is cleared away.

use std::fs::File;
use std::time::Duration;

use rayon::prelude::*;

use super::Yard;
use crate::ops::summaries;
use crate::rules::error::{Error, Result};
use crate::rules::jobs::{self, Job, Stage, Stop, ending};
use crate::rules::workers::{self, Worker};
use crate::rules::{claims, scope, tasks, text};
use crate::world::family::Family;
use crate::world::{platform, process};

impl Yard<'_> {
    /// Saves what the job's place holds, and records how it ended: `None` if well.
    pub fn conclude(&self, number: u64, mut end: Option<Stop>) -> Result<Job> {
        let (mut job, task, held) = self.read(|state| {
            let job: Job = state.linked(number)?;
            let task = job.task.as_deref().map(|id| tasks::named(state, id)).transpose()?;
            Ok((job.clone(), task, claims::held_by(state, job.worker)?))
        })?;
        let claimed = held.iter().filter(|held| held.claim.terms.mode == claims::Mode::Write);
        job.place.paths.extend(
            claimed.filter_map(|held| scope::join(&self.repo.prefix, &held.claim.scope.path)),
        );
        let message = match &task {
            Some(task) => {
                format!("{}\n\nTask: {}\nWorker: {}", task.plan.spec.outcome, task.name(), job.name)
            }
            None => format!("Work of {}", job.name),
        };
        let mut changed = Vec::new();
        let collected = job
            .ground
            .as_ref()
            .map(|ground| self.isolation().collect(&job.place, ground, &message));
        match collected {
            Some(Ok(collected)) => {
                if collected.saved != job.place.start {
                    self.repo.set_ref(&job.recovery_ref(), &collected.saved)?;
                }
                job.saved = Some(collected.saved);
                match collected.work {
                    Ok(work) => {
                        (changed, job.work) = (
                            self.repo.in_project(&self.repo.changed(&job.place.start, &work)?),
                            Some(work),
                        )
                    }
                    Err(paths) => {
                        end = Some(Stop {
                            why: format!(
                                "its changes to {} cannot be told from uncommitted work there",
                                text::list(paths)
                            ),
                            fails: true,
                        })
                    }
                }
            }
            Some(Err(error)) => {
                end = Some(Stop {
                    why: format!("its work could not be collected: {error}"),
                    fails: true,
                })
            }
            None => {}
        }
        self.write(|state| ending::record(state, job, end, changed))
    }

    /// Deals with the jobs whose supervisors have died: a worker that still runs gets a new one, and
    /// any other is saved as it is and may be done again.
    pub fn reap(&self) -> Result<()> {
        let _one_at_a_time = self.repo.lock("spawn")?;
        for job in self.jobs()?.iter().filter(|job| job.is_live()) {
            let runs = |process: &Option<_>| {
                process.as_ref().is_some_and(|process| process::is_running(process) == Some(true))
            };
            let is_held = platform::is_held(job.log.as_ref());
            if runs(&job.supervisor) || (is_held && job.supervisor.is_none()) {
                continue;
            }
            // Its supervisor may have finished between the two looks.
            let job: Job = self.read(|state| state.linked(job.number))?;
            if !job.is_live() {
                continue;
            }
            if runs(&job.child) {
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
            Family { supervisor: None, leader }.end();
            if !platform::is_held(job.log.as_ref()) || job.child.is_some() {
                let killed = Stop { why: "it was killed".into(), fails: false };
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
    pub fn clear(&self) -> Result<()> {
        self.tidy_integration()?;
        let kept = self.jobs()?;
        let is_over = |job: &&Job| match job.stage {
            Stage::Integrated => true,
            // Outside git, the directory is what its user can get the files back from.
            _ if self.repo.is_private && job.saved.is_some() && job.saved != job.ground => false,
            Stage::SetAside | Stage::Interrupted => true,
            Stage::Failed => {
                job.saved == job.ground
                    || kept.iter().any(|later| {
                        later.number > job.number
                            && later.task == job.task
                            && (job.task.is_some() || later.worker == job.worker)
                            && later.stage == Stage::Integrated
                    })
            }
            _ => false,
        };
        let over: Vec<&Job> = kept
            .iter()
            .filter(is_over)
            .filter(|job| job.saved.is_some() || job.ground.is_none() || !job.root().exists())
            .collect();
        let is_gone =
            |job: &&Job| self.isolation().remove(&job.place, job.saved.as_deref()).unwrap_or(false);
        for job in over.into_par_iter().filter(is_gone).collect::<Vec<_>>() {
            if let Some(branch) = &job.place.branch {
                // Only if it is still at what is saved, or never got further than its start.
                let name = format!("refs/heads/{branch}");
                let mut tips = job.work.iter().chain([&job.place.start]);
                tips.any(|tip| self.repo.run(&["update-ref", "-d", &name, tip]).is_ok());
            }
            if job.stage == Stage::Integrated && job.saved == job.work {
                let _ = self.repo.run(&["update-ref", "-d", &job.recovery_ref()]);
            }
            self.write(|state| {
                jobs::update(state, job.number, |job| job.is_cleared = true)?;
                let worker: Worker = state.linked(job.worker)?;
                if !worker.left && jobs::kept(state)?.iter().all(|other| other.worker != worker.id)
                {
                    workers::leave(state, &worker, &worker)?;
                }
                summaries::drop_removed(state, &self.project.site).map(drop)
            })?;
        }
        Ok(())
    }
}
