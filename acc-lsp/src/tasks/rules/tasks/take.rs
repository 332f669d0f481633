//! Which tasks a worker may take, and taking one with its claims.

use std::collections::BTreeSet;

use super::{
    ConcurrencyLimit, Effective, Task, TaskOnBoard, TaskStatus, group_key, has_gone, open,
};
use crate::claims::rules::checkouts::CheckoutId;
use crate::claims::rules::claims::{Decision, Held, Mode, Obstacle, OnConflict, Request, Terms};
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{claims, workers};
use crate::common::error::Result;
use crate::common::text;
use crate::config::{ModelClass, Policy, Role};
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;

pub fn role_of<'a>(policy: &'a Policy, worker: &Worker) -> Option<(&'a str, &'a Role)> {
    policy.role(worker.role.as_deref()?)
}

/// Why a worker's role keeps it from working on a task in `phase`.
pub fn role_objection(
    policy: &Policy,
    task: &Task,
    phase: &str,
    worker: &Worker,
) -> Option<String> {
    let own = role_of(policy, worker);
    let wanted = task.plan.spec.role.as_deref().and_then(|name| policy.role(name));
    // In a phase that its role does not work in, the task is for the roles that do.
    if let Some((wanted, _)) = wanted
        .filter(|(name, role)| role.works_in(phase) && own.is_none_or(|(own, _)| own != *name))
    {
        return Some(format!("it is for role `{wanted}`"));
    }
    let scopes = &task.plan.scopes;
    let domain = policy.domain(own.map(|(_, role)| role));
    match own {
        Some((name, role)) if !role.works_in(phase) => {
            Some(format!("role `{name}` does not work in phase `{phase}`"))
        }
        Some((_, role)) if role.read_only && (role.lists(phase) || scopes.is_empty()) => None,
        Some((name, role)) if role.read_only => Some(format!("role `{name}` is read-only")),
        _ if worker.coordinator || worker.person => None,
        _ => scopes.iter().find(|scope| !domain.contains(&scope.path)).map(|scope| match own {
            Some((name, _)) => format!("`{scope}` is outside role `{name}`"),
            None => format!("`{scope}` is for a coordinator"),
        }),
    }
}

/// Why `worker` may not take a task now. A worker that has yet to join has the id 0.
pub fn objection(state: &State, standing: &TaskOnBoard, worker: &Worker) -> Result<Option<String>> {
    let task = &standing.task;
    if standing.status != TaskStatus::Ready {
        let waits = (!standing.waits_for.is_empty())
            .then(|| format!(" on {}", text::list(&standing.waits_for)));
        return Ok(Some(format!("it is {}{}", standing.status.name(), waits.unwrap_or_default())));
    }
    if let Some(owner) = kept_for(state, task)?.filter(|owner| owner.id != worker.id) {
        return Ok(Some(format!("it is kept for `{}`", owner.name)));
    }
    if let Some(why) = role_objection(state.policy, task, &task.phase, worker) {
        return Ok(Some(why));
    }
    for scope in task.plan.scopes.iter().filter(|_| !is_reader(state.policy, worker)) {
        for held in claims::overlapping(state, scope)? {
            let is_own =
                worker.id != 0 && workers::descends_from(state, worker.id, held.holder.id)?;
            if held.claim.terms.guards(worker.checkout) && !is_own {
                return Ok(Some(held.describe(state.now)));
            }
        }
    }
    Ok(None)
}

/// Its assignee, or else whoever had this phase of a task that it depends on mutually. Nothing is
/// kept for an owner who has gone or whose role may not take it, since it would wait for ever.
fn kept_for(state: &State, task: &Task) -> Result<Option<Worker>> {
    if let Some(assignee) = task.assignee {
        return Ok(Some(state.linked::<Worker>(assignee)?).filter(|assignee| !assignee.left));
    }
    let Some(group) = &task.group else { return Ok(None) };
    let mut mates: Vec<Task> = state.owned_by(group_key(group))?;
    mates.sort_by_key(|mate| mate.order);
    let owner = mates.iter().rev().find_map(|mate| mate.takers.get(&task.phase));
    Ok(owner.map(|id| state.linked::<Worker>(id)).transpose()?.filter(|owner| {
        !has_gone(state, owner) && role_objection(state.policy, task, &task.phase, owner).is_none()
    }))
}

fn is_reader(policy: &Policy, worker: &Worker) -> bool {
    role_of(policy, worker).is_some_and(|(_, role)| role.read_only)
}

/// The tasks that `worker` may take, nearest to completion first.
pub fn available(state: &State, worker: &Worker) -> Result<Vec<TaskOnBoard>> {
    let mut found = Vec::new();
    for standing in open(state)? {
        if objection(state, &standing, worker)?.is_none() {
            found.push(standing);
        }
    }
    let phases = state.policy.phases();
    found.sort_by_key(|standing| {
        std::cmp::Reverse(phases.iter().position(|phase| *phase == standing.task.phase))
    });
    Ok(found)
}

/// What `strict_cost` makes of a worker's model.
#[derive(PartialEq)]
pub enum Cost {
    Fine,
    /// Another worker may have the right one.
    OtherModel(String),
    Unenforceable(String),
}

pub fn cost(policy: &Policy, task: &Task, effective: &Effective) -> Cost {
    match (task.requested_model(policy), &effective.model) {
        _ if !policy.strict_cost || task.class == ModelClass::Inherit => Cost::Fine,
        (None, _) => Cost::Unenforceable(format!(
            "multi_agent.models names no model for class `{}`",
            task.class
        )),
        (Some(wanted), None) => Cost::Unenforceable(format!(
            "it needs model `{wanted}`, and nothing says that its worker runs that"
        )),
        (Some(wanted), Some(own)) if wanted.eq_ignore_ascii_case(own) => Cost::Fine,
        (Some(wanted), Some(_)) => Cost::OtherModel(format!("it needs model `{wanted}`")),
    }
}

/// Gives a task to a worker with all its claims, or changes nothing.
pub fn take(
    state: &mut State,
    task: &mut Task,
    worker: &Worker,
    checkout: Option<CheckoutId>,
    effective: Effective,
) -> Result<std::result::Result<Vec<Held>, Obstacle>> {
    if let Some(busy) = crowd(state, worker)? {
        return Ok(Err(Obstacle::Capacity(busy)));
    }
    let (mut writes, mut reads) = (task.plan.scopes.clone(), task.plan.reads.clone());
    if is_reader(state.policy, worker) {
        reads.append(&mut writes);
    }
    let mut all = Vec::new();
    // Reading is never refused, so it comes second.
    for (mode, scopes) in [(Mode::Write, writes), (Mode::Read, reads)]
        .into_iter()
        .filter(|(_, scopes)| !scopes.is_empty())
    {
        let terms = Terms {
            worker: worker.id,
            mode,
            lease: state.policy.lease,
            note: Some(text::shorten(&task.plan.spec.outcome, 200)),
            task: Some(task.name().to_owned()),
            checkout,
            automatic: false,
            process: None,
        };
        match claims::request(state, &Request { scopes, terms }, OnConflict::Refuse, None)? {
            Decision::Granted { held, .. } => all.extend(held),
            Decision::Refused(obstacle) | Decision::Queued { obstacle, .. } => {
                return Ok(Err(obstacle));
            }
        }
    }
    (task.status, task.reason, task.worker, task.assignee) =
        (TaskStatus::Running, None, Some(worker.id), None);
    (task.started_at, task.attempts, task.effective) =
        (Some(state.now), task.attempts + 1, effective);
    task.takers.insert(task.phase.clone(), worker.id);
    state.put(task)?;
    state.log(EventKind::TaskTaken, format!("`{}` took task `{}`", worker.name, task.name()))?;
    Ok(Ok(all))
}

/// The agents at work, if `worker` would be one too many. A task counts even if it only reads.
fn crowd(state: &State, worker: &Worker) -> Result<Option<Vec<String>>> {
    let running =
        open(state)?.into_iter().filter(|standing| standing.status == TaskStatus::Running);
    let mut ids: BTreeSet<_> = running.filter_map(|standing| standing.task.worker).collect();
    ids.extend(claims::busy(state)?.iter().map(|busy| busy.id));
    let mut names = Vec::new();
    for id in &ids {
        names.extend(
            Some(state.linked::<Worker>(id)?).filter(Worker::counts_as_agent).map(|busy| busy.name),
        );
    }
    names.sort();
    let is_full = names.len() >= ConcurrencyLimit::in_force(state)? as usize;
    Ok((is_full && worker.counts_as_agent() && !ids.contains(&worker.id)).then_some(names))
}
