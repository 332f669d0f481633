//! Copies of uncommitted files that a shell command is about to overwrite. They are plain files that
//! only their owner can read, and no part of the ledger or of git's objects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::common::error::{Error, Result};
use crate::git::Git;
use crate::git::location::RepoLocation;
use crate::platform;
use crate::platform::files;

/// Copies those of `paths` that git could not bring back into `dir`, or else into a new directory.
/// Returns the directory.
pub fn copy(location: &RepoLocation, paths: &[&String], dir: Option<PathBuf>) -> Result<PathBuf> {
    let all = location.state_dir()?.join("rescued");
    let failed = |error| Error::io(format!("copy files to {}", all.display()), error);
    files::remove_old(&all);
    fs::create_dir_all(&all).map_err(failed)?;
    let fresh = || tempfile::Builder::new().prefix("").tempdir_in(&all).map(|it| it.keep());
    let dir = dir.map_or_else(fresh, Ok).map_err(failed)?;
    let safe = unchanged(location)?;
    for path in paths.iter().filter(|path| !safe.contains(**path)) {
        let (from, to) = (location.root().join(path), dir.join(path));
        if from.symlink_metadata().is_ok_and(|found| found.is_file()) {
            fs::create_dir_all(to.parent().unwrap_or(&to)).map_err(failed)?;
            let mut copy = platform::private()
                .write(true)
                .create(true)
                .truncate(true)
                .open(to)
                .map_err(failed)?;
            fs::File::open(from).and_then(|mut it| io::copy(&mut it, &mut copy)).map_err(failed)?;
        }
    }
    Ok(dir)
}

/// Removes copies that nobody needs.
pub fn discard(dir: &Path) {
    let _ = fs::remove_dir_all(dir);
}

/// Returns the tracked files that are as `HEAD` has them.
fn unchanged(location: &RepoLocation) -> Result<BTreeSet<String>> {
    if location.tree.git_dir.is_none() {
        return Ok(BTreeSet::new());
    }
    let git = Git::at(location.root());
    let names = |listed: String| BTreeSet::from_iter(listed.split('\0').map(String::from));
    let status = git.run(["status", "--porcelain", "-z", "--no-renames", "-uno", "--", "."])?;
    let mut tracked = names(git.run(["ls-files", "-z"])?);
    for line in names(status) {
        let path = Path::new(line.get(3..).unwrap_or_default());
        files::relative(&location.prefix, path).map(|path| tracked.remove(&path));
    }
    Ok(tracked)
}
