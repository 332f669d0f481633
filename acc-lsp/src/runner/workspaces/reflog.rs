//! Follows a checkout's `HEAD` through git's logs, to find the work that its worker has put aside.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::common::error::Result;
use crate::git::location;
use crate::git::repo::{Repo, inside, split, suspended_branch};

/// How far git's logs had got when a worker started.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ReflogPosition {
    pub(super) head: Option<String>,
    moves: usize,
    stashes: BTreeSet<String>,
}

/// A commit that holds something which the worker wrote, and that its `HEAD` has left.
pub(super) struct WorkElsewhere {
    pub(super) commit: String,
    /// Where it is, as in "on branch `x`". One that was thrown away on purpose is nowhere.
    pub(super) location: Option<String>,
    /// The files that a stash took out of the checkout and git did not track.
    pub(super) untracked: Vec<String>,
}

/// What has happened to a checkout's `HEAD` since a position.
pub(super) struct Reflog<'a> {
    top: &'a Path,
    start: &'a ReflogPosition,
    /// Each commit that `HEAD` has moved to with git's reason, oldest first.
    moves: Vec<(String, String)>,
}

impl ReflogPosition {
    pub(super) fn now(top: &Path) -> Result<Self> {
        let stashes = read(top, "refs/stash")?.into_iter().map(|(id, _)| id).collect();
        let head = Some(inside(top, &["rev-parse", "HEAD"])?);
        Ok(Self { head, moves: read(top, "HEAD")?.len(), stashes })
    }
}

impl<'a> Reflog<'a> {
    pub(super) fn since(top: &'a Path, start: &'a ReflogPosition) -> Result<Self> {
        Ok(Self { top, start, moves: read(top, "HEAD")?.into_iter().skip(start.moves).collect() })
    }

    /// Whether `HEAD` has moved by commits and amendments alone, which leave the files as they are.
    pub(super) fn has_only_commits(&self) -> bool {
        let harmless = ["commit:", "commit (amend):", "reset: moving to HEAD\n"];
        let is_harmless = |why| harmless.iter().any(|it| format!("{why}\n").starts_with(it));
        !self.moves.is_empty() && self.moves.iter().all(|(_, why)| is_harmless(why))
    }

    pub(super) fn asides(&self, repo: &Repo) -> Result<Vec<WorkElsewhere>> {
        let (mut seen, mut made) = (BTreeSet::from_iter(&self.start.head), BTreeSet::new());
        let (mut found, mut last) = (Vec::new(), None::<&String>);
        for (id, why) in &self.moves {
            let has_left = why.starts_with("checkout:") || why.starts_with("reset:");
            if let Some(commit) =
                last.filter(|last| has_left && *last != id && made.contains(*last))
            {
                let args = ["for-each-ref", "--format=%(refname:short)", "--contains", commit];
                let branches = repo.run(&[&args[..], &["refs/heads"]].concat())?;
                let was_detached = why.contains(&format!("moving from {commit}"));
                let location = (branches.lines().next().map(|name| format!("on branch `{name}`")))
                    .or(was_detached.then(|| format!("in the detached commit {commit}")));
                found.push(WorkElsewhere {
                    commit: commit.clone(),
                    location,
                    untracked: Vec::new(),
                });
            }
            let is_visit = has_left || why.contains("(start)") || why.ends_with("Fast-forward");
            if seen.insert(id) && !is_visit {
                made.insert(id);
            }
            last = Some(id);
        }
        for (commit, subject) in read(self.top, "refs/stash")? {
            if !self.start.stashes.contains(&commit)
                && repo.resolve(&format!("{commit}^")).is_some_and(|it| seen.contains(&it))
                && self.may_have_stashed(&subject)
            {
                let list = ["ls-tree", "-r", "-z", "--name-only", &format!("{commit}^3")];
                let untracked = split(&repo.run(&list).unwrap_or_default());
                let location = Some(format!("in the stash {commit}"));
                found.push(WorkElsewhere { commit, location, untracked });
            }
        }
        Ok(found)
    }

    /// All worktrees share one list of stashes, in which each names the branch that it was made on.
    fn may_have_stashed(&self, subject: &str) -> bool {
        let named = subject.split_once(':').and_then(|(head, _)| head.rsplit(' ').next());
        let mut reasons = self.moves.iter().map(|(_, why)| why);
        match named.filter(|name| *name != "branch)") {
            Some(branch) => {
                inside(self.top, &["branch", "--show-current"]).is_ok_and(|it| it == branch)
                    || location::git_dir_of(self.top)
                        .and_then(|it| suspended_branch(&it))
                        .as_deref()
                        == Some(branch)
                    || reasons
                        .any(|why| why.starts_with(&format!("checkout: moving from {branch} ")))
            }
            None => reasons.any(|why| !why.starts_with("commit")),
        }
    }
}

/// Returns the log of a ref, oldest first.
fn read(top: &Path, name: &str) -> Result<Vec<(String, String)>> {
    let args = ["log", "-z", "--walk-reflogs", "--ignore-missing", "--format=%H %gs", name, "--"];
    let entries = split(&inside(top, &args)?);
    let entries = entries.iter().rev().filter_map(|entry| entry.split_once(' '));
    Ok(entries.map(|(id, why)| (id.to_owned(), why.to_owned())).collect())
}
