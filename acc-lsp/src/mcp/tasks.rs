//! The `tasks` tool: many operations in one, since an agent that only claims files pays for every
//! tool that is listed.

use serde_json::{Value as Json, json};

use super::tools::{Tool, parameter};
use crate::claims::caller::Caller;
use crate::common::error::{Error, Result};
use crate::live::McpSession;
use crate::tasks::commands::memory::MemoryCommand;
use crate::tasks::commands::{Add, LimitCommand, List, MoveCommand, brief, report, take};

pub(super) const PLAN: &str = "YAML or JSON: [{id, outcome, scopes, depends_on?, accept?}]";

type RunAction = fn(&McpSession, Json, Caller) -> Result<Json>;

const ACTIONS: [(&str, RunAction); 11] = [
    ("list", McpSession::read::<List>),
    ("add", McpSession::write::<Add>),
    ("available", McpSession::read::<take::Available>),
    ("next", McpSession::write::<take::Next>),
    ("brief", McpSession::read::<brief::Brief>),
    ("move", McpSession::write::<MoveCommand>),
    ("limit", McpSession::write::<LimitCommand>),
    ("report", McpSession::read::<report::ReportCommand>),
    ("memory", McpSession::read::<MemoryCommand>),
    ("memory_accept", |mcp_session, params, caller| decide("accept", mcp_session, params, caller)),
    ("memory_drop", |mcp_session, params, caller| decide("drop", mcp_session, params, caller)),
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

fn run(mcp_session: &McpSession, mut params: Json, caller: Caller) -> Result<Json> {
    let action = params.as_object_mut().and_then(|all| all.remove("action"));
    let action = action.unwrap_or_else(|| json!("list"));
    let (_, run) = ACTIONS.iter().find(|(name, _)| action == *name).ok_or_else(|| {
        Error::usage(format!(
            "`action` must be one of {}",
            ACTIONS.map(|(name, _)| name).join(", ")
        ))
    })?;
    run(mcp_session, params, caller)
}

fn decide(
    action: &str,
    mcp_session: &McpSession,
    mut params: Json,
    caller: Caller,
) -> Result<Json> {
    params["action"] = json!(action);
    mcp_session.write::<MemoryCommand>(params, caller)
}
