//! How Python resolves names, members, calls and types.

use crate::breaks::calls::struct_fields;
use crate::breaks::names::{Place, Thing, Want, inline_module};
use crate::breaks::rules::Rules;
use crate::breaks::types::Type;
use crate::breaks::world::{Found, Touch, World};
use crate::outline::model::{Binding, Passing, Step, last, owner};
use crate::{Language, path};

pub(super) static RULES: Rules = Rules {
    lexical: |world, at, name, want| world.declared_or_globbed(at, name, want, None),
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
    rejects_operand: |world, value, other| world.are_unlike(value, other, Language::Python),
    operate: |_, _, _| None,
    foreign_value: |_| Type::default(),
    pointers: &[],
    type_aliases: &[],
    top_type: None,
    has_null: true,
    has_untyped_constants: false,
};

fn exported<'a>(
    world: &World<'a>,
    module: Place<'a>,
    name: &'a str,
    want: Want,
    viewer: Place<'a>,
) -> Vec<Thing<'a>> {
    let things = if module.is_directory {
        Vec::new()
    } else {
        world.declared_or_globbed(module, name, want, Some(viewer))
    };
    if things.is_empty() { undeclared(world, module, name) } else { things }
}

/// Returns a package's submodule, or whatever a module's `__getattr__` gives.
fn undeclared<'a>(world: &World<'a>, module: Place<'a>, name: &str) -> Vec<Thing<'a>> {
    let is_package = path::name(module.path).starts_with("__init__.");
    let inside = if module.is_directory {
        world.keep(path::child(module.path, "__init__.py"))
    } else {
        module.path
    };
    let mut things = Vec::new();
    if module.is_directory || is_package {
        things = world.import(Place::new(inside, ""), &format!(".{name}"));
    }
    let is_dynamic =
        || world.view(module.path).is_some_and(|it| !it.named("__getattr__").is_empty());
    if things.is_empty() && !module.is_directory && is_dynamic() {
        vec![Thing::Unknown]
    } else {
        things
    }
}

/// A glob takes the names in `__all__`, or without that list those with no leading underscore.
fn glob_takes<'a>(world: &World<'a>, module: Place<'a>, name: &str) -> bool {
    if !world.may_offer(module, name) {
        return false;
    }
    let Some(view) = world.view(module.path) else { return true };
    let listed = view.symbols.iter().filter(|it| owner(&it.name) == "__all__");
    let listed: Vec<_> = listed.collect();
    if listed.is_empty() {
        return !name.starts_with('_');
    }
    let entry = listed.into_iter().find(|it| last(&it.name) == name);
    entry.map(|symbol| world.touch(Touch::Symbol(Found { file: module.path, symbol }))).is_some()
}

fn members<'a>(world: &World<'a>, found: Found<'a>, name: &'a str, want: Want) -> Vec<Thing<'a>> {
    let own = world.own_members(found, name);
    if !own.is_empty() {
        return own;
    }
    if !name.starts_with("__") && !world.own_members(found, "__getattr__").is_empty() {
        return vec![Thing::Unknown];
    }
    world.inherited(&world.bases(found), name, want, Language::Python)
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
