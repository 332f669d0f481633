//! ACC102: a change inside another worker's write claim, shown to both sides.

use serde_json::json;

use super::conflict::{Conflict, ConflictKind, ConflictPlace, ConflictSide, SideSource};
use crate::changes::rules::changes::Content;
use crate::changes::rules::claim_violations::{Baseline, ClaimViolation};
use crate::changes::rules::{changes, violations};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::workers;
use crate::claims::rules::workers::WorkerId;
use crate::common::diagnostics::{Code, Diagnostic, Fix, Location, Range};
use crate::common::error::Result;
use crate::common::lines::Hunk;
use crate::ledger::rules::records::{Filter, State};

/// Returns the conflicts of the violations that are in sight and `is_wanted`.
pub fn conflicts(
    state: &State,
    is_wanted: impl Fn(&ClaimViolation) -> Result<bool>,
) -> Result<Vec<Conflict>> {
    let mut found = Vec::new();
    for violation in state.find::<ClaimViolation>(Filter::All)? {
        if violation.is_away || !is_wanted(&violation)? {
            continue;
        }
        let ClaimViolation { checkout, home, holder, author, .. } = violation;
        let held = places(state, &violation, home)?;
        let writer = author.map(|author| SideSource::Worker(author, Some(checkout)));
        let edited = ConflictSide {
            source: writer.unwrap_or(SideSource::Checkout(checkout)),
            places: places(state, &violation, Some(checkout))?,
            origins: violation.hunks.iter().map(|hunk| hunk.old.start).collect(),
        };
        let sides = [ConflictSide::new(SideSource::Worker(holder, home), held), edited];
        found.push(Conflict { kind: ConflictKind::EditInClaim(violation), sides });
    }
    Ok(found)
}

/// Returns ACC102 at each offending hunk, as `viewer` sees it from checkout `here`.
pub(super) fn diagnostics(
    state: &State,
    conflict: &Conflict,
    violation: &ClaimViolation,
    here: Option<CheckoutId>,
    viewer: Option<WorkerId>,
) -> Result<Vec<Diagnostic>> {
    let ClaimViolation { path, scope, .. } = violation;
    let checkout: Checkout = state.linked(violation.checkout)?;
    let holder = workers::name_of(state, violation.holder)?;
    let writer = violation.author.or(checkout.worker);
    let author = writer.map(|id| workers::name_of(state, id)).transpose()?;
    let is_here = Some(checkout.id) == here;
    let is_holder = viewer == Some(violation.holder);

    let by = author.as_ref().filter(|_| writer != viewer).map(|name| format!(" by `{name}`"));
    let place = (!is_here).then(|| format!(" in {}", checkout.label()));
    let whose =
        if is_holder { "your claim".to_owned() } else { format!("the claim of `{holder}`") };
    let (by, place) = (by.unwrap_or_default(), place.unwrap_or_default());
    let message = format!("Changed{by}{place} inside {whose} on `{scope}`");

    let title = if is_holder { "Accept this edit" } else { "Accept this edit as coordinator" };
    let accept =
        Fix::run(title, "accept", json!({ "id": violation.id, "as_coordinator": !is_holder }));
    let detail = json!({
        "id": violation.id, "scope": scope, "holder": holder, "author": author, "checkout": checkout.root,
    });
    let own = match conflict.sides.iter().find(|side| side.checkout() == here) {
        Some(side) => side.places.clone(),
        None => places(state, violation, here)?,
    };
    let home = violation.home.filter(|home| is_here && *home != checkout.id);
    let home = home.map(|id| state.get::<Checkout>(id)).transpose()?.flatten();

    let diagnose = |(hunk, place): (&Hunk, ConflictPlace)| {
        let at = |lines, checkout: &Checkout| Location {
            checkout: Some(checkout.root.clone()),
            ..Location::new(path, Some(Range::of_lines(lines)))
        };
        let diagnostic = Diagnostic::new(Code::ACC102, Location::new(path, place.range), &message);
        let diagnostic = diagnostic.detail(detail.clone()).fix(accept.clone());
        match &home {
            Some(home) => diagnostic
                .related(at(&hunk.old, home), format!("The copy that `{holder}` works on")),
            None if is_here => diagnostic,
            None => diagnostic.related(at(&hunk.new, &checkout), "The change"),
        }
    };
    Ok(violation.hunks.iter().zip(own).map(diagnose).collect())
}

/// Returns where the offending lines are in the copy of `checkout`. In another's they are found
/// through the version that both sides started from.
fn places(
    state: &State,
    violation: &ClaimViolation,
    checkout: Option<CheckoutId>,
) -> Result<Vec<ConflictPlace>> {
    let (path, is_there) = (&violation.path, checkout == Some(violation.checkout));
    let copy =
        checkout.filter(|_| !is_there).map(|id| state.get::<Content>(changes::key(id, path)));
    let shift = match copy.transpose()?.flatten() {
        Some(copy) => state.linked::<Baseline>(violation.id)?.lines.diff(&copy.lines),
        None => Vec::new(),
    };
    let ranges = violations::ranges(&violation.hunks, (!is_there).then_some(&shift));
    Ok(ranges.map(|range| ConflictPlace { path: path.clone(), range: Some(range) }).collect())
}
