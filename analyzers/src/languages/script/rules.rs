//! How TypeScript resolves names, members, calls and types.

use super::exports::WHOLE;
use crate::breaks::calls::Signature;
use crate::breaks::names::{Entity, Namespace, Want, inline_module};
use crate::breaks::rules::Rules;
use crate::breaks::snapshot::{Found, Snapshot};
use crate::breaks::types::{Head, Type};
use crate::facts::Visibility;
use crate::outline::model::{Binding, Passing, Step, Ty, last, owner};
use crate::{Language, SymbolKind};

pub(super) static RULES: Rules = Rules {
    lexical,
    exported,
    path_start: |_, _, _, _| None,
    submodules: inline_module,
    sees: |_, _, _, _| false,
    glob_takes,
    non_values: Some(&[SymbolKind::Interface, SymbolKind::Alias]),
    module_value: Some(WHOLE),
    directory_module: Some("index"),
    merges_declarations: true,
    has_reexports: true,
    has_explicit_exports: true,
    passes_on: |_, import| import.reach != Visibility::Private,
    imports_are_members: false,
    private_is_local: true,
    is_internal: |_| false,
    write_import,
    members,
    extensions: |_, _, _| Vec::new(),
    builtin_member: |_, _| None,
    is_reached: |member, is_instance, _| {
        member.definition.instance == is_instance || last(&member.name) == "constructor"
    },
    is_accessible,
    looks_private: |name| name.starts_with(['_', '#']),
    constructors: Some(constructors),
    constructors_inherit_fields: false,
    literal_fields,
    field_passing: Passing::Keyword,
    passes_receiver: false,
    spreads_results: false,
    converts_by_call: true,
    transparent_marks: &[],
    injecting_marks: &[],
    clashes: super::clashes::clashes,
    rejects_operand: |snapshot, value, other| {
        snapshot.are_unlike(value, other, Language::TypeScript)
    },
    operate,
    foreign_value: |_| Type::default(),
    enum_bases: &[],
    pointers: &[],
    type_aliases: &[],
    top_type: None,
    has_null: true,
    has_untyped_constants: false,
};

fn lexical<'a>(
    snapshot: &Snapshot<'a>,
    at: Namespace<'a>,
    name: &'a str,
    want: Want,
) -> Vec<Entity<'a>> {
    let entities = snapshot.declared(at, name, want, None);
    if !entities.is_empty() || at.scope.is_empty() {
        return entities;
    }
    lexical(snapshot, Namespace { scope: owner(at.scope), ..at }, name, want)
}

/// A glob passes on no default export. A CommonJS module also gives the members of its value.
fn exported<'a>(
    snapshot: &Snapshot<'a>,
    module: Namespace<'a>,
    name: &'a str,
    want: Want,
    viewer: Namespace<'a>,
) -> Vec<Entity<'a>> {
    let is_default = name == "default";
    let entities = match is_default {
        true => snapshot.declared(module, name, want, Some(viewer)),
        false => snapshot.declared_or_globbed(module, name, want, Some(viewer)),
    };
    if !entities.is_empty() || name == WHOLE {
        return entities;
    }
    let whole = snapshot.declared(module, WHOLE, Want::Any, Some(viewer));
    if is_default { whole } else { snapshot.member(&whole, name, want, viewer, "") }
}

/// The index does not know the exports of a CommonJS module.
fn glob_takes<'a>(snapshot: &Snapshot<'a>, module: Namespace<'a>, name: &str) -> bool {
    Language::of(module.path) == Some(Language::JavaScript) || snapshot.may_offer(module, name)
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
    snapshot.inherited(&snapshot.bases(found), name, want, Language::TypeScript)
}

fn is_accessible<'a>(
    _: &Snapshot<'a>,
    member: Found<'a>,
    viewer: Namespace<'a>,
    class: &str,
) -> bool {
    match member.symbol.definition.reach {
        Visibility::Private => viewer.path == member.file && class == owner(&member.symbol.name),
        _ => !class.is_empty(),
    }
}

fn constructors<'a>(snapshot: &Snapshot<'a>, class: Found<'a>) -> Option<Vec<Signature<'a>>> {
    let is_unmarked = |it: Found| it.symbol.definition.marks.is_empty();
    let is_plain = |it: &Type| matches!(it.head, Head::Own(base) if is_unmarked(base));
    snapshot.constructors(
        class,
        "constructor",
        is_unmarked(class) && snapshot.lineage(class).iter().all(is_plain),
    )
}

fn literal_fields<'a>(snapshot: &Snapshot<'a>, found: Found<'a>) -> Option<Vec<Found<'a>>> {
    (found.symbol.kind != SymbolKind::Class && found.symbol.definition.bases.is_empty())
        .then(|| snapshot.listed_members(found))
}

/// Awaiting what is no promise gives the value itself.
fn operate<'a>(value: &Type<'a>, step: &Step, kind: Option<&str>) -> Option<Type<'a>> {
    let is_plain = kind.is_some_and(|it| it != Ty::UNION)
        || matches!(value.bare(Language::TypeScript).head, Head::Own(_));
    (*step == Step::Await).then(|| if is_plain { value.clone() } else { Type::default() })
}

fn write_import(import: &Binding, source: Option<&str>, alias: &str) -> String {
    let name = last(&import.name);
    let keyword = if import.forward { "export" } else { "import" };
    match (import.target.first(), source) {
        (Some(Step::Module(from)), None) if name == "*" => format!("export * from {from:?}"),
        (Some(Step::Module(from)), None) => format!("{keyword} * as {name} from {from:?}"),
        (Some(Step::Module(from)), Some(source)) => {
            format!("{keyword} {{ {source}{alias} }} from {from:?}")
        }
        _ => format!("{keyword} {{ {}{alias} }}", source.unwrap_or(name)),
    }
}
