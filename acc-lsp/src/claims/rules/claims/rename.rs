//! Claims follow what they are on when it is renamed.
//!
//! The old name stays claimed. Other checkouts still have it, what they do to it is merged into the
//! new name, and the rename may be undone. The two claims are released together.

use serde::{Deserialize, Serialize};

use super::grant::Request;
use super::{Claim, Held, add, grant, overlapping, sort_out};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::notices;
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::sessions::taken::{NO_EDIT_DUE, Taken};
use crate::common::error::Result;
use crate::common::scope;
use crate::common::scope::Scope;
use crate::ledger::rules::records::{Record, State};

/// A claim whose path was seen on disk. Once the path is gone, it may have been renamed.
#[derive(Serialize, Deserialize)]
pub struct ClaimedPath {
    claim: String,
    pub checkout: CheckoutId,
    pub path: String,
}

impl Record for ClaimedPath {
    const KIND: &'static str = "on_disk";
    const QUIET: bool = true;

    fn id(&self) -> String {
        self.claim.clone()
    }
}

impl ClaimedPath {
    pub fn of(claim: &Claim, checkout: CheckoutId) -> Self {
        Self { claim: claim.id(), checkout, path: claim.scope.path.clone() }
    }
}

/// Extends the claims at or below `from` to `to`, the name that it was given in `checkout`.
///
/// Whose rename it is does not matter, or renaming would be a way around a claim. A claim on a
/// directory above `from` stays as it is. Reporting a rename again changes nothing.
pub fn follow_rename(state: &mut State, checkout: CheckoutId, from: &str, to: &str) -> Result<()> {
    for Held { mut claim, .. } in sort_out(state, state.around(from)?)?.0 {
        let rest = claim.scope.path.strip_prefix(from);
        let Some(rest) = rest.filter(|_| scope::contains(from, &claim.scope.path)) else {
            continue;
        };
        let path = format!("{to}{rest}");
        let edits = edits_under(state, &claim, checkout)?;
        // An editor claims a renamed buffer anew, and an automatic claim guards no other checkout.
        if claim.other_names.contains(&path) || (claim.terms.automatic && edits.is_empty()) {
            continue;
        }
        claim.other_names.insert(path.clone());
        add(state, &claim)?;
        if extend(state, &claim, Scope { path: path.clone(), ..claim.scope.clone() }, checkout)? {
            for edit in edits {
                let (path, stamp) = (path.clone(), NO_EDIT_DUE.to_owned());
                state.put(&Taken { path, stamp, before: None, ..edit })?;
            }
        }
    }
    Ok(())
}

/// The hooks' records of an automatic claim in `checkout`, by which a commit ends it.
fn edits_under(state: &State, claim: &Claim, checkout: CheckoutId) -> Result<Vec<Taken>> {
    let (terms, path) = (&claim.terms, &claim.scope.path);
    let mut edits: Vec<Taken> = state.at(path)?;
    edits.retain(|edit| {
        terms.automatic
            && terms.checkout == Some(checkout)
            && (edit.worker, edit.checkout, &edit.path) == (terms.worker, checkout, path)
    });
    Ok(edits)
}

/// Claims `scope` on the terms of `old`, unless someone holds it. Returns whether it did.
fn extend(state: &mut State, old: &Claim, scope: Scope, checkout: CheckoutId) -> Result<bool> {
    let terms = &old.terms;
    let has_it = |Held { claim, .. }: &Held| {
        claim.terms.worker == terms.worker
            && claim.scope.contains(&scope)
            && (claim.terms.takes_seat()
                || (claim.terms.mode, claim.terms.automatic) == (terms.mode, terms.automatic))
    };
    if overlapping(state, &scope)?.iter().any(has_it) {
        return Ok(false);
    }
    let place = state.linked::<Checkout>(checkout)?.label();
    let what = format!("`{}` became `{scope}` in {place}", old.scope);
    let request = Request { scopes: vec![scope.clone()], terms: terms.clone() };
    if let Some(rival) = grant::rivals(state, &request)?.0.first() {
        let news = format!("{what}, and your claim cannot follow: {}", rival.describe(state.now));
        notices::tell(state, terms.worker, NoticeKind::Lost, &scope, news)?;
        return Ok(false);
    }
    grant::grant(state, &request)?;
    if !terms.automatic {
        let news = format!("{what}; your claim is now on both names");
        notices::tell(state, terms.worker, NoticeKind::Changed, &scope, news)?;
    }
    let (other_names, granted_at) = ([old.scope.path.clone()].into(), state.now);
    let new = Claim { scope, other_names, granted_at, ..old.clone() };
    state.put(&ClaimedPath::of(&new, checkout))?;
    add(state, &new)?;
    Ok(true)
}

/// Adds to `claims` those on their other names. One that its holder has asked for since has no
/// other names any more, and stands alone.
pub fn add_other_names(state: &State, claims: &mut Vec<Claim>) -> Result<()> {
    let mut next = 0;
    while let Some(claim) = claims.get(next).cloned() {
        for path in &claim.other_names {
            for other in state.at::<Claim>(path)? {
                if other.terms.worker == claim.terms.worker
                    && other.scope.symbol == claim.scope.symbol
                    && other.other_names.contains(&claim.scope.path)
                    && !claims.iter().any(|known| known.id() == other.id())
                {
                    claims.push(other);
                }
            }
        }
        next += 1;
    }
    Ok(())
}
