//! Answers about the module tree for files and `mod` items that the index may not have.

use std::sync::Arc;

use super::modules::{ModuleTree, children_dir, is_entry, module_file, owners, package_for};
use crate::path;
use crate::project::Listing;

impl ModuleTree {
    /// The file of the item `mod name;` in an inline module of `file`. `location` is its `path`
    /// attribute, or empty.
    pub(crate) fn module_file<'a>(
        &self,
        listing: Listing<'a>,
        file: &str,
        inline: &str,
        name: &str,
        location: &str,
    ) -> Option<&'a Arc<str>> {
        let indexed = self.files.get(file).and_then(|&module| self.modules[module].dir.as_deref());
        let is_root = is_entry(file)
            || matches!(path::name(path::parent(file)), "tests" | "examples" | "benches" | "bin");
        let usual = if is_root { path::parent(file) } else { children_dir(file) };
        indexed.into_iter().chain([usual]).find_map(|dir| {
            let dir = path::child(dir, &inline.replace('.', "/"));
            let base = if inline.is_empty() { path::parent(file) } else { &dir };
            Some(module_file(listing, name, location, Some(&dir), Some(base))?.0)
        })
    }

    /// The files that may declare one: that which does in the index, and those in the usual places.
    pub(crate) fn possible_parents<'a>(&self, listing: Listing<'a>, file: &str) -> Vec<&'a str> {
        let indexed = self.files.get(file).and_then(|&module| self.modules[module].parent);
        let indexed = indexed.map(|parent| self.modules[parent].file.to_string());
        let usual = owners(file).into_iter().filter(|_| !is_entry(file));
        indexed
            .into_iter()
            .chain(usual)
            .filter_map(|it| listing.get(&it))
            .map(|it| &**it)
            .filter(|it| *it != file)
            .collect()
    }

    /// The root file of a crate that the crate with this root knows by a name.
    pub(super) fn library(&self, root: &str, name: &str) -> Option<Arc<str>> {
        let indexed =
            self.files.get(root).and_then(|module| self.crates.get(module)?.externs.get(name));
        indexed.map(|&module| self.modules[module].file.clone()).or_else(|| {
            let mut libraries = package_for(&self.packages, root)?.libraries(&self.packages, root);
            libraries.find(|(known, _)| *known == name).map(|(_, file)| file.clone())
        })
    }

    pub(crate) fn is_edition_2015(&self, root: &str) -> bool {
        package_for(&self.packages, root).is_some_and(|package| package.edition_2015)
    }
}
