//! Changes that a worker made outside its assignment: the facts behind [`outside_assignment`].
//!
//! An edit is judged once, when it is first seen, by the assignment at its date. What offends is
//! then known by its marks, and is open for as long as the checkout's change has any of them.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::changes::{Content, Edit, content};
use super::claim_violations::ClaimViolation;
use super::{changes, outside_assignment};
use crate::claims::rules::assignment::{Assignment, Objection, Restriction};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::tasks::Task;
use crate::claims::rules::workers::{Worker, WorkerId};
use crate::claims::rules::{assignment, notices, workers};
use crate::common::error::Result;
use crate::common::lines;
use crate::common::lines::{Hunk, Marks};
use crate::common::time::Time;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, Record, State};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AssignmentViolation {
    /// The id, from the same series as a [`ClaimViolation`]'s, since `accept --id` takes both.
    pub id: u64,
    pub checkout: CheckoutId,
    pub path: String,
    pub worker: WorkerId,
    pub objection: Objection,
    /// The offending lines, from the base's version to the checkout's.
    pub hunks: Vec<Hunk>,
    marks: Marks,
    /// Where only comments were allowed, a hash of the code as it was.
    code: Option<String>,
    /// Since when the change has been gone. It may come back, from a stash or another branch.
    gone_at: Option<Time>,
}

impl Record for AssignmentViolation {
    const KIND: &'static str = "breach";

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

pub fn open(state: &State) -> Result<Vec<AssignmentViolation>> {
    Ok(only_open(state.find(Filter::All)?))
}

fn only_open(mut all: Vec<AssignmentViolation>) -> Vec<AssignmentViolation> {
    all.retain(|violation| violation.gone_at.is_none());
    all.sort_by(|a, b| (&a.path, a.id).cmp(&(&b.path, b.id)));
    all
}

fn on_file(state: &State, checkout: CheckoutId, path: &str) -> Result<Vec<AssignmentViolation>> {
    let mut all: Vec<AssignmentViolation> = state.at(path)?;
    all.retain(|violation| violation.checkout == checkout && violation.path == path);
    Ok(all)
}

/// Opens, extends or ends the violations on the edited file, whose summary is already stored.
pub fn judge(state: &mut State, edit: &Edit) -> Result<()> {
    let (here, writer) = (edit.checkout.id, edit.author.or(edit.checkout.worker));
    let mut by_date = BTreeMap::<Time, Marks>::new();
    for (mark, at) in edit.work.iter().flat_map(|(_, marks)| marks) {
        by_date.entry(*at).or_default().insert(*mark);
    }
    let mut bound = Vec::new();
    if let Some(writer) = writer.filter(|_| !by_date.is_empty()) {
        let writer: Worker = state.linked(writer)?;
        for (at, work) in &by_date {
            let assignment = Assignment::at(state, &writer, *at)?;
            bound.extend(assignment.filter(|it| it.minds(edit.path)).map(|it| (it, work)));
        }
    }
    let known = on_file(state, here, edit.path)?;
    if bound.is_empty() && known.is_empty() {
        return Ok(());
    }

    let content = content(state, here, edit.path)?;
    let mut fresh = Vec::<(Objection, Marks)>::new();
    for (assignment, work) in bound {
        let step = [(edit.before, edit.was), (edit.after, &content.meaning)];
        for (objection, marks) in assignment.to_step(edit.path, step) {
            let marks = marks.map_or_else(|| work.clone(), |marks| &marks & work);
            match fresh.iter_mut().find(|(same, _)| *same == objection) {
                Some((_, earlier)) => earlier.extend(marks),
                None => fresh.extend((!marks.is_empty()).then_some((objection, marks))),
            }
        }
    }
    let work: Marks = by_date.into_values().flatten().collect();
    for old in known {
        let is_writers = Some(old.worker) == writer;
        let same = fresh.iter().position(|(it, _)| is_writers && *it == old.objection);
        let mut added = same.map(|at| fresh.swap_remove(at).1).unwrap_or_default();
        if is_writers && old.gone_at.is_none() && old.objection.limit.bars_file() {
            added.extend(&rewritten(edit, &old.marks) & &work);
        }
        follow(state, &old, edit, &content, &work, added)?;
    }
    for (worker, (objection, marks)) in writer.into_iter().cycle().zip(fresh) {
        let is_code = objection.limit == Restriction::Comments;
        let new = AssignmentViolation {
            id: state.next_id::<ClaimViolation>()?,
            checkout: here,
            path: edit.path.to_owned(),
            worker,
            objection,
            hunks: Vec::new(),
            marks: Marks::new(),
            code: edit.was.code.as_ref().filter(|_| is_code).map(changes::Code::hash),
            gone_at: Some(state.now),
        };
        follow(state, &new, edit, &content, &work, marks)?;
    }
    Ok(())
}

/// Returns the marks of the hunks that replace an offending line.
fn rewritten(edit: &Edit, offending: &Marks) -> Marks {
    let (before, after) = (edit.before.lines, edit.after.lines);
    let hunks =
        before.diff(after).into_iter().map(|hunk| Vec::from_iter(before.marks(after, &hunk)));
    hunks.filter(|marks| marks.iter().any(|mark| offending.contains(&-mark))).flatten().collect()
}

/// Brings a violation up to the edited file. Of the edit's `work`, the `added` marks offend.
fn follow(
    state: &mut State,
    old: &AssignmentViolation,
    edit: &Edit,
    content: &Content,
    work: &Marks,
    added: Marks,
) -> Result<()> {
    let (mut violation, present) = (old.clone(), content.base.all_marks(&content.lines));
    if old.gone_at.is_some() && !old.marks.is_subset(&present) {
        violation.marks.clear();
    }
    // A mark that rightful work has too, as of a blank line, would keep the violation open.
    if old.gone_at.is_none() || edit.author.is_some() {
        violation.marks.retain(|mark| added.contains(mark) || !work.contains(mark));
    }
    let telling = &added - &content.base.all_marks(edit.before.lines);
    violation.marks.extend(if telling.is_empty() { added } else { telling });
    violation.marks.retain(|mark| present.contains(mark));
    let stays_gone = old.gone_at.is_some() && violation.marks.is_empty();
    violation.hunks = if stays_gone { Vec::new() } else { violation.locate(content) };

    let (path, why) = (&old.path, &old.objection.why);
    let name = workers::name_of(state, old.worker)?;
    if violation.hunks.is_empty() {
        if old.gone_at.is_none() {
            state.put(&AssignmentViolation { gone_at: Some(state.now), ..old.clone() })?;
            state.log(
                EventKind::BreachEnded,
                format!("The change to `{path}` by `{name}` is gone"),
            )?;
        }
        return Ok(());
    }
    if violation.gone_at.take().is_some() {
        let news = format!(
            "`{path}` has a change outside your assignment: {why} ({})",
            outside_assignment::CODE
        );
        notices::tell(state, old.worker, NoticeKind::Breach, path, news)?;
        state.log(
            EventKind::Breach,
            format!("`{name}` changed `{path}` outside its assignment: {why}"),
        )?;
    }
    if violation == *old { Ok(()) } else { state.put(&violation) }
}

impl AssignmentViolation {
    /// Returns the hunks of the change that still offend.
    fn locate(&self, Content { base, lines, meaning, .. }: &Content) -> Vec<Hunk> {
        let mut hunks = base.diff(lines);
        if let Some(symbol) = &self.objection.symbol {
            let place = |it: &acc_analyzers::Altered| {
                let old = it.old_line..it.old_line + 1;
                let gap = lines::follow(&hunks, &(old.start..old.start));
                Hunk { new: it.new_line.map_or(gap, |line| line..line + 1), old }
            };
            return meaning.altered.iter().filter(|it| it.name == *symbol).map(place).collect();
        }
        if self.code.is_some() && self.code == meaning.code.as_ref().map(changes::Code::hash) {
            return Vec::new();
        }
        let offends = |hunk: &Hunk| base.marks(lines, hunk).any(|mark| self.marks.contains(&mark));
        hunks.retain(offends);
        for hunk in &mut hunks {
            let own = |line: &u32| offends(&Hunk { old: 0..0, new: *line..line + 1 });
            if let Some((first, last)) = hunk.new.clone().find(own).zip(hunk.new.clone().rfind(own))
            {
                hunk.new = first..last + 1;
            }
        }
        hunks
    }
}

/// Returns whether `marks` only take back a change to a file in which `worker` has a violation.
pub fn takes_back(
    state: &State,
    (checkout, path): (CheckoutId, &str),
    worker: WorkerId,
    marks: &Marks,
) -> Result<bool> {
    if only_open(on_file(state, checkout, path)?).iter().all(|violation| violation.worker != worker)
    {
        return Ok(false);
    }
    let content = content(state, checkout, path)?;
    let present = content.base.all_marks(&content.lines);
    Ok(marks.iter().all(|mark| present.contains(&-mark)))
}

/// Returns the exports, as `path#name`, that `task` promised to keep and that its `changed` files
/// do not.
pub fn broken_promises(
    state: &State,
    task: &Task,
    checkout: &Checkout,
    changed: &[String],
) -> Result<Vec<String>> {
    let mut broken = Vec::new();
    for path in changed.iter().filter(|path| assignment::promises(task, path)) {
        let open = only_open(on_file(state, checkout.id, path)?);
        let mut names = BTreeSet::from_iter(open.into_iter().filter_map(|it| it.objection.symbol));
        // In a shared checkout a change may have no known author, and so be no violation.
        if checkout.worker.is_none() {
            let altered = content(state, checkout.id, path)?.meaning.altered;
            names.extend(altered.into_iter().map(|it| it.name));
        }
        broken.extend(names.into_iter().map(|name| format!("{path}#{name}")));
    }
    Ok(broken)
}

/// Forgets the violations whose change went long ago.
pub fn forget_long_gone(state: &mut State) -> Result<()> {
    let mut old: Vec<AssignmentViolation> = state.find(Filter::All)?;
    old.retain(|violation| {
        violation.gone_at.is_some_and(|at| crate::common::retention::is_old(at, state.now))
    });
    old.iter().try_for_each(|violation| state.delete(violation))
}
