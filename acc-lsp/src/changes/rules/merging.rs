//! A worker may resolve the conflicts of its own merge or rebase, whoever holds the files.

use serde::{Deserialize, Serialize};

use super::guard;
use super::guard::{COORDINATORS, FileWork};
use crate::claims::rules::checkouts::CheckoutId;
use crate::claims::rules::claims::Held;
use crate::claims::rules::workers::WorkerId;
use crate::claims::rules::{claims, workers};
use crate::common::error::Result;
use crate::common::lines::Marks;
use crate::ledger::rules::records::{Record, State};

/// The worker whose shell last ran a merge or the like in a checkout.
#[derive(Serialize, Deserialize)]
pub struct Merger {
    pub checkout: CheckoutId,
    pub worker: WorkerId,
}

impl Record for Merger {
    const KIND: &'static str = "merger";
    const QUIET: bool = true;

    fn id(&self) -> String {
        self.checkout.to_string()
    }
}

/// Whether `worker` may edit `path`, which is in conflict in `checkout`. Only a holder in that same
/// checkout stops it: one whose merge this is, or who has begun on the file.
pub fn may_resolve(
    state: &State,
    worker: WorkerId,
    checkout: CheckoutId,
    path: &str,
) -> Result<bool> {
    let merger = state.get::<Merger>(checkout)?.map(|it| it.worker);
    let is_own = merger.map_or(Ok(false), |it| workers::descends_from(state, worker, it))?;
    let stops = |Held { claim, holder, .. }: &Held| {
        claim.terms.checkout == Some(checkout)
            && (merger == Some(holder.id) || (claim.terms.automatic && (holder.person || !is_own)))
    };
    Ok(!claims::against(state, path, Some(checkout), Some(worker))?.iter().any(stops))
}

/// Lets the lines of a resolution stand, as if each holder of `path` had accepted them.
pub fn excuse(state: &mut State, path: &str, marks: &Marks) -> Result<()> {
    let holders = claims::covering(state, path)?.into_iter().map(|held| held.holder.id);
    for holder in holders.chain([COORDINATORS]) {
        guard::allow(
            state,
            holder,
            path,
            FileWork { marks: marks.clone(), ..FileWork::default() },
        )?;
    }
    Ok(())
}
