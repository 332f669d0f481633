//! The project, policy, repository and ledger that all of the runner works on.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::claims::rules::jobs::Job;
use crate::claims::rules::{claims, jobs};
use crate::common::error::Result;
use crate::config::Policy;
use crate::git::repo::Repo;
use crate::ledger::rules::records::State;
use crate::platform::process;
use crate::project::Project;
use crate::runner::workspaces::WorkspaceManager;

/// An open project with its policy and repository.
pub struct RunnerContext<'a> {
    pub project: &'a Project,
    pub policy: Policy,
    pub repo: Repo,
    /// The flag that ends the wait for a team's ledger. Without one, an outage fails at once.
    cancelled: Option<&'a AtomicBool>,
}

impl<'a> RunnerContext<'a> {
    pub fn open(project: &'a Project, policy: Policy) -> Result<Self> {
        Ok(Self { project, policy, repo: Repo::open(&project.location)?, cancelled: None })
    }

    /// Makes reads and writes wait out an outage, which would otherwise lose a worker's result.
    pub fn patient(self, cancelled: &'a AtomicBool) -> Self {
        Self { cancelled: Some(cancelled), ..self }
    }

    pub fn workspaces(&self) -> WorkspaceManager<'_> {
        WorkspaceManager { location: &self.project.location, repo: &self.repo }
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

    /// The jobs on this machine whose workspaces are still there.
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
