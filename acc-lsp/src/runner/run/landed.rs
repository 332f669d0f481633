//! Whether the work of a task that is done is on the base now.

use crate::changes::rules::changes;
use crate::changes::rules::changes::Change;
use crate::changes::summaries;
use crate::claims::rules::jobs::{Job, Stage};
use crate::common::error::Result;
use crate::conflicts::rules::decisions::Landing;
use crate::ledger::rules::records::Filter;
use crate::runner::context::RunnerContext;
use crate::tasks::rules::tasks::{Task, handoff};

pub(super) enum Absence {
    /// The work was integrated here, and the base has lost it or is another one.
    Lost,
    /// The work is on its way, for this reason.
    Pending(String),
}

/// Says why `base` lacks the work of a task that is done, if it does. `jobs` are all that ever were.
pub(super) fn absence(
    context: &RunnerContext,
    task: &Task,
    jobs: &[Job],
    base: &str,
) -> Result<Option<Absence>> {
    let pending = |why: &str| Ok(Some(Absence::Pending(why.to_owned())));
    let job = jobs.iter().rfind(|job| job.is_for(task.name()));
    let job = job.filter(|job| Some(job.started_at) >= task.started_at);
    let landing = context.read(|state| state.get::<Landing>(task.name().to_lowercase()))?;
    let landing = landing.filter(|it| it.started_at == task.started_at);
    let span = match (&landing, job) {
        (_, Some(job)) if job.stage != Stage::Integrated => {
            return pending(job.reason.as_deref().unwrap_or("it is not integrated"));
        }
        (Some(landing), _) => Some((&*landing.since, &*landing.commit)),
        (None, Some(job)) => job.work.as_deref().map(|work| (job.place.origin(), work)),
        (None, None) => None,
    };
    match (span, job) {
        (Some((since, commit)), _) if has_work(context, base, since, commit)? => {
            return Ok(None);
        }
        (Some(_), Some(_)) => return Ok(Some(Absence::Lost)),
        (Some(_), None) => return pending("it was integrated on another machine; pull that"),
        (None, _) => {}
    }

    // Nobody started its worker here, so only the handoff says where the work is.
    let is_its = |it: &handoff::Handoff| {
        it.account.task.as_deref() == Some(task.name()) && Some(it.at) >= task.started_at
    };
    let last = context.read(handoff::all)?.into_iter().rfind(is_its);
    let Some(last) = last.filter(|last| !last.changed.is_empty()) else { return Ok(None) };
    let is_unmerged = match last.checkout {
        None => last.derived,
        Some(checkout) => {
            summaries::refresh_all(context.project, &context.policy)?;
            context.read(|state| {
                let keys = last.changed.iter().map(|path| changes::key(checkout, path));
                let found: Vec<_> =
                    keys.map(|key| state.get::<Change>(key)).collect::<Result<_>>()?;
                Ok(found.iter().any(Option::is_some))
            })?
        }
    };
    match is_unmerged {
        true => pending(&format!("`{}` has done it, and the base lacks its work", last.worker)),
        false => Ok(None),
    }
}

/// Whether `base` has some work, or has lost it only to a later task's.
fn has_work(context: &RunnerContext, base: &str, since: &str, commit: &str) -> Result<bool> {
    let repo = &context.repo;
    let is_taken = repo.has_taken(base, since, commit)?;
    if !is_taken || !repo.is_undone(base, since, commit)? {
        return Ok(is_taken);
    }
    for later in context.read(|state| state.find::<Landing>(Filter::All))? {
        if repo.is_ancestor(commit, &later.since)
            && repo.has_taken(base, &later.since, &later.commit)?
            && repo.is_undone(&later.commit, since, commit)?
            && !repo.is_undone(&later.since, since, commit)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
