//! Python: an edge leads to the file of the innermost module that an import names.

mod resolve;
mod roots;
mod symbols;
mod syntax;
mod uses;

use crate::language::{Analyzer, Syntax, TestRole};
use crate::path;

pub(crate) static ANALYZER: Analyzer = Analyzer {
    grammar: || tree_sitter_python::LANGUAGE.into(),
    scan: syntax::scan,
    read: syntax::read,
    load: |project| Box::new(resolve::SearchPath::load(project)),
    test_role,
    syntax: Syntax {
        grammar: |_| tree_sitter_python::LANGUAGE.into(),
        mend: |_, _| None,
        symbols: symbols::read,
        uses: uses::read,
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
