//! Follows a chain step by step: from names to members, through calls, to the types of values.

use super::names::{Place, Thing, Want};
use super::types::{Head, Type};
use super::world::{Found, World};
use crate::outline::model::{Role, Step, Ty, owner};
use crate::{Language, SymbolKind};

/// Where a chain is written.
#[derive(Copy, Clone)]
pub(crate) struct Site<'a> {
    pub(crate) place: Place<'a>,
    pub(crate) class: &'a str,
    pub(crate) role: Role,
}

/// What a chain means up to one of its steps.
#[derive(Clone)]
pub(crate) struct Stage<'a> {
    pub(crate) things: Vec<Thing<'a>>,
    /// The length of the trace after it.
    pub(crate) traced: usize,
}

impl<'a> World<'a> {
    /// What an import's path leads to.
    pub(crate) fn target(&self, place: Place<'a>, chain: &'a [Step]) -> Vec<Thing<'a>> {
        self.evaluate(Site { place, class: "", role: Role::Import }, chain)
    }

    pub(crate) fn evaluate(&self, site: Site<'a>, chain: &'a [Step]) -> Vec<Thing<'a>> {
        let stages = self.nested(|| self.stages(site, chain)).unwrap_or_default();
        stages.into_iter().last().map_or_else(|| vec![Thing::Unknown], |stage| stage.things)
    }

    /// One stage for each step.
    pub(crate) fn stages(&self, site: Site<'a>, chain: &'a [Step]) -> Vec<Stage<'a>> {
        let stage = |things| Stage { things, traced: self.trace.borrow().len() };
        let mut stages = Vec::<Stage>::new();
        if let Some((things, taken)) = (site.place.language.rules().path_start)(
            self,
            site.place,
            chain,
            site.role == Role::Import,
        ) {
            stages.resize(taken - 1, stage(vec![Thing::Unknown]));
            stages.push(stage(things));
        }
        for (index, step) in chain.iter().enumerate().skip(stages.len()) {
            let want = match (chain.get(index + 1), site.role) {
                (Some(Step::Path(_) | Step::Build), _) | (None, Role::Type) => Want::Type,
                (Some(Step::Call), _) => Want::Callee,
                (None, Role::Import) => Want::Any,
                (None, Role::Macro) => Want::Macro,
                _ => Want::Value,
            };
            let things = match stages.last().map(|it| &it.things[..]) {
                Some([]) => Vec::new(),
                before => self.step(site, before.unwrap_or_default(), step, want),
            };
            stages.push(stage(things));
        }
        stages
    }

    fn step(
        &self,
        site: Site<'a>,
        before: &[Thing<'a>],
        step: &'a Step,
        want: Want,
    ) -> Vec<Thing<'a>> {
        let Site { place, class, .. } = site;
        match step {
            Step::Name(name) => {
                let things = self.lexical(place, name, want);
                let is_builtin = things.is_empty() && place.language.is_builtin(name);
                if is_builtin { vec![Thing::Foreign(name)] } else { things }
            }
            Step::Module(specifier) => self.import(place, specifier),
            Step::Typed(ty) => vec![Thing::Value(self.lower(place, ty))],
            Step::Path(name) | Step::Member(name) => self.member(before, name, want, place, class),
            Step::Call | Step::Build => vec![Thing::Value(self.result(before, place.language))],
            // `await import("a")`
            Step::Await if matches!(before, [Thing::Module(_)]) => before.to_vec(),
            Step::Like if matches!(before, [Thing::Module(_)]) => before.to_vec(),
            _ => {
                let value = self.type_of(before, place.language);
                self.operate(value, step, place.language).map(Thing::Value).into_iter().collect()
            }
        }
    }

    /// The type after an operator; `None` if that surely does not apply to the value.
    fn operate(&self, value: Type<'a>, step: &Step, language: Language) -> Option<Type<'a>> {
        let bare = value.bare(language);
        let part = |index| value.part(index, language);
        let kind = bare.kind(language);
        Some(match (step, kind) {
            (_, Some(Ty::ANY)) => value.clone(),
            (Step::Like, _) => value.like(),
            (Step::Borrow(mutable), _) => {
                Type::new(if *mutable { Ty::MUTABLE } else { Ty::REFERENCE }, vec![value])
            }
            (Step::Deref, _) if value.is(Ty::REFERENCE) || value.is(Ty::MUTABLE) => {
                value.arguments.first()?.clone()
            }
            (Step::Super, _) => {
                let Head::Own(class) = bare.head else { return Some(Type::default()) };
                Type::new(Ty::BOUNDED, self.bases(class))
            }
            (Step::Await, Some(Ty::FUTURE)) | (Step::Unwrap, Some("Option" | "Result")) => part(0),
            _ if let Some(result) = (language.rules().operate)(&value, step, kind) => result,
            (Step::Await | Step::Unwrap, Some(kind))
                if !matches!(kind, Ty::UNION | Ty::BOUNDED | "Box") =>
            {
                return None;
            }
            (Step::Unwrap, None)
                if let Head::Own(it) = bare.head
                    && it.symbol.kind == SymbolKind::Class
                    && self.members_of(it, "unwrap", Want::Callee).is_empty() =>
            {
                return None;
            }
            (Step::Part(index), Some(Ty::TUPLE)) => part(*index),
            (Step::Element, Some(Ty::LIST)) => part(0).like(),
            _ => Type::default(),
        })
    }

    /// Replaces variables by what they hold, and a module by what it exports as a whole.
    pub(crate) fn settle(&self, things: &[Thing<'a>]) -> Vec<Thing<'a>> {
        let is_echo =
            |it: &Thing| matches!(it, Thing::Symbol(found) if found.symbol.definition.echo);
        let drops_echoes = !things.iter().all(is_echo);
        let settle = |thing: &Thing<'a>| match *thing {
            // The members of an enum have its type, whatever their values.
            Thing::Symbol(found)
                if found.holds_value()
                    && let Some(own) = self.enum_of(found) =>
            {
                vec![Thing::Value(own)]
            }
            Thing::Symbol(found) if found.holds_value() => {
                let site = Site {
                    place: self.home(found),
                    class: owner(&found.symbol.name),
                    role: Role::Value,
                };
                let key = [found.file, &found.symbol.name, "value"];
                let held = self.once(key, || self.settle(&self.evaluate(site, found.value())));
                match held.filter(|held| !held.is_empty()).as_deref() {
                    None | Some([Thing::Unknown])
                        if site.place.language.rules().has_untyped_constants
                            && found.symbol.kind == SymbolKind::Constant =>
                    {
                        vec![Thing::Value(Type::new(Ty::ANY, Vec::new()))]
                    }
                    held => held.map_or_else(|| vec![Thing::Unknown], <[_]>::to_vec),
                }
            }
            Thing::Module(module) if let Some(name) = module.language.rules().module_value => {
                let whole = self.declared(module, name, Want::Any, Some(module));
                self.nested(|| self.settle(&whole))
                    .filter(|it| !it.is_empty())
                    .unwrap_or_else(|| vec![Thing::Unknown])
            }
            _ => vec![thing.clone()],
        };
        things.iter().filter(|it| !(drops_echoes && is_echo(it))).flat_map(settle).collect()
    }

    /// The type of what the things stand for, if they agree on one.
    pub(crate) fn type_of(&self, things: &[Thing<'a>], language: Language) -> Type<'a> {
        Type::agreed(self.settle(things).into_iter().map(|thing| match thing {
            Thing::Value(ty) => ty,
            Thing::Symbol(found) if found.symbol.definition.parameters.is_none() => {
                self.enum_of(found).unwrap_or_default()
            }
            Thing::Foreign(name) => (language.rules().foreign_value)(name),
            _ => Type::default(),
        }))
    }

    fn enum_of(&self, member: Found<'a>) -> Option<Type<'a>> {
        let view = self.view(member.file)?;
        let is_enum = |it: &&&crate::Symbol| {
            it.kind == SymbolKind::Enum
                || it
                    .definition
                    .bases
                    .iter()
                    .any(|base| base.0.ends_with("Enum") || base.0.ends_with("Flag"))
        };
        let symbol = view.named(owner(&member.symbol.name)).iter().find(is_enum)?;
        matches!(member.symbol.kind, SymbolKind::Variant | SymbolKind::Field)
            .then(|| Type::own(Found { symbol, ..member }))
    }

    /// The type that a call of the things gives.
    fn result(&self, things: &[Thing<'a>], language: Language) -> Type<'a> {
        Type::agreed(self.settle(things).into_iter().map(|thing| match thing {
            Thing::Symbol(found) => match found.symbol.kind {
                SymbolKind::Class | SymbolKind::Alias | SymbolKind::Interface => {
                    self.named_type(found)
                }
                SymbolKind::Variant => self.enum_of(found).unwrap_or_default(),
                _ => match found.value() {
                    // A type parameter without bounds may be chosen to fit.
                    [Step::Typed(ty)]
                        if ty.0 == Ty::BOUNDED && ty.1.iter().all(|it| it.0.is_empty()) =>
                    {
                        Type::new(Ty::ANY, Vec::new())
                    }
                    [Step::Typed(ty)] => self.lower(self.home(found), ty),
                    _ => Type::default(),
                },
            },
            Thing::Foreign(name)
                if language.rules().converts_by_call && language.kind_of_type(name).is_some() =>
            {
                Type::new(name, Vec::new())
            }
            Thing::Value(ty) if ty.is(Ty::ANY) => ty,
            Thing::Value(mut ty) if ty.is(Ty::FUNCTION) => ty.arguments.pop().unwrap_or_default(),
            _ => Type::default(),
        }))
    }
}

impl<'a> Found<'a> {
    fn holds_value(self) -> bool {
        use SymbolKind::{Constant, Field, Method, Variable};
        self.symbol.definition.parameters.is_none()
            && matches!(self.symbol.kind, Constant | Variable | Field | Method)
    }

    /// Its value or result, unless a decorator may replace that.
    fn value(self) -> &'a [Step] {
        let own = &self.symbol.definition;
        let is_plain = self.symbol.kind == SymbolKind::Field
            || own.marks.iter().all(|it| {
                Place::new(self.file, "").language.rules().transparent_marks.contains(&&**it)
            });
        if is_plain { &own.value } else { &[] }
    }
}
