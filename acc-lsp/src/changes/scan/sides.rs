//! The text behind one change, which the ledger does not keep.

use super::{Base, MAX_BYTES, status};
use crate::common::error::Result;
use crate::git::disk;
use crate::git::disk::OnDisk;
use crate::git::location::{RepoLocation, Worktree};
use crate::git::{Blob, Git};

/// Returns a file where a checkout left the base, and on its disk now; `None` where it does not
/// exist.
pub fn sides(
    location: &RepoLocation,
    tree: &Worktree,
    base: &Base,
    path: &str,
) -> Result<[Option<Vec<u8>>; 2]> {
    let (git, file) = (Git::at(&tree.root), OnDisk::look(&tree.root, path));
    // To git, a file behind a linked directory is not there.
    let dir = file.path.parent().and_then(|dir| dunce::canonicalize(dir).ok());
    let now = dir.filter(|dir| dir.starts_with(&tree.root)).and_then(|_| file.bytes());
    let entry = match tree.git_dir {
        Some(_) => {
            status::changed(git, &location.prefix, base, Some(&[path.to_owned()]))?.1.remove(path)
        }
        None => None,
    };
    let Some(entry) = entry else { return Ok([now.clone(), now]) };
    let mut before = None;
    git.blobs(entry.base.as_slice(), MAX_BYTES, |_, blob| {
        before = match blob {
            Blob::Missing => None,
            Blob::Huge(id) => Some(disk::unread(&id)),
            Blob::Bytes(bytes) => Some(bytes),
        };
    })?;
    Ok([before, now])
}
