//! Finds what a checkout has changed, whatever tool wrote it. It takes no git lock and writes
//! nothing.

mod crowds;
mod endings;
pub mod file;
mod history;
mod sides;
pub mod staged;
mod status;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;

use self::file::{Current, Versions, scan_file};
use self::history::Commit;
pub use self::sides::sides;
pub use self::status::Base;
use self::status::{BlobIds, HistoryPosition};
use super::rules::changes::{ChangeStatus, Code, ScannedFile, Span};
use crate::changes::rules::changes::ParsedFile;
use crate::claims::rules::checkouts::MAIN;
use crate::common::error::Result;
use crate::common::scope;
use crate::common::time::Time;
use crate::git::Git;
pub use crate::git::disk::{MAX_BYTES, committed_lines, lines};
use crate::git::disk::{OnDisk, is_busy};
use crate::git::location::{RepoLocation, Worktree};
use crate::platform;

/// How many files have their versions in memory at once.
const BATCH: usize = 500;

/// The files of a checkout that the ledger knows, with the stamp of the last scan of each.
/// They are scanned even if git finds them unchanged.
pub type KnownStamps = BTreeMap<String, String>;

pub struct Scan {
    /// The files that differ from what is known.
    pub scanned_files: Vec<ScannedFile>,
    /// The files that the base has changed since the checkout left it, and the commits in which it
    /// did, if all of it was scanned.
    pub behind: Option<(Vec<String>, Vec<Span>)>,
    /// Why some of its changes are missing.
    pub gap: Option<String>,
}

/// How much of a checkout to scan.
#[derive(Clone, Copy)]
pub enum ScanRange<'a> {
    Whole,
    /// What lies at or below these paths.
    Within(&'a [String]),
    /// Files that an agent has just written. They count even if git was told to overlook them.
    Written(&'a [String]),
}

impl<'a> ScanRange<'a> {
    pub fn paths(self) -> Option<&'a [String]> {
        match self {
            Self::Whole => None,
            Self::Within(paths) | Self::Written(paths) => Some(paths),
        }
    }
}

/// Scans a checkout, unless git is at work there: what it holds then is nobody's change.
/// With `reads_code`, comments are told from code.
pub fn scan(
    location: &RepoLocation,
    tree: &Worktree,
    base: &Base,
    known: &KnownStamps,
    reach: ScanRange,
    reads_code: bool,
) -> Result<Option<Scan>> {
    let read_at = Time::from(SystemTime::now());
    let (git, root, within) = (Git::at(&tree.root), &tree.root, reach.paths());
    let is_asked =
        |path: &str| within.is_none_or(|dirs| dirs.iter().any(|dir| scope::contains(dir, path)));
    let (position, mut entries) = match &tree.git_dir {
        Some(git_dir) if is_busy(git_dir) => return Ok(None),
        Some(_)
            if let ScanRange::Written(paths) = reach
                && let Some(found) = status::written(git, root, base, paths)? =>
        {
            found
        }
        Some(_) => status::changed(git, &location.prefix, base, within)?,
        None => Default::default(),
    };
    entries.retain(|path, _| is_asked(path));
    // A crowded folder may fill a few files at a time.
    let arrived =
        entries.iter().filter(|(path, it)| it.base.is_none() && !known.contains_key(*path)).count();
    if matches!(reach, ScanRange::Within(_))
        && arrived > 0
        && known.len() + arrived > crowds::MAX_NEW_FILES
    {
        return scan(location, tree, base, known, ScanRange::Whole, reads_code);
    }
    let is_copy = tree.git_dir.is_none() && tree.name != MAIN;
    let gap =
        crowds::thin_out(&mut entries)
            .or(position
                .is_unrelated
                .then(|| "git finds no commit that it shares with the base".into()))
            .or(is_copy
                .then(|| "it is a copy, whose changes are read when they are integrated".into()));

    let unchanged = |path: &String| {
        let (lines, modified_at) = (lines(root, path), OnDisk::look(root, path).modified_at);
        ScannedFile {
            path: path.clone(),
            base: lines.clone(),
            lines,
            modified_at,
            read_at,
            ..ScannedFile::default()
        }
    };
    let gone = known.keys().filter(|path| is_asked(path) && !entries.contains_key(*path));
    let mut scanned_files: Vec<ScannedFile> = gone.map(unchanged).collect();

    let vanished = |path: &str| {
        let missing = scope::ancestors(path).skip(1).take_while(|dir| is_hollow(&root.join(dir)));
        missing.last().map(str::to_owned)
    };
    let stamp = |file: &OnDisk, path: &str, entry: &BlobIds| {
        let vanished = if file.exists { None } else { vanished(path) };
        format!("{}:{}:{}", entry.stamp(&position), file.stamp(), vanished.unwrap_or_default())
    };
    entries.retain(|path, entry| {
        known.get(path) != Some(&stamp(&OnDisk::look(root, path), path, entry))
    });
    scanned_files.extend(scan_files(
        git,
        &position,
        &entries,
        |path, entry, commits, versions| {
            let file = OnDisk::look(root, path);
            let (stamp, bytes) = (stamp(&file, path, entry), file.bytes());
            // Asked again, since the file may have been written between the first asking and the reading.
            let modified_at = OnDisk::look(root, path).modified_at;
            // A file that was moved here keeps the date of its last write.
            let moved_at = platform::moved_at(&file.path).filter(|_| entry.base.is_none());
            let current = Current {
                bytes,
                touched_at: modified_at.max(moved_at.map(Time::from).unwrap_or_default()),
            };
            let seen = scan_file(path, entry, &current, commits, versions, &position);
            let vanished =
                if seen.status == Some(ChangeStatus::Deleted) { vanished(path) } else { None };
            let sides = [versions.bytes(entry.base.as_deref()), current.bytes.as_deref()];
            let code = sides.map(|bytes| {
                reads_code.then(|| Code::of(path, bytes.unwrap_or_default())).flatten()
            });
            ScannedFile { code, vanished, modified_at, stamp, read_at, ..seen }
        },
    )?);

    let has_moved = |git_dir: &Path| {
        is_busy(git_dir)
            || (!scanned_files.is_empty()
                && git.line(["rev-parse", "-q", "--verify", "HEAD"]) != position.head)
    };
    let is_sound = !tree.git_dir.as_deref().is_some_and(has_moved);
    Ok(is_sound.then(|| Scan {
        scanned_files,
        gap,
        behind: within.is_none().then_some((position.behind, position.spans)),
    }))
}

/// Returns whether a directory is gone or holds no file, which is all one to git.
fn is_hollow(dir: &Path) -> bool {
    let is_empty = |entry: std::fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_hollow(&entry.path())
    };
    dir.read_dir().into_iter().flatten().flatten().all(is_empty)
}

/// Scans a branch that no checkout has, if the branch exists.
pub fn scan_branch(
    location: &RepoLocation,
    branch: &str,
    base: &Base,
    known: &KnownStamps,
) -> Result<Option<Vec<ScannedFile>>> {
    let (git, read_at) = (Git::at(&location.main_root), Time::from(SystemTime::now()));
    let Some((position, mut entries)) = status::on_branch(git, branch, base)? else {
        return Ok(None);
    };
    let gone = known.keys().filter(|path| !entries.contains_key(*path));
    let mut scanned_files: Vec<ScannedFile> = gone
        .map(|path| ScannedFile { path: path.clone(), read_at, ..ScannedFile::default() })
        .collect();
    entries.retain(|path, entry| known.get(path) != Some(&entry.stamp(&position)));
    scanned_files.extend(scan_files(
        git,
        &position,
        &entries,
        |path, entry, commits, versions| {
            let modified_at = commits.last().map(|commit| commit.latest).unwrap_or_default();
            let current = Current {
                bytes: versions.bytes(entry.head.as_deref()).map(Vec::from),
                touched_at: modified_at,
            };
            ScannedFile {
                modified_at,
                stamp: entry.stamp(&position),
                read_at,
                ..scan_file(path, entry, &current, commits, versions, &position)
            }
        },
    )?);
    Ok(Some(scanned_files))
}

fn scan_files(
    git: Git,
    position: &HistoryPosition,
    entries: &BTreeMap<String, BlobIds>,
    scan_file: impl Fn(&str, &BlobIds, &[Commit], &Versions) -> ScannedFile + Sync,
) -> Result<Vec<ScannedFile>> {
    let committed = entries.iter().filter(|(_, entry)| entry.base != entry.head);
    let commits = history::of(git, position, committed.map(|(path, _)| path.as_str()).collect())?;
    let mut scanned_files = Vec::new();
    for batch in Vec::from_iter(entries).chunks(BATCH) {
        let versions = Versions::read(git, position, batch, &commits)?;
        scanned_files.par_extend(batch.par_iter().map(|(path, entry)| {
            scan_file(path, entry, commits.get(*path).map_or(&[][..], Vec::as_slice), &versions)
        }));
    }
    Ok(scanned_files)
}

/// Returns a file on disk with its symbols.
pub fn version(root: &Path, path: &str) -> ParsedFile {
    ParsedFile::of(path, &OnDisk::look(root, path).bytes().unwrap_or_default())
}
