//! Keeps the resolution of a conflict from counting as a change inside another's claim.

use super::rules::changes::ScannedFile;
use super::rules::merging;
use super::{conflicted, scan};
use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::config::Policy;
use crate::git::location::Worktree;
use crate::project::Project;

/// Takes the files that are in conflict out of `files`, and lets what they now hold stand.
pub fn excuse<T>(
    project: &Project,
    policy: &Policy,
    files: &mut Vec<T>,
    path_of: impl Fn(&T) -> &String,
) -> Result<()> {
    let tree = &project.location.tree;
    let in_conflict = conflicted::paths(tree)?;
    for file in files.extract_if(.., |file| in_conflict.contains(path_of(file))) {
        let path = path_of(&file);
        allow(project, policy, tree, (path, &scan::lines(&tree.root, path)))?;
    }
    Ok(())
}

/// Lets stand what a survey of `tree` has seen in the files that are in conflict.
pub fn excuse_seen(
    project: &Project,
    policy: &Policy,
    tree: &Worktree,
    seen: &[ScannedFile],
) -> Result<()> {
    let in_conflict = conflicted::paths(tree)?;
    let mut resolved = seen.iter().filter(|it| in_conflict.contains(&it.path));
    resolved.try_for_each(|it| allow(project, policy, tree, (&it.path, &it.lines)))
}

fn allow(
    project: &Project,
    policy: &Policy,
    tree: &Worktree,
    (path, lines): (&str, &Lines),
) -> Result<()> {
    let marks = conflicted::resolution(&tree.root, path, lines)?;
    project.ledger.write(policy, |state| merging::excuse(state, path, &marks))
}
