//! `tasks approve`: allowing a task's `accept` command to run in this clone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::{Task, approval};

/// Allow tasks' `accept` commands to run in this clone, or list those that wait for that
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Approve {
    /// The tasks; without any, the commands that wait are only listed
    #[arg(value_name = "ID")]
    pub ids: Vec<String>,
    /// Approve every command that waits
    #[arg(long, conflicts_with = "ids")]
    pub all: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Approved {
    /// The commands that this request approved.
    pub approved: Vec<TaskCommand>,
    /// The commands of unfinished tasks that are still not approved.
    pub waiting: Vec<TaskCommand>,
    pub message: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TaskCommand {
    pub task: String,
    pub command: String,
}

impl Operation for Approve {
    const NAME: &'static str = "tasks_approve";
    type Output = Approved;

    fn run(self, call: &mut Call) -> Result<Approved> {
        let (project, caller) = (call.project, call.caller.clone());
        call.administer(|state| {
            if (self.all || !self.ids.is_empty()) && !caller.may_run_commands(project, state)? {
                return Err(Error::refused("A read-only worker may not approve a command")
                    .hint("Ask a person or a coordinator."));
            }
            let open = Vec::from_iter(tasks::open(state)?.into_iter().map(|open| open.task));
            let mut chosen = if self.all { open.clone() } else { Vec::new() };
            for id in &self.ids {
                chosen.push(tasks::named(state, id)?);
            }
            let approved = unapproved(state, &chosen)?;
            for TaskCommand { task, command } in &approved {
                approval::approve(state, command)?;
                let command = approval::quoted(command);
                state.log(
                    EventKind::Approved,
                    format!("Approved {command}, the `accept` of `{task}`"),
                )?;
            }
            let waiting = unapproved(state, &open)?;
            let message = match (approved.len(), waiting.len()) {
                (0, 0) => "No command waits for approval".to_owned(),
                (0, _) => "Approve a command with `acc-lsp tasks approve ID`".to_owned(),
                (count, _) => format!("Approved {} in this clone", text::count(count, "command")),
            };
            Ok(Approved { approved, waiting, message })
        })
    }
}

fn unapproved(state: &State, tasks: &[Task]) -> Result<Vec<TaskCommand>> {
    let mut found = Vec::new();
    for task in tasks {
        found.extend(approval::unapproved(state, task)?.map(|command| TaskCommand {
            task: task.name().to_owned(),
            command: command.to_owned(),
        }));
    }
    Ok(found)
}
