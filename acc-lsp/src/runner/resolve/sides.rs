//! The two pieces of work in a conflict, and which of them goes first.

use crate::claims::rules::checkouts::Checkout;
use crate::claims::rules::claims;
use crate::common::diagnostics::Code;
use crate::common::error::Result;
use crate::conflicts::commands::list::{ConflictView, SideView};
use crate::ledger::rules::records::{Filter, State};
use crate::runner::context::RunnerContext;
use crate::runner::integrate::candidates;
use crate::runner::integrate::candidates::Candidate;

/// The holder's work and the other's. `None` stands for the base, or for a holder with no checkout.
pub(super) fn of(
    context: &RunnerContext,
    conflict: &ConflictView,
) -> Result<[Option<Candidate>; 2]> {
    let [first, second] = &conflict.sides;
    let mut both = [candidates::of_side(context, first)?, candidates::of_side(context, second)?];
    if conflict.code != Code::ACC106 {
        return Ok(both);
    }
    // Of two that collide, the holder is whoever has the code by its task or a claim.
    let held = context.read(|state| claims::covering(state, &conflict.path))?;
    let rank = |candidate: &Option<Candidate>, side: &SideView| {
        let task = candidate.as_ref().and_then(|candidate| candidate.task.as_ref());
        let mut scopes = task.iter().flat_map(|task| &task.plan.scopes);
        let mut asked_for = held.iter().filter(|held| !held.claim.terms.automatic);
        let holds = scopes.any(|scope| scope.covers(&conflict.path))
            || asked_for.any(|held| side.worker.as_ref() == Some(&held.holder.name));
        (candidate.is_some(), !holds, task.map_or(0, |task| task.order))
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
