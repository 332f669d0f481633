//! When a value of one type is surely not accepted as another. Every doubt counts as accepted.

use super::names::Want;
use super::types::{Head, Type};
use super::world::{Found, World};
use crate::outline::model::{Ty, last};
use crate::{Language, SymbolKind};

const SCALARS: [&str; 4] = [Ty::INTEGER, Ty::FLOAT, Ty::BOOLEAN, Ty::TEXT];

impl<'a> World<'a> {
    /// Whether no value that is accepted as one type is accepted as the other.
    pub(super) fn are_disjoint(&self, old: &Type<'a>, new: &Type<'a>, language: Language) -> bool {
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
    pub(super) fn clashes(&self, value: &Type<'a>, wanted: &Type<'a>, language: Language) -> bool {
        let is_open = |it: &Type| !it.is_known() || it.is(Ty::ANY) || it.variants().is_empty();
        let clashes = |value: &Type<'a>, wanted: &Type<'a>| self.clashes(value, wanted, language);
        match wanted.arguments.first() {
            _ if is_open(value) || is_open(wanted) => false,
            _ if wanted.is(Ty::SINGLE) => value.is(Ty::TUPLE) || value.is(Ty::NOTHING),
            Some(other) if wanted.is(Ty::OPERAND) => {
                value.variants().iter().all(|it| self.rejects_operand(it, other, language))
            }
            _ if value.is(Ty::UNION) => value.arguments.iter().any(|it| clashes(it, wanted)),
            _ if wanted.is(Ty::UNION) => wanted.arguments.iter().all(|it| clashes(value, it)),
            _ => match (value.head, wanted.head) {
                // A type that was renamed or moved is still the same type.
                (Head::Own(it), _) | (_, Head::Own(it)) if !self.still_has(it) => false,
                (_, Head::Own(it)) if !self.still_has(it) => false,
                (Head::Own(a), Head::Own(b)) if last(&a.symbol.name) == last(&b.symbol.name) => {
                    false
                }
                _ => {
                    self.nested(|| match language {
                        Language::Rust => self.clashes_in_rust(value, wanted),
                        Language::Go => self.clashes_in_go(value, wanted),
                        Language::Python => self.clashes_in_python(value, wanted),
                        _ => self.clashes_in_script(value, wanted),
                    }) == Some(true)
                }
            },
        }
    }

    fn still_has(&self, found: Found<'a>) -> bool {
        self.view(found.file).is_some_and(|view| {
            view.named(&found.symbol.name).iter().any(|it| it.kind == found.symbol.kind)
        })
    }

    fn rejects_operand(&self, value: &Type<'a>, other: &Type<'a>, language: Language) -> bool {
        let is_borrowed =
            language == Language::Rust && (value.is(Ty::REFERENCE) || value.is(Ty::MUTABLE));
        let value = if is_borrowed { value.bare(language) } else { value };
        match (language, value.kind(language)) {
            (Language::Go, _) => self.clashes(other, value, language),
            (_, None) | (Language::Rust, Some("Duration")) => false,
            _ => self.clashes(value, other, language) && self.clashes(other, value, language),
        }
    }

    fn arguments_clash(&self, value: &Type<'a>, wanted: &Type<'a>, language: Language) -> bool {
        value.arguments.iter().zip(&wanted.arguments).any(|(a, b)| self.clashes(a, b, language))
    }

    /// For two built-in types of a language without subtypes.
    fn differ_by_name(&self, value: &Type<'a>, wanted: &Type<'a>, language: Language) -> bool {
        let name = |it: &Type<'a>| match it.head {
            Head::Named("byte") => "uint8",
            Head::Named("rune") => "int32",
            Head::Named(name) => name,
            _ => "",
        };
        let is_literal = SCALARS.contains(&name(value)) || SCALARS.contains(&name(wanted));
        value.kind(language) != wanted.kind(language)
            || (name(value) != name(wanted) && !is_literal)
            || (value.is(Ty::TUPLE) && value.arguments.len() != wanted.arguments.len())
            || self.arguments_clash(value, wanted, language)
    }

    fn clashes_in_rust(&self, value: &Type<'a>, wanted: &Type<'a>) -> bool {
        let language = Language::Rust;
        let is_trait =
            |it: &Type| matches!(it.head, Head::Own(it) if it.symbol.kind == SymbolKind::Interface);
        match (value.kind(language), wanted.kind(language), value.head, wanted.head) {
            _ if is_trait(value) || is_trait(wanted) => false,
            (Some(Ty::REFERENCE), Some(Ty::MUTABLE), ..) => true,
            (Some(Ty::REFERENCE | Ty::MUTABLE), Some(Ty::REFERENCE | Ty::MUTABLE), ..) => {
                let (Some(from), Some(to)) = (value.arguments.first(), wanted.arguments.first())
                else {
                    return false;
                };
                // What dereferences to another type is accepted as that.
                let may_convert = match (from.head, from.kind(language)) {
                    (Head::Own(own), _) => self
                        .implementations(own)
                        .into_iter()
                        .flat_map(|it| self.bases(it))
                        .any(|it| it.is("Deref")),
                    (_, None | Some("Box" | "Arc" | "Rc" | Ty::REFERENCE | Ty::MUTABLE)) => true,
                    (_, kind @ Some(Ty::TEXT | Ty::LIST | "#path"))
                        if kind == to.kind(language) =>
                    {
                        !self.arguments_clash(from, to, language)
                    }
                    _ => false,
                };
                !may_convert && self.clashes(from, to, language)
            }
            (Some(_), Some(_), ..) => self.differ_by_name(value, wanted, language),
            (_, _, Head::Own(_), _) | (_, _, _, Head::Own(_)) => true,
            (Some(Ty::INTEGER | Ty::FLOAT), None, _, Head::Named(name))
            | (None, Some(Ty::INTEGER | Ty::FLOAT), Head::Named(name), _)
                if language.is_standard_type(name) =>
            {
                true
            }
            // Any other foreign name may be an alias, mostly of a number or a box.
            (Some(kind), None, ..) | (None, Some(kind), ..) => {
                !matches!(kind, Ty::INTEGER | Ty::FLOAT | "Box" | "Arc" | Ty::MAP | Ty::FUTURE)
            }
            (None, None, a, b) => a == b && self.arguments_clash(value, wanted, language),
        }
    }

    fn clashes_in_go(&self, value: &Type<'a>, wanted: &Type<'a>) -> bool {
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
                is_scalar(value) && !self.listed_members(own).is_empty()
            }
            (_, Some("error"), ..) => is_scalar(value),
            (_, _, _, Head::Own(own)) => match self.underlying(own) {
                Some(base) if is_constant || is_composite(value) => {
                    self.clashes(value, &base, language)
                }
                Some(base) => base.kind(language).is_some(),
                None => !value.is(Ty::OBJECT),
            },
            (_, None, ..) => false,
            (Some(Ty::NULL), ..) => is_scalar(wanted),
            (_, _, Head::Own(own), _) => match self.underlying(own) {
                Some(base) if is_composite(wanted) => self.clashes(&base, wanted, language),
                _ => !wanted.is(Ty::OBJECT),
            },
            (None, ..) => is_scalar(wanted),
            (Some(Ty::INTEGER | Ty::FLOAT), Some(Ty::INTEGER | Ty::FLOAT), ..) if is_constant => {
                false
            }
            _ => self.differ_by_name(value, wanted, language),
        }
    }

    fn clashes_in_script(&self, value: &Type<'a>, wanted: &Type<'a>) -> bool {
        let language = Language::TypeScript;
        let is_primitive = |it: &Type| {
            it.is_absence()
                || it
                    .kind(language)
                    .is_some_and(|kind| SCALARS.contains(&kind) || !kind.starts_with('#'))
        };
        let required = |own: Found<'a>| {
            let members = self.listed_members(own).into_iter().map(|it| it.symbol);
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
                required(to).any(|name| self.members_of(from, name, Want::Any).is_empty())
            }
            (_, _, _, Head::Own(to)) => {
                value.is_absence()
                    || (is_primitive(value)
                        && self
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
                value.head == wanted.head && self.arguments_clash(value, wanted, language)
            }
            (Some(Ty::OBJECT), Some(_), ..) | (Some(_), Some(Ty::OBJECT), ..) => {
                is_primitive(value) || is_primitive(wanted)
            }
            (a, b, ..) => a.is_some() && b.is_some(),
        }
    }

    fn clashes_in_python(&self, value: &Type<'a>, wanted: &Type<'a>) -> bool {
        let language = Language::Python;
        let is_nominal = |own| {
            self.lineage(own)
                .iter()
                .all(|it| it.is_known() && !it.is("Protocol") && !it.is("TypedDict"))
        };
        match (value.kind(language), wanted.kind(language), value.head, wanted.head) {
            (_, _, Head::Own(from), Head::Own(to)) => {
                is_nominal(to) && self.lineage(from).iter().all(|it| it.is_known() && it != wanted)
            }
            (Some(kind), _, _, Head::Own(to)) => {
                kind != Ty::FUNCTION && (is_nominal(to) || value.is_absence())
            }
            (_, Some(kind), Head::Own(from), _) => {
                let is_plain = |it: &Type| {
                    matches!(
                        it.head,
                        Head::Own(_)
                            | Head::Named("object" | "Generic" | "ABC" | "Enum" | "Exception")
                    )
                };
                kind == Ty::NOTHING
                    || (!matches!(kind, Ty::FUNCTION | Ty::COLLECTION | Ty::FUTURE)
                        && self.lineage(from).iter().all(is_plain))
            }
            (Some(Ty::BOOLEAN), Some(Ty::INTEGER | Ty::FLOAT), ..)
            | (Some(Ty::INTEGER), Some(Ty::FLOAT), ..) => false,
            (Some(kind), Some(Ty::COLLECTION), ..) => {
                matches!(kind, Ty::INTEGER | Ty::FLOAT | Ty::BOOLEAN | Ty::NOTHING | Ty::FUTURE)
            }
            (Some(a), Some(b), ..) if a == b => {
                matches!(a, Ty::LIST | Ty::MAP | "#set" | Ty::FUTURE)
                    && self.arguments_clash(value, wanted, language)
            }
            (a, b, ..) => a.is_some() && b.is_some(),
        }
    }
}
