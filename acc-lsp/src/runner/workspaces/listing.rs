//! Lists a workspace's files with their dates. What differs between two listings was written between
//! them, whatever git is told to ignore or to pass over.

use std::collections::BTreeMap;
use std::path::Path;

use crate::common::scope;
use crate::platform;
use crate::platform::files;

const CACHES: [&str; 13] = [
    ".cache",
    ".gradle",
    ".next",
    ".nox",
    ".nuxt",
    ".parcel-cache",
    ".pnpm-store",
    ".svelte-kit",
    ".terraform",
    ".tox",
    ".turbo",
    "__pycache__",
    "node_modules",
];

/// For each path from the top, a text that changes with its content. Of a repository inside the
/// workspace, it also has the `.git`.
pub(super) type FileStamps = BTreeMap<String, String>;

/// Lists the files in `top`, but for caches that hold no `artifacts`. Links are not followed.
pub(super) fn list(top: &Path, artifacts: Option<&str>) -> FileStamps {
    let (mut listing, mut pending) = (FileStamps::new(), vec![(String::new(), top.to_owned())]);
    while let Some((prefix, dir)) = pending.pop() {
        let Ok(entries) = dir.read_dir() else {
            listing.insert(prefix.trim_end_matches('/').to_owned(), files::stamp(&dir));
            continue;
        };
        for entry in entries.flatten() {
            let (path, full) =
                (format!("{prefix}{}", entry.file_name().to_string_lossy()), entry.path());
            let Ok(kind) = entry.file_type() else { continue };
            let has_artifacts = artifacts
                .is_some_and(|dir| scope::contains(dir, &path) || scope::contains(&path, dir));
            if entry.file_name() == ".git" {
                listing.insert(path, String::new());
            } else if kind.is_file() || kind.is_symlink() {
                listing.insert(
                    path,
                    format!("{} {:?}", files::stamp(&full), platform::moved_at(&full)),
                );
            } else if kind.is_dir() && (has_artifacts || !is_cache(&full)) {
                pending.push((path + "/", full));
            }
        }
    }
    listing
}

/// Whether a directory holds only what a tool can fetch or build again.
pub fn is_cache(dir: &Path) -> bool {
    let is_built = || ["Cargo.toml", "pom.xml"].iter().any(|it| dir.with_file_name(it).exists());
    CACHES.iter().any(|name| dir.ends_with(name))
        || (dir.ends_with("target") && is_built())
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| dir.join(mark).exists())
}
