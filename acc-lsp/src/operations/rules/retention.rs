//! What the ledger forgets. Events stay, since no answer reads more of them than it shows.

use serde::{Deserialize, Serialize};

use super::checkouts::Checkout;
use super::claims::{self, Waiting};
use super::error::Result;
use super::records::{Filter, Record, State};
use super::time::{Period, Time};
use super::{breach, changes, guard, jobs, notices, workers};

/// How long something that is over may still matter.
pub const MEMORY: Period = Period::seconds(7 * 24 * 3600);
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

pub fn is_old(state: &State, at: Time) -> bool {
    at + MEMORY < state.now
}

/// Forgets what is older than [`MEMORY`], unless that was done a short while ago.
pub fn sweep(state: &mut State) -> Result<()> {
    let last = state.get::<Swept>(Swept::KIND)?;
    if last.is_some_and(|last| (last.at..last.at + PAUSE).contains(&state.now)) {
        return Ok(());
    }
    state.put(&Swept { at: state.now })?;
    claims::forget_long_ended(state)?;
    changes::forget_long_shelved(state)?;
    breach::forget_long_gone(state)?;
    guard::forget_old(state)?;
    see_off_absent(state)?;
    notices::forget_undeliverable(state)
}

/// Few workers say that they leave, and some answers read all who are present.
fn see_off_absent(state: &mut State) -> Result<()> {
    let present = workers::present(state)?;
    let mut needed = Vec::from_iter(present.iter().filter_map(|worker| worker.parent));
    needed.extend(state.find::<Checkout>(Filter::All)?.iter().filter_map(|it| it.worker));
    needed.extend(jobs::kept(state)?.iter().map(|job| job.worker));
    for worker in present {
        if is_old(state, worker.last_seen)
            && !(worker.was_introduced() || needed.contains(&worker.id) || worker.is_running(state))
            && claims::held_by(state, worker.id)?.is_empty()
            && state.owned_by::<Waiting>(worker.id)?.is_empty()
        {
            workers::leave(state, &worker, &worker)?;
        }
    }
    Ok(())
}
