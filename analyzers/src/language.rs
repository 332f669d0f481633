//! What a language has to supply. No field has a default, so none inherits another's rules.

use tree_sitter::Node;

use crate::breaks::rules::Rules;
use crate::builtins::Builtins;
use crate::extract::Scan;
use crate::facts::Import;
use crate::link::Resolver;
use crate::outline::model::Step;
use crate::outline::reader::Reader;
use crate::project::Project;
use crate::{Language, path};

impl Language {
    /// Returns the language of a file, by its extension.
    pub fn of(path: &str) -> Option<Language> {
        let (_, extension) = path::name(path).rsplit_once('.')?;
        Self::ALL.into_iter().find(|language| language.registration().1.contains(&extension))
    }

    /// Returns the lower-case name used in settings and output.
    pub fn name(self) -> &'static str {
        self.registration().0
    }

    /// Whether the files of one directory are a package: they use each other with no import, and
    /// an edge leads to the directory.
    pub fn has_directory_packages(self) -> bool {
        self.analyzer().has_directory_packages
    }

    /// Returns the first of the languages that share this one's analyzer, and so import each other.
    pub(crate) fn family(self) -> Self {
        let shares = |other: &Self| std::ptr::eq(other.analyzer(), self.analyzer());
        Self::ALL.into_iter().find(shares).unwrap_or(self)
    }

    pub(crate) fn analyzer(self) -> &'static Analyzer {
        self.registration().2
    }

    pub(crate) fn rules(self) -> &'static Rules {
        self.analyzer().rules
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
    /// See [`Language::has_directory_packages`].
    pub(crate) has_directory_packages: bool,
    pub(crate) syntax: Syntax,
    pub(crate) builtins: &'static Builtins,
    pub(crate) rules: &'static Rules,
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
    /// Returns the name that an identifier spells.
    pub(crate) unescape: fn(&str) -> &str,
    /// Whether a chain can lead into the project though the file neither defines nor imports its
    /// first name.
    pub(crate) needs_no_import: fn(&[Step]) -> bool,
    /// The starts of comments that document the next item even across blank lines.
    pub(crate) doc_comments: &'static [&'static str],
    /// The starts of comments that a toolchain obeys, and that so count as code.
    pub(crate) directives: &'static [&'static str],
    /// Whether a statement is documentation that runs nothing.
    pub(crate) is_docstring: fn(Node) -> bool,
    pub(crate) indentation_is_code: bool,
}

impl Analyzer {
    pub(crate) fn handles(&self, path: &str) -> bool {
        Language::of(path).is_some_and(|language| std::ptr::eq(language.analyzer(), self))
    }
}
