//! Rust: `mod x;` leads to its file, and each leaf of a `use` to the file of the last module of
//! the project that its path names.

mod builtins;
mod cargo;
mod cfg;
mod clashes;
mod crates;
mod members;
mod modules;
mod overlay;
mod patterns;
mod read;
mod resolve;
mod rules;
mod scan;
mod symbols;
mod types;
mod uses;

use crate::language::{Analyzer, Syntax, TestRole};
use crate::outline::model::Step;
use crate::path;

pub(crate) static ANALYZER: Analyzer = Analyzer {
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    scan: scan::scan,
    read: read::read,
    load: |project| Box::new(modules::ModuleTree::load(project)),
    test_role,
    has_directory_packages: false,
    builtins: &builtins::BUILTINS,
    rules: &rules::RULES,
    syntax: Syntax {
        grammar: |_| tree_sitter_rust::LANGUAGE.into(),
        mend: |_, _| None,
        symbols: symbols::read,
        uses: uses::read,
        unescape: |name| name.trim_start_matches("r#"),
        needs_no_import: |chain| matches!(chain, [_, Step::Path(_), ..]),
        doc_comments: &["///"],
        directives: &["#!"],
        is_docstring: |_| false,
        indentation_is_code: false,
    },
};

/// Any Rust file can hold inline tests and doctests, so none is plain.
fn test_role(file: &str) -> TestRole {
    let name = path::name(file);
    let is_test = path::passes_through(file, &["tests"])
        || matches!(name, "test.rs" | "tests.rs")
        || name.ends_with("_test.rs")
        || name.ends_with("_tests.rs");
    match is_test {
        true if name == "mod.rs" => TestRole::TestOrHelper,
        true => TestRole::Test,
        false => TestRole::Implicit,
    }
}
