//! Tells where all that workers wrote is, if not on the base.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use crate::claims::rules::jobs::{Job, KeptFiles};
use crate::common::error::Result;
use crate::runner::context::RunnerContext;

#[derive(Clone, Debug, Serialize)]
pub struct Kept {
    pub worker: String,
    pub task: Option<String>,
    /// Files that were left out of its work, and the directory that has them at those paths. With no
    /// paths, that is a workspace which could not be removed.
    pub paths: Vec<String>,
    pub folder: Option<String>,
    /// Reaches its commits and stashes that have not landed.
    pub recovery_ref: Option<String>,
}

impl Kept {
    /// Returns an entry for each directory that has files of a job, or one for `recovery_ref` alone.
    pub fn of(job: &Job, mut recovery_ref: Option<String>) -> Vec<Self> {
        let mut folders = Vec::new();
        for KeptFiles { folder, mut paths } in job.kept.clone() {
            paths.retain(|path| Path::new(&folder).join(path).symlink_metadata().is_ok());
            folders.extend((!paths.is_empty()).then_some((Some(folder), paths)));
        }
        let stays = job.is_over() && !job.is_cleared && !job.place.mode.is_shared();
        if folders.is_empty() && (stays || recovery_ref.is_some()) {
            folders.push((stays.then(|| job.place.top.clone()), Vec::new()));
        }
        let entry = |(folder, paths)| Self {
            worker: job.name.clone(),
            task: job.task.clone(),
            paths,
            folder,
            recovery_ref: recovery_ref.take(),
        };
        folders.into_iter().map(entry).collect()
    }
}

/// Lists what is kept of the jobs with these numbers.
pub fn kept(context: &RunnerContext, numbers: impl IntoIterator<Item = u64>) -> Result<Vec<Kept>> {
    let (mut found, base) = (Vec::new(), context.base()?);
    for number in BTreeSet::from_iter(numbers) {
        let job: Job = context.read(|state| state.linked(number))?;
        found
            .extend(Kept::of(&job, has_unlanded(context, &job, &base).then(|| job.recovery_ref())));
    }
    Ok(found)
}

/// Whether a job has saved a commit that `base` lacks.
pub(super) fn has_unlanded(context: &RunnerContext, job: &Job, base: &str) -> bool {
    job.needs_recovery_ref() && !job.saved.iter().any(|saved| context.repo.is_ancestor(saved, base))
}
