//! The start of a job: who its worker is, and whether it may start now.

use crate::claims::rules::claims::Obstacle;
use crate::claims::rules::jobs::{Job, Stage};
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{jobs, rank, workers};
use crate::common::diagnostics::Code;
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::config::Policy;
use crate::conflicts::rules::decisions;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::flow::TaskTarget;
use crate::tasks::rules::tasks::take::Cost;
use crate::tasks::rules::tasks::{Effective, Task, TaskStatus, flow, take};

/// What was asked for. Each part that is not given follows from the others.
pub struct StartRequest<'a> {
    pub name: Option<&'a str>,
    pub task: Option<&'a str>,
    pub role: Option<&'a str>,
}

/// Enrols the worker, gives it its task and records the job. The inner error is a refusal that
/// leaves a trace in the ledger.
pub fn enlist(
    state: &mut State,
    parent: &Worker,
    order: &StartRequest,
    mut job: Job,
) -> Result<Result<Job>> {
    let mut task = order.task.map(|id| tasks::named(state, id)).transpose()?;
    let (policy, kept) = (state.policy, jobs::kept(state)?);
    let is_passed = |placeholder| jobs::is_filled(&job.command, placeholder);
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
        if let Some(why) = decisions::awaited_by(state, task.name())? {
            return Err(Error::refused(format!("Task `{}` has to wait: {why}", task.name())));
        }
        effective.model =
            task.requested_model(policy).filter(|_| is_passed("model")).map(str::to_owned);

        effective.effort = task.plan.spec.effort.clone().filter(|_| is_passed("effort"));
        if let Cost::Unenforceable(why) | Cost::OtherModel(why) =
            take::cost(policy, task, &effective)
        {
            flow::shift(
                state,
                task,
                &TaskTarget::End(TaskStatus::Returned),
                false,
                Some(why.clone()),
            )?;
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
    let asked = order.role.map(|role| policy.role_name(role)).transpose()?;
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
    if live.len() >= tasks::ConcurrencyLimit::in_force(state)? as usize {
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
    state
        .log(EventKind::JobStarted, format!("`{}` is starting in {}", job.name, job.place.root))?;
    Ok(Ok(job))
}

/// What is set aside for a worker until it reports what it used.
pub fn tokens_for(policy: &Policy, task: Option<&Task>) -> u64 {
    task.and_then(|task| task.plan.spec.token_budget)
        .unwrap_or(policy.resource_limits.per_worker.token_budget)
        .into()
}

/// The name asked for; else that of whoever the task is kept for, or its group's, or its own.
fn name_for(
    state: &State,
    order: &StartRequest,
    task: Option<&Task>,
    kept: &[Job],
) -> Result<String> {
    let is_at_work =
        |name: &str| kept.iter().any(|job| job.is_at_work() && text::same_name(&job.name, name));
    let given =
        order.name.filter(|name| task.is_none_or(|task| !text::same_name(task.name(), name)));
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
        let worker = Worker { role: Some((*name).clone()), ..worker.clone() };
        take::role_objection(policy, task, &task.phase, &worker).is_none()
    };
    task.plan.spec.role.iter().chain(listing).find(fits).cloned()
}
