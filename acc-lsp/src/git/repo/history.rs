//! The commits that carry some work to the base, and whether the base still has them.

use std::collections::BTreeSet;

use super::{Repo, split};
use crate::common::error::Result;

/// Ends the message of a commit that was made only to collect files.
const COLLECTED: &str = "Collected-by: acc-lsp";
/// How many of the base's commits are tried for the one that has taken some work.
const MAX_CANDIDATES: usize = 50;

impl Repo {
    /// Returns a commit that collects `tree` on `parent`, or `parent` if it has that tree.
    pub fn collect(&self, parent: &str, tree: &str, message: &str) -> Result<String> {
        match self.tree_of(parent)? == tree {
            true => Ok(parent.to_owned()),
            false => self.commit(tree, &[parent], &marked(message)),
        }
    }

    /// Returns `commit`, or one with its files that stands for it and for all its history from the
    /// first commit that must not reach `base`. That is one which touches a path in `foreign`, or
    /// which collected content that is gone since, or with `sign`, which collected any.
    pub fn fold(
        &self,
        base: &str,
        commit: &str,
        foreign: &BTreeSet<String>,
        sign: bool,
    ) -> Result<String> {
        if base == commit {
            return Ok(commit.to_owned());
        }
        let range = format!("{base}..{commit}");
        let log = self.query(
            &[base, commit],
            &["log", "-z", "--topo-order", "--reverse", "--format=%H %B", &range],
        )?;
        let log = split(&log);
        let log: Vec<(&str, &str)> = log.iter().filter_map(|it| it.split_once(' ')).collect();
        for (at, (id, message)) in log.iter().enumerate() {
            let is_collected = message.lines().any(|line| line == COLLECTED);
            if foreign.is_empty() && !(is_collected && (sign || *id != commit)) {
                continue;
            }
            let Some(parent) = self.resolve(&format!("{id}^")) else { continue };
            let own = self.differences(&parent, id)?;
            let later =
                BTreeSet::from_iter(self.differences(id, commit)?.into_iter().map(|it| it.path));
            let is_stale =
                sign || own.iter().any(|it| it.new.is_some() && later.contains(&it.path));
            if (is_collected && is_stale) || own.iter().any(|it| foreign.contains(&it.path)) {
                let parents = ["merge-base", "--independent", &parent, &self.fork(base, commit)?];
                let parents = self.run(&parents)?;
                let mut messages: Vec<String> = (log[at..].iter())
                    .map(|(_, message)| message.replace(COLLECTED, "").trim().to_owned())
                    .collect();
                messages.dedup();
                let (tree, message) = (self.tree_of(commit)?, marked(&messages.join("\n\n")));
                return self.commit_as(&tree, &Vec::from_iter(parents.lines()), &message, sign);
            }
        }
        Ok(commit.to_owned())
    }

    /// Whether `base` has had the work that leads from `since` to `commit`: as it is, rebased or
    /// squashed.
    pub fn has_taken(&self, base: &str, since: &str, commit: &str) -> Result<bool> {
        if [since, commit].iter().any(|id| self.resolve(id).is_none()) {
            return Ok(false);
        }
        let own = self.differences(since, commit)?;
        if own.is_empty() || self.is_ancestor(commit, base) {
            return Ok(true);
        }
        let range = format!("{since}..{base}");
        let touching =
            self.run(&["rev-list", "--reverse", &range, "--", &own[own.len() - 1].path])?;
        for later in [base].into_iter().chain(touching.lines().take(MAX_CANDIDATES)) {
            if self.apply(later, since, commit)? == Ok(self.tree_of(later)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether nothing of the work that leads from `since` to `commit` is left in `base`.
    pub fn is_undone(&self, base: &str, since: &str, commit: &str) -> Result<bool> {
        let tree = Ok(self.tree_of(base)?);
        Ok(self.apply(base, commit, since)? == tree && self.apply(base, since, commit)? != tree)
    }

    /// Returns the subjects of the commits that `commit` would add to `base`, oldest first.
    pub fn subjects(&self, base: &str, commit: &str) -> Result<Vec<String>> {
        let range = format!("{base}..{commit}");
        Ok(split(&self.query(
            &[base, commit],
            &["log", "-z", "--topo-order", "--reverse", "--format=%s", &range],
        )?))
    }
}

fn marked(message: &str) -> String {
    // Git reads trailers from the last paragraph only.
    let has_trailers = message.lines().last().is_some_and(|line| line.starts_with("Worker: "));
    format!("{message}\n{}{COLLECTED}", if has_trailers { "" } else { "\n" })
}
