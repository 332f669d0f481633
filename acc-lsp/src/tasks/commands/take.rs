//! `tasks available` and `tasks next`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Progress, TaskList, TaskView, brief};
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::claims::Obstacle;
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{limits, workers};
use crate::claims::views::ClaimView;
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::config::Role;
use crate::ledger::rules::records::State;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::flow::TaskTarget;
use crate::tasks::rules::tasks::take::Cost;
use crate::tasks::rules::tasks::{
    ConcurrencyLimit, Effective, TaskOnBoard, TaskStatus, flow, take,
};

/// List the tasks that you may take now, nearest to completion first
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Available {
    /// As a worker with this role would see them
    #[arg(long)]
    pub role: Option<String>,
}

impl Operation for Available {
    const NAME: &'static str = "tasks_available";
    type Output = TaskList;

    fn run(self, call: &mut Call) -> Result<TaskList> {
        call.read(|state, viewer| {
            self.role.as_deref().map(|name| known_role(state, name)).transpose()?;
            let worker = viewer.worker.clone().unwrap_or_default();
            let worker = Worker {
                role: self.role.or(worker.role),
                checkout: viewer.checkout_id(),
                ..worker
            };
            Ok(TaskList { tasks: TaskView::all(state, &take::available(state, &worker)?)? })
        })
    }
}

fn known_role<'a>(state: &'a State, name: &str) -> Result<(&'a str, &'a Role)> {
    state.policy.role(name).ok_or_else(|| {
        Error::usage(format!(
            "There is no role `{}` in multi_agent.roles",
            text::shorten(name, 100)
        ))
    })
}

/// Take the first available task with its claims, and get its brief
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Next {
    /// Take this task and no other
    pub id: Option<String>,
    /// Your role from now on, if you have none yet
    #[arg(long)]
    pub role: Option<String>,
    /// The model that you run on
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The reasoning effort that you run with
    #[arg(long)]
    pub effort: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TakeStatus {
    Granted,
    Refused,
    /// No task is available.
    #[default]
    None,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TakenTask {
    pub status: TakeStatus,
    pub task: Option<TaskView>,
    pub claims: Vec<ClaimView>,
    pub brief: Option<String>,
    pub message: String,
    /// The agents who fill `max_concurrency`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub busy: Vec<String>,
    pub warnings: Vec<String>,
}

impl Operation for Next {
    const NAME: &'static str = "tasks_next";
    const USES_GRAPH: bool = true;
    type Output = TakenTask;

    fn run(self, call: &mut Call) -> Result<TakenTask> {
        for (what, given) in [("model", &self.model), ("effort", &self.effort)] {
            given.as_deref().map(|given| text::name(what, given)).transpose()?;
        }
        let project = call.project;
        let mut taken = call.write(|state, actor| {
            let worker = self.with_role(state, &actor.worker)?;
            let coordinator = worker.coordinator || state.cause.as_coordinator;
            let worker = Worker { checkout: Some(actor.checkout.id), coordinator, ..worker };
            let taken = self.attempt(state, &worker)?;
            if taken.task.is_some() {
                workers::settle_in(state, &actor.worker, &actor.checkout)?;
            }
            Ok(taken)
        })?;
        let policy = call.enabled_policy()?;
        if let Some(task) = &taken.task {
            taken.brief = Some(
                project
                    .ledger
                    .read(&policy, |state| brief::write(project, state, &task.id, None))?
                    .brief,
            );
        }
        if !taken.busy.is_empty() {
            call.diagnostics.push(limits::no_seat(
                project.main_file(&project.main_config()),
                &policy,
                &taken.busy,
            ));
        }
        Ok(taken)
    }

    fn is_refusal(taken: &TakenTask) -> bool {
        taken.task.is_none()
    }
}

impl Next {
    fn with_role(&self, state: &mut State, worker: &Worker) -> Result<Worker> {
        let Some(name) = &self.role else { return Ok(worker.clone()) };
        let (name, role) = known_role(state, name)?;
        let name = name.to_owned();
        match take::role_of(state.policy, worker) {
            Some((own, _)) if own == name => Ok(worker.clone()),
            None if !role.coordinator => {
                workers::update(state, worker.id, |worker| worker.role = Some(name))
            }
            _ => Err(Error::refused(format!(
                "`{}` cannot take on role `{name}` here",
                worker.name
            ))
            .hint(
                "`acc-lsp agents join NAME --role ROLE` changes a role, or makes a coordinator.",
            )),
        }
    }

    fn attempt(&self, state: &mut State, worker: &Worker) -> Result<TakenTask> {
        let effective = Effective { model: self.model.clone(), effort: self.effort.clone() };
        let mut taken = TakenTask { status: TakeStatus::Refused, ..TakenTask::default() };
        let mut why = None;
        let candidates = match &self.id {
            None => take::available(state, worker)?,
            Some(id) => {
                let wanted = tasks::standing(state, tasks::named(state, id)?)?;
                why = take::objection(state, &wanted, worker)?;
                if why.is_some() { Vec::new() } else { vec![wanted] }
            }
        };
        for TaskOnBoard { mut task, .. } in candidates {
            match take::cost(state.policy, &task, &effective) {
                _ if worker.person => {}
                Cost::Fine => {}
                // One worker who forgot to name its model must not empty the board.
                Cost::Unenforceable(_) if !taken.warnings.is_empty() => continue,
                Cost::OtherModel(reason) => {
                    why = Some(reason);
                    continue;
                }
                Cost::Unenforceable(reason) => {
                    taken.warnings.push(format!(
                        "Task `{}` went back to the coordinator (strict_cost): {reason}",
                        task.name()
                    ));
                    flow::shift(
                        state,
                        &mut task,
                        &TaskTarget::End(TaskStatus::Returned),
                        false,
                        Some(reason.clone()),
                    )?;
                    why = Some(format!(
                        "{reason}, so under strict_cost it went back to the coordinator"
                    ));
                    continue;
                }
            }
            match take::take(state, &mut task, worker, worker.checkout, effective.clone())? {
                Ok(held) => {
                    let message = format!("`{}` took task `{}`", worker.name, task.name());
                    let (task, claims) =
                        (Some(TaskView::named(state, task.name())?), ClaimView::all(state, &held)?);
                    return Ok(TakenTask {
                        status: TakeStatus::Granted,
                        task,
                        claims,
                        message,
                        ..taken
                    });
                }
                Err(Obstacle::Capacity(busy)) => {
                    let message = format!(
                        "`{}` would be one agent too many: {} may work at once (ACC101)",
                        worker.name,
                        ConcurrencyLimit::in_force(state)?
                    );
                    return Ok(TakenTask { busy, message, ..taken });
                }
                Err(_) => {
                    why = Some(
                        "another worker holds its scopes, or is ahead in the queue for them"
                            .to_owned(),
                    )
                }
            }
        }
        Ok(match (&self.id, why) {
            (Some(id), Some(why)) => {
                TakenTask { message: format!("Task `{id}` cannot be taken: {why}"), ..taken }
            }
            (_, why) => {
                let progress = Progress::of(state)?.sentence();
                let why = why.map(|why| format!("; of one, {why}")).unwrap_or_default();
                TakenTask {
                    status: TakeStatus::None,
                    message: format!("No task is available to `{}` ({progress}){why}", worker.name),
                    ..taken
                }
            }
        })
    }
}
