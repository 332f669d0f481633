//! The files at which a merge, a rebase or the like has stopped in a checkout.

use std::collections::BTreeSet;
use std::path::Path;

use super::rules::merging::Resolution;
use super::scan::MAX_BYTES;
use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::git::location::Worktree;
use crate::git::{Blob, Git};

/// Returns those that are unmerged, or resolved and not yet committed. Git is run only while it has
/// something unfinished.
pub fn paths(tree: &Worktree) -> Result<BTreeSet<String>> {
    let signs = ["MERGE_MSG", "MERGE_HEAD", "rebase-merge", "rebase-apply"];
    if !tree.git_dir.iter().any(|dir| signs.iter().any(|sign| dir.join(sign).exists())) {
        return Ok(BTreeSet::new());
    }
    let listed = Git::at(&tree.root).run(["ls-files", "--unmerged", "--resolve-undo", "-z"])?;
    Ok(listed.split('\0').filter_map(|it| Some(it.split_once('\t')?.1.to_owned())).collect())
}

/// Returns what `resolved` makes of the conflicts in a file.
pub fn resolution(root: &Path, path: &str, resolved: &Lines) -> Result<Resolution> {
    let git = Git::at(root);
    let listed = git.run(["ls-files", "--unmerged", "--resolve-undo", "-z", "--", path])?;
    let stage = |number: &str| {
        let entries = listed.split('\0').filter_map(|it| it.split_once('\t'));
        let id =
            entries.filter_map(|(entry, _)| entry.strip_suffix(number)?.split(' ').nth(1)).next();
        id.map_or_else(|| format!(":{}:./{path}", number.trim()), String::from)
    };
    let names = [stage(" 1"), stage(" 2"), stage(" 3"), format!("HEAD:./{path}")];
    let (mut versions, mut next) = (<[Lines; 4]>::default(), 0);
    git.blobs(&names, MAX_BYTES, |_, blob| {
        if let Blob::Bytes(bytes) = blob {
            versions[next] = Lines::of(&bytes);
        }
        next += 1;
    })?;
    Ok(Resolution::of(&versions, resolved))
}
