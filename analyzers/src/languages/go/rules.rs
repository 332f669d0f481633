//! How Go resolves names, members, calls and types.

use super::declared::declared;
use crate::breaks::calls::struct_fields;
use crate::breaks::names::{Entity, Namespace, Want, inline_module};
use crate::breaks::rules::Rules;
use crate::breaks::snapshot::{Found, Snapshot, Visit};
use crate::breaks::types::{Head, Type};
use crate::facts::Visibility;
use crate::outline::model::{Binding, Passing, Step, Ty, qualify};
use crate::{Language, path};

pub(super) static RULES: Rules = Rules {
    lexical,
    exported: |snapshot, module, name, _, _| in_package(snapshot, module.path, name, None),
    path_start: |_, _, _, _| None,
    submodules: inline_module,
    sees: |_, _, _, _| false,
    glob_takes: |snapshot, module, name| snapshot.may_offer(module, name),
    non_values: None,
    module_value: None,
    directory_module: None,
    merges_declarations: false,
    has_reexports: false,
    has_explicit_exports: true,
    passes_on: |_, import| import.reach != Visibility::Private,
    imports_are_members: false,
    private_is_local: false,
    is_internal: |_| false,
    write_import,
    members,
    extensions: |_, _, _| Vec::new(),
    builtin_member: |_, _| None,
    is_reached: |_, _, _| true,
    is_accessible: |_, member, viewer, _| path::parent(viewer.path) == path::parent(member.file),
    looks_private: |name| name.starts_with(char::is_lowercase),
    constructors: None,
    constructors_inherit_fields: false,
    literal_fields: struct_fields,
    field_passing: Passing::Position,
    passes_receiver: true,
    spreads_results: true,
    converts_by_call: true,
    transparent_marks: &[],
    injecting_marks: &[],
    clashes: super::clashes::clashes,
    rejects_operand: |snapshot, value, other| snapshot.clashes(other, value, Language::Go),
    operate,
    foreign_value: |_| Type::new(Ty::ANY, Vec::new()),
    enum_bases: &[],
    pointers: &[],
    type_aliases: &[("byte", "uint8"), ("rune", "int32")],
    top_type: Some("any"),
    has_null: true,
    has_untyped_constants: true,
};

fn lexical<'a>(
    snapshot: &Snapshot<'a>,
    at: Namespace<'a>,
    name: &'a str,
    want: Want,
) -> Vec<Entity<'a>> {
    let mut entities = snapshot.declared(at, name, want, None);
    if entities.is_empty() {
        entities = in_package(snapshot, path::parent(at.path), name, Some(at));
    }
    if entities.is_empty() { snapshot.globbed(at, name, want, at) } else { entities }
}

/// Returns the definitions in a package. Only the code `inside` it sees those in its tests.
fn in_package<'a>(
    snapshot: &Snapshot<'a>,
    dir: &'a str,
    name: &str,
    inside: Option<Namespace<'a>>,
) -> Vec<Entity<'a>> {
    let own = inside.and_then(|it| snapshot.view(it.path)).map(|it| it.package);
    let sees_tests = inside.is_some_and(|it| it.path.ends_with("_test.go"));
    let mut entities = Vec::new();
    let files = snapshot.listing.files_in(dir).filter(|it| it.ends_with(".go"));
    let files = files.filter(|it| sees_tests || !it.ends_with("_test.go"));
    for file in files.filter(|it| snapshot.may_declare(it, name, declared)) {
        let view = snapshot.view(file).filter(|it| own.is_none_or(|own| own == it.package));
        for &symbol in view.unwrap_or_default().named(name) {
            snapshot.visit(Visit::Symbol(Found { file, symbol }));
            entities.push(Entity::Symbol(Found { file, symbol }));
        }
    }
    entities
}

fn members<'a>(
    snapshot: &Snapshot<'a>,
    found: Found<'a>,
    name: &'a str,
    want: Want,
) -> Vec<Entity<'a>> {
    let own = snapshot.own_members(found, name);
    if !own.is_empty() {
        return own;
    }
    let (dir, inside) = (path::parent(found.file), Namespace::new(found.file, ""));
    let methods = in_package(snapshot, dir, &qualify(&found.symbol.name, name), Some(inside));
    let underlying = snapshot.underlying(found).filter(|it| matches!(it.head, Head::Own(_)));
    if !methods.is_empty() {
        return methods;
    }
    let bases: Vec<_> = underlying.into_iter().chain(snapshot.bases(found)).collect();
    snapshot.inherited(&bases, name, want, Language::Go)
}

/// An element of a list or a map has the last of its type's arguments.
fn operate<'a>(value: &Type<'a>, step: &Step, kind: Option<&str>) -> Option<Type<'a>> {
    let last = value.bare(Language::Go).arguments.len().saturating_sub(1);
    matches!((step, kind), (Step::Element, Some(Ty::LIST | Ty::MAP)))
        .then(|| value.part(last, Language::Go))
}

fn write_import(import: &Binding, _: Option<&str>, _: &str) -> String {
    match import.target.first() {
        Some(Step::Module(from)) => format!("import {from:?}"),
        _ => format!("import {}", import.name),
    }
}
