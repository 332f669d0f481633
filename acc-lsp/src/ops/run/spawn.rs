//! `agents spawn`: a worker with a place of its own, a task, and if one is given, a command.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JobView, Yard, supervise};
use crate::ops::tasks::brief;
use crate::ops::{Call, Operation};
use crate::rules::claims::Obstacle;
use crate::rules::config::Policy;
use crate::rules::diagnostics::Code;
use crate::rules::error::{Error, Result};
use crate::rules::jobs::{self, Job, Mode, Place, Stage};
use crate::rules::records::State;
use crate::rules::tasks::flow::{self, Target};
use crate::rules::tasks::take::{self, Cost};
use crate::rules::tasks::{self, Effective, Status, Task};
use crate::rules::time::Time;
use crate::rules::workers::{self, Worker};
use crate::rules::{rank, scope, text};
use crate::world::{files, isolation, platform, process};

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
        super::find_program(call, &mut self.command);
        let parent = super::parent(call)?;
        if self.task.is_none() {
            self.task = yard
                .read(|state| {
                    self.name
                        .as_ref()
                        .map_or(Ok(None), |name| state.get::<Task>(name.to_lowercase()))
                })?
                .map(|task| task.name().to_owned());
        }
        let job =
            yard.start(&parent, &self, &yard.repo.base(yard.policy.base.as_deref())?.1, None)??;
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
        let mode = Mode::of(&self.policy, !self.repo.is_private)?;
        let home = self.isolation().home(self.policy.workers_dir.as_deref());
        let home =
            if mode.is_shared() { home } else { isolation::make_home(&home, &self.repo.top)? };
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
        let place = Place {
            mode,
            root: top
                .join(&self.repo.prefix)
                .components()
                .collect::<std::path::PathBuf>()
                .to_string_lossy()
                .into_owned(),
            top: top.to_string_lossy().into_owned(),
            branch: mode.has_branch().then(|| format!("acc/{slug}")),
            start: earlier.and_then(|job| job.work.clone()).unwrap_or_else(|| tip.to_owned()),
            paths: bounds.filter_map(|path| scope::join(&self.repo.prefix, path)).collect(),
            slug,
        };
        let stem = self.repo.scratch(&format!(
            "logs/{}-{}",
            place.slug,
            Time::from(std::time::SystemTime::now()).0 / 1000
        ));
        let [log, brief] = ["log", "md"]
            .map(|extension| stem.with_added_extension(extension).to_string_lossy().into_owned());
        self.remove_old_logs(&kept);
        // Locked before the ledger knows of the job, so that no other process takes it for dead.
        let output = open_log(log.as_ref())?;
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

        let enlisted = self.write(|state| enlist(state, parent, order, job.clone()));
        let job = match enlisted {
            Ok(Ok(job)) => job,
            refused => {
                let _ = std::fs::remove_file(&job.log);
                let _ = std::fs::remove_dir(&home);
                return refused.or_else(|error| {
                    if error.kind == crate::rules::error::Kind::Refused {
                        Ok(Err(error))
                    } else {
                        Err(error)
                    }
                });
            }
        };
        files::write(job.brief.as_ref(), &self.brief(&job, &kept)?)?;
        if !job.command.is_empty() {
            self.detach(&job, output)?;
        }
        Ok(Ok(job))
    }

    /// The task's brief, with the diff of an attempt that has to be done again.
    fn brief(&self, job: &Job, kept: &[Job]) -> Result<String> {
        const MAX_DIFF_CHARS: usize = 30_000;
        let Some(task) = &job.task else {
            return Ok(format!(
                "# Brief\n\nYou are worker `{}`, and have no task.\n",
                text::plain(&job.name)
            ));
        };
        let (mut brief, all) = self.read(|state| {
            Ok((brief::write(self.project, state, task, None)?.brief, jobs::all(state)?))
        })?;
        let is_continued =
            kept.iter().any(|kept| kept.is_for(task) && kept.stage == Stage::Finished);
        let last = all.iter().rfind(|other| other.is_for(task) && other.number != job.number);
        if let Some(Job { place, work: Some(work), reason, .. }) =
            last.filter(|last| !is_continued && last.stage != Stage::Integrated)
        {
            let diff = self.repo.run(&[
                "diff-tree",
                "-p",
                "--no-color",
                "--no-ext-diff",
                &place.start,
                work,
            ])?;
            let (why, fence) = (
                text::plain(reason.as_deref().unwrap_or("it was set aside")),
                "`".repeat(3 + diff.matches("```").count().min(3)),
            );
            brief += &format!("\n## An earlier attempt\n\nIt was not integrated: {why}.\n");
            if !diff.is_empty() {
                brief += &format!(
                    "Use what still fits. It is commit {work}.\n\n{fence}diff\n{}\n{fence}\n",
                    text::shorten(&diff, MAX_DIFF_CHARS)
                );
            }
        }
        Ok(brief)
    }

    /// Starts the job's supervisor, which outlives this process. It and all that it starts write to
    /// `output`, and so hold its lock for as long as any of them lives.
    pub(super) fn detach(&self, job: &Job, output: File) -> Result<()> {
        let attempt = || {
            let mut command = Command::new(std::env::current_exe()?);
            command
                .arg("--root")
                .arg(&self.project.site.main_root)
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

fn open_log(path: &Path) -> Result<File> {
    let attempt = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let file = File::options().create(true).append(true).open(path)?;
        platform::hold(&file)?;
        Ok(file)
    };
    attempt().map_err(|error: std::io::Error| Error::io(format!("write {}", path.display()), error))
}

/// Enrols the worker, gives it its task and records the job. The inner error is a refusal that
/// leaves a trace in the ledger.
fn enlist(state: &mut State, parent: &Worker, order: &Spawn, mut job: Job) -> Result<Result<Job>> {
    let mut task = order.task.as_deref().map(|id| tasks::named(state, id)).transpose()?;
    let (policy, kept) = (state.policy, jobs::kept(state)?);
    let names_model =
        jobs::fill(&job.command, |name| (name == "model").then(String::new)) != job.command;
    let mut effective = Effective::default();
    if let Some(task) = &mut task {
        if let Some(need) = task.needs.iter().find(|need| {
            kept.iter()
                .any(|job| job.is_for(need) && matches!(job.stage, Stage::Finished | Stage::Lent))
        }) {
            return Err(Error::refused(format!(
                "Task `{}` builds on `{need}`, which is not integrated",
                task.name()
            ))
            .hint("Run `acc-lsp integrate` first."));
        }
        effective.model = task.requested_model(policy).filter(|_| names_model).map(str::to_owned);
        effective.effort = task
            .plan
            .spec
            .effort
            .clone()
            .filter(|_| job.command.iter().any(|word| word.ends_with("{effort}")));
        if let Cost::Unenforceable(why) | Cost::OtherModel(why) =
            take::cost(policy, task, &effective)
        {
            flow::shift(state, task, &Target::End(Status::Returned), false, Some(why.clone()))?;
            return Ok(Err(Error::refused(format!(
                "Task `{}` went back to the coordinator (strict_cost): {why}",
                task.name()
            ))
            .hint("Put {model} in the command.")));
        }
    }

    let name = name_for(state, order, task.as_ref(), &kept)?;
    let Ok(worker) = workers::set_parent(state, &name, parent)? else {
        return Ok(Err(Error::refused(format!(
            "`{}` may not start workers: max_depth is {}",
            parent.name, policy.max_depth
        ))
        .code(Code::ACC103)));
    };
    let asked = order.role.as_deref().map(|role| policy.role_name(role)).transpose()?;
    let role = asked.or_else(|| role_for(policy, task.as_ref()?, &worker));
    if let Some(role) = &role
        && !parent.coordinator
        && !rank::may_give_role(state, parent, &worker, role)?
    {
        return Err(Error::refused(format!("Only a coordinator may give the role `{role}`")));
    }
    let now = state.now;
    let worker = workers::update(state, worker.id, |worker| {
        (worker.role, worker.assigned_at) = (role, now);
        (worker.checkout, worker.last_seen) = (None, now);
    })?;
    let worker = rank::follow_config(state, worker)?;
    let crowded = |busy: Vec<String>| {
        Error::refused(format!("There is no room for another worker beside {}", text::list(busy)))
            .code(Code::ACC101)
    };
    let live: Vec<String> =
        kept.iter().filter(|job| job.is_live()).map(|job| job.name.clone()).collect();
    if live.len() >= tasks::Limit::in_force(state)? as usize {
        return Err(crowded(live));
    }
    if let Some(task) = &mut task {
        let (standing, id) = (tasks::standing(state, task.clone())?, task.name().to_owned());
        let cannot = |why: String| Error::refused(format!("Task `{id}` cannot be started: {why}"));
        take::objection(state, &standing, &worker)?.map_or(Ok(()), |why| Err(cannot(why)))?;
        match take::take(state, task, &worker, None, effective)? {
            Ok(_) => {}
            Err(Obstacle::Capacity(busy)) => return Err(crowded(busy)),
            Err(_) => {
                return Err(cannot("another worker is ahead in the queue for its scopes".into()));
            }
        }
    }
    (job.number, job.worker, job.name, job.started_at) =
        (state.next_id::<Job>()?, worker.id, worker.name, state.now);
    job.tokens = tokens_for(policy, task.as_ref());
    job.task = task.map(|task| task.name().to_owned());
    state.put(&job)?;
    state.log("job_started", format!("`{}` is starting in {}", job.name, job.place.root))?;
    Ok(Ok(job))
}

/// What is set aside for a worker until it reports what it used.
pub(super) fn tokens_for(policy: &Policy, task: Option<&Task>) -> u64 {
    task.and_then(|task| task.plan.spec.token_budget)
        .unwrap_or(policy.resource_limits.per_worker.token_budget)
        .into()
}

/// The name asked for; else that of whoever the task is kept for, or its group's, or its own.
fn name_for(state: &State, order: &Spawn, task: Option<&Task>, kept: &[Job]) -> Result<String> {
    let is_at_work = |name: &str| {
        kept.iter().any(|job| {
            job.name.to_lowercase() == name.to_lowercase()
                && (job.is_live() || job.stage == Stage::Lent)
        })
    };
    let given = order
        .name
        .as_deref()
        .filter(|name| task.is_none_or(|task| !task.name().eq_ignore_ascii_case(name)));
    let assignee =
        task.and_then(|task| task.assignee).map(|id| workers::name_of(state, id)).transpose()?;
    if let Some(name) =
        given.map(|name| text::name("worker's name", name)).transpose()?.or(assignee)
    {
        return if is_at_work(&name) {
            Err(Error::refused(format!("`{name}` is at work already")))
        } else {
            Ok(name)
        };
    }
    let stem = text::shorten(
        task.map_or("worker", |task| task.group.as_deref().unwrap_or(task.name())),
        90,
    );
    let mut name = stem.clone();
    // A worker of that name that acc-lsp did not start is someone else.
    for n in 2.. {
        let is_strangers = workers::named(state, &name)?.is_some_and(|known| !known.left)
            && state.at::<Job>(&name)?.is_empty();
        if !is_strangers && !is_at_work(&name) {
            break;
        }
        name = format!("{stem}-{n}");
    }
    Ok(name)
}

/// The role that the task names, or for its phase the first that may take it.
fn role_for(policy: &Policy, task: &Task, worker: &Worker) -> Option<String> {
    let listing = policy
        .roles
        .iter()
        .filter(|(_, role)| role.lists(&task.phase) && !role.coordinator)
        .map(|(name, _)| name);
    let fits = |name: &&String| {
        take::role_objection(
            policy,
            task,
            &task.phase,
            &Worker { role: Some((*name).clone()), ..worker.clone() },
        )
        .is_none()
    };
    task.plan.spec.role.iter().chain(listing).find(fits).cloned()
}
