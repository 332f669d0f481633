//! Tasks in the ledger: where each stands, and what it waits for.

pub mod discoveries;
pub mod flow;
pub mod handoff;
pub mod spec;
pub mod take;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::config::{ModelClass, Policy};
use super::error::{Error, Result};
use super::plan::{Planned, Schedule, Why};
use super::records::{Filter, Record, State};
use super::text;
use super::time::{Period, Time};
use super::workers::{Worker, WorkerId};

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
    pub status: Status,
    /// Why it has that status.
    pub reason: Option<String>,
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
pub enum Status {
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

impl Status {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Skipped)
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

    /// Its worker, while it runs.
    fn owner(&self) -> Option<String> {
        self.worker.filter(|_| self.status == Status::Running).map(|id| id.to_string())
    }
}

impl Task {
    pub fn name(&self) -> &str {
        &self.plan.spec.id
    }

    pub fn budget(&self, policy: &Policy) -> Period {
        self.plan.spec.timeout.unwrap_or(policy.task_budget())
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

/// The tasks that a worker has under way.
pub fn running(state: &State, worker: WorkerId) -> Result<Vec<Task>> {
    state.owned_by(worker)
}

/// A task with its status as the others leave it.
#[derive(Clone, Debug)]
pub struct Standing {
    pub task: Task,
    pub status: Status,
    pub reason: Option<String>,
    /// The unfinished tasks that hold it back.
    pub waits_for: Vec<String>,
}

/// All tasks, in order.
pub fn board(state: &State) -> Result<Vec<Standing>> {
    let mut tasks: Vec<Task> = state.find(Filter::All)?;
    // What a task waits for comes before it.
    tasks.sort_by_key(|task| task.order);
    let mut known = BTreeMap::<String, Status>::new();
    let mut board = Vec::new();
    for task in tasks {
        let of = |id: &String| known.get(&id.to_lowercase()).copied().unwrap_or(Status::Done);
        let needed = task.needs.iter().filter(|id| !of(id).is_finished());
        let ahead = task.follows.iter().filter(|id| !of(id).is_finished() && !of(id).is_stuck());
        let mut waits_for: Vec<String> = needed.chain(ahead).cloned().collect();
        let (status, reason) = match (task.status, waits_for.iter().find(|id| of(id).is_stuck())) {
            (Status::Ready, Some(stuck)) => {
                (Status::Blocked, Some(format!("`{stuck}` is {}", of(stuck).name())))
            }
            (Status::Ready, None) if !waits_for.is_empty() => (Status::Waiting, None),
            (Status::Running, _) if is_abandoned(state, &task)? => {
                (Status::Failed, Some("Its worker has gone".into()))
            }
            (status, _) => (status, task.reason.clone()),
        };
        waits_for.retain(|_| task.status == Status::Ready);
        known.insert(task.id(), status);
        board.push(Standing { task, status, reason, waits_for });
    }
    Ok(board)
}

fn is_abandoned(state: &State, task: &Task) -> Result<bool> {
    let Some(worker) = task.worker.map(|id| state.linked::<Worker>(id)).transpose()? else {
        return Ok(true);
    };
    Ok(worker.left
        || (worker.last_seen + state.policy.lease <= state.now && !worker.is_running(state)))
}

/// Adds a scheduled plan, and returns the ids that were new or changed. A task that is as it was
/// keeps its progress.
pub fn add(state: &mut State, plan: &[Planned], schedule: &Schedule) -> Result<Vec<String>> {
    let (mut added, plan_number) = (Vec::new(), state.next_id::<Task>()?);
    for (wave, at) in schedule
        .waves
        .iter()
        .enumerate()
        .flat_map(|(wave, tasks)| tasks.iter().map(move |at| (wave + 1, *at)))
    {
        let planned = &plan[at];
        let id = |other: usize| plan[other].spec.id.clone();
        let (follows, needs): (Vec<_>, Vec<_>) =
            schedule.waits[at].iter().partition(|wait| matches!(wait.why, Why::Overlap { .. }));
        let mut task = Task {
            plan: planned.clone(),
            order: state.next_id::<Task>()?,
            plan_number,
            wave,
            needs: needs
                .iter()
                .map(|wait| id(wait.on))
                .chain(planned.needs_earlier.iter().cloned())
                .collect(),
            follows: follows.iter().map(|wait| id(wait.on)).collect(),
            group: schedule
                .groups
                .iter()
                .find(|group| group.contains(&at))
                .map(|group| id(group[0])),
            phase: planned
                .spec
                .phase
                .clone()
                .unwrap_or_else(|| state.policy.phases()[0].to_owned()),
            status: Status::Ready,
            reason: None,
            worker: None,
            assignee: None,
            started_at: None,
            attempts: 0,
            class: planned.spec.model,
            effective: Effective::default(),
        };
        match state.get::<Task>(task.id())? {
            Some(old) if old.plan.spec == planned.spec => {
                let Task { order, wave, needs, follows, group, .. } = task;
                task = Task { order, plan_number, wave, needs, follows, group, ..old };
            }
            Some(old) if old.status == Status::Running && !is_abandoned(state, &old)? => {
                return Err(Error::refused(format!(
                    "Task `{}` is under way, and this plan changes it",
                    old.name()
                ))
                .hint("Give the new task another id, or move the old one to `skipped` first."));
            }
            _ => added.push(id(at)),
        }
        state.put(&task)?;
    }
    restore_order(state)?;
    if !added.is_empty() {
        state.log(
            "tasks_added",
            format!("Added {}: {}", text::count(added.len(), "task"), text::list(&added)),
        )?;
    }
    Ok(added)
}

/// Puts each task from an earlier plan back behind those that it waits for, which adding them again
/// has moved.
fn restore_order(state: &mut State) -> Result<()> {
    let mut tasks: Vec<Task> = state.find(Filter::All)?;
    tasks.sort_by_key(|task| task.order);
    let mut orders: BTreeMap<String, u64> =
        tasks.iter().map(|task| (task.id(), task.order)).collect();
    for mut task in tasks {
        let is_later =
            |id: &String| orders.get(&id.to_lowercase()).is_some_and(|order| *order > task.order);
        if task.status == Status::Ready && task.needs.iter().chain(&task.follows).any(is_later) {
            task.order = state.next_id::<Task>()?;
            orders.insert(task.id(), task.order);
            state.put(&task)?;
        }
    }
    Ok(())
}

/// A coordinator's cap on how many agents work at once, below the config's.
#[derive(Serialize, Deserialize)]
pub struct Limit(pub u32);

impl Limit {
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
            "limited",
            format!(
                "At most {} may work at once",
                text::count(Self::in_force(state)? as usize, "agent")
            ),
        )
    }
}

impl Record for Limit {
    const KIND: &'static str = "limit";

    fn id(&self) -> String {
        Self::ID.to_owned()
    }
}
