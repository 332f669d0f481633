//! A directory's files as a tree, through an index of our own. This alone decides which files that
//! nobody has committed count as work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Difference, Repo, finish, split};
use crate::common::error::Result;
use crate::common::scope;
use crate::git::location::COPY_MARK;

/// Among more new files than this, none is tried for a moved one.
const MAX_MOVED: usize = 1000;

/// What to take from a directory.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub top: &'a Path,
    /// An index that knows the dates of most files, and which of them git is told to pass over.
    pub index: &'a Path,
    /// The commit whose files are tracked.
    pub head: &'a str,
    /// In a shared checkout, the only paths that are looked at. The rest stay as `head` has them.
    pub only: Option<&'a [String]>,
    /// The paths outside which a new file is left out.
    pub scopes: Option<&'a [String]>,
    /// The commits whose ignore rules apply besides those of the directory and of the main checkout.
    pub rules: &'a [&'a str],
    /// With a base, those rules also apply to the files that `head` has added since it left that.
    pub base: Option<&'a str>,
}

pub struct Snapshot {
    pub tree: String,
    /// The new files that are not in `tree`, although the directory's own rules do not ignore them.
    pub left_out: Vec<String>,
    /// The files of `head` that are dropped, since only replaced ignore rules let them be committed.
    pub dropped: BTreeSet<String>,
    /// The files whose content on disk is in `tree`.
    pub taken: BTreeSet<String>,
}

impl Repo {
    pub fn snapshot(&self, selection: Selection) -> Result<Snapshot> {
        let Selection { top, head, only, scopes, rules, base, .. } = selection;
        let index = self.draft(top, selection.index)?;
        index.run(&["read-tree", "--reset", head])?;
        let everything = [scope::ROOT.to_owned()];
        let only = only.unwrap_or(&everything);
        let tracked = index.list(&["ls-files"], only)?;
        // Git refuses a path under which it tracks nothing.
        let mut known = only.to_vec();
        known.retain(|dir| tracked.iter().any(|path| scope::contains(dir, path)));
        index.on_paths(&["add", "--update", "--sparse"], &known)?;

        let skip = format!("--exclude={COPY_MARK}");
        let untracked = index.list(&["ls-files", "--others", "--exclude-standard", &skip], only)?;
        // A repository of its own is listed as its directory, and a tree cannot hold it.
        let (mut new, mut left_out): (Vec<_>, Vec<_>) = untracked.into_iter().partition(|path| {
            !path.ends_with('/') && scopes.is_none_or(|scopes| scope::any_contains(scopes, path))
        });
        let moved = index.moved_among(head, &left_out)?;
        new.extend(left_out.extract_if(.., |path| moved.contains(path)));
        let changed = base.filter(|base| *base != head).map(|it| self.differences_since(it, head));
        let added = changed.transpose()?.into_iter().flatten().filter(|it| it.old.is_none());
        let mut committed: Vec<String> = added.map(|difference| difference.path).collect();
        let ignored = self.ignored(top, rules, new.iter().chain(&committed))?;
        left_out.extend(new.extract_if(.., |path| ignored.contains(path)));
        // What the directory's own rules ignore too was added by force.
        let forced = self.ignored_in(top, committed.iter().filter(|it| ignored.contains(*it)))?;
        committed.retain(|path| ignored.contains(path) && !forced.contains(path));
        index.update(&["--add", "--remove", "--replace"], &new)?;
        index.update(&["--force-remove"], &committed)?;

        let listed = index.list(&["ls-files", "-v"], only)?;
        let taken = listed.iter().filter_map(|line| line.strip_prefix("H ")).map(String::from);
        Ok(Snapshot {
            tree: index.run(&["write-tree"])?,
            left_out,
            dropped: BTreeSet::from_iter(committed),
            taken: taken.collect(),
        })
    }

    /// Returns `tree` with `paths` as the commit `source` has them.
    pub fn with_paths_of(&self, tree: &str, source: &str, paths: &[String]) -> Result<String> {
        let index = self.draft(&self.top, Path::new(""))?;
        index.run(&["read-tree", tree])?;
        let mut differences = self.differences(source, tree)?;
        differences.retain(|it| paths.contains(&it.path));
        let entries = Vec::from_iter(differences.iter().map(Difference::old_entry));
        index.feed(&["update-index", "--replace", "-z", "--index-info"], &entries)?;
        index.run(&["write-tree"])
    }

    /// Returns a scratch index for the files in `top`, which starts as a copy of `seed` if that exists.
    pub fn draft<'a>(&'a self, top: &'a Path, seed: &Path) -> Result<ScratchIndex<'a>> {
        let dir = self.private_dir()?;
        let file = dir.path().join("index");
        if copy_index(seed, &file).is_err() {
            let _ = fs::remove_file(&file);
        }
        Ok(ScratchIndex { repo: self, top, file, _dir: dir })
    }
}

pub struct ScratchIndex<'a> {
    repo: &'a Repo,
    top: &'a Path,
    file: PathBuf,
    _dir: tempfile::TempDir,
}

impl ScratchIndex<'_> {
    pub fn run(&self, args: &[&str]) -> Result<String> {
        finish(self.repo.on(self.top, &self.file, args), None)
    }

    /// Runs a command on some paths. With none it runs nothing, where git would take all.
    fn on_paths(&self, args: &[&str], paths: &[String]) -> Result<String> {
        if paths.is_empty() {
            return Ok(String::new());
        }
        let paths = Vec::from_iter(paths.iter().map(String::as_str));
        self.run(&[args, &["--"], &paths].concat())
    }

    fn list(&self, args: &[&str], paths: &[String]) -> Result<Vec<String>> {
        Ok(split(&self.on_paths(&[args, &["-z"]].concat(), paths)?))
    }

    /// Returns those of the untracked `paths` that are files of `head` under another name.
    fn moved_among(&self, head: &str, paths: &[String]) -> Result<BTreeSet<String>> {
        let files = Vec::from_iter(paths.iter().filter(|path| !path.ends_with('/')).cloned());
        let deleted = ["diff-index", "--cached", "--name-only", "--diff-filter=D", head];
        if files.is_empty() || files.len() > MAX_MOVED || self.run(&deleted)?.is_empty() {
            return Ok(BTreeSet::new());
        }
        // This stores none of their content.
        let probe = self.repo.draft(self.top, &self.file)?;
        probe.on_paths(&["add", "--intent-to-add", "--sparse"], &files)?;
        let renamed = ["diff-index", "--name-only", "-z", "-M", "--diff-filter=R", head];
        Ok(BTreeSet::from_iter(split(&probe.run(&renamed)?)))
    }

    /// Runs `update-index` with `options` on each of `paths`.
    pub fn update(&self, options: &[&str], paths: &[String]) -> Result<()> {
        self.feed(&[&["update-index"], options, &["-z", "--stdin"]].concat(), paths)
    }

    pub fn feed(&self, args: &[&str], lines: &[String]) -> Result<()> {
        crate::git::repo::feed(self.repo.on(self.top, &self.file, args), lines).map(drop)
    }

    /// Returns the mode and id of each file. An unmerged one has its stage after them.
    pub fn entries(&self) -> Result<BTreeMap<String, String>> {
        let listed = self.run(&["ls-files", "--stage", "-z"])?;
        let entries = listed.split('\0').filter_map(|line| line.split_once('\t'));
        Ok(entries
            .map(|(entry, path)| (path.into(), entry.strip_suffix(" 0").unwrap_or(entry).into()))
            .collect())
    }
}

/// Git trusts an entry only if it is older than the index, so the copy keeps that date.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let written = fs::metadata(from)?.modified()?;
    fs::copy(from, to)?;
    fs::File::options().write(true).open(to)?.set_modified(written)
}
