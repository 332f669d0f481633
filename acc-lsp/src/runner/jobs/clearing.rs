//! Which workspaces may go, and the refs that go with them.

use crate::claims::rules::jobs::{Job, Stage};
use crate::runner::context::RunnerContext;
use crate::runner::jobs::kept;

/// Whether nobody needs the workspace of `job`, one of the `kept` jobs, any more.
pub(super) fn may_remove(context: &RunnerContext, job: &Job, kept: &[Job]) -> bool {
    let has_nothing = |job: &Job| {
        let is_unchanged = job.saved == job.ground || !job.needs_recovery_ref();
        is_unchanged && job.kept.is_empty() && job.objection.is_none()
    };
    match job.stage {
        Stage::Integrated => true,
        // Outside git, the directory is what its user can get the files back from.
        _ if context.repo.is_private && !has_nothing(job) => false,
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
    }
}

/// Deletes a job's branch if its commits are saved, and its recovery ref if `base` has them.
pub(super) fn delete_refs(context: &RunnerContext, job: &Job, base: &str) {
    if let Some(branch) = &job.place.branch
        && let Some(tip) = context.repo.tip_of(branch)
        && context.repo.is_ancestor(&tip, job.saved.as_ref().unwrap_or(&job.place.start))
    {
        let _ = context.repo.run(&["update-ref", "-d", &format!("refs/heads/{branch}"), &tip]);
    }
    if job.saved.is_some() && !kept::has_unlanded(context, job, base) {
        let _ = context.repo.run(&["update-ref", "-d", &job.recovery_ref()]);
    }
}
