//! `agents spawn`: a worker with a workspace of its own, a task, and if one is given, a command.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::error::Result;
use crate::runner::context::RunnerContext;
use crate::runner::coordinator;
use crate::runner::jobs::manager::JobManager;
use crate::runner::jobs::{JobView, setup};
use crate::tasks::rules::tasks::Task;

/// Start a worker in a checkout of its own; with no command, only make the checkout
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Spawn {
    /// The worker's name, or the id of its task
    #[arg(required_unless_present = "task")]
    pub name: Option<String>,
    /// The task that it is to do
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// Its role; that of its task if not given
    #[arg(long)]
    pub role: Option<String>,
    /// The program and its arguments, as for `run`
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Spawned {
    #[serde(flatten)]
    pub job: JobView,
    pub message: String,
}

impl Operation for Spawn {
    const NAME: &'static str = "spawn";
    type Output = Spawned;

    fn run(mut self, call: &mut Call) -> Result<Spawned> {
        let context = &RunnerContext::open(call.project, call.enabled_policy()?)?;
        coordinator::admit_command(call, context, &mut self.command)?;
        let parent = coordinator::parent(call)?;
        if let (None, Some(name)) = (&self.task, &self.name) {
            let task = context.read(|state| state.get::<Task>(name.to_lowercase()))?;
            self.task = task.map(|task| task.name().to_owned());
        }
        let job = JobManager::new(context).start(&parent, &self, &context.base()?, None)??;
        let job = if job.command.is_empty() { setup::hand_over(context, job)? } else { job };
        let verb = if job.command.is_empty() { "has its checkout" } else { "is starting" };
        Ok(Spawned {
            message: format!("`{}` {verb} in {}", job.name, job.place.root),
            job: JobView::of(&job),
        })
    }
}
