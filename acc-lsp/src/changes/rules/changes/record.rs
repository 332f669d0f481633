//! Writes what is seen on disk or typed into the summaries, and has each step judged.

use acc_analyzers::Revision;
use serde::{Deserialize, Serialize};

use super::{
    BaseChanges, Change, ChangeStatus, Content, Edit, History, Meaning, NewLines, ParsedFile,
    ScannedFile, Span, StoredRevision, SummaryVersion, key,
};
use crate::changes::rules::assignment_violations::AssignmentViolation;
use crate::changes::rules::claim_violations::ClaimViolation;
use crate::changes::rules::violations::Violation;
use crate::changes::rules::{assignment_violations, claim_violations};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::claims::Mode;
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::workers::WorkerId;
use crate::claims::rules::{claims, notices, workers};
use crate::common::error::Result;
use crate::common::layout::{FileVersion, Layout};
use crate::common::lines::{Hunk, Lines, Mark, Marks, touches};
use crate::common::machine::Process;
use crate::common::retention;
use crate::common::time::Time;
use crate::ledger::rules::records::{Filter, Record, State};

/// A file remembers this many marks of its earlier versions before it starts again.
const MAX_MARKS: usize = 20_000;

/// Work that has left a checkout and offended nobody there. If it comes back, as from a stash, it
/// is not new.
#[derive(Serialize, Deserialize)]
struct Shelved {
    id: String,
    at: Time,
    marks: Marks,
}

impl Record for Shelved {
    const KIND: &'static str = "shelved";
    const QUIET: bool = true;

    fn id(&self) -> String {
        self.id.clone()
    }

    /// Returns the checkout's id.
    fn owner(&self) -> Option<String> {
        self.id.split(':').next().map(str::to_owned)
    }
}

/// An editor that has had unsaved text in a checkout, so that its death is noticed.
#[derive(Serialize, Deserialize)]
struct EditorWithBuffers {
    checkout: CheckoutId,
    editor: Process,
}

impl Record for EditorWithBuffers {
    const KIND: &'static str = "typist";
    const QUIET: bool = true;

    fn id(&self) -> String {
        format!("{}:{}", self.checkout, self.editor.key())
    }
}

/// Records what was found on disk. Nobody is known to have written it.
pub fn record_scans(state: &mut State, found: &[(Checkout, Vec<ScannedFile>)]) -> Result<()> {
    // Everything is stored before anything is judged, since content taken from another checkout
    // is recognised by that checkout's summary.
    let (mut steps, skew) = (Vec::new(), state.skew);
    for (checkout, scanned_files) in found {
        for scanned in scanned_files {
            steps.extend(store(state, checkout, scanned)?.map(|step| (checkout, scanned, step)));
        }
    }
    // What is on a branch that no checkout has was judged when it was made.
    for (checkout, scanned, (before, was, layout)) in
        steps.into_iter().filter(|step| !step.0.is_parked())
    {
        let ScannedFile { path, base, lines, made_at, .. } = scanned;
        let shelved = state
            .get::<Shelved>(key(checkout.id, path))?
            .map(|shelved| shelved.marks)
            .unwrap_or_default();
        let date = |mark| {
            made_at.get(&mark).filter(|_| !shelved.contains(&mark)).map(|at| skew.to_ledger(*at))
        };
        let work = new_work(base, &before.lines, lines, date);
        let (before, after, was) = (before.as_version(), FileVersion::new(lines, &layout), &was);
        judge(state, &Edit { checkout, path, author: None, before, after, was, work })?;
    }
    Ok(())
}

/// Stores a scanned file, unless something newer is stored. Returns the version before it with its
/// meaning, and its own layout.
fn store(
    state: &mut State,
    checkout: &Checkout,
    scanned: &ScannedFile,
) -> Result<Option<(ParsedFile, Meaning, Option<Layout>)>> {
    let id = key(checkout.id, &scanned.path);
    let (known, read_at) = (state.get::<Change>(&id)?, state.skew.to_ledger(scanned.read_at));
    // A scan that is dated after now was made before the clock was set back.
    if let Some(known) = &known
        && ((known.read_at > read_at && known.read_at <= state.now)
            || known.unsaved_in.as_ref().is_some_and(|editor| !state.has_ended(editor)))
    {
        return Ok(None);
    }
    let old = state.get::<Content>(&id)?;
    let base = scanned.revision.as_ref().map(|revision| Layout::from(revision.base_symbols()));
    let base = FileVersion::new(&scanned.base, &base);
    let last = old.as_ref().map_or(base, Content::as_version);
    let before = ParsedFile {
        lines: last.lines.clone(),
        layout: base.carry_to(last),
        ..ParsedFile::default()
    };
    let [base_code, code] = scanned.code.clone();
    let was = old
        .as_ref()
        .map_or(Meaning { code: base_code, ..Meaning::default() }, |old| old.meaning.clone());
    let layout = before.as_version().carry_to(FileVersion::new(&scanned.lines, &scanned.layout));
    if let Some(status) = scanned.status {
        let (base, widths) = (scanned.base.clone(), scanned.widths.clone());
        let mut content = Content { id: id.clone(), base, widths, ..old.unwrap_or_default() };
        content.made.extend(scanned.made_at.keys());
        content.layout.clone_from(&layout);
        content.endings.clone_from(&scanned.endings);
        content.meaning.code = code;
        let change = Change {
            status,
            vanished: scanned.vanished.clone(),
            changed_at: state.skew.to_ledger(scanned.modified_at),
            stamp: scanned.stamp.clone(),
            read_at,
            ..advance(
                state,
                checkout,
                &scanned.path,
                &mut content,
                &scanned.lines,
                scanned.revision.clone(),
            )?
        };
        state.put(&History { id, versions: scanned.history.clone() })?;
        publish(state, &change)?;
    } else if let Some(known) = known {
        shelve(state, &known)?;
    }
    Ok(Some((before, was, layout)))
}

/// Takes a change out of its summary, and remembers its work in case that comes back.
fn shelve(state: &mut State, change: &Change) -> Result<()> {
    let Content { base, lines, .. } = state.get(change.id())?.unwrap_or_default();
    let marks = &base.all_marks(&lines)
        - &claim_violations::marks_on(state, change.checkout, &change.path)?;
    state.put(&Shelved { id: change.id(), at: state.now, marks })?;
    remove(state, change)
}

/// Returns the layout of a file's current version, helped by the last one recorded.
pub fn layout_of(
    state: &State,
    checkout: CheckoutId,
    path: &str,
    now: FileVersion,
) -> Result<Option<Layout>> {
    Ok(super::content(state, checkout, path)?.as_version().carry_to(now))
}

/// Records an edit that was seen as it was made, with its author if that is known.
pub fn record_edit(
    state: &mut State,
    checkout: &Checkout,
    path: &str,
    author: Option<WorkerId>,
    versions: (&ParsedFile, &ParsedFile),
    unsaved_in: Option<Process>,
) -> Result<()> {
    record_step(state, checkout, path, (author, Some(state.now)), versions, unsaved_in)
}

/// Records the way back from unsaved text, which is no new work.
pub fn withdraw_edit(
    state: &mut State,
    checkout: &Checkout,
    path: &str,
    author: Option<WorkerId>,
    versions: (&ParsedFile, &ParsedFile),
) -> Result<()> {
    record_step(state, checkout, path, (author, None), versions, None)
}

fn record_step(
    state: &mut State,
    checkout: &Checkout,
    path: &str,
    (author, made_at): (Option<WorkerId>, Option<Time>),
    (old, new): (&ParsedFile, &ParsedFile),
    unsaved_in: Option<Process>,
) -> Result<()> {
    let id = key(checkout.id, path);
    let stored = state.get::<Content>(&id)?;
    let first =
        stored.as_ref().map_or(old.layout.clone(), |it| it.as_version().carry_to(old.as_version()));
    let before = FileVersion::new(&old.lines, &first);
    let second = before.carry_to(new.as_version());
    let after = FileVersion::new(&new.lines, &second);
    let revision = match (state.get::<StoredRevision>(&id)?, &new.outline) {
        (Some(known), Some(outline)) => Some(known.revision.advance(Some(outline))),
        (None, Some(outline)) if stored.is_none() => Some(Revision::between(
            old.outline.as_ref().filter(|_| before.lines.count() > 0),
            Some(outline),
        )),
        (known, _) => known.map(|known| known.revision),
    };
    let mut content =
        stored.unwrap_or(Content { id, base: old.lines.clone(), ..Content::default() });
    let was = &Meaning { code: old.code.clone(), altered: content.meaning.altered.clone() };
    if content.lines != old.lines {
        // Someone else's writes came first; they must not be taken for this author's.
        let work = Vec::new();
        judge(state, &Edit { checkout, path, author: None, before, after: before, was, work })?;
    }
    content.layout.clone_from(&second);
    content.meaning.code.clone_from(&new.code);
    let change = advance(state, checkout, path, &mut content, after.lines, revision)?;
    if let Some(editor) = unsaved_in.clone() {
        state.put(&EditorWithBuffers { checkout: checkout.id, editor })?;
    }
    publish(state, &Change { unsaved_in, ..change })?;
    let work = new_work(&content.base, before.lines, after.lines, |_| made_at);
    judge(state, &Edit { checkout, path, author, before, after, was, work })
}

/// Hands a file back from an editor's buffer to the disk.
pub fn end_buffer(state: &mut State, checkout: CheckoutId, path: &str) -> Result<()> {
    match state.get::<Change>(key(checkout, path))? {
        Some(change) => state.put(&Change { unsaved_in: None, stamp: String::new(), ..change }),
        None => Ok(()),
    }
}

/// Stores `lines` as the content's newest version, and summarises it as changed just now.
fn advance(
    state: &mut State,
    checkout: &Checkout,
    path: &str,
    content: &mut Content,
    lines: &Lines,
    revision: Option<Revision>,
) -> Result<Change> {
    if content.made.len() > MAX_MARKS {
        content.made.clear();
    }
    let hunks = content.base.diff(lines);
    content.made.extend(hunks.iter().flat_map(|hunk| content.base.marks(lines, hunk)));
    content.lines = lines.clone();
    content.meaning.altered = revision.iter().flat_map(|it| it.altered_exports(path)).collect();
    state.put(content)?;
    let may_break = revision.as_ref().is_some_and(Revision::may_break);
    match revision {
        Some(revision) => state.put(&StoredRevision { id: content.id.clone(), revision })?,
        None => state.delete_by_id::<StoredRevision>(&content.id)?,
    }
    Ok(Change {
        may_break,
        vanished: None,
        checkout: checkout.id,
        path: path.to_owned(),
        status: if content.base == Lines::default() {
            ChangeStatus::Added
        } else {
            ChangeStatus::Modified
        },
        hash: lines.hash(),
        hunks,
        changed_at: state.now,
        unsaved_in: None,
        stamp: String::new(),
        read_at: state.now,
    })
}

fn publish(state: &mut State, change: &Change) -> Result<()> {
    state.put(change)?;
    renew_summary_version(state, change.checkout, change.changed_at)
}

fn renew_summary_version(state: &mut State, checkout: CheckoutId, changed_at: Time) -> Result<()> {
    let known = state.get::<SummaryVersion>(checkout)?;
    // Later than the last even if the clock has been set back.
    let at = state.now.max(known.as_ref().map_or(Time(0), |known| Time(known.at.0 + 1)));
    let changed_at = changed_at.max(known.map_or(Time(0), |known| known.changed_at));
    state.put(&SummaryVersion { checkout, at, changed_at })
}

pub fn record_behind(
    state: &mut State,
    checkout: CheckoutId,
    (paths, spans): (Vec<String>, Vec<Span>),
) -> Result<()> {
    let known =
        state.get::<BaseChanges>(checkout)?.map(|it| (it.paths, it.spans)).unwrap_or_default();
    if known.0 == paths && (paths.is_empty() || known.1 == spans) {
        return Ok(());
    }
    state.put(&BaseChanges { checkout, paths, spans })?;
    renew_summary_version(state, checkout, Time(0))
}

/// Returns the hunks from `before` to `after`. A mark in one is new work if it also sets the file
/// apart from `base` at that place; going back to the base, or following it, is not.
fn new_work(
    base: &Lines,
    before: &Lines,
    after: &Lines,
    made_at: impl Fn(Mark) -> Option<Time>,
) -> Vec<NewLines> {
    let change = base.diff(after);
    let date = |step: Hunk| {
        let from = change.partition_point(|hunk| hunk.new.end < step.new.start);
        let near = change[from..].iter().take_while(|hunk| touches(&hunk.new, &step.new));
        let own: Marks = near.flat_map(|hunk| base.marks(after, hunk)).collect();
        let marks = before.marks(after, &step).filter(|mark| own.contains(mark));
        let dated = marks.filter_map(|mark| Some((mark, made_at(mark)?))).collect();
        (step.new, dated)
    };
    before.diff(after).into_iter().map(date).collect()
}

fn judge(state: &mut State, edit: &Edit) -> Result<()> {
    let latest = edit.work.iter().flat_map(|(_, marks)| marks).map(|(_, at)| *at).max();
    if let Some(at) = latest.map(|at| at.min(state.now)) {
        // Work in an agent's own worktree is that agent's activity, whatever tool did it.
        if let Some(worker) = edit.checkout.worker.filter(|_| edit.author.is_none()) {
            workers::stir(state, worker, at)?;
        }
        let writer = edit.author.or(edit.checkout.worker);
        for held in claims::covering(state, edit.path)? {
            let (claim, reader) = (&held.claim, held.holder.id);
            if claim.terms.mode == Mode::Read
                && claim.precedes(at, state.now)
                && writer != Some(reader)
                && edit.work_in(&claim.scope).iter().any(|(_, marks)| !marks.is_empty())
            {
                let symbol = claim.scope.symbol.as_ref().map(|_| claim.scope.to_string());
                let what = symbol.as_deref().unwrap_or(edit.path);
                let news = format!("`{what}` changed in {}", edit.checkout.label());
                notices::tell(state, reader, NoticeKind::Changed, what, news)?;
            }
        }
    }
    assignment_violations::judge(state, edit)?;
    claim_violations::judge(state, edit)
}

fn remove(state: &mut State, change: &Change) -> Result<()> {
    let id = change.id();
    state.delete_by_id::<Content>(&id)?;
    state.delete_by_id::<StoredRevision>(&id)?;
    state.delete_by_id::<History>(&id)?;
    state.delete(change)?;
    renew_summary_version(state, change.checkout, Time(0))
}

/// Returns whether an editor has ended that may have left unsaved text in a summary.
pub fn has_orphans(state: &State) -> Result<bool> {
    Ok(state
        .find::<EditorWithBuffers>(Filter::All)?
        .iter()
        .any(|open| state.has_ended(&open.editor)))
}

pub fn forget_long_shelved(state: &mut State) -> Result<()> {
    for shelved in state.find::<Shelved>(Filter::All)? {
        if retention::is_old(shelved.at, state.now) {
            state.delete(&shelved)?;
        }
    }
    Ok(())
}

/// Forgets the editors that have ended. Returns the checkouts to scan again.
pub fn tidy(state: &mut State) -> Result<Vec<Checkout>> {
    let mut stale = Vec::new();
    for open in state.find::<EditorWithBuffers>(Filter::All)? {
        if state.has_ended(&open.editor) {
            state.delete(&open)?;
            stale.extend(state.get(open.checkout)?);
        }
    }
    Ok(stale)
}

/// Drops what is known of a checkout that is gone.
pub fn forget(state: &mut State, checkout: CheckoutId) -> Result<()> {
    shelve_all(state, checkout)?;
    state.owned_by::<Shelved>(checkout)?.iter().try_for_each(|shelved| state.delete(shelved))
}

/// Empties the summary of a checkout that may come back, as one does that is being moved. Its work
/// is then not new.
pub fn shelve_all(state: &mut State, checkout: CheckoutId) -> Result<()> {
    for change in state.owned_by::<Change>(checkout)? {
        shelve(state, &change)?;
    }
    for open in state.owned_by::<ClaimViolation>(checkout)? {
        Violation::InClaim(open).close(state, "went with its checkout")?;
    }
    state
        .owned_by::<AssignmentViolation>(checkout)?
        .iter()
        .try_for_each(|violation| state.delete(violation))?;
    state.delete_by_id::<BaseChanges>(checkout)?;
    state.delete_by_id::<SummaryVersion>(checkout)
}
