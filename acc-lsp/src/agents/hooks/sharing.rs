//! An edit to a file that several workers share by its symbols, judged by the lines that it touches.

use std::io::ErrorKind;

use super::agent::ActingAgent;
use crate::agents::rules::draft;
use crate::agents::rules::draft::Draft;
use crate::changes::rules::changes;
use crate::changes::rules::changes::ParsedFile;
use crate::changes::scan;
use crate::claims::rules::claims::Held;
use crate::claims::rules::sessions::taken;
use crate::claims::rules::sessions::taken::Taken;
use crate::claims::rules::{claims, workers};
use crate::common::error::Result;
use crate::common::layout;
use crate::common::layout::Layout;
use crate::ledger::rules::records::State;
use crate::platform::files;
use crate::project::Project;

pub(super) struct Denial {
    pub(super) reason: String,
    /// Whether it is only for another agent's write, which is usually over in milliseconds.
    pub(super) is_brief: bool,
}

/// The layout of the file as it is, or why the edit may not be made. `held` are the claims on it.
///
/// The file is read here, inside the transaction, so that no other agent's write can come between.
pub(super) fn judge(
    project: &Project,
    state: &State,
    at: &ActingAgent,
    (path, draft): (&str, &Draft),
    held: &[Held],
) -> Result<std::result::Result<Option<Layout>, Denial>> {
    let (me, here) = (at.worker.id, at.checkout.id);
    let deny = |why: String, is_brief: bool| {
        let reason = format!(
            "acc-lsp stopped this edit of `{path}`: {why} Do not change it by other means, such as \
             the shell. You are worker `{}`.",
            at.worker.name
        );
        Ok(Err(Denial { reason, is_brief }))
    };

    let mut editors = Vec::new();
    for other in held.iter().filter(|it| it.claim.terms.automatic && it.holder.id != me) {
        let (name, mut taken) = (&other.holder.name, state.at::<Taken>(path)?);
        taken.retain(|taken| taken.checkout == here && taken.worker == other.holder.id);
        if taken.is_empty() {
            let why = format!(
                "`{name}` has unsaved changes to the file in an editor, and saving them would \
                 overwrite yours. Try again once they have saved or closed it."
            );
            return deny(why, false);
        }
        if taken.iter().any(|taken| taken.before.is_some() && taken.is_recent(state)) {
            let why = format!(
                "`{name}` is about to write to the file, or awaits approval to. Try again shortly."
            );
            return deny(why, true);
        }
        editors.push((name, taken::work_of(state, &taken)?));
    }

    let text = text_of(project, path);
    let mut before = ParsedFile::of(path, text.as_deref().unwrap_or_default().as_bytes());
    before.layout = changes::layout_of(state, here, path, before.as_version())?;
    let symbols_against = |is_touched: &dyn Fn(&str) -> bool| {
        claims::against_where(state, path, Some(here), Some(me), |scope| {
            scope.symbol.as_deref().is_some_and(is_touched)
        })
    };
    let claimed = symbols_against(&|_| true)?;
    let other = claimed.first().map(|held| &held.holder.name);
    let Some(other) = other.or(editors.first().map(|(name, _)| *name)) else {
        return Ok(Ok(before.layout));
    };

    let Some((text, drafted)) = text.as_ref().and_then(|it| Some((it, draft.apply(it)?))) else {
        let claim = claimed.first().map(|held| held.describe(state.now));
        let why = format!(
            "{}, and it cannot be told which lines this edit changes. Read the file again, and \
             replace a text that occurs in it exactly once, just as it is written.",
            claim.unwrap_or_else(|| format!("`{other}` is editing it too"))
        );
        return deny(why, false);
    };
    let is_hidden = |symbol: &str| {
        let name = symbol.rsplit('.').next().unwrap_or(symbol);
        before.layout.as_ref().is_some_and(|it| it.is_guess && !it.has(symbol))
            && text.contains(name)
    };
    if let Some(held) = symbols_against(&is_hidden)?.first() {
        let why = format!(
            "{}, and a syntax error in the file hides where that symbol is. Tell the user.",
            held.describe(state.now)
        );
        return deny(why, false);
    }
    let after = ParsedFile::of(path, drafted.as_bytes());
    let touched = |symbol: &str| layout::touched(before.as_version(), after.as_version(), symbol);
    if let Some(held) = symbols_against(&|symbol| !touched(symbol).is_empty())?.first() {
        let why = format!(
            "{}, and the edit changes it. Leave that symbol as it now is on disk, or wait for it \
             with `acc-lsp claim {} --wait 60`.",
            held.describe(state.now),
            held.claim.scope
        );
        return deny(why, false);
    }

    // A replacement quotes what it removes, so in one's own symbol it is meant. A whole text may
    // merely be older than the file.
    let mut meant = Vec::new();
    for own in held.iter().filter(|_| !matches!(draft, Draft::Whole(_))) {
        if let Some(symbol) = &own.claim.scope.symbol
            && workers::descends_from(state, me, own.holder.id)?
        {
            meant.extend(touched(symbol));
        }
    }
    for (name, work) in editors {
        if let Some(hunk) =
            draft::undoing(text, &drafted, &work).iter().find(|it| !meant.contains(it))
        {
            let why = format!(
                "it would undo what `{name}` wrote at line {}, which is not committed yet. Read the \
                 file again, and keep that change.",
                hunk.old.start + 1
            );
            return deny(why, false);
        }
    }
    Ok(Ok(before.layout))
}

/// A file that is not there is empty. `None` if it cannot be read as text.
pub(super) fn text_of(project: &Project, path: &str) -> Option<String> {
    match files::read_text_within(project.root(), path, scan::MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Some(String::new()),
        read => read.ok(),
    }
}
