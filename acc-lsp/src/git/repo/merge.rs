//! Comparing and merging commits.

use super::{Repo, ask, is_id, split};
use crate::common::error::{Error, Result};

/// One file that differs between two trees: its mode and id on each side.
#[derive(Clone, Debug)]
pub struct Difference {
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Difference {
    /// Returns the line for `update-index --index-info` that makes the path as it was.
    pub fn old_entry(&self) -> String {
        let new = self.new.as_deref().and_then(|entry| entry.split(' ').nth(1)).unwrap_or_default();
        format!("{}\t{}", self.old.clone().unwrap_or_else(|| format!("0 {new}")), self.path)
    }

    pub fn is_submodule(&self) -> bool {
        self.old.iter().chain(&self.new).any(|entry| entry.starts_with("160000 "))
    }
}

/// A tree or a commit, or the paths that git cannot merge.
pub type Merged = std::result::Result<String, Vec<String>>;

impl Repo {
    /// Returns the merged tree. The attributes of `ours` choose the drivers, as in its checkout.
    pub fn merge(&self, ours: &str, theirs: &str) -> Result<Merged> {
        self.merge_on(ours, ours, theirs)
    }

    /// Returns the merged tree under the attributes of `base`.
    pub fn merge_on(&self, base: &str, ours: &str, theirs: &str) -> Result<Merged> {
        let (tree, conflicts) = self.merge_with_markers(base, ours, theirs)?;
        Ok(conflicts.map_or(Ok(tree), Err))
    }

    fn merge_with_markers(
        &self,
        base: &str,
        ours: &str,
        theirs: &str,
    ) -> Result<(String, Option<Vec<String>>)> {
        let mut command = self.command(["-c", &format!("attr.tree={base}"), "merge-tree"]);
        command.args(["--write-tree", "--name-only", "--no-messages", "-z", ours, theirs]);
        let output = crate::git::repo::output(&mut command, None)?;
        let mut fields = split(&String::from_utf8_lossy(&output.stdout)).into_iter();
        match (output.status.code(), fields.next()) {
            (Some(0), Some(tree)) => Ok((tree, None)),
            (Some(1), Some(tree)) => Ok((tree, Some(fields.collect()))),
            _ => Err(crate::git::repo::failed(&command, &output)),
        }
    }

    /// Returns the paths that merging `theirs` would change in `ours`, or conflict in.
    pub fn missing_from(&self, ours: &str, theirs: &str) -> Result<Vec<String>> {
        let (tree, conflicts) = self.merge_with_markers(ours, ours, theirs)?;
        let changed = self.differences(ours, &tree)?.into_iter().map(|it| it.path);
        Ok(changed.chain(conflicts.unwrap_or_default()).collect())
    }

    /// Returns the tree of `onto` with the changes that lead from the commit `from` to `to`.
    pub fn apply(&self, onto: &str, from: &str, to: &str) -> Result<Merged> {
        if onto == from {
            return self.tree_of(to).map(Ok);
        }
        let [onto, to] = [self.tree_of(onto)?, self.tree_of(to)?];
        if self.tree_of(from)? == onto {
            return Ok(Ok(to));
        }
        // Both get `from` as their parent, which makes it the base of the merge.
        self.merge(&self.commit(&onto, &[from], "Onto")?, &self.commit(&to, &[from], "Work")?)
    }

    pub fn differences(&self, old: &str, new: &str) -> Result<Vec<Difference>> {
        if old == new {
            return Ok(Vec::new());
        }
        let args = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new];
        let raw = self.query(&[old, new], &args)?;
        let side = |mode: &str, id: &str| (mode != "000000").then(|| format!("{mode} {id}"));
        let fields: Vec<&str> = raw.split('\0').collect();
        let read = |pair: &[&str]| {
            let words: Vec<&str> = pair[0].trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old, new, _] = words[..] else { return None };
            let (old, new) = (side(old_mode, old), side(new_mode, new));
            Some(Difference { path: pair[1].to_owned(), old, new })
        };
        Ok(fields.chunks_exact(2).filter_map(read).collect())
    }

    /// Returns the last commit that two others share.
    pub fn fork(&self, one: &str, other: &str) -> Result<String> {
        if one == other && is_id(one) {
            return Ok(one.to_owned());
        }
        let args = ["merge-base", one, other];
        self.answers.get(&[one, other], &args, || {
            let unrelated = || Error::refused(format!("{other} shares no history with {one}"));
            Some(ask(self.command(args), None)?)
                .filter(|fork| !fork.is_empty())
                .ok_or_else(unrelated)
        })
    }

    pub fn differences_since(&self, base: &str, commit: &str) -> Result<Vec<Difference>> {
        self.differences(&self.fork(base, commit)?, commit)
    }

    /// Returns the files that `commit` has changed since it left `base`, from the top.
    pub fn changed(&self, base: &str, commit: &str) -> Result<Vec<String>> {
        Ok(self.differences_since(base, commit)?.into_iter().map(|it| it.path).collect())
    }

    /// Returns the files in which `commit` has added conflict markers since it left `base`.
    pub fn with_markers(&self, base: &str, commit: &str) -> Result<Vec<String>> {
        let fork = self.fork(base, commit)?;
        let args = ["diff-tree", "-r", "-z", "--name-only", "-G^<{7} ", &fork, commit];
        let mut paths = split(&self.query(&[&fork, commit], &args)?);
        paths.retain(|path| {
            let args = ["grep", "-q", "--all-match", "-E", "-e^<{7} ", "-e^>{7} ", commit, "--"];
            self.run(&[&args[..], &[path]].concat()).is_ok()
        });
        Ok(paths)
    }
}
