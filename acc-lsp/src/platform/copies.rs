//! Copies a directory, sharing its blocks where the file system can, and moves and removes files.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use rayon::prelude::*;

/// Everything but git's own files, checkouts inside it, and `to` itself. Links are not followed.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    copy_dir(from, to, to.parent().unwrap_or(to))
}

fn copy_dir(from: &Path, to: &Path, home: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    let entries: Vec<fs::DirEntry> = fs::read_dir(from)?.collect::<io::Result<_>>()?;
    entries.par_iter().filter(|entry| entry.file_name() != ".git").try_for_each(|entry| {
        let (path, target) = (entry.path(), to.join(entry.file_name()));
        let is_worktree =
            || fs::read_to_string(path.join(".git")).is_ok_and(|link| link.contains("worktrees"));
        let copied = match entry.file_type()?.is_dir() {
            true if path == home || is_worktree() => Ok(()),
            true => copy_dir(&path, &target, home).and_then(|()| {
                // A private directory stays private, and a read-only one can still be removed.
                let rights = entry.metadata()?.permissions();
                if rights.readonly() { Ok(()) } else { fs::set_permissions(&target, rights) }
            }),
            false => copy_entry(&path, &target),
        };
        // The user may be at work in there.
        copied
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
    })
}

/// A file with its date, so that builds stay fresh, or a link as a link. Anything else is left out.
fn copy_entry(from: &Path, to: &Path) -> io::Result<()> {
    let found = from.symlink_metadata()?;
    if found.is_symlink() {
        return crate::platform::link(&fs::read_link(from)?, to);
    }
    if found.is_file() {
        reflink_copy::reflink_or_copy(from, to)?;
        let _ = fs::File::open(to).and_then(|copy| copy.set_modified(found.modified()?));
    }
    Ok(())
}

/// Moves a file or a directory to a path that must be free, also on another file system.
pub fn move_entry(from: &Path, to: &Path) -> io::Result<()> {
    if to.symlink_metadata().is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices && !from.is_dir() => {
            copy_entry(from, to)
        }
        moved => moved,
    }
}

/// Removes the file `path` from `top`, with the directories that this leaves empty.
pub fn remove_file(top: &Path, path: &str) {
    let _ = fs::remove_file(top.join(path));
    let dirs = Path::new(path).ancestors().skip(1).filter(|dir| !dir.as_os_str().is_empty());
    let _ = dirs.map(|dir| top.join(dir)).try_for_each(fs::remove_dir);
}
