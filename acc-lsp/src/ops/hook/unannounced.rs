//! An edit that is reported with no hook before it, as when that hook timed out. Inside another's
//! claim it must still have its author.

use super::agent::Visit;
use crate::rules::changes::{self, Content, Version};
use crate::rules::claims;
use crate::rules::error::Result;
use crate::rules::sessions::taken;
use crate::world::survey;

pub(super) fn record(visit: &mut Visit, path: &str) -> Result<()> {
    let held = visit.write(|state, at| {
        let taken = taken::by(state, &at.session, at.checkout.id, path)?;
        if taken.is_some_and(|taken| taken.before.is_some()) {
            return Ok(None);
        }
        let against = claims::against(state, path, Some(at.checkout.id), Some(at.worker.id))?;
        Ok(against.first().map(|held| held.describe(state.now)))
    })?;
    let Some(held) = held.flatten() else { return Ok(()) };
    let root = visit.call.project.root();
    let (committed, after) = (survey::committed_lines(root, path), survey::lines(root, path));
    visit.write(|state, at| {
        // Nobody saw the file just before, so the last version that was seen stands in.
        let seen = state.get::<Content>(changes::key(at.checkout.id, path))?;
        let before = seen.map(|content| content.lines).or(committed);
        let Some(before) = before.filter(|before| *before != after) else { return Ok(()) };
        let [old, new] = [before, after].map(|lines| Version { lines, ..Version::default() });
        at.said.push(format!(
            "You changed `{path}`, and {held}. Undo only your own change, without discarding \
             theirs, and tell the user."
        ));
        changes::record_edit(state, &at.checkout, path, Some(at.worker.id), (&old, &new), None)
    })?;
    Ok(())
}
