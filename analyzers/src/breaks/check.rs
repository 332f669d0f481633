//! Whether one use that works in the user's snapshot fails in the merged one.

use super::calls::{Misfit, Signature};
use super::names::{Entity, Namespace, Want};
use super::snapshot::{Snapshot, Visit};
use super::types::{Head, Type};
use super::values::{Stage, UseContext};
use super::{Break, BreakKind};
use crate::Language;
use crate::outline::model::{Step, Ty, Use};
use crate::outline::uses::literal;

/// One use in both snapshots.
struct Case<'a> {
    before: &'a Snapshot<'a>,
    after: &'a Snapshot<'a>,
    it: &'a Use,
    context: UseContext<'a>,
    language: Language,
    old: Vec<Stage<'a>>,
    new: Vec<Stage<'a>>,
    /// Whether the changer edited the code around the use, so that the types of its local names
    /// may be others after the merge.
    is_near_edit: bool,
}

/// The break that a use suffers, without its uses.
pub(super) fn find_break<'a>(
    before: &'a Snapshot<'a>,
    after: &'a Snapshot<'a>,
    file: &'a str,
    it: &'a Use,
) -> Option<Break> {
    let context =
        UseContext { namespace: Namespace::new(file, &it.scope), class: &it.class, role: it.role };
    before.restart();
    after.restart();
    let old = before.stages(context, &it.chain);
    if old.last()?.entities.is_empty() {
        return None;
    }
    let new = after.stages(context, &it.chain);
    let is_near_edit = after.changer.edits_near(after.user, file, it.at.line);
    let case = Case {
        before,
        after,
        it,
        context,
        language: context.namespace.language,
        old,
        new,
        is_near_edit,
    };
    let found = case
        .missing()
        .or_else(|| case.receiver())
        .or_else(|| case.hidden_field())
        .or_else(|| case.call())
        .or_else(|| case.demand());
    found.filter(|_| !before.gave_up() && !after.gave_up())
}

impl<'a> Case<'a> {
    /// What the user's snapshot went through in one step.
    fn visited(&self, step: usize) -> Vec<Visit<'a>> {
        let start = step.checked_sub(1).map_or(0, |before| self.old[before].traced);
        self.before.trace.borrow()[start..self.old[step].traced].to_vec()
    }

    /// Returns the break of a changed type on the way to the first steps.
    fn retyped(&self, steps: usize) -> Option<Break> {
        let end = self.new[steps.checked_sub(1)?].traced;
        self.after.changer.retyped(&self.after.trace.borrow()[..end]).filter(|_| !self.is_near_edit)
    }

    fn missing(&self) -> Option<Break> {
        let step =
            self.new.iter().position(|it| matches!(it.entities[..], [] | [Entity::Inherited]))?;
        if step < self.it.written || matches!(self.old[step].entities[..], [Entity::Inherited]) {
            return None;
        }
        let lost = self.after.changer.lost(&self.visited(step));
        if self.new[step].entities.is_empty() {
            return lost.or_else(|| self.retyped(step));
        }
        // What overrides a foreign member keeps its name, and no such member is private.
        let name = self.it.chain[step].name()?;
        let is_private = (self.language.rules().looks_private)(name);
        lost.filter(|it| {
            is_private || matches!(it.kind, BreakKind::Renamed { .. } | BreakKind::Hidden)
        })
    }

    /// A member of a value whose type is now built in, or may now be absent.
    fn receiver(&self) -> Option<Break> {
        let step = self.it.written;
        let (Step::Member(name), Some(object)) = (self.it.chain.get(step)?, step.checked_sub(1))
        else {
            return None;
        };
        let language = self.language;
        let old = self.before.type_of(&self.old[object].entities, language);
        let new = self.after.type_of(&self.new[object].entities, language);
        let may_be_absent = |it: &Type| it.variants().iter().any(Type::is_absence);
        let (from, to) = (old.bare(language), new.bare(language));
        let is_definite = |it: &Type| {
            it.kind(language).is_some_and(|it| {
                !matches!(
                    it,
                    Ty::ANY | Ty::BOUNDED | Ty::UNION | Ty::OBJECT | Ty::COLLECTION | "error"
                )
            })
        };
        let is_other = is_definite(to)
            && (matches!(from.head, Head::Own(_)) || is_definite(from))
            && from.kind(language) != to.kind(language);
        let is_sized = |it: &Type| {
            !matches!(
                it.kind(language),
                Some(Ty::INTEGER | Ty::FLOAT | Ty::BOOLEAN | Ty::NOTHING | Ty::FUTURE)
            )
        };
        let is_wrapper = |it: &Type| matches!(it.kind(language), Some("Option" | "Result"));
        let may_share = is_sized(from) == is_sized(to) && is_wrapper(from) == is_wrapper(to);
        let is_kept =
            language.is_common_member(name) || (language.is_shared_member(name) && may_share);
        let is_absent = old.is_known()
            && !may_be_absent(&old)
            && may_be_absent(&new)
            && language.rules().has_null;
        (is_absent || (is_other && !is_kept)).then(|| self.retyped(step))?
    }

    /// A field of a struct literal that the code can no longer see.
    fn hidden_field(&self) -> Option<Break> {
        self.it.chain.last().filter(|it| **it == Step::Build)?;
        self.it.arguments.list.iter().find_map(|(keyword, _)| {
            let is_seen = |snapshot: &Snapshot<'a>, stages: &[Stage<'a>]| {
                let built = &stages[stages.len() - 1].entities;
                !snapshot
                    .member(built, keyword, Want::Value, self.context.namespace, self.context.class)
                    .is_empty()
            };
            let start = self.before.trace.borrow().len();
            let is_lost = is_seen(self.before, &self.old) && !is_seen(self.after, &self.new);
            is_lost.then(|| self.after.changer.lost(&self.before.trace.borrow()[start..]))?
        })
    }

    fn demand(&self) -> Option<Break> {
        let clashes = |snapshot: &Snapshot<'a>, stages: &[Stage<'a>]| {
            let value = snapshot.type_of(&stages.last()?.entities, self.language);
            Some(snapshot.clashes(
                &value,
                &snapshot.lower(self.context.namespace, &self.it.demand),
                self.language,
            ))
        };
        let is_broken = !self.it.demand.0.is_empty()
            && clashes(self.after, &self.new)?
            && !clashes(self.before, &self.old)?;
        is_broken.then(|| self.retyped(self.new.len()))?
    }

    fn call(&self) -> Option<Break> {
        let (step @ (Step::Call | Step::Build), named) = self.it.chain.split_last()? else {
            return None;
        };
        let callee = named.len().checked_sub(1).filter(|_| self.it.demand.0.is_empty())?;
        let signatures = |snapshot: &Snapshot<'a>, stages: &[Stage<'a>]| {
            let holder = callee.checked_sub(1).map_or(&[][..], |it| &stages[it].entities);
            snapshot.signatures(holder, &stages[callee].entities, step, self.language)
        };
        let (old, new) = (signatures(self.before, &self.old)?, signatures(self.after, &self.new)?);
        let arguments = &self.it.arguments;
        let given = |snapshot: &Snapshot<'a>, index: usize| {
            snapshot
                .type_of(&snapshot.evaluate(self.context, &arguments.list[index].1), self.language)
        };
        // The old forms that the use fits, each with the slots of its arguments.
        let fitting = old.iter().filter_map(|it| Some((it, it.assign_slots(arguments).ok()?)));
        let fits = |(it, slots): &(&Signature<'a>, Vec<usize>)| {
            slots.iter().enumerate().all(|(index, &slot)| {
                !self.before.clashes(&given(self.before, index), &it.slots[slot].ty, self.language)
            })
        };
        let fitting: Vec<_> = fitting.filter(fits).collect();
        let (was, old_slots) = fitting.first()?;
        let misfit = |it: &Signature<'a>| {
            // A decorator that comes or goes may make up for a change of parameters.
            if it.of.symbol.definition.marks.iter().any(|mark| {
                !mark.ends_with("method") && !was.of.symbol.definition.marks.contains(mark)
            }) {
                return None;
            }
            let slots = match it.assign_slots(arguments) {
                Err(_)
                    if self.language.rules().spreads_results
                        && arguments.list.len() == 1
                        && given(self.after, 0).is(Ty::TUPLE) =>
                {
                    return None;
                }
                Err(misfit) => return Some(misfit),
                Ok(slots) => slots,
            };
            slots.into_iter().enumerate().find_map(|(argument, slot)| {
                let value = given(self.after, argument);
                let is_trusted =
                    !self.is_near_edit || literal(&arguments.list[argument].1).is_some();
                let is_rejected = |(old, slots): &(&Signature<'a>, Vec<usize>)| {
                    self.rejects(&value, &old.slots[slots[argument]].ty, &it.slots[slot].ty)
                };
                (is_trusted && fitting.iter().all(is_rejected))
                    .then_some(Misfit::Type { argument, slot })
            })
        };
        let misfits: Vec<_> =
            new.iter().map(|it| Some((it, misfit(it)?))).collect::<Option<_>>()?;
        let &(now, misfit) =
            misfits.iter().find(|it| matches!(it.1, Misfit::Type { .. })).or(misfits.first())?;
        let changer = self.after.changer;
        let (kind, field) = match misfit {
            Misfit::Missing(slot) => (BreakKind::Parameters, now.slots[slot].field),
            Misfit::Type { slot, .. } => (BreakKind::Types, now.slots[slot].field),
            Misfit::Extra(argument) => {
                let field = was.slots[old_slots[argument]].field.map(Visit::Symbol);
                if let Some(lost) = changer.lost(field.as_slice()) {
                    return Some(lost);
                }
                (BreakKind::Parameters, None)
            }
        };
        changer
            .reshaped(was, now, field, kind.clone())
            .or_else(|| match misfit {
                Misfit::Type { argument, .. } => {
                    let start = self.after.trace.borrow().len();
                    given(self.after, argument);
                    changer.retyped(&self.after.trace.borrow()[start..])
                }
                _ => None,
            })
            .or_else(|| {
                // The name now leads to another function.
                let new_signature = Some(now.of.symbol.signature.clone());
                let lost = changer.lost(&self.visited(callee)).filter(|_| was.of != now.of)?;
                Some(Break {
                    kind,
                    old_signature: was.of.symbol.signature.clone(),
                    new_signature,
                    ..lost
                })
            })
    }

    /// Whether a value that was accepted as `old` is not accepted as `new`.
    fn rejects(&self, value: &Type<'a>, old: &Type<'a>, new: &Type<'a>) -> bool {
        let is_borrowed = |it: &Type| it.is(Ty::REFERENCE) || it.is(Ty::MUTABLE);
        match &value.arguments[..] {
            _ if !value.is_known() => self.after.are_disjoint(old, new, self.language),
            [inner]
                if is_borrowed(value)
                    && !inner.is_known()
                    && is_borrowed(new)
                    && !self.after.clashes(value, new, self.language) =>
            {
                self.after.are_disjoint(old, new, self.language)
            }
            _ => self.after.clashes(value, new, self.language),
        }
    }
}
