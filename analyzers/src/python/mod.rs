//! Python: an edge leads to the file of the innermost module that an import names.

mod resolve;
mod roots;
mod symbols;
mod syntax;
mod uses;

use crate::{
    language::{Analyzer, Syntax},
    path,
};

pub(crate) static ANALYZER: Analyzer = Analyzer {
    grammar: || tree_sitter_python::LANGUAGE.into(),
    scan: syntax::scan,
    read: syntax::read,
    load: |project| Box::new(resolve::SearchPath::load(project)),
    is_test,
    syntax: Syntax {
        grammar: |_| tree_sitter_python::LANGUAGE.into(),
        mend: |_, _| None,
        symbols: symbols::read,
        uses: uses::read,
    },
};

/// The names that pytest, unittest and Django collect.
fn is_test(file: &str) -> bool {
    let name = path::name(file);
    name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py"
}
