//! Tasks in the ledger: where each stands, and what it waits for.

mod add;
pub mod approval;
pub mod discoveries;
pub mod flow;
pub mod handoff;
pub mod take;

use std::collections::BTreeMap;

pub use self::add::add;
pub use crate::claims::rules::task_spec as spec;
pub use crate::claims::rules::tasks::{
    ConcurrencyLimit, Effective, Task, TaskStatus, group_key, running,
};
use crate::claims::rules::workers::Worker;
use crate::common::error::{Error, Result};
use crate::common::text;
pub use crate::config::ENDS;
use crate::ledger::rules::records::{Filter, Record, State};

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
