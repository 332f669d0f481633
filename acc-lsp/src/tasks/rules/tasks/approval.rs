//! Which `accept` commands may run in this clone.
//!
//! A task can come from a tool call, a read-only worker or another machine, none of which may run
//! commands here. So a task says nothing of its own origin: its command runs if this clone has an
//! approval of that exact text.

use serde::{Deserialize, Serialize};

use super::Task;
use crate::common::error::Result;
use crate::common::text;
use crate::ledger::rules::records::{Record, State, keyed_by};

/// A command that may run in this clone. The record is never shared with a team.
#[derive(Serialize, Deserialize)]
struct Approval {
    command: String,
}

keyed_by! {
    Approval: "approval" command,
}

/// Lets `command` run in this clone, as the `accept` of any task.
pub fn approve(state: &mut State, command: &str) -> Result<()> {
    state.put(&Approval { command: command.to_owned() })
}

/// Returns the `accept` of `task`, if it has one that is not approved.
pub fn unapproved<'a>(state: &State, task: &'a Task) -> Result<Option<&'a str>> {
    let Some(command) = task.plan.spec.accept.as_deref() else { return Ok(None) };
    Ok(state.get::<Approval>(command)?.is_none().then_some(command))
}

/// Returns why the `accept` of `task` may not run, with the remedy, or `None` if it may.
pub fn objection(state: &State, task: &Task) -> Result<Option<String>> {
    Ok(unapproved(state, task)?.map(|command| {
        // The reader is to paste this into a shell, and whoever wrote the command chose the id.
        let id = shlex::try_quote(task.name()).unwrap_or("ID".into());
        let end_of_options = if id.starts_with('-') { "-- " } else { "" };
        format!(
            "The `accept` of task `{}` is not approved in this clone: {}. A person, or a worker \
             with a shell that is not read-only, can allow it with `acc-lsp tasks approve \
             {end_of_options}{id}`",
            task.name(),
            quoted(command)
        )
    }))
}

/// Returns `command` whole and on one line, with escapes for what would not show as it runs.
pub fn quoted(command: &str) -> String {
    if text::plain(command) == command { format!("`{command}`") } else { format!("{command:?}") }
}
