//! The record of a task, which limits what its worker may change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::task_spec::{FanOut, Spec};
use super::workers::WorkerId;
use crate::common::error::Result;
use crate::common::scope::Scope;
use crate::common::text;
use crate::common::time::{Period, Time};
use crate::config::{ModelClass, Policy};
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Record, State};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub plan: Planned,
    /// Its position among all tasks, by wave and then by the order of its plan.
    pub order: u64,
    /// A number that the tasks which were added together share.
    pub plan_number: u64,
    /// The number of its wave, from 1.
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

    /// Returns the index key of this status. All unfinished tasks share one.
    pub fn shelf(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Skipped => "skipped",
            _ => "open",
        }
    }

    pub fn is_stuck(self) -> bool {
        matches!(self, Self::Failed | Self::Blocked | Self::Returned)
    }
}

impl Record for Task {
    const KIND: &'static str = "task";

    fn id(&self) -> String {
        self.plan.spec.id.to_lowercase()
    }

    /// Tasks are indexed by status, so that workers need not read the finished ones.
    fn place(&self) -> Option<&str> {
        Some(self.status.shelf())
    }

    /// A task is indexed by its worker while it runs, and its group once it is done.
    fn owner(&self) -> Option<String> {
        match self.status {
            TaskStatus::Running => self.worker.map(|id| id.to_string()),
            TaskStatus::Done => self.group.as_deref().map(group_key),
            _ => None,
        }
    }
}

pub fn group_key(group: &str) -> String {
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

    /// Whether the task is one role's part of a review, which has a single phase.
    pub fn is_review(&self) -> bool {
        self.plan.spec.fan_out == Some(FanOut::Review)
    }

    /// The name of the model that is asked for, if the config gives its class one.
    pub fn requested_model<'a>(&self, policy: &'a Policy) -> Option<&'a str> {
        policy.models.name_of(self.class)
    }
}

/// A task with its scopes spelled out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Planned {
    pub spec: Spec,
    /// What it claims for writing.
    pub scopes: Vec<Scope>,
    pub reads: Vec<Scope>,
    /// Where it may write as far as its role allows: its scopes as written, and its artifacts.
    pub bounds: Vec<Scope>,
    /// `depends_on`, as indices into the plan.
    #[serde(skip)]
    pub depends_on: Vec<usize>,
    /// `depends_on` that names tasks of an earlier plan.
    #[serde(skip)]
    pub needs_earlier: Vec<String>,
}

/// The tasks that a worker has under way.
pub fn running(state: &State, worker: WorkerId) -> Result<Vec<Task>> {
    state.owned_by(worker)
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
