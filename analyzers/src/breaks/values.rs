//! Follows a chain step by step: from names to members, through calls, to the types of values.

use super::names::{Entity, Namespace, Want};
use super::snapshot::{Found, Snapshot};
use super::types::{Head, Type};
use crate::outline::model::{Role, Step, Ty, owner};
use crate::{Language, SymbolKind};

/// Where a chain is written.
#[derive(Copy, Clone)]
pub(crate) struct UseContext<'a> {
    pub(crate) namespace: Namespace<'a>,
    pub(crate) class: &'a str,
    pub(crate) role: Role,
}

/// What a chain means up to one of its steps.
#[derive(Clone)]
pub(crate) struct Stage<'a> {
    pub(crate) entities: Vec<Entity<'a>>,
    /// The length of the trace after it.
    pub(crate) traced: usize,
}

impl<'a> Snapshot<'a> {
    /// What an import's path leads to.
    pub(crate) fn target(&self, namespace: Namespace<'a>, chain: &'a [Step]) -> Vec<Entity<'a>> {
        self.evaluate(UseContext { namespace, class: "", role: Role::Import }, chain)
    }

    pub(crate) fn evaluate(&self, context: UseContext<'a>, chain: &'a [Step]) -> Vec<Entity<'a>> {
        let stages = self.nested(|| self.stages(context, chain)).unwrap_or_default();
        stages.into_iter().last().map_or_else(|| vec![Entity::Unknown], |stage| stage.entities)
    }

    /// One stage for each step.
    pub(crate) fn stages(&self, context: UseContext<'a>, chain: &'a [Step]) -> Vec<Stage<'a>> {
        let stage = |entities| Stage { entities, traced: self.trace.borrow().len() };
        let mut stages = Vec::<Stage>::new();
        if let Some((entities, taken)) = (context.namespace.language.rules().path_start)(
            self,
            context.namespace,
            chain,
            context.role == Role::Import,
        ) {
            stages.resize(taken - 1, stage(vec![Entity::Unknown]));
            stages.push(stage(entities));
        }
        for (index, step) in chain.iter().enumerate().skip(stages.len()) {
            let want = match (chain.get(index + 1), context.role) {
                (Some(Step::Path(_) | Step::Build), _) | (None, Role::Type) => Want::Type,
                (Some(Step::Call), _) => Want::Callee,
                (None, Role::Import) => Want::Any,
                (None, Role::Macro) => Want::Macro,
                _ => Want::Value,
            };
            let entities = match stages.last().map(|it| &it.entities[..]) {
                Some([]) => Vec::new(),
                before => self.step(context, before.unwrap_or_default(), step, want),
            };
            stages.push(stage(entities));
        }
        stages
    }

    fn step(
        &self,
        context: UseContext<'a>,
        before: &[Entity<'a>],
        step: &'a Step,
        want: Want,
    ) -> Vec<Entity<'a>> {
        let UseContext { namespace, class, .. } = context;
        match step {
            Step::Name(name) => {
                let entities = self.lexical(namespace, name, want);
                let is_builtin = entities.is_empty() && namespace.language.is_builtin(name);
                if is_builtin { vec![Entity::Foreign(name)] } else { entities }
            }
            Step::Module(specifier) => self.import(namespace, specifier),
            Step::Typed(ty) => vec![Entity::Value(self.lower(namespace, ty))],
            Step::Path(name) | Step::Member(name) => {
                self.member(before, name, want, namespace, class)
            }
            Step::Call | Step::Build => {
                vec![Entity::Value(self.result(before, namespace.language))]
            }
            // `await import("a")`
            Step::Await if matches!(before, [Entity::Module(_)]) => before.to_vec(),
            Step::Like if matches!(before, [Entity::Module(_)]) => before.to_vec(),
            _ => {
                let value = self.type_of(before, namespace.language);
                self.operate(value, step, namespace.language)
                    .map(Entity::Value)
                    .into_iter()
                    .collect()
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
    pub(crate) fn resolve_values(&self, entities: &[Entity<'a>]) -> Vec<Entity<'a>> {
        let is_redeclaration =
            |it: &Entity| matches!(it, Entity::Symbol(found) if found.symbol.definition.redeclares);
        let drops_redeclarations = !entities.iter().all(is_redeclaration);
        let resolve_values = |entity: &Entity<'a>| match *entity {
            // The members of an enum have its type, whatever their values.
            Entity::Symbol(found)
                if found.holds_value()
                    && let Some(own) = self.enum_of(found) =>
            {
                vec![Entity::Value(own)]
            }
            Entity::Symbol(found) if found.holds_value() => {
                let context = UseContext {
                    namespace: self.home(found),
                    class: owner(&found.symbol.name),
                    role: Role::Value,
                };
                let key = [found.file, &found.symbol.name, "value"];
                let held =
                    self.once(key, || self.resolve_values(&self.evaluate(context, found.value())));
                match held.filter(|held| !held.is_empty()).as_deref() {
                    None | Some([Entity::Unknown])
                        if context.namespace.language.rules().has_untyped_constants
                            && found.symbol.kind == SymbolKind::Constant =>
                    {
                        vec![Entity::Value(Type::new(Ty::ANY, Vec::new()))]
                    }
                    held => held.map_or_else(|| vec![Entity::Unknown], <[_]>::to_vec),
                }
            }
            Entity::Module(module) if let Some(name) = module.language.rules().module_value => {
                let whole = self.declared(module, name, Want::Any, Some(module));
                self.nested(|| self.resolve_values(&whole))
                    .filter(|it| !it.is_empty())
                    .unwrap_or_else(|| vec![Entity::Unknown])
            }
            _ => vec![entity.clone()],
        };
        entities
            .iter()
            .filter(|it| !(drops_redeclarations && is_redeclaration(it)))
            .flat_map(resolve_values)
            .collect()
    }

    /// The type of what the entities stand for, if they agree on one.
    pub(crate) fn type_of(&self, entities: &[Entity<'a>], language: Language) -> Type<'a> {
        Type::agreed(self.resolve_values(entities).into_iter().map(|entity| match entity {
            Entity::Value(ty) => ty,
            Entity::Symbol(found) if found.symbol.definition.parameters.is_none() => {
                self.enum_of(found).unwrap_or_default()
            }
            Entity::Foreign(name) => (language.rules().foreign_value)(name),
            _ => Type::default(),
        }))
    }

    fn enum_of(&self, member: Found<'a>) -> Option<Type<'a>> {
        let view = self.view(member.file)?;
        let enum_bases = Namespace::new(member.file, "").language.rules().enum_bases;
        let is_enum = |it: &&&crate::Symbol| {
            it.kind == SymbolKind::Enum
                || it
                    .definition
                    .bases
                    .iter()
                    .any(|base| enum_bases.iter().any(|end| base.0.ends_with(end)))
        };
        let symbol = view.named(owner(&member.symbol.name)).iter().find(is_enum)?;
        matches!(member.symbol.kind, SymbolKind::Variant | SymbolKind::Field)
            .then(|| Type::own(Found { symbol, ..member }))
    }

    /// The type that a call of the entities gives.
    fn result(&self, entities: &[Entity<'a>], language: Language) -> Type<'a> {
        Type::agreed(self.resolve_values(entities).into_iter().map(|entity| match entity {
            Entity::Symbol(found) => match found.symbol.kind {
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
            Entity::Foreign(name)
                if language.rules().converts_by_call && language.kind_of_type(name).is_some() =>
            {
                Type::new(name, Vec::new())
            }
            Entity::Value(ty) if ty.is(Ty::ANY) => ty,
            Entity::Value(mut ty) if ty.is(Ty::FUNCTION) => ty.arguments.pop().unwrap_or_default(),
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
                Namespace::new(self.file, "").language.rules().transparent_marks.contains(&&**it)
            });
        if is_plain { &own.value } else { &[] }
    }
}
