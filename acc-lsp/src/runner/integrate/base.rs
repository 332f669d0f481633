//! The checkout that has the base, and what integration leaves behind when it is killed.

use std::path::PathBuf;

use crate::claims::rules::jobs::Job;
use crate::common::error::{Error, Result};
use crate::git::repo;
use crate::runner::context::RunnerContext;
use crate::runner::integrate::{checkout, validation};
use crate::runner::jobs::manager::JobManager;

/// Returns the top of the checkout that has `branch`. It is an error if git is at work there,
/// since to abort that would undo the integration or fail.
pub(super) fn holder(context: &RunnerContext, branch: &str) -> Result<Option<PathBuf>> {
    if context.repo.is_private {
        return Ok(Some(context.repo.top.clone()));
    }
    let location = &context.project.location;
    for tree in location.trees().into_iter().filter(|tree| tree.root.exists()) {
        let suspended = || repo::suspended_branch(tree.git_dir.as_ref()?);
        if tree.branch().or_else(suspended).as_deref() == Some(branch) {
            let top = location.top_of(&tree.root);
            return match repo::unfinished(top)? {
                None => Ok(Some(top.to_owned())),
                Some(what) => {
                    Err(Error::refused(format!("`{branch}` in {} {what}", top.display()))
                        .hint("Finish or abort that, and integrate again."))
                }
            };
        }
    }
    Ok(None)
}

/// Undoes a move of the base that was cut short.
pub fn recover(context: &RunnerContext) -> Result<()> {
    let _one_at_a_time = context.repo.lock("integrate")?;
    context.repo.undo_killed_move().map(drop)
}

/// Removes what integration has used, unless one is under way.
fn tidy_integration(context: &RunnerContext) -> Result<()> {
    let Some(_idle) = context.repo.try_lock("integrate")? else { return Ok(()) };
    // It holds nothing but merges of work that is kept elsewhere.
    let _ = context.repo.run(&["update-ref", "-d", validation::BRANCH]);
    checkout::remove_integration_checkout(context)
}

/// Removes what integration has used and the workspaces that are done with. Returns their jobs.
pub fn clear(context: &RunnerContext) -> Result<Vec<Job>> {
    tidy_integration(context)?;
    JobManager::new(context).clear()
}
