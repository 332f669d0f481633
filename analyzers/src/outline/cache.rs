//! Keeps the interfaces of unchanged files from one forecast to the next.

use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::{Outline, model::Interface};
use crate::facts::hash;

/// With more files than this the cache starts afresh.
const MAX_FILES: usize = 1024;

/// Parsed files. An entry is checked against the file's bytes, so it is never out of date.
#[derive(Default)]
pub struct Outlines(DashMap<String, (u64, Option<Arc<Interface>>), FxBuildHasher>);

impl Outlines {
    pub(crate) fn interface(&self, path: &str, bytes: &[u8]) -> Option<Arc<Interface>> {
        let content = hash(bytes);
        if let Some(known) = self.0.get(path).filter(|known| known.0 == content) {
            return known.1.clone();
        }
        if self.0.len() >= MAX_FILES {
            self.0.clear();
        }
        let interface = Outline::of(path, bytes).map(|outline| outline.interface);
        self.0.insert(path.to_owned(), (content, interface.clone()));
        interface
    }
}
