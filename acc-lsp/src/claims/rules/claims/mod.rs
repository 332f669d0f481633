//! Leases on scopes.

mod ended;
mod grant;
mod queue;
mod release;
mod rename;
#[cfg(test)]
pub mod tests;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::ended::{forget_ended_later, forget_long_ended, formerly_against};
pub use self::grant::{Decision, Obstacle, OnConflict, Request, busy, request, rivals};
pub use self::queue::{Waiting, is_anyone_waiting_here, settle, waiting};
pub use self::release::{
    end_automatic, force_release, leave_queue, release, release_all, release_task, renew,
};
pub use self::rename::{ClaimedPath, follow_rename};
use super::checkouts::CheckoutId;
use super::notices::NoticeKind;
use super::workers::{Worker, WorkerId};
use super::{notices, workers};
use crate::common::error::Result;
use crate::common::machine::Process;
use crate::common::scope;
use crate::common::scope::Scope;
use crate::common::time::{Period, Time};
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, Record, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Write,
    Read,
}

/// Everything about a claim but its scope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub worker: WorkerId,
    pub mode: Mode,
    pub lease: Period,
    pub note: Option<String>,
    pub task: Option<String>,
    /// Where the work happens. Unknown for a claim made for a worker that has not shown up yet.
    pub checkout: Option<CheckoutId>,
    /// Taken by an edit rather than asked for. It guards its own checkout only.
    pub automatic: bool,
    /// The claim ends with this process.
    pub process: Option<Process>,
}

impl Terms {
    /// Returns the terms of the claim that an edit takes.
    pub fn automatic(
        state: &State,
        worker: WorkerId,
        checkout: CheckoutId,
        process: Option<Process>,
    ) -> Self {
        let (mode, lease, checkout) = (Mode::Write, state.policy.lease, Some(checkout));
        Self { worker, mode, lease, note: None, task: None, checkout, automatic: true, process }
    }

    fn takes_seat(&self) -> bool {
        self.mode == Mode::Write && !self.automatic
    }

    /// Whether this excludes other workers who write in `checkout`.
    pub fn guards(&self, checkout: Option<CheckoutId>) -> bool {
        self.mode == Mode::Write && (!self.automatic || self.checkout == checkout)
    }

    /// Whether only activity renews it. An agent's process may stand idle for days, while a
    /// person's automatic claim is on unsaved text.
    fn needs_activity(&self, holder: &Worker) -> bool {
        self.automatic && !holder.person
    }

    /// Whether it cannot lapse, because a process of its holder runs.
    fn is_kept_alive(&self, state: &State, holder: &Worker) -> bool {
        !self.needs_activity(holder) && holder.is_running(state)
    }

    /// When a lease that began at `since` runs out, unless its holder is seen again.
    pub fn due(&self, holder: &Worker, since: Time) -> Time {
        let idle_since = holder.idle_since.filter(|_| self.needs_activity(holder));
        since.max(idle_since.map_or(holder.last_seen, |at| at.min(holder.last_seen))) + self.lease
    }

    /// When a lease that began at `since` runs out, or `None` if it had by `at`.
    fn expiry(&self, state: &State, holder: &Worker, since: Time, at: Time) -> Option<Time> {
        if self.process.as_ref().is_some_and(|process| state.has_ended(process)) {
            return None;
        }
        let expiry = self.due(holder, since);
        if at < expiry {
            Some(expiry)
        } else {
            self.is_kept_alive(state, holder).then(|| at + self.lease)
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub scope: Scope,
    pub terms: Terms,
    pub granted_at: Time,
    pub renewed_at: Time,
    /// When the holder started on `terms.task`.
    pub task_since: Time,
    /// For an automatic claim: whether its holder has held a symbol of the file. That outlasts the
    /// symbol's claim, or two workers who shared the file would then lock each other out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_shared: bool,
    /// The paths that a rename has led to from this one, or from which it led here.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub other_names: BTreeSet<String>,
}

impl Claim {
    /// Whether it was granted before something dated `at`. While the clock stands before the grant,
    /// having been set back, dates cannot clear anything.
    pub fn precedes(&self, at: Time, now: Time) -> bool {
        self.granted_at < at || now < self.granted_at
    }

    /// Whether edits to its file are told apart by their lines.
    pub fn divides_file(&self) -> bool {
        self.is_shared || self.scope.symbol.is_some()
    }

    /// Whether two write claims that overlap can both be held all the same. An automatic claim is
    /// on a whole file only because nobody has looked at which part is being edited.
    fn gets_along_with(&self, other: &Self) -> bool {
        let yields = |own: &Self, other: &Self| own.terms.automatic && other.divides_file();
        yields(self, other) || yields(other, self)
    }
}

impl Record for Claim {
    const KIND: &'static str = "claim";

    /// A worker has one claim that it asked for on a scope, and an automatic one per checkout and
    /// process.
    fn id(&self) -> String {
        let only_in = self.terms.checkout.filter(|_| self.terms.automatic).unwrap_or(0);
        let process = self.terms.process.as_ref().map_or(0, |process| process.pid);
        format!("{}:{only_in}:{process}:{}", self.terms.worker, self.scope.key())
    }

    fn place(&self) -> Option<&str> {
        Some(&self.scope.path)
    }

    fn owner(&self) -> Option<String> {
        Some(self.terms.worker.to_string())
    }
}

/// A claim whose lease has not run out.
#[derive(Clone, Debug)]
pub struct Held {
    pub claim: Claim,
    pub holder: Worker,
    pub expires_at: Time,
    /// Whether it outlasts `expires_at` for as long as a process of its holder runs.
    pub is_kept_alive: bool,
}

impl Held {
    /// How long it lasts: "28m left", or what it waits for if no clock runs.
    pub fn term(&self, now: Time) -> String {
        match (self.is_kept_alive, self.holder.person, self.claim.terms.automatic) {
            (false, _, true) if self.expires_at <= now => "idle, not committed".to_owned(),
            (false, ..) => format!("{} left", self.expires_at - now),
            (true, _, true) => "until saved or closed".to_owned(),
            (true, true, _) => "while the editor is open".to_owned(),
            (true, false, _) => "while the agent runs".to_owned(),
        }
    }

    /// "`src/auth` is claimed by `ada` (rewriting login; 28m left)".
    pub fn describe(&self, now: Time) -> String {
        let terms = &self.claim.terms;
        let note = terms.note.as_ref().map(|note| format!("{note}; ")).unwrap_or_default();
        let verb = if terms.automatic { "being edited" } else { "claimed" };
        let (scope, holder, term) = (&self.claim.scope, &self.holder.name, self.term(now));
        format!("`{scope}` is {verb} by `{holder}` ({note}{term})")
    }
}

/// Separates live claims, sorted by scope and holder, from lapsed ones.
pub fn sort_out(state: &State, claims: Vec<Claim>) -> Result<(Vec<Held>, Vec<Claim>)> {
    let (mut held, mut lapsed) = (Vec::<Held>::new(), Vec::new());
    for claim in claims {
        let holder = match held.last() {
            Some(last) if last.holder.id == claim.terms.worker => last.holder.clone(),
            _ => state.linked(claim.terms.worker)?,
        };
        match claim.terms.expiry(state, &holder, claim.renewed_at, state.now) {
            Some(expires_at) => {
                let is_kept_alive = claim.terms.is_kept_alive(state, &holder);
                held.push(Held { claim, holder, expires_at, is_kept_alive });
            }
            None => lapsed.push(claim),
        }
    }
    held.sort_by(|a, b| (&a.claim.scope, &a.holder.name).cmp(&(&b.claim.scope, &b.holder.name)));
    Ok((held, lapsed))
}

pub fn lapsed(state: &State, among: Vec<Claim>) -> Result<Vec<Claim>> {
    Ok(sort_out(state, among)?.1)
}

pub fn all(state: &State) -> Result<Vec<Held>> {
    Ok(sort_out(state, state.find(Filter::All)?)?.0)
}

/// The live claims that were made for a task.
pub fn for_tasks(state: &State) -> Result<Vec<Held>> {
    let mut held = Vec::new();
    for worker in workers::present(state)?.iter().filter(|worker| worker.has_named_tasks) {
        held.extend(held_by(state, worker.id)?);
    }
    held.retain(|held| held.claim.terms.task.is_some());
    Ok(held)
}

/// The live claims at or above any of `places`, in any letter case.
pub fn above_any<'a>(state: &State, places: impl Iterator<Item = &'a str>) -> Result<Vec<Held>> {
    let mut claims = Vec::new();
    for place in BTreeSet::from_iter(places.flat_map(scope::ancestors).map(str::to_lowercase)) {
        claims.extend(state.at::<Claim>(&place)?);
    }
    Ok(sort_out(state, claims)?.0)
}

/// The claim with this id, if it is live.
pub fn by_id(state: &State, id: &str) -> Result<Option<Held>> {
    Ok(sort_out(state, state.find(Filter::Id(id))?)?.0.pop())
}

pub fn held_by(state: &State, worker: WorkerId) -> Result<Vec<Held>> {
    Ok(sort_out(state, state.owned_by(worker)?)?.0)
}

/// Live claims that cover `path` or a symbol in it, outermost first.
pub fn covering(state: &State, path: &str) -> Result<Vec<Held>> {
    let mut claims: Vec<Claim> = state.above(path)?;
    claims.retain(|claim| claim.scope.covers(path));
    Ok(sort_out(state, claims)?.0)
}

pub fn overlapping(state: &State, scope: &Scope) -> Result<Vec<Held>> {
    Ok(sort_out(state, touching(state, scope)?)?.0)
}

/// Who has a live claim that overlaps one of `scopes` and `counts`. One may come twice.
pub fn holders(
    state: &State,
    scopes: &[Scope],
    counts: impl Fn(&Terms) -> bool,
) -> Result<Vec<WorkerId>> {
    let mut found = Vec::new();
    for scope in scopes {
        let terms = overlapping(state, scope)?.into_iter().map(|held| held.claim.terms);
        found.extend(terms.filter(&counts).map(|terms| terms.worker));
    }
    Ok(found)
}

/// Claims that overlap `scope`, lapsed or not.
fn touching(state: &State, scope: &Scope) -> Result<Vec<Claim>> {
    let mut claims: Vec<Claim> = state.around(&scope.path)?;
    claims.retain(|claim| claim.scope.overlaps(scope));
    Ok(claims)
}

/// Whether `worker` shares a file, whose claims are `held`, with others in `checkout`.
fn is_sharing(
    state: &State,
    held: &[Held],
    checkout: Option<CheckoutId>,
    worker: WorkerId,
) -> Result<bool> {
    for Held { claim, holder, .. } in held {
        let is_own = match claim.terms.automatic {
            true => claim.is_shared && holder.id == worker,
            false => claim.divides_file() && workers::descends_from(state, worker, holder.id)?,
        };
        if is_own && claim.terms.guards(checkout) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The write claims that a change to `path` in `checkout` may go against.
///
/// A worker may write inside its own claim and its ancestors'. Where a holder's descendant has
/// claimed the path too, the inner claim speaks for both.
pub fn against(
    state: &State,
    path: &str,
    checkout: Option<CheckoutId>,
    writer: Option<WorkerId>,
) -> Result<Vec<Held>> {
    against_where(state, path, checkout, writer, |_| true)
}

/// Returns the claims against a change that touches only the symbols that `is_touched` picks.
pub fn against_where(
    state: &State,
    path: &str,
    checkout: Option<CheckoutId>,
    writer: Option<WorkerId>,
    is_touched: impl Fn(&Scope) -> bool,
) -> Result<Vec<Held>> {
    let mut guards = covering(state, path)?;
    let shares = writer.map_or(Ok(false), |writer| is_sharing(state, &guards, checkout, writer))?;
    guards.retain(|Held { claim, .. }| {
        claim.terms.guards(checkout)
            && !(claim.terms.automatic && (shares || claim.is_shared))
            && (claim.scope.symbol.is_none() || is_touched(&claim.scope))
    });
    let asked = guards.iter().filter(|held| !held.claim.terms.automatic);
    let holders: Vec<WorkerId> = asked.map(|held| held.holder.id).collect();
    let mut found = Vec::<Held>::new();
    'claims: for held in guards {
        let inner = holders.iter().copied().filter(|id| *id != held.holder.id);
        for id in inner.chain(writer) {
            if workers::descends_from(state, id, held.holder.id)? {
                continue 'claims;
            }
        }
        let speaks_for_it = |other: &Held| {
            other.holder.id == held.holder.id
                && (held.claim.scope.symbol.is_none()
                    || (other.claim.scope.contains(&held.claim.scope)
                        && !other.claim.terms.automatic))
        };
        if !found.iter().any(speaks_for_it) {
            found.push(held);
        }
    }
    Ok(found)
}

/// A write claim of `worker` or a descendant, and an unrelated worker's that excludes it. Only a
/// change of parent can bring that about.
pub fn stranded(state: &State, worker: WorkerId) -> Result<Option<(Held, Held)>> {
    for own in all(state)? {
        let (terms, id) = (&own.claim.terms, own.holder.id);
        if !workers::descends_from(state, id, worker)? {
            continue;
        }
        for other in overlapping(state, &own.claim.scope)? {
            let theirs = &other.claim.terms;
            if terms.guards(theirs.checkout)
                && theirs.guards(terms.checkout)
                && !own.claim.gets_along_with(&other.claim)
                && !workers::descends_from(state, id, theirs.worker)?
                && !workers::descends_from(state, theirs.worker, id)?
            {
                return Ok(Some((own, other)));
            }
        }
    }
    Ok(None)
}

/// The only way into the ledger for a claim, so that its holder's counts stay right.
fn add(state: &mut State, claim: &Claim) -> Result<()> {
    let had_seat = state.get::<Claim>(claim.id())?.is_some_and(|old| old.terms.takes_seat());
    let lease = claim.terms.lease;
    workers::update(state, claim.terms.worker, |holder| {
        holder.seats = holder.seats + u32::from(claim.terms.takes_seat()) - u32::from(had_seat);
        holder.shortest_lease = Some(holder.shortest_lease.map_or(lease, |old| old.min(lease)));
        holder.has_named_tasks |= claim.terms.task.is_some();
    })?;
    state.put(claim)
}

/// The only way out.
fn remove(state: &mut State, claim: &Claim) -> Result<()> {
    if claim.terms.takes_seat() {
        ended::remember(state, claim)?;
        workers::update(state, claim.terms.worker, |holder| holder.seats -= 1)?;
    }
    state.delete_by_id::<ClaimedPath>(&claim.id())?;
    state.delete(claim)
}

/// Ends a claim against its holder's will, and tells the holder `why`.
pub fn revoke(state: &mut State, claim: &Claim, kind: NoticeKind, why: &str) -> Result<()> {
    remove(state, claim)?;
    let (scope, holder) = (&claim.scope, claim.terms.worker);
    // A claim that ends with its process has nobody left to tell.
    if !claim.terms.process.as_ref().is_some_and(|process| state.has_ended(process)) {
        notices::tell(state, holder, kind, scope, format!("Your claim on `{scope}` {why}"))?;
    }
    let name = workers::name_of(state, holder)?;
    let event = if kind == NoticeKind::Lapsed { EventKind::Lapsed } else { EventKind::Revoked };
    state.log(event, format!("The claim of `{name}` on `{scope}` {why}"))
}

/// Ends what `holder` had let lapse by `at`, so that coming back does not revive it unannounced.
/// An agent that still runs does get back the files that it was editing, if nobody has taken them.
pub fn end_lapsed(state: &mut State, holder: &Worker, at: Time) -> Result<()> {
    let mut shortest: Option<Period> = None;
    for claim in state.owned_by::<Claim>(holder.id)? {
        let lease = claim.terms.lease;
        let resumes = claim.terms.process.as_ref().is_some_and(|it| !state.has_ended(it));
        if resumes || claim.terms.expiry(state, holder, claim.renewed_at, at).is_some() {
            shortest = Some(shortest.map_or(lease, |other| other.min(lease)));
        } else {
            let why = format!("lapsed after {lease} without activity");
            revoke(state, &claim, NoticeKind::Lapsed, &why)?;
        }
    }
    workers::update(state, holder.id, |holder| holder.shortest_lease = shortest).map(drop)
}

/// Gives a checkout to the claims that were made for `worker` before it had one.
pub fn adopt(state: &mut State, worker: WorkerId, checkout: CheckoutId) -> Result<()> {
    for mut claim in state.owned_by::<Claim>(worker)? {
        if claim.terms.checkout.is_none() {
            claim.terms.checkout = Some(checkout);
            state.put(&claim)?;
        }
    }
    Ok(())
}
