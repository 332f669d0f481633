//! Keeps forecasts between checkouts, so that each is worked out once for each state of its sides.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use acc_analyzers::{Files, Index, Need, Outlines};
use parking_lot::Mutex;

use super::rules::conflict::Conflict;
use super::rules::forecast::lacking::Lack;
use super::rules::forecast::{breaks, collisions, lacking};
use super::rules::{describe, edit_in_claim, missing_changes};
use crate::changes::landed::Landed;
use crate::changes::rules::changes;
use crate::changes::rules::changes::{BaseChanges, Content, SummaryVersion};
use crate::changes::rules::side::{Side, active};
use crate::changes::scan;
use crate::claims::call::Viewer;
use crate::claims::rules::checkouts;
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::claims::Held;
use crate::common::diagnostics::Diagnostic;
use crate::common::error::Result;
use crate::common::time::Time;
use crate::graph::indexer;
use crate::graph::indexer::IndexGuard;
use crate::graph::rules::graph::Graph;
use crate::ledger::rules::records::State;
use crate::project::Project;

#[derive(Default)]
pub struct Forecasts {
    sides: Mutex<BTreeMap<CheckoutId, CachedSide>>,
    pairs: Mutex<BTreeMap<[CheckoutId; 2], Pair>>,
    outlines: Outlines,
    landed: Landed,
}

/// A side, with the summary version that it was loaded at.
type CachedSide = (Option<Time>, Arc<Side>);

struct Pair {
    summary_versions: [Time; 2],
    /// Whether the graph was there, or was not needed.
    is_complete: bool,
    conflicts: Vec<Conflict>,
}

/// When ACC107 may wait for the graph to be built.
#[derive(Clone, Copy, PartialEq)]
pub enum GraphWait {
    Wait,
    /// Only if one side uses a name that the other changed. A hook would pay for it on every edit.
    IfLikely,
    /// Never: an editor shows what it can meanwhile.
    IfReady,
}

/// This checkout, from which the analyzers read the files that neither side has changed.
struct UnchangedFiles<'a> {
    project: &'a Project,
    own: acc_analyzers::Side<'a>,
    graph_wait: GraphWait,
    graph: OnceCell<IndexGuard<'a, Graph>>,
}

impl acc_analyzers::LocalCheckout for UnchangedFiles<'_> {
    fn index(&self, need: Need) -> Option<&Index> {
        let may_wait = matches!(
            (self.graph_wait, need),
            (GraphWait::Wait, _) | (GraphWait::IfLikely, Need::Likely)
        );
        let is_at_hand = may_wait || indexer::graph_revision(self.project) > 0;
        is_at_hand.then(|| &self.graph.get_or_init(|| indexer::graph(self.project)).index)
    }

    fn files(&self) -> &dyn Files {
        self.project
    }

    fn own(&self) -> &acc_analyzers::Side<'_> {
        &self.own
    }

    fn outlines(&self) -> &Outlines {
        &self.project.cache::<Forecasts>().outlines
    }
}

/// Returns the conflicts between active checkouts: all of them, or those that `party` is in.
pub fn conflicts(
    project: &Project,
    state: &State,
    party: Option<CheckoutId>,
    graph_wait: GraphWait,
) -> Result<Vec<Conflict>> {
    let mut active = active(state)?;
    active.retain(|(checkout, _)| !checkout.is_parked());
    let is_active = |id: &CheckoutId| active.iter().any(|(checkout, _)| checkout.id == *id);
    project.cache::<Forecasts>().sides.lock().retain(|id, _| is_active(id) || party == Some(*id));
    project.cache::<Forecasts>().pairs.lock().retain(|ids, _| ids.iter().all(is_active));

    let mut found = Vec::new();
    for (at, (a, first)) in active.iter().enumerate() {
        for (b, second) in &active[at + 1..] {
            if party.is_none_or(|party| party == a.id || party == b.id) {
                found.extend(between(project, state, [first, second], graph_wait)?);
            }
        }
    }
    Ok(found)
}

fn between(
    project: &Project,
    state: &State,
    summary_versions: [&SummaryVersion; 2],
    graph_wait: GraphWait,
) -> Result<Vec<Conflict>> {
    let (ids, summary_versions) =
        (summary_versions.map(|it| it.checkout), summary_versions.map(|it| it.at));
    let will_do = |known: &&Pair| {
        known.summary_versions == summary_versions
            && (known.is_complete
                || (graph_wait == GraphWait::IfReady && indexer::graph_revision(project) == 0))
    };
    if let Some(known) = project.cache::<Forecasts>().pairs.lock().get(&ids).filter(will_do) {
        return Ok(known.conflicts.clone());
    }
    let (a, b) = (side(project, state, ids[0])?, side(project, state, ids[1])?);
    let mut pair = Pair {
        summary_versions,
        is_complete: true,
        conflicts: collisions::between(state, &a, &b)?,
    };
    for (changer, user) in
        [(&a, &b), (&b, &a)].into_iter().filter(|(changer, _)| changer.may_break())
    {
        let own = checkouts::named(state, &project.location.tree.name)?;
        let own = own.map(|own| side(project, state, own.id)).transpose()?;
        let own =
            own.as_ref().map(|own| own.revisions(state, None)).transpose()?.unwrap_or_default();
        let unchanged = UnchangedFiles { project, own, graph_wait, graph: OnceCell::new() };
        let (changes, uses) =
            (changer.revisions(state, Some(user))?, user.revisions(state, Some(changer))?);
        let found = acc_analyzers::breaks(&changes, &uses, &unchanged);
        pair.is_complete &= found.complete;
        pair.conflicts
            .extend(found.breaks.into_iter().map(|found| breaks::conflict(changer, user, found)));
    }
    let conflicts = pair.conflicts.clone();
    project.cache::<Forecasts>().pairs.lock().insert(ids, pair);
    Ok(conflicts)
}

fn side(project: &Project, state: &State, checkout: CheckoutId) -> Result<Arc<Side>> {
    let summary_version =
        state.get::<SummaryVersion>(checkout)?.map(|summary_version| summary_version.at);
    let known = project.cache::<Forecasts>().sides.lock().get(&checkout).cloned();
    if let Some((_, side)) = known.as_ref().filter(|(at, _)| *at == summary_version) {
        return Ok(side.clone());
    }
    let side = Arc::new(Side::load(state, checkout, known.as_ref().map(|(_, side)| &**side))?);
    project.cache::<Forecasts>().sides.lock().insert(checkout, (summary_version, side.clone()));
    Ok(side)
}

/// Returns for each of these claims that was asked for what its checkout lacks within it.
pub fn lacking<'a>(
    project: &Project,
    state: &State,
    claims: &'a [Held],
) -> Result<Vec<(&'a Held, Vec<Lack>)>> {
    let active: Vec<Checkout> = active(state)?.into_iter().map(|(checkout, _)| checkout).collect();
    let mut found = Vec::new();
    for held in claims.iter().filter(|held| !held.claim.terms.automatic) {
        if let Some(home) = held.claim.terms.checkout {
            let mut lacks = lacking::within(state, held, &*side(project, state, home)?, &active)?;
            let scope = &held.claim.scope;
            if scope.symbol.is_some() && lacks.iter().any(|lack| lack.source.is_none()) {
                let spans = state.linked::<BaseChanges>(home)?.spans;
                if !spans
                    .iter()
                    .any(|span| project.cache::<Forecasts>().landed.touches(project, span, scope))
                {
                    lacks.retain(|lack| lack.source.is_some());
                }
            }
            let mut lacked = Vec::new();
            for lack in lacks {
                lacked.extend((!has_fetched(project, state, home, &lack)?).then_some(lack));
            }
            found.push((held, lacked));
        }
    }
    Ok(found)
}

/// Returns whether `home` has another machine's change after all. One that is switched off cannot
/// say that its work has landed.
fn has_fetched(_project: &Project, state: &State, home: CheckoutId, lack: &Lack) -> Result<bool> {
    let Some(source) = lack.source.as_ref().filter(|it| it.machine.is_some()) else {
        return Ok(false);
    };
    let home = state.get::<Checkout>(home)?.filter(|home| home.machine.is_none());
    let theirs: Content = state.linked(changes::key(source.id, &lack.path))?;
    Ok(home.is_some_and(|home| theirs.is_within(&scan::lines(home.root.as_ref(), &lack.path))))
}

/// Returns the conflicts and ACC108 as the viewer sees them. ACC107 comes once the graph is built.
pub fn diagnostics(project: &Project, state: &State, viewer: &Viewer) -> Result<Vec<Diagnostic>> {
    let (here, me) = (viewer.checkout_id(), viewer.worker_id());
    let mut seen = edit_in_claim::conflicts(state, |it| {
        Ok(me == Some(it.holder) || here.is_some_and(|here| it.concerns(here)))
    })?;
    if here.is_some() {
        seen.extend(conflicts(project, state, here, GraphWait::IfReady)?);
    }
    let mut found = Vec::new();
    for conflict in &seen {
        found.extend(describe::diagnostics(state, conflict, here, me)?);
    }
    let Some(here) = here else { return Ok(found) };
    let held = lacking::candidates(state, here)?;
    for (held, lacks) in lacking(project, state, &held)? {
        found.extend(missing_changes::describe(state, held, &lacks)?);
    }
    Ok(found)
}
