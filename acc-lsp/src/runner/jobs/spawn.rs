//! `agents spawn`: a worker with a place of its own, a task, and if one is given, a command.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JobView, Yard, logs, supervise};
use crate::changes::summaries;
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::jobs;
use crate::claims::rules::jobs::{Job, JobWorkspace, Stage};
use crate::claims::rules::workers::Worker;
use crate::common::error::{Error, FailureKind, Result};
use crate::common::scope;
use crate::common::time::Time;
use crate::config::isolation::IsolationMode;
use crate::conflicts::rules::decisions;
use crate::platform;
use crate::platform::{files, process};
use crate::runner::rules::starting;
use crate::runner::rules::starting::StartRequest;
use crate::runner::workspaces;
use crate::tasks::rules::tasks;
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
        let yard = Yard::open(call.project, call.enabled_policy()?)?;
        crate::runner::run::admit_command(call, &yard, &mut self.command)?;
        let parent = crate::runner::run::parent(call)?;
        if let (None, Some(name)) = (&self.task, &self.name) {
            let task = yard.read(|state| state.get::<Task>(name.to_lowercase()))?;
            self.task = task.map(|task| task.name().to_owned());
        }
        let job = yard.start(&parent, &self, &yard.base()?, None)??;
        let job = if job.command.is_empty() { supervise::lend(&yard, job)? } else { job };
        let verb = if job.command.is_empty() { "has its checkout" } else { "is starting" };
        Ok(Spawned {
            message: format!("`{}` {verb} in {}", job.name, job.place.root),
            job: JobView::of(&job),
        })
    }
}

impl Yard<'_> {
    /// Starts a worker from `tip`, the base's commit. The inner error says why it may not start now.
    pub(super) fn start(
        &self,
        parent: &Worker,
        order: &Spawn,
        tip: &str,
        deadline: Option<Time>,
    ) -> Result<Result<Job>> {
        let mode = IsolationMode::of(&self.policy, !self.repo.is_private)?;
        let home = self.isolation().home(self.policy.workers_dir.as_deref());
        let home =
            if mode.is_shared() { home } else { workspaces::make_home(&home, &self.repo.top)? };
        if let Some(task) = &order.task
            && self.read(|state| decisions::awaited_by(state, task))?.is_some()
        {
            summaries::refresh_all(self.project, &self.policy)?;
        }
        let _one_at_a_time = self.repo.lock("spawn")?;
        let (task, kept) = self.read(|state| {
            Ok((
                order.task.as_deref().map(|id| tasks::named(state, id)).transpose()?,
                jobs::kept(state)?,
            ))
        })?;
        let wanted = task
            .as_ref()
            .map(Task::name)
            .or(order.name.as_deref())
            .ok_or_else(|| Error::usage("Name the worker or its task"))?;
        let slug = self
            .isolation()
            .fresh_name(&home, wanted, |name| kept.iter().any(|job| job.place.slug == name));

        // A task in a later phase goes on from its earlier ones.
        let earlier = kept.iter().rfind(|job| {
            job.stage == Stage::Finished
                && task.as_ref().is_some_and(|task| job.is_for(task.name()))
        });
        let top = if mode.is_shared() { self.repo.top.clone() } else { home.join(&slug) };
        let bounds = task.iter().flat_map(|task| {
            task.plan
                .scopes
                .iter()
                .map(|scope| &*scope.path)
                .chain(task.plan.spec.artifacts.as_deref())
        });
        let place = JobWorkspace {
            mode,
            root: top
                .join(&self.repo.prefix)
                .components()
                .collect::<PathBuf>()
                .to_string_lossy()
                .into_owned(),
            top: top.to_string_lossy().into_owned(),
            branch: mode.has_branch().then(|| format!("acc/{slug}")),
            start: earlier.and_then(|job| job.work.clone()).unwrap_or_else(|| tip.to_owned()),
            origin: earlier.map(|job| job.place.origin().to_owned()),
            artifacts: (task.as_ref().and_then(|task| task.plan.spec.artifacts.as_deref()))
                .and_then(|dir| scope::join(&self.repo.prefix, dir)),
            paths: bounds.filter_map(|path| scope::join(&self.repo.prefix, path)).collect(),
            slug,
        };
        let stem = self.repo.scratch(&format!(
            "logs/{}-{}",
            place.slug,
            Time::from(SystemTime::now()).0 / 1000
        ));
        let [log, brief] = ["log", "md"]
            .map(|extension| stem.with_added_extension(extension).to_string_lossy().into_owned());
        self.remove_old_logs(&kept);
        // Locked before the ledger knows of the job, so that no other process takes it for dead.
        let output = logs::open(log.as_ref())?;
        let job = Job {
            host: process::current().host.clone(),
            place,
            command: order.command.clone(),
            log,
            brief,
            deadline,
            supervisor: order.command.is_empty().then(|| process::current().clone()),
            ..Job::default()
        };

        let [name, task, role] = [&order.name, &order.task, &order.role].map(Option::as_deref);
        let order = StartRequest { name, task, role };
        let enlisted = self.write(|state| starting::enlist(state, parent, &order, job.clone()));
        let job = match enlisted {
            Ok(Ok(job)) => job,
            refused => {
                let _ = std::fs::remove_file(&job.log);
                let _ = std::fs::remove_dir(&home);
                return match refused {
                    Err(error) if error.kind == FailureKind::Refused => Ok(Err(error)),
                    refused => refused,
                };
            }
        };
        files::write(job.brief.as_ref(), &self.brief(&job, &kept)?)?;
        if !job.command.is_empty() {
            self.detach(&job, output)?;
        }
        Ok(Ok(job))
    }

    /// Starts the job's supervisor, which outlives this process. It and all that it starts write to
    /// `output`, and so hold its lock for as long as any of them lives.
    pub(super) fn detach(&self, job: &Job, output: File) -> Result<()> {
        let attempt = || {
            let mut command = Command::new(std::env::current_exe()?);
            command
                .arg("--root")
                .arg(&self.project.location.main_root)
                .args(["supervise", &job.number.to_string()]);
            platform::processes::prepare_to_leave_terminal(&mut command);
            command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()
        };
        let mut supervisor =
            attempt().map_err(|error: std::io::Error| Error::io("start a supervisor", error))?;
        std::thread::spawn(move || supervisor.wait());
        Ok(())
    }
}
