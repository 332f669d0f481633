//! Sorts all that a worker has written into its work, commits that are kept, and files that are
//! kept. Its work is what differs from its place as that was after `prepare`.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::listing::FileStamps;
use super::reflog::{Reflog, ReflogPosition};
use super::{Isolation, listing};
use crate::claims::rules::jobs;
use crate::claims::rules::jobs::{Job, JobWorkspace};
use crate::common::error::{Error, Result};
use crate::common::{scope, text};
use crate::config::isolation::IsolationMode;
use crate::git::location::COPY_MARK;
use crate::git::repo;
use crate::git::repo::{Merged, Selection, Snapshot, inside};
use crate::platform;
use crate::platform::files;

/// What a place holds.
pub struct Collected {
    /// The worker's changes on top of where it started, unless they cannot be told from others'.
    pub work: Option<String>,
    /// Why that is not the worker's whole and finished work.
    pub objection: Option<String>,
    /// Reaches the work and every other commit of the worker's.
    pub saved: String,
    /// The files that it has written and that no commit is to hold, from the top.
    pub left_out: Vec<String>,
    /// Whether it has written or removed any file in its scopes.
    pub has_written: bool,
    /// Whether git does not ignore all of `left_out`.
    pub has_strays: bool,
    /// The worker's own commits that `saved` reaches.
    tips: Vec<String>,
}

/// A place as its worker found it. Too large for the ledger, this is a file beside it.
#[derive(Default, Serialize, Deserialize)]
struct Start {
    files: FileStamps,
    reflog: ReflogPosition,
}

impl Isolation<'_> {
    /// Notes a place as its worker is about to find it, and returns the commit of its files. In a
    /// shared checkout that lacks what `leftover`, an attempt that was not integrated, has left there.
    pub fn note_start(&self, job: &Job, leftover: Option<&Job>) -> Result<String> {
        let (repo, place, top) = (self.repo, &job.place, Path::new(&job.place.top));
        let has_git = repo.git_dir_in(top).is_some();
        let reflog = has_git.then(|| ReflogPosition::now(top)).transpose()?.unwrap_or_default();
        // A worker with no task may come to claim anything.
        let paths =
            if job.task.is_some() { place.paths.clone() } else { vec![scope::ROOT.to_owned()] };
        let place = &JobWorkspace { paths, ..place.clone() };
        let start = Start { files: listing::list(top, place.artifacts.as_deref()), reflog };
        files::write(&self.start_file(place), &serde_json::json!(start).to_string())?;
        let tree = self.snapshot(place, &place.start, None, &[&place.start], None)?.tree;
        let ground = repo.collect(&place.start, &tree, "What was there before the worker")?;
        platform::outwait_file_clock(std::time::SystemTime::now());
        // Outside git, the start is the directory itself, and so has what was left.
        let Some(Job { place: before, ground: Some(unchanged), saved: Some(saved), work, .. }) =
            leftover.filter(|_| !repo.is_private)
        else {
            return Ok(ground);
        };
        match repo.apply(&ground, saved, work.as_ref().map_or(unchanged, |_| &before.start))? {
            Ok(tree) => repo.collect(&ground, &tree, "Without an earlier attempt"),
            Err(_) => Ok(ground),
        }
    }

    /// Reads a place without changing it. `ground` is what [`Self::note_start`] returned.
    pub fn collect(&self, job: &Job, ground: &str, base: &str, message: &str) -> Result<Collected> {
        let (repo, place, top) = (self.repo, &job.place, Path::new(&job.place.top));
        let (is_worktree, has_git) =
            (place.mode == IsolationMode::GitWorktree, repo.git_dir_in(top).is_some());
        let gone = |why| Err(Error::io(format!("read {}", top.display()), why));
        match place.mode.is_shared() {
            false if top.is_symlink() => return gone("it has become a link"),
            false if !top.exists() => return gone("it is gone"),
            false if is_worktree && !has_git => return gone("it is no longer a worktree"),
            _ => {}
        }
        let start = self.read_start(place)?;
        let head = has_git.then(|| inside(top, &["rev-parse", "--verify", "HEAD"])).transpose()?;
        let reflog = has_git.then(|| Reflog::since(top, &start.reflog)).transpose()?;
        let tracked = head.as_deref().filter(|_| is_worktree).unwrap_or(ground);
        let scopes = job.task.as_ref().map(|_| &place.paths[..]);
        let mut objections = Vec::from_iter(
            repo::unfinished(top)?.filter(|_| has_git).map(|it| format!("its checkout {it}")),
        );

        // The worker's commits stay under its work only if they build on where it started.
        let first = start.reflog.head.as_deref().unwrap_or(&place.start);
        let builds_on_start = head
            .as_ref()
            .is_none_or(|head| repo.is_ancestor(first, head) || repo.is_ancestor(base, head));
        if !builds_on_start && !reflog.as_ref().is_some_and(Reflog::has_only_commits) {
            objections.push(format!("its `HEAD` no longer builds on {first}, where it started"));
        }
        let has_commits = is_worktree && builds_on_start;
        let mut now =
            self.snapshot(place, tracked, scopes, &[base, ground], has_commits.then_some(base))?;
        let mut foreign = now.dropped.clone();
        foreign.extend(repo.differences(&place.start, ground)?.into_iter().map(|it| it.path));
        let work = match self.without_ground(job, ground, &mut now)? {
            Ok(tree) if has_commits => {
                Some(repo.fold(base, &repo.collect(tracked, &tree, message)?, &foreign, false)?)
            }
            Ok(tree) => Some(repo.collect(&place.start, &tree, message)?),
            Err(paths) => {
                let paths = text::list(paths);
                objections.push(format!(
                    "its changes to {paths} cannot be told from what was there uncommitted"
                ));
                None
            }
        };
        let whole = work.clone().map_or_else(|| repo.collect(ground, &now.tree, message), Ok)?;
        let marked = repo.with_markers(if work.is_some() { base } else { ground }, &whole)?;
        objections.extend(jobs::markers_objection(&marked));

        let mut tips = Vec::new();
        if is_worktree {
            let suspended = repo.git_dir_in(top).and_then(|dir| repo::suspended_branch(&dir));
            tips.extend(place.branch.iter().chain(&suspended).filter_map(|it| repo.tip_of(it)));
            tips.extend(head.clone());
        }
        let asides = reflog.map(|it| it.asides(repo)).transpose()?.unwrap_or_default();
        for mut aside in asides {
            let present = repo.collect(head.as_deref().unwrap_or(tracked), &now.tree, message)?;
            aside.untracked.retain(|path| top.join(path).symlink_metadata().is_err());
            let mut paths = [repo.missing_from(&present, &aside.commit)?, aside.untracked].concat();
            paths.retain(|it| is_worktree || scope::any_contains(&place.paths, it));
            paths.sort();
            paths.dedup();
            if !paths.is_empty() {
                let paths = text::list(paths);
                objections
                    .extend(aside.place.map(|place| format!("its work on {paths} is {place}")));
                tips.push(aside.commit);
            }
        }

        let listing = listing::list(top, place.artifacts.as_deref());
        let (left_out, nested) = self.leftovers(job, &start.files, &listing, &now)?;
        let strays = now.left_out.into_iter().filter(|path| !foreign.contains(path));
        let strays = Vec::from_iter(strays.map(|path| path.trim_end_matches('/').to_owned()));
        let has_strays = !strays.is_empty();
        // The listing has passed over any that lie in a cache.
        let unlisted =
            strays.into_iter().filter(|it| !listing.contains_key(it) && !top.join(it).is_dir());
        let left_out = left_out.into_iter().chain(unlisted).collect();
        objections.extend(nested);
        tips.sort();
        tips.dedup();
        let mut parents = vec![&*whole];
        parents
            .extend(tips.iter().map(String::as_str).filter(|tip| !repo.is_ancestor(tip, &whole)));
        let saved = match parents.len() {
            1 => whole.clone(),
            _ => repo.commit(&repo.tree_of(&whole)?, &parents, "Keep a worker's other commits")?,
        };
        let objection = objections.into_iter().reduce(|all, next| format!("{all}; {next}"));
        let is_its = |(path, _): &(&String, &String)| job.covers(path);
        let has_written = listing.iter().filter(is_its).ne(start.files.iter().filter(is_its));
        Ok(Collected { work, objection, saved, left_out, has_written, has_strays, tips })
    }

    /// Returns the tree of `now` without what was uncommitted in the place before its worker.
    fn without_ground(&self, job: &Job, ground: &str, now: &mut Snapshot) -> Result<Merged> {
        let (repo, start) = (self.repo, &job.place.start);
        let entangled = match repo.apply(start, ground, &now.tree)? {
            Err(paths) => paths,
            tree => return Ok(tree),
        };
        let was_there = repo.differences(start, ground)?;
        let is_new =
            |path: &String| was_there.iter().any(|it| it.path == *path && it.old.is_none());
        let (strays, rewritten): (Vec<_>, Vec<_>) =
            entangled.into_iter().partition(|path| is_new(path) && !job.covers(path));
        now.tree = repo.with_paths_of(&now.tree, ground, &strays)?;
        now.taken.retain(|path| !strays.contains(path));
        // In the other modes, the rest of such a file may be the user's.
        let is_all_its_own =
            matches!(job.place.mode, IsolationMode::GitWorktree | IsolationMode::Directory);
        let tree =
            repo.with_paths_of(ground, start, if is_all_its_own { &rewritten } else { &[] })?;
        repo.apply(start, &repo.commit(&tree, &[], "Ground")?, &now.tree)
    }

    /// Whether the commit `saved` holds all the commits and committed files that a place has `now`.
    pub fn is_saved(&self, now: &Collected, saved: &str) -> Result<bool> {
        Ok(self.repo.tree_of(&now.saved)? == self.repo.tree_of(saved)?
            && now.tips.iter().all(|tip| self.repo.is_ancestor(tip, saved)))
    }

    /// Returns the files that were written and are not in `now`, and an objection to each repository
    /// in the place that holds work which a commit of this one cannot.
    fn leftovers(
        &self,
        job: &Job,
        before: &FileStamps,
        after: &FileStamps,
        now: &Snapshot,
    ) -> Result<(Vec<String>, Vec<String>)> {
        let (place, top) = (&job.place, Path::new(&job.place.top));
        let written = after.iter().filter(|(path, stamp)| before.get(*path) != Some(stamp));
        let (mut left_out, mut submodules) = (BTreeSet::new(), BTreeSet::new());
        for (path, _) in written.filter(|(path, _)| !now.taken.contains(*path)) {
            let has_git = |dir: &&str| after.contains_key(&format!("{dir}/.git"));
            match scope::ancestors(path).filter(has_git).last() {
                Some(dir) if now.taken.contains(dir) => submodules.insert(dir),
                Some(dir) if !before.contains_key(&format!("{dir}/.git")) => left_out.insert(dir),
                // What changes in another checkout inside the shared one is not this worker's.
                Some(_) if place.mode.is_shared() && !job.covers(path) => false,
                _ if scope::file_name(path) == COPY_MARK => false,
                _ => {
                    (path != ".git" || self.repo.git_dir_in(top).is_none())
                        && left_out.insert(&**path)
                }
            };
        }
        let declared =
            inside(top, &["config", "-z", "--file=.gitmodules", "--get-regexp", "path$"]);
        let declared = declared.unwrap_or_default();
        if place.mode.is_shared() && self.repo.git_dir_in(top).is_some() {
            // A file that was written back to what git has holds nothing.
            let status =
                ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching"];
            let status = repo::split(&inside(top, &status)?);
            let dirty =
                BTreeSet::from_iter(status.iter().map(|line| line[3..].trim_end_matches('/')));
            left_out.retain(|path| {
                job.covers(path) || scope::ancestors(path).any(|it| dirty.contains(it))
            });
        }
        let mut nested: Vec<&str> = Vec::new();
        for dir in submodules {
            let published = ["for-each-ref", "--contains=HEAD", "refs/remotes", "refs/tags"];
            let moved =
                self.repo.differences(&place.start, &now.tree)?.iter().any(|it| it.path == dir);
            if (moved && !place.mode.is_shared() && inside(&top.join(dir), &published)?.is_empty())
                || !declared.contains(&format!("\n{dir}\0"))
                || !inside(&top.join(dir), &["status", "--porcelain"])?.is_empty()
            {
                nested.push(dir);
                left_out.insert(dir);
            }
        }
        let untracked = now.left_out.iter().filter_map(|path| path.strip_suffix('/'));
        nested.extend(untracked.filter(|dir| left_out.contains(dir) && job.covers(dir)));
        let object = |dir| format!("its work in `{dir}` is in a repository of its own");
        Ok((
            left_out.into_iter().map(String::from).collect(),
            nested.into_iter().map(object).collect(),
        ))
    }

    fn snapshot(
        &self,
        place: &JobWorkspace,
        head: &str,
        scopes: Option<&[String]>,
        rules: &[&str],
        base: Option<&str>,
    ) -> Result<Snapshot> {
        let (top, only) =
            (Path::new(&place.top), place.mode.is_shared().then_some(&place.paths[..]));
        let index =
            if place.mode.is_copy() { self.index_of(place) } else { self.repo.index_in(top) };
        self.repo.snapshot(Selection { top, index: &index, head, only, scopes, rules, base })
    }

    fn read_start(&self, place: &JobWorkspace) -> Result<Start> {
        let path = self.start_file(place);
        let failed =
            |error: &dyn std::fmt::Display| Error::io(format!("read {}", path.display()), error);
        match fs::read(&path) {
            // With no note, every file counts as the worker's, and so is kept.
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Start::default()),
            read => serde_json::from_slice(&read.map_err(|error| failed(&error))?)
                .map_err(|error| failed(&error)),
        }
    }

    pub(super) fn start_file(&self, place: &JobWorkspace) -> PathBuf {
        self.repo.scratch(&format!("{}.start.json", place.slug))
    }
}
