//! When Rust surely does not accept a value of one type as another.

use super::builtins::STANDARD_TYPES;
use super::members::implementations;
use crate::breaks::snapshot::Snapshot;
use crate::breaks::types::{Head, Type};
use crate::builtins::lists;
use crate::outline::model::Ty;
use crate::{Language, SymbolKind};

pub(super) fn clashes<'a>(snapshot: &Snapshot<'a>, value: &Type<'a>, wanted: &Type<'a>) -> bool {
    let language = Language::Rust;
    let is_trait =
        |it: &Type| matches!(it.head, Head::Own(it) if it.symbol.kind == SymbolKind::Interface);
    match (value.kind(language), wanted.kind(language), value.head, wanted.head) {
        _ if is_trait(value) || is_trait(wanted) => false,
        (Some(Ty::REFERENCE), Some(Ty::MUTABLE), ..) => true,
        (Some(Ty::REFERENCE | Ty::MUTABLE), Some(Ty::REFERENCE | Ty::MUTABLE), ..) => {
            let (Some(from), Some(to)) = (value.arguments.first(), wanted.arguments.first()) else {
                return false;
            };
            // What dereferences to another type is accepted as that.
            let may_convert = match (from.head, from.kind(language)) {
                (Head::Own(own), _) => implementations(snapshot, own)
                    .into_iter()
                    .flat_map(|it| snapshot.bases(it))
                    .any(|it| it.is("Deref")),
                (_, None | Some("Box" | "Arc" | "Rc" | Ty::REFERENCE | Ty::MUTABLE)) => true,
                (_, kind @ Some(Ty::TEXT | Ty::LIST | "#path")) if kind == to.kind(language) => {
                    !snapshot.arguments_clash(from, to, language)
                }
                _ => false,
            };
            !may_convert && snapshot.clashes(from, to, language)
        }
        (Some(_), Some(_), ..) => snapshot.differ_by_name(value, wanted, language),
        (_, _, Head::Own(_), _) | (_, _, _, Head::Own(_)) => true,
        (Some(Ty::INTEGER | Ty::FLOAT), None, _, Head::Named(name))
        | (None, Some(Ty::INTEGER | Ty::FLOAT), Head::Named(name), _)
            if lists(STANDARD_TYPES, name) =>
        {
            true
        }
        // Any other foreign name may be an alias, mostly of a number or a box.
        (Some(kind), None, ..) | (None, Some(kind), ..) => {
            !matches!(kind, Ty::INTEGER | Ty::FLOAT | "Box" | "Arc" | Ty::MAP | Ty::FUTURE)
        }
        (None, None, a, b) => a == b && snapshot.arguments_clash(value, wanted, language),
    }
}
