//! Keeps forecasts between checkouts, so that each is worked out once for each state of its sides.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use acc_analyzers::{Files, Index, Need, Outlines};
use parking_lot::Mutex;

use super::Project;
use super::call::Viewer;
use super::indexer::Guard;
use super::symbols::Landed;
use crate::rules::changes::{self, Behind, Content, Edition};
use crate::rules::checkouts::{self, Checkout, CheckoutId};
use crate::rules::claims::Held;
use crate::rules::diagnostics::{Diagnostic, coming_conflict, missing_changes};
use crate::rules::error::Result;
use crate::rules::forecast::lacking::{self, Lack};
use crate::rules::forecast::{self, Conflict, Side, breaks};
use crate::rules::graph::Graph;
use crate::rules::records::State;
use crate::rules::resolutions::Decided;
use crate::rules::time::Time;
use crate::world::survey;

#[derive(Default)]
pub(super) struct Forecasts {
    sides: Mutex<BTreeMap<CheckoutId, Loaded>>,
    pairs: Mutex<BTreeMap<[CheckoutId; 2], Pair>>,
    outlines: Outlines,
    landed: Landed,
}

/// A side, with the edition that it was loaded at.
type Loaded = (Option<Time>, Arc<Side>);

struct Pair {
    editions: [Time; 2],
    /// False if the graph was needed and was not there.
    is_complete: bool,
    conflicts: Vec<Conflict>,
}

/// When ACC107 may wait for the graph to be built.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    Wait,
    /// Only if one side uses a name that the other changed. A hook would pay for it on every edit.
    IfLikely,
    /// Never: an editor shows what it can meanwhile.
    IfReady,
}

/// This checkout, from which the analyzers read the files that neither side has changed.
struct Ground<'a> {
    project: &'a Project,
    own: acc_analyzers::Side<'a>,
    patience: Patience,
    graph: OnceCell<Guard<'a, Graph>>,
}

impl acc_analyzers::Ground for Ground<'_> {
    fn index(&self, need: Need) -> Option<&Index> {
        let may_wait = matches!(
            (self.patience, need),
            (Patience::Wait, _) | (Patience::IfLikely, Need::Likely)
        );
        let is_at_hand = may_wait || self.project.graph_revision() > 0;
        is_at_hand.then(|| &self.graph.get_or_init(|| self.project.graph()).index)
    }

    fn files(&self) -> &dyn Files {
        self.project
    }

    fn own(&self) -> &acc_analyzers::Side<'_> {
        &self.own
    }

    fn outlines(&self) -> &Outlines {
        &self.project.forecasts.outlines
    }
}

impl Project {
    /// Returns the conflicts between active checkouts: all of them, or those that `party` is in.
    pub fn conflicts(
        &self,
        state: &State,
        party: Option<CheckoutId>,
        patience: Patience,
    ) -> Result<Vec<Conflict>> {
        let mut active = forecast::active(state)?;
        active.retain(|(checkout, _)| !checkout.is_parked());
        let is_active = |id: &CheckoutId| active.iter().any(|(checkout, _)| checkout.id == *id);
        self.forecasts.sides.lock().retain(|id, _| is_active(id) || party == Some(*id));
        self.forecasts.pairs.lock().retain(|ids, _| ids.iter().all(is_active));

        let mut found = Vec::new();
        for (at, (a, first)) in active.iter().enumerate() {
            for (b, second) in &active[at + 1..] {
                if party.is_none_or(|party| party == a.id || party == b.id) {
                    found.extend(self.between(state, [first, second], patience)?);
                }
            }
        }
        Ok(found)
    }

    fn between(
        &self,
        state: &State,
        editions: [&Edition; 2],
        patience: Patience,
    ) -> Result<Vec<Conflict>> {
        let (ids, editions) = (editions.map(|it| it.checkout), editions.map(|it| it.at));
        let will_do = |known: &&Pair| {
            known.editions == editions
                && (known.is_complete
                    || (patience == Patience::IfReady && self.graph_revision() == 0))
        };
        if let Some(known) = self.forecasts.pairs.lock().get(&ids).filter(will_do) {
            return Ok(known.conflicts.clone());
        }
        let (a, b) = (self.side(state, ids[0])?, self.side(state, ids[1])?);
        let mut pair =
            Pair { editions, is_complete: true, conflicts: forecast::collisions(state, &a, &b)? };
        for (changer, user) in
            [(&a, &b), (&b, &a)].into_iter().filter(|(changer, _)| changer.may_break())
        {
            let own = checkouts::named(state, &self.site.tree.name)?;
            let own = own.map(|own| self.side(state, own.id)).transpose()?;
            let own =
                own.as_ref().map(|own| own.revisions(state, None)).transpose()?.unwrap_or_default();
            let ground = Ground { project: self, own, patience, graph: OnceCell::new() };
            let (changes, uses) =
                (changer.revisions(state, Some(user))?, user.revisions(state, Some(changer))?);
            let found = acc_analyzers::breaks(&changes, &uses, &ground);
            pair.is_complete &= found.complete;
            pair.conflicts.extend(
                found.breaks.into_iter().map(|found| breaks::conflict(changer, user, found)),
            );
        }
        let conflicts = pair.conflicts.clone();
        self.forecasts.pairs.lock().insert(ids, pair);
        Ok(conflicts)
    }

    fn side(&self, state: &State, checkout: CheckoutId) -> Result<Arc<Side>> {
        let edition = state.get::<Edition>(checkout)?.map(|edition| edition.at);
        let known = self.forecasts.sides.lock().get(&checkout).cloned();
        if let Some((_, side)) = known.as_ref().filter(|(at, _)| *at == edition) {
            return Ok(side.clone());
        }
        let side = Arc::new(Side::load(state, checkout, known.as_ref().map(|(_, side)| &**side))?);
        self.forecasts.sides.lock().insert(checkout, (edition, side.clone()));
        Ok(side)
    }

    /// For each of these claims that was asked for, what its checkout lacks within it.
    pub fn lacking<'a>(
        &self,
        state: &State,
        claims: &'a [Held],
    ) -> Result<Vec<(&'a Held, Vec<Lack>)>> {
        let active: Vec<Checkout> =
            forecast::active(state)?.into_iter().map(|(checkout, _)| checkout).collect();
        let mut found = Vec::new();
        for held in claims.iter().filter(|held| !held.claim.terms.automatic) {
            if let Some(home) = held.claim.terms.checkout {
                let mut lacks = lacking::within(state, held, &*self.side(state, home)?, &active)?;
                let scope = &held.claim.scope;
                if scope.symbol.is_some() && lacks.iter().any(|lack| lack.source.is_none()) {
                    let spans = state.linked::<Behind>(home)?.spans;
                    if !spans.iter().any(|span| self.forecasts.landed.touches(self, span, scope)) {
                        lacks.retain(|lack| lack.source.is_some());
                    }
                }
                let mut lacked = Vec::new();
                for lack in lacks {
                    lacked.extend((!self.has_fetched(state, home, &lack)?).then_some(lack));
                }
                found.push((held, lacked));
            }
        }
        Ok(found)
    }

    /// Whether `home` has another machine's change after all. One that is switched off cannot say
    /// that its work has landed.
    fn has_fetched(&self, state: &State, home: CheckoutId, lack: &Lack) -> Result<bool> {
        let Some(source) = lack.source.as_ref().filter(|it| it.machine.is_some()) else {
            return Ok(false);
        };
        let home = state.get::<Checkout>(home)?.filter(|home| home.machine.is_none());
        let theirs: Content = state.linked(changes::key(source.id, &lack.path))?;
        Ok(home
            .is_some_and(|home| theirs.is_within(&survey::lines(home.root.as_ref(), &lack.path))))
    }
}

/// ACC106, ACC107 and ACC108, as seen from the viewer's checkout. ACC107 comes once the graph is built.
pub fn diagnostics(project: &Project, state: &State, viewer: &Viewer) -> Result<Vec<Diagnostic>> {
    let Some(here) = viewer.checkout_id() else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for conflict in project.conflicts(state, Some(here), Patience::IfReady)? {
        let mut described = coming_conflict::describe(state, &conflict, here)?;
        if let Some(decided) = Decided::on(state, &conflict.id(), &conflict.extent())? {
            described.iter_mut().for_each(|diagnostic| decided.annotate(diagnostic));
        }
        found.extend(described);
    }
    let held = lacking::candidates(state, here)?;
    for (held, lacks) in project.lacking(state, &held)? {
        found.extend(missing_changes::describe(state, held, &lacks)?);
    }
    Ok(found)
}
