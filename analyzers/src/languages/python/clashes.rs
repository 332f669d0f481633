//! When Python surely does not accept a value of one type as another.

use crate::Language;
use crate::breaks::snapshot::Snapshot;
use crate::breaks::types::{Head, Type};
use crate::outline::model::Ty;

pub(super) fn clashes<'a>(snapshot: &Snapshot<'a>, value: &Type<'a>, wanted: &Type<'a>) -> bool {
    let language = Language::Python;
    let is_nominal = |own| {
        snapshot
            .lineage(own)
            .iter()
            .all(|it| it.is_known() && !it.is("Protocol") && !it.is("TypedDict"))
    };
    match (value.kind(language), wanted.kind(language), value.head, wanted.head) {
        (_, _, Head::Own(from), Head::Own(to)) => {
            is_nominal(to) && snapshot.lineage(from).iter().all(|it| it.is_known() && it != wanted)
        }
        (Some(kind), _, _, Head::Own(to)) => {
            kind != Ty::FUNCTION && (is_nominal(to) || value.is_absence())
        }
        (_, Some(kind), Head::Own(from), _) => {
            let is_plain = |it: &Type| {
                matches!(
                    it.head,
                    Head::Own(_) | Head::Named("object" | "Generic" | "ABC" | "Enum" | "Exception")
                )
            };
            kind == Ty::NOTHING
                || (!matches!(kind, Ty::FUNCTION | Ty::COLLECTION | Ty::FUTURE)
                    && snapshot.lineage(from).iter().all(is_plain))
        }
        (Some(Ty::BOOLEAN), Some(Ty::INTEGER | Ty::FLOAT), ..)
        | (Some(Ty::INTEGER), Some(Ty::FLOAT), ..) => false,
        (Some(kind), Some(Ty::COLLECTION), ..) => {
            matches!(kind, Ty::INTEGER | Ty::FLOAT | Ty::BOOLEAN | Ty::NOTHING | Ty::FUTURE)
        }
        (Some(a), Some(b), ..) if a == b => {
            matches!(a, Ty::LIST | Ty::MAP | "#set" | Ty::FUTURE)
                && snapshot.arguments_clash(value, wanted, language)
        }
        (a, b, ..) => a.is_some() && b.is_some(),
    }
}
