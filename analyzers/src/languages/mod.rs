//! The registry of languages. Each has a folder here, and no code outside names one.

mod go;
mod python;
mod rust;
mod script;

use crate::language::Analyzer;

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

    /// Returns the name, the extensions and the analyzer.
    pub(crate) fn registration(self) -> (&'static str, &'static [&'static str], &'static Analyzer) {
        match self {
            Self::Rust => ("rust", &["rs"], &rust::ANALYZER),
            Self::TypeScript => ("typescript", &["ts", "tsx", "mts", "cts"], &script::ANALYZER),
            Self::JavaScript => ("javascript", &["js", "jsx", "mjs", "cjs"], &script::ANALYZER),
            Self::Python => ("python", &["py", "pyi"], &python::ANALYZER),
            Self::Go => ("go", &["go"], &go::ANALYZER),
        }
    }
}
