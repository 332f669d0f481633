//! An edit that is reported with no hook before it, as when that hook timed out. Inside another's
//! claim, or outside its assignment, it must still have its author.

use super::agent::HookCall;
use crate::changes::rules::changes;
use crate::changes::rules::changes::{Content, ParsedFile};
use crate::changes::scan;
use crate::claims::rules::assignment::Assignment;
use crate::claims::rules::sessions::taken;
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{checkouts, claims};
use crate::common::error::Result;
use crate::common::layout;
use crate::common::scope::Scope;
use crate::git::walk;
use crate::ledger::rules::records::State;

pub(super) fn record(visit: &mut HookCall, path: &str) -> Result<()> {
    let (project, policy) = (visit.call.project, visit.call.enabled_policy()?);
    let is_announced = project.ledger.peek(&policy, |state| {
        let here = checkouts::named(state, &project.location.tree.name)?;
        let Some((session, here)) = visit.session(state)?.zip(here) else { return Ok(false) };
        Ok(taken::by(state, &session, here.id, path)?.is_some_and(|taken| taken.before.is_some()))
    })?;
    if is_announced {
        return Ok(());
    }
    let is_held = visit.write(|state, at| {
        Ok(!claims::against(state, path, Some(at.checkout.id), Some(at.worker.id))?.is_empty()
            || barred(state, &at.worker, path)?.is_some())
    })?;
    if is_held != Some(true) || walk::git_ignores(&project.location.tree, path) {
        return Ok(());
    }
    let (committed, new) =
        (scan::committed_lines(project.root(), path), scan::version(project.root(), path));
    let new = ParsedFile { outline: None, ..new };
    visit.write(|state, at| {
        // Nobody saw the file just before, so the last version that was seen stands in.
        let seen = state.get::<Content>(changes::key(at.checkout.id, path))?;
        let before = seen.map(|it| (it.lines, it.layout)).or(committed.map(|lines| (lines, None)));
        let Some((lines, layout)) = before.filter(|(lines, _)| *lines != new.lines) else {
            return Ok(());
        };
        let old = ParsedFile { lines, layout, ..ParsedFile::default() };
        let is_touched = |scope: &Scope| {
            scope
                .symbol
                .iter()
                .any(|it| !layout::touched(old.as_version(), new.as_version(), it).is_empty())
        };
        let against = claims::against_where(
            state,
            path,
            Some(at.checkout.id),
            Some(at.worker.id),
            is_touched,
        )?;
        let held = against.first().map(|held| held.describe(state.now));
        let Some(held) = held.or(barred(state, &at.worker, path)?) else {
            return Ok(());
        };
        at.said.push(format!(
            "You changed `{path}`, and {held}. Undo only your own change, without discarding \
             theirs, and tell the user."
        ));
        changes::record_edit(state, &at.checkout, path, Some(at.worker.id), (&old, &new), None)
    })?;
    Ok(())
}

fn barred(state: &State, worker: &Worker, path: &str) -> Result<Option<String>> {
    Ok(Assignment::of(state, worker)?.and_then(|own| own.to_file(path)).map(|it| it.why))
}
