//! What the ledger forgets. Events stay, since no answer reads more of them than it shows.

use serde::{Deserialize, Serialize};

use super::changes::SummaryVersion;
use crate::changes::rules::{assignment_violations, changes, guard};
use crate::claims::rules::checkouts::Checkout;
use crate::claims::rules::claims::Waiting;
use crate::claims::rules::{checkouts, claims, jobs, notices, workers};
use crate::common::error::Result;
use crate::common::retention::is_old;
use crate::common::time::{Period, Time};
use crate::ledger::rules::records::{Filter, Record, State};

/// A sweep reads a week's records, which is too much for every request.
const PAUSE: Period = Period::seconds(3600);

#[derive(Serialize, Deserialize)]
struct Swept {
    at: Time,
}

impl Record for Swept {
    const KIND: &'static str = "swept";
    const QUIET: bool = true;

    fn id(&self) -> String {
        Self::KIND.to_owned()
    }
}

/// Forgets what is older than a week, unless that was done a short while ago.
pub fn sweep(state: &mut State) -> Result<()> {
    let last = state.get::<Swept>(Swept::KIND)?;
    if last.is_some_and(|last| (last.at..last.at + PAUSE).contains(&state.now)) {
        return Ok(());
    }
    state.put(&Swept { at: state.now })?;
    claims::forget_long_ended(state)?;
    changes::forget_long_shelved(state)?;
    assignment_violations::forget_long_gone(state)?;
    guard::forget_old(state)?;
    remove_absent(state)?;
    notices::forget_undeliverable(state)
}

/// Makes the long absent workers leave. Few say so, and some answers read all who are present.
fn remove_absent(state: &mut State) -> Result<()> {
    let present = workers::present(state)?;
    let mut needed = Vec::from_iter(present.iter().filter_map(|worker| worker.parent));
    needed.extend(state.find::<Checkout>(Filter::All)?.iter().filter_map(|it| it.worker));
    needed.extend(jobs::kept(state)?.iter().map(|job| job.worker));
    for worker in present {
        if is_old(worker.last_seen, state.now)
            && !(worker.was_introduced() || needed.contains(&worker.id) || worker.is_running(state))
            && claims::held_by(state, worker.id)?.is_empty()
            && state.owned_by::<Waiting>(worker.id)?.is_empty()
        {
            workers::leave(state, &worker, &worker)?;
        }
    }
    Ok(())
}

/// Drops the checkouts of clones that have gone without a word, as containers do.
pub fn forget_abandoned(state: &mut State) -> Result<()> {
    const SILENCE: Period = Period::seconds(30 * 24 * 3600);
    let mut away: Vec<Checkout> = state.find(Filter::All)?;
    away.retain(|checkout| checkout.machine.is_some());
    let present = if away.is_empty() { Vec::new() } else { workers::present(state)? };
    for checkout in away {
        let own = present.iter().filter(|worker| worker.checkout == Some(checkout.id));
        let written =
            state.get::<SummaryVersion>(checkout.id)?.map(|summary_version| summary_version.at);
        let last = own.map(|worker| worker.last_seen).chain(written).max();
        if last.is_some_and(|last| last + SILENCE < state.now) {
            checkouts::remove(state, &checkout)?;
        }
    }
    Ok(())
}
