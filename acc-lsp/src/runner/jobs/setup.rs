//! Makes a job's workspace ready for its worker.

use crate::changes::summaries;
use crate::claims::rules::jobs::{Job, Stage, StopReason};
use crate::claims::rules::{claims, jobs, workers};
use crate::common::error::{Error, Result};
use crate::common::time::Period;
use crate::git::location::RepoLocation;
use crate::ledger::rules::records::State;
use crate::platform::shell;
use crate::runner::context::RunnerContext;
use crate::runner::jobs::manager::JobManager;
use crate::runner::workspaces::baseline;
use crate::tasks::rules::tasks;

/// Makes the workspace of a worker that someone else runs.
pub(super) fn hand_over(context: &RunnerContext, job: Job) -> Result<Job> {
    let number = job.number;
    let ready = create_workspace(context, &job).and_then(|()| prepare(context, &job));
    let failure = match ready.and_then(|()| record_baseline(context, &job)) {
        Ok(()) => {
            return context.write(|state| {
                jobs::update(state, number, |job| (job.stage, job.supervisor) = (Stage::Lent, None))
            });
        }
        Err(error) => error,
    };
    JobManager::new(context)
        .finish(number, Some(StopReason { why: failure.to_string(), fails: true }))?;
    Err(failure)
}

pub(super) fn timeout(state: &State, job: &Job) -> Result<Option<Period>> {
    let task = job.task.as_deref().map(|id| tasks::named(state, id)).transpose()?;
    Ok(task.and_then(|task| task.plan.spec.timeout).or(state.policy.task_timeout))
}

/// Makes the job's workspace, and its worker's home.
pub(super) fn create_workspace(context: &RunnerContext, job: &Job) -> Result<()> {
    context.workspaces().open(&job.place)?;
    let tree = RepoLocation::locate(job.root(), true)?.tree;
    context.write(|state| {
        let checkout = summaries::register(state, &tree)?;
        workers::settle_in(state, &state.linked(job.worker)?, &checkout)?;
        claims::adopt(state, job.worker, checkout.id)
    })
}

/// Records the prepared workspace. Whatever differs from this later is the worker's.
pub(super) fn record_baseline(context: &RunnerContext, job: &Job) -> Result<()> {
    let last = context.read(jobs::all)?.into_iter().rfind(|other| {
        other.number < job.number
            && other.task.is_some()
            && other.task == job.task
            && other.saved.is_some()
    });
    let leftover = last.filter(|last| {
        [last, job].iter().all(|job| job.place.mode.is_shared())
            && last.is_over()
            && last.stage != Stage::Integrated
    });
    let baseline = baseline::record(&context.repo, job, leftover.as_ref())?;
    context
        .write(|state| jobs::update(state, job.number, |job| job.ground = Some(baseline)).map(drop))
}

fn prepare(context: &RunnerContext, job: &Job) -> Result<()> {
    let Some(command) = context.policy.prepare.as_ref().filter(|_| !job.place.mode.is_shared())
    else {
        return Ok(());
    };
    let timeout = context.read(|state| timeout(state, job))?;
    let failure = shell::check(command, job.root(), &[("ACC_WORKER", &job.name)], timeout)?;
    failure.map_err(|how| Error::refused(format!("`prepare` {how}")))
}
