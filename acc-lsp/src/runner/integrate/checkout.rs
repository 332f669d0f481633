//! The worktree in which merged work is tested. Every command finds it as the commit has it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use crate::common::error::{Error, Result};
use crate::git::location::INTEGRATION;
use crate::git::repo::{inside, split};
use crate::platform::copies;
use crate::runner::context::RunnerContext;
use crate::runner::workspaces;

pub(super) struct TestCheckout {
    pub(super) top: PathBuf,
    pub(super) commit: String,
    /// The files that `prepare` has made. They stay, as do dependencies and caches.
    prepared: BTreeSet<String>,
}

impl TestCheckout {
    /// Checks `commit` out. The caller holds the lock on integration.
    pub(super) fn open(context: &RunnerContext, commit: &str) -> Result<Self> {
        let workspaces = context.workspaces();
        let home = workspaces.home(context.policy.workers_dir.as_deref());
        let top = workspaces::make_home(&home, &context.repo.top)?.join(INTEGRATION);
        let mut this = Self { top, commit: commit.to_owned(), prepared: BTreeSet::new() };
        if context.repo.git_dir_in(&this.top).is_none() || this.reset().is_err() {
            remove_integration_checkout(context)?;
            workspaces.add_worktree(&this.top, None, commit)?;
        } else {
            workspaces::run_post_checkout(&this.top, commit);
        }
        this.keep_new_files().map(|()| this)
    }

    pub(super) fn keep_new_files(&mut self) -> Result<()> {
        self.reset_tracked()?;
        self.untracked().map(|new| self.prepared = BTreeSet::from_iter(new))
    }

    pub(super) fn reset(&self) -> Result<()> {
        self.reset_tracked()?;
        for path in self.untracked()?.iter().filter(|path| !self.prepared.contains(*path)) {
            if path.ends_with('/') {
                fs::remove_dir_all(self.top.join(path))
                    .map_err(|error| Error::io(format!("remove {path}"), error))?;
            }
            copies::remove_file(&self.top, path);
        }
        Ok(())
    }

    /// Shows the commit as one that is staged on `base`.
    pub(super) fn stage_on(&self, base: &str) -> Result<()> {
        inside(&self.top, &["reset", "--quiet", "--soft", base]).map(drop)
    }

    /// Returns the tree that is staged, without any file of `prepare`'s.
    pub(super) fn staged(&self) -> Result<String> {
        let added = ["diff-index", "--cached", "--name-only", "-z", &self.commit];
        for path in
            split(&inside(&self.top, &added)?).iter().filter(|it| self.prepared.contains(*it))
        {
            inside(&self.top, &["update-index", "--force-remove", "--", path])?;
        }
        inside(&self.top, &["write-tree"])
    }

    /// Returns the files that are no longer as the commit has them.
    pub(super) fn modified(&self) -> Result<Vec<String>> {
        let _ = inside(&self.top, &["update-index", "-q", "--refresh"]);
        Ok(split(&inside(&self.top, &["diff-index", "--name-only", "-z", &self.commit])?))
    }

    fn reset_tracked(&self) -> Result<()> {
        // A command may have switched to a branch, which must not move, or have staged files.
        inside(&self.top, &["update-ref", "--no-deref", "HEAD", &self.commit])?;
        let added = ["diff-index", "--cached", "--name-only", "-z", "--diff-filter=A", "HEAD"];
        if !self.prepared.is_empty() && !inside(&self.top, &added)?.is_empty() {
            inside(&self.top, &["reset", "--quiet"])?;
        }
        inside(&self.top, &["reset", "--quiet", "--hard", "--no-recurse-submodules"]).map(drop)
    }

    /// Returns the files that git does not track, caches aside. An ignored directory or a repository
    /// of its own is one entry, which ends in a slash.
    fn untracked(&self) -> Result<Vec<String>> {
        let args = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching"];
        let listed = split(&inside(&self.top, &args)?);
        let ignored = listed.iter().filter_map(|line| line.strip_prefix("!! "));
        let ignored = ignored.filter(|path| !workspaces::is_cache(&self.top.join(path)));
        let new = listed.iter().filter_map(|line| line.strip_prefix("?? "));
        Ok(new.chain(ignored).map(String::from).collect())
    }
}

/// Removes the test checkout, which holds nobody's work. The caller has the lock on integration.
pub(super) fn remove_integration_checkout(context: &RunnerContext) -> Result<()> {
    let workspaces = context.workspaces();
    let top = workspaces.home(context.policy.workers_dir.as_deref()).join(INTEGRATION);
    if top.exists() {
        workspaces.remove_dir(&top)?;
    }
    context.repo.forget_worktree(INTEGRATION);
    Ok(())
}
