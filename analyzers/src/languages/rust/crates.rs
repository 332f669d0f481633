//! The module tree in a world, where `mod` items and files may differ from the index's.

use std::any::Any;
use std::iter;

use super::modules::ModuleTree;
use crate::breaks::names::{Place, Thing, Want, inline_module};
use crate::breaks::world::{Found, World};
use crate::facts::Visibility;
use crate::outline::model::{Step, last, owner};
use crate::{Language, SymbolKind};

/// Ends a cycle of `#[path]` attributes.
const MAX_ANCESTORS: usize = 32;

fn crates<'a>(world: &World<'a>) -> Option<&'a ModuleTree> {
    (world.index.resolver(Language::Rust)? as &dyn Any).downcast_ref()
}

/// The modules that a `mod` item or a namespace stands for.
pub(super) fn submodules<'a>(world: &World<'a>, item: Found<'a>) -> Vec<Thing<'a>> {
    if item.symbol.definition.marks.is_empty() {
        return inline_module(world, item);
    }
    let files = module_files(world, item);
    if files.is_empty() && world.before.is_none() {
        return vec![Thing::Unknown];
    }
    // A `path` attribute may name a file with any extension.
    files.into_iter().map(|path| world.enter(Place { path, ..Place::new(item.file, "") })).collect()
}

fn module_files<'a>(world: &World<'a>, Found { file, symbol }: Found<'a>) -> Vec<&'a str> {
    let (scope, name) = (owner(&symbol.name), last(&symbol.name));
    let locations = symbol.definition.marks.iter();
    let crates = crates(world);
    let files =
        locations.filter_map(|it| crates?.module_file(world.listing, file, scope, name, it));
    files.map(|file| &**file).collect()
}

fn parent<'a>(world: &World<'a>, module: Place<'a>) -> Option<Place<'a>> {
    if !module.scope.is_empty() {
        return Some(Place { scope: owner(module.scope), ..module });
    }
    let declaring = |file: &'a str| {
        let view = world.view(file)?;
        let mut items = view.symbols.iter().filter(|it| it.kind == SymbolKind::Module);
        let item = items
            .find(|&&symbol| module_files(world, Found { file, symbol }).contains(&module.path))?;
        Some(Place::new(file, owner(&item.name)))
    };
    let known = world.parents.borrow().get(module.path).copied();
    known.unwrap_or_else(|| {
        let parent = crates(world)?
            .possible_parents(world.listing, module.path)
            .into_iter()
            .find_map(declaring);
        world.parents.borrow_mut().insert(module.path, parent);
        parent
    })
}

/// A module and those around it, the crate's root last.
fn ancestors<'a>(world: &World<'a>, module: Place<'a>) -> impl Iterator<Item = Place<'a>> {
    iter::successors(Some(module), |&it| parent(world, it)).take(MAX_ANCESTORS)
}

fn root<'a>(world: &World<'a>, module: Place<'a>) -> Place<'a> {
    ancestors(world, module).last().unwrap_or(module)
}

pub(super) fn sees<'a>(
    world: &World<'a>,
    viewer: Place<'a>,
    module: Place<'a>,
    reach: Visibility,
) -> bool {
    let within = match reach {
        _ if viewer == module => return true,
        Visibility::Public => return true,
        Visibility::Crate => root(world, module),
        Visibility::Parent => parent(world, module).unwrap_or(module),
        Visibility::Private => module,
    };
    ancestors(world, viewer).any(|it| it == within)
}

/// What the first segment of a path means.
pub(super) fn first_segment<'a>(
    world: &World<'a>,
    at: Place<'a>,
    name: &'a str,
    want: Want,
) -> Vec<Thing<'a>> {
    match name {
        "self" => return vec![Thing::Module(at)],
        "crate" => return vec![Thing::Module(root(world, at))],
        "super" => return vec![parent(world, at).map_or(Thing::Unknown, Thing::Module)],
        _ => {}
    }
    let mut things = world.declared(at, name, want, None);
    if things.is_empty() && matches!(want, Want::Type | Want::Any) {
        things = world.import(root(world, at), name);
    }
    if things.is_empty() && !matches!(name, "std" | "core" | "alloc") {
        things = world.globbed(at, name, want, at);
    }
    things
}

/// Where a path starts that is not relative to its module, and the steps that remain.
pub(super) fn path_start<'a>(
    world: &World<'a>,
    at: Place<'a>,
    path: &'a [Step],
    is_import: bool,
) -> Option<(Vec<Thing<'a>>, usize)> {
    let (first, is_global) = match path {
        [Step::Name(global), Step::Path(first), ..] if global == "::" => (first, true),
        [Step::Name(first), ..] if is_import && !matches!(&**first, "self" | "super" | "crate") => {
            (first, false)
        }
        _ => return None,
    };
    let root = root(world, at);
    let from_root = crates(world)?.is_edition_2015(root.path);
    let mut things =
        if from_root { world.declared(root, first, Want::Any, None) } else { Vec::new() };
    if things.is_empty() && (from_root || is_global) {
        things = world.import(root, first);
    }
    (from_root || is_global).then_some((things, 1 + usize::from(is_global)))
}
