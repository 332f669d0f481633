//! A worker may resolve the conflicts of its own merge or rebase, whoever holds the files.

use serde::{Deserialize, Serialize};

use super::guard;
use super::guard::{COORDINATORS, FileWork};
use crate::claims::rules::checkouts::CheckoutId;
use crate::claims::rules::claims::Held;
use crate::claims::rules::workers::WorkerId;
use crate::claims::rules::{claims, workers};
use crate::common::error::Result;
use crate::common::lines::{self, Hunk, Lines, Marks};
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

/// What resolving the conflicts of a file has changed.
pub struct Resolution {
    pub marks: Marks,
    /// Whether the file has no other change of its own.
    pub is_whole: bool,
}

impl Resolution {
    /// Compares `resolved` with the common ancestor, the two sides and `HEAD`, in that order.
    pub fn of(versions: &[Lines; 4], resolved: &Lines) -> Self {
        let [base, ours, theirs, _] = versions;
        let sides = [ours, theirs].map(|side| (side, base.diff(side)));
        let meets = |a: &Hunk, b: &Hunk| lines::touches(&a.old, &b.old);
        let mut conflicts = Vec::new();
        for ours in &sides[0].1 {
            conflicts
                .extend(sides[1].1.iter().filter(|it| meets(ours, it)).flat_map(|it| [ours, it]));
        }
        let is_from_side = |hunk: &Hunk| {
            sides.iter().any(|(side, hunks)| {
                hunks.iter().any(|it| {
                    it.old == hunk.old && side.slice(&it.new) == resolved.slice(&hunk.new)
                })
            })
        };
        let mut unrelated = base.diff(resolved);
        // A conflict that lies in no lines, as over a name or a mode, is about the whole file.
        unrelated.retain(|hunk| {
            !conflicts.is_empty()
                && !conflicts.iter().any(|it| meets(hunk, it))
                && !is_from_side(hunk)
        });
        let related = base.undo(resolved, &mut unrelated);
        let marks =
            versions.iter().flat_map(|it| &it.all_marks(resolved) & &it.all_marks(&related));
        Self { marks: marks.collect(), is_whole: unrelated.is_empty() }
    }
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
