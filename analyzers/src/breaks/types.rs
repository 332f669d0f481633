//! Types with their names resolved, and when a value of one is surely not accepted as another.

use super::{
    names::{Place, Thing, Want},
    values::Site,
    world::{Found, World},
};
use crate::{
    Language, SymbolKind,
    outline::model::{Role, Step, Ty, last},
};

const SCALARS: [&str; 4] = [Ty::INTEGER, Ty::FLOAT, Ty::BOOLEAN, Ty::TEXT];

#[derive(Clone, Default, PartialEq)]
pub(super) struct Type<'a> {
    pub(super) head: Head<'a>,
    pub(super) arguments: Vec<Type<'a>>,
}

#[derive(Copy, Clone, Default, PartialEq)]
pub(super) enum Head<'a> {
    #[default]
    Unknown,
    /// A constant of [`Ty`], or the last name of a type from outside the project.
    Named(&'a str),
    Own(Found<'a>),
}

impl PartialEq for Found<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.file == other.file && self.symbol.name == other.symbol.name
    }
}

impl<'a> Type<'a> {
    pub(super) fn new(name: &'a str, arguments: Vec<Self>) -> Self {
        Self { head: Head::Named(name), arguments }
    }

    pub(super) fn own(found: Found<'a>) -> Self {
        Self { head: Head::Own(found), arguments: Vec::new() }
    }

    /// The type that all of them are; else unknown.
    pub(super) fn agreed(mut types: impl Iterator<Item = Self>) -> Self {
        let first = types.next().unwrap_or_default();
        if types.all(|it| it == first) { first } else { Self::default() }
    }

    pub(super) fn is(&self, name: &str) -> bool {
        matches!(self.head, Head::Named(own) if own == name)
    }

    pub(super) fn is_known(&self) -> bool {
        self.head != Head::Unknown && !self.is(Ty::BOUNDED)
    }

    /// Some type with the members of this one.
    pub(super) fn like(self) -> Self {
        if self.is_known() && !self.is(Ty::ANY) { Self::new(Ty::BOUNDED, vec![self]) } else { self }
    }

    /// The kind of a built-in type.
    pub(super) fn kind(&self, language: Language) -> Option<&'a str> {
        let Head::Named(name) = self.head else { return None };
        language.kind_of_type(name)
    }

    pub(super) fn is_absence(&self) -> bool {
        self.is(Ty::NOTHING) || self.is(Ty::NULL)
    }

    /// The members of a union; any other type is its only one.
    pub(super) fn variants(&self) -> &[Self] {
        if self.is(Ty::UNION) { &self.arguments } else { std::slice::from_ref(self) }
    }

    /// The type whose members a value has: what is behind references, or beside `null`.
    pub(super) fn bare(&self, language: Language) -> &Self {
        let mut present = self.arguments.iter().filter(|it| !it.is_absence());
        match (self.head, present.next(), present.next()) {
            (
                Head::Named(Ty::REFERENCE | Ty::MUTABLE | Ty::UNION | Ty::BOUNDED),
                Some(inner),
                None,
            ) => inner.bare(language),
            (Head::Named("Box" | "Arc" | "Rc" | "Pin"), Some(inner), None)
                if language == Language::Rust =>
            {
                inner.bare(language)
            }
            _ => self,
        }
    }
}

impl<'a> World<'a> {
    /// Resolves the names in a type that is written at `place`.
    pub(super) fn lower(&self, place: Place<'a>, ty: &'a Ty) -> Type<'a> {
        let Ty(path, arguments) = ty;
        let lower = |it| self.nested(|| self.lower(place, it)).unwrap_or_default();
        let arguments = || arguments.iter().map(lower).collect::<Vec<_>>();
        if path == Ty::UNION {
            let variants: Vec<_> = arguments().iter().flat_map(Type::variants).cloned().collect();
            return Type::new(Ty::UNION, variants);
        }
        if path.starts_with('#') {
            return Type::new(path, arguments());
        }
        let mut segments = path.split('.').filter(|it| !it.is_empty());
        let Some(first) = segments.next() else { return Type::default() };
        let mut things = self.lexical(place, first, Want::Type);
        if things.is_empty() {
            things.push(Thing::Foreign(first));
        }
        for name in segments {
            things = self.member(&things, name, Want::Type, place, "");
        }
        // A class and a namespace or an interface of the same name are one type.
        if things.len() > 1 && place.language == Language::TypeScript {
            things.retain(|it| !matches!(it, Thing::Module(_)));
        }
        Type::agreed(things.into_iter().map(|thing| match thing {
            Thing::Foreign("any") if place.language == Language::Go => Type::default(),
            Thing::Foreign(name) => Type::new(name, arguments()),
            Thing::Symbol(found) => {
                let ty = self.named_type(found);
                // The alias `Result<T>` stands for a type of its own name.
                let is_result =
                    ty.is("Result") && ty.arguments.first().is_some_and(|it| it.is(Ty::BOUNDED));
                if is_result { Type::new("Result", arguments()) } else { ty }
            }
            _ => Type::default(),
        }))
    }

    /// The type that a symbol names.
    pub(super) fn named_type(&self, found: Found<'a>) -> Type<'a> {
        let place = self.home(found);
        let resolve = || match (found.symbol.kind, &found.symbol.definition.value[..]) {
            (SymbolKind::Alias, [Step::Typed(ty)]) if ty.0 != Ty::OBJECT => {
                self.once_lowered(found, ty)
            }
            (SymbolKind::Alias, []) => Type::default(),
            _ if found.is_type() => Type::own(found),
            // Python's `Alias = Class`.
            (_, chain @ [Step::Name(_), ..]) => {
                match self.evaluate(Site { place, class: "", role: Role::Value }, chain)[..] {
                    [Thing::Symbol(class)] if class.is_type() => Type::own(class),
                    _ => Type::default(),
                }
            }
            _ => Type::default(),
        };
        self.nested(resolve).unwrap_or_default()
    }

    /// What an alias stands for, which is unknown inside itself.
    fn once_lowered(&self, alias: Found<'a>, ty: &'a Ty) -> Type<'a> {
        self.once([alias.file, &alias.symbol.name, "alias"], || self.lower(self.home(alias), ty))
            .unwrap_or_default()
    }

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
            // A foreign name may be an alias, mostly of a number or a box.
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

    /// All that a class derives from.
    pub(super) fn lineage(&self, class: Found<'a>) -> Vec<Type<'a>> {
        let mut all = self.bases(class);
        let mut next = 0;
        while let Some(base) = all.get(next).map(|it| it.head) {
            if let Head::Own(own) = base {
                let fresh: Vec<_> =
                    self.bases(own).into_iter().filter(|it| !all.contains(it)).collect();
                all.extend(fresh);
            }
            next += 1;
        }
        all
    }
}
