//! The first-come queue for scopes that are held.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::grant::{Decision, Obstacle, Request};
use super::{Claim, grant};
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::workers::WorkerId;
use crate::claims::rules::{notices, workers};
use crate::common::error::Result;
use crate::common::machine::Process;
use crate::common::time::{Period, Time};
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, Record, State};

/// A process that blocks keeps asking, so one on another machine is gone after this long a silence.
const SILENCE: Period = Period::seconds(30);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiting {
    pub ticket: u64,
    pub request: Request,
    pub since: Time,
    /// The process that blocks until this is granted.
    pub waiter: Option<Process>,
}

impl Record for Waiting {
    const KIND: &'static str = "waiting";

    fn id(&self) -> String {
        self.ticket.to_string()
    }

    fn owner(&self) -> Option<String> {
        Some(self.worker().to_string())
    }
}

impl Waiting {
    pub fn worker(&self) -> WorkerId {
        self.request.terms.worker
    }

    pub fn is_same_as(&self, request: &Request) -> bool {
        request.terms.takes_seat()
            && self.worker() == request.terms.worker
            && self.request.scopes == request.scopes
    }

    fn competes_with(&self, request: &Request) -> bool {
        self.worker() != request.terms.worker
            && request.scopes.iter().any(|scope| self.request.overlaps(scope))
    }

    /// Only its own machine can see that it still waits, and so serves it.
    fn blocks_elsewhere(&self) -> bool {
        self.waiter.as_ref().is_some_and(|waiter| waiter.machine.is_some())
    }

    /// A place in the queue lasts as long as its waiter, or else has the lease that it asks for.
    fn is_live(&self, state: &State) -> Result<bool> {
        let worker: workers::Worker = state.linked(self.worker())?;
        if self.blocks_elsewhere() {
            return Ok(state.now <= worker.last_seen.max(self.since) + SILENCE);
        }
        let is_leased =
            || self.request.terms.expiry(state, &worker, self.since, state.now).is_some();
        Ok(self
            .waiter
            .as_ref()
            .and_then(|waiter| state.is_running(waiter))
            .unwrap_or_else(is_leased))
    }
}

/// The live queue, first come first.
pub fn waiting(state: &State) -> Result<Vec<Waiting>> {
    let mut line = Vec::new();
    for waiting in state.find::<Waiting>(Filter::All)? {
        if waiting.is_live(state)? {
            line.push(waiting);
        }
    }
    line.sort_by_key(|waiting| waiting.ticket);
    Ok(line)
}

/// Returns those in `ahead` who must be served before `request`. One who is itself waiting for the
/// asker is not among them, or neither would ever be served.
pub fn with_priority(state: &State, request: &Request, ahead: &[Waiting]) -> Result<Vec<Waiting>> {
    let mut first = Vec::new();
    let rivals = ahead.iter().filter(|other| other.competes_with(request));
    for other in rivals.filter(|_| request.terms.takes_seat()) {
        let asker = request.terms.worker;
        let mut waits_for_asker = false;
        // The asker may be a child at work inside the claim that `other` waits for.
        for member in
            workers::ancestors(state, &state.linked(asker)?)?.iter().map(|up| up.id).chain([asker])
        {
            waits_for_asker |= chain(state, vec![other.worker()], member, true)?.is_some();
        }
        if !waits_for_asker {
            first.push(other.clone());
        }
    }
    Ok(first)
}

/// A chain of workers from one of `starts` to `goal`, each waiting for the next: for its claim,
/// or with `in_line` also for its turn.
fn chain(
    state: &State,
    starts: Vec<WorkerId>,
    goal: WorkerId,
    in_line: bool,
) -> Result<Option<Vec<WorkerId>>> {
    let line = waiting(state)?;
    let mut came_from: BTreeMap<WorkerId, Option<WorkerId>> =
        starts.iter().map(|start| (*start, None)).collect();
    let mut frontier = starts;
    while let Some(worker) = frontier.pop() {
        if worker == goal {
            let mut path: Vec<_> = std::iter::successors(Some(goal), |id| came_from[id]).collect();
            path.reverse();
            return Ok(Some(path));
        }
        for (at, entry) in line.iter().enumerate().filter(|(_, entry)| entry.worker() == worker) {
            let holders =
                grant::rivals(state, &entry.request)?.0.into_iter().map(|held| held.holder.id);
            let earlier =
                line[..at].iter().filter(|other| in_line && other.competes_with(&entry.request));
            for next in holders.chain(earlier.map(Waiting::worker)) {
                came_from.entry(next).or_insert_with(|| {
                    frontier.push(next);
                    Some(worker)
                });
            }
        }
    }
    Ok(None)
}

/// The workers who wait for each other if `request` waits, from its own worker and back.
fn deadlock(state: &State, request: &Request) -> Result<Option<Vec<String>>> {
    let asker = request.terms.worker;
    if state.count::<Claim>(Filter::Owner(&asker.to_string()))? == 0 {
        return Ok(None);
    }
    let holders = grant::rivals(state, request)?.0.iter().map(|held| held.holder.id).collect();
    let names = |path: Vec<WorkerId>| {
        [asker].into_iter().chain(path).map(|id| workers::name_of(state, id)).collect()
    };
    chain(state, holders, asker, false)?.map(names).transpose()
}

/// Puts `request` in line, or keeps the place it has, unless the wait could never end.
pub fn join(
    state: &mut State,
    request: &Request,
    waiter: Option<Process>,
    own: Option<&Waiting>,
    ahead: &[Waiting],
    obstacle: Obstacle,
) -> Result<Decision> {
    let asker = request.terms.worker;
    if let Some(cycle) = deadlock(state, request)? {
        own.map(|own| drop_out(state, own)).transpose()?;
        return Ok(Decision::Refused(Obstacle::Deadlock(cycle)));
    }
    if own.is_none() {
        let ticket = state.unique_id::<Waiting>()?;
        state.put(&Waiting { ticket, request: request.clone(), since: state.now, waiter })?;
        let name = workers::name_of(state, asker)?;
        state.log(EventKind::Queued, format!("`{name}` queued for {}", request.listed()))?;
    }
    let position = 1 + ahead.iter().filter(|other| other.competes_with(request)).count();
    Ok(Decision::Queued { position, obstacle })
}

pub fn drop_out(state: &mut State, waiting: &Waiting) -> Result<()> {
    state.delete(waiting)?;
    let name = workers::name_of(state, waiting.worker())?;
    state.log(
        EventKind::Unqueued,
        format!("`{name}` no longer waits for {}", waiting.request.listed()),
    )
}

/// Serves everyone whose turn has come, and drops those who have gone away.
pub fn settle(state: &mut State) -> Result<()> {
    let mut line: Vec<Waiting> = state.find(Filter::All)?;
    line.sort_by_key(|waiting| waiting.ticket);
    let mut ahead = Vec::new();
    for waiting in line {
        let scopes = waiting.request.listed();
        let (kind, news) = if !waiting.is_live(state)? {
            drop_out(state, &waiting)?;
            (NoticeKind::Lapsed, format!("Your place in the queue for {scopes} lapsed"))
        } else if !waiting.blocks_elsewhere()
            && grant::obstacle(state, &waiting.request, &ahead)?.is_none()
        {
            state.delete(&waiting)?;
            let mut news = format!("Your queued claim on {scopes} was granted");
            if let Decision::Granted { warnings, .. } = grant::grant(state, &waiting.request)? {
                news.extend(warnings.iter().map(|warning| format!(". {warning}")));
            }
            (NoticeKind::Granted, news)
        } else {
            ahead.push(waiting);
            continue;
        };
        if waiting.waiter.is_none() || kind == NoticeKind::Granted {
            notices::tell(state, waiting.worker(), kind, &waiting.request.scopes[0], news)?;
        }
    }
    // A grant can close a cycle among waits that were sound when they began.
    if state.changed && break_deadlock(state, &ahead)? { settle(state) } else { Ok(()) }
}

/// Drops the latest wait that can never end. Returns whether there was one.
fn break_deadlock(state: &mut State, line: &[Waiting]) -> Result<bool> {
    for waiting in line.iter().rev() {
        let Some(cycle) = deadlock(state, &waiting.request)? else { continue };
        drop_out(state, waiting)?;
        // A process that blocks is refused when it next asks.
        if waiting.waiter.is_none() {
            let (scopes, cycle) = (waiting.request.listed(), cycle.join("` waits for `"));
            let news = format!("Your wait for {scopes} was ended, as it would deadlock: `{cycle}`");
            let scope = &waiting.request.scopes[0];
            notices::tell(state, waiting.worker(), NoticeKind::Lost, scope, news)?;
        }
        return Ok(true);
    }
    Ok(false)
}

/// Each machine looks after the leases that lapse ahead of its own workers.
pub fn is_anyone_waiting_here(state: &State) -> Result<bool> {
    for waiting in waiting(state)? {
        if state.linked::<workers::Worker>(waiting.worker())?.machine.is_none() {
            return Ok(true);
        }
    }
    Ok(false)
}
