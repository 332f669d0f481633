//! The files that a path may stand for, in the compiler's order.

use std::sync::Arc;

use crate::path;
use crate::project::{Listing, Tree};

/// The last three are found by Node and by bundlers, not by the compiler.
const IMPLIED: [&str; 8] = [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".mts", ".json"];

/// For an extension as written, those that are tried in its place.
const SUBSTITUTES: [(&str, &[&str]); 6] = [
    (".js", &[".ts", ".tsx", ".d.ts", ".js", ".jsx"]),
    (".jsx", &[".tsx", ".ts", ".d.ts", ".jsx", ".js"]),
    (".mjs", &[".mts", ".d.mts", ".mjs"]),
    (".cjs", &[".cts", ".d.cts", ".cjs"]),
    (".ts", &[".ts", ".tsx", ".d.ts"]),
    (".json", &[".d.json.ts", ".json"]),
];

const DECLARATIONS: [(&str, &str); 3] = [(".d.ts", ".js"), (".d.mts", ".mjs"), (".d.cts", ".cjs")];

#[derive(Copy, Clone)]
pub(super) struct Probe<'a> {
    pub(super) tree: Listing<'a>,
    /// tsconfig's `moduleSuffixes`.
    pub(super) suffixes: &'a [String],
}

impl<'a> Probe<'a> {
    pub(super) fn file(self, path: &str) -> Option<&'a Arc<str>> {
        let substituted = SUBSTITUTES
            .iter()
            .find_map(|(written, extensions)| self.first(path.strip_suffix(written)?, extensions));
        let implied = || self.first(path, &IMPLIED);
        substituted.or_else(implied).or_else(|| self.tree.get(path))
    }

    pub(super) fn index(self, dir: &str) -> Option<&'a Arc<str>> {
        self.first(&path::child(dir, "index"), &IMPLIED)
    }

    pub(super) fn file_or_index(self, path: &str) -> Option<&'a Arc<str>> {
        self.file(path).or_else(|| self.index(path))
    }

    fn first(self, stem: &str, extensions: &[&str]) -> Option<&'a Arc<str>> {
        let mut path = String::with_capacity(stem.len() + 16);
        let suffixes = self.suffixes.iter().map(String::as_str).chain([""]);
        extensions.iter().find_map(|extension| {
            suffixes.clone().find_map(|suffix| {
                path.clear();
                path.extend([stem, suffix, extension]);
                self.tree.get(&path)
            })
        })
    }
}

/// The path of the code that a declaration file describes.
pub(super) fn implementation(file: &str) -> Option<String> {
    DECLARATIONS.iter().find_map(|(types, code)| Some([file.strip_suffix(types)?, code].concat()))
}

/// The code or asset that a declaration file describes.
pub(super) fn described<'a>(tree: &'a Tree, file: &str) -> Option<&'a Arc<str>> {
    tree.get(&implementation(file)?).or_else(|| tree.get(built_stem(file)))
}

/// The path of a built file without the extension that the build gave it.
pub(super) fn built_stem(file: &str) -> &str {
    let built = DECLARATIONS.iter().flat_map(|&(types, code)| [types, code]);
    built.chain([".jsx"]).find_map(|extension| file.strip_suffix(extension)).unwrap_or(file)
}
