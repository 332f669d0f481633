//! When a value of one type is surely not accepted as another. Every doubt counts as accepted.

use super::snapshot::{Found, Snapshot};
use super::types::{Head, Type};
use crate::Language;
use crate::outline::model::{Ty, last};

pub(crate) const SCALARS: [&str; 4] = [Ty::INTEGER, Ty::FLOAT, Ty::BOOLEAN, Ty::TEXT];

impl<'a> Snapshot<'a> {
    /// Whether no value that is accepted as one type is accepted as the other.
    pub(crate) fn are_disjoint(&self, old: &Type<'a>, new: &Type<'a>, language: Language) -> bool {
        // What is not known to be absent probably is not.
        let mut present = old.variants().iter().filter(|it| !it.is_absence()).peekable();
        present.peek().is_some()
            && present.all(|old| {
                new.variants()
                    .iter()
                    .all(|new| self.clashes(old, new, language) && self.clashes(new, old, language))
            })
    }

    /// Whether some value of a type is surely not accepted where another is wanted.
    pub(crate) fn clashes(&self, value: &Type<'a>, wanted: &Type<'a>, language: Language) -> bool {
        let is_open = |it: &Type| !it.is_known() || it.is(Ty::ANY) || it.variants().is_empty();
        let clashes = |value: &Type<'a>, wanted: &Type<'a>| self.clashes(value, wanted, language);
        match wanted.arguments.first() {
            _ if is_open(value) || is_open(wanted) => false,
            _ if wanted.is(Ty::SINGLE) => value.is(Ty::TUPLE) || value.is(Ty::NOTHING),
            Some(other) if wanted.is(Ty::OPERAND) => value
                .variants()
                .iter()
                .all(|it| (language.rules().rejects_operand)(self, it, other)),
            _ if value.is(Ty::UNION) => value.arguments.iter().any(|it| clashes(it, wanted)),
            _ if wanted.is(Ty::UNION) => wanted.arguments.iter().all(|it| clashes(value, it)),
            _ => match (value.head, wanted.head) {
                // A type that was renamed or moved is still the same type.
                (Head::Own(it), _) | (_, Head::Own(it)) if !self.still_has(it) => false,
                (_, Head::Own(it)) if !self.still_has(it) => false,
                (Head::Own(a), Head::Own(b)) if last(&a.symbol.name) == last(&b.symbol.name) => {
                    false
                }
                _ => self.nested(|| (language.rules().clashes)(self, value, wanted)) == Some(true),
            },
        }
    }

    fn still_has(&self, found: Found<'a>) -> bool {
        self.view(found.file).is_some_and(|view| {
            view.named(&found.symbol.name).iter().any(|it| it.kind == found.symbol.kind)
        })
    }

    /// Whether a value of a built-in type and another are each not accepted as the other.
    pub(crate) fn are_unlike(
        &self,
        value: &Type<'a>,
        other: &Type<'a>,
        language: Language,
    ) -> bool {
        value.kind(language).is_some()
            && self.clashes(value, other, language)
            && self.clashes(other, value, language)
    }

    pub(crate) fn arguments_clash(
        &self,
        value: &Type<'a>,
        wanted: &Type<'a>,
        language: Language,
    ) -> bool {
        value.arguments.iter().zip(&wanted.arguments).any(|(a, b)| self.clashes(a, b, language))
    }

    /// For two built-in types of a language without subtypes.
    pub(crate) fn differ_by_name(
        &self,
        value: &Type<'a>,
        wanted: &Type<'a>,
        language: Language,
    ) -> bool {
        let name = |it: &Type<'a>| match it.head {
            Head::Named(name) => {
                language.rules().type_aliases.iter().find(|it| it.0 == name).map_or(name, |it| it.1)
            }
            _ => "",
        };
        let is_literal = SCALARS.contains(&name(value)) || SCALARS.contains(&name(wanted));
        value.kind(language) != wanted.kind(language)
            || (name(value) != name(wanted) && !is_literal)
            || (value.is(Ty::TUPLE) && value.arguments.len() != wanted.arguments.len())
            || self.arguments_clash(value, wanted, language)
    }
}
