//! `tasks`: adding a plan's tasks to the ledger, listing them, taking and moving them.

pub mod approve;
pub mod brief;
pub mod handoff;
pub mod memory;
pub mod plan;
pub mod report;
pub mod take;
mod view;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::plan::{Waves, load};
pub use self::view::{Progress, TaskView};
use super::document;
use super::rules::tasks;
use super::rules::tasks::flow::TaskTarget;
use super::rules::tasks::{ConcurrencyLimit as Lowered, TaskStatus, approval, flow};
use crate::claims::call::Call;
use crate::claims::caller::Caller;
use crate::claims::operation::Operation;
use crate::claims::rules::workers;
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::config::ModelClass;
use crate::ledger::rules::records::State;
use crate::project::Project;
use crate::project::upkeep::Needs;

/// Add a plan's tasks, in the order that `plan` gives them
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Add {
    /// A plan in YAML or JSON; - for standard input
    #[arg(required = true)]
    pub file: Option<PathBuf>,
    /// The tasks themselves instead of a file, as a list or as text
    #[arg(skip)]
    pub tasks: Option<Json>,
    /// Also order tasks by imports through files that no task changes
    #[arg(long)]
    pub transitive: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Added {
    /// The tasks that are new or changed. One that is as it was keeps its progress.
    pub added: Vec<String>,
    pub waves: Vec<Vec<String>>,
    /// The plan's tasks whose `accept` will not run until it is approved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unapproved: Vec<String>,
    pub message: String,
}

impl Operation for Add {
    const NAME: &'static str = "tasks_add";
    const USES_GRAPH: bool = true;
    type Output = Added;

    fn run(self, call: &mut Call) -> Result<Added> {
        let document = document::read(call, "plan", self.file.as_deref(), self.tasks.as_ref())?;
        let loaded = load::load(call.project, &document, self.transitive)?;
        let waves = Waves::of(&loaded).waves;
        let (project, caller) = (call.project, call.caller.clone());
        call.administer(|state| {
            let added = add_plan(project, &caller, state, &loaded)?;
            let mut message = format!(
                "Added {}; the plan has {}",
                text::count(added.len(), "task"),
                text::count(waves.len(), "wave")
            );
            let mut unapproved = Vec::new();
            for id in loaded.plan.iter().map(|planned| &planned.spec.id) {
                if approval::unapproved(state, &tasks::named(state, id)?)?.is_some() {
                    unapproved.push(id.clone());
                }
            }
            if !unapproved.is_empty() {
                message += &format!(
                    ". The `accept` of {} will not run until someone with a shell allows it with \
                     `acc-lsp tasks approve`",
                    text::list(&unapproved)
                );
            }
            Ok(Added { added, waves, unapproved, message })
        })
    }
}

/// Adds a plan's tasks, and returns the ids that were new or changed. The plan's commands are
/// approved if `caller` could run them itself.
pub fn add_plan(
    project: &Project,
    caller: &Caller,
    state: &mut State,
    loaded: &load::LoadedPlan,
) -> Result<Vec<String>> {
    if caller.may_run_commands(project, state)? {
        let mut commands = loaded.plan.iter().filter_map(|planned| planned.spec.accept.as_deref());
        commands.try_for_each(|command| approval::approve(state, command))?;
    }
    tasks::add(state, &loaded.plan, &loaded.schedule)
}

/// List the tasks, with where each stands
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {}

#[derive(Debug, Default, Serialize)]
pub struct TaskList {
    pub tasks: Vec<TaskView>,
}

impl Operation for List {
    const NAME: &'static str = "tasks";
    type Output = TaskList;

    fn run(self, call: &mut Call) -> Result<TaskList> {
        call.read(|state, _| Ok(TaskList { tasks: TaskView::all(state, &tasks::board(state)?)? }))
    }
}

/// Move a task to its next phase, or to where you say
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MoveCommand {
    /// The task
    pub id: String,
    /// A phase, or done, failed, person; for a coordinator also retry, skipped [default: the next phase]
    pub to: Option<String>,
    /// Why
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub note: Option<String>,
    /// Reassign it to this worker (coordinators only)
    #[arg(long = "for", value_name = "NAME")]
    #[serde(rename = "for")]
    pub for_worker: Option<String>,
    /// The class of model for its next attempt (coordinators only)
    #[arg(long, value_name = "CLASS")]
    pub model: Option<ModelClass>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MovedTask {
    pub task: TaskView,
    pub message: String,
}

impl Operation for MoveCommand {
    const NAME: &'static str = "tasks_move";
    type Output = MovedTask;

    fn needs(&self, call: &mut Call) -> Result<Needs> {
        // What was written under the task is judged while the task still binds its worker.
        let task = call.read(|state, _| state.get::<tasks::Task>(self.id.trim().to_lowercase()))?;
        Ok(Needs::summaries_if(task.is_some_and(|task| task.status == TaskStatus::Running)))
    }

    fn run(self, call: &mut Call) -> Result<MovedTask> {
        self.note
            .as_deref()
            .map(|note| text::within("note", note, text::MAX_NOTE_CHARS))
            .transpose()?;
        let assignee =
            self.for_worker.as_deref().map(|name| text::name("worker's name", name)).transpose()?;
        if assignee.is_some() || self.model.is_some() {
            call.require_coordinator("reassign a task or change its model")?;
        }
        call.write(|state, actor| {
            let mut task = tasks::named(state, &self.id)?;
            task.class = self.model.unwrap_or(task.class);
            if self.to.is_some() || (assignee.is_none() && self.model.is_none()) {
                if self.to.is_none()
                    && task.status > TaskStatus::Blocked
                    && task.status != TaskStatus::Person
                {
                    let (id, status) = (task.name(), task.status.name());
                    return Err(Error::refused(format!(
                        "Task `{id}` is {status}, so it has no next phase"
                    ))
                    .hint("Say where it is to go, such as `retry` or `skipped`."));
                }
                let target = TaskTarget::named(state.policy, &task, self.to.as_deref())?;
                flow::authorise(state, &task, &actor.worker, &target)?;
                flow::shift(state, &mut task, &target, true, self.note.clone())?;
            }
            match &assignee {
                Some(name) => {
                    let to = workers::enrol(state, name)?;
                    task.note = self.note.clone().or(task.note.take());
                    flow::reassign(state, &mut task, &to)?;
                }
                None => state.put(&task)?,
            }
            let task = TaskView::named(state, task.name())?;
            Ok(MovedTask { message: task.sentence(), task })
        })
    }
}

/// Lower how many agents may work at once, without changing the config (coordinators only)
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LimitCommand {
    /// How many; without it, max_concurrency holds again
    #[arg(value_name = "N")]
    pub concurrency: Option<std::num::NonZeroU32>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Limited {
    pub concurrency: u32,
    pub message: String,
}

impl Operation for LimitCommand {
    const NAME: &'static str = "tasks_limit";
    type Output = Limited;

    fn run(self, call: &mut Call) -> Result<Limited> {
        call.require_coordinator("change the concurrency")?;
        call.administer(|state| {
            Lowered::set(state, self.concurrency.map(u32::from))?;
            let concurrency = Lowered::in_force(state)?;
            let message = format!(
                "At most {} may work at once; those at work go on",
                text::count(concurrency as usize, "agent")
            );
            Ok(Limited { concurrency, message })
        })
    }
}
