//! Putting a plan's tasks into the ledger, among those of earlier plans.

use std::collections::{BTreeMap, BTreeSet};

use super::{Effective, Task, TaskStatus, is_abandoned};
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, Record, State};
use crate::tasks::rules::plan::{Planned, Schedule, Why};

/// Adds a scheduled plan, and returns the ids that were new or changed. A task that is as it was
/// keeps its progress.
pub fn add(state: &mut State, plan: &[Planned], schedule: &Schedule) -> Result<Vec<String>> {
    let (mut added, plan_number) = (Vec::new(), state.unique_id::<Task>()?);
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
            order: state.unique_id::<Task>()?,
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
            status: TaskStatus::Ready,
            reason: None,
            note: None,
            takers: BTreeMap::new(),
            worker: None,
            assignee: None,
            started_at: None,
            attempts: 0,
            class: planned.spec.model,
            effective: Effective::default(),
        };
        match state.get::<Task>(task.id())? {
            Some(old) if old.plan.spec == planned.spec => {
                let Task { plan, order, wave, needs, follows, group, .. } = task;
                // Its globs and its role may cover other files by now, but its claims stand.
                let plan = if old.status == TaskStatus::Running { old.plan.clone() } else { plan };
                task = Task { plan, order, plan_number, wave, needs, follows, group, ..old };
            }
            Some(old) if old.status == TaskStatus::Running && !is_abandoned(state, &old)? => {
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
            EventKind::TasksAdded,
            format!("Added {}: {}", text::count(added.len(), "task"), text::list(&added)),
        )?;
    }
    Ok(added)
}

/// Puts each task from an earlier plan back behind those that it waits for, which adding them again
/// has moved.
fn restore_order(state: &mut State) -> Result<()> {
    let mut rest: Vec<Task> = state.find(Filter::All)?;
    rest.sort_by_key(|task| task.order);
    let mut unplaced: BTreeSet<String> = rest.iter().map(Task::id).collect();
    let mut has_moved = false;
    while !rest.is_empty() {
        let (count, mut later) = (rest.len(), Vec::new());
        for mut task in rest {
            let mut waits = task.needs.iter().chain(&task.follows);
            if !task.status.is_finished() && waits.any(|id| unplaced.contains(&id.to_lowercase())) {
                later.push(task);
                continue;
            }
            unplaced.remove(&task.id());
            if has_moved {
                task.order = state.unique_id::<Task>()?;
                state.put(&task)?;
            }
        }
        if later.len() == count {
            let ids = text::list(later.iter().map(Task::name));
            return Err(Error::refused(format!(
                "With the tasks of earlier plans this makes a cycle, in which {ids} would wait"
            ))
            .hint("Add them again in one plan."));
        }
        (rest, has_moved) = (later, true);
    }
    Ok(())
}
