//! ACC102: a change inside another worker's write claim, shown to both sides.

use serde_json::json;

use super::changes;
use super::changes::Content;
use super::claim_violations::{Baseline, ClaimViolation};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::workers;
use crate::claims::rules::workers::WorkerId;
use crate::common::diagnostics::{Code, Diagnostic, Fix, Location, Range};
use crate::common::error::Result;
use crate::common::lines::{Hunk, follow};
use crate::ledger::rules::records::{Filter, State};

/// A generated file can differ in thousands of places; the first of them make the point.
pub const MAX_HUNKS: usize = 100;

/// What `viewer` sees from checkout `here`: changes made there, changes inside claims made from
/// there, and changes inside the viewer's own claims.
pub fn check(
    state: &State,
    here: Option<CheckoutId>,
    viewer: Option<WorkerId>,
) -> Result<Vec<Diagnostic>> {
    let mut found = Vec::new();
    for trespass in
        state.find::<ClaimViolation>(Filter::All)?.into_iter().filter(|open| !open.is_away)
    {
        let is_here = Some(trespass.checkout) == here;
        if is_here || (here.is_some() && trespass.home == here) || viewer == Some(trespass.holder) {
            found.extend(describe(state, &trespass, here, viewer)?);
        }
    }
    Ok(found)
}

fn describe(
    state: &State,
    trespass: &ClaimViolation,
    here: Option<CheckoutId>,
    viewer: Option<WorkerId>,
) -> Result<Vec<Diagnostic>> {
    let ClaimViolation { path, scope, .. } = trespass;
    let checkout: Checkout = state.linked(trespass.checkout)?;
    let holder = workers::name_of(state, trespass.holder)?;
    let writer = trespass.author.or(checkout.worker);
    let author = writer.map(|id| workers::name_of(state, id)).transpose()?;
    let is_here = Some(checkout.id) == here;
    let is_holder = viewer == Some(trespass.holder);

    let by = author.as_ref().filter(|_| writer != viewer).map(|name| format!(" by `{name}`"));
    let place = (!is_here).then(|| format!(" in {}", checkout.label()));
    let whose =
        if is_holder { "your claim".to_owned() } else { format!("the claim of `{holder}`") };
    let (by, place) = (by.unwrap_or_default(), place.unwrap_or_default());
    let message = format!("Changed{by}{place} inside {whose} on `{scope}`");

    let title = if is_holder { "Accept this edit" } else { "Accept this edit as coordinator" };
    let accept =
        Fix::run(title, "accept", json!({ "id": trespass.id, "as_coordinator": !is_holder }));
    let detail = json!({
        "id": trespass.id, "scope": scope, "holder": holder, "author": author, "checkout": checkout.root,
    });
    let shift = shift(state, trespass, here)?;
    let home = trespass.home.filter(|home| is_here && *home != checkout.id);
    let home = home.map(|id| state.get::<Checkout>(id)).transpose()?.flatten();

    let diagnose = |hunk: &Hunk| {
        let at = |lines, root: Option<&Checkout>| Location {
            checkout: root.map(|checkout| checkout.root.clone()),
            ..Location::new(path, Some(Range::of_lines(lines)))
        };
        let lines = if is_here { hunk.new.clone() } else { follow(&shift, &hunk.old) };
        let diagnostic = Diagnostic::new(Code::ACC102, at(&lines, None), &message);
        let diagnostic = diagnostic.detail(detail.clone()).fix(accept.clone());
        match &home {
            Some(home) => diagnostic
                .related(at(&hunk.old, Some(home)), format!("The copy that `{holder}` works on")),
            None if is_here => diagnostic,
            None => diagnostic.related(at(&hunk.new, Some(&checkout)), "The change"),
        }
    };
    Ok(trespass.hunks.iter().take(MAX_HUNKS).map(diagnose).collect())
}

/// How the lines of a trespass have moved in another checkout's copy. They are found again through
/// the version that both sides started from.
pub fn shift(
    state: &State,
    trespass: &ClaimViolation,
    to: Option<CheckoutId>,
) -> Result<Vec<Hunk>> {
    let other = to.filter(|id| *id != trespass.checkout);
    let own = other.map(|id| state.get::<Content>(changes::key(id, &trespass.path)));
    match own.transpose()?.flatten() {
        Some(own) => Ok(state.linked::<Baseline>(trespass.id)?.lines.diff(&own.lines)),
        None => Ok(Vec::new()),
    }
}
