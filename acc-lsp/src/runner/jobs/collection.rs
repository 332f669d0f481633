//! Saves what a job's workspace holds, and records that in the job.

use std::path::Path;

use crate::claims::rules::claims;
use crate::claims::rules::jobs::{Job, KeptFiles};
use crate::common::error::Result;
use crate::common::{scope, text};
use crate::runner::context::RunnerContext;
use crate::runner::jobs::logs;
use crate::runner::rules::ending::JobFindings;
use crate::runner::workspaces::collect;
use crate::runner::workspaces::collect::Collected;
use crate::tasks::rules::tasks;

/// Saves the work of a job that has ended, and returns what decides its outcome.
pub(super) fn save_at_end(context: &RunnerContext, job: &mut Job) -> Result<JobFindings> {
    let mut found = JobFindings::default();
    match collect(context, job) {
        Ok(None) => {}
        Ok(Some(collected)) => {
            let has_written = collected.has_written || job.place.origin.is_some();
            found.has_strays = collected.has_strays;
            note(job, collected);
            keep(context, job)?;
            let artifacts = Vec::from_iter(job.place.artifacts.clone());
            let mut kept = job.kept.iter().flat_map(|kept| &kept.paths);
            let has_artifacts = kept.any(|path| scope::any_contains(&artifacts, path));
            if let Some(work) = &job.work {
                found.changed =
                    context.repo.in_project(&context.repo.changed(&job.place.start, work)?);
                let is_same = context.repo.differences(job.place.origin(), work)?.is_empty();
                // In a shared checkout, all its work may be what a failed attempt has left.
                let is_inherited = job.place.mode.is_shared() && !has_written;
                found.is_empty = (is_same || is_inherited) && !has_artifacts;
            }
        }
        Err(error) => job.objection = Some(format!("its work could not be collected: {error}")),
    }
    found.committed = committed_by(context, job)?;
    found.output = logs::last_lines(job).join("\n");
    Ok(found)
}

/// Says what the base has gained in the scopes of a job of the shared checkout, if anything. Its
/// worker can commit there without any test.
pub fn committed_by(context: &RunnerContext, job: &Job) -> Result<Option<String>> {
    if !job.place.mode.is_shared() || job.task.is_none() {
        return Ok(None);
    }
    let gained = context.repo.differences(job.place.origin(), &context.base()?)?;
    let paths = Vec::from_iter(gained.iter().map(|it| &it.path).filter(|path| job.covers(path)));
    Ok((!paths.is_empty())
        .then(|| format!("the base already has untested changes to {}", text::list(paths))))
}

/// Returns `job` with what its workspace holds now. With `may_keep`, that is saved too.
pub fn collect_again(context: &RunnerContext, job: &Job, may_keep: bool) -> Result<Job> {
    let mut job = job.clone();
    let is_its_own = !job.place.mode.is_shared() || job.is_at_work();
    if !is_its_own || Path::new(&job.place.top).symlink_metadata().is_err() {
        return Ok(job);
    }
    let collected = match collect(context, &mut job) {
        Ok(Some(collected)) => collected,
        Ok(None) => return Ok(job),
        Err(error) => return Ok(Job { objection: Some(error.message), ..job }),
    };
    if let Some(saved) = &job.saved
        && job.objection == collected.objection
        && collected.is_saved_in(&context.repo, saved)?
    {
        return Ok(job);
    }
    note(&mut job, collected);
    if may_keep {
        keep(context, &job)?;
        context.write(|state| state.put(&job))?;
    }
    Ok(job)
}

/// Reads the job's workspace, if a worker has been there. Its claims are added to its paths.
fn collect(context: &RunnerContext, job: &mut Job) -> Result<Option<Collected>> {
    let (task, held) = context.read(|state| {
        let task = job.task.as_deref().map(|id| tasks::named(state, id)).transpose()?;
        Ok((task, claims::held_by(state, job.worker)?))
    })?;
    let claimed = held.iter().filter(|held| held.claim.terms.mode == claims::Mode::Write);
    let claimed = claimed.filter(|_| job.is_at_work() && job.task.is_none());
    let claimed: Vec<String> = claimed
        .filter_map(|held| scope::join(&context.repo.prefix, &held.claim.scope.path))
        .collect();
    job.place.paths.extend(claimed);
    let message = match &task {
        Some(task) => {
            format!("{}\n\nTask: {}\nWorker: {}", task.plan.spec.outcome, task.name(), job.name)
        }
        None => format!("Work of {}", job.name),
    };
    let Some(baseline) = &job.ground else { return Ok(None) };
    let mut collected = collect::collect(&context.repo, job, baseline, &context.base()?, &message)?;
    for other in context.jobs()?.iter().filter(|other| other.place.top == job.place.top) {
        let is_theirs = |path: &str| scope::any_contains(&other.place.paths, path);
        collected.left_out.retain(|path| job.covers(path) || !is_theirs(path));
    }
    Ok(Some(collected))
}

/// Points the job's recovery ref and its branch at what was collected.
fn keep(context: &RunnerContext, job: &Job) -> Result<()> {
    if let Some(saved) = job.saved.as_ref().filter(|_| job.needs_recovery_ref()) {
        context.repo.set_ref(&job.recovery_ref(), saved)?;
    }
    let finished = job.work.as_ref().filter(|_| job.objection.is_none());
    finished.map_or(Ok(()), |work| context.workspaces().move_branch(&job.place, work))
}

fn note(job: &mut Job, collected: Collected) {
    (job.saved, job.work) = (Some(collected.saved), collected.work);
    job.objection = collected.objection;
    job.kept = Vec::from_iter(KeptFiles::of(job.place.top.as_ref(), collected.left_out));
}
