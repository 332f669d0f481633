//! Moving a task: through its phases, to an end, or to another worker.

use super::{Effective, Task, TaskStatus, take};
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{claims, notices, workers};
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::config::Policy;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;

#[derive(Clone, Debug, PartialEq)]
pub enum TaskTarget {
    Phase(String),
    /// One of the statuses in which nobody works on it.
    End(TaskStatus),
    /// Ready again, in the phase that it is in.
    Retry,
}

impl TaskTarget {
    /// Returns the named target, or with no name, what follows the task's phase.
    pub fn named(policy: &Policy, task: &Task, name: Option<&str>) -> Result<Self> {
        let phases = policy.phases();
        let Some(name) = name.map(|name| name.trim().to_lowercase()) else {
            let next = phases.iter().skip_while(|phase| **phase != task.phase).nth(1);
            let next = next.filter(|_| !task.is_review());
            return Ok(
                next.map_or(Self::End(TaskStatus::Done), |next| Self::Phase((*next).to_owned()))
            );
        };
        Ok(match name.as_str() {
            "done" => Self::End(TaskStatus::Done),
            "failed" => Self::End(TaskStatus::Failed),
            "skipped" | "skip" => Self::End(TaskStatus::Skipped),
            "person" | "human" => Self::End(TaskStatus::Person),
            "retry" => Self::Retry,
            _ => match phases.iter().find(|phase| phase.eq_ignore_ascii_case(&name)) {
                Some(phase) => Self::Phase((*phase).to_owned()),
                None => {
                    let known =
                        [&phases[..], &crate::tasks::rules::tasks::ENDS].concat().join(", ");
                    return Err(Error::usage(format!(
                        "A task cannot move to `{}`",
                        text::shorten(&name, 80)
                    ))
                    .hint(format!("It can move to: {known}.")));
                }
            },
        })
    }
}

/// A task's own worker may move it one phase on, back for rework, to `failed` or to a person. One
/// that is with a person is any person's. All else takes a coordinator.
pub fn authorise(state: &State, task: &Task, by: &Worker, target: &TaskTarget) -> Result<()> {
    let is_own = match task.status {
        TaskStatus::Running => {
            task.worker.map(|worker| workers::descends_from(state, worker, by.id)).transpose()?
                == Some(true)
        }
        status => status == TaskStatus::Person && by.person,
    };
    let phases = state.policy.phases();
    let is_back = |phase: &str| {
        phases.iter().take_while(|earlier| **earlier != task.phase).any(|earlier| *earlier == phase)
    };
    let is_free = match target {
        TaskTarget::Phase(phase) => by.person || is_back(phase),
        target => {
            by.person || matches!(target, TaskTarget::End(TaskStatus::Failed | TaskStatus::Person))
        }
    };
    let is_onward = *target == TaskTarget::named(state.policy, task, None)?;
    let (why, remedy) = match (is_own, task.accept_now(state.policy)) {
        _ if state.cause.as_coordinator => return Ok(()),
        (false, _) => (
            format!("it is {}, and not with `{}`", task.status.name(), by.name),
            "Take it first with `tasks next`",
        ),
        _ if is_free => return Ok(()),
        (_, None) if is_onward => return Ok(()),
        (_, Some(command)) if is_onward => {
            (format!("`{command}` has to pass first"), "Finish it with `handoff`, which runs that")
        }
        _ => (
            "a worker moves its task one phase on, back, to `failed` or to `person`".to_owned(),
            "Ask the coordinator",
        ),
    };
    Err(Error::refused(format!("Task `{}` cannot be moved there: {why}", task.name()))
        .hint(format!("{remedy}, or pass --as-coordinator to force the move.")))
}

/// Moves a task. Its worker keeps it through a change of phase if `may_keep` and its role works
/// there; otherwise its claims are released.
pub fn shift(
    state: &mut State,
    task: &mut Task,
    target: &TaskTarget,
    may_keep: bool,
    reason: Option<String>,
) -> Result<()> {
    let holder = task.worker.filter(|_| task.status == TaskStatus::Running);
    let holder: Option<Worker> = holder.map(|id| state.linked(id)).transpose()?;
    let (status, place) = match target {
        TaskTarget::Phase(phase) => {
            task.phase.clone_from(phase);
            let stays = |holder: &Worker| {
                may_keep && take::role_objection(state.policy, task, phase, holder).is_none()
            };
            let staying = holder.as_ref().filter(|holder| stays(holder)).map(|holder| holder.id);
            task.takers.extend(staying.map(|staying| (phase.clone(), staying)));
            let status = if staying.is_some() { TaskStatus::Running } else { TaskStatus::Ready };
            (status, format!("moved to phase `{phase}`"))
        }
        TaskTarget::End(TaskStatus::Person) => {
            (TaskStatus::Person, "was passed to a person".to_owned())
        }
        TaskTarget::End(TaskStatus::Returned) => {
            (TaskStatus::Returned, "went back to the coordinator".to_owned())
        }
        TaskTarget::End(status) => (*status, format!("is {}", status.name())),
        TaskTarget::Retry => (TaskStatus::Ready, "is ready to be taken again".to_owned()),
    };
    let news = format!(
        "Task `{}` {place}{}",
        task.name(),
        reason.as_ref().map(|why| format!(": {why}")).unwrap_or_default()
    );
    if let Some(holder) = holder.filter(|_| status != TaskStatus::Running) {
        claims::release_task(state, &holder, task.name())?;
        if state.cause.worker.as_ref() != Some(&holder.name) {
            notices::tell(
                state,
                holder.id,
                NoticeKind::Lost,
                task.name(),
                format!("{news}. It is no longer yours"),
            )?;
        }
    }
    if status == TaskStatus::Ready {
        (task.effective, task.assignee) = (Effective::default(), None);
    }
    task.note = reason.clone().or(task.note.take().filter(|_| *target == TaskTarget::Retry));
    (task.status, task.reason) = (status, reason);
    state.put(task)?;
    state.log(EventKind::TaskMoved, news)
}

/// Hands a task to another worker: at once with its claims if it is under way, else when it is ready.
pub fn reassign(state: &mut State, task: &mut Task, to: &Worker) -> Result<()> {
    let is_over = task.status.is_finished().then(|| format!("it is {}", task.status.name()));
    if let Some(why) = is_over.or_else(|| take::role_objection(state.policy, task, &task.phase, to))
    {
        return Err(Error::refused(format!(
            "`{}` cannot have task `{}`: {why}",
            to.name,
            task.name()
        )));
    }
    // Under `strict_cost` the new worker has to say what it runs on, which it does by taking it.
    let is_at_once = task.status == TaskStatus::Running
        && (to.person || take::cost(state.policy, task, &Effective::default()) == take::Cost::Fine);
    let note = task.note.clone();
    shift(state, task, &TaskTarget::Retry, false, Some(format!("reassigned to `{}`", to.name)))?;
    (task.assignee, task.note) = (Some(to.id), note);
    state.put(task)?;
    let has_it =
        is_at_once && take::take(state, task, to, to.checkout, Effective::default())?.is_ok();
    let how = if has_it {
        "is now yours, with its claims; `tasks brief` describes it"
    } else {
        "is kept for you; take it with `tasks next`"
    };
    notices::tell(
        state,
        to.id,
        NoticeKind::Granted,
        task.name(),
        format!("Task `{}` {how}", task.name()),
    )
}
