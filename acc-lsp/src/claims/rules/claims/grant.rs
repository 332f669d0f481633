//! Whether a request for scopes is granted. It is granted whole or not at all.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::queue::Waiting;
use super::{
    Claim, Held, Mode, Terms, add, covering, held_by, is_sharing, queue, remove, revoke, sort_out,
    touching,
};
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::tasks::ConcurrencyLimit;
use crate::claims::rules::workers;
use crate::claims::rules::workers::Worker;
use crate::common::error::Result;
use crate::common::machine::Process;
use crate::common::scope::Scope;
use crate::common::text;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Record, State};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub scopes: Vec<Scope>,
    pub terms: Terms,
}

impl Request {
    pub fn listed(&self) -> String {
        text::list(self.scopes.iter().map(Scope::to_string))
    }

    pub fn overlaps(&self, scope: &Scope) -> bool {
        self.scopes.iter().any(|own| own.overlaps(scope))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    Refuse,
    Queue,
    TakeOver,
}

#[derive(Debug)]
pub enum Obstacle {
    Held(Vec<Held>),
    /// The scopes are free, and these workers asked first.
    Queue(Vec<Waiting>),
    /// The agents who fill `max_concurrency`.
    Capacity(Vec<String>),
    /// The workers who would wait for each other, starting and ending with the one who asks.
    Deadlock(Vec<String>),
}

#[derive(Debug)]
pub enum Decision {
    Granted { held: Vec<Held>, warnings: Vec<String> },
    Queued { position: usize, obstacle: Obstacle },
    Refused(Obstacle),
}

/// `waiter` is a process that blocks until the answer is yes. Its place in the queue ends with it.
pub fn request(
    state: &mut State,
    request: &Request,
    on_conflict: OnConflict,
    waiter: Option<Process>,
) -> Result<Decision> {
    let line = queue::waiting(state)?;
    let own = line.iter().position(|waiting| waiting.is_same_as(request));
    let ahead = &line[..own.unwrap_or(line.len())];
    let obstacle = match on_conflict {
        OnConflict::TakeOver => capacity(state, &request.terms)?,
        _ => obstacle(state, request, ahead)?,
    };
    let own = own.map(|at| &line[at]);
    match obstacle {
        None => {
            own.map(|own| state.delete(own)).transpose()?;
            grant(state, request)
        }
        Some(obstacle @ (Obstacle::Held(_) | Obstacle::Queue(_)))
            if on_conflict == OnConflict::Queue =>
        {
            queue::join(state, request, waiter, own, ahead, obstacle)
        }
        Some(obstacle) => {
            if let Some(own) = own.filter(|own| waiter.is_some() && own.waiter == waiter) {
                queue::drop_out(state, own)?;
            }
            Ok(Decision::Refused(obstacle))
        }
    }
}

/// What keeps `request` from being granted now, with `ahead` waiting before it.
pub fn obstacle(state: &State, request: &Request, ahead: &[Waiting]) -> Result<Option<Obstacle>> {
    let (held, _) = rivals(state, request)?;
    if !held.is_empty() {
        return Ok(Some(Obstacle::Held(held)));
    }
    let first = queue::with_priority(state, request, ahead)?;
    if !first.is_empty() {
        return Ok(Some(Obstacle::Queue(first)));
    }
    capacity(state, &request.terms)
}

/// The claim that would be granted now. `around` has at least the claims at its path.
fn proposed(state: &State, scope: &Scope, terms: &Terms, around: &[Claim]) -> Result<Claim> {
    let is_shared = terms.automatic
        && around.iter().any(Claim::divides_file)
        && is_sharing(state, &covering(state, &scope.path)?, terms.checkout, terms.worker)?;
    let (scope, terms, now) = (scope.clone(), terms.clone(), state.now);
    let (granted_at, renewed_at, task_since, other_names) = (now, now, now, BTreeSet::new());
    Ok(Claim { scope, terms, granted_at, renewed_at, task_since, is_shared, other_names })
}

/// Other workers' claims that exclude `request`: the live ones and the lapsed ones.
pub fn rivals(state: &State, request: &Request) -> Result<(Vec<Held>, Vec<Claim>)> {
    let terms = &request.terms;
    let mut rivals = BTreeMap::new();
    for scope in request.scopes.iter().filter(|_| terms.mode == Mode::Write) {
        let claims = touching(state, scope)?;
        let proposed = proposed(state, scope, terms, &claims)?;
        let is_own = |claim: &&Claim| {
            claim.terms.worker == terms.worker
                && claim.terms.takes_seat()
                && claim.scope.key() == scope.key()
        };
        let (own, _) = sort_out(state, claims.iter().filter(is_own).cloned().collect())?;
        // What overlaps a claim that is already held was let in with it, such as a child's claim.
        let renewed = own.first().map(|own| &own.claim.terms).filter(|_| !terms.automatic);
        for claim in claims {
            let holder = claim.terms.worker;
            let was_let_in = renewed.is_some_and(|old| claim.terms.guards(old.checkout));
            if holder == terms.worker || was_let_in || !claim.terms.guards(terms.checkout) {
                continue;
            }
            // A child may edit the file that its parent is editing, and so may claim around it.
            let inside_ancestors = (claim.terms.automatic || claim.scope.contains(scope))
                && workers::descends_from(state, terms.worker, holder)?;
            if !inside_ancestors && !claim.gets_along_with(&proposed) {
                rivals.insert(claim.id(), claim);
            }
        }
    }
    sort_out(state, rivals.into_values().collect())
}

fn capacity(state: &State, terms: &Terms) -> Result<Option<Obstacle>> {
    let limit = ConcurrencyLimit::in_force(state)? as usize;
    let worker: Worker = state.linked(terms.worker)?;
    let needs_seat = terms.takes_seat() && worker.counts_as_agent();
    if !needs_seat || workers::seated_count(state)? < limit + usize::from(worker.seats > 0) {
        return Ok(None);
    }
    let busy: Vec<String> = busy(state)?.into_iter().map(|worker| worker.name).collect();
    // A seat counts while its lease lasts; one that has lapsed may have been given to another.
    Ok((busy.len() >= limit && !busy.contains(&worker.name)).then_some(Obstacle::Capacity(busy)))
}

/// The agents who hold a live write claim that they asked for, by name.
pub fn busy(state: &State) -> Result<Vec<Worker>> {
    let mut busy = Vec::new();
    for other in workers::seated(state)? {
        if held_by(state, other.id)?.iter().any(|held| held.claim.terms.takes_seat()) {
            busy.push(other);
        }
    }
    busy.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(busy)
}

/// Writes the claims, ending whatever still stands in their way.
pub fn grant(state: &mut State, request: &Request) -> Result<Decision> {
    let terms = &request.terms;
    let name = workers::name_of(state, terms.worker)?;
    let mut warnings = Vec::new();
    let (taken, lapsed) = rivals(state, request)?;
    for Held { claim, holder, .. } in taken {
        let by = state.cause.worker.clone().unwrap_or_else(|| name.clone());
        revoke(state, &claim, NoticeKind::Lost, &format!("was taken over by `{by}`"))?;
        warnings.push(format!("Took `{}` over from `{}`", claim.scope, holder.name));
    }
    for claim in lapsed {
        let why = format!("lapsed, and `{name}` has claimed {}", request.listed());
        revoke(state, &claim, NoticeKind::Lapsed, &why)?;
        let holder = workers::name_of(state, claim.terms.worker)?;
        warnings.push(format!(
            "The lease of `{holder}` on `{}` had expired; it may have unfinished work there",
            claim.scope
        ));
    }

    warnings.extend(editors_beside(state, request)?);

    let mut claims = Vec::new();
    let mut is_news = false;
    for scope in &request.scopes {
        let around = if terms.automatic { state.at(&scope.path)? } else { Vec::new() };
        let mut claim = proposed(state, scope, terms, &around)?;
        let (own, lapsed) = sort_out(state, Vec::from_iter(state.get::<Claim>(claim.id())?))?;
        lapsed.iter().try_for_each(|old| remove(state, old))?;
        is_news |= own.into_iter().next().is_none_or(|old| carry_over(&mut claim, old.claim));
        add(state, &claim)?;
        claims.push(claim);
    }
    if is_news {
        let verb = match terms.mode {
            Mode::Read => "is reading",
            Mode::Write if terms.automatic => "is editing",
            Mode::Write => "claimed",
        };
        let note = terms.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
        state.log(EventKind::Claimed, format!("`{name}` {verb} {}{note}", request.listed()))?;
    }
    Ok(Decision::Granted { held: sort_out(state, claims)?.0, warnings })
}

/// A warning for each worker who is editing the file of a symbol, and has not claimed which part.
fn editors_beside(state: &State, request: &Request) -> Result<BTreeSet<String>> {
    let (terms, mut warnings) = (&request.terms, BTreeSet::new());
    for scope in request.scopes.iter().filter(|it| it.symbol.is_some() && terms.takes_seat()) {
        for Held { claim, holder, .. } in covering(state, &scope.path)? {
            let is_here = claim.terms.automatic && claim.terms.checkout == terms.checkout;
            if is_here && !claim.is_shared && holder.id != terms.worker {
                let (name, path) = (holder.name, &scope.path);
                warnings.insert(format!(
                    "`{name}` is editing `{path}` in this checkout, and may have changed any part"
                ));
            }
        }
    }
    Ok(warnings)
}

/// Claiming a scope again renews it: its dates stand, and so do a note and task left unsaid.
/// Returns whether anything else changed.
fn carry_over(claim: &mut Claim, old: Claim) -> bool {
    // Asking to read what one holds gives nothing up.
    if (old.terms.mode, claim.terms.mode) == (Mode::Write, Mode::Read) {
        (claim.terms.mode, claim.terms.checkout) = (Mode::Write, old.terms.checkout);
    }
    if old.terms.mode == claim.terms.mode {
        claim.granted_at = old.granted_at;
    }
    if claim.terms.task.is_none() || claim.terms.task == old.terms.task {
        (claim.terms.task, claim.task_since) = (old.terms.task.clone(), old.task_since);
    }
    claim.terms.note = claim.terms.note.take().or_else(|| old.terms.note.clone());
    claim.terms != old.terms
}
