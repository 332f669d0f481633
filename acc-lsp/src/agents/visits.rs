//! The projects in which an agent has edited. Its other hooks name only the directory that it stands
//! in, which may lie outside them.

use std::fs;
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64;

use super::site::Site;
use super::{files, platform};
use crate::rules::error::Result;

fn dir_of(session: &str) -> Result<PathBuf> {
    Ok(platform::state_dir()?.join("visits").join(name(session.as_bytes())))
}

fn name(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

/// Remembers `site` as the checkout of its project that the session last edited in.
pub fn note(session: &str, site: &Site) -> Result<()> {
    let (dir, root) = (dir_of(session)?, site.root().to_string_lossy());
    let file = dir.join(name(site.main_root.as_os_str().as_encoded_bytes()));
    if fs::read_to_string(&file).is_ok_and(|noted| noted == root) {
        return Ok(());
    }
    dir.parent().into_iter().for_each(files::remove_old);
    files::write_private(&file, &root)
}

pub fn sites(session: &str) -> Vec<Site> {
    let noted = dir_of(session).into_iter().flat_map(fs::read_dir).flatten().flatten();
    let roots = noted.filter_map(|entry| fs::read_to_string(entry.path()).ok());
    roots.filter_map(|root| Site::locate(root.as_ref(), false).ok()).collect()
}

pub fn forget(session: &str) {
    let _ = dir_of(session).map(fs::remove_dir_all);
}
