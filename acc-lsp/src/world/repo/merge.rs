//! Comparing and merging commits.

use super::{Repo, failed};
use crate::rules::error::{Error, Result};

/// One file that differs between two trees: its mode and id on each side.
#[derive(Clone, Debug)]
pub struct Difference {
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Repo {
    /// The merged tree, or the paths that git cannot merge.
    pub fn merge(
        &self,
        ours: &str,
        theirs: &str,
    ) -> Result<std::result::Result<String, Vec<String>>> {
        let mut command = self.command(["merge-tree", "--write-tree", "--name-only"]);
        command.args(["--no-messages", "-z", ours, theirs]);
        let output = command.output().map_err(|error| Error::io("run git", error))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let mut fields = text.split('\0').filter(|field| !field.is_empty()).map(str::to_owned);
        match (output.status.code(), fields.next()) {
            (Some(0), Some(tree)) => Ok(Ok(tree)),
            (Some(1), Some(_)) => Ok(Err(fields.collect())),
            _ => Err(failed(&command, &output)),
        }
    }

    /// A commit on `start` that makes the changes from the tree of `ground` to `tree`, or the
    /// paths where `ground` differs too much from `start` for that.
    pub fn replay(
        &self,
        start: &str,
        ground: &str,
        tree: &str,
        message: &str,
    ) -> Result<std::result::Result<String, Vec<String>>> {
        let start_tree = self.tree_of(start)?;
        let merged = match self.tree_of(ground)? == start_tree {
            true => Ok(tree.to_owned()),
            // Both get `ground` as their parent, which makes it the base of the merge.
            false => self.merge(
                &self.commit(&start_tree, &[ground], "Start")?,
                &self.commit(tree, &[ground], "Work")?,
            )?,
        };
        match merged {
            Ok(tree) if tree == start_tree => Ok(Ok(start.to_owned())),
            Ok(tree) => self.commit(&tree, &[start], message).map(Ok),
            Err(paths) => Ok(Err(paths)),
        }
    }

    pub fn differences(&self, old: &str, new: &str) -> Result<Vec<Difference>> {
        let raw = self.run(&["diff-tree", "-r", "-z", "--no-renames", old, new])?;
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

    /// The files that `commit` has changed since it left `base`, from the top.
    pub fn changed(&self, base: &str, commit: &str) -> Result<Vec<String>> {
        let fork = self.run(&["merge-base", base, commit])?;
        Ok(self.differences(&fork, commit)?.into_iter().map(|difference| difference.path).collect())
    }
}
