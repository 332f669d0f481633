//! Rust's module tree in a world, where `mod` items and files may differ from the index's.

use std::iter;

use super::names::{Place, Thing, Want};
use super::world::{Found, World};
use crate::facts::Visibility;
use crate::outline::model::{Step, last, owner};
use crate::rust::ModuleTree;
use crate::{Language, SymbolKind};

/// Ends a cycle of `#[path]` attributes.
const MAX_ANCESTORS: usize = 32;

impl<'a> World<'a> {
    fn crates(&self) -> Option<&'a ModuleTree> {
        self.index.resolver(Language::Rust)?.crates()
    }

    /// The modules that a `mod` item or a namespace stands for.
    pub(super) fn submodules(&self, item: Found<'a>) -> Vec<Thing<'a>> {
        if item.symbol.definition.marks.is_empty() {
            return vec![Thing::Module(Place::new(item.file, &item.symbol.name))];
        }
        let files = self.module_files(item);
        if files.is_empty() && self.before.is_none() {
            return vec![Thing::Unknown];
        }
        files.into_iter().map(|file| self.enter(Place::new(file, ""))).collect()
    }

    fn module_files(&self, Found { file, symbol }: Found<'a>) -> Vec<&'a str> {
        let (scope, name) = (owner(&symbol.name), last(&symbol.name));
        let locations = symbol.definition.marks.iter();
        let crates = self.crates();
        let files =
            locations.filter_map(|it| crates?.module_file(self.listing, file, scope, name, it));
        files.map(|file| &**file).collect()
    }

    fn parent(&self, module: Place<'a>) -> Option<Place<'a>> {
        if !module.scope.is_empty() {
            return Some(Place { scope: owner(module.scope), ..module });
        }
        let declaring = |file: &'a str| {
            let view = self.view(file)?;
            let mut items = view.symbols.iter().filter(|it| it.kind == SymbolKind::Module);
            let item = items.find(|&&symbol| {
                self.module_files(Found { file, symbol }).contains(&module.path)
            })?;
            Some(Place::new(file, owner(&item.name)))
        };
        let known = self.parents.borrow().get(module.path).copied();
        known.unwrap_or_else(|| {
            let parent = self
                .crates()?
                .possible_parents(self.listing, module.path)
                .into_iter()
                .find_map(declaring);
            self.parents.borrow_mut().insert(module.path, parent);
            parent
        })
    }

    /// A module and those around it, the crate's root last.
    fn ancestors(&self, module: Place<'a>) -> impl Iterator<Item = Place<'a>> {
        iter::successors(Some(module), |&it| self.parent(it)).take(MAX_ANCESTORS)
    }

    fn root(&self, module: Place<'a>) -> Place<'a> {
        self.ancestors(module).last().unwrap_or(module)
    }

    pub(super) fn rust_sees(
        &self,
        viewer: Place<'a>,
        module: Place<'a>,
        reach: Visibility,
    ) -> bool {
        let within = match reach {
            _ if viewer == module => return true,
            Visibility::Public => return true,
            Visibility::Crate => self.root(module),
            Visibility::Parent => self.parent(module).unwrap_or(module),
            Visibility::Private => module,
        };
        self.ancestors(viewer).any(|it| it == within)
    }

    /// What the first segment of a path means.
    pub(super) fn rust_root(&self, at: Place<'a>, name: &'a str, want: Want) -> Vec<Thing<'a>> {
        match name {
            "self" => return vec![Thing::Module(at)],
            "crate" => return vec![Thing::Module(self.root(at))],
            "super" => return vec![self.parent(at).map_or(Thing::Unknown, Thing::Module)],
            _ => {}
        }
        let mut things = self.declared(at, name, want, None);
        if things.is_empty() && matches!(want, Want::Type | Want::Any) {
            things = self.import(self.root(at), name);
        }
        if things.is_empty() && !matches!(name, "std" | "core" | "alloc") {
            things = self.globbed(at, name, want, at);
        }
        things
    }

    /// Where a path starts that is not relative to its module, and the steps that remain.
    pub(super) fn rust_start(
        &self,
        at: Place<'a>,
        path: &'a [Step],
        is_import: bool,
    ) -> Option<(Vec<Thing<'a>>, usize)> {
        let (first, is_global) = match path {
            [Step::Name(global), Step::Path(first), ..] if global == "::" => (first, true),
            [Step::Name(first), ..]
                if is_import && !matches!(&**first, "self" | "super" | "crate") =>
            {
                (first, false)
            }
            _ => return None,
        };
        let root = self.root(at);
        let from_root = self.crates()?.is_edition_2015(root.path);
        let mut things =
            if from_root { self.declared(root, first, Want::Any, None) } else { Vec::new() };
        if things.is_empty() && (from_root || is_global) {
            things = self.import(root, first);
        }
        (from_root || is_global).then_some((things, 1 + usize::from(is_global)))
    }
}
