//! When Go surely does not accept a value of one type as another.

use crate::breaks::clashes::SCALARS;
use crate::breaks::snapshot::Snapshot;
use crate::breaks::types::{Head, Type};
use crate::outline::model::Ty;
use crate::{Language, SymbolKind};

pub(super) fn clashes<'a>(snapshot: &Snapshot<'a>, value: &Type<'a>, wanted: &Type<'a>) -> bool {
    let language = Language::Go;
    let is_constant = SCALARS.iter().any(|it| value.is(it));
    let is_scalar = |it: &Type| it.kind(language).is_some_and(|kind| SCALARS.contains(&kind));
    let is_composite = |it: &Type| it.kind(language).is_some() && !is_scalar(it);
    match (value.kind(language), wanted.kind(language), value.head, wanted.head) {
        (a, b, ..)
            if (a == Some(Ty::TUPLE)) != (b == Some(Ty::TUPLE))
                || (a == Some(Ty::NOTHING)) != (b == Some(Ty::NOTHING)) =>
        {
            true
        }
        (_, _, _, Head::Own(own)) if own.symbol.kind == SymbolKind::Interface => {
            is_scalar(value) && !snapshot.listed_members(own).is_empty()
        }
        (_, Some("error"), ..) => is_scalar(value),
        (_, _, _, Head::Own(own)) => match snapshot.underlying(own) {
            Some(base) if is_constant || is_composite(value) => {
                snapshot.clashes(value, &base, language)
            }
            Some(base) => base.kind(language).is_some(),
            None => !value.is(Ty::OBJECT),
        },
        (_, None, ..) => false,
        (Some(Ty::NULL), ..) => is_scalar(wanted),
        (_, _, Head::Own(own), _) => match snapshot.underlying(own) {
            Some(base) if is_composite(wanted) => snapshot.clashes(&base, wanted, language),
            _ => !wanted.is(Ty::OBJECT),
        },
        (None, ..) => is_scalar(wanted),
        (Some(Ty::INTEGER | Ty::FLOAT), Some(Ty::INTEGER | Ty::FLOAT), ..) if is_constant => false,
        _ => snapshot.differ_by_name(value, wanted, language),
    }
}
