//! Tasks in the ledger: where each stands, and what it waits for.

mod add;
pub mod approval;
pub mod discoveries;
pub mod flow;
pub mod handoff;
pub mod spec;
pub mod take;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::add::add;
use super::plan::Planned;
use crate::claims::rules::workers::{Worker, WorkerId};
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::common::time::{Period, Time};
use crate::config::{ModelClass, Policy};
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, Record, State};

/// What a task can be moved to besides a phase. No phase has these names.
pub const ENDS: [&str; 5] = ["done", "failed", "skipped", "person", "retry"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub plan: Planned,
    /// Its place among all tasks, by wave and then by the order of its plan.
    pub order: u64,
    /// The same for the tasks that were added together.
    pub plan_number: u64,
    /// From 1.
    pub wave: usize,
    /// Tasks whose results it builds on. If one fails, it is blocked.
    pub needs: Vec<String>,
    /// Tasks whose scopes overlap its own. It waits only while they are under way.
    pub follows: Vec<String>,
    /// Names the tasks that depend on each other in code, and so stay with one owner.
    pub group: Option<String>,
    pub phase: String,
    pub status: TaskStatus,
    /// Why it has that status.
    pub reason: Option<String>,
    /// The last reason that was given for moving it, which its next worker should know.
    #[serde(default)]
    pub note: Option<String>,
    /// Who took it in each phase.
    #[serde(default)]
    pub takers: BTreeMap<String, WorkerId>,
    /// Who has it, or had it last.
    pub worker: Option<WorkerId>,
    /// The only worker that may take it next.
    pub assignee: Option<WorkerId>,
    pub started_at: Option<Time>,
    pub attempts: u32,
    /// The class asked for in this attempt, which a retry may have raised.
    pub class: ModelClass,
    /// What its worker says that it really ran with.
    pub effective: Effective,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effective {
    pub model: Option<String>,
    pub effort: Option<String>,
}

/// A stored task is `Ready`, and shows as `Waiting` or `Blocked` according to the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Running,
    #[default]
    Ready,
    Waiting,
    /// Something that it needs has failed.
    Blocked,
    Failed,
    /// Back with the coordinator, because its model cannot be enforced.
    Returned,
    /// Passed to a person.
    Person,
    Skipped,
    Done,
}

impl TaskStatus {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Skipped)
    }

    /// One for all that are not finished.
    fn shelf(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Skipped => "skipped",
            _ => "open",
        }
    }

    fn is_stuck(self) -> bool {
        matches!(self, Self::Failed | Self::Blocked | Self::Returned)
    }
}

impl Record for Task {
    const KIND: &'static str = "task";

    fn id(&self) -> String {
        self.plan.spec.id.to_lowercase()
    }

    /// So that those who work need not read the tasks that are finished.
    fn place(&self) -> Option<&str> {
        Some(self.status.shelf())
    }

    /// Its worker while it runs, and its group once it is done.
    fn owner(&self) -> Option<String> {
        match self.status {
            TaskStatus::Running => self.worker.map(|id| id.to_string()),
            TaskStatus::Done => self.group.as_deref().map(group_key),
            _ => None,
        }
    }
}

fn group_key(group: &str) -> String {
    format!("group {group}")
}

impl Task {
    pub fn name(&self) -> &str {
        &self.plan.spec.id
    }

    pub fn budget(&self, policy: &Policy) -> Period {
        self.plan.spec.timeout.unwrap_or(policy.task_budget())
    }

    /// The command that must pass before it leaves its present phase. That is the last phase
    /// which is not for readers: a reviewer's checkout may not even have the work.
    pub fn accept_now(&self, policy: &Policy) -> Option<&str> {
        let spec = &self.plan.spec;
        let is_for_readers = |phase: &str| {
            let mut listing = policy.roles.values().filter(|role| role.lists(phase)).peekable();
            listing.peek().is_some() && listing.all(|role| role.read_only)
        };
        let is_before_start = |phase: &&str| spec.phase.as_ref().is_some_and(|own| own != phase);
        let own: Vec<&str> = policy.phases().into_iter().skip_while(is_before_start).collect();
        let last = own.iter().rfind(|phase| !is_for_readers(phase)).or(own.last());
        let is_due = self.is_review() || last.is_none_or(|last| *last == self.phase);
        spec.accept.as_deref().filter(|_| is_due)
    }

    /// One role's part of a review, which has a single phase.
    fn is_review(&self) -> bool {
        self.plan.spec.fan_out == Some(spec::FanOut::Review)
    }

    /// The name of the model that is asked for, if the config gives its class one.
    pub fn requested_model<'a>(&self, policy: &'a Policy) -> Option<&'a str> {
        policy.models.name_of(self.class)
    }
}

impl Policy {
    /// The phases of work, in order. Being done comes after the last.
    pub fn phases(&self) -> Vec<&str> {
        let named = self.phases.iter().map(|phase| phase.trim());
        let phases: Vec<&str> =
            named.filter(|phase| !ENDS.contains(&&*phase.to_lowercase())).collect();
        if phases.is_empty() { vec!["implement"] } else { phases }
    }
}

pub fn named(state: &State, id: &str) -> Result<Task> {
    state.get(id.trim().to_lowercase())?.ok_or_else(|| {
        Error::refused(format!("There is no task `{}`", text::shorten(id, 100)))
            .hint("`acc-lsp tasks` lists them.")
    })
}

/// The task with this id, or the parts that it fanned out to.
pub fn called(state: &State, id: &str) -> Result<Vec<Task>> {
    let id = id.trim().to_lowercase();
    if let Some(task) = state.get(&id)? {
        return Ok(vec![task]);
    }
    let mut parts: Vec<Task> = state.find(Filter::All)?;
    parts.retain(|task| {
        let role = task.plan.spec.fan_out.and(task.plan.spec.role.as_ref());
        role.is_some_and(|role| task.id() == format!("{id}/{}", role.to_lowercase()))
    });
    parts.sort_by_key(|task| task.order);
    Ok(parts)
}

/// The tasks that a worker has under way.
pub fn running(state: &State, worker: WorkerId) -> Result<Vec<Task>> {
    state.owned_by(worker)
}

/// A task with its status as the others leave it.
#[derive(Clone, Debug)]
pub struct TaskOnBoard {
    pub task: Task,
    pub status: TaskStatus,
    pub reason: Option<String>,
    /// The unfinished tasks that hold it back.
    pub waits_for: Vec<String>,
}

/// All tasks, in order.
pub fn board(state: &State) -> Result<Vec<TaskOnBoard>> {
    standings(state, state.find(Filter::All)?)
}

/// The tasks that are not finished, in order.
pub fn open(state: &State) -> Result<Vec<TaskOnBoard>> {
    standings(state, state.at(TaskStatus::Ready.shelf())?)
}

pub fn standing(state: &State, task: Task) -> Result<TaskOnBoard> {
    let own = open(state)?.into_iter().find(|open| open.task.id() == task.id());
    let (status, reason) = (task.status, task.reason.clone());
    Ok(own.unwrap_or(TaskOnBoard { task, status, reason, waits_for: Vec::new() }))
}

/// How many tasks are done, and how many skipped.
pub fn finished(state: &State) -> Result<[(TaskStatus, usize); 2]> {
    let count =
        |end: TaskStatus| state.count::<Task>(Filter::Place(end.shelf())).map(|it| (end, it));
    Ok([count(TaskStatus::Done)?, count(TaskStatus::Skipped)?])
}

/// A task that is not among `tasks` counts as done.
fn standings(state: &State, mut tasks: Vec<Task>) -> Result<Vec<TaskOnBoard>> {
    // What a task waits for comes before it.
    tasks.sort_by_key(|task| task.order);
    let mut known = BTreeMap::<String, TaskStatus>::new();
    let mut board = Vec::new();
    for task in tasks {
        let of = |id: &String| known.get(&id.to_lowercase()).copied().unwrap_or(TaskStatus::Done);
        let needed = task.needs.iter().filter(|id| !of(id).is_finished());
        let ahead = task.follows.iter().filter(|id| !of(id).is_finished() && !of(id).is_stuck());
        let mut waits_for: Vec<String> = needed.chain(ahead).cloned().collect();
        let (status, reason) = match (task.status, waits_for.iter().find(|id| of(id).is_stuck())) {
            (TaskStatus::Ready, Some(stuck)) => {
                (TaskStatus::Blocked, Some(format!("`{stuck}` is {}", of(stuck).name())))
            }
            (TaskStatus::Ready, None) if !waits_for.is_empty() => (TaskStatus::Waiting, None),
            (TaskStatus::Running, _) if is_abandoned(state, &task)? => {
                (TaskStatus::Failed, Some("Its worker has gone".into()))
            }
            (status, _) => (status, task.reason.clone()),
        };
        waits_for.retain(|_| task.status == TaskStatus::Ready);
        known.insert(task.id(), status);
        board.push(TaskOnBoard { task, status, reason, waits_for });
    }
    Ok(board)
}

fn is_abandoned(state: &State, task: &Task) -> Result<bool> {
    let worker = task.worker.map(|id| state.linked::<Worker>(id)).transpose()?;
    Ok(worker.is_none_or(|worker| has_gone(state, &worker)))
}

fn has_gone(state: &State, worker: &Worker) -> bool {
    worker.left || (worker.last_seen + state.policy.lease <= state.now && !worker.is_running(state))
}

/// A coordinator's cap on how many agents work at once, below the config's.
#[derive(Serialize, Deserialize)]
pub struct ConcurrencyLimit(pub u32);

impl ConcurrencyLimit {
    const ID: &str = "concurrency";

    pub fn in_force(state: &State) -> Result<u32> {
        let configured = state.policy.max_concurrency;
        Ok(state.get::<Self>(Self::ID)?.map_or(configured, |Self(lowered)| lowered.min(configured)))
    }

    pub fn set(state: &mut State, lowered: Option<u32>) -> Result<()> {
        match lowered {
            Some(lowered) => state.put(&Self(lowered))?,
            None => state.delete_by_id::<Self>(Self::ID)?,
        }
        state.log(
            EventKind::Limited,
            format!(
                "At most {} may work at once",
                text::count(Self::in_force(state)? as usize, "agent")
            ),
        )
    }
}

impl Record for ConcurrencyLimit {
    const KIND: &'static str = "limit";

    fn id(&self) -> String {
        Self::ID.to_owned()
    }
}
