//! The files at which a merge, a rebase or the like has stopped in a checkout.

use std::collections::BTreeSet;
use std::path::Path;

use super::scan::MAX_BYTES;
use crate::common::error::Result;
use crate::common::lines::{Lines, Marks};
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

/// Returns what sets `resolved` apart from the sides and from their common ancestor.
pub fn resolution(root: &Path, path: &str, resolved: &Lines) -> Result<Marks> {
    let mut marks = Marks::new();
    let parents = ["HEAD", "MERGE_HEAD", ":1"].map(|parent| format!("{parent}:./{path}"));
    Git::at(root).blobs(&parents, MAX_BYTES, |name, blob| match blob {
        Blob::Bytes(bytes) => marks.extend(Lines::of(&bytes).all_marks(resolved)),
        Blob::Missing if name == parents[0] => marks.extend(Lines::default().all_marks(resolved)),
        Blob::Missing | Blob::Huge(_) => {}
    })?;
    Ok(marks)
}
