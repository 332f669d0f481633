//! Finds memory files. Git ignores them, so they are looked for by name, in the main checkout.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::files;
use super::git::Git;
use super::site::Site;
use crate::rules::memory::{FILE_NAME, Memory};
use crate::rules::scope;

pub fn find(site: &Site, dirs: &BTreeSet<String>) -> Vec<Memory> {
    let root = &site.main_root;
    let checkout = (root != site.root()).then(|| root.to_string_lossy().into_owned());
    let look = |dir: &String| {
        let path = scope::join(dir, FILE_NAME)?;
        let bytes = root.join(&path).symlink_metadata().ok().filter(|found| found.is_file())?.len();
        let text = files::read_text_within(root, &path, 4096);
        let is_blank = text.is_ok_and(|text| text.trim_start_matches('\u{feff}').trim().is_empty());
        Some(Memory { path, bytes, is_blank, is_tracked: false, checkout: checkout.clone() })
    };
    let mut found: Vec<Memory> = dirs.par_iter().filter_map(look).collect();
    if !found.is_empty() && site.common_dir.is_some() {
        let tracked = Git::at(root).run(["ls-files", "-z"]).unwrap_or_default();
        let tracked: BTreeSet<&str> =
            tracked.split('\0').filter(|path| path.ends_with(FILE_NAME)).collect();
        found.iter_mut().for_each(|memory| memory.is_tracked = tracked.contains(&*memory.path));
    }
    found
}
