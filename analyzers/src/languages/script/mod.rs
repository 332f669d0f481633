//! TypeScript and JavaScript: an edge leads to the file that the TypeScript compiler would load,
//! or for a package that is not built, to the source of that file.

mod builtins;
mod clashes;
mod exports;
mod json;
mod mend;
mod packages;
mod probe;
mod read;
mod resolve;
mod rules;
mod scan;
mod subpaths;
mod symbols;
mod tsconfig;
mod types;
mod uses;

use crate::language::{Analyzer, Syntax, TestRole};
use crate::path;

pub(crate) static ANALYZER: Analyzer = Analyzer {
    // Import statements hold no JSX, so this one grammar reads every dialect.
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    scan: scan::scan,
    read: read::read,
    load: |project| Box::new(resolve::Scripts::load(project)),
    test_role,
    has_directory_packages: false,
    builtins: &builtins::BUILTINS,
    rules: &rules::RULES,
    syntax: Syntax {
        grammar,
        mend: mend::mend,
        symbols: symbols::read,
        uses: uses::read,
        unescape: |name| name,
        needs_no_import: |_| false,
        doc_comments: &[],
        directives: &["#!", "/// <reference"],
        is_docstring: |_| false,
        indentation_is_code: false,
    },
};

fn test_role(file: &str) -> TestRole {
    let marker = path::name(file).rsplit('.').nth(1).unwrap_or_default();
    match marker {
        "test" | "spec" => TestRole::Test,
        "test-d" | "e2e-spec" | "cy" => TestRole::TestOrHelper,
        _ if path::passes_through(file, &["__tests__", "test", "tests"]) => TestRole::TestOrHelper,
        "config" | "setup" | "setupTests" | "test-setup" => TestRole::Implicit,
        _ if path::passes_through(file, &["__mocks__"]) => TestRole::Implicit,
        _ => TestRole::Plain,
    }
}

/// `<T>a` is a cast in `.ts` files, and the start of an element in all others.
fn grammar(file: &str) -> tree_sitter::Language {
    match file.ends_with("ts") {
        true => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        false => tree_sitter_typescript::LANGUAGE_TSX.into(),
    }
}
