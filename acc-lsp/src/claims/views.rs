//! Claims, workers and the queue as results show them.

use serde::{Deserialize, Serialize};

use super::rules::checkouts::{Checkout, CheckoutId};
use super::rules::claims::{Held, Mode, Waiting};
use super::rules::workers;
use super::rules::workers::Worker;
use crate::common::error::Result;
use crate::ledger::rules::records::State;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClaimView {
    pub scope: String,
    /// The scope without its symbol.
    pub path: String,
    pub symbol: Option<String>,
    pub worker: String,
    pub mode: Mode,
    pub note: Option<String>,
    pub task: Option<String>,
    pub automatic: bool,
    /// The root of the checkout that it was made from.
    pub checkout: Option<String>,
    pub branch: Option<String>,
    pub granted_at: String,
    pub expires_at: String,
    pub seconds_left: u64,
    /// Whether it outlasts `expires_at` for as long as its holder's process runs.
    #[serde(default)]
    pub kept_alive: bool,
    /// The time left, for a narrow column: `1h 30m`, or `while running`.
    #[serde(default)]
    pub time_left: String,
    /// The time left, for a sentence: `1h 30m left`, or what it waits for.
    #[serde(default)]
    pub term: String,
}

impl ClaimView {
    pub fn of(state: &State, held: &Held) -> Result<Self> {
        let terms = &held.claim.terms;
        let (checkout, branch) = checkout_and_branch(state, terms.checkout)?;
        let left = held.expires_at - state.now;
        Ok(Self {
            scope: held.claim.scope.to_string(),
            path: held.claim.scope.path.clone(),
            symbol: held.claim.scope.symbol.clone(),
            worker: held.holder.name.clone(),
            mode: terms.mode,
            note: terms.note.clone(),
            task: terms.task.clone(),
            automatic: terms.automatic,
            checkout,
            branch,
            granted_at: held.claim.granted_at.to_string(),
            expires_at: held.expires_at.to_string(),
            seconds_left: left.as_seconds(),
            kept_alive: held.is_kept_alive,
            time_left: if held.is_kept_alive { "while running".into() } else { left.to_string() },
            term: held.term(state.now),
        })
    }

    pub fn all(state: &State, held: &[Held]) -> Result<Vec<Self>> {
        held.iter().map(|held| Self::of(state, held)).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WaitingView {
    pub worker: String,
    pub scopes: Vec<String>,
    /// The scopes without their symbols.
    pub paths: Vec<String>,
    pub note: Option<String>,
    pub since: String,
}

impl WaitingView {
    pub fn all<'a>(
        state: &State,
        line: impl IntoIterator<Item = &'a Waiting>,
    ) -> Result<Vec<Self>> {
        let view = |waiting: &Waiting| {
            Ok(Self {
                worker: workers::name_of(state, waiting.worker())?,
                scopes: waiting.request.scopes.iter().map(ToString::to_string).collect(),
                paths: waiting.request.scopes.iter().map(|scope| scope.path.clone()).collect(),
                note: waiting.request.terms.note.clone(),
                since: waiting.since.to_string(),
            })
        };
        line.into_iter().map(view).collect()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkerView {
    pub name: String,
    pub person: bool,
    pub coordinator: bool,
    pub parent: Option<String>,
    pub role: Option<String>,
    pub checkout: Option<String>,
    pub branch: Option<String>,
    /// Whether a process of its is known to run.
    pub running: bool,
    /// The machine of a worker in another clone, whose name then ends in `@` and this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    pub last_seen: String,
}

impl WorkerView {
    pub fn of(state: &State, worker: &Worker) -> Result<Self> {
        let (checkout, branch) = checkout_and_branch(state, worker.checkout)?;
        Ok(Self {
            name: worker.name.clone(),
            person: worker.person,
            coordinator: worker.coordinator,
            parent: worker.parent.map(|id| workers::name_of(state, id)).transpose()?,
            role: worker.role.clone(),
            checkout,
            branch,
            machine: worker.machine.as_ref().map(|machine| machine.name.clone()),
            running: worker.is_running(state),
            last_seen: worker.last_seen.to_string(),
        })
    }
}

/// A checkout's root and branch.
fn checkout_and_branch(
    state: &State,
    id: Option<CheckoutId>,
) -> Result<(Option<String>, Option<String>)> {
    let checkout = id.map(|id| state.get::<Checkout>(id)).transpose()?.flatten();
    Ok(checkout.map_or((None, None), |checkout| (Some(checkout.root), checkout.branch)))
}
