//! The members of a type: its own, those of its `impl` blocks and those of traits.

use std::collections::BTreeSet;

use crate::breaks::Side;
use crate::breaks::names::{Entity, Namespace, Want};
use crate::breaks::snapshot::{Found, Snapshot};
use crate::breaks::types::Type;
use crate::outline::model::{last, owner};
use crate::{Language, SymbolKind};

/// The `impl` blocks of a type in its own file and in the changed ones. Those in other files
/// are the same in both snapshots.
pub(super) fn implementations<'a>(snapshot: &Snapshot<'a>, found: Found<'a>) -> Vec<Found<'a>> {
    let name = last(&found.symbol.name);
    let is_block = |it: &crate::Symbol| it.kind == SymbolKind::Impl && last(&it.name) == name;
    let revised = snapshot.changer.0.iter().chain(&snapshot.user.0);
    let revised =
        revised.filter(|(_, it)| it.symbols().iter().chain(it.base_symbols()).any(is_block));
    let mut blocks = Vec::new();
    for file in revised.map(|(path, _)| *path).chain([found.file]).collect::<BTreeSet<_>>() {
        let view = snapshot.view(file).unwrap_or_default();
        let candidates =
            view.symbols.iter().filter(|it| is_block(it)).map(|&symbol| Found { file, symbol });
        blocks.extend(candidates.filter(|&block| {
            snapshot
                .underlying(block)
                .is_some_and(|it| *it.bare(Language::Rust) == Type::own(found))
        }));
    }
    blocks
}

pub(super) fn members<'a>(
    snapshot: &Snapshot<'a>,
    found: Found<'a>,
    name: &'a str,
    want: Want,
) -> Vec<Entity<'a>> {
    let blocks = implementations(snapshot, found);
    let mut holders = vec![found];
    for &block in &blocks {
        if !holders.iter().any(|it| it.file == block.file && it.symbol.name == block.symbol.name) {
            holders.push(block);
        }
    }
    let mut members: Vec<_> =
        holders.into_iter().flat_map(|it| snapshot.own_members(it, name)).collect();
    // A field and a method may share a name.
    members.retain(|it| match it {
        Entity::Symbol(it) => it.symbol.kind != SymbolKind::Field || want != Want::Callee,
        _ => true,
    });
    let is_inherent =
        |it: &Entity| matches!(it, Entity::Symbol(it) if !it.symbol.definition.redeclares);
    if members.iter().any(is_inherent) {
        return members;
    }
    let traits: Vec<_> = blocks.iter().chain([&found]).flat_map(|&it| snapshot.bases(it)).collect();
    let declared = snapshot.inherited(&traits, name, want, Language::Rust);
    if declared.iter().any(is_inherent) {
        return declared;
    }
    if members.is_empty() && traits.iter().any(|it| it.is("Deref") || it.is("Iterator")) {
        members.push(Entity::Inherited);
    }
    // A trait of the changer's may be implemented for every type.
    if snapshot.before.is_some() && want == Want::Callee && adds_to_trait(snapshot.changer, name) {
        members.push(Entity::Unknown);
    }
    members
}

/// The methods of a name in those of the changer's traits that are in scope. Their
/// implementations may be in any file, or for all types at once.
pub(super) fn extensions<'a>(
    snapshot: &Snapshot<'a>,
    name: &str,
    viewer: Namespace<'a>,
) -> Vec<Entity<'a>> {
    let methods = snapshot.changer.of(Language::Rust).flat_map(|(_, it)| it.base_symbols());
    let methods = methods.filter(|it| it.kind == SymbolKind::Method && last(&it.name) == name);
    let holders: BTreeSet<_> = methods.map(|it| last(owner(&it.name))).collect();
    let members = |holder| match holder {
        Entity::Symbol(found) if found.symbol.kind == SymbolKind::Interface => {
            snapshot.own_members(found, name)
        }
        _ => Vec::new(),
    };
    holders
        .into_iter()
        .flat_map(|it| snapshot.lexical(viewer, it, Want::Type))
        .flat_map(members)
        .collect()
}

/// Whether a side adds a method of this name to a trait.
fn adds_to_trait(side: &Side, name: &str) -> bool {
    side.0.values().any(|revision| {
        let is_trait = |name| {
            revision.symbols().iter().any(|it| it.kind == SymbolKind::Interface && it.name == name)
        };
        let mut methods = revision
            .symbols()
            .iter()
            .filter(|it| last(&it.name) == name && is_trait(owner(&it.name)));
        methods.any(|new| !revision.base_symbols().iter().any(|it| it.name == new.name))
    })
}
