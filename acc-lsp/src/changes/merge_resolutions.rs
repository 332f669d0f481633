//! Keeps the resolution of a conflict from counting as a change inside another's claim.

use super::Project;
use crate::rules::changes::Sighting;
use crate::rules::config::Policy;
use crate::rules::error::Result;
use crate::rules::lines::Lines;
use crate::rules::sessions::merging;
use crate::world::site::Tree;
use crate::world::{conflicted, survey};

/// Takes the files that are in conflict out of `files`, and lets what they now hold stand.
pub(super) fn excuse<T>(
    project: &Project,
    policy: &Policy,
    files: &mut Vec<T>,
    path_of: impl Fn(&T) -> &String,
) -> Result<()> {
    let tree = &project.site.tree;
    let in_conflict = conflicted::paths(tree)?;
    for file in files.extract_if(.., |file| in_conflict.contains(path_of(file))) {
        let path = path_of(&file);
        allow(project, policy, tree, (path, &survey::lines(&tree.root, path)))?;
    }
    Ok(())
}

/// Lets stand what a survey of `tree` has seen in the files that are in conflict.
pub(super) fn excuse_seen(
    project: &Project,
    policy: &Policy,
    tree: &Tree,
    seen: &[Sighting],
) -> Result<()> {
    let in_conflict = conflicted::paths(tree)?;
    let mut resolved = seen.iter().filter(|it| in_conflict.contains(&it.path));
    resolved.try_for_each(|it| allow(project, policy, tree, (&it.path, &it.lines)))
}

fn allow(
    project: &Project,
    policy: &Policy,
    tree: &Tree,
    (path, lines): (&str, &Lines),
) -> Result<()> {
    let marks = conflicted::resolution(&tree.root, path, lines)?;
    project.ledger.write(policy, |state| merging::excuse(state, path, &marks))
}
