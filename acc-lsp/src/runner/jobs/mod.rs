//! Workers that acc-lsp starts itself, and the commands `agents spawn`, `stop` and `logs`.

mod brief;
mod clearing;
pub mod collection;
pub mod kept;
mod launch;
pub mod logs;
pub mod manager;
mod setup;
pub mod spawn;
pub mod stop;
pub mod supervise;

use serde::Serialize;

use crate::claims::rules::jobs::{Job, Stage};
use crate::config::isolation::IsolationMode;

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
