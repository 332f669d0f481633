//! The lines of a side that a decision has left out. They keep that side out for as long as it has them.

use crate::changes::rules::changes;
use crate::changes::rules::changes::{Change, Content};
use crate::claims::rules::checkouts;
use crate::common::error::Result;
use crate::common::lines::{Hunk, Lines, Marks, touches};
use crate::conflicts::commands::list::SideView;
use crate::runner::context::RunnerContext;
use crate::runner::integrate::candidates::Candidate;

/// Returns the marks of what `candidate` has changed at the locations of `side`, in the first of its files.
pub(super) fn marks(
    context: &RunnerContext,
    candidate: &Candidate,
    side: &SideView,
    path: &str,
) -> Result<Marks> {
    // The summary has unsaved edits too.
    let summary = context.read(|state| {
        let checkout = side.checkout.as_deref().map(|root| checkouts::at_root(state, root));
        let key = checkout.transpose()?.flatten().map(|checkout| changes::key(checkout.id, path));
        Ok(key.map(|key| state.get::<Content>(key)).transpose()?.flatten())
    })?;
    let [old, new] =
        summary.map_or_else(|| candidate.versions(context, path), |it| Ok([it.base, it.lines]))?;
    let ranges = side.places.iter().filter(|it| it.path == path).filter_map(|it| it.range);
    let ranges = Vec::from_iter(ranges.map(|range| range.start.line - 1..range.end.line));
    let mut hunks = old.diff(&new);
    let is_at_place = |hunk: &Hunk| ranges.iter().any(|lines| touches(lines, &hunk.new));
    if hunks.iter().any(is_at_place) {
        hunks.retain(is_at_place);
    }
    let marks: Marks = hunks.iter().flat_map(|hunk| old.marks(&new, hunk)).collect();
    let telling = &marks - &Lines::default().all_marks(&Lines::of(b"\n}\n"));
    Ok(if telling.is_empty() { marks } else { telling })
}

/// Returns the files that an editor has changed in the checkout of `side` and has not saved.
pub(super) fn unsaved(context: &RunnerContext, side: &SideView) -> Result<Vec<String>> {
    context.read(|state| {
        let checkout = side.checkout.as_deref().map(|root| checkouts::at_root(state, root));
        let Some(checkout) = checkout.transpose()?.flatten() else { return Ok(Vec::new()) };
        let mut changes = state.owned_by::<Change>(checkout.id)?;
        changes.retain(|it| it.unsaved_in.as_ref().is_some_and(|editor| !state.has_ended(editor)));
        Ok(changes.into_iter().map(|change| change.path).collect())
    })
}
