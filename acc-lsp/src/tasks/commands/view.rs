//! Tasks as results show them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::claims::rules::workers;
use crate::common::error::Result;
use crate::common::scope::Scope;
use crate::common::text;
use crate::config::ModelClass;
use crate::ledger::rules::records::State;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::{Effective, TaskOnBoard, TaskStatus, approval};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TaskView {
    pub id: String,
    pub outcome: String,
    pub status: TaskStatus,
    pub reason: Option<String>,
    pub phase: String,
    pub wave: usize,
    /// Who has it, is to have it, or had it last.
    pub worker: Option<String>,
    pub role: Option<String>,
    pub scopes: Vec<String>,
    pub reads: Vec<String>,
    pub waits_for: Vec<String>,
    pub attempts: u32,
    /// How long it has been running.
    pub seconds: Option<u64>,
    /// Whether that is over its budget (ACC104).
    pub overdue: bool,
    /// Its `accept` command, while that is not approved in this clone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unapproved: Option<String>,
    pub requested: Requested,
    pub effective: Effective,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Requested {
    pub class: ModelClass,
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl TaskView {
    pub fn of(
        state: &State,
        TaskOnBoard { task, status, reason, waits_for }: &TaskOnBoard,
    ) -> Result<Self> {
        let spelled = |scopes: &[Scope]| scopes.iter().map(Scope::to_string).collect();
        let (spec, running) =
            (&task.plan.spec, task.started_at.filter(|_| *status == TaskStatus::Running));
        let worker = if task.status == TaskStatus::Ready { task.assignee } else { task.worker };
        Ok(Self {
            id: spec.id.clone(),
            outcome: spec.outcome.clone(),
            status: *status,
            reason: reason.clone(),
            phase: task.phase.clone(),
            wave: task.wave,
            worker: worker.map(|id| workers::name_of(state, id)).transpose()?,
            role: spec.role.clone(),
            scopes: spelled(&task.plan.scopes),
            reads: spelled(&task.plan.reads),
            waits_for: waits_for.clone(),
            attempts: task.attempts,
            seconds: running.map(|since| (state.now - since).as_seconds()),
            overdue: running.is_some_and(|since| state.now > since + task.budget(state.policy)),
            unapproved: approval::unapproved(state, task)?
                .filter(|_| !status.is_finished())
                .map(str::to_owned),
            requested: Requested {
                class: task.class,
                model: task.requested_model(state.policy).map(str::to_owned),
                effort: spec.effort.clone(),
            },
            effective: task.effective.clone(),
        })
    }

    pub fn all(state: &State, board: &[TaskOnBoard]) -> Result<Vec<Self>> {
        board.iter().map(|standing| Self::of(state, standing)).collect()
    }

    pub fn named(state: &State, id: &str) -> Result<Self> {
        Self::of(state, &tasks::standing(state, tasks::named(state, id)?)?)
    }

    /// What there is to say besides its status.
    pub fn remark(&self) -> String {
        match (&self.reason, self.overdue) {
            (_, true) => "over its time (ACC104)".to_owned(),
            (Some(reason), _) => text::shorten(reason, 100),
            (None, _) if self.unapproved.is_some() => "needs `tasks approve`".to_owned(),
            (None, _) if self.waits_for.is_empty() => String::new(),
            (None, _) => format!("after {}", text::list(&self.waits_for)),
        }
    }

    pub fn sentence(&self) -> String {
        let phase =
            (self.status <= TaskStatus::Blocked).then(|| format!(" in phase `{}`", self.phase));
        let worker = self
            .worker
            .as_ref()
            .filter(|_| self.status <= TaskStatus::Blocked)
            .map(|name| format!(", with `{name}`"));
        let status = match self.status {
            TaskStatus::Person => "with a person".to_owned(),
            status => status.name(),
        };
        format!(
            "Task `{}` is {status}{}{}",
            self.id,
            phase.unwrap_or_default(),
            worker.unwrap_or_default()
        )
    }
}

/// How many tasks have each status.
#[derive(Debug, Default, Serialize)]
pub struct Progress {
    pub total: usize,
    #[serde(flatten)]
    pub counts: BTreeMap<TaskStatus, usize>,
}

impl Progress {
    pub fn of(state: &State) -> Result<Self> {
        Self::with_open(state, &tasks::open(state)?)
    }

    /// `open` are all the tasks that are not finished.
    pub fn with_open(state: &State, open: &[TaskOnBoard]) -> Result<Self> {
        let mut counts = BTreeMap::from(tasks::finished(state)?);
        counts.retain(|_, count| *count > 0);
        open.iter().for_each(|standing| *counts.entry(standing.status).or_default() += 1);
        Ok(Self { total: counts.values().sum(), counts })
    }

    /// "2 of 5 tasks done: 1 running, 2 waiting".
    pub fn sentence(&self) -> String {
        let rest = self.counts.iter().filter(|(status, _)| **status != TaskStatus::Done);
        let rest: Vec<String> =
            rest.map(|(status, count)| format!("{count} {}", status.name())).collect();
        let (done, colon) = (
            self.counts.get(&TaskStatus::Done).unwrap_or(&0),
            if rest.is_empty() { "" } else { ": " },
        );
        format!("{done} of {} done{colon}{}", text::count(self.total, "task"), rest.join(", "))
    }
}
