//! A conflict in words: its message, what each side does, and its diagnostics.

use serde_json::json;

use super::conflict::{Conflict, ConflictKind, ConflictPlace, ConflictSide, SideSource};
use super::decisions::ConflictDecision;
use super::edit_in_claim;
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::workers;
use crate::claims::rules::workers::WorkerId;
use crate::common::diagnostics::{Diagnostic, DiagnosticSubject, Location};
use crate::common::error::Result;
use crate::common::text;
use crate::ledger::rules::records::State;

const MAX_RELATED: usize = 20;

/// Returns the diagnostics that `viewer` gets in checkout `here`, with what has been decided.
pub fn diagnostics(
    state: &State,
    conflict: &Conflict,
    here: Option<CheckoutId>,
    viewer: Option<WorkerId>,
) -> Result<Vec<Diagnostic>> {
    let mut found = match &conflict.kind {
        ConflictKind::EditInClaim(violation) => {
            edit_in_claim::diagnostics(state, conflict, violation, here, viewer)?
        }
        _ => of_forecast(state, conflict, here)?,
    };
    let (id, decision) = (conflict.id(), ConflictDecision::on(state, conflict)?);
    for diagnostic in &mut found {
        let is_decided = decision.is_some();
        diagnostic.subject = Some(DiagnosticSubject::Conflict { id: id.clone(), is_decided });
        if let Some(decision) = &decision {
            diagnostic.message += &format!(". Decided: {}", decision.effect);
            diagnostic.detail["state"] = json!(decision.state);
        }
    }
    Ok(found)
}

/// Returns ACC106 or ACC107 at each place of the side that is `here`, if one is.
fn of_forecast(
    state: &State,
    conflict: &Conflict,
    here: Option<CheckoutId>,
) -> Result<Vec<Diagnostic>> {
    let is_here = |side: &ConflictSide| here.is_some() && side.checkout() == here;
    let Some(side) = conflict.sides.iter().position(is_here) else { return Ok(Vec::new()) };
    let (own, other) = (&conflict.sides[side], &conflict.sides[1 - side]);
    let checkout: Option<Checkout> = other.checkout().map(|id| state.linked(id)).transpose()?;
    let (root, branch) = checkout.map(|it| (it.root, it.branch)).unzip();
    let message = message(state, conflict, here)?;
    let mut detail = json!(conflict.kind);
    detail["id"] = json!(conflict.id());
    detail["checkout"] = json!(root);
    detail["branch"] = json!(branch);

    let (remark, pairs_up) = match (&conflict.kind, side) {
        (ConflictKind::Interface(_), 0) => ("A use of the old form", false),
        (ConflictKind::Interface(_), _) => ("The change", false),
        _ => ("The other side", own.places.len() == other.places.len()),
    };
    let diagnose = |(at, place): (usize, &ConflictPlace)| {
        let location = Location::new(&place.path, place.range);
        let diagnostic =
            Diagnostic::new(conflict.code(), location, &message).detail(detail.clone());
        let theirs = if pairs_up { &other.places[at..=at] } else { &other.places };
        theirs.iter().take(MAX_RELATED).fold(diagnostic, |diagnostic, place| {
            let checkout = root.clone();
            diagnostic
                .related(Location { checkout, ..Location::new(&place.path, place.range) }, remark)
        })
    };
    Ok(own.places.iter().enumerate().map(diagnose).collect())
}

/// Returns the conflict in one sentence, which calls `here` "this checkout".
pub fn message(state: &State, conflict: &Conflict, here: Option<CheckoutId>) -> Result<String> {
    let name = |side: &ConflictSide| match &side.source {
        SideSource::Checkout(id) if Some(*id) == here => Ok("this checkout".to_owned()),
        SideSource::Checkout(id) => state.linked::<Checkout>(id)?.label_with_worker(state),
        SideSource::Worker(id, _) => Ok(format!("`{}`", workers::name_of(state, *id)?)),
        SideSource::Base(branch) => Ok(format!("`{branch}`")),
        SideSource::Commits { branch, .. } => Ok(text::list(branch)),
    };
    let [one, other] = [name(&conflict.sides[0])?, name(&conflict.sides[1])?];
    let [first, second] = conflict.sides.each_ref().map(ConflictSide::path);
    let what = match &conflict.kind {
        ConflictKind::EditInClaim(violation) => {
            let (checkout, scope) =
                (state.linked::<Checkout>(violation.checkout)?, &violation.scope);
            let writer = violation.author.or(checkout.worker);
            let writer = writer.map(|id| workers::name_of(state, id)).transpose()?;
            let by = writer.map(|name| format!(" by `{name}`")).unwrap_or_default();
            let what = format!("`{second}` was changed{by} in {}", checkout.label());
            return Ok(format!("{what}, inside the claim of {one} on `{scope}`"));
        }
        ConflictKind::FailedMerge(merge) => {
            let (name, paths) = (&merge.name, text::list(&merge.paths));
            return Ok(format!("Git cannot merge the changes of `{name}` to {paths} into {one}"));
        }
        ConflictKind::Interface(_) => {
            let [change, uses] = actions(conflict);
            return Ok(format!("Will break when merged: {one} {change}, and {other} {uses}"));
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
    Ok(format!("Will conflict when merged: {what}"))
}

/// Says what each side does, in words that follow its name and place.
pub fn actions(conflict: &Conflict) -> [String; 2] {
    let actions = match &conflict.kind {
        ConflictKind::Interface(interface) => {
            let uses = text::count(conflict.sides[1].places.len(), "use");
            return [interface.describe(), format!("adds {uses} of the old form")];
        }
        ConflictKind::EditInClaim(violation) => {
            return [format!("claimed `{}`", violation.scope), "edits inside that claim".into()];
        }
        ConflictKind::FailedMerge(_) => ["has other changes", "cannot be merged"],
        ConflictKind::Content => ["changes these lines", "changes the same lines"],
        ConflictKind::BothAdded => ["adds this file", "adds it with other content"],
        ConflictKind::DeleteModify => ["deletes this file", "changes it"],
        ConflictKind::RenameDelete => ["moves a file here", "deletes it"],
        ConflictKind::BothRenamed => ["moves a file here", "moves the same file here"],
        ConflictKind::FileDirectory => ["has a file here", "needs a directory there"],
        ConflictKind::MovedDirectory => ["moves a directory", "adds a file to the old one"],
    };
    actions.map(String::from)
}
