//! What the ledger knows of its own time: when it began, and whether the clock has been set back.

use serde::{Deserialize, Serialize};

use super::claims::{Claim, Waiting};
use super::notices::NoticeKind;
use super::workers::WorkerId;
use super::{claims, jobs, notices, workers};
use crate::claims::rules::tasks::Task;
use crate::common::error::Result;
use crate::common::scope;
use crate::common::time::{Period, Time};
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, Record, State};

/// A smaller step back is not noticed. It costs no more than that much of a lease.
const SLACK: Period = Period::seconds(5);

#[derive(Serialize, Deserialize)]
struct Clock {
    born: Time,
    /// Whether an earlier ledger was lost.
    is_successor: bool,
    /// No worker was seen more than [`SLACK`] after this.
    latest: Time,
}

impl Clock {
    const ID: &'static str = "clock";
}

impl Record for Clock {
    const KIND: &'static str = "clock";
    const QUIET: bool = true;

    fn id(&self) -> String {
        Self::ID.to_owned()
    }
}

/// Returns the time of the ledger's first write, which tells one ledger from the next.
pub fn born(state: &State) -> Result<Option<Time>> {
    Ok(state.get::<Clock>(Clock::ID)?.map(|clock| clock.born))
}

/// Checks the clock at the start of a write. `was_used` says whether a ledger was written here
/// before.
pub fn follow(state: &mut State, was_used: &dyn Fn() -> bool) -> Result<()> {
    let now = state.now;
    match state.get::<Clock>(Clock::ID)? {
        None => {
            let is_successor = was_used() && state.events(0, 1)?.is_empty();
            state.put(&Clock { born: now, is_successor, latest: now })
        }
        Some(clock) if now + SLACK < clock.latest => {
            state.put(&Clock { latest: now, ..clock })?;
            set_back(state)?;
            let news = format!("The clock was set back by {}", clock.latest - now);
            state.log(EventKind::Clock, format!("{news}; leases and timeouts count from now"))
        }
        Some(_) => Ok(()),
    }
}

/// Notes that a worker is seen now.
pub fn tick(state: &mut State) -> Result<()> {
    match state.get::<Clock>(Clock::ID)? {
        Some(clock) if clock.latest + SLACK < state.now => {
            state.put(&Clock { latest: state.now, ..clock })
        }
        _ => Ok(()),
    }
}

/// Tells a worker who joins of a lost ledger, for as long as a claim in it could have lasted.
pub fn tell_of_loss(state: &mut State, worker: WorkerId) -> Result<()> {
    let is_recent = |clock: &Clock| state.now < clock.born + state.policy.lease;
    let Some(Clock { born, is_successor: true, .. }) = state.get(Clock::ID)?.filter(is_recent)
    else {
        return Ok(());
    };
    let news = format!(
        "The ledger was gone at {born}, and a new one began. Claim again what you held before"
    );
    notices::tell(state, worker, NoticeKind::Lost, scope::ROOT, news)
}

/// Brings back to now each date that something is counted from. A grant keeps its date: see
/// [`Claim::precedes`].
fn set_back(state: &mut State) -> Result<()> {
    let now = state.now;
    for worker in workers::present(state)? {
        workers::update(state, worker.id, |worker| {
            worker.last_seen = worker.last_seen.min(now);
            worker.assigned_at = worker.assigned_at.min(now);
        })?;
    }
    for claim in state.find::<Claim>(Filter::All)? {
        let (renewed_at, task_since) = (claim.renewed_at.min(now), claim.task_since.min(now));
        state.put(&Claim { renewed_at, task_since, ..claim })?;
    }
    for waiting in state.find::<Waiting>(Filter::All)? {
        state.put(&Waiting { since: waiting.since.min(now), ..waiting })?;
    }
    for task in state.find::<Task>(Filter::All)? {
        if task.started_at > Some(now) {
            state.put(&Task { started_at: Some(now), ..task })?;
        }
    }
    for job in jobs::all(state)?.into_iter().filter(|job| job.child_started_at > now) {
        jobs::update(state, job.number, |job| job.child_started_at = now)?;
    }
    claims::forget_ended_later(state)
}
