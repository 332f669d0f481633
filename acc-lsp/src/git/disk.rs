//! Files as they are on disk.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::common::time::Time;
use crate::git::location::Worktree;
use crate::git::{Blob, Git};
use crate::platform::files;

/// A larger file is not read.
pub const MAX_BYTES: u64 = 4 << 20;

/// Returns the lines of a file on disk. A missing file has none.
pub fn lines(root: &Path, path: &str) -> Lines {
    Lines::of(&OnDisk::look(root, path).bytes().unwrap_or_default())
}

/// A file as `HEAD` has it, unless git cannot say.
pub fn committed_lines(root: &Path, path: &str) -> Option<Lines> {
    let mut found = None;
    let keep = |_: &str, blob: Blob| {
        found = match blob {
            Blob::Bytes(bytes) => Some(Lines::of(&bytes)),
            Blob::Missing => Some(Lines::of(&[])),
            Blob::Huge(_) => None,
        }
    };
    Git::at(root).blobs(&[format!("HEAD:./{path}")], MAX_BYTES, keep).ok().and(found)
}

/// Those of `paths` that are as `HEAD` has them. Git is asked only about files that were last
/// written before something happened in it.
pub fn committed(tree: &Worktree, mut paths: Vec<String>) -> Result<Vec<String>> {
    let Some(git_dir) = &tree.git_dir else { return Ok(Vec::new()) };
    let git_acted_at = ["index", "logs/HEAD"].map(|name| OnDisk::look(git_dir, name));
    let git_acted_at =
        git_acted_at.iter().filter(|file| file.exists).map(|file| file.modified_at).max();
    paths.retain(|path| Some(OnDisk::look(&tree.root, path).modified_at) <= git_acted_at);
    if paths.is_empty() || is_busy(git_dir) {
        return Ok(Vec::new());
    }
    let options = "status --porcelain -z --no-renames --untracked-files=all --ignored --";
    let status =
        Git::at(&tree.root).run(options.split(' ').chain(paths.iter().map(String::as_str)))?;
    // Git names them from the top of the working tree, which may lie above the root.
    let is_listed = |path: &str| {
        status
            .split('\0')
            .any(|line| line.strip_suffix(path).is_some_and(|rest| rest.ends_with([' ', '/'])))
    };
    paths.retain(|path| !is_listed(path));
    Ok(paths)
}

/// A rebase is under way, or a command holds the index. A lock that has aged was left by a crash.
pub fn is_busy(git_dir: &Path) -> bool {
    let age = |name| {
        fs::metadata(git_dir.join(name)).and_then(|lock| lock.modified()).ok()?.elapsed().ok()
    };
    ["rebase-merge", "rebase-apply", "BISECT_LOG"].iter().any(|name| git_dir.join(name).exists())
        || ["index.lock", "HEAD.lock"]
            .into_iter()
            .filter_map(age)
            .any(|age| age < Duration::from_secs(10))
}

pub struct OnDisk {
    pub path: PathBuf,
    pub exists: bool,
    size: u64,
    /// For a deleted file, that of the nearest directory left.
    pub modified_at: Time,
}

impl OnDisk {
    pub fn look(root: &Path, path: &str) -> Self {
        let path = root.join(path);
        let own = path.symlink_metadata().ok().filter(|found| !found.is_dir());
        let nearest = own.clone().or_else(|| path.ancestors().find_map(|dir| dir.metadata().ok()));
        let modified_at =
            nearest.and_then(|found| found.modified().ok()).map(Time::from).unwrap_or_default();
        Self { exists: own.is_some(), size: own.map_or(0, |found| found.len()), modified_at, path }
    }

    pub fn stamp(&self) -> String {
        format!("{}:{}", self.size, if self.exists { self.modified_at.0 } else { 0 })
    }

    /// As git sees it: a link is its target's name, and is not followed. A file that cannot be
    /// read is one line that changes with it.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        if let Ok(target) = fs::read_link(&self.path) {
            return Some(target.into_os_string().into_encoded_bytes());
        }
        match files::read(&self.path, MAX_BYTES) {
            Ok(bytes) => Some(bytes),
            Err(error) if !self.exists || error.kind() == ErrorKind::NotFound => None,
            Err(_) => Some(unread(&self.stamp())),
        }
    }
}

/// Stands for the bytes of a file that is not read. It is binary, so nothing takes it for source.
pub fn unread(identity: &str) -> Vec<u8> {
    format!("\0{identity}").into_bytes()
}
