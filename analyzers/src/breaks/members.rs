//! The members of types and values: their own and the inherited ones.

use super::names::{Entity, Namespace, Want};
use super::snapshot::{Found, Snapshot, Visit};
use super::types::{Head, Type};
use crate::facts::Visibility;
use crate::outline::model::{Step, Ty, owner, qualify};
use crate::{Language, SymbolKind};

impl<'a> Snapshot<'a> {
    /// What the code at `viewer`, inside `class`, gets under a name from any of the entities.
    pub(crate) fn member(
        &self,
        entities: &[Entity<'a>],
        name: &'a str,
        want: Want,
        viewer: Namespace<'a>,
        class: &str,
    ) -> Vec<Entity<'a>> {
        let (language, rules) = (viewer.language, viewer.language.rules());
        let of = |entity: &Entity<'a>| {
            let (mut members, is_instance) = match entity {
                Entity::Module(module) => return self.exported(*module, name, want, viewer),
                Entity::Foreign(_) => return vec![Entity::Foreign(name)],
                Entity::Value(ty) => (self.members_in(ty, name, want, language), true),
                Entity::Symbol(found) if found.is_type() => {
                    (self.members_in(&self.named_type(*found), name, want, language), false)
                }
                Entity::Symbol(found) if self.has_members(*found) => {
                    return self.own_members(*found, name);
                }
                Entity::Symbol(_) => {
                    let held = self.resolve_values(std::slice::from_ref(entity));
                    let is_function = match held[..] {
                        [Entity::Symbol(found)] => !found.is_type() && !self.has_members(found),
                        _ => false,
                    };
                    let members = (!is_function)
                        .then(|| self.nested(|| self.member(&held, name, want, viewer, class)));
                    return members.flatten().unwrap_or_else(|| vec![Entity::Unknown]);
                }
                Entity::Inherited | Entity::Unknown => return vec![Entity::Unknown],
            };
            if members.is_empty() && want == Want::Callee {
                members = (rules.extensions)(self, name, viewer);
            }
            members.retain(|member| match member {
                Entity::Symbol(found) => {
                    (rules.is_reached)(found.symbol, is_instance, want)
                        && (found.symbol.definition.reach == Visibility::Public
                            || (rules.is_accessible)(self, *found, viewer, class))
                }
                _ => true,
            });
            members
        };
        let members: Vec<_> = entities.iter().flat_map(of).collect();
        if members.is_empty() && !entities.is_empty() && language.is_common_member(name) {
            vec![Entity::Unknown]
        } else {
            members
        }
    }

    /// Whether it is a constant whose value is an object literal.
    fn has_members(&self, found: Found<'a>) -> bool {
        let view = self.view(found.file).filter(|_| found.symbol.kind == SymbolKind::Constant);
        view.is_some_and(|view| view.symbols.iter().any(|it| owner(&it.name) == found.symbol.name))
    }

    fn members_in(
        &self,
        ty: &Type<'a>,
        name: &'a str,
        want: Want,
        language: Language,
    ) -> Vec<Entity<'a>> {
        let bare = ty.bare(language);
        match bare.head {
            Head::Own(found) => self.members_of(found, name, want),
            _ if let Some(member) = (language.rules().builtin_member)(bare, name) => {
                vec![Entity::Value(member)]
            }
            Head::Named(Ty::ANY) => vec![Entity::Value(bare.clone())],
            Head::Named(Ty::BOUNDED) if !bare.arguments.is_empty() => {
                self.inherited(&bare.arguments, name, want, language)
            }
            _ => vec![Entity::Unknown],
        }
    }

    /// The members from the first of the types that has the name.
    pub(crate) fn inherited(
        &self,
        bases: &[Type<'a>],
        name: &'a str,
        want: Want,
        language: Language,
    ) -> Vec<Entity<'a>> {
        let mut doubt = None;
        for base in bases {
            match base.bare(language).head {
                Head::Named(base)
                    if !base.starts_with('#')
                        && (language.analyzer().builtins.is_plain_base)(base) => {}
                Head::Own(_) | Head::Named(Ty::BOUNDED) => {
                    let members = self
                        .nested(|| self.members_in(base, name, want, language))
                        .unwrap_or_default();
                    match members[..] {
                        [] => {}
                        [Entity::Inherited] => doubt = Some(Entity::Inherited),
                        _ => return members,
                    }
                }
                _ => doubt = Some(Entity::Inherited),
            }
        }
        Vec::from_iter(doubt)
    }

    pub(crate) fn bases(&self, found: Found<'a>) -> Vec<Type<'a>> {
        found
            .symbol
            .definition
            .bases
            .iter()
            .map(|base| self.lower(self.home(found), base))
            .collect()
    }

    pub(crate) fn own_members(&self, found: Found<'a>, name: &str) -> Vec<Entity<'a>> {
        let view = self.view(found.file).unwrap_or_default();
        let symbols = view.named(&qualify(&found.symbol.name, name)).iter();
        let members = symbols.map(|&symbol| Found { symbol, ..found });
        members.inspect(|&member| self.visit(Visit::Symbol(member))).map(Entity::Symbol).collect()
    }

    pub(crate) fn members_of(
        &self,
        found: Found<'a>,
        name: &'a str,
        want: Want,
    ) -> Vec<Entity<'a>> {
        (Namespace::new(found.file, "").language.rules().members)(self, found, name, want)
    }

    /// Returns the type that a symbol is declared with or defined as, if it states one.
    pub(crate) fn underlying(&self, found: Found<'a>) -> Option<Type<'a>> {
        let [Step::Typed(ty)] = &found.symbol.definition.value[..] else { return None };
        Some(self.lower(self.home(found), ty))
    }

    /// The members of a type in source order, without inherited ones.
    pub(crate) fn listed_members(&self, found: Found<'a>) -> Vec<Found<'a>> {
        let view = self.view(found.file).unwrap_or_default();
        let members = view.symbols.iter().filter(|it| owner(&it.name) == found.symbol.name);
        members.map(|&symbol| Found { symbol, ..found }).collect()
    }
}

impl Found<'_> {
    pub(crate) fn is_type(self) -> bool {
        use SymbolKind::{Alias, Class, Enum, Interface};
        matches!(self.symbol.kind, Class | Interface | Enum | Alias)
    }
}
