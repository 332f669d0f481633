//! What a function, a constructor or a struct takes, and whether some arguments fit that.

use super::names::{Entity, Want};
use super::snapshot::{Found, Snapshot};
use super::types::{Head, Type};
use crate::outline::model::{Arguments, Parameter, Passing, Step, last};
use crate::{Language, SymbolKind};

/// One way to call or build something.
pub(crate) struct Signature<'a> {
    /// The function, or the type if the slots are its fields.
    pub(crate) of: Found<'a>,
    pub(crate) slots: Vec<Slot<'a>>,
}

#[derive(Clone, Default)]
pub(crate) struct Slot<'a> {
    pub(crate) name: &'a str,
    passing: Passing,
    optional: bool,
    pub(crate) ty: Type<'a>,
    pub(crate) field: Option<Found<'a>>,
}

#[derive(Copy, Clone)]
pub(crate) enum Misfit {
    /// A slot is given nothing.
    Missing(usize),
    /// An argument has no slot.
    Extra(usize),
    /// An argument has the wrong type for a slot.
    Type { argument: usize, slot: usize },
}

impl Signature<'_> {
    /// The slot of each argument.
    pub(crate) fn assign_slots(&self, arguments: &Arguments) -> Result<Vec<usize>, Misfit> {
        let having = |passing| {
            self.slots
                .iter()
                .zip(0..)
                .filter(move |(it, _)| it.passing == passing)
                .map(|(_, index)| index)
        };
        let mut positions = having(Passing::Position);
        let mut placed = Vec::new();
        for (index, (keyword, _)) in arguments.list.iter().enumerate() {
            let slot = match &**keyword {
                "" => positions.next().or_else(|| having(Passing::Rest).next()),
                keyword => match self.slots.iter().position(|it| it.name == keyword) {
                    Some(slot) => (!placed.contains(&slot)).then_some(slot),
                    None => having(Passing::Keywords).next(),
                },
            };
            placed.push(slot.ok_or(Misfit::Extra(index))?);
        }
        let mut named = having(Passing::Position).chain(having(Passing::Keyword));
        match named
            .find(|slot| !arguments.open && !self.slots[*slot].optional && !placed.contains(slot))
        {
            Some(slot) => Err(Misfit::Missing(slot)),
            None => Ok(placed),
        }
    }
}

impl<'a> Snapshot<'a> {
    /// All the ways to call or build `callee`, which is a member of `holder`; `None` if there may
    /// be others.
    pub(crate) fn signatures(
        &self,
        holder: &[Entity<'a>],
        callee: &[Entity<'a>],
        step: &Step,
        language: Language,
    ) -> Option<Vec<Signature<'a>>> {
        let is_of_type =
            matches!(self.resolve_values(holder)[..], [Entity::Symbol(it), ..] if it.is_type());
        let mut signatures = Vec::new();
        // A namespace of the same name adds nothing to call.
        let has_symbol = callee.iter().any(|it| matches!(it, Entity::Symbol(_)));
        let callee: Vec<_> = callee
            .iter()
            .filter(|it| !has_symbol || !matches!(it, Entity::Module(_)))
            .cloned()
            .collect();
        for entity in self.resolve_values(&callee) {
            let Entity::Symbol(mut found) = entity else { return None };
            if found.is_type() {
                let Head::Own(own) = self.named_type(found).head else { return None };
                found = own;
            }
            match (step, found.symbol.kind, language.rules().constructors) {
                (Step::Build, ..) => signatures.push(self.by_fields(found, language)?),
                (_, SymbolKind::Class, Some(constructors)) => {
                    signatures.extend(constructors(self, found)?)
                }
                _ => signatures.push(
                    self.by_parameters(found, is_of_type && language.rules().passes_receiver)?,
                ),
            }
        }
        let is_overload =
            |it: &Signature| it.of.symbol.definition.marks.iter().any(|mark| mark == "overload");
        if signatures.iter().any(is_overload) {
            signatures.retain(is_overload);
        }
        (!signatures.is_empty()).then_some(signatures)
    }

    /// A method that is taken from its type, and not from an instance, takes the receiver first.
    fn by_parameters(&self, found: Found<'a>, is_of_type: bool) -> Option<Signature<'a>> {
        let own = &found.symbol.definition;
        let namespace = self.home(found);
        let injecting = namespace.language.rules().injecting_marks;
        let is_injected =
            own.marks.iter().any(|mark| injecting.iter().any(|part| mark.contains(part)));
        let slot = |it: &'a Parameter| Slot {
            name: &it.name,
            passing: it.passing,
            optional: it.optional,
            ty: self.lower(namespace, &it.ty),
            field: None,
        };
        let receiver = (is_of_type && own.instance).then(Slot::default);
        let slots = receiver.into_iter().chain(own.parameters.as_ref()?.iter().map(slot)).collect();
        (!is_injected).then_some(Signature { of: found, slots })
    }

    pub(crate) fn field_slot(&self, field: Found<'a>, passing: Passing) -> Slot<'a> {
        let ty = self
            .underlying(field)
            .filter(|_| field.symbol.definition.parameters.is_none())
            .unwrap_or_default();
        Slot {
            name: last(&field.symbol.name),
            passing,
            optional: field.symbol.definition.optional,
            ty,
            field: Some(field),
        }
    }

    fn by_fields(&self, found: Found<'a>, language: Language) -> Option<Signature<'a>> {
        let rules = language.rules();
        let mut fields = (rules.literal_fields)(self, found)?;
        fields.dedup();
        let slots = fields.into_iter().map(|it| self.field_slot(it, rules.field_passing));
        Some(Signature { of: found, slots: slots.collect() })
    }

    /// Returns the signatures of a class's constructor, the method `name`. A class without one
    /// takes nothing if it `is_plain`, and else may take anything.
    pub(crate) fn constructors(
        &self,
        class: Found<'a>,
        name: &'a str,
        is_plain: bool,
    ) -> Option<Vec<Signature<'a>>> {
        let members = self.resolve_values(&self.members_of(class, name, Want::Callee));
        if members.is_empty() {
            return is_plain.then(|| vec![Signature { of: class, slots: Vec::new() }]);
        }
        let signature = |it| {
            if let Entity::Symbol(found) = it { self.by_parameters(found, false) } else { None }
        };
        members.into_iter().map(signature).collect()
    }
}

/// Returns the fields of a struct or a variant that is built by naming them.
pub(crate) fn struct_fields<'a>(
    snapshot: &Snapshot<'a>,
    found: Found<'a>,
) -> Option<Vec<Found<'a>>> {
    let own = &found.symbol.definition;
    let is_struct = matches!(found.symbol.kind, SymbolKind::Class | SymbolKind::Variant)
        && own.value.is_empty()
        && own.parameters.is_none();
    let members = snapshot.listed_members(found).into_iter();
    is_struct.then(|| members.filter(|it| it.symbol.kind == SymbolKind::Field).collect())
}
