//! The module tree in a snapshot, where `mod` items and files may differ from the index's.

use std::any::Any;
use std::iter;

use super::modules::ModuleTree;
use crate::breaks::names::{Entity, Namespace, Want, inline_module};
use crate::breaks::snapshot::{Found, Snapshot};
use crate::facts::Visibility;
use crate::outline::model::{Step, last, owner};
use crate::{Language, SymbolKind};

/// Ends a cycle of `#[path]` attributes.
const MAX_ANCESTORS: usize = 32;

fn crates<'a>(snapshot: &Snapshot<'a>) -> Option<&'a ModuleTree> {
    (snapshot.index.resolver(Language::Rust)? as &dyn Any).downcast_ref()
}

/// The modules that a `mod` item or a namespace stands for.
pub(super) fn submodules<'a>(snapshot: &Snapshot<'a>, item: Found<'a>) -> Vec<Entity<'a>> {
    if item.symbol.definition.marks.is_empty() {
        return inline_module(snapshot, item);
    }
    let files = module_files(snapshot, item);
    if files.is_empty() && snapshot.before.is_none() {
        return vec![Entity::Unknown];
    }
    // A `path` attribute may name a file with any extension.
    files
        .into_iter()
        .map(|path| snapshot.enter(Namespace { path, ..Namespace::new(item.file, "") }))
        .collect()
}

fn module_files<'a>(snapshot: &Snapshot<'a>, Found { file, symbol }: Found<'a>) -> Vec<&'a str> {
    let (scope, name) = (owner(&symbol.name), last(&symbol.name));
    let locations = symbol.definition.marks.iter();
    let crates = crates(snapshot);
    let files =
        locations.filter_map(|it| crates?.module_file(snapshot.listing, file, scope, name, it));
    files.map(|file| &**file).collect()
}

fn parent<'a>(snapshot: &Snapshot<'a>, module: Namespace<'a>) -> Option<Namespace<'a>> {
    if !module.scope.is_empty() {
        return Some(Namespace { scope: owner(module.scope), ..module });
    }
    let declaring = |file: &'a str| {
        let view = snapshot.view(file)?;
        let mut items = view.symbols.iter().filter(|it| it.kind == SymbolKind::Module);
        let item = items.find(|&&symbol| {
            module_files(snapshot, Found { file, symbol }).contains(&module.path)
        })?;
        Some(Namespace::new(file, owner(&item.name)))
    };
    let known = snapshot.parents.borrow().get(module.path).copied();
    known.unwrap_or_else(|| {
        let parent = crates(snapshot)?
            .possible_parents(snapshot.listing, module.path)
            .into_iter()
            .find_map(declaring);
        snapshot.parents.borrow_mut().insert(module.path, parent);
        parent
    })
}

/// A module and those around it, the crate's root last.
fn ancestors<'a>(
    snapshot: &Snapshot<'a>,
    module: Namespace<'a>,
) -> impl Iterator<Item = Namespace<'a>> {
    iter::successors(Some(module), |&it| parent(snapshot, it)).take(MAX_ANCESTORS)
}

fn root<'a>(snapshot: &Snapshot<'a>, module: Namespace<'a>) -> Namespace<'a> {
    ancestors(snapshot, module).last().unwrap_or(module)
}

pub(super) fn sees<'a>(
    snapshot: &Snapshot<'a>,
    viewer: Namespace<'a>,
    module: Namespace<'a>,
    reach: Visibility,
) -> bool {
    let within = match reach {
        _ if viewer == module => return true,
        Visibility::Public => return true,
        Visibility::Crate => root(snapshot, module),
        Visibility::Parent => parent(snapshot, module).unwrap_or(module),
        Visibility::Private => module,
    };
    ancestors(snapshot, viewer).any(|it| it == within)
}

/// What the first segment of a path means.
pub(super) fn first_segment<'a>(
    snapshot: &Snapshot<'a>,
    at: Namespace<'a>,
    name: &'a str,
    want: Want,
) -> Vec<Entity<'a>> {
    match name {
        "self" => return vec![Entity::Module(at)],
        "crate" => return vec![Entity::Module(root(snapshot, at))],
        "super" => return vec![parent(snapshot, at).map_or(Entity::Unknown, Entity::Module)],
        _ => {}
    }
    let mut entities = snapshot.declared(at, name, want, None);
    if entities.is_empty() && matches!(want, Want::Type | Want::Any) {
        entities = snapshot.import(root(snapshot, at), name);
    }
    if entities.is_empty() && !matches!(name, "std" | "core" | "alloc") {
        entities = snapshot.globbed(at, name, want, at);
    }
    entities
}

/// Where a path starts that is not relative to its module, and the steps that remain.
pub(super) fn path_start<'a>(
    snapshot: &Snapshot<'a>,
    at: Namespace<'a>,
    path: &'a [Step],
    is_import: bool,
) -> Option<(Vec<Entity<'a>>, usize)> {
    let (first, is_global) = match path {
        [Step::Name(global), Step::Path(first), ..] if global == "::" => (first, true),
        [Step::Name(first), ..] if is_import && !matches!(&**first, "self" | "super" | "crate") => {
            (first, false)
        }
        _ => return None,
    };
    let root = root(snapshot, at);
    let from_root = crates(snapshot)?.is_edition_2015(root.path);
    let mut entities =
        if from_root { snapshot.declared(root, first, Want::Any, None) } else { Vec::new() };
    if entities.is_empty() && (from_root || is_global) {
        entities = snapshot.import(root, first);
    }
    (from_root || is_global).then_some((entities, 1 + usize::from(is_global)))
}
