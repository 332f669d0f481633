//! Leaves out folders with more new files than anybody writes, such as a `node_modules` that git
//! does not ignore.

use std::collections::BTreeMap;

use super::status::BlobIds;
use crate::common::{scope, text};

/// The most new files that a checkout's summary takes.
pub(super) const MAX_NEW_FILES: usize = 5000;

/// Drops the new files of the most crowded folders until few enough are left, and says which.
pub(super) fn thin_out(entries: &mut BTreeMap<String, BlobIds>) -> Option<String> {
    let (mut dropped, before) = (Vec::new(), entries.len());
    loop {
        let new = entries.iter().filter(|(_, entry)| entry.base.is_none());
        let new = Vec::from_iter(new.map(|(path, _)| path.as_str()));
        if new.len() <= MAX_NEW_FILES {
            break;
        }
        let mut counts = BTreeMap::<&str, usize>::new();
        for dir in new.iter().flat_map(|path| scope::ancestors(path).skip(1)) {
            *counts.entry(dir).or_default() += 1;
        }
        counts.remove(scope::ROOT);
        // Of the folders that have nearly as many as the fullest, the innermost.
        let most = counts.values().max().copied().unwrap_or_default();
        let full = counts.iter().filter(|(_, count)| **count * 10 >= most * 9);
        let innermost = full.max_by_key(|(dir, count)| (dir.matches('/').count(), **count));
        let is_thin = most * 100 < new.len();
        let dir = innermost.filter(|_| !is_thin).map_or(scope::ROOT, |(dir, _)| dir).to_owned();
        entries.retain(|path, entry| entry.base.is_some() || !scope::contains(&dir, path));
        dropped.push(dir);
    }
    let (count, dirs) = (before - entries.len(), text::list(&dropped));
    (count > 0)
        .then(|| format!("the {count} new files in {dirs} are too many; have git ignore them"))
}
