//! Git commands that have stopped halfway in a checkout, and wait to be continued.

use std::fs;
use std::path::Path;

use super::{inside, split};
use crate::common::error::Result;
use crate::common::text;
use crate::git::location;

/// The file in a git directory that shows each to be under way.
const OPERATIONS: [(&str, &str); 8] = [
    ("rebase-merge", "a rebase"),
    ("rebase-apply/applying", "`git am`"),
    ("rebase-apply", "a rebase"),
    ("MERGE_HEAD", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("sequencer", "a cherry-pick or revert"),
    ("BISECT_START", "a bisect"),
];

/// Names the command that is under way in the checkout of `git_dir`, as in "a rebase".
pub fn operation_in(git_dir: &Path) -> Option<&'static str> {
    OPERATIONS.iter().find(|(file, _)| git_dir.join(file).exists()).map(|(_, name)| *name)
}

/// Says what git has left unfinished in the checkout at `top`, as what follows its name in a sentence.
pub fn unfinished(top: &Path) -> Result<Option<String>> {
    let Some(git_dir) = location::git_dir_of(top) else { return Ok(None) };
    let operation = operation_in(&git_dir).map(|name| format!("is in the middle of {name}"));
    let listed = split(&inside(top, &["ls-files", "--unmerged", "-z"])?);
    let mut paths: Vec<&str> =
        listed.iter().filter_map(|it| Some(it.split_once('\t')?.1)).collect();
    paths.dedup();
    let unmerged = (!paths.is_empty()).then(|| format!("has {} unmerged", text::list(paths)));
    Ok(operation.into_iter().chain(unmerged).reduce(|one, other| format!("{one} and {other}")))
}

/// Returns the branch that a rebase or a bisect has detached a checkout from, and will return to.
pub fn suspended_branch(git_dir: &Path) -> Option<String> {
    let files = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
    let name = files.iter().find_map(|file| fs::read_to_string(git_dir.join(file)).ok())?;
    Some(name.trim().trim_start_matches("refs/heads/").to_owned())
}
