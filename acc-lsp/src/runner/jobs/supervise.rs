//! The process that looks after one worker: makes its workspace, starts it, holds it to the limits, and
//! saves what it did. It outlives whatever started it, so a run can be killed and resumed.

use std::fs::File;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use crate::claims::call;
use crate::claims::rules::jobs::{Job, Stage, StopReason};
use crate::claims::rules::{jobs, workers};
use crate::common::error::{Error, Result};
use crate::common::time::{Period, Time};
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;
use crate::platform;
use crate::platform::process_tree::ProcessTree;
use crate::platform::processes::Signal;
use crate::platform::{process, processes};
use crate::project::Project;
use crate::runner::context;
use crate::runner::context::RunnerContext;
use crate::runner::jobs::manager::JobManager;
use crate::runner::jobs::setup;
use crate::runner::rules::usage;
use crate::runner::rules::usage::{Throttle, Usage};
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::Task;

/// How often the process is asked whether it has ended, and how often all else is looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Supervises job `number` to its end. `is_interrupted` is set when this process is asked to end.
pub fn supervise(project: &Project, number: u64, is_interrupted: &AtomicBool) -> Result<()> {
    processes::leave_terminal();
    processes::adopt_orphans();
    let context = &RunnerContext::open(project, context::policy(project)?)?.patient(is_interrupted);
    let job = context.write(|state| {
        let job: Job = state.linked(number)?;
        if !job.is_live() || job.supervisor.as_ref().is_some_and(|other| !state.has_ended(other)) {
            return Err(Error::refused(format!("Job {number} needs no supervisor")));
        }
        workers::attach(state, job.worker, process::current(), true)?;
        jobs::update(state, number, |job| job.supervisor = Some(process::current().clone()))
    })?;
    let supervisor = Supervisor { context, job, is_interrupted };
    let end = match supervisor.job.child.clone() {
        // An earlier supervisor died, and with it the chance to learn how the worker exits.
        Some(child) => {
            Ok(supervisor.wait(child.pid, &mut || process::has_ended(&child).then_some(None)))
        }
        None => supervisor.begin(),
    };
    let end = end.unwrap_or_else(|error| Some(StopReason { why: error.to_string(), fails: true }));
    JobManager::new(context).finish(number, end).map(drop)
}

fn process_tree_of(leader: u32) -> ProcessTree {
    ProcessTree { supervisor: Some(std::process::id()), leader: Some(leader) }
}

struct Supervisor<'a> {
    context: &'a RunnerContext<'a>,
    job: Job,
    is_interrupted: &'a AtomicBool,
}

/// Why a worker was stopped or has failed, unless it ended well.
type End = Option<StopReason>;

impl Supervisor<'_> {
    fn begin(&self) -> Result<End> {
        setup::create_workspace(self.context, &self.job)?;
        if let Some(prepare) = &self.context.policy.prepare
            && !self.job.place.mode.is_shared()
            && let Some(StopReason { why, fails }) =
                self.run_to_end(platform::shell(prepare), Stage::Starting)?
        {
            let why = if fails { format!("in `prepare`, {why}") } else { why };
            return Ok(Some(StopReason { why, fails }));
        }
        setup::record_baseline(self.context, &self.job)?;
        let task = self.context.read(|state| self.task(state))?;
        let value_of = |name: &str| match name {
            "worker" => Some(self.job.name.clone()),
            "task" => Some(self.job.task.clone().unwrap_or_default()),
            "brief" => Some(self.job.brief.clone()),
            "prompt" => std::fs::read_to_string(&self.job.brief).ok(),
            "outcome" => {
                Some(task.as_ref().map(|task| task.plan.spec.outcome.clone()).unwrap_or_default())
            }
            "model" => Some(
                task.as_ref()
                    .and_then(|task| task.requested_model(&self.context.policy))
                    .unwrap_or_default()
                    .to_owned(),
            ),
            "effort" => Some(
                task.as_ref().and_then(|task| task.plan.spec.effort.clone()).unwrap_or_default(),
            ),
            _ => None,
        };
        let words = jobs::fill(&self.job.command, value_of);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(
            File::open(&self.job.brief).map_err(|error| Error::io("read the brief", error))?,
        );
        command.envs(["outcome", "model", "effort"].map(|name| {
            (
                format!("ACC_{}", name.to_uppercase()),
                value_of(name).unwrap_or_default().replace('\0', " "),
            )
        }));
        command.envs(
            task.and_then(|task| task.plan.spec.token_budget)
                .map(|tokens| ("ACC_TOKEN_BUDGET", tokens.to_string())),
        );
        self.run_to_end(command, Stage::Running)
    }

    /// Runs `command` to its end, unless the worker has to stop already.
    fn run_to_end(&self, command: Command, stage: Stage) -> Result<End> {
        if let Some(stop) =
            self.context.read(|state| Ok(self.order(&state.linked(self.job.number)?)))?
        {
            return Ok(Some(stop));
        }
        let mut child = self.start(command)?;
        let leader = child.id();
        let recorded = self.context.write(|state| {
            if stage == Stage::Running {
                state.log(EventKind::JobRunning, format!("`{}` is running", self.job.name))?;
            }
            let now = state.now;
            jobs::update(state, self.job.number, |job| {
                (job.stage, job.child, job.child_started_at) = (stage, process::of(leader), now)
            })
        });
        recorded.inspect_err(|_| process_tree_of(leader).end())?;
        Ok(self.wait(leader, &mut || processes::collect_ended(&mut child).map(Some)))
    }

    fn start(&self, mut command: Command) -> Result<Child> {
        let job = &self.job;
        command.current_dir(job.root()).env("ACC_WORKER", &job.name).env("ACC_BRIEF", &job.brief);
        command.env("ACC_TASK", job.task.as_deref().unwrap_or_default()).env("PWD", job.root());
        if !job.place.mode.is_shared() {
            // Git in a copy must not find a repository that happens to lie around it.
            command.envs(
                std::path::Path::new(&job.place.top)
                    .parent()
                    .map(|home| ("GIT_CEILING_DIRECTORIES", home)),
            );
        }
        platform::lead_group(&mut command);
        command.spawn().map_err(|error| {
            Error::io(format!("start `{}`", command.get_program().to_string_lossy()), error)
        })
    }

    /// Waits until `has_ended` says so or the worker has to stop, and then ends all that it started.
    fn wait(&self, leader: u32, has_ended: &mut dyn FnMut() -> Option<Option<ExitStatus>>) -> End {
        let process_tree = process_tree_of(leader);
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        // An earlier supervisor may have left it paused.
        let (mut checked, mut throttle, mut is_paused) =
            (Instant::now(), Throttle::default(), true);
        let end = loop {
            match has_ended() {
                Some(Some(status)) if status.success() => break None,
                Some(Some(status)) => {
                    break Some(StopReason { why: format!("it ended with {status}"), fails: true });
                }
                Some(None) => {
                    break Some(StopReason {
                        why: "its supervisor died, so how it ended is unknown".into(),
                        fails: false,
                    });
                }
                None => std::thread::sleep(POLL_INTERVAL),
            }
            if checked.elapsed() >= CHECK_INTERVAL {
                // A ledger that cannot be read for a moment is no reason to stop anyone.
                let RunnerContext { project, policy, .. } = &self.context;
                let _ = call::heartbeat(project, policy);
                let checked_limits = project.ledger.peek(policy, |state| self.check_limits(state));
                let (stop, all) = checked_limits.unwrap_or_default();
                if stop.is_some() {
                    break stop;
                }
                let must_pause = throttle.must_pause(
                    &self.context.policy.resource_limits,
                    cores,
                    &all,
                    checked.elapsed(),
                );
                // A pause is repeated, for what was forked while the last was on its way.
                if std::mem::replace(&mut is_paused, must_pause) || must_pause {
                    process_tree.signal(if must_pause { Signal::Pause } else { Signal::Resume });
                }
                checked = Instant::now();
            }
        };
        process_tree.end();
        end
    }

    /// Why the worker has to stop, if it has; and what every worker uses, if that is limited.
    fn check_limits(&self, state: &State) -> Result<(End, Vec<Usage>)> {
        let (job, limits) = (state.linked::<Job>(self.job.number)?, &state.policy.resource_limits);
        let mut all = Vec::new();
        if limits.memory_mb.or(limits.cpu_percent).is_some() {
            // Newest first, so that a worker which another has started is not counted in that one too.
            let mut listed = processes::all();
            for other in jobs::kept(state)?
                .iter()
                .rev()
                .filter(|other| other.is_live() && process::is_here(&other.host))
            {
                let [supervisor, leader] = [&other.supervisor, &other.child]
                    .map(|process| process.as_ref().map(|process| process.pid));
                let members = ProcessTree { supervisor, leader }.among(&listed);
                let memory_bytes = members.iter().map(|process| process.memory_bytes).sum();
                all.push(Usage {
                    job: other.number,
                    memory_bytes,
                    cpu: members.iter().map(|process| process.cpu).sum(),
                });
                let counted: Vec<u32> = members.iter().map(|process| process.pid).collect();
                listed.retain(|process| !counted.contains(&process.pid));
            }
        }
        let failure = |why: String| StopReason { why, fails: true };
        let timeout = setup::timeout(state, &job)?;
        let is_late = |limit: &Period| state.now > job.child_started_at + *limit;
        let stop = self
            .order(&job)
            .or_else(|| {
                let limit = timeout.filter(is_late)?;
                Some(failure(format!("it ran longer than its {limit} (ACC104)")))
            })
            .or_else(|| usage::over_memory(limits, &all, job.number).map(failure));
        Ok((stop, all))
    }

    /// A reason to stop that comes from outside the worker.
    fn order(&self, job: &Job) -> End {
        let blameless = |why: &str| StopReason { why: why.into(), fails: false };
        let is_late = job.deadline.is_some_and(|end| Time::from(SystemTime::now()) > end);
        (job.stop.clone())
            .or(self
                .is_interrupted
                .load(Ordering::Relaxed)
                .then(|| blameless("it was interrupted")))
            .or(is_late.then(|| blameless("the run's deadline passed")))
    }

    fn task(&self, state: &State) -> Result<Option<Task>> {
        self.job.task.as_deref().map(|id| tasks::named(state, id)).transpose()
    }
}
