//! The checkouts whose changes are not all known. "No conflicts" says nothing of those.

use serde::{Deserialize, Serialize};

use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::jobs;
use crate::common::error::Result;
use crate::ledger::rules::records::{Filter, Record, State, keyed_by};

#[derive(Serialize, Deserialize)]
struct Gap {
    checkout: CheckoutId,
    reason: String,
}

keyed_by! {
    Gap: "gap" checkout,
}

#[derive(Clone, Debug, Serialize)]
pub struct Unexamined {
    /// The checkout's root.
    pub checkout: String,
    pub branch: Option<String>,
    pub reason: String,
    pub message: String,
}

/// Records why a checkout could not be examined in full, or that it could.
pub fn record(state: &mut State, checkout: CheckoutId, reason: Option<String>) -> Result<()> {
    match (state.get::<Gap>(checkout)?, reason) {
        (known, Some(reason)) if known.as_ref().is_none_or(|known| known.reason != reason) => {
            state.put(&Gap { checkout, reason })
        }
        (Some(known), None) => state.delete(&known),
        _ => Ok(()),
    }
}

pub fn all(state: &State) -> Result<Vec<Unexamined>> {
    let (mut found, kept) = (Vec::new(), jobs::kept(state)?);
    for Gap { checkout, reason } in state.find(Filter::All)? {
        let checkout = state.get::<Checkout>(checkout)?;
        let Some(checkout) =
            checkout.filter(|it| !kept.iter().any(|job| job.has_given_up(&it.root)))
        else {
            continue;
        };
        let message = format!("Not examined: {}, since {reason}", checkout.label());
        found.push(Unexamined {
            checkout: checkout.root,
            branch: checkout.branch,
            reason,
            message,
        });
    }
    found.sort_by(|a, b| a.message.cmp(&b.message));
    Ok(found)
}
