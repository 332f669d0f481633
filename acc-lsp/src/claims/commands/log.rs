//! `log`: who did what, when and why.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::error::Result;
use crate::ledger::rules::events::{Event, EventKind};
use crate::ledger::rules::records::State;

/// Show the ledger's latest events
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    /// At most this many, the newest [default: 50]
    #[arg(long, short = 'n', value_name = "N")]
    pub limit: Option<usize>,
    /// Only events after this sequence number
    #[arg(long, value_name = "SEQ")]
    pub since: Option<u64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Events {
    pub events: Vec<EventView>,
}

#[derive(Clone, Debug, Serialize)]
pub struct EventView {
    pub seq: u64,
    pub at: String,
    pub kind: EventKind,
    /// Whose request caused it; nobody's for what was noticed in a checkout.
    pub worker: Option<String>,
    pub as_coordinator: bool,
    pub request_id: String,
    pub message: String,
}

impl EventView {
    pub fn since(state: &State, cursor: u64, limit: usize) -> Result<Vec<Self>> {
        let view = |(seq, Event { at, kind, message, cause })| {
            let (worker, as_coordinator, request_id) =
                (cause.worker, cause.as_coordinator, cause.request_id);
            Self { seq, at: at.to_string(), kind, worker, as_coordinator, request_id, message }
        };
        Ok(state.events(cursor, limit)?.into_iter().map(view).collect())
    }
}

impl Operation for Log {
    const NAME: &'static str = "log";
    type Output = Events;

    fn run(self, call: &mut Call) -> Result<Events> {
        let (cursor, limit) = (self.since.unwrap_or(0), self.limit.unwrap_or(50));
        call.read(|state, _| Ok(Events { events: EventView::since(state, cursor, limit)? }))
    }
}
