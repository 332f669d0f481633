//! The project as resolvers see it: its file list, its sources' facts and its manifests.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cursor::BOM;
use crate::facts::Facts;
use crate::{Files, extract, path};

/// Its parsed form can take a hundred times as much.
const MAX_MANIFEST_BYTES: u64 = 4 << 20;

pub(crate) type Sources = FxHashMap<Arc<str>, Facts>;

/// Manifests as they were read, so that reloading a resolver reads only those that changed.
pub(crate) type Manifests = FxHashMap<Arc<str>, Result<String, String>>;

/// All file names: sorted for output, and hashed because resolving is mostly probing.
pub(crate) struct Tree {
    sorted: BTreeSet<Arc<str>>,
    hashed: FxHashSet<Arc<str>>,
}

impl Tree {
    pub(crate) fn new(mut paths: Vec<String>) -> Self {
        // The set would sort them on one thread.
        paths.par_sort_unstable();
        let sorted: BTreeSet<Arc<str>> = paths.into_iter().map(Arc::from).collect();
        Self { hashed: sorted.iter().cloned().collect(), sorted }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<str>> {
        self.sorted.iter()
    }

    pub(crate) fn get(&self, path: &str) -> Option<&Arc<str>> {
        self.hashed.get(path)
    }

    /// The file that `relative` names from `dir`.
    pub(crate) fn find(&self, dir: &str, relative: &str) -> Option<&Arc<str>> {
        self.get(&path::join(dir, relative)?)
    }

    /// The files with this name, in any directory.
    pub(crate) fn named(&self, name: &str) -> impl Iterator<Item = &Arc<str>> {
        self.iter().filter(move |file| file.ends_with(name) && path::name(file) == name)
    }

    /// The files at any depth in a directory.
    pub(crate) fn under(&self, dir: &str) -> impl Iterator<Item = &Arc<str>> + use<'_> {
        let prefix = if dir.is_empty() { String::new() } else { format!("{dir}/") };
        let rest = self.sorted.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
        rest.take_while(move |file| file.starts_with(&prefix))
    }

    pub(crate) fn insert(&mut self, path: Arc<str>) -> bool {
        self.sorted.insert(path.clone()) && self.hashed.insert(path)
    }

    pub(crate) fn remove(&mut self, path: &str) {
        self.sorted.remove(path);
        self.hashed.remove(path);
    }
}

/// The file list, with some files added and some removed.
#[derive(Copy, Clone)]
pub(crate) struct Listing<'a> {
    pub(crate) tree: &'a Tree,
    /// Whether each file exists, for those of which the tree says otherwise.
    pub(crate) overlay: &'a BTreeMap<Arc<str>, bool>,
}

impl<'a> From<&'a Tree> for Listing<'a> {
    fn from(tree: &'a Tree) -> Self {
        static NONE: BTreeMap<Arc<str>, bool> = BTreeMap::new();
        Self { tree, overlay: &NONE }
    }
}

impl<'a> Listing<'a> {
    pub(crate) fn get(self, path: &str) -> Option<&'a Arc<str>> {
        match self.overlay.get_key_value(path) {
            Some((file, exists)) => exists.then_some(file),
            None => self.tree.get(path),
        }
    }

    /// The files at any depth in a directory.
    pub(crate) fn under(self, dir: &str) -> impl Iterator<Item = &'a str> {
        let kept = self.tree.under(dir).filter(move |it| !self.overlay.contains_key(*it));
        kept.map(|file| &**file).chain(self.added(dir))
    }

    /// The files directly in a directory.
    pub(crate) fn files_in(self, dir: &str) -> impl Iterator<Item = &'a str> {
        self.under(dir).filter(move |file| path::parent(file) == dir)
    }

    /// The files at any depth in a directory that the tree lacks.
    pub(crate) fn added(self, dir: &str) -> impl Iterator<Item = &'a str> {
        let added = self.overlay.iter().filter(|(_, exists)| **exists).map(|(file, _)| &**file);
        added.filter(move |file| path::below(dir, file).is_some())
    }
}

/// What a resolver is loaded from.
pub(crate) struct Project<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) sources: &'a Sources,
    pub(crate) files: &'a dyn Files,
    pub(crate) manifests: &'a mut Manifests,
    pub(crate) broken: &'a mut BTreeMap<Arc<str>, String>,
}

impl Project<'_> {
    /// Parses a manifest, if the project has it. A broken one is noted and counts as absent.
    pub(crate) fn manifest<T>(
        &mut self,
        path: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        let path = self.tree.get(path)?;
        let text = self.manifests.entry(path.clone()).or_insert_with(|| {
            let bytes = extract::read(self.files, path, MAX_MANIFEST_BYTES)?;
            Ok(String::from_utf8_lossy(&bytes).into())
        });
        let text = text.as_deref().map_err(String::clone);
        let parsed = text.and_then(|text| parse(text.trim_start_matches(BOM)));
        parsed.map_err(|why| self.broken.insert(path.clone(), why)).ok()
    }

    pub(crate) fn toml(&mut self, path: &str) -> Option<toml::Value> {
        self.manifest(path, |text| match text.parse() {
            Ok(table) => Ok(toml::Value::Table(table)),
            Err(error) => {
                let before = error.span().and_then(|span| text.get(..span.start));
                let line = before.map(|it| format!(" at line {}", it.split('\n').count()));
                Err(format!(
                    "it is not valid TOML: {}{}",
                    error.message(),
                    line.unwrap_or_default()
                ))
            }
        })
    }
}

/// The value at a dotted key.
pub(crate) fn toml_at<'a>(value: &'a toml::Value, key: &str) -> Option<&'a toml::Value> {
    key.split('.').try_fold(value, |value, part| value.get(part))
}
