//! What a function, a constructor or a struct takes, and whether some arguments fit that.

use super::names::{Thing, Want};
use super::types::{Head, Type};
use super::world::{Found, World};
use crate::outline::model::{Arguments, Parameter, Passing, Step, last};
use crate::{Language, SymbolKind};

/// Parts of the names of Python's decorators that supply or replace parameters.
const INJECTING: [&str; 9] =
    ["inject", "patch", "fixture", "command", "task", "pass_", "option", "dispatch", "?"];

/// One way to call or build something.
pub(super) struct Signature<'a> {
    /// The function, or the type if the slots are its fields.
    pub(super) of: Found<'a>,
    pub(super) slots: Vec<Slot<'a>>,
}

#[derive(Clone, Default)]
pub(super) struct Slot<'a> {
    name: &'a str,
    passing: Passing,
    optional: bool,
    pub(super) ty: Type<'a>,
    pub(super) field: Option<Found<'a>>,
}

#[derive(Copy, Clone)]
pub(super) enum Misfit {
    /// A slot is given nothing.
    Missing(usize),
    /// An argument has no slot.
    Extra(usize),
    /// An argument has the wrong type for a slot.
    Type { argument: usize, slot: usize },
}

impl Signature<'_> {
    /// The slot of each argument.
    pub(super) fn place(&self, arguments: &Arguments) -> Result<Vec<usize>, Misfit> {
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

impl<'a> World<'a> {
    /// All the ways to call or build `callee`, which is a member of `holder`; `None` if there may
    /// be others.
    pub(super) fn signatures(
        &self,
        holder: &[Thing<'a>],
        callee: &[Thing<'a>],
        step: &Step,
        language: Language,
    ) -> Option<Vec<Signature<'a>>> {
        let is_of_type = matches!(self.settle(holder)[..], [Thing::Symbol(it), ..] if it.is_type());
        let mut signatures = Vec::new();
        // A namespace of the same name adds nothing to call.
        let has_symbol = callee.iter().any(|it| matches!(it, Thing::Symbol(_)));
        let callee: Vec<_> = callee
            .iter()
            .filter(|it| !has_symbol || !matches!(it, Thing::Module(_)))
            .cloned()
            .collect();
        for thing in self.settle(&callee) {
            let Thing::Symbol(mut found) = thing else { return None };
            if found.is_type() {
                let Head::Own(own) = self.named_type(found).head else { return None };
                found = own;
            }
            match (step, language, found.symbol.kind) {
                (Step::Build, ..) => signatures.push(self.by_fields(found, language)?),
                (_, Language::TypeScript | Language::Python, SymbolKind::Class) => {
                    signatures.extend(self.constructors(found, language)?)
                }
                _ => signatures.push(
                    self.by_parameters(found, is_of_type && language != Language::TypeScript)?,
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
        let is_injected =
            own.marks.iter().any(|mark| INJECTING.iter().any(|part| mark.contains(part)));
        let place = self.home(found);
        let slot = |it: &'a Parameter| Slot {
            name: &it.name,
            passing: it.passing,
            optional: it.optional,
            ty: self.lower(place, &it.ty),
            field: None,
        };
        let receiver = (is_of_type && own.instance).then(Slot::default);
        let slots = receiver.into_iter().chain(own.parameters.as_ref()?.iter().map(slot)).collect();
        (!is_injected).then_some(Signature { of: found, slots })
    }

    fn field_slot(&self, field: Found<'a>, passing: Passing) -> Slot<'a> {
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
        let own = &found.symbol.definition;
        let is_listed = match (language, found.symbol.kind) {
            (Language::TypeScript, kind) => kind != SymbolKind::Class && own.bases.is_empty(),
            (_, kind) => {
                matches!(kind, SymbolKind::Class | SymbolKind::Variant)
                    && own.value.is_empty()
                    && own.parameters.is_none()
            }
        };
        let mut members = self.listed_members(found);
        members
            .retain(|it| it.symbol.kind == SymbolKind::Field || language == Language::TypeScript);
        members.dedup();
        let passing = if language == Language::Go { Passing::Position } else { Passing::Keyword };
        is_listed.then(|| Signature {
            of: found,
            slots: members.into_iter().map(|it| self.field_slot(it, passing)).collect(),
        })
    }

    fn constructors(&self, class: Found<'a>, language: Language) -> Option<Vec<Signature<'a>>> {
        let lineage = self.lineage(class);
        let classes = lineage
            .iter()
            .filter_map(|it| if let Head::Own(own) = it.head { Some(own) } else { None });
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
        let name = if language == Language::Python { "__init__" } else { "constructor" };
        let defines =
            |class, name| self.listed_members(class).iter().any(|it| last(&it.symbol.name) == name);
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
                vec![Signature { of: class, slots: self.record_slots(records.copied()) }]
            });
        }
        let members = self.settle(&self.members_of(class, name, Want::Callee));
        if members.is_empty() {
            let is_plain =
                |it: &Found<'a>| it.symbol.definition.marks.is_empty() && !defines(*it, "__new__");
            return (is_closed && classes.iter().all(is_plain))
                .then(|| vec![Signature { of: class, slots: Vec::new() }]);
        }
        let signature = |it| {
            if let Thing::Symbol(found) = it { self.by_parameters(found, false) } else { None }
        };
        members.into_iter().map(signature).collect()
    }

    /// The parameters that the fields of dataclasses make, given the most basic class first.
    fn record_slots(&self, classes: impl Iterator<Item = Found<'a>>) -> Vec<Slot<'a>> {
        let mut slots = Vec::<Slot>::new();
        for class in classes {
            let marked =
                |it: Found, mark: &str| it.symbol.definition.marks.iter().any(|it| it == mark);
            let mut by_keyword = marked(class, "kw_only");
            for field in self.listed_members(class) {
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
                let slot = self.field_slot(field, passing);
                match slots.iter_mut().find(|it| it.name == slot.name) {
                    _ if slot.ty.is("KW_ONLY") => by_keyword = true,
                    Some(earlier) => *earlier = slot,
                    None => slots.push(slot),
                }
            }
        }
        slots
    }
}
