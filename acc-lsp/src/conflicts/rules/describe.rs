//! ACC106 and ACC107: a forecast conflict, as each of its two sides sees it.

use serde_json::json;

use super::forecast::{Conflict, ConflictKind, ConflictPlace};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::common::diagnostics::{Diagnostic, Location};
use crate::common::error::Result;
use crate::common::text;
use crate::ledger::rules::records::State;

const MAX_RELATED: usize = 20;

/// Nothing, unless `here` is one of the sides.
pub fn describe(state: &State, conflict: &Conflict, here: CheckoutId) -> Result<Vec<Diagnostic>> {
    let Some(side) = conflict.parties.iter().position(|party| party.checkout == here) else {
        return Ok(Vec::new());
    };
    let (own, other) = (&conflict.parties[side], &conflict.parties[1 - side]);
    let checkout: Checkout = state.linked(other.checkout)?;
    let mut names = ["this checkout".to_owned(), checkout.label_with_worker(state)?];
    names.rotate_left(side);
    let message = message(conflict, &names);
    let mut detail = json!(conflict.kind);
    detail["id"] = json!(conflict.id());
    detail["checkout"] = json!(checkout.root);
    detail["branch"] = json!(checkout.branch);

    let (remark, pairs_up) = match (&conflict.kind, side) {
        (ConflictKind::Interface(_), 0) => ("A use of the old form", false),
        (ConflictKind::Interface(_), _) => ("The change", false),
        _ => ("The other side", own.spots.len() == other.spots.len()),
    };
    let diagnose = |(at, spot): (usize, &ConflictPlace)| {
        let location = Location::new(&spot.path, spot.range);
        let diagnostic =
            Diagnostic::new(conflict.code(), location, &message).detail(detail.clone());
        let theirs = if pairs_up { &other.spots[at..=at] } else { &other.spots };
        theirs.iter().take(MAX_RELATED).fold(diagnostic, |diagnostic, spot| {
            let checkout = Some(checkout.root.clone());
            diagnostic
                .related(Location { checkout, ..Location::new(&spot.path, spot.range) }, remark)
        })
    };
    Ok(own.spots.iter().enumerate().map(diagnose).collect())
}

/// `names` stand for the two parties, in their order.
pub fn message(conflict: &Conflict, [one, other]: &[String; 2]) -> String {
    let [first, second] = [0, 1].map(|side| &conflict.parties[side].spots[0].path);
    let what = match &conflict.kind {
        ConflictKind::Interface(_) => {
            let [change, uses] = deeds(conflict);
            return format!("Will break when merged: {one} {change}, and {other} {uses}");
        }
        ConflictKind::Content if first == second => {
            format!("{one} and {other} change the same lines of `{first}`")
        }
        ConflictKind::Content => format!(
            "{one} and {other} change the same lines of `{second}`, which the first moves to `{first}`"
        ),
        ConflictKind::BothAdded => {
            format!("{one} and {other} both add `{first}`, with different content")
        }
        ConflictKind::DeleteModify => format!("{one} deletes `{first}`, and {other} changes it"),
        ConflictKind::RenameDelete => {
            format!("{one} moves `{second}` to `{first}`, and {other} deletes it")
        }
        ConflictKind::BothRenamed => {
            format!("{one} moves a file to `{first}`, and {other} moves it to `{second}`")
        }
        ConflictKind::FileDirectory => {
            format!("{one} has a file `{first}`, and {other} has a directory there")
        }
        ConflictKind::MovedDirectory => {
            format!("{one} moves away the directory in which {other} adds `{second}`")
        }
    };
    format!("Will conflict when merged: {what}")
}

/// What each party does, in words that follow its name and place.
pub fn deeds(conflict: &Conflict) -> [String; 2] {
    let deeds = match &conflict.kind {
        ConflictKind::Interface(interface) => {
            let uses = text::count(conflict.parties[1].spots.len(), "use");
            return [interface.describe(), format!("adds {uses} of the old form")];
        }
        ConflictKind::Content => ["changes these lines", "changes the same lines"],
        ConflictKind::BothAdded => ["adds this file", "adds it with other content"],
        ConflictKind::DeleteModify => ["deletes this file", "changes it"],
        ConflictKind::RenameDelete => ["moves a file here", "deletes it"],
        ConflictKind::BothRenamed => ["moves a file here", "moves the same file here"],
        ConflictKind::FileDirectory => ["has a file here", "needs a directory there"],
        ConflictKind::MovedDirectory => ["moves a directory", "adds a file to the old one"],
    };
    deeds.map(String::from)
}
