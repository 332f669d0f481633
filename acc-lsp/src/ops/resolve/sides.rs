//! The two pieces of work in a conflict, and which of them goes first.

use crate::ops::conflicts::{ConflictView, SideView};
use crate::ops::integrate::parts::{self, Part};
use crate::ops::run::Yard;
use crate::rules::checkouts::{self, Checkout};
use crate::rules::diagnostics::Code;
use crate::rules::error::Result;
use crate::rules::jobs::Job;
use crate::rules::records::{Filter, State};
use crate::rules::{claims, workers};

/// The holder's work and the other's. `None` stands for the base, or for a holder with no checkout.
pub(super) fn of(yard: &Yard, conflict: &ConflictView) -> Result<[Option<Part>; 2]> {
    let [first, second] = &conflict.sides;
    let mut both = [part(yard, first)?, part(yard, second)?];
    if conflict.code != Code::ACC106 {
        return Ok(both);
    }
    // Of two that collide, the holder is whoever has the place by its task or a claim.
    let held = yard.read(|state| claims::covering(state, &conflict.path))?;
    let rank = |part: &Option<Part>, side: &SideView| {
        let task = part.as_ref().and_then(|part| part.task.as_ref());
        let mut scopes = task.iter().flat_map(|task| &task.plan.scopes);
        let mut asked_for = held.iter().filter(|held| !held.claim.terms.automatic);
        let holds = scopes.any(|scope| scope.covers(&conflict.path))
            || asked_for.any(|held| side.worker.as_ref() == Some(&held.holder.name));
        (part.is_some(), !holds, task.map_or(0, |task| task.order))
    };
    if rank(&both[0], first) > rank(&both[1], second) {
        both.reverse();
    }
    Ok(both)
}

/// The checkout of a side that lies on another machine.
pub(super) fn away(state: &State, conflict: &ConflictView) -> Result<Option<Checkout>> {
    let is_side =
        |it: &Checkout| conflict.sides.iter().any(|side| side.checkout.as_ref() == Some(&it.root));
    let mut all = state.find::<Checkout>(Filter::All)?.into_iter();
    Ok(all.find(|it| it.machine.is_some() && is_side(it)))
}

fn part(yard: &Yard, side: &SideView) -> Result<Option<Part>> {
    let is_its = |job: &&Job| match job.place.mode.is_shared() {
        true => side.worker.as_ref() == Some(&job.name),
        false => side.checkout.as_ref() == Some(&job.place.root),
    };
    if let Some(job) = yard.jobs()?.iter().filter(|job| !job.is_over()).rfind(is_its) {
        return parts::of_job(yard, job, false).map(Some);
    }
    let (checkout, worker) = yard.read(|state| {
        let checkout = side.checkout.as_deref().map(|root| checkouts::at_root(state, root));
        let worker = side.worker.as_deref().map(|name| workers::named(state, name));
        Ok((checkout.transpose()?.flatten(), worker.transpose()?.flatten()))
    })?;
    match (checkout, &side.branch) {
        (Some(checkout), _) if checkout.machine.is_some() => Ok(None),
        (Some(checkout), _) => parts::of_checkout(yard, &checkout, worker.as_ref()).map(Some),
        (None, Some(branch)) if !side.places.is_empty() => {
            parts::of_stranger(yard, &yard.project.site.trees(), branch).map(Some)
        }
        _ => Ok(None),
    }
}
