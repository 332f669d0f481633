//! The projects in which an agent has edited. Its other hooks name only the directory that it stands
//! in, which may lie outside them.

use std::fs;
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64;

use crate::common::error::Result;
use crate::git::location::RepoLocation;
use crate::platform;
use crate::platform::files;

fn dir_of(session: &str) -> Result<PathBuf> {
    Ok(platform::state_dir()?.join("visits").join(name(session.as_bytes())))
}

fn name(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

/// Remembers `site` as the checkout of its project that the session last edited in.
pub fn note(session: &str, location: &RepoLocation) -> Result<()> {
    let (dir, root) = (dir_of(session)?, location.root().to_string_lossy());
    let file = dir.join(name(location.main_root.as_os_str().as_encoded_bytes()));
    if fs::read_to_string(&file).is_ok_and(|noted| noted == root) {
        return Ok(());
    }
    dir.parent().into_iter().for_each(files::remove_old);
    files::write_private(&file, &root)
}

pub fn sites(session: &str) -> Vec<RepoLocation> {
    let noted = dir_of(session).into_iter().flat_map(fs::read_dir).flatten().flatten();
    let roots = noted.filter_map(|entry| fs::read_to_string(entry.path()).ok());
    roots.filter_map(|root| RepoLocation::locate(root.as_ref(), false).ok()).collect()
}

pub fn forget(session: &str) {
    let _ = dir_of(session).map(fs::remove_dir_all);
}
