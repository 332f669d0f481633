//! Keeps the resolution of a conflict from counting as a change inside another's claim.

use super::rules::changes::ScannedFile;
use super::rules::merging;
use super::{conflicted, scan};
use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::config::Policy;
use crate::git::location::Worktree;
use crate::project::Project;

/// Lets the resolutions in `files` stand, and takes out the files that have no other change.
pub fn excuse<T>(
    project: &Project,
    policy: &Policy,
    files: &mut Vec<T>,
    path_of: impl Fn(&T) -> &String,
) -> Result<()> {
    let tree = &project.location.tree;
    let in_conflict = conflicted::paths(tree)?;
    let mut excused = Vec::new();
    for path in files.iter().map(&path_of).filter(|path| in_conflict.contains(*path)) {
        let is_whole = allow(project, policy, tree, (path, &scan::lines(&tree.root, path)))?;
        excused.extend(is_whole.then(|| path.clone()));
    }
    files.retain(|file| !excused.contains(path_of(file)));
    Ok(())
}

/// Lets stand what a scan of `tree` has seen in the files that are in conflict.
pub fn excuse_seen(
    project: &Project,
    policy: &Policy,
    tree: &Worktree,
    seen: &[ScannedFile],
) -> Result<()> {
    let in_conflict = conflicted::paths(tree)?;
    let mut resolved = seen.iter().filter(|it| in_conflict.contains(&it.path));
    resolved.try_for_each(|it| allow(project, policy, tree, (&it.path, &it.lines)).map(drop))
}

/// Returns whether the resolution is all that the file has of its own.
fn allow(
    project: &Project,
    policy: &Policy,
    tree: &Worktree,
    (path, lines): (&str, &Lines),
) -> Result<bool> {
    let resolution = conflicted::resolution(&tree.root, path, lines)?;
    project.ledger.write(policy, |state| merging::excuse(state, path, &resolution.marks))?;
    Ok(resolution.is_whole)
}
