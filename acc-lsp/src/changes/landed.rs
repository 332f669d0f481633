//! Whether commits on the base have changed a claimed symbol.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::rules::changes::{ParsedFile, Span};
use super::scan::MAX_BYTES;
use crate::common::layout;
use crate::common::scope::Scope;
use crate::git::{Blob, Git};
use crate::project::Project;

/// With more answers than this the memory starts afresh.
const MAX_KNOWN: usize = 1024;

/// Whether commits have changed a symbol. That never changes, so git is asked once.
#[derive(Default)]
pub struct Landed(Mutex<BTreeMap<(Span, Scope), bool>>);

impl Landed {
    /// Whether the commits of `span` changed `scope`. If git cannot say, they count as having done so.
    pub fn touches(&self, project: &Project, span: &Span, scope: &Scope) -> bool {
        let Some(symbol) = &scope.symbol else { return true };
        let key = (span.clone(), scope.clone());
        if let Some(known) = self.0.lock().get(&key) {
            return *known;
        }
        let names = span.clone().map(|commit| format!("{commit}:./{}", scope.path));
        let mut versions = Vec::new();
        let read = Git::at(project.root()).blobs(&names, MAX_BYTES, |_, blob| match blob {
            Blob::Bytes(bytes) => versions.push(ParsedFile::of(&scope.path, &bytes)),
            Blob::Missing => versions.push(ParsedFile::of(&scope.path, &[])),
            Blob::Huge(_) => {}
        });
        let (Ok(()), [old, new]) = (read, &versions[..]) else { return true };
        let is_touched = !layout::touched(old.as_version(), new.as_version(), symbol).is_empty();
        let mut known = self.0.lock();
        if known.len() >= MAX_KNOWN {
            known.clear();
        }
        known.insert(key, is_touched);
        is_touched
    }
}
