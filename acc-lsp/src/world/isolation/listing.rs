//! Lists a place's files with their dates. What differs between two listings was written between
//! them, whatever git is told to ignore or to pass over.

use std::collections::BTreeMap;
use std::path::Path;

use crate::rules::error::{Error, Result};
use crate::rules::scope;
use crate::world::{files, platform};

/// Directories that hold only what a tool can fetch or build again.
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
/// place, it also has the `.git`.
pub(super) type Listing = BTreeMap<String, String>;

/// Lists the files within `paths`, but for caches that hold no `artifacts`. Links are not followed.
pub(super) fn list(top: &Path, paths: &[String], artifacts: Option<&str>) -> Result<Listing> {
    let (mut listing, mut pending) = (Listing::new(), paths.to_vec());
    while let Some(path) = pending.pop() {
        let full = top.join(&path);
        let Ok(found) = full.symlink_metadata() else { continue };
        let has_artifacts =
            artifacts.is_some_and(|dir| scope::contains(dir, &path) || scope::contains(&path, dir));
        if scope::file_name(&path) == ".git" {
            listing.insert(path, String::new());
        } else if found.is_file() || found.is_symlink() {
            listing
                .insert(path, format!("{} {:?}", files::stamp(&full), platform::moved_at(&full)));
        } else if found.is_dir() && (has_artifacts || paths.contains(&path) || !is_cache(&full)) {
            let failed = |cause: String| Error::io(format!("read {}", full.display()), cause);
            for entry in full.read_dir().map_err(|error| failed(error.to_string()))?.flatten() {
                let name = entry.file_name().into_string();
                let name =
                    name.map_err(|name| failed(format!("the name {name:?} is not UTF-8")))?;
                pending.push(if path == scope::ROOT { name } else { format!("{path}/{name}") });
            }
        }
    }
    Ok(listing)
}

fn is_cache(dir: &Path) -> bool {
    let is_built = || ["Cargo.toml", "pom.xml"].iter().any(|it| dir.with_file_name(it).exists());
    CACHES.iter().any(|name| dir.ends_with(name))
        || (dir.ends_with("target") && is_built())
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| dir.join(mark).exists())
}
