//! Rust: `mod x;` leads to its file, and each leaf of a `use` to the file of the last module of
//! the project that its path names.

mod cargo;
mod cfg;
mod modules;
mod read;
mod resolve;
mod scan;

use crate::{language::Analyzer, path};

pub(crate) static ANALYZER: Analyzer = Analyzer {
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    scan: scan::scan,
    read: read::read,
    load: |project| Box::new(modules::ModuleTree::load(project)),
    is_test,
};

fn is_test(file: &str) -> bool {
    let name = path::name(file);
    path::passes_through(file, &["tests"])
        || matches!(name, "test.rs" | "tests.rs")
        || name.ends_with("_test.rs")
        || name.ends_with("_tests.rs")
}
