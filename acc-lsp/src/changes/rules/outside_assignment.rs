//! ACC109: a change outside its worker's assignment.

use serde_json::json;

use super::changes::Change;
use super::edit_in_claim::MAX_HUNKS;
use super::{assignment_violations, changes};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::workers;
use crate::claims::rules::workers::WorkerId;
use crate::common::diagnostics::{Code, Diagnostic, Fix, Location, Range};
use crate::common::error::Result;
use crate::common::lines::follow;
use crate::ledger::rules::records::State;

/// What `viewer` sees from checkout `here`: changes made there, its own, and all if it `oversees`.
pub fn check(
    state: &State,
    here: Option<CheckoutId>,
    viewer: Option<WorkerId>,
    oversees: impl FnOnce() -> Result<bool>,
) -> Result<Vec<Diagnostic>> {
    let (mut open, mut found) = (assignment_violations::open(state)?, Vec::new());
    if !open.is_empty() && !oversees()? {
        open.retain(|breach| Some(breach.checkout) == here || Some(breach.worker) == viewer);
    }
    for breach in open {
        let checkout: Checkout = state.linked(breach.checkout)?;
        let (worker, path) = (workers::name_of(state, breach.worker)?, &breach.path);
        let (is_here, objection) = (Some(checkout.id) == here, &breach.objection);
        let place = if is_here { String::new() } else { format!(" in {}", checkout.label()) };
        let message =
            format!("Changed by `{worker}`{place} outside its assignment: {}", objection.why);
        let detail = json!({
            "id": breach.id, "worker": worker, "limit": objection.limit, "symbol": objection.symbol,
            "checkout": checkout.root,
        });
        let accept = json!({ "id": breach.id, "as_coordinator": true });
        let accept = Fix::run("Accept this change as coordinator", "accept", accept);
        let own = here.map(|here| state.get::<Change>(changes::key(here, path))).transpose()?;
        let shift = own.flatten().map(|own| own.hunks).unwrap_or_default();
        let at = |lines| Location::new(path, Some(Range::of_lines(&lines)));
        for hunk in breach.hunks.iter().take(MAX_HUNKS) {
            let lines = if is_here { hunk.new.clone() } else { follow(&shift, &hunk.old) };
            let diagnostic = Diagnostic::new(Code::ACC109, at(lines), &message);
            let diagnostic = diagnostic.detail(detail.clone()).fix(accept.clone());
            let there = Location { checkout: Some(checkout.root.clone()), ..at(hunk.new.clone()) };
            found.push(if is_here { diagnostic } else { diagnostic.related(there, "The change") });
        }
    }
    Ok(found)
}
