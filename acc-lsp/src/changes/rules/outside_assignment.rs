//! ACC109: a change outside its worker's assignment.

use serde_json::json;

use super::changes::Change;
use super::{assignment_violations, changes, violations};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::workers;
use crate::claims::rules::workers::WorkerId;
use crate::common::diagnostics::{Code, Diagnostic, Fix, Location, Range};
use crate::common::error::Result;
use crate::ledger::rules::records::State;

/// The code that the edit hook, the commit guard and integration cite too.
pub const CODE: Code = Code::ACC109;

/// Returns what `viewer` sees from checkout `here`: changes made there, its own, and all if it
/// `oversees`.
pub fn check(
    state: &State,
    here: Option<CheckoutId>,
    viewer: Option<WorkerId>,
    oversees: impl FnOnce() -> Result<bool>,
) -> Result<Vec<Diagnostic>> {
    let (mut open, mut found) = (assignment_violations::open(state)?, Vec::new());
    if !open.is_empty() && !oversees()? {
        open.retain(|violation| {
            Some(violation.checkout) == here || Some(violation.worker) == viewer
        });
    }
    for violation in open {
        let checkout: Checkout = state.linked(violation.checkout)?;
        let (worker, path) = (workers::name_of(state, violation.worker)?, &violation.path);
        let (is_here, objection) = (Some(checkout.id) == here, &violation.objection);
        let place = if is_here { String::new() } else { format!(" in {}", checkout.label()) };
        let message =
            format!("Changed by `{worker}`{place} outside its assignment: {}", objection.why);
        let detail = json!({
            "id": violation.id, "worker": worker, "limit": objection.limit, "symbol": objection.symbol,
            "checkout": checkout.root,
        });
        let accept = json!({ "id": violation.id, "as_coordinator": true });
        let accept = Fix::run("Accept this change as coordinator", "accept", accept);
        let own = here.map(|here| state.get::<Change>(changes::key(here, path))).transpose()?;
        let shift = own.flatten().map(|own| own.hunks).unwrap_or_default();
        let at = |range| Location::new(path, Some(range));
        let ranges = violations::ranges(&violation.hunks, (!is_here).then_some(&shift));
        for (hunk, range) in violation.hunks.iter().zip(ranges) {
            let diagnostic = Diagnostic::new(CODE, at(range), &message);
            let diagnostic = diagnostic.detail(detail.clone()).fix(accept.clone());
            let there = Location {
                checkout: Some(checkout.root.clone()),
                ..at(Range::of_lines(&hunk.new))
            };
            found.push(if is_here { diagnostic } else { diagnostic.related(there, "The change") });
        }
    }
    Ok(found)
}
