//! The `tasks` tool: many operations in one, since an agent that only claims files pays for every
//! tool that is listed.

use serde_json::{Value as Json, json};

use super::tools::{Tool, parameter};
use crate::ops::Caller;
use crate::ops::live::Desk;
use crate::ops::tasks::memory::Memory;
use crate::ops::tasks::{Add, Limit, List, Move, brief, report, take};
use crate::rules::error::{Error, Result};

pub(super) const PLAN: &str = "YAML or JSON: [{id, outcome, scopes, depends_on?, accept?}]";

type Run = fn(&Desk, Json, Caller) -> Result<Json>;

const ACTIONS: [(&str, Run); 11] = [
    ("list", Desk::read::<List>),
    ("add", Desk::write::<Add>),
    ("available", Desk::read::<take::Available>),
    ("next", Desk::write::<take::Next>),
    ("brief", Desk::read::<brief::Brief>),
    ("move", Desk::write::<Move>),
    ("limit", Desk::write::<Limit>),
    ("report", Desk::read::<report::Report>),
    ("memory", Desk::read::<Memory>),
    ("memory_accept", |desk, params, caller| decide("accept", desk, params, caller)),
    ("memory_drop", |desk, params, caller| decide("drop", desk, params, caller)),
];

pub(super) fn tool() -> Tool {
    let mut tool = Tool::writing::<List>();
    tool.description = "Shared tasks. `next` takes one with its claims and brief".to_owned();
    let mut action = parameter("string", "[default: list]");
    action["enum"] = json!(ACTIONS.map(|(name, _)| name));
    let mut ids = parameter("array", "memory_*: the discoveries");
    ids["items"] = json!({ "type": "integer" });
    let own = [
        ("action", action),
        ("tasks", parameter("string", "add: as for `plan`")),
        ("id", parameter("string", "The task")),
        ("role", parameter("string", "next, available: yours")),
        ("model", parameter("string", "next: the one that you run on")),
        ("to", parameter("string", "move: a phase, done, failed, person, retry or skipped")),
        ("note", parameter("string", "move: why")),
        ("for", parameter("string", "move: reassign to this worker")),
        ("concurrency", parameter("integer", "limit: agents at once")),
        ("ids", ids),
    ];
    tool.parameters.extend(own.map(|(name, schema)| (name.to_owned(), schema)));
    tool.run = run;
    tool
}

fn run(desk: &Desk, mut params: Json, caller: Caller) -> Result<Json> {
    let action = params.as_object_mut().and_then(|all| all.remove("action"));
    let action = action.unwrap_or_else(|| json!("list"));
    let (_, run) = ACTIONS.iter().find(|(name, _)| action == *name).ok_or_else(|| {
        Error::usage(format!(
            "`action` must be one of {}",
            ACTIONS.map(|(name, _)| name).join(", ")
        ))
    })?;
    run(desk, params, caller)
}

fn decide(action: &str, desk: &Desk, mut params: Json, caller: Caller) -> Result<Json> {
    params["action"] = json!(action);
    desk.write::<Memory>(params, caller)
}
