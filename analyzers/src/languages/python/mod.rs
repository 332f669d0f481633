//! Python: an edge leads to the file of the innermost module that an import names.

mod builtins;
mod clashes;
mod constructors;
mod resolve;
mod roots;
mod rules;
mod symbols;
mod syntax;
mod uses;

use tree_sitter::Node;

use crate::language::{Analyzer, Syntax, TestRole};
use crate::path;

pub(crate) static ANALYZER: Analyzer = Analyzer {
    grammar: || tree_sitter_python::LANGUAGE.into(),
    scan: syntax::scan,
    read: syntax::read,
    load: |project| Box::new(resolve::SearchPath::load(project)),
    test_role,
    has_directory_packages: false,
    builtins: &builtins::BUILTINS,
    rules: &rules::RULES,
    syntax: Syntax {
        grammar: |_| tree_sitter_python::LANGUAGE.into(),
        mend: |_, _| None,
        symbols: symbols::read,
        uses: uses::read,
        unescape: |name| name,
        needs_no_import: |_| false,
        doc_comments: &[],
        directives: &["#!"],
        is_docstring,
        indentation_is_code: true,
    },
};

/// The names that pytest, unittest and Django collect.
fn test_role(file: &str) -> TestRole {
    let name = path::name(file);
    if name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py" {
        TestRole::Test
    } else if matches!(name, "conftest.py" | "setup.py") {
        TestRole::Implicit
    } else {
        TestRole::Plain
    }
}

/// Whether a statement is a string that runs nothing.
fn is_docstring(node: Node) -> bool {
    let mut walk = node.walk();
    match node.kind() {
        "string" => node.children(&mut walk).all(|part| part.kind() != "interpolation"),
        "concatenated_string" => node.children(&mut walk).all(is_docstring),
        _ => false,
    }
}
