//! When TypeScript surely does not accept a value of one type as another.

use crate::breaks::clashes::SCALARS;
use crate::breaks::names::Want;
use crate::breaks::snapshot::{Found, Snapshot};
use crate::breaks::types::{Head, Type};
use crate::outline::model::{Ty, last};
use crate::{Language, SymbolKind};

pub(super) fn clashes<'a>(snapshot: &Snapshot<'a>, value: &Type<'a>, wanted: &Type<'a>) -> bool {
    let language = Language::TypeScript;
    let is_primitive = |it: &Type| {
        it.is_absence()
            || it
                .kind(language)
                .is_some_and(|kind| SCALARS.contains(&kind) || !kind.starts_with('#'))
    };
    let required = |own: Found<'a>| {
        let members = snapshot.listed_members(own).into_iter().map(|it| it.symbol);
        members
            .filter(|it| it.definition.instance && !it.definition.optional)
            .map(|it| last(&it.name))
            .filter(|it| *it != "constructor")
    };
    let is_enum =
        |it: &Type| matches!(it.head, Head::Own(it) if it.symbol.kind == SymbolKind::Enum);
    match (value.kind(language), wanted.kind(language), value.head, wanted.head) {
        (_, _, Head::Own(_), Head::Own(_)) if is_enum(value) || is_enum(wanted) => {
            is_enum(value) && is_enum(wanted)
        }
        (Some(kind), ..) | (_, Some(kind), ..) if is_enum(value) || is_enum(wanted) => {
            !matches!(kind, Ty::TEXT | Ty::FLOAT)
        }
        (_, _, Head::Own(from), Head::Own(to)) => {
            required(to).any(|name| snapshot.members_of(from, name, Want::Any).is_empty())
        }
        (_, _, _, Head::Own(to)) => {
            value.is_absence()
                || (is_primitive(value)
                    && snapshot
                        .listed_members(to)
                        .iter()
                        .any(|it| !language.is_shared_member(last(&it.symbol.name))))
        }
        (_, kind, Head::Own(from), _) => {
            is_primitive(wanted)
                || (matches!(kind, Some(Ty::LIST | Ty::FUTURE))
                    && from.symbol.definition.bases.is_empty())
        }
        (Some(a), Some(b), ..) if a == b => {
            value.head == wanted.head && snapshot.arguments_clash(value, wanted, language)
        }
        (Some(Ty::OBJECT), Some(_), ..) | (Some(_), Some(Ty::OBJECT), ..) => {
            is_primitive(value) || is_primitive(wanted)
        }
        (a, b, ..) => a.is_some() && b.is_some(),
    }
}
