//! The ledger's log.

use serde::{Deserialize, Serialize};

use crate::common::time::Time;

/// Who did what, when and why.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub at: Time,
    pub kind: EventKind,
    pub message: String,
    #[serde(flatten)]
    pub cause: RequestInfo,
}

/// The request that a transaction serves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RequestInfo {
    pub worker: Option<String>,
    pub as_coordinator: bool,
    pub request_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Approved,
    Breach,
    BreachEnded,
    CheckoutRemoved,
    Claimed,
    Clock,
    CommitAccepted,
    CommitRefused,
    Dismissed,
    Forgotten,
    Handoff,
    Held,
    Integrated,
    JobEnded,
    JobRunning,
    JobStarted,
    Joined,
    Lapsed,
    Left,
    Limited,
    Memory,
    Moved,
    Queued,
    Released,
    Renewed,
    Resolved,
    Revoked,
    Role,
    RunEnded,
    ShellChange,
    TaskMoved,
    TaskRenamed,
    TaskTaken,
    TasksAdded,
    TooDeep,
    Trespass,
    TrespassEnded,
    Unqueued,
    /// A kind that a later version has written to a team's ledger.
    #[serde(other)]
    Other,
}
