//! The changes of one file that could break a use anywhere, whether or not there is one.

use super::{
    Break, BreakKind, Side,
    world::{Found, Touch},
};
use crate::{
    Revision, Symbol, SymbolKind,
    facts::Visibility,
    outline::model::{Interface, Parameter, Passing, Step, Ty, last, owner},
};

/// The exported names that a revision removes, hides or changes, sorted and without uses. Types
/// are compared as they are written.
pub fn interface_changes(path: &str, revision: &Revision) -> Vec<Break> {
    let (Some(base), new) = (&revision.base, revision.new.clone().unwrap_or_default()) else {
        return Vec::new();
    };
    let side = Side::from_iter([(path, revision)]);
    let is_changed = |name: &String| revision.changed.binary_search(name).is_ok();
    let is_passed_on = |name: &str| {
        new.bindings.iter().any(|it| it.reach == Visibility::Public && it.name == name)
    };
    let symbols = base.symbols.iter().filter(|it| is_changed(&it.name) && is_exported(base, it));
    let symbols = symbols.filter(|it| {
        !is_passed_on(it.name.split('.').next().unwrap_or_default())
            || new.symbols.iter().any(|new| new.name == it.name)
    });
    let mut changes: Vec<_> = symbols
        .filter_map(|old| {
            side.lost(&[Touch::Symbol(Found { file: path, symbol: old })])
                .or_else(|| reshaped(path, old, &new))
        })
        .collect();
    // Every import of Python can be imported in turn, but only a package means to offer its own.
    let offers_imports = !path.ends_with(".py") || path.ends_with("__init__.py");
    let bindings = base
        .bindings
        .iter()
        .filter(|it| offers_imports && it.reach == Visibility::Public && is_changed(&it.name));
    let bindings = bindings.filter(|it| {
        (last(&it.name) == "*" || !is_passed_on(&it.name))
            && !new.symbols.iter().any(|new| new.name == it.name)
    });
    changes.extend(bindings.filter_map(|it| side.lost(&[Touch::Binding(path, it)])));
    changes.sort();
    changes.dedup();
    changes
}

fn is_exported(interface: &Interface, symbol: &Symbol) -> bool {
    let (name, holder) = (last(&symbol.name), owner(&symbol.name));
    let is_forwarded = interface
        .bindings
        .iter()
        .any(|it| it.forward && it.target == [Step::Name(symbol.name.clone())]);
    let mut holders =
        interface.symbols.iter().filter(|it| it.name == holder && it.kind != SymbolKind::Impl);
    (symbol.definition.reach == Visibility::Public || is_forwarded)
        && (!name.starts_with(['_', '#']) || name.ends_with("__"))
        && !symbol.definition.echo
        && holders.next().is_none_or(|holder| is_exported(interface, holder))
}

fn reshaped(path: &str, old: &Symbol, interface: &Interface) -> Option<Break> {
    let change = |new: &Symbol| {
        let [before, after] =
            [old, new].map(|it| it.definition.parameters.as_deref().unwrap_or_default());
        let is_stated = |it: &Symbol| matches!(it.definition.value[..], [Step::Typed(_)]);
        let is_retyped =
            is_stated(old) && is_stated(new) && old.definition.value != new.definition.value;
        parameter_change(before, after).or(is_retyped.then_some(BreakKind::Types))
    };
    let namesakes = interface.definitions().filter(|it| it.name == old.name && it.kind == old.kind);
    let changes: Vec<_> = namesakes.map(|new| Some((new, change(new)?))).collect::<Option<_>>()?;
    changes.into_iter().next().map(|(new, kind)| Break::of(path, old, Some(new), kind))
}

fn parameter_change(before: &[Parameter], after: &[Parameter]) -> Option<BreakKind> {
    let mut added: Vec<_> = after.iter().collect();
    let mut is_retyped = false;
    for (position, old) in before.iter().enumerate() {
        let new = match old.passing {
            Passing::Position => after.get(position).filter(|it| it.passing == Passing::Position),
            Passing::Keyword => after.iter().find(|it| it.name == old.name),
            rest => after.iter().find(|it| it.passing == rest),
        };
        let Some(new) = new.filter(|it| {
            (old.name.is_empty() || it.name == old.name) && (it.optional || !old.optional)
        }) else {
            return Some(BreakKind::Parameters);
        };
        is_retyped |= old.ty != new.ty
            && !old.ty.0.is_empty()
            && !new.ty.0.is_empty()
            && !is_widened(old, new);
        added.retain(|it| !std::ptr::eq(*it, new));
    }
    let is_required = |it: &&Parameter| {
        !it.optional && matches!(it.passing, Passing::Position | Passing::Keyword)
    };
    if added.iter().any(is_required) {
        Some(BreakKind::Parameters)
    } else {
        is_retyped.then_some(BreakKind::Types)
    }
}

fn is_widened(old: &Parameter, new: &Parameter) -> bool {
    let variants =
        if old.ty.0 == Ty::UNION { &old.ty.1[..] } else { std::slice::from_ref(&old.ty) };
    new.ty.0 == Ty::UNION && variants.iter().all(|it| new.ty.1.contains(it))
}
