//! How Python resolves names, members, calls and types.

use crate::breaks::calls::struct_fields;
use crate::breaks::names::{Entity, Namespace, Want, inline_module};
use crate::breaks::rules::Rules;
use crate::breaks::snapshot::{Found, Snapshot, Visit};
use crate::breaks::types::Type;
use crate::outline::model::{Binding, Passing, Step, last, owner};
use crate::{Language, path};

pub(super) static RULES: Rules = Rules {
    lexical: |snapshot, at, name, want| snapshot.declared_or_globbed(at, name, want, None),
    exported,
    path_start: |_, _, _, _| None,
    submodules: inline_module,
    sees: |_, _, _, _| false,
    glob_takes,
    non_values: None,
    module_value: None,
    directory_module: Some("__init__"),
    merges_declarations: false,
    has_reexports: true,
    has_explicit_exports: false,
    passes_on: |file, _| path::name(file).starts_with("__init__."),
    imports_are_members: true,
    private_is_local: false,
    is_internal: |name| name.starts_with('_') && !name.ends_with("__"),
    write_import,
    members,
    extensions: |_, _, _| Vec::new(),
    builtin_member: |_, _| None,
    is_reached: |_, _, _| true,
    is_accessible: |_, _, _, _| true,
    looks_private: |name| name.starts_with('_'),
    constructors: Some(super::constructors::constructors),
    constructors_inherit_fields: true,
    literal_fields: struct_fields,
    field_passing: Passing::Keyword,
    passes_receiver: true,
    spreads_results: false,
    converts_by_call: true,
    transparent_marks: &[
        "staticmethod",
        "classmethod",
        "abstractmethod",
        "property",
        "cached_property",
        "overload",
        "override",
        "final",
        "callback",
        "cache",
    ],
    injecting_marks: &[
        "inject", "patch", "fixture", "command", "task", "pass_", "option", "dispatch", "?",
    ],
    clashes: super::clashes::clashes,
    rejects_operand: |snapshot, value, other| snapshot.are_unlike(value, other, Language::Python),
    operate: |_, _, _| None,
    foreign_value: |_| Type::default(),
    enum_bases: &["Enum", "Flag"],
    pointers: &[],
    type_aliases: &[],
    top_type: None,
    has_null: true,
    has_untyped_constants: false,
};

fn exported<'a>(
    snapshot: &Snapshot<'a>,
    module: Namespace<'a>,
    name: &'a str,
    want: Want,
    viewer: Namespace<'a>,
) -> Vec<Entity<'a>> {
    let entities = if module.is_directory {
        Vec::new()
    } else {
        snapshot.declared_or_globbed(module, name, want, Some(viewer))
    };
    if entities.is_empty() { undeclared(snapshot, module, name) } else { entities }
}

/// Returns a package's submodule, or whatever a module's `__getattr__` gives.
fn undeclared<'a>(snapshot: &Snapshot<'a>, module: Namespace<'a>, name: &str) -> Vec<Entity<'a>> {
    let is_package = path::name(module.path).starts_with("__init__.");
    let inside = if module.is_directory {
        snapshot.keep(path::child(module.path, "__init__.py"))
    } else {
        module.path
    };
    let mut entities = Vec::new();
    if module.is_directory || is_package {
        entities = snapshot.import(Namespace::new(inside, ""), &format!(".{name}"));
    }
    let is_dynamic =
        || snapshot.view(module.path).is_some_and(|it| !it.named("__getattr__").is_empty());
    if entities.is_empty() && !module.is_directory && is_dynamic() {
        vec![Entity::Unknown]
    } else {
        entities
    }
}

/// A glob takes the names in `__all__`, or without that list those with no leading underscore.
fn glob_takes<'a>(snapshot: &Snapshot<'a>, module: Namespace<'a>, name: &str) -> bool {
    if !snapshot.may_offer(module, name) {
        return false;
    }
    let Some(view) = snapshot.view(module.path) else { return true };
    let listed = view.symbols.iter().filter(|it| owner(&it.name) == "__all__");
    let listed: Vec<_> = listed.collect();
    if listed.is_empty() {
        return !name.starts_with('_');
    }
    let entry = listed.into_iter().find(|it| last(&it.name) == name);
    entry.map(|symbol| snapshot.visit(Visit::Symbol(Found { file: module.path, symbol }))).is_some()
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
    if !name.starts_with("__") && !snapshot.own_members(found, "__getattr__").is_empty() {
        return vec![Entity::Unknown];
    }
    snapshot.inherited(&snapshot.bases(found), name, want, Language::Python)
}

fn write_import(import: &Binding, source: Option<&str>, alias: &str) -> String {
    let name = last(&import.name);
    match (import.target.first(), source) {
        (Some(Step::Module(from)), None) if name != "*" => format!("import {from}"),
        (Some(Step::Module(from)), _) => {
            format!("from {from} import {}{alias}", source.unwrap_or(name))
        }
        _ => format!("import {}{alias}", source.unwrap_or(name)),
    }
}
