//! Keeps what was read from unchanged files from one forecast to the next.

use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::Outline;
use super::model::Interface;
use crate::facts::{Symbol, hash};

/// With more files than this a cache starts afresh.
const MAX_FILES: usize = 1024;

/// By path, with a hash of the file's bytes.
type Cache<T> = DashMap<String, (u64, T), FxBuildHasher>;

/// Parsed files. An entry is checked against the file's bytes, so it is never out of date.
#[derive(Default)]
pub struct Outlines {
    interfaces: Cache<Option<Arc<Interface>>>,
    declared: Cache<Arc<[Symbol]>>,
}

impl Outlines {
    pub(crate) fn interface(&self, path: &str, bytes: &[u8]) -> Option<Arc<Interface>> {
        cached(&self.interfaces, path, bytes, || Outline::of(path, bytes).map(|it| it.interface))
    }

    /// Returns the sorted names that a file may declare, as `scan` finds them.
    pub(crate) fn declared(
        &self,
        path: &str,
        bytes: &[u8],
        scan: fn(&[u8]) -> Vec<Symbol>,
    ) -> Arc<[Symbol]> {
        cached(&self.declared, path, bytes, || scan(bytes).into())
    }
}

fn cached<T: Clone>(cache: &Cache<T>, path: &str, bytes: &[u8], make: impl FnOnce() -> T) -> T {
    let content = hash(bytes);
    if let Some(known) = cache.get(path).filter(|known| known.0 == content) {
        return known.1.clone();
    }
    if cache.len() >= MAX_FILES {
        cache.clear();
    }
    let made = make();
    cache.insert(path.to_owned(), (content, made.clone()));
    made
}
