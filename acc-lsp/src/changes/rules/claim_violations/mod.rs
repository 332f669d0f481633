//! Changes made inside another worker's write claim: the facts behind ACC102.
//!
//! An edit is judged once, when it is first seen. What offends is then followed against its own
//! baseline, the file as it would be without it, so it outlives a commit and the claim.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::changes::{Content, Edit};
use super::guard::FileWork;
use super::{changes, guard};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::claims::Held;
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::workers::{Worker, WorkerId};
use crate::claims::rules::{claims, notices, workers};
use crate::common::error::{Error, Result};
use crate::common::lines::{Hunk, Lines, Marks, touches};
use crate::common::scope::Scope;
use crate::common::time::Time;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Record, State};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClaimViolation {
    pub id: u64,
    /// Where the change is.
    pub checkout: CheckoutId,
    pub path: String,
    pub author: Option<WorkerId>,
    pub holder: WorkerId,
    /// The claim's scope and checkout.
    pub scope: String,
    pub home: Option<CheckoutId>,
    /// The claim's symbol, and a hash of its lines before the change.
    #[serde(default)]
    pub symbol: Option<(String, String)>,
    /// From the baseline to the file as last seen.
    pub hunks: Vec<Hunk>,
    /// The branch that the checkout was on when the change was last seen there.
    pub branch: Option<String>,
    /// Whether the change is out of sight because the checkout has left that branch.
    pub is_away: bool,
}

/// The bulk of a [`ClaimViolation`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub trespass: u64,
    pub lines: Lines,
    marks: Marks,
}

impl Record for ClaimViolation {
    const KIND: &'static str = "trespass";

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn place(&self) -> Option<&str> {
        Some(&self.path)
    }

    fn owner(&self) -> Option<String> {
        Some(self.checkout.to_string())
    }
}

impl Record for Baseline {
    const KIND: &'static str = "baseline";

    fn id(&self) -> String {
        self.trespass.to_string()
    }
}

/// Opens, extends or closes the trespasses on the edited file.
pub fn judge(state: &mut State, edit: &Edit) -> Result<()> {
    let here = edit.checkout.id;
    let on_file =
        state.at::<ClaimViolation>(edit.path)?.into_iter().filter(|open| open.path == edit.path);
    let (mut open, elsewhere): (Vec<_>, Vec<_>) = on_file.partition(|open| open.checkout == here);

    let writer = edit.author.or(edit.checkout.worker);
    let mut guards = claims::against_where(state, edit.path, Some(here), writer, |symbol| {
        !edit.work_in(symbol).is_empty()
    })?;
    if edit.author.is_none() && !edit.work.is_empty() {
        guards.extend(claims::formerly_against(state, edit.path, writer)?);
    }
    let mut by_holder = BTreeMap::<(WorkerId, Option<String>), (Held, Vec<Range<u32>>)>::new();
    for held in guards {
        let lines = offending_lines(state, edit, &held)?;
        if !lines.is_empty() {
            let key = (held.holder.id, held.claim.scope.symbol.clone());
            by_holder.entry(key).or_insert((held, Vec::new())).1.extend(lines);
        }
    }
    for (held, lines) in by_holder.into_values() {
        let is_same = |open: &ClaimViolation| {
            open.holder == held.holder.id
                && open.symbol.as_ref().map(|(name, _)| name) == held.claim.scope.symbol.as_ref()
                && (!open.is_away || open.branch == edit.checkout.branch)
                && (open.author == edit.author || open.author.is_none() || edit.author.is_none())
        };
        let trespass = match open.iter().position(is_same) {
            Some(at) => open.swap_remove(at),
            None => begin(state, edit, &held)?,
        };
        follow(state, trespass, edit, &lines)?;
    }
    for trespass in open {
        follow(state, trespass, edit, &[])?;
    }
    for trespass in elsewhere.iter().filter(|trespass| trespass.home == Some(here)) {
        let marks = state.linked::<Baseline>(trespass.id)?.marks;
        if marks.is_subset(&made_in(state, here, edit.path)?) {
            close(state, trespass, "was taken up by the holder")?;
        }
    }
    Ok(())
}

/// The marks of the trespasses that are open on one file.
pub fn marks_on(state: &State, checkout: CheckoutId, path: &str) -> Result<Marks> {
    let mut marks = Marks::new();
    for open in state.at::<ClaimViolation>(path)?.iter().filter(|open| open.checkout == checkout) {
        marks.extend(state.linked::<Baseline>(open.id)?.marks);
    }
    Ok(marks)
}

/// The checkouts of those who hold `path`, or did. What they have there is no trespass elsewhere.
pub fn homes(state: &State, path: &str) -> Result<BTreeSet<CheckoutId>> {
    let mut guards = claims::against(state, path, None, None)?;
    guards.extend(claims::formerly_against(state, path, None)?);
    Ok(guards.iter().filter_map(|held| held.claim.terms.checkout).collect())
}

fn offending_lines(state: &State, edit: &Edit, held: &Held) -> Result<Vec<Range<u32>>> {
    let (home, work) = (held.claim.terms.checkout, edit.work_in(&held.claim.scope));
    if home.is_none_or(|home| home == edit.checkout.id) {
        // Here the holder writes too, so only an edit with a known author can be another's.
        let by_another = work.iter().filter(|_| edit.author.is_some());
        return Ok(by_another.map(|(lines, _)| lines.clone()).collect());
    }
    let holders = home.map(|home| made_in(state, home, edit.path)).transpose()?.unwrap_or_default();
    let was_held =
        |at: Time| held.claim.precedes(at, state.now) && at.min(state.now) < held.expires_at;
    let allowed = guard::accepted(state, held.holder.id, edit.path)?.marks;
    let offends =
        |(mark, at): &(_, _)| was_held(*at) && !holders.contains(mark) && !allowed.contains(mark);
    let offending = work.iter().filter(|(_, marks)| marks.iter().any(offends));
    Ok(offending.map(|(lines, _)| lines.clone()).collect())
}

fn made_in(state: &State, checkout: CheckoutId, path: &str) -> Result<Marks> {
    Ok(state.get::<Content>(changes::key(checkout, path))?.unwrap_or_default().made)
}

fn begin(state: &mut State, edit: &Edit, held: &Held) -> Result<ClaimViolation> {
    let as_it_was = |symbol: &String| (symbol.clone(), edit.before.text_of(symbol).hash());
    let trespass = ClaimViolation {
        id: state.next_id::<ClaimViolation>()?,
        checkout: edit.checkout.id,
        path: edit.path.to_owned(),
        author: edit.author,
        holder: held.holder.id,
        scope: held.claim.scope.to_string(),
        home: held.claim.terms.checkout,
        symbol: held.claim.scope.symbol.as_ref().map(as_it_was),
        hunks: Vec::new(),
        branch: edit.checkout.branch.clone(),
        is_away: false,
    };
    state.put(&Baseline {
        trespass: trespass.id,
        lines: edit.before.lines.clone(),
        marks: Marks::new(),
    })?;
    let by = match edit.author.or(edit.checkout.worker) {
        Some(writer) => format!(" by `{}`", workers::name_of(state, writer)?),
        None => String::new(),
    };
    let what = format!("`{}` was changed{by} in {}", edit.path, edit.checkout.label());
    let news = format!("{what}, inside your claim on `{}` (ACC102)", trespass.scope);
    notices::tell(state, trespass.holder, NoticeKind::Trespass, edit.path, news)?;
    state
        .log(EventKind::Trespass, format!("{what}, inside the claim of `{}`", held.holder.name))?;
    Ok(trespass)
}

/// Brings a trespass up to the edited file, adding the hunks at `fresh`. Every other difference
/// from the baseline is someone's rightful work, and becomes part of the baseline.
fn follow(
    state: &mut State,
    mut trespass: ClaimViolation,
    edit: &Edit,
    fresh: &[Range<u32>],
) -> Result<()> {
    let old: Baseline = state.linked(trespass.id)?;
    let by_offender = edit.author.is_some() && edit.author == trespass.author;
    // Where the holder writes too, a line that has been written over is no longer the offender's.
    let is_shared = trespass.home.is_none_or(|home| home == trespass.checkout);
    let mut hunks = Vec::new();
    for hunk in old.lines.diff(edit.after.lines) {
        let known = trespass.hunks.iter().find(|known| touches(&known.old, &hunk.old));
        let is_marked = |mark| old.marks.contains(&mark);
        match known {
            _ if fresh.iter().any(|lines| touches(lines, &hunk.new)) => hunks.push(hunk),
            Some(_) if by_offender => hunks.push(hunk),
            Some(known) if is_shared => hunks.extend(remains(&old, edit.after.lines, known, &hunk)),
            Some(_) if old.lines.marks(edit.after.lines, &hunk).any(is_marked) => hunks.push(hunk),
            _ => {}
        }
    }
    // What began as a comment on the symbol may have grown into a neighbour of it.
    if let Some((symbol, hash)) = &trespass.symbol
        && edit.after.layout.is_some()
        && edit.after.text_of(symbol).hash() == *hash
    {
        hunks.clear();
    }
    let has_switched = trespass.branch != edit.checkout.branch;
    match (hunks.is_empty(), has_switched) {
        (true, false) => return close(state, &trespass, "was reverted"),
        (true, true) if trespass.is_away => return Ok(()),
        (true, true) => return state.put(&ClaimViolation { is_away: true, ..trespass }),
        (false, _) => {}
    }
    let marks = hunks.iter().flat_map(|hunk| old.lines.marks(edit.after.lines, hunk)).collect();
    let new = Baseline {
        trespass: trespass.id,
        lines: old.lines.undo(edit.after.lines, &mut hunks),
        marks,
    };
    if new != old || hunks != trespass.hunks || has_switched || trespass.is_away {
        (trespass.hunks, trespass.is_away) = (hunks, false);
        trespass.branch.clone_from(&edit.checkout.branch);
        trespass.author = trespass.author.or(edit.author.filter(|_| !fresh.is_empty()));
        state.put(&new)?;
        state.put(&trespass)?;
    }
    Ok(())
}

/// What is left of the offending hunk `known` in `hunk`, which leads from the baseline to `after`.
fn remains(baseline: &Baseline, after: &Lines, known: &Hunk, hunk: &Hunk) -> Vec<Hunk> {
    let is_offenders =
        |line: Hunk| baseline.lines.marks(after, &line).all(|mark| baseline.marks.contains(&mark));
    let removed = runs(&hunk.old, |old| is_offenders(Hunk { old, new: 0..0 }));
    let mut added = runs(&hunk.new, |new| is_offenders(Hunk { old: 0..0, new }));
    let mut old = removed.first().zip(removed.last()).map(|(first, last)| first.start..last.end);
    if let Some(old) = old.as_ref().filter(|_| added.is_empty() && known.new.is_empty())
        && hunk.new.len() + old.len() <= hunk.old.len()
    {
        // Nothing has taken the place of the deleted lines.
        let at = hunk.new.end.min(hunk.new.start + (old.start - hunk.old.start));
        added.push(at..at);
    }
    added.into_iter().map(|new| Hunk { old: old.take().unwrap_or(0..0), new }).collect()
}

/// The stretches of `lines` in which each line, given as a range, is wanted.
fn runs(lines: &Range<u32>, is_wanted: impl Fn(Range<u32>) -> bool) -> Vec<Range<u32>> {
    let wanted: Vec<u32> = lines.clone().filter(|line| is_wanted(*line..line + 1)).collect();
    wanted.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[run.len() - 1] + 1).collect()
}

/// Tells the holders of a file if a save has dropped changes that its buffer had not loaded.
pub fn tell_of_save(
    state: &mut State,
    by: &Worker,
    checkout: &Checkout,
    file: &Scope,
    [loaded, replaced, saved]: &[Lines; 3],
) -> Result<()> {
    if loaded.all_marks(replaced).is_subset(&loaded.all_marks(saved)) {
        return Ok(());
    }
    let deed = format!("saved `{file}` over newer changes");
    tell_holders(state, by, checkout, file, &deed, "Read the file again: your edits may be gone.")
}

/// Tells the holders of a file or folder that it was renamed, or with no `to` deleted.
pub fn tell_of_move(
    state: &mut State,
    by: &Worker,
    checkout: &Checkout,
    from: &Scope,
    to: Option<&str>,
) -> Result<()> {
    let (deed, advice) = match to {
        Some(to) => (format!("renamed `{from}` to `{to}`"), "Your edits are under the new name."),
        None => (format!("deleted `{from}`"), "What you had not committed there is gone."),
    };
    tell_holders(state, by, checkout, from, &deed, advice)
}

/// Tells those who hold `place` and work on it in this checkout.
fn tell_holders(
    state: &mut State,
    by: &Worker,
    checkout: &Checkout,
    place: &Scope,
    deed: &str,
    advice: &str,
) -> Result<()> {
    let what = format!("`{}` {deed} in {}", by.name, checkout.label());
    for Held { claim, holder, .. } in claims::overlapping(state, place)? {
        if claim.terms.guards(Some(checkout.id))
            && claim.terms.checkout.is_none_or(|home| home == checkout.id)
            && holder.id != by.id
        {
            let news = format!("{what}, where you hold `{}`. {advice}", claim.scope);
            notices::tell(state, holder.id, NoticeKind::Trespass, place, news)?;
            state.log(
                EventKind::Trespass,
                format!("{what}, inside the claim of `{}`", holder.name),
            )?;
        }
    }
    Ok(())
}

/// Lets the change stand, and be committed.
pub fn accept(state: &mut State, trespass: &ClaimViolation, by: &Worker) -> Result<()> {
    may_accept(state, trespass.holder, &trespass.path, by)?;
    let marks = state.linked::<Baseline>(trespass.id)?.marks;
    guard::allow(
        state,
        trespass.holder,
        &trespass.path,
        FileWork { marks, ..FileWork::default() },
    )?;
    close(state, trespass, &format!("was accepted by `{}`", by.name))
}

/// Accepting is for the holder or a coordinator.
pub fn may_accept(state: &State, holder: WorkerId, path: &str, by: &Worker) -> Result<()> {
    if by.id == holder || state.cause.as_coordinator {
        return Ok(());
    }
    if holder == guard::COORDINATORS {
        let refusal =
            Error::refused(format!("The change to `{path}` is for a coordinator to accept"));
        let refusal = refusal.hint("Revert the change, or ask a coordinator or a person.");
        return if state.policy.is_free(by) { Ok(()) } else { Err(refusal) };
    }
    let holder = workers::name_of(state, holder)?;
    Err(Error::refused(format!("The change to `{path}` is for `{holder}` to accept"))
        .hint("Ask the holder, revert the change, or pass --as-coordinator."))
}

pub fn close(state: &mut State, trespass: &ClaimViolation, how: &str) -> Result<()> {
    state.delete_by_id::<Baseline>(trespass.id)?;
    state.delete(trespass)?;
    let holder = workers::name_of(state, trespass.holder)?;
    let what = format!("The change to `{}` inside the claim of `{holder}`", trespass.path);
    state.log(EventKind::TrespassEnded, format!("{what} {how}"))
}

#[cfg(test)]
mod tests;
