//! What each name that `integrate` is given stands for.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;

use crate::changes::summaries;
use crate::claims::rules::checkouts::Checkout;
use crate::claims::rules::jobs::{Job, Stage};
use crate::claims::rules::{jobs, workers};
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::platform::process;
use crate::runner::context::RunnerContext;
use crate::runner::integrate::candidates;
use crate::runner::integrate::candidates::Candidate;

/// A prefix that says that it is a worker's or a task's. No branch has a colon in its name.
pub const WORKER: &str = "worker:";

/// Returns the candidates in the order of merging: tasks as their plan has them, and all else as named.
/// With no names, all that is waiting. With `may_collect`, a worker that someone else runs ends here.
pub(super) fn gather(
    context: &RunnerContext,
    names: &[String],
    may_collect: bool,
) -> Result<Vec<Candidate>> {
    let mut all = context.read(jobs::all)?;
    all.retain(|job| process::is_here(&job.host));
    let mut names = names.to_vec();
    let mut seen = BTreeSet::new();
    names.retain(|name| seen.insert(name.clone()));
    let mut candidates: Vec<Candidate> = match &names[..] {
        [] => (candidates::waiting(context)?.par_iter())
            .map(|job| candidates::of_job(context, job, may_collect))
            .collect::<Result<_>>()?,
        names => (names.par_iter())
            .map(|name| named(context, &all, name, may_collect))
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<_>>()?,
    };
    candidates.sort_by_key(|candidate| candidate.task.as_ref().map_or(u64::MAX, |task| task.order));
    seen.clear();
    candidates.retain(|candidate| seen.insert(candidate.name.clone()));
    Ok(candidates)
}

fn named(
    context: &RunnerContext,
    jobs: &[Job],
    given: &str,
    may_collect: bool,
) -> Result<Candidate> {
    let name = given.strip_prefix(WORKER).unwrap_or(given);
    let is_it =
        |job: &&Job| job.task.iter().chain([&job.name]).any(|own| text::same_name(own, name));
    // Only the last attempt counts.
    let job = jobs.iter().rfind(is_it).filter(|job| job.can_be_integrated());
    // A job's own branch stands for the job, so that its task's `accept` is run.
    let branch = given.strip_prefix("refs/heads/").unwrap_or(given);
    let owner = jobs.iter().rfind(|job| job.place.branch.as_deref() == Some(branch));
    if let Some(job) = owner.filter(|job| job.can_be_integrated() && !job.is_at_work()) {
        let candidate = candidates::of_job(context, job, false)?;
        return match context.repo.tip_of(branch) == Some(candidate.commit.clone()) {
            true => Ok(candidate),
            false => Err(Error::refused(format!(
                "`{branch}` has only part of the work of `{}`",
                candidate.name
            ))
            .hint(format!("Name `{}` for all of it, or a commit by its id.", candidate.name))),
        };
    }
    let is_branch = name == given && context.repo.tip_of(name).is_some();
    match job {
        Some(_) if is_branch => {
            return Err(Error::usage(format!(
                "`{name}` is both a branch and a started worker or task"
            ))
            .hint(format!("Write refs/heads/{name} or {WORKER}{name}.")));
        }
        Some(job) if job.is_live() => {
            return Err(Error::refused(format!("`{}` is still at work", job.name))
                .hint("Wait for it, or stop it with `acc-lsp agents stop`."));
        }
        Some(job) => return candidates::of_job(context, job, may_collect),
        None => {}
    }
    let worker = context.read(|state| {
        let Some(worker) = workers::named(state, name)?.filter(|_| !is_branch) else {
            return Ok(None);
        };
        let checkout = worker.checkout.map(|id| state.get::<Checkout>(id)).transpose()?.flatten();
        let is_ours = |it: &Checkout| jobs.iter().any(|job| job.has_given_up(&it.root));
        Ok(checkout
            .filter(|it| Path::new(&it.root).exists() && !is_ours(it))
            .map(|it| (worker, it)))
    })?;
    // Until a worker joins there, a worktree's worker is named after it.
    let mut trees = context.project.location.trees().into_iter();
    let own =
        trees.find(|tree| worker.is_none() && !is_branch && name != given && tree.name == name);
    if let Some(tree) = own.filter(|tree| jobs.iter().all(|job| job.root() != tree.root)) {
        let checkout = context.write(|state| summaries::register(state, &tree))?;
        return Ok(Candidate {
            worker: Some(tree.name),
            ..candidates::of_checkout(context, &checkout, None)?
        });
    }
    match worker {
        Some((worker, checkout)) => candidates::of_checkout(context, &checkout, Some(&worker)),
        None => candidates::of_branch(context, given)?.ok_or_else(|| {
            let error = format!("`{name}` is no task with work, no worker and no branch");
            match jobs.iter().rfind(is_it) {
                Some(job) if job.stage == Stage::Integrated => {
                    Error::refused(error).hint("It was integrated.")
                }
                Some(job) if job.needs_recovery_ref() => Error::refused(error)
                    .hint(format!("Its last attempt is kept under {}.", job.recovery_ref())),
                _ => Error::refused(error),
            }
        }),
    }
}
