//! Finds what a checkout has changed, whatever tool wrote it. It takes no git lock and writes
//! nothing.

mod history;
pub mod staged;
mod status;

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use self::history::Commit;
pub use self::status::Base;
use self::status::{Entry, Position};
use super::git::{Blob, Git};
use super::site::{Site, Tree};
use super::{files, platform};
use crate::rules::changes::{Sighting, Status};
use crate::rules::error::Result;
use crate::rules::lines::Lines;
use crate::rules::time::Time;

/// A larger file is followed as a whole, not by its lines.
pub const MAX_BYTES: u64 = 4 << 20;

/// The files of a checkout that the ledger knows, with the stamp of the last look at each.
/// They are looked at even if git finds them unchanged.
pub type Known = BTreeMap<String, String>;

/// Sightings of the files that differ from what is known, at or below `within` if given.
/// `None` while git is at work in the checkout: what it holds then is nobody's change.
pub fn survey(
    site: &Site,
    tree: &Tree,
    base: &Base,
    known: &Known,
    within: Option<&[String]>,
) -> Result<Option<Vec<Sighting>>> {
    let read_at = Time::from(SystemTime::now());
    let git = Git::at(&tree.root);
    let is_asked = |path: &str| {
        within.is_none_or(|dirs| dirs.iter().any(|dir| crate::rules::scope::contains(dir, path)))
    };
    let (position, mut entries) = match &tree.git_dir {
        Some(git_dir) if is_busy(git_dir) => return Ok(None),
        Some(_) => status::changed(git, &site.prefix, base, within)?,
        None => Default::default(),
    };
    entries.retain(|path, _| is_asked(path));

    let mut sightings = Vec::new();
    for path in known.keys().filter(|path| is_asked(path) && !entries.contains_key(*path)) {
        let file = OnDisk::look(&tree.root, path);
        let lines = file.lines();
        let (base, made_at, stamp) = (lines.clone(), BTreeMap::new(), String::new());
        let (path, modified_at) = (path.clone(), file.modified_at);
        sightings.push(Sighting {
            path,
            status: None,
            base,
            lines,
            made_at,
            modified_at,
            stamp,
            read_at,
        });
    }

    let stale: Vec<(String, Entry, OnDisk)> = entries
        .into_iter()
        .map(|(path, entry)| (OnDisk::look(&tree.root, &path), path, entry))
        .filter(|(file, path, entry)| known.get(path) != Some(&file.stamp(entry)))
        .map(|(file, path, entry)| (path, entry, file))
        .collect();
    let committed = stale.iter().filter(|(_, entry, _)| entry.base != entry.head);
    let commits = history::of(git, &position, committed.map(|(path, ..)| path.as_str()).collect())?;
    let versions = Versions::read(git, &position, &stale, &commits)?;
    for (path, entry, file) in stale {
        let commits = commits.get(&path).map_or(&[][..], Vec::as_slice);
        sightings.push(sight(path, &entry, &file, commits, &versions, &position, read_at));
    }

    let has_moved = |git_dir: &Path| {
        is_busy(git_dir)
            || (!sightings.is_empty()
                && git.line(["rev-parse", "-q", "--verify", "HEAD"]) != position.head)
    };
    Ok((!tree.git_dir.as_deref().is_some_and(has_moved)).then_some(sightings))
}

fn sight(
    path: String,
    entry: &Entry,
    file: &OnDisk,
    commits: &[Commit],
    versions: &Versions,
    position: &Position,
    read_at: Time,
) -> Sighting {
    let (base, lines) = (versions.get(entry.base.as_deref()), file.lines());
    // Asked again, since the file may have been written between the first look and the reading.
    let mut modified_at = OnDisk::at(file.path.clone()).modified_at;
    if entry.base.is_none() {
        // A file that was moved here keeps the date of its last write.
        modified_at =
            modified_at.max(platform::moved_at(&file.path).map(Time::from).unwrap_or_default());
    }
    let mut made_at = BTreeMap::new();
    for commit in commits {
        // A commit is dated to the second, and its edits were made no later than the last write.
        let at = commit.latest.min(modified_at);
        for mark in
            versions.get(commit.old.as_deref()).all_marks(versions.get(commit.new.as_deref()))
        {
            match commit.made_here {
                true => made_at.insert(mark, at),
                false => made_at.remove(&mark),
            };
        }
    }
    let mut uncommitted = versions.get(entry.head.as_deref()).all_marks(&lines);
    for tip in &position.incoming {
        uncommitted = &uncommitted - &base.all_marks(versions.get(Some(&at_commit(tip, &path))));
    }
    made_at.extend(uncommitted.into_iter().map(|mark| (mark, modified_at)));

    let landed = |tip: &String| {
        let name = at_commit(tip, &path);
        versions.0.contains_key(&name) == file.exists && *versions.get(Some(&name)) == lines
    };
    let status = match (entry.base.is_some(), file.exists) {
        (false, false) => None,
        (true, true) if *base == lines => None,
        _ if position.base_tips.iter().any(landed) => None,
        (false, true) => Some(Status::Added),
        (true, true) => Some(Status::Modified),
        (true, false) => Some(Status::Deleted),
    };
    let (base, stamp) = (if status.is_some() { base } else { &lines }.clone(), file.stamp(entry));
    Sighting { path, status, base, lines, made_at, modified_at, stamp, read_at }
}

/// A file as it is on disk; no lines if it is not there.
pub fn lines(root: &Path, path: &str) -> Lines {
    OnDisk::look(root, path).lines()
}

/// Those of `paths` that are as `HEAD` has them. Git is asked only about files that were last
/// written before something happened in it.
pub fn committed(tree: &Tree, mut paths: Vec<String>) -> Result<Vec<String>> {
    let Some(git_dir) = &tree.git_dir else { return Ok(Vec::new()) };
    let stirred = ["index", "logs/HEAD"].map(|name| OnDisk::look(git_dir, name));
    let stirred = stirred.iter().filter(|file| file.exists).map(|file| file.modified_at).max();
    paths.retain(|path| Some(OnDisk::look(&tree.root, path).modified_at) <= stirred);
    if paths.is_empty() || is_busy(git_dir) {
        return Ok(Vec::new());
    }
    let options = "status --porcelain -z --no-renames --untracked-files=all --ignored --";
    let status =
        Git::at(&tree.root).run(options.split(' ').chain(paths.iter().map(String::as_str)))?;
    // Git names them from the top of the working tree, which may lie above the root.
    let is_listed = |path: &str| {
        status
            .split('\0')
            .any(|line| line.strip_suffix(path).is_some_and(|rest| rest.ends_with([' ', '/'])))
    };
    paths.retain(|path| !is_listed(path));
    Ok(paths)
}

fn at_commit(commit: &str, path: &str) -> String {
    format!("{commit}:./{path}")
}

/// A rebase is under way, or a command holds the index. A lock that has aged was left by a crash.
fn is_busy(git_dir: &Path) -> bool {
    let age = |name| {
        fs::metadata(git_dir.join(name)).and_then(|lock| lock.modified()).ok()?.elapsed().ok()
    };
    ["rebase-merge", "rebase-apply", "BISECT_LOG"].iter().any(|name| git_dir.join(name).exists())
        || ["index.lock", "HEAD.lock"]
            .into_iter()
            .filter_map(age)
            .any(|age| age < Duration::from_secs(10))
}

/// Versions of files that git has, by the name they were asked for.
struct Versions(BTreeMap<String, Lines>, Lines);

impl Versions {
    fn read(
        git: Git,
        position: &Position,
        files: &[(String, Entry, OnDisk)],
        commits: &BTreeMap<String, Vec<Commit>>,
    ) -> Result<Self> {
        let mut names = Vec::new();
        for (path, entry, _) in files {
            names.extend([&entry.base, &entry.head].into_iter().flatten().cloned());
            names.extend(position.incoming.iter().map(|tip| at_commit(tip, path)));
            let steps = commits.get(path).into_iter().flatten();
            names.extend(steps.flat_map(|commit| [&commit.old, &commit.new]).flatten().cloned());
        }
        names.sort();
        names.dedup();
        let mut versions = BTreeMap::new();
        git.blobs(&names, MAX_BYTES, |name, blob| match blob {
            Blob::Missing => {}
            Blob::Huge(id) => drop(versions.insert(name.to_owned(), Lines::of(id.as_bytes()))),
            Blob::Bytes(bytes) => drop(versions.insert(name.to_owned(), Lines::of(&bytes))),
        })?;
        Ok(Self(versions, Lines::default()))
    }

    /// A version that does not exist has no lines.
    fn get(&self, name: Option<&str>) -> &Lines {
        name.and_then(|name| self.0.get(name)).unwrap_or(&self.1)
    }
}

struct OnDisk {
    path: PathBuf,
    exists: bool,
    size: u64,
    /// For a deleted file, that of the nearest directory left.
    modified_at: Time,
}

impl OnDisk {
    fn look(root: &Path, path: &str) -> Self {
        Self::at(root.join(path))
    }

    fn at(path: PathBuf) -> Self {
        let own = path.symlink_metadata().ok().filter(|found| !found.is_dir());
        let nearest = own.clone().or_else(|| path.ancestors().find_map(|dir| dir.metadata().ok()));
        let modified_at =
            nearest.and_then(|found| found.modified().ok()).map(Time::from).unwrap_or_default();
        Self { exists: own.is_some(), size: own.map_or(0, |found| found.len()), modified_at, path }
    }

    fn stamp(&self, entry: &Entry) -> String {
        let modified = if self.exists { self.modified_at.0 } else { 0 };
        let ids = [&entry.base, &entry.head].map(|id| id.as_deref().map_or("", |id| &id[..12]));
        format!("{}:{}:{}:{modified}", ids[0], ids[1], self.size)
    }

    /// As git sees it: a link is its target's name, and is not followed.
    fn lines(&self) -> Lines {
        if let Ok(target) = fs::read_link(&self.path) {
            return Lines::of(target.as_os_str().as_encoded_bytes());
        }
        match files::read(&self.path, MAX_BYTES) {
            Ok(bytes) => Lines::of(&bytes),
            Err(error) if !self.exists || error.kind() == ErrorKind::NotFound => Lines::default(),
            Err(_) => Lines::of(format!("{} {}", self.size, self.modified_at.0).as_bytes()),
        }
    }
}
