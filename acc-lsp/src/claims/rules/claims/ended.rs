//! Write claims that are over. A change made under one may first be seen after it.

use serde::{Deserialize, Serialize};

use super::{Claim, Held, sort_out};
use crate::claims::rules::checkouts::Checkout;
use crate::claims::rules::workers;
use crate::claims::rules::workers::{Worker, WorkerId};
use crate::common::error::Result;
use crate::common::retention;
use crate::common::time::Time;
use crate::ledger::rules::records::{Filter, Record, State};

#[derive(Serialize, Deserialize)]
struct Ended {
    claim: Claim,
    at: Time,
}

impl Record for Ended {
    const KIND: &'static str = "ended_claim";
    const QUIET: bool = true;

    fn id(&self) -> String {
        format!("{}:{}", self.claim.granted_at.0, self.claim.id())
    }

    fn place(&self) -> Option<&str> {
        self.claim.place()
    }
}

impl Ended {
    /// `claim` ends now, unless its lease ran out earlier.
    fn of(state: &State, claim: Claim) -> Result<Self> {
        let holder: Worker = state.linked(claim.terms.worker)?;
        let at = match claim.terms.expiry(state, &holder, claim.renewed_at, state.now) {
            Some(_) => state.now,
            None => claim.terms.due(&holder, claim.renewed_at),
        };
        Ok(Self { claim, at })
    }
}

pub fn remember(state: &mut State, claim: &Claim) -> Result<()> {
    state.put(&Ended::of(state, claim.clone())?)
}

/// The claims that a change to `path` went against if it was made before their `expires_at`.
pub fn formerly_against(state: &State, path: &str, writer: Option<WorkerId>) -> Result<Vec<Held>> {
    let mut ended: Vec<Ended> = state.above(path)?;
    for lapsed in sort_out(state, state.above(path)?)?.1 {
        ended.push(Ended::of(state, lapsed)?);
    }
    let mut found = Vec::new();
    for Ended { claim, at } in ended {
        let holder = claim.terms.worker;
        // Without the holder's checkout, nothing tells its own work from another's.
        let home = claim.terms.checkout.map(|id| state.get::<Checkout>(id)).transpose()?.flatten();
        if claim.terms.takes_seat()
            && claim.scope.covers(path)
            && home.is_some()
            && !writer.map_or(Ok(false), |id| workers::descends_from(state, id, holder))?
        {
            let holder = state.linked(holder)?;
            found.push(Held { claim, holder, expires_at: at, is_kept_alive: false });
        }
    }
    Ok(found)
}

/// Forgets the claims that by the clock have yet to end. They would count against all new work.
pub fn forget_ended_later(state: &mut State) -> Result<()> {
    let mut ended = state.find::<Ended>(Filter::All)?;
    ended.retain(|ended| ended.at > state.now);
    ended.iter().try_for_each(|ended| state.delete(ended))
}

pub fn forget_long_ended(state: &mut State) -> Result<()> {
    for ended in state.find::<Ended>(Filter::All)? {
        if retention::is_old(ended.at, state.now) {
            state.delete(&ended)?;
        }
    }
    Ok(())
}
