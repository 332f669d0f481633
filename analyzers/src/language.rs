//! The registry of languages, and what a language has to supply.

use tree_sitter::Node;

use crate::extract::Scan;
use crate::facts::Import;
use crate::link::Resolver;
use crate::outline::reader::Reader;
use crate::project::Project;
use crate::{go, path, python, rust, script};

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Language {
    Rust,
    TypeScript,
    JavaScript,
    Python,
    Go,
}

impl Language {
    pub const ALL: [Language; 5] =
        [Self::Rust, Self::TypeScript, Self::JavaScript, Self::Python, Self::Go];

    /// The language of a file, by its extension.
    pub fn of(path: &str) -> Option<Language> {
        let (_, extension) = path::name(path).rsplit_once('.')?;
        Self::ALL.into_iter().find(|language| language.registration().1.contains(&extension))
    }

    /// The lower-case name used in settings and output.
    pub fn name(self) -> &'static str {
        self.registration().0
    }

    pub(crate) fn analyzer(self) -> &'static Analyzer {
        self.registration().2
    }

    fn registration(self) -> (&'static str, &'static [&'static str], &'static Analyzer) {
        match self {
            Self::Rust => ("rust", &["rs"], &rust::ANALYZER),
            Self::TypeScript => ("typescript", &["ts", "tsx", "mts", "cts"], &script::ANALYZER),
            Self::JavaScript => ("javascript", &["js", "jsx", "mjs", "cjs"], &script::ANALYZER),
            Self::Python => ("python", &["py", "pyi"], &python::ANALYZER),
            Self::Go => ("go", &["go"], &go::ANALYZER),
        }
    }
}

/// Whether the file holds tests, by the conventions of its language.
pub fn is_test(path: &str) -> bool {
    matches!(TestRole::of(path), TestRole::Test | TestRole::TestOrHelper)
}

/// What a test runner does with a file, judged by its path.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum TestRole {
    /// The file has a name that runners collect.
    Test,
    /// The file lies among tests, but only some runners would collect it.
    TestOrHelper,
    /// The file can take part in tests that do not import it, as `conftest.py` does.
    Implicit,
    /// The file runs only where it is imported.
    Plain,
}

impl TestRole {
    pub fn of(path: &str) -> Self {
        Language::of(path).map_or(Self::Plain, |language| (language.analyzer().test_role)(path))
    }
}

/// The steps from a language's text to its edges. Languages that import each other share one.
pub(crate) struct Analyzer {
    pub(crate) grammar: fn() -> tree_sitter::Language,
    /// Finds a file's import statements and definitions, or says why the file is skipped.
    pub(crate) scan: fn(&mut Scan) -> Result<(), &'static str>,
    /// Adds the imports that a syntax node makes; `true` if its children need no visit.
    pub(crate) read: fn(Node, &[u8], &mut Vec<Import>) -> bool,
    /// Reads the manifests. Runs again when they, the file list or a structural import change.
    pub(crate) load: fn(&mut Project) -> Box<dyn Resolver>,
    pub(crate) test_role: fn(&str) -> TestRole,
    pub(crate) syntax: Syntax,
}

/// The steps from a whole file to its outline.
pub(crate) struct Syntax {
    /// The grammar for a path.
    pub(crate) grammar: fn(&str) -> tree_sitter::Language,
    /// Given a path and a text with errors, a text of the same length that may parse better.
    pub(crate) mend: fn(&str, &[u8]) -> Option<Vec<u8>>,
    /// Reports the definitions and imports under the root node.
    pub(crate) symbols: fn(&mut Reader, Node),
    /// Reports the uses under the root node.
    pub(crate) uses: fn(&mut Reader, Node),
}

impl Analyzer {
    pub(crate) fn handles(&self, path: &str) -> bool {
        Language::of(path).is_some_and(|language| std::ptr::eq(language.analyzer(), self))
    }
}
