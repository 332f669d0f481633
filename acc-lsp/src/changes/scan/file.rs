//! From the versions of one changed file to what the ledger keeps of it.

use std::collections::{BTreeMap, BTreeSet};

use acc_analyzers::{Language, Outline, Revision};

use super::endings::Endings;
use super::history::Commit;
use super::status::{BlobIds, HistoryPosition};
use super::{MAX_BYTES, history};
use crate::changes::rules::changes::{ChangeStatus, ScannedFile};
use crate::common::error::Result;
use crate::common::layout::Layout;
use crate::common::lines::Lines;
use crate::common::merge;
use crate::common::time::Time;
use crate::git::disk;
use crate::git::{Blob, Git};

/// The file as the checkout or branch has it now.
pub(super) struct Current {
    /// The file's content, if it exists.
    pub(super) bytes: Option<Vec<u8>>,
    /// A time no earlier than the last thing done to it.
    pub(super) touched_at: Time,
}

pub(super) fn scan_file(
    path: &str,
    entry: &BlobIds,
    current: &Current,
    commits: &[Commit],
    versions: &Versions,
    position: &HistoryPosition,
) -> ScannedFile {
    let (base, exists) = (versions.lines(entry.base.as_deref()), current.bytes.is_some());
    let lines = Lines::of(current.bytes.as_deref().unwrap_or_default());
    let sides = [versions.bytes(entry.base.as_deref()), current.bytes.as_deref()];
    let endings = match sides {
        [Some(old), Some(new)] => versions.endings.changed(path, [(old, base), (new, &lines)]),
        _ => Vec::new(),
    };
    // The base may have taken the change, squashed or not, and gone further since.
    let has_landed = |tip: &Option<String>| {
        tip.is_some() == exists && merge::includes(base, versions.lines(tip.as_deref()), &lines)
    };
    let status = match (entry.base.is_some(), exists) {
        (false, false) => None,
        (true, true) if *base == lines && endings.is_empty() => None,
        _ if entry
            .tips
            .iter()
            .chain(versions.on_base.get(path).into_iter().flatten())
            .any(has_landed) =>
        {
            None
        }
        (false, true) => Some(ChangeStatus::Added),
        (true, true) => Some(ChangeStatus::Modified),
        (true, false) => Some(ChangeStatus::Deleted),
    };

    let mut made_at = BTreeMap::new();
    for commit in commits {
        // A commit is dated to the second, and its edits were made no later than the last write.
        let at = commit.latest.min(current.touched_at);
        for mark in
            versions.lines(commit.old.as_deref()).all_marks(versions.lines(commit.new.as_deref()))
        {
            match commit.made_here {
                true => made_at.insert(mark, at),
                false => made_at.remove(&mark),
            };
        }
    }
    let mut uncommitted = versions.lines(entry.head.as_deref()).all_marks(&lines);
    for incoming in incoming(path, entry, position) {
        uncommitted = &uncommitted - &base.all_marks(versions.lines(incoming.as_deref()));
    }
    made_at.extend(uncommitted.into_iter().map(|mark| (mark, current.touched_at)));

    let unchanged = ScannedFile {
        path: path.to_owned(),
        base: lines.clone(),
        lines,
        made_at,
        ..ScannedFile::default()
    };
    let Some(status) = status else { return unchanged };
    let version =
        |commit: &Commit| (commit.id.clone(), versions.lines(commit.new.as_deref()).clone());
    let widths = |bytes: &[u8]| {
        let lines = bytes.split_inclusive(|byte| *byte == b'\n');
        lines.map(|line| line.len().try_into().unwrap_or(u16::MAX)).collect()
    };
    let (revision, layout) = revision(path, sides).unzip();
    ScannedFile {
        status: Some(status),
        base: base.clone(),
        endings,
        revision,
        layout,
        history: commits.iter().map(version).collect(),
        widths: sides[0].xor(sides[1]).map(widths).unwrap_or_default(),
        ..unchanged
    }
}

/// Returns what the change does to the symbols, if every version can be read as source.
fn revision(path: &str, sides: [Option<&[u8]>; 2]) -> Option<(Revision, Layout)> {
    Language::of(path)?;
    let outline =
        |bytes: Option<&[u8]>| bytes.map_or(Some(None), |bytes| Outline::of(path, bytes).map(Some));
    let (base, new) = (outline(sides[0])?, outline(sides[1])?);
    let layout = new.as_ref().map(Layout::of).unwrap_or_default();
    Some((Revision::between(base.as_ref(), new.as_ref()), layout))
}

/// Returns the names of the versions that a pull or merge under way may have brought in.
fn incoming<'a>(
    path: &'a str,
    entry: &'a BlobIds,
    position: &'a HistoryPosition,
) -> impl Iterator<Item = Option<String>> + 'a {
    let others = position.incoming.iter().map(move |commit| Some(format!("{commit}:./{path}")));
    entry.tips.iter().cloned().chain(others)
}

/// Versions of files that git has, by the name they were asked for.
pub(super) struct Versions<'a> {
    endings: Endings<'a>,
    lines: BTreeMap<String, Lines>,
    /// What is read only of the versions at the fork and at the head.
    bytes: BTreeMap<String, Vec<u8>>,
    /// For each file, the versions that the base has passed through since the fork.
    on_base: BTreeMap<String, Vec<Option<String>>>,
    nothing: Lines,
}

impl<'a> Versions<'a> {
    pub(super) fn read(
        git: Git<'a>,
        position: &HistoryPosition,
        files: &[(&'a String, &BlobIds)],
        commits: &BTreeMap<String, Vec<Commit>>,
    ) -> Result<Self> {
        let ends = files.iter().flat_map(|(_, entry)| [&entry.base, &entry.head]);
        let ends: BTreeSet<&str> = ends.flatten().map(String::as_str).collect();
        let mut names: BTreeSet<String> = ends.iter().map(ToString::to_string).collect();
        for (path, entry) in files {
            names.extend(incoming(path, entry, position).flatten());
            let steps = commits.get(*path).into_iter().flatten();
            names.extend(steps.flat_map(|commit| [&commit.old, &commit.new]).flatten().cloned());
        }
        let endings = Endings::new(git, files.iter().map(|(path, _)| path.as_str()).collect());
        let (lines, bytes, on_base, nothing) = Default::default();
        let mut versions = Self { endings, lines, bytes, on_base, nothing };
        let contested =
            files.iter().filter(|(_, entry)| entry.base != entry.head && !entry.tips.is_empty());
        for span in &position.spans {
            for (path, steps) in history::within(
                git,
                span,
                contested.clone().map(|(path, _)| path.as_str()).collect(),
            )? {
                names.extend(steps.iter().filter_map(|commit| commit.new.clone()));
                versions
                    .on_base
                    .entry(path)
                    .or_default()
                    .extend(steps.into_iter().map(|commit| commit.new));
            }
        }
        git.blobs(&Vec::from_iter(names), MAX_BYTES, |name, blob| {
            let bytes = match blob {
                Blob::Missing => return,
                Blob::Huge(id) => disk::unread(&id),
                Blob::Bytes(bytes) => bytes,
            };
            versions.lines.insert(name.to_owned(), Lines::of(&bytes));
            if ends.contains(name) {
                versions.bytes.insert(name.to_owned(), bytes);
            }
        })?;
        Ok(versions)
    }

    /// Returns the lines of a version, of which one that does not exist has none.
    fn lines(&self, name: Option<&str>) -> &Lines {
        name.and_then(|name| self.lines.get(name)).unwrap_or(&self.nothing)
    }

    pub(super) fn bytes(&self, name: Option<&str>) -> Option<&[u8]> {
        self.bytes.get(name?).map(Vec::as_slice)
    }
}
