//! What a call of a class takes: the parameters of `__init__`, or the fields of a dataclass.

use crate::SymbolKind;
use crate::breaks::calls::{Signature, Slot};
use crate::breaks::snapshot::{Found, Snapshot};
use crate::breaks::types::{Head, Type};
use crate::outline::model::{Passing, last};

pub(super) fn constructors<'a>(
    snapshot: &Snapshot<'a>,
    class: Found<'a>,
) -> Option<Vec<Signature<'a>>> {
    let lineage = snapshot.lineage(class);
    let classes =
        lineage.iter().filter_map(|it| if let Head::Own(own) = it.head { Some(own) } else { None });
    let classes: Vec<_> = [class].into_iter().chain(classes).collect();
    let marked =
        |class: Found, mark: &str| class.symbol.definition.marks.iter().any(|it| it == mark);
    let is_inert = |it: &Type| {
        matches!(
            it.head,
            Head::Own(_)
                | Head::Named(
                    "object" | "Generic" | "ABC" | "Protocol" | "NamedTuple" | "BaseModel"
                )
        )
    };
    let is_closed = lineage.iter().all(is_inert);
    let name = "__init__";
    let defines =
        |class, name| snapshot.listed_members(class).iter().any(|it| last(&it.symbol.name) == name);
    let is_model = lineage.iter().any(|it| it.is("BaseModel"));
    let is_record = |class: Found| {
        is_model
            || (marked(class, "dataclass") && !marked(class, "no_init"))
            || class.symbol.definition.bases.iter().any(|it| last(&it.0) == "NamedTuple")
    };
    let nearest = classes.iter().find(|it| is_record(**it) || defines(**it, name));
    if nearest.is_some_and(|it| !defines(*it, name)) {
        // A base with a metaclass or a decorator may have been made a dataclass by that.
        let records = classes
            .iter()
            .rev()
            .filter(|it| is_record(**it) || !it.symbol.definition.marks.is_empty());
        return is_closed.then(|| {
            vec![Signature { of: class, slots: record_slots(snapshot, records.copied()) }]
        });
    }
    let is_plain =
        |it: &Found<'a>| it.symbol.definition.marks.is_empty() && !defines(*it, "__new__");
    snapshot.constructors(class, name, is_closed && classes.iter().all(is_plain))
}

/// The parameters that the fields of dataclasses make, given the most basic class first.
fn record_slots<'a>(
    snapshot: &Snapshot<'a>,
    classes: impl Iterator<Item = Found<'a>>,
) -> Vec<Slot<'a>> {
    let mut slots = Vec::<Slot>::new();
    for class in classes {
        let marked = |it: Found, mark: &str| it.symbol.definition.marks.iter().any(|it| it == mark);
        let mut by_keyword = marked(class, "kw_only");
        for field in snapshot.listed_members(class) {
            if field.symbol.kind != SymbolKind::Field
                || !field.symbol.definition.instance
                || marked(field, "no_init")
            {
                continue;
            }
            let passing = if by_keyword || marked(field, "kw_only") {
                Passing::Keyword
            } else {
                Passing::Position
            };
            let slot = snapshot.field_slot(field, passing);
            match slots.iter_mut().find(|it| it.name == slot.name) {
                _ if slot.ty.is("KW_ONLY") => by_keyword = true,
                Some(earlier) => *earlier = slot,
                None => slots.push(slot),
            }
        }
    }
    slots
}
