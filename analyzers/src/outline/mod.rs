//! What a file defines and uses, from a parse of the whole file.
//!
//! A language reads a file in two passes: one for its symbols and imports, one for its uses. The
//! index needs neither, so only changed files and those on a name's way are ever outlined.

mod cache;
mod exports;
pub(crate) mod model;
mod positions;
pub(crate) mod reader;
mod revision;
mod signature;
mod stored;
pub(crate) mod uses;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::cache::Outlines;
pub use self::exports::Altered;
use self::model::{Definition, Interface, Use, is_default};
use self::reader::Reader;
pub use self::revision::Revision;
use crate::Language;
use crate::extract::is_binary;

/// The size past which a file has no outline. A parse of that much takes about a second.
pub const MAX_OUTLINE_BYTES: usize = 4 << 20;

/// A place on one line. Both count from 0, and the columns are characters after any BOM.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "[u32; 3]", into = "[u32; 3]")]
pub struct Spot {
    pub line: u32,
    pub columns: Range<u32>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SymbolKind {
    Function,
    Method,
    /// A class or a struct.
    Class,
    /// An interface or a trait.
    Interface,
    Enum,
    /// Another name for a type.
    Alias,
    /// A Rust `impl` block, which has the name of its type.
    Impl,
    Constant,
    Variable,
    Field,
    Variant,
    /// A Rust module or a TypeScript namespace.
    Module,
    Macro,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    /// With all that holds it, joined by dots: `connect`, `Pool.get`, `tests.reconnects`.
    #[serde(rename = "n")]
    pub name: String,
    #[serde(rename = "k")]
    pub kind: SymbolKind,
    /// From 0, with its docs, attributes and decorators.
    #[serde(rename = "l", with = "model::pair")]
    pub lines: Range<u32>,
    #[serde(rename = "a")]
    pub name_at: Spot,
    /// One line for people, without body, values or comments.
    #[serde(rename = "s")]
    pub signature: String,
    #[serde(rename = "d", default, skip_serializing_if = "is_default")]
    pub(crate) definition: Definition,
}

/// One version of a source file.
#[derive(Clone, Debug)]
pub struct Outline {
    interface: Arc<Interface>,
    uses: Vec<Use>,
    /// A hash for each syntax error, sorted.
    errors: Vec<u32>,
    /// The symbols that hold a syntax error.
    damaged: Vec<String>,
}

impl Outline {
    /// Returns the outline of a source file, unless it is binary or too large.
    pub fn of(path: &str, bytes: &[u8]) -> Option<Outline> {
        let language = Language::of(path)?;
        if bytes.len() > MAX_OUTLINE_BYTES || is_binary(bytes) {
            return None;
        }
        Reader::outline(path, language, bytes)
    }

    /// In source order, so a symbol comes before its members. A name may occur several times.
    pub fn symbols(&self) -> &[Symbol] {
        &self.interface.symbols
    }

    /// The lines of each import statement outside functions.
    pub fn imports(&self) -> &[Range<u32>] {
        &self.interface.imports
    }

    /// Whether the grammar found an error, so that symbols may be missing.
    pub fn is_broken(&self) -> bool {
        !self.errors.is_empty()
    }
}

impl From<[u32; 3]> for Spot {
    fn from([line, start, end]: [u32; 3]) -> Self {
        Self { line, columns: start..end }
    }
}

impl From<Spot> for [u32; 3] {
    fn from(spot: Spot) -> Self {
        [spot.line, spot.columns.start, spot.columns.end]
    }
}

impl Ord for Spot {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        <[u32; 3]>::from(self.clone()).cmp(&other.clone().into())
    }
}

impl PartialOrd for Spot {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}
