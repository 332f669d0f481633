//! How Rust resolves names, members, calls and types.

use super::{crates, members};
use crate::breaks::calls::struct_fields;
use crate::breaks::names::{Entity, Namespace, Want};
use crate::breaks::rules::Rules;
use crate::breaks::snapshot::Snapshot;
use crate::breaks::types::{Head, Type};
use crate::facts::Visibility;
use crate::outline::model::{Binding, Passing, Step, Ty, last};
use crate::{Language, Symbol, SymbolKind};

pub(super) static RULES: Rules = Rules {
    lexical: crates::first_segment,
    exported,
    path_start: crates::path_start,
    submodules: crates::submodules,
    sees: crates::sees,
    glob_takes: |snapshot, module, name| snapshot.may_offer(module, name),
    non_values: Some(&[
        SymbolKind::Interface,
        SymbolKind::Enum,
        SymbolKind::Macro,
        SymbolKind::Module,
    ]),
    module_value: None,
    directory_module: Some("mod"),
    merges_declarations: false,
    has_reexports: true,
    has_explicit_exports: true,
    passes_on: |_, import| import.reach != Visibility::Private,
    imports_are_members: true,
    private_is_local: false,
    is_internal: |_| false,
    write_import,
    members: members::members,
    extensions: members::extensions,
    builtin_member,
    is_reached,
    is_accessible: |snapshot, member, viewer, _| {
        crates::sees(snapshot, viewer, snapshot.home(member), member.symbol.definition.reach)
    },
    looks_private: |name| name.starts_with('_'),
    constructors: None,
    constructors_inherit_fields: false,
    literal_fields: struct_fields,
    field_passing: Passing::Keyword,
    passes_receiver: true,
    spreads_results: false,
    converts_by_call: false,
    transparent_marks: &[],
    injecting_marks: &[],
    clashes: super::clashes::clashes,
    rejects_operand,
    operate,
    foreign_value: |name| {
        if name == "None" { Type::new("Option", Vec::new()) } else { Type::default() }
    },
    enum_bases: &[],
    pointers: &["Box", "Arc", "Rc", "Pin"],
    type_aliases: &[],
    top_type: None,
    has_null: false,
    has_untyped_constants: false,
};

fn exported<'a>(
    snapshot: &Snapshot<'a>,
    module: Namespace<'a>,
    name: &'a str,
    want: Want,
    viewer: Namespace<'a>,
) -> Vec<Entity<'a>> {
    match name {
        "super" => crates::first_segment(snapshot, module, name, want),
        _ => snapshot.declared_or_globbed(module, name, want, Some(viewer)),
    }
}

/// Taking a lock or borrowing a cell gives something with the members of its content.
fn builtin_member<'a>(ty: &Type<'a>, name: &str) -> Option<Type<'a>> {
    let is_guard = matches!(ty.head, Head::Named("Mutex" | "RwLock" | "RefCell"))
        && matches!(name, "lock" | "read" | "write" | "borrow" | "borrow_mut");
    is_guard.then(|| {
        Type::new(Ty::FUNCTION, vec![ty.arguments.first().cloned().unwrap_or_default().like()])
    })
}

fn is_reached(member: &Symbol, is_instance: bool, want: Want) -> bool {
    let (own, is_field) = (&member.definition, member.kind == SymbolKind::Field);
    if is_instance {
        own.redeclares || (own.instance && is_field != (want == Want::Callee))
    } else {
        !is_field
    }
}

fn rejects_operand<'a>(snapshot: &Snapshot<'a>, value: &Type<'a>, other: &Type<'a>) -> bool {
    let is_borrowed = value.is(Ty::REFERENCE) || value.is(Ty::MUTABLE);
    let value = if is_borrowed { value.bare(Language::Rust) } else { value };
    !value.is("Duration") && snapshot.are_unlike(value, other, Language::Rust)
}

/// A lock may give its guard directly, in a `Result` or in a future.
fn operate<'a>(value: &Type<'a>, step: &Step, kind: Option<&str>) -> Option<Type<'a>> {
    (matches!((step, kind), (Step::Await | Step::Unwrap, None)) && value.is(Ty::BOUNDED))
        .then(|| value.clone())
}

fn write_import(import: &Binding, _: Option<&str>, alias: &str) -> String {
    let prefix = ["", "pub(super) ", "pub(crate) ", "pub "][import.reach as usize];
    let names: Vec<_> = import.target.iter().filter_map(Step::name).collect();
    let glob = if last(&import.name) == "*" { "::*" } else { "" };
    format!("{prefix}use {}{glob}{alias}", names.join("::").replace("::::", "::"))
}
