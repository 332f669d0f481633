//! Workers that acc-lsp starts itself, and `run`, which takes a plan through them to the base.

mod brief;
mod conclude;
pub mod control;
mod kept;
mod landed;
pub mod logs;
mod runner;
pub mod spawn;
pub mod supervise;
pub mod waves;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;

pub use self::kept::Kept;
use super::workspaces::Isolation;
use crate::claims::call::Call;
use crate::claims::rules::jobs::{Job, Stage};
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{claims, jobs, rank};
use crate::common::error::{Error, Result};
use crate::config::Policy;
use crate::config::isolation::IsolationMode;
use crate::git::repo::Repo;
use crate::ledger::rules::records::State;
use crate::platform::process;
use crate::project::Project;

/// The name of a coordinator that nothing else names.
const COORDINATOR: &str = "coordinator";

/// A project as those who start workers and integrate their work have it.
pub struct Yard<'a> {
    pub project: &'a Project,
    pub policy: Policy,
    pub repo: Repo,
    /// If it waits out an outage of a team's ledger: what is set to end that wait.
    cancelled: Option<&'a AtomicBool>,
}

impl<'a> Yard<'a> {
    pub fn open(project: &'a Project, policy: Policy) -> Result<Self> {
        Ok(Self { project, policy, repo: Repo::open(&project.location)?, cancelled: None })
    }

    /// For a process that would lose a worker's result if it gave up.
    fn patient(self, cancelled: &'a AtomicBool) -> Self {
        Self { cancelled: Some(cancelled), ..self }
    }

    pub fn isolation(&self) -> Isolation<'_> {
        Isolation { location: &self.project.location, repo: &self.repo }
    }

    /// Returns the base's commit.
    pub fn base(&self) -> Result<String> {
        Ok(self.repo.base(self.policy.base.as_deref())?.1)
    }

    pub fn read<T>(&self, read: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        self.persist(read, |read| self.project.ledger.read(&self.policy, |state| read()(state)))
    }

    pub fn write<T>(&self, write: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        self.persist(write, |write| {
            self.project.ledger.write(&self.policy, |state| {
                let output = write()(state)?;
                claims::settle(state).map(|()| output)
            })
        })
    }

    /// Repeats `attempt` while an outage keeps it from taking `work` up, for a lease at most.
    fn persist<W, T>(
        &self,
        work: W,
        attempt: impl Fn(&mut dyn FnMut() -> W) -> Result<T>,
    ) -> Result<T> {
        const RETRY: Duration = Duration::from_millis(500);
        let (mut work, started) = (Some(work), Instant::now());
        loop {
            let result = attempt(&mut || work.take().expect("a transaction runs once"));
            let waits = work.is_some()
                && self.cancelled.is_some_and(|it| !it.load(Ordering::Relaxed))
                && started.elapsed() < self.policy.lease.as_duration();
            match result {
                Err(error) if error.is_outage && waits => std::thread::sleep(RETRY),
                result => return result,
            }
        }
    }

    /// The jobs on this machine whose places are still there.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let mut kept = self.read(jobs::kept)?;
        kept.retain(|job| process::is_here(&job.host));
        Ok(kept)
    }
}

/// The policy in force. While multi-agent mode is off it is the config's, for one worker at a time.
pub fn policy(project: &Project) -> Result<Policy> {
    let alone = || Policy {
        enabled: false,
        max_concurrency: 1,
        ..project.main_config().settings.multi_agent.clone()
    };
    Ok(project.policy()?.unwrap_or_else(alone))
}

/// The caller, as the parent of the workers that it starts. To start them is to coordinate, unless
/// the caller is someone's worker itself, or roles say who coordinates.
fn parent(call: &mut Call) -> Result<Worker> {
    let (project, caller) = (call.project, call.caller.clone());
    let (is_nobody, coordinates) = call.read(|state, viewer| {
        let is_child = viewer.worker.as_ref().is_some_and(|me| me.parent.is_some());
        let coordinates = match state.policy.roles.is_empty() {
            true => !is_child || caller.as_coordinator,
            false => caller.outranks(project, state)?,
        };
        Ok((caller.identify(project, state)?.is_none(), coordinates))
    })?;
    call.caller.name = caller.name.or(is_nobody.then(|| COORDINATOR.to_owned()));
    call.caller.request_id = None;
    call.write(|state, actor| match coordinates {
        true => Ok(Worker { coordinator: true, ..rank::promote(state, actor.worker.id)? }),
        false => Ok(actor.worker.clone()),
    })
}

/// The caller, who must be one that may decide what reaches the base.
pub fn lead(call: &mut Call) -> Result<Worker> {
    let me = parent(call)?;
    if !me.coordinator {
        call.caller.as_coordinator = false;
        call.require_coordinator("run a plan, integrate work or resolve a conflict")?;
    }
    Ok(me)
}

/// Refuses the command of a caller who may run none. A relative path to its program means the
/// caller's file, which a worker's checkout may lack.
fn admit_command(call: &Call, yard: &Yard, command: &mut [String]) -> Result<()> {
    if !command.is_empty()
        && !yard.read(|state| call.caller.may_run_commands(call.project, state))?
    {
        return Err(Error::refused("A read-only worker may not have a command run"));
    }
    if let Some(program) = command.first_mut().filter(|program| program.contains('/'))
        && let Ok(real) = std::path::absolute(call.locate(program.as_ref()))
        && real.is_file()
    {
        *program = real.to_string_lossy().into_owned();
    }
    Ok(())
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct JobView {
    pub worker: String,
    pub task: Option<String>,
    pub stage: Stage,
    pub reason: Option<String>,
    pub mode: IsolationMode,
    /// Where it works, while that is there.
    pub checkout: Option<String>,
    pub branch: Option<String>,
    pub pid: Option<u32>,
    pub log: String,
    pub brief: String,
    /// Where its files are kept, unless they are integrated or it changed none.
    pub recovery_ref: Option<String>,
}

impl JobView {
    pub fn of(job: &Job) -> Self {
        Self {
            worker: job.name.clone(),
            task: job.task.clone(),
            stage: job.stage,
            reason: job.reason.clone(),
            mode: job.place.mode,
            checkout: (!job.is_cleared).then(|| job.place.root.clone()),
            branch: job.place.branch.clone().filter(|_| !job.is_cleared),
            pid: job.child.as_ref().filter(|_| job.is_live()).map(|child| child.pid),
            log: job.log.clone(),
            brief: job.brief.clone(),
            recovery_ref: job.needs_recovery_ref().then(|| job.recovery_ref()),
        }
    }
}
