//! Where git would stop, merging two checkouts' changes: the facts behind ACC106.

use std::ops::Range as Span;

use crate::changes::rules::changes::ChangeStatus;
use crate::changes::rules::renames;
use crate::changes::rules::side::{ChangedFile, Side};
use crate::common::diagnostics::{MAX_PLACES, Range};
use crate::common::error::Result;
use crate::common::lines::{Lines, follow, touches};
use crate::common::{merge, scope};
use crate::conflicts::rules::conflict::{Conflict, ConflictKind, ConflictPlace, ConflictSide};
use crate::ledger::rules::records::State;

/// Returns the conflicts at which git would stop.
pub fn between(state: &State, a: &Side, b: &Side) -> Result<Vec<Conflict>> {
    let mut found = Vec::new();
    for (ours, theirs) in
        a.files.values().filter_map(|ours| Some((ours.as_ref(), b.get(ours.path())?)))
    {
        found.extend(same_path(state, [(a, ours), (b, theirs)])?);
    }
    for (one, other) in [(a, b), (b, a)] {
        for added in other.having(ChangeStatus::Added) {
            found.extend(displaced(state, one, (other, added))?);
        }
    }
    let mut ids = std::collections::BTreeSet::new();
    found.retain(|conflict| ids.insert(conflict.id()));
    Ok(found)
}

fn same_path(state: &State, mut both: [(&Side, &ChangedFile); 2]) -> Result<Option<Conflict>> {
    both.sort_by_key(|(_, file)| !file.is_deleted());
    let [(a, ours), (b, theirs)] = both;
    let base = ours.ancestor(state, theirs)?;
    match (ours.is_deleted(), theirs.is_deleted()) {
        (true, true) => {
            match (renames::target(state, a, ours)?, renames::target(state, b, theirs)?) {
                (Some(ours), Some(theirs)) if ours.path() == theirs.path() => {
                    contents(state, base, [ours, theirs])
                }
                (Some(ours), Some(theirs)) => {
                    Ok(Some(whole(ConflictKind::BothRenamed, [ours, theirs])))
                }
                (Some(moved), None) => Ok(Some(whole(ConflictKind::RenameDelete, [moved, theirs]))),
                (None, Some(moved)) => Ok(Some(whole(ConflictKind::RenameDelete, [moved, ours]))),
                (None, None) => Ok(None),
            }
        }
        (true, false) if a.includes(state, theirs)? || b.includes(state, ours)? => Ok(None),
        (true, false) => match renames::target(state, a, ours)? {
            Some(moved) => contents(state, base, [moved, theirs]),
            None => {
                let edited = theirs.change.hunks.iter().map(|hunk| hunk.new.clone());
                let sides = [side_of(ours, []), side_of(theirs, edited)];
                Ok(Some(Conflict { kind: ConflictKind::DeleteModify, sides }))
            }
        },
        _ if ours.change.status == ChangeStatus::Added && *base == Lines::default() => {
            // If both moved one file here, they are merged from that file.
            for gone in a
                .having(ChangeStatus::Deleted)
                .filter(|gone| b.get(gone.path()).is_some_and(ChangedFile::is_deleted))
            {
                if renames::target(state, a, gone)?.is_some_and(|moved| moved.path() == ours.path())
                    && renames::target(state, b, gone)?
                        .is_some_and(|moved| moved.path() == ours.path())
                {
                    return Ok(None);
                }
            }
            let found = contents(state, base, [ours, theirs])?;
            Ok(found.map(|conflict| Conflict { kind: ConflictKind::BothAdded, ..conflict }))
        }
        _ => contents(state, base, [ours, theirs]),
    }
}

fn contents(state: &State, base: &Lines, files: [&ChangedFile; 2]) -> Result<Option<Conflict>> {
    let [ours, theirs] = [files[0].content(state)?, files[1].content(state)?];
    // Endings are known against the base alone, and not against a later commit that both have.
    let is_shared = files[0].shared_version(state, files[1])?.is_some();
    let endings = [(files[0], ours), (files[1], theirs)].map(|(file, content)| {
        let known = content.endings.iter().filter(|_| !is_shared);
        Vec::from_iter(known.map(|lines| follow(&file.change.hunks, lines)))
    });
    let versions = [&ours.lines.altered(&endings[0]), &theirs.lines.altered(&endings[1])];
    let Err(mut clashes) = merge::merge(base, versions) else { return Ok(None) };
    // Where the two left the base at different commits, what the base did in between is neither's.
    if ours.base != theirs.base {
        // A machine that is switched off cannot say that its work has landed.
        if ours.is_within(&theirs.base) || theirs.is_within(&ours.base) {
            return Ok(None);
        }
        let is_own = |side: usize, lines: &Span<u32>| {
            let edited = files[side].change.hunks.iter().map(|hunk| &hunk.new);
            edited.chain(&endings[side]).any(|own| touches(own, lines))
        };
        clashes.retain(|[ours, theirs]| is_own(0, ours) && is_own(1, theirs));
    }
    let sides =
        [0, 1].map(|side| side_of(files[side], clashes.iter().map(|clash| clash[side].clone())));
    Ok((!clashes.is_empty()).then_some(Conflict { kind: ConflictKind::Content, sides }))
}

/// Returns whether `one` has left no place for a file that the other side added.
fn displaced(
    state: &State,
    one: &Side,
    (other, added): (&Side, &ChangedFile),
) -> Result<Option<Conflict>> {
    let is_file = |dir: &&str| {
        one.get(dir).is_some_and(|file| !file.is_deleted()) && other.get(dir).is_none()
    };
    if let Some(file) =
        scope::ancestors(added.path()).skip(1).find(is_file).and_then(|dir| one.get(dir))
    {
        return Ok(Some(whole(ConflictKind::FileDirectory, [file, added])));
    }
    let dir = scope::parent(added.path()).unwrap_or(scope::ROOT);
    let moved =
        if one.get(added.path()).is_some() { None } else { renames::out_of(state, one, dir)? };
    Ok(moved.map(|moved| whole(ConflictKind::MovedDirectory, [moved, added])))
}

fn whole(kind: ConflictKind, files: [&ChangedFile; 2]) -> Conflict {
    Conflict { kind, sides: files.map(|file| side_of(file, [])) }
}

fn side_of(file: &ChangedFile, lines: impl IntoIterator<Item = Span<u32>>) -> ConflictSide {
    let place = |range| ConflictPlace { path: file.path().to_owned(), range };
    let lines = Vec::from_iter(lines);
    let hunks =
        file.change.hunks.iter().filter(|hunk| lines.iter().any(|it| touches(it, &hunk.new)));
    let origins = hunks.map(|hunk| hunk.old.start).collect();
    let mut places: Vec<ConflictPlace> = lines
        .into_iter()
        .take(MAX_PLACES)
        .map(|lines| place(Some(Range::of_lines(&lines))))
        .collect();
    if places.is_empty() {
        places.push(place(Some(Range::of_lines(&(0..1)))));
    }
    ConflictSide { origins, ..ConflictSide::in_checkout(file.change.checkout, places) }
}
