//! From one file's facts to its edges.

use std::any::Any;
use std::sync::Arc;

use crate::facts::{Facts, Site, Symbol, hash};
use crate::project::{Listing, Sources, Tree};
use crate::{Edge, EdgeKind};

/// A language's view of one state of the file list and manifests.
pub(crate) trait Resolver: Any + Send + Sync {
    fn link<'a>(&'a self, linker: &mut Linker<'a>);

    /// Drops whatever it remembers of the names that files offer, since some have changed.
    fn forget_names(&mut self) {}

    /// The module that a specifier names from a file, among other files than it was loaded with.
    fn locate(&self, listing: Listing, from: &str, specifier: &str) -> Option<Module>;
}

pub(crate) struct Module {
    pub(crate) path: Arc<str>,
    pub(crate) is_directory: bool,
}

impl Module {
    pub(crate) fn file(path: Arc<str>) -> Self {
        Self { path, is_directory: false }
    }

    pub(crate) fn directory(path: String) -> Self {
        Self { path: path.into(), is_directory: true }
    }
}

/// Stands for a name that was looked up in another file. When what a file offers under a name
/// changes, only the files that hold its key are linked again; a collision costs a needless link.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(u32);

impl Key {
    pub(crate) fn in_file(file: &str, name: Symbol) -> Self {
        Self(hash((file, name)) as u32)
    }

    /// For searches through globs, which visit too many files to list.
    pub(crate) fn anywhere(name: Symbol) -> Self {
        Self::in_file("", name)
    }

    pub(crate) fn any_name(file: &str) -> Self {
        Self(hash(file) as u32)
    }

    /// The keys that a change to a name of `file` makes stale.
    pub(crate) fn all(file: &str, name: Symbol) -> [Self; 3] {
        [Self::in_file(file, name), Self::anywhere(name), Self::any_name(file)]
    }
}

#[derive(Default)]
pub(crate) struct Links {
    pub(crate) edges: Vec<Edge>,
    /// Sorted, once finished.
    pub(crate) consulted: Vec<Key>,
}

impl Links {
    /// Whether any of the sorted `keys` went into these edges.
    pub(crate) fn consulted_any(&self, keys: &[Key]) -> bool {
        let own = &*self.consulted;
        let (few, many) = if keys.len() < own.len() { (keys, own) } else { (own, keys) };
        few.iter().any(|key| many.binary_search(key).is_ok())
    }
}

/// One file being linked.
pub(crate) struct Linker<'a> {
    pub(crate) file: &'a Arc<str>,
    pub(crate) facts: &'a Facts,
    pub(crate) tree: &'a Tree,
    /// Whatever is read from another file's facts must be declared with [`Self::consult`].
    pub(crate) sources: &'a Sources,

    /// Whether reference edges are wanted.
    pub(crate) references: bool,
    pub(crate) links: Links,
}

impl Linker<'_> {
    pub(crate) fn import(&mut self, to: &Arc<str>, site: Site) {
        self.add(EdgeKind::Import, to, site);
    }

    pub(crate) fn reference(&mut self, to: &Arc<str>, site: Site) {
        if self.references {
            self.add(EdgeKind::Reference, to, site);
        }
    }

    pub(crate) fn consult(&mut self, key: Key) {
        self.links.consulted.push(key);
    }

    fn add(&mut self, kind: EdgeKind, to: &Arc<str>, site: Site) {
        let span = site.start..site.end;
        let repeats = |last: &Edge| last.span == span && last.kind == kind && last.to == *to;
        if to != self.file && !self.links.edges.last().is_some_and(repeats) {
            self.links.edges.push(Edge { to: to.clone(), kind, line: site.row + 1, span });
        }
    }

    /// Keeps every import, and the first reference to each file that is not imported.
    pub(crate) fn finish(self) -> Links {
        let Links { mut edges, mut consulted } = self.links;
        let rank = |edge: &Edge| (edge.kind, edge.span.start, edge.span.end);
        edges.sort_unstable_by(|a, b| a.to.cmp(&b.to).then_with(|| rank(a).cmp(&rank(b))));
        edges.dedup_by(|edge, kept| {
            edge.to == kept.to && (edge.kind == EdgeKind::Reference || edge.span == kept.span)
        });
        edges.shrink_to_fit();
        consulted.sort_unstable();
        consulted.dedup();
        consulted.shrink_to_fit();
        Links { edges, consulted }
    }
}
