//! `run`: each wave's workers, then their integration, until nothing more can be done.
//!
//! All that it knows is in the ledger, so running it again goes on from wherever it was.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::spawn::{self, Spawn};
use super::{JobView, Yard};
use crate::ops::integrate::{self, Integrated};
use crate::ops::plan::{Waves, load};
use crate::ops::tasks::TaskView;
use crate::ops::{Call, Operation, document, resolve};
use crate::rules::config::ModelClass;
use crate::rules::diagnostics::{Code, config_file};
use crate::rules::error::{Error, Result};
use crate::rules::jobs::{self, Job, Mode, Stage, Stop};
use crate::rules::tasks::flow::{self, Target};
use crate::rules::tasks::{self, Standing, Status};
use crate::rules::time::{Period, Time};
use crate::rules::workers::Worker;
use crate::rules::{plan, scope, text};

const PULSE: Duration = Duration::from_millis(20);
/// How often a conflict or a kill may send one task round again.
const MAX_RERUNS: u32 = 3;

/// Do a plan: run a worker for each task, wave by wave, and integrate what passes
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Run {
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
    /// Stop the workers after this long, such as 90s or 2h
    #[arg(long, value_name = "DURATION")]
    pub deadline: Option<Period>,
    /// Also order tasks by imports through files that no task changes
    #[arg(long)]
    pub transitive: bool,
    /// Show the waves, and start nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The program that does a task, with its arguments. It reads the brief on standard input. An
    /// argument that is exactly {brief}, {prompt}, {task}, {outcome}, {worker}, {model} or {effort} is filled in
    #[arg(last = true, required_unless_present = "dry_run", value_name = "COMMAND")]
    pub command: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Ran {
    /// `done`, `incomplete`, `interrupted` or `planned`.
    pub status: &'static str,
    pub waves: Vec<Vec<String>>,
    pub tasks: Vec<TaskView>,
    /// The tasks whose work is on the base.
    pub integrated: Vec<String>,
    pub missing: Vec<Missing>,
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

impl Operation for Run {
    const NAME: &'static str = "run";
    const MULTI_AGENT: bool = false;
    type Output = Ran;

    fn run(mut self, call: &mut Call) -> Result<Ran> {
        let (project, policy) = (call.project, super::policy(call.project)?);
        if !policy.enabled {
            call.diagnostics
                .push(config_file::multi_agent_off(project.main_file(&project.main_config())));
        }
        Mode::of(&policy, project.site.common_dir.is_some())?;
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
            return Ok(Ran {
                status: "planned",
                message: waves.rendered(),
                waves: waves.waves,
                ..Ran::default()
            });
        }
        if self.command.is_empty() {
            return Err(Error::usage("Give the command that does a task, after `--`"));
        }
        super::find_program(call, &mut self.command);
        let cancelled = call.caller.cancelled.clone();
        let yard = Yard::open(project, policy.clone())?.patient(&cancelled);
        let mut own = Call::under(project, &call.caller, policy);
        let parent = super::lead(&mut own)?;
        let _only_run = yard.repo.try_lock("run")?.ok_or_else(|| {
            Error::refused("Another run is under way in this project")
                .hint("`acc-lsp agents --watch` shows it.")
        })?;
        yard.recover()?;
        yard.repo.base(yard.policy.base.as_deref())?;
        yard.reap()?;
        own.write(|state, _| tasks::add(state, &loaded.plan, &loaded.schedule))?;

        let ids = waves.waves.concat();
        let deadline = self.deadline.map(|period| Time::from(SystemTime::now()) + period);
        let mut runner = Runner {
            order: &self,
            yard: &yard,
            call: &mut own,
            parent,
            ids,
            deadline,
            started: Vec::new(),
            retries: BTreeMap::new(),
            refusals: BTreeMap::new(),
            integrations: Vec::new(),
        };
        runner.go()?;
        yard.clear()?;
        let ran = runner.sum_up(waves.waves)?;
        call.notices.append(&mut own.notices);
        Ok(ran)
    }

    fn is_refusal(ran: &Ran) -> bool {
        !ran.missing.is_empty()
    }
}

struct Runner<'a, 'b> {
    order: &'a Run,
    yard: &'a Yard<'a>,
    call: &'a mut Call<'b>,
    parent: Worker,
    /// The plan's tasks.
    ids: Vec<String>,
    deadline: Option<Time>,
    /// The jobs of this run.
    started: Vec<u64>,
    retries: BTreeMap<String, u32>,
    /// Why a task was not started, when it was last tried.
    refusals: BTreeMap<String, String>,
    integrations: Vec<Integrated>,
}

impl Runner<'_, '_> {
    fn go(&mut self) -> Result<()> {
        // To run a plan again is to ask for another try at what failed.
        self.retry(true)?;
        loop {
            self.wait()?;
            if self.call.caller.is_cancelled() {
                return Ok(());
            }
            self.integrate()?;
            self.retry(false)?;
            if self.call.caller.is_cancelled() || !self.start_wave()? {
                return Ok(());
            }
        }
    }

    fn board(&self) -> Result<Vec<Standing>> {
        let mut board = self.yard.read(tasks::board)?;
        board.retain(|standing| self.ids.iter().any(|id| id == standing.task.name()));
        Ok(board)
    }

    fn jobs(&self) -> Result<Vec<Job>> {
        let mut jobs = self.yard.jobs()?;
        jobs.retain(|job| job.task.as_ref().is_some_and(|task| self.ids.contains(task)));
        Ok(jobs)
    }

    fn wait(&mut self) -> Result<()> {
        loop {
            self.yard.reap()?;
            let live: Vec<Job> = self.jobs()?.into_iter().filter(Job::is_live).collect();
            if live.is_empty() {
                return Ok(());
            }
            let is_late =
                self.deadline.is_some_and(|deadline| Time::from(SystemTime::now()) > deadline);
            if self.call.caller.is_cancelled() || is_late {
                let why =
                    if is_late { "the run's deadline passed" } else { "the run was interrupted" };
                return self.yard.halt(&live, &Stop { why: why.into(), fails: false }).map(drop);
            }
            std::thread::sleep(PULSE);
        }
    }

    /// Applies `conflict_policy` to what stands in the way, and integrates the rest.
    fn integrate(&mut self) -> Result<()> {
        let (yard, mut settled) = (self.yard, Vec::<String>::new());
        loop {
            let mut names: Vec<String> =
                integrate::waiting(yard)?.into_iter().filter_map(|job| job.task).collect();
            names.retain(|name| self.ids.contains(name));
            if names.is_empty() {
                return Ok(());
            }
            let result = integrate::integrate(yard, &self.call.caller, &names, false)?;
            let mut open: BTreeSet<String> =
                result.held.iter().flat_map(|held| held.conflicts.clone()).collect();
            let all = yard.read(jobs::all)?;
            for held in &result.held {
                let is_try =
                    |job: &&Job| job.task == held.task && self.started.contains(&job.number);
                let is_spent = all.iter().filter(is_try).count() as u32
                    > MAX_RERUNS.saturating_add(self.order.retries);
                open.retain(|id| {
                    !(settled.contains(id) || (is_spent && held.conflicts.contains(id)))
                });
            }
            self.integrations.push(result);
            yard.project.changed_on_disk(scope::ROOT);
            if open.is_empty() || self.call.caller.is_cancelled() {
                return Ok(());
            }
            for id in open {
                resolve::by_policy(yard, self.call, &id, &names)?;
                settled.push(id);
            }
        }
    }

    /// Makes failed tasks ready: all that a new run finds, and later those with retries left.
    fn retry(&mut self, is_first: bool) -> Result<()> {
        let all = self.yard.read(jobs::all)?;
        for Standing { mut task, status, .. } in self.board()? {
            if status == Status::Returned && is_first {
                // This run's command may name the model that the last one's did not.
                self.yard
                    .write(|state| flow::shift(state, &mut task, &Target::Retry, false, None))?;
            }
            // What someone stopped or discarded on purpose is not tried again unasked.
            let was_meant = all.iter().rfind(|job| job.is_for(task.name())).is_some_and(|job| {
                job.stage == Stage::SetAside || (job.stop.is_some() && !is_first)
            });
            if status != Status::Failed || was_meant {
                continue;
            }
            let used = self.retries.entry(task.name().to_owned()).or_default();
            if !is_first && *used >= self.order.retries {
                continue;
            }
            *used += u32::from(!is_first);
            task.class = match (self.order.escalate, task.class) {
                (true, ModelClass::Economy) => ModelClass::Balanced,
                (true, ModelClass::Balanced) => ModelClass::Expert,
                (_, class) => class,
            };
            self.yard.write(|state| flow::shift(state, &mut task, &Target::Retry, false, None))?;
        }
        Ok(())
    }

    /// Starts the tasks that are ready, as many as fit. Returns whether it started any.
    fn start_wave(&mut self) -> Result<bool> {
        let (policy, before) = (&self.yard.policy, self.started.len());
        let tip = self.yard.repo.base(policy.base.as_deref())?.1;
        let width = self.yard.read(tasks::Limit::in_force)? as usize;
        for Standing { task, .. } in
            self.board()?.into_iter().filter(|standing| standing.status == Status::Ready)
        {
            if self.started.len() - before >= width {
                break;
            }
            let id = task.name().to_owned();
            let own: Vec<Job> =
                self.yard.read(|state| self.started.iter().map(|n| state.linked(n)).collect())?;
            let spent: u64 = own.iter().map(|job| job.tokens).sum();
            let is_cut_short = |job: &&Job| job.is_for(&id) && job.stage == Stage::Interrupted;
            let (agents, tokens) =
                (self.order.max_agents.or(policy.max_agents), policy.resource_limits.token_budget);
            let limit = if self
                .deadline
                .is_some_and(|deadline| Time::from(SystemTime::now()) > deadline)
            {
                Some("the run's deadline passed".to_owned())
            } else if own.iter().filter(is_cut_short).count() > MAX_RERUNS as usize {
                Some("its worker is killed each time".to_owned())
            } else if let Some(agents) =
                agents.filter(|agents| self.started.len() >= *agents as usize)
            {
                Some(format!("the run may start only {}", text::count(agents as usize, "worker")))
            } else {
                let is_short = |budget: &u32| {
                    spent + spawn::tokens_for(policy, Some(&task)) > u64::from(*budget)
                };
                tokens.filter(is_short).map(|budget| {
                    format!("{spent} of the token_budget of {budget} are used or set aside")
                })
            };
            let order = Spawn {
                task: Some(id.clone()),
                command: self.order.command.clone(),
                ..Spawn::default()
            };
            match limit.map_or_else(
                || self.yard.start(&self.parent, &order, &tip, self.deadline),
                |why| Ok(Err(Error::refused(why))),
            )? {
                Ok(job) => self.started.push(job.number),
                Err(error) if error.code == Some(Code::ACC103) => return Err(error),
                Err(error) => drop(self.refusals.insert(id, error.message)),
            }
        }
        Ok(self.started.len() > before)
    }

    fn sum_up(&mut self, waves: Vec<Vec<String>>) -> Result<Ran> {
        let (board, all) = (self.board()?, self.yard.read(jobs::all)?);
        let tasks = self.yard.read(|state| TaskView::all(state, &board))?;
        let (mut integrated, mut missing) = (Vec::new(), Vec::new());
        for task in &tasks {
            let job = all.iter().rfind(|job| job.is_for(&task.id));
            let reason = match (task.status, job) {
                (Status::Done, Some(job)) if job.stage != Stage::Integrated => {
                    job.reason.clone().unwrap_or("it is not integrated".into())
                }
                (Status::Done, _) => {
                    integrated.push(task.id.clone());
                    continue;
                }
                (Status::Skipped, _) => continue,
                // In a team's ledger, only the job has what the failed command wrote.
                (Status::Failed, Some(Job { reason: Some(whole), .. }))
                    if task.reason.as_ref().is_some_and(|head| whole.starts_with(head)) =>
                {
                    format!("failed: {whole}")
                }
                (Status::Ready, _) if self.refusals.contains_key(&task.id) => {
                    self.refusals[&task.id].clone()
                }
                (status, _) => [status.name(), task.reason.clone().unwrap_or(task.remark())]
                    .join(": ")
                    .trim_end_matches(": ")
                    .to_owned(),
            };
            let failed = job.filter(|job| job.stage == Stage::Failed);
            let tail = failed.and_then(|job| super::control::tail(job, 3).ok()).unwrap_or_default();
            let output = tail.lines().map(|line| text::shorten(line, 200)).collect();
            let job = job.map(JobView::of);
            missing.push(Missing { task: task.id.clone(), reason, job, output });
        }
        let status = match (missing.is_empty(), self.call.caller.is_cancelled()) {
            (true, _) => "done",
            (false, true) => "interrupted",
            (false, false) => "incomplete",
        };
        let message =
            format!("{} of {} integrated", integrated.len(), text::count(tasks.len(), "task"));
        self.yard.write(|state| state.log("run_ended", format!("The run has ended: {message}")))?;
        Ok(Ran {
            status,
            waves,
            tasks,
            integrated,
            missing,
            integrations: std::mem::take(&mut self.integrations),
            message,
        })
    }
}
