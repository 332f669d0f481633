//! `run`: each wave's workers, then their integration, until nothing more can be done.
//!
//! All that it knows is in the ledger, so running it again goes on from wherever it was.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::error::{Error, Result};
use crate::common::time::Period;
use crate::config::config_file;
use crate::config::isolation::IsolationMode;
use crate::runner::context::RunnerContext;
use crate::runner::integrate::{Integrated, base};
use crate::runner::jobs::JobView;
use crate::runner::jobs::kept::Kept;
use crate::runner::jobs::manager::JobManager;
use crate::runner::run::runner::Runner;
use crate::runner::{context, coordinator};
use crate::tasks::commands::plan::{Waves, load};
use crate::tasks::commands::{TaskView, add_plan};
use crate::tasks::document;
use crate::tasks::rules::plan;

/// Do a plan: run a worker for each task, wave by wave, and integrate what passes
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunCommand {
    /// A plan in YAML or JSON; - for standard input
    #[arg(required = true)]
    pub file: Option<PathBuf>,
    /// The tasks themselves, instead of a file
    #[arg(skip)]
    pub tasks: Option<Json>,
    /// Try a task that fails this many times more
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub retries: u32,
    /// Give each retry the next class of model
    #[arg(long)]
    pub escalate: bool,
    /// Start at most this many workers in all [default: multi_agent.max_agents]
    #[arg(long, value_name = "N")]
    pub max_agents: Option<u32>,
    /// Stop the workers and the tests of their work after this long, such as 90s or 2h
    #[arg(long, value_name = "DURATION")]
    pub deadline: Option<Period>,
    /// Also order tasks by imports through files that no task changes
    #[arg(long)]
    pub transitive: bool,
    /// Show the waves, and start nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The program that does a task, with its arguments. It reads the brief on standard input. An
    /// argument that is exactly {brief}, {prompt}, {task}, {outcome}, {worker}, {model} or
    /// {effort} is filled in
    #[arg(last = true, required_unless_present = "dry_run", value_name = "COMMAND")]
    pub command: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    #[default]
    Planned,
    Done,
    Incomplete,
    Interrupted,
}

#[derive(Debug, Default, Serialize)]
pub struct RunReport {
    pub status: RunStatus,
    pub waves: Vec<Vec<String>>,
    pub tasks: Vec<TaskView>,
    /// The tasks whose work is on the base.
    pub integrated: Vec<String>,
    pub missing: Vec<Missing>,
    pub kept: Vec<Kept>,
    pub integrations: Vec<Integrated>,
    pub message: String,
}

#[derive(Debug, Serialize)]
pub struct Missing {
    pub task: String,
    pub reason: String,
    /// Its last worker, with where its work and log are.
    pub job: Option<JobView>,
    /// The last lines that it wrote, if it failed.
    pub output: Vec<String>,
}

impl Operation for RunCommand {
    const NAME: &'static str = "run";
    const MULTI_AGENT: bool = false;
    type Output = RunReport;

    fn run(mut self, call: &mut Call) -> Result<RunReport> {
        let (project, policy) = (call.project, context::policy(call.project)?);
        if !policy.enabled {
            call.diagnostics
                .push(config_file::multi_agent_off(project.main_file(&project.main_config())));
        }
        IsolationMode::of(&policy, project.location.common_dir.is_some())?;
        let document = document::read(call, "plan", self.file.as_deref(), self.tasks.as_ref())?;
        let mut loaded = load::load(project, &document, self.transitive)?;
        if !policy.enabled {
            loaded.width = 1;
            // The same order has just been found to have no cycle.
            loaded.schedule = plan::schedule(&loaded.plan, &loaded.imports, self.transitive, 1)
                .unwrap_or(loaded.schedule);
        }
        let waves = Waves::of(&loaded);
        if self.dry_run {
            return Ok(RunReport {
                status: RunStatus::Planned,
                message: waves.rendered(),
                waves: waves.waves,
                ..RunReport::default()
            });
        }
        if self.command.is_empty() {
            return Err(Error::usage("Give the command that does a task, after `--`"));
        }
        let cancelled = call.caller.cancelled.clone();
        let context = &RunnerContext::open(project, policy.clone())?.patient(&cancelled);
        coordinator::admit_command(call, context, &mut self.command)?;
        let mut own = Call::under(project, &call.caller, policy);
        let parent = coordinator::require_coordinator(&mut own)?;
        let _only_run =
            context.repo.try_lock(&context.repo.per_project("run"))?.ok_or_else(|| {
                Error::refused("Another run is under way in this project")
                    .hint("`acc-lsp agents --watch` shows it.")
            })?;
        base::recover(context)?;
        context.base()?;
        JobManager::new(context).recover_orphans()?;
        own.write(|state, _| add_plan(project, &call.caller, state, &loaded))?;

        let mut runner = Runner::new(&self, context, &mut own, parent, waves.waves.concat());
        runner.go()?;
        let ran = runner.sum_up(waves.waves, &base::clear(context)?)?;
        call.notices.append(&mut own.notices);
        Ok(ran)
    }

    fn is_refusal(ran: &RunReport) -> bool {
        !ran.missing.is_empty()
    }
}
