//! Types with their names resolved.

use super::names::{Entity, Namespace, Want};
use super::snapshot::{Found, Snapshot};
use super::values::UseContext;
use crate::outline::model::{Role, Step, Ty};
use crate::{Language, SymbolKind};

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Type<'a> {
    pub(crate) head: Head<'a>,
    pub(crate) arguments: Vec<Type<'a>>,
}

#[derive(Copy, Clone, Default, PartialEq)]
pub(crate) enum Head<'a> {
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
    pub(crate) fn new(name: &'a str, arguments: Vec<Self>) -> Self {
        Self { head: Head::Named(name), arguments }
    }

    pub(crate) fn own(found: Found<'a>) -> Self {
        Self { head: Head::Own(found), arguments: Vec::new() }
    }

    /// The type that all of them are; else unknown.
    pub(crate) fn agreed(mut types: impl Iterator<Item = Self>) -> Self {
        let first = types.next().unwrap_or_default();
        if types.all(|it| it == first) { first } else { Self::default() }
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        matches!(self.head, Head::Named(own) if own == name)
    }

    pub(crate) fn is_known(&self) -> bool {
        self.head != Head::Unknown && !self.is(Ty::BOUNDED)
    }

    /// Some type with the members of this one.
    pub(crate) fn like(self) -> Self {
        if self.is_known() && !self.is(Ty::ANY) { Self::new(Ty::BOUNDED, vec![self]) } else { self }
    }

    /// The kind of a built-in type.
    pub(crate) fn kind(&self, language: Language) -> Option<&'a str> {
        let Head::Named(name) = self.head else { return None };
        language.kind_of_type(name)
    }

    pub(crate) fn is_absence(&self) -> bool {
        self.is(Ty::NOTHING) || self.is(Ty::NULL)
    }

    /// The members of a union; any other type is its only one.
    pub(crate) fn variants(&self) -> &[Self] {
        if self.is(Ty::UNION) { &self.arguments } else { std::slice::from_ref(self) }
    }

    /// Returns the type of one part of a value. Through a reference, the parts are references too.
    pub(crate) fn part(&self, index: usize, language: Language) -> Self {
        let bare = self.bare(language);
        let part = bare.arguments.get(index).cloned().unwrap_or_default();
        if std::ptr::eq(bare, self) { part } else { part.like() }
    }

    /// The type whose members a value has: what is behind references, or beside `null`.
    pub(crate) fn bare(&self, language: Language) -> &Self {
        let mut present = self.arguments.iter().filter(|it| !it.is_absence());
        match (self.head, present.next(), present.next()) {
            (
                Head::Named(Ty::REFERENCE | Ty::MUTABLE | Ty::UNION | Ty::BOUNDED),
                Some(inner),
                None,
            ) => inner.bare(language),
            (Head::Named(name), Some(inner), None) if language.rules().pointers.contains(&name) => {
                inner.bare(language)
            }
            _ => self,
        }
    }
}

impl<'a> Snapshot<'a> {
    /// Resolves the names in a type that is written at `namespace`.
    pub(crate) fn lower(&self, namespace: Namespace<'a>, ty: &'a Ty) -> Type<'a> {
        let Ty(path, arguments) = ty;
        let lower = |it| self.nested(|| self.lower(namespace, it)).unwrap_or_default();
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
        let mut entities = self.lexical(namespace, first, Want::Type);
        if entities.is_empty() {
            entities.push(Entity::Foreign(first));
        }
        for name in segments {
            entities = self.member(&entities, name, Want::Type, namespace, "");
        }
        // A class and a namespace or an interface of the same name are one type.
        if entities.len() > 1 && namespace.language.rules().merges_declarations {
            entities.retain(|it| !matches!(it, Entity::Module(_)));
        }
        Type::agreed(entities.into_iter().map(|entity| match entity {
            Entity::Foreign(name) if namespace.language.rules().top_type == Some(name) => {
                Type::default()
            }
            Entity::Foreign(name) => Type::new(name, arguments()),
            Entity::Symbol(found) => {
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
    pub(crate) fn named_type(&self, found: Found<'a>) -> Type<'a> {
        let namespace = self.home(found);
        let resolve = || match (found.symbol.kind, &found.symbol.definition.value[..]) {
            (SymbolKind::Alias, [Step::Typed(ty)]) if ty.0 != Ty::OBJECT => {
                self.once_lowered(found, ty)
            }
            (SymbolKind::Alias, []) => Type::default(),
            _ if found.is_type() => Type::own(found),
            // An assignment such as `Alias = Class`.
            (_, chain @ [Step::Name(_), ..]) => {
                match self.evaluate(UseContext { namespace, class: "", role: Role::Value }, chain)[..]
                {
                    [Entity::Symbol(class)] if class.is_type() => Type::own(class),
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

    /// All that a class derives from.
    pub(crate) fn lineage(&self, class: Found<'a>) -> Vec<Type<'a>> {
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
