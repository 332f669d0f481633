//! Source text to imports, and imports to files.
//!
//! An [`Index`] holds the dependency edges between a project's files and keeps them current. Each
//! language reduces a file to *facts*, which depend on that file's bytes alone, and then resolves
//! the facts against the project's file list and manifests. No toolchain runs, and every byte
//! comes through [`Files`].
//!
//! An [`Outline`] holds the symbols of one file, a [`Revision`] what a checkout did to them, and
//! [`breaks`] finds where one checkout's revisions break the new code of another.
//!
//! Paths are POSIX and relative to the project root, which is `"."`.

mod breaks;
mod builtins;
mod comments;
mod cursor;
mod extract;
mod facts;
mod index;
mod language;
mod languages;
mod link;
mod outline;
mod parse;
mod path;
mod project;
mod reexports;

use std::io;
use std::ops::Range;
use std::sync::Arc;

pub use breaks::{Break, BreakKind, Forecast, LocalCheckout, Need, Side, Usage, breaks};
pub use comments::code_lines;
pub use index::Index;
pub use language::{TestRole, is_test};
pub use languages::Language;
pub use outline::{
    Altered, MAX_OUTLINE_BYTES, Outline, Outlines, Revision, Spot, Symbol, SymbolKind,
};

/// The size past which a file is skipped. The largest real sources, such as TypeScript's bundled
/// compiler, are under a third of it.
pub const MAX_FILE_BYTES: u64 = 32 << 20;

/// The contents of the project's files.
pub trait Files: Sync {
    /// An error makes the file one of [`Index::skipped`], with the error's text as the reason.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EdgeKind {
    /// The file that an import statement names.
    Import,
    /// Any further dependency, such as the definition behind a re-export.
    Reference,
}

/// One dependency of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// A file, or a package's directory (see [`Language::has_directory_packages`]).
    pub to: Arc<str>,
    pub kind: EdgeKind,
    /// The line on which `span` starts, from 1.
    pub line: u32,
    /// The bytes of the specifier (without quotes) or path in the importing file, counting a BOM.
    pub span: Range<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// A file of any kind was created or modified.
    Written(String),
    /// A file, or a directory with everything in it, is gone.
    Removed(String),
}

/// A file whose edges differ after an update. [`Index::edges`] has the new ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delta {
    pub from: Arc<str>,
    pub before: Vec<Edge>,
}

/// Which edges an index holds.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Detail {
    Imports,
    /// Imports and references.
    All,
}
