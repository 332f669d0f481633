//! A worker's stay in a place that acc-lsp made for it, from its start until its work is
//! integrated or set aside.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::workers::WorkerId;
use crate::common::error::Result;
use crate::common::machine::Process;
use crate::common::time::Time;
use crate::common::{scope, text};
use crate::config::isolation::IsolationMode;
use crate::ledger::rules::records::{Filter, Record, State};
use crate::ledger::rules::sharing;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobWorkspace {
    pub mode: IsolationMode,
    /// Unique among places; the name of its directory if it has one of its own.
    pub slug: String,
    /// The top of the directory that the worker works in.
    pub top: String,
    /// The project's root in it.
    pub root: String,
    pub branch: Option<String>,
    /// The commit that the work starts from.
    pub start: String,
    /// The base's commit when the task's first phase started, if that was an earlier one.
    #[serde(default)]
    pub origin: Option<String>,
    /// The task's scopes and the worker's claims, from the top. A new file outside them counts only
    /// if the worker commits it, and in a shared checkout nothing outside them counts.
    pub paths: Vec<String>,
    /// The task's folder for artifacts, from the top.
    #[serde(default)]
    pub artifacts: Option<String>,
}

impl JobWorkspace {
    /// Returns the commit from which the work of all the task's phases is counted.
    pub fn origin(&self) -> &str {
        self.origin.as_deref().unwrap_or(&self.start)
    }
}

/// Files that a worker has written and that are no part of its work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptFiles {
    /// The directory that has them, at the paths that they had in the worker's.
    pub folder: String,
    /// The first 1,000.
    pub paths: Vec<String>,
}

impl KeptFiles {
    /// Returns the record of `paths` in `folder`, if there are any.
    pub fn of(folder: &Path, mut paths: Vec<String>) -> Option<Self> {
        paths.truncate(1000);
        (!paths.is_empty()).then(|| Self { folder: folder.to_string_lossy().into_owned(), paths })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Starting,
    Running,
    /// The job has a workspace and no command: someone else runs the worker.
    Lent,
    /// Its work is collected and waits to be integrated.
    Finished,
    Failed,
    /// Cut short through no fault of its own, so its task is ready again.
    Interrupted,
    /// A later job has its work, or a decision left it out.
    SetAside,
    Integrated,
}

/// Why a worker is to be stopped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StopReason {
    pub why: String,
    /// Whether the task has failed by it, or may simply be done again.
    pub fails: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub number: u64,
    pub worker: WorkerId,
    pub name: String,
    pub task: Option<String>,
    /// The machine whose files and processes these are.
    pub host: String,
    pub place: JobWorkspace,
    pub command: Vec<String>,
    pub log: String,
    pub brief: String,
    pub stage: Stage,
    /// How it ended, or why its work is not integrated.
    pub reason: Option<String>,
    pub supervisor: Option<Process>,
    /// `prepare` while it is starting, and then its command.
    pub child: Option<Process>,
    /// The timeout counts from here.
    #[serde(default)]
    pub child_started_at: Time,
    pub stop: Option<StopReason>,
    pub started_at: Time,
    pub deadline: Option<Time>,
    /// What its place held when its worker started.
    pub ground: Option<String>,
    /// Reaches its work and its other commits. It stays under [`Job::recovery_ref`].
    pub saved: Option<String>,
    /// Its own changes, on top of where it started.
    pub work: Option<String>,
    /// Why that is not its whole and finished work.
    #[serde(default)]
    pub objection: Option<String>,
    #[serde(default)]
    pub kept: Vec<KeptFiles>,
    /// The tokens that it reported, or until then those set aside for it.
    pub tokens: u64,
    /// Whether its place is gone.
    pub is_cleared: bool,
}

impl Record for Job {
    const KIND: &'static str = sharing::JOB;

    fn id(&self) -> String {
        self.number.to_string()
    }

    fn place(&self) -> Option<&str> {
        Some(&self.name)
    }

    /// Indexes the jobs that still matter, so that they are found without reading all the others.
    fn owner(&self) -> Option<String> {
        (!self.is_cleared).then(|| KEPT.to_owned())
    }
}

const KEPT: &str = "kept";

impl Job {
    pub fn is_live(&self) -> bool {
        matches!(self.stage, Stage::Starting | Stage::Running)
    }

    /// Whether its worker has not ended, whoever runs it.
    pub fn is_at_work(&self) -> bool {
        self.is_live() || self.stage == Stage::Lent
    }

    /// Whether its work is on the base already, or is not on its way there.
    pub fn is_over(&self) -> bool {
        !self.is_at_work() && self.stage != Stage::Finished
    }

    /// Whether the checkout at `root` was this job's, and now only keeps its files.
    pub fn has_given_up(&self, root: &str) -> bool {
        self.is_over() && !self.place.mode.is_shared() && self.place.root == root
    }

    pub fn recovery_ref(&self) -> String {
        recovery_ref(&self.place.slug, self.started_at)
    }

    /// Whether `path`, from the top, is in its task's scopes. A worker with no task has no bounds.
    pub fn covers(&self, path: &str) -> bool {
        self.task.is_none() || scope::any_contains(&self.place.paths, path)
    }

    pub fn can_be_integrated(&self) -> bool {
        !self.is_cleared && self.stage != Stage::Integrated
    }

    /// Whether [`Self::recovery_ref`] holds something that the base lacks.
    pub fn needs_recovery_ref(&self) -> bool {
        self.saved.as_ref().is_some_and(|saved| *saved != self.place.start)
            && !(self.stage == Stage::Integrated && self.saved == self.work)
    }

    pub fn root(&self) -> &Path {
        Path::new(&self.place.root)
    }

    pub fn is_for(&self, task: &str) -> bool {
        self.task.as_deref() == Some(task)
    }
}

/// Returns the objection to work with conflict markers in `paths`, if there are any.
pub fn markers_objection(paths: &[String]) -> Option<String> {
    (!paths.is_empty()).then(|| format!("it has left conflict markers in {}", text::list(paths)))
}

/// Where work that may never reach the base is kept.
pub fn recovery_ref(name: &str, at: Time) -> String {
    format!("refs/acc/recovery/{name}-{}", at.0 / 1000)
}

/// The jobs whose places are still there, oldest first.
pub fn kept(state: &State) -> Result<Vec<Job>> {
    Ok(sorted(state.owned_by(KEPT)?))
}

pub fn all(state: &State) -> Result<Vec<Job>> {
    Ok(sorted(state.find(Filter::All)?))
}

fn sorted(mut jobs: Vec<Job>) -> Vec<Job> {
    jobs.sort_by_key(|job| job.number);
    jobs
}

pub fn latest_of(state: &State, worker: &str) -> Result<Option<Job>> {
    Ok(sorted(state.at(worker)?).pop())
}

/// The latest job of a worker or a task.
pub fn latest(state: &State, name: &str) -> Result<Option<Job>> {
    match latest_of(state, name)? {
        Some(job) => Ok(Some(job)),
        None => Ok(all(state)?
            .into_iter()
            .rfind(|job| job.task.as_ref().is_some_and(|task| text::same_name(task, name)))),
    }
}

/// Changes a job as it is now in the ledger, and returns the result.
pub fn update(state: &mut State, number: u64, change: impl FnOnce(&mut Job)) -> Result<Job> {
    let mut job = state.linked(number)?;
    change(&mut job);
    state.put(&job)?;
    Ok(job)
}

/// The command's words, with each placeholder that is a whole word, or the value of a `--flag=`,
/// filled in. One inside a longer word stays, since that word may be a script for a shell.
pub fn fill(command: &[String], value_of: impl Fn(&str) -> Option<String>) -> Vec<String> {
    let fill = |word: &String| {
        let is_flag = |(flag, _): &(&str, &str)| {
            flag.starts_with("--") && flag.chars().all(|c| c.is_alphanumeric() || c == '-')
        };
        let (flag, rest) = word
            .split_once('=')
            .filter(is_flag)
            .map_or((String::new(), &**word), |(flag, rest)| (format!("{flag}="), rest));
        let value =
            rest.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).and_then(&value_of);
        value.map_or_else(|| word.clone(), |value| flag + &value)
    };
    command.iter().map(fill).collect()
}

/// Whether [`fill`] would put a value for `placeholder` into the command.
pub fn is_filled(command: &[String], placeholder: &str) -> bool {
    fill(command, |name| (name == placeholder).then(String::new)) != command
}
