//! What one file says, in a form common to all languages and independent of other files.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use tree_sitter::Node;

/// As a name: everything that a module offers.
pub(crate) const GLOB: &str = "*";

#[derive(Default)]
pub(crate) struct Facts {
    /// In source order.
    pub(crate) statements: Vec<Statement>,
    pub(crate) mentions: Vec<Mention>,
    /// The names that other files can import, each with its [`Scope::module`], sorted.
    pub(crate) definitions: Vec<(Symbol, u32)>,
    /// For each block, numbered from 1, the block around it.
    pub(crate) blocks: Vec<u32>,
    /// Sorted, and built by the first lookup.
    by_name: OnceLock<Vec<BoundName>>,
}

/// A local name with its position: in which statement, which import, which name.
type BoundName = ((Scope, Symbol), [u32; 3]);

/// Where in a file something holds. The default is the file's top level.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Scope {
    /// The inline module, numbered from 1 in source order.
    pub(crate) module: u32,
    /// The function body or similar, whose names no other file can see.
    pub(crate) block: u32,
}

pub(crate) struct Statement {
    /// Shared by all statements with the same text, so their sites are relative to `origin`.
    pub(crate) imports: Arc<[Import]>,
    pub(crate) origin: Site,
    pub(crate) scope: Scope,
    /// Whether ordinary builds leave it out, as they do under `#[cfg(loom)]`.
    pub(crate) inactive: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Import {
    pub(crate) form: Form,
    /// The module as the language writes it: `./a`, `..a.b`, `crate::a`.
    pub(crate) specifier: Box<str>,
    pub(crate) site: Site,
    pub(crate) names: Box<[Name]>,
    pub(crate) visibility: Visibility,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// Binds names in this file.
    Use,
    /// The same through CommonJS, for which a package may export other files.
    Require,
    /// Passes names on without binding them: `export { a } from "b"`. With no specifier it passes
    /// on names of this file.
    Forward,
    /// Names a file by its path: `/// <reference path>`, `include_str!`.
    File,
    /// `extern crate`.
    Crate,
    /// `mod name;`, with its `path` attributes as names.
    Module,
    /// `mod name { ... }`, likewise.
    InlineModule,
    /// `macro_rules! name`, or as a mention a call of it.
    Macro,
}

impl Form {
    /// Whether a resolver may build on such imports while it loads.
    fn is_structural(self) -> bool {
        matches!(self, Self::Crate | Self::Module | Self::InlineModule | Self::Macro)
    }
}

/// Who can import a name from the file that imported it.
#[derive(
    Copy, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) enum Visibility {
    #[default]
    Private,
    Parent,
    Crate,
    Public,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Name {
    /// The name in the imported module: empty for the module itself, or [`GLOB`].
    pub(crate) imported: Box<str>,
    pub(crate) alias: Option<Box<str>>,
    pub(crate) site: Site,
}

/// A dependency outside any import statement, such as a path in an expression.
pub(crate) struct Mention {
    pub(crate) form: Form,
    pub(crate) text: Box<str>,
    pub(crate) site: Site,
    pub(crate) scope: Scope,
}

/// A place in a text.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Site {
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// From 0.
    pub(crate) row: u32,
}

/// A name as a hash: files define many more names than are ever looked up.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Symbol(u64);

impl Symbol {
    pub(crate) fn of(name: impl AsRef<[u8]>) -> Self {
        Self(hash(name.as_ref()))
    }
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Facts {
    pub(crate) fn imports(&self) -> impl Iterator<Item = (&Statement, &Import)> {
        self.statements.iter().flat_map(|it| it.imports.iter().map(move |import| (it, import)))
    }

    /// What binds or forwards a name in one scope, in source order.
    pub(crate) fn bound(
        &self,
        scope: Scope,
        name: Symbol,
    ) -> impl Iterator<Item = (&Statement, &Import, &Name)> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = Vec::new();
            for (statement, s) in self.statements.iter().zip(0..) {
                for (import, i) in statement.imports.iter().zip(0..) {
                    for (name, n) in import.names.iter().zip(0..) {
                        by_name.push(((statement.scope, Symbol::of(name.local())), [s, i, n]));
                    }
                }
            }
            by_name.sort_unstable();
            by_name
        });
        let rest = &by_name[by_name.partition_point(|entry| entry.0 < (scope, name))..];
        rest.iter().take_while(move |entry| entry.0 == (scope, name)).map(|&(_, [s, i, n])| {
            let statement = &self.statements[s as usize];
            let import = &statement.imports[i as usize];
            (statement, import, &import.names[n as usize])
        })
    }

    /// Every name that an import binds or forwards outside blocks.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = (&Statement, &Import, &Name)> {
        self.imports()
            .filter(|(statement, _)| statement.scope.block == 0)
            .flat_map(|(it, import)| import.names.iter().map(move |name| (it, import, name)))
    }

    pub(crate) fn defines(&self, name: Symbol, module: u32) -> bool {
        self.definitions.binary_search(&(name, module)).is_ok()
    }

    /// Whether a resolver loaded with `self` is also right for `other`.
    pub(crate) fn same_structure(&self, other: &Self) -> bool {
        self.structure().eq(other.structure())
    }

    fn structure(&self) -> impl Iterator<Item = impl PartialEq> {
        self.imports().filter(|(_, import)| import.form.is_structural()).map(
            |(statement, import)| {
                (statement.scope.module, statement.scope.block == 0, statement.inactive, import)
            },
        )
    }

    /// The names that mean something else to other files in `other` than in `self`.
    pub(crate) fn changed_names(&self, other: &Self) -> Vec<Symbol> {
        let (old, new) = (self.interface(), other.interface());
        let missing = |from: &[(Symbol, u64)], within: &[(Symbol, u64)]| {
            let absent = from.iter().filter(|entry| within.binary_search(entry).is_err());
            absent.map(|&(name, _)| name).collect::<Vec<_>>()
        };
        [missing(&old, &new), missing(&new, &old)].concat()
    }

    /// Each name, sorted, with a hash of all its meanings in order: the first one may win.
    fn interface(&self) -> Vec<(Symbol, u64)> {
        let bound = self.bindings().map(|(statement, import, name)| {
            let source = (import.form, &import.specifier, &name.imported, import.visibility);
            (Symbol::of(name.local()), hash((statement.scope, statement.inactive, source)))
        });
        let defined = self.definitions.iter().map(|&(name, module)| (name, module.into()));
        let mut entries: Vec<_> = bound.chain(defined).collect();
        entries.sort_by_key(|&(name, _)| name);
        entries.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, hash(same))).collect()
    }
}

impl Statement {
    /// Turns a site within the statement into one within the file.
    pub(crate) fn place(&self, site: Site) -> Site {
        let Site { start, row, .. } = self.origin;
        Site { start: start + site.start, end: start + site.end, row: row + site.row }
    }
}

impl Import {
    /// A private [`Form::Use`] of no names.
    pub(crate) fn new(specifier: impl Into<Box<str>>, site: Site) -> Self {
        let (specifier, names) = (specifier.into(), Box::default());
        Self { form: Form::Use, specifier, site, names, visibility: Visibility::Private }
    }

    pub(crate) fn sites(&mut self) -> impl Iterator<Item = &mut Site> {
        self.names.iter_mut().map(|name| &mut name.site).chain([&mut self.site])
    }

    /// The import whose specifier is this string literal, unless that is empty.
    pub(crate) fn quoted(literal: Node, text: &[u8]) -> Option<Self> {
        let site = Site::of(literal);
        let site = Site { start: site.start + 1, end: site.end.checked_sub(1)?, ..site };
        let specifier = text.get(site.bytes()).filter(|bytes| !bytes.is_empty())?;
        Some(Self::new(String::from_utf8_lossy(specifier), site))
    }
}

impl Name {
    /// The name under which the importing file knows or exports it.
    pub(crate) fn local(&self) -> &str {
        self.alias.as_deref().unwrap_or(&self.imported)
    }
}

impl Site {
    pub(crate) fn of(node: Node) -> Self {
        let (start, end) = (node.start_byte() as u32, node.end_byte() as u32);
        Self { start, end, row: node.start_position().row as u32 }
    }

    pub(crate) fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}
