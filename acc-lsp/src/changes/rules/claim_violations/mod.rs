//! Changes made inside another worker's write claim: the facts behind ACC102.
//!
//! An edit is judged once, when it is first seen. What offends is then followed against its own
//! baseline, the file as it would be without it, so it outlives a commit and the claim.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::changes::{Edit, content};
use super::guard;
use super::violations::Violation;
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::claims::Held;
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::workers::{Worker, WorkerId};
use crate::claims::rules::{claims, notices, workers};
use crate::common::error::Result;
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
    /// The offending hunks, from the baseline to the file as last seen.
    pub hunks: Vec<Hunk>,
    /// The branch that the checkout was on when the change was last seen there.
    pub branch: Option<String>,
    /// Whether the change is out of sight because the checkout has left that branch.
    pub is_away: bool,
}

/// The bulk of a [`ClaimViolation`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    #[serde(rename = "trespass")]
    pub violation: u64,
    pub lines: Lines,
    pub(super) marks: Marks,
}

impl ClaimViolation {
    /// Returns whether the change or the claim was made in `checkout`.
    pub fn concerns(&self, checkout: CheckoutId) -> bool {
        self.checkout == checkout || self.home == Some(checkout)
    }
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
        self.violation.to_string()
    }
}

/// Opens, extends or closes the violations on the edited file.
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
        let violation = match open.iter().position(is_same) {
            Some(at) => open.swap_remove(at),
            None => begin(state, edit, &held)?,
        };
        follow(state, violation, edit, &lines)?;
    }
    for violation in open {
        follow(state, violation, edit, &[])?;
    }
    for violation in elsewhere.into_iter().filter(|violation| violation.home == Some(here)) {
        let marks = state.linked::<Baseline>(violation.id)?.marks;
        if marks.is_subset(&content(state, here, edit.path)?.made) {
            Violation::InClaim(violation).close(state, "was taken up by the holder")?;
        }
    }
    Ok(())
}

/// Returns the marks of the violations that are open on one file.
pub fn marks_on(state: &State, checkout: CheckoutId, path: &str) -> Result<Marks> {
    let mut marks = Marks::new();
    for open in state.at::<ClaimViolation>(path)?.iter().filter(|open| open.checkout == checkout) {
        marks.extend(state.linked::<Baseline>(open.id)?.marks);
    }
    Ok(marks)
}

/// Returns the checkouts of those who hold `path`, or did. What they have there is no violation
/// elsewhere.
pub fn homes(state: &State, path: &str) -> Result<BTreeSet<CheckoutId>> {
    let mut guards = claims::against(state, path, None, None)?;
    guards.extend(claims::formerly_against(state, path, None)?);
    Ok(guards.iter().filter_map(|held| held.claim.terms.checkout).collect())
}

fn offending_lines(state: &State, edit: &Edit, held: &Held) -> Result<Vec<Range<u32>>> {
    let work = edit.work_in(&held.claim.scope);
    let Some(home) = held.claim.terms.checkout.filter(|home| *home != edit.checkout.id) else {
        // Here the holder writes too, so only an edit with a known author can be another's.
        let by_another = work.iter().filter(|_| edit.author.is_some());
        return Ok(by_another.map(|(lines, _)| lines.clone()).collect());
    };
    let holders = content(state, home, edit.path)?.made;
    let was_held =
        |at: Time| held.claim.precedes(at, state.now) && at.min(state.now) < held.expires_at;
    let allowed = guard::accepted(state, held.holder.id, edit.path)?.marks;
    let offends =
        |(mark, at): &(_, _)| was_held(*at) && !holders.contains(mark) && !allowed.contains(mark);
    let offending = work.iter().filter(|(_, marks)| marks.iter().any(offends));
    Ok(offending.map(|(lines, _)| lines.clone()).collect())
}

fn begin(state: &mut State, edit: &Edit, held: &Held) -> Result<ClaimViolation> {
    let as_it_was = |symbol: &String| (symbol.clone(), edit.before.text_of(symbol).hash());
    let violation = ClaimViolation {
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
        violation: violation.id,
        lines: edit.before.lines.clone(),
        marks: Marks::new(),
    })?;
    let by = match edit.author.or(edit.checkout.worker) {
        Some(writer) => format!(" by `{}`", workers::name_of(state, writer)?),
        None => String::new(),
    };
    let what = format!("`{}` was changed{by} in {}", edit.path, edit.checkout.label());
    let news = format!("{what}, inside your claim on `{}` (ACC102)", violation.scope);
    notices::tell(state, violation.holder, NoticeKind::Trespass, edit.path, news)?;
    state
        .log(EventKind::Trespass, format!("{what}, inside the claim of `{}`", held.holder.name))?;
    Ok(violation)
}

/// Brings a violation up to the edited file, adding the hunks at `fresh`. Every other difference
/// from the baseline is someone's rightful work, and becomes part of the baseline.
fn follow(
    state: &mut State,
    mut violation: ClaimViolation,
    edit: &Edit,
    fresh: &[Range<u32>],
) -> Result<()> {
    let old: Baseline = state.linked(violation.id)?;
    let by_offender = edit.author.is_some() && edit.author == violation.author;
    // Where the holder writes too, a line that has been written over is no longer the offender's.
    let is_shared = violation.home.is_none_or(|home| home == violation.checkout);
    let mut hunks = Vec::new();
    for hunk in old.lines.diff(edit.after.lines) {
        let known = violation.hunks.iter().find(|known| touches(&known.old, &hunk.old));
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
    if let Some((symbol, hash)) = &violation.symbol
        && edit.after.layout.is_some()
        && edit.after.text_of(symbol).hash() == *hash
    {
        hunks.clear();
    }
    let has_switched = violation.branch != edit.checkout.branch;
    match (hunks.is_empty(), has_switched) {
        (true, false) => return Violation::InClaim(violation).close(state, "was reverted"),
        (true, true) if violation.is_away => return Ok(()),
        (true, true) => return state.put(&ClaimViolation { is_away: true, ..violation }),
        (false, _) => {}
    }
    let marks = hunks.iter().flat_map(|hunk| old.lines.marks(edit.after.lines, hunk)).collect();
    let new = Baseline {
        violation: violation.id,
        lines: old.lines.undo(edit.after.lines, &mut hunks),
        marks,
    };
    if new != old || hunks != violation.hunks || has_switched || violation.is_away {
        (violation.hunks, violation.is_away) = (hunks, false);
        violation.branch.clone_from(&edit.checkout.branch);
        violation.author = violation.author.or(edit.author.filter(|_| !fresh.is_empty()));
        state.put(&new)?;
        state.put(&violation)?;
    }
    Ok(())
}

/// Returns what is left of the offending hunk `known` in `hunk`, which leads from the baseline to
/// `after`.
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

/// Returns the stretches of `lines` in which each line, given as a range, is wanted.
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
    let action = format!("saved `{file}` over newer changes");
    tell_holders(state, by, checkout, file, &action, "Read the file again: your edits may be gone.")
}

/// Tells the holders of a file or folder that it was renamed, or with no `to` deleted.
pub fn tell_of_move(
    state: &mut State,
    by: &Worker,
    checkout: &Checkout,
    from: &Scope,
    to: Option<&str>,
) -> Result<()> {
    let (action, advice) = match to {
        Some(to) => (format!("renamed `{from}` to `{to}`"), "Your edits are under the new name."),
        None => (format!("deleted `{from}`"), "What you had not committed there is gone."),
    };
    tell_holders(state, by, checkout, from, &action, advice)
}

/// Tells those who hold `scope` and work on it in this checkout.
fn tell_holders(
    state: &mut State,
    by: &Worker,
    checkout: &Checkout,
    scope: &Scope,
    action: &str,
    advice: &str,
) -> Result<()> {
    let what = format!("`{}` {action} in {}", by.name, checkout.label());
    for Held { claim, holder, .. } in claims::overlapping(state, scope)? {
        if claim.terms.guards(Some(checkout.id))
            && claim.terms.checkout.is_none_or(|home| home == checkout.id)
            && holder.id != by.id
        {
            let news = format!("{what}, where you hold `{}`. {advice}", claim.scope);
            notices::tell(state, holder.id, NoticeKind::Trespass, scope, news)?;
            state.log(
                EventKind::Trespass,
                format!("{what}, inside the claim of `{}`", holder.name),
            )?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
