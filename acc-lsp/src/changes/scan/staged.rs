//! The commit that git is about to make, and the history that may have brought its changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::MAX_BYTES;
use super::history::MAX_COMMITS_PER_FILE;
use super::status::{MAX_PATHSPECS, RawChange, raw_steps};
use crate::changes::rules::guard::{FileWork, GitVersion, Staged};
use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::git::{Blob, Git};

const RAW: [&str; 6] =
    ["--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=none"];

/// What some commits did, by path.
pub type Works = BTreeMap<String, FileWork>;

pub fn commit_of(git: Git, name: &str) -> Option<String> {
    git.line(["rev-parse", "-q", "--verify", name])
}

/// Returns the changes from `HEAD` to the index, with no text yet. For `commit -a` and
/// `commit PATH`, git prepares the commit in another `index`.
pub fn files(git: Git, index: Option<&Path>) -> Result<Vec<Staged>> {
    let empty_tree = || git.run(["hash-object", "-t", "tree", "--stdin"]);
    let parent = commit_of(git, "HEAD").map_or_else(empty_tree, Ok)?;
    let mut command = git.command(["diff-index", "--cached", "--ita-invisible-in-index"]);
    command.args(RAW).args(["--diff-filter=u", parent.trim(), "--"]);
    command.envs(index.map(|index| ("GIT_INDEX_FILE", index)));
    let staged = |RawChange { path, old, new }| {
        let (old_text, new_text) = Default::default();
        Staged { path: String::from(path), old, new, old_text, new_text }
    };
    Ok(raw_steps(&git.output(command)?).into_iter().map(staged).collect())
}

pub fn read_texts(git: Git, files: &mut [&mut Staged]) -> Result<()> {
    let mut texts = BTreeMap::new();
    let versions = files.iter().flat_map(|file| [&file.old, &file.new]);
    read(git, versions, |id, text| drop(texts.insert(id.to_owned(), text)))?;
    let text = |version: &Option<GitVersion>| {
        version.as_ref().and_then(|version| texts.get(&version.id)).cloned().unwrap_or_default()
    };
    for file in files {
        (file.old_text, file.new_text) = (text(&file.old), text(&file.new));
    }
    Ok(())
}

/// Questions about what commits did to a few files.
pub struct CommitHistory<'a> {
    pub git: Git<'a>,
    pub paths: BTreeSet<&'a str>,
}

impl CommitHistory<'_> {
    /// Returns what a merge, a squash or a cherry-pick from `tip` can bring to `head`.
    pub fn brought(&self, tip: &str, head: Option<&str>) -> Result<Works> {
        let not_head = head.map(|head| format!("^{head}"));
        let options =
            "log --no-merges --full-history --root --no-follow --max-count=2000 --format=";
        let log = self.raw(options.split(' ').chain([tip]).chain(not_head.as_deref()))?;
        let whole = match head.and_then(|head| self.fork(tip, &[head])) {
            Some(fork) => self.raw(["diff-tree", "-r", &fork, tip])?,
            None => String::new(),
        };
        self.works(&(whole + &log))
    }

    /// Returns the last commit that `tip` shares with any of `others`.
    pub fn fork(&self, tip: &str, others: &[impl AsRef<str>]) -> Option<String> {
        self.git.line(["merge-base", tip].into_iter().chain(others.iter().map(AsRef::as_ref)))
    }

    pub fn between(&self, from: &str, to: &str) -> Result<Works> {
        self.works(&self.raw(["diff-tree", "-r", from, to])?)
    }

    fn raw<'a>(&'a self, command: impl IntoIterator<Item = &'a str>) -> Result<String> {
        let named = self.paths.iter().copied().filter(|_| self.paths.len() <= MAX_PATHSPECS);
        self.git.run(command.into_iter().chain(RAW).chain(["--"]).chain(named))
    }

    fn works(&self, raw: &str) -> Result<Works> {
        let mut by_path = BTreeMap::<&str, Vec<RawChange>>::new();
        for step in raw_steps(raw).into_iter().filter(|step| self.paths.contains(step.path)) {
            by_path.entry(step.path).or_default().push(step);
        }
        by_path.values_mut().for_each(|steps| steps.truncate(MAX_COMMITS_PER_FILE));
        let (mut lines, none) = (BTreeMap::new(), Lines::default());
        let versions = by_path.values().flatten().flat_map(|step| [&step.old, &step.new]);
        read(self.git, versions, |id, text| drop(lines.insert(id.to_owned(), Lines::of(&text))))?;
        let lines_of = |version: &Option<GitVersion>| {
            version.as_ref().and_then(|version| lines.get(&version.id)).unwrap_or(&none)
        };
        let mut works = Works::new();
        for RawChange { path, old, new } in by_path.into_values().flatten() {
            let work = works.entry(path.to_owned()).or_default();
            work.marks.extend(lines_of(&old).all_marks(lines_of(&new)));
            work.versions.insert(new);
        }
        Ok(works)
    }
}

/// Gives `each` the id and the text of every version. The id stands in for a text that cannot be
/// had.
fn read<'a>(
    git: Git,
    versions: impl Iterator<Item = &'a Option<GitVersion>>,
    mut each: impl FnMut(&str, Vec<u8>),
) -> Result<()> {
    let ids: BTreeSet<String> = versions.flatten().map(|version| version.id.clone()).collect();
    git.blobs(&Vec::from_iter(ids), MAX_BYTES, |id, blob| match blob {
        Blob::Bytes(bytes) => each(id, bytes),
        Blob::Huge(_) | Blob::Missing => each(id, id.into()),
    })
}
