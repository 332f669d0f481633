//! What integration and `resolve` leave in the ledger.

use serde::{Deserialize, Serialize};

use super::conflict::{
    Conflict, ConflictKind, ConflictPlace, ConflictSide, Extent, SideSource, id_of,
};
use crate::changes::rules::changes;
use crate::changes::rules::changes::Change;
use crate::claims::rules::{checkouts, jobs};
use crate::common::error::Result;
use crate::common::lines::Marks;
use crate::common::time::Time;
use crate::config::Strategy;
use crate::ledger::rules::records::{Filter, Record, State, keyed_by};

/// Work that git could not merge into the base. No forecast sees copies or bare branches, so this
/// is how theirs becomes a conflict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedMerge {
    /// What `integrate` calls the work.
    pub name: String,
    pub worker: Option<String>,
    pub checkout: Option<String>,
    pub branch: Option<String>,
    pub commit: String,
    pub base: String,
    pub paths: Vec<String>,
}

impl FailedMerge {
    pub fn conflict_id(&self) -> String {
        id_of(&format!("{} {}", self.name, self.commit))
    }

    pub fn into_conflict(self) -> Conflict {
        let Self { worker, checkout: root, branch, base, paths, .. } = self.clone();
        let places = paths.into_iter().map(|path| ConflictPlace { path, range: None }).collect();
        let sides = [
            ConflictSide::new(SideSource::Base(base), Vec::new()),
            ConflictSide::new(SideSource::Commits { branch, worker, root }, places),
        ];
        Conflict { kind: ConflictKind::FailedMerge(self), sides }
    }
}

/// A decision on a conflict. It hides nothing: the conflict is listed for as long as the code
/// collides.
#[derive(Serialize, Deserialize)]
pub struct ConflictDecision {
    pub conflict: String,
    #[serde(default)]
    pub state: ConflictState,
    /// What follows from it, as a clause.
    #[serde(default)]
    pub effect: String,
    /// The collision that it saw.
    #[serde(default)]
    pub extent: Extent,
    /// The roots of the two sides' checkouts.
    #[serde(default)]
    pub roots: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConflictState {
    #[default]
    Open,
    /// One side waits for the other to go in.
    Waiting,
    /// Both sides may go in.
    Accepted,
    Discarded,
    Reassigned,
}

impl ConflictState {
    pub fn after(strategy: Strategy) -> Self {
        match strategy {
            Strategy::Sequentialize => Self::Waiting,
            Strategy::Merge => Self::Accepted,
            Strategy::Discard => Self::Discarded,
            Strategy::Reassign => Self::Reassigned,
            Strategy::AskUser => Self::Open,
        }
    }
}

impl ConflictDecision {
    /// Returns the decision on `conflict`, unless the collision has since gone beyond it.
    pub fn on(state: &State, conflict: &Conflict) -> Result<Option<Self>> {
        let found = state.get::<Self>(conflict.id())?;
        Ok(found.filter(|it| {
            it.state != ConflictState::Open && conflict.extent().is_subset(&it.extent)
        }))
    }
}

/// Withdraws the decision on a conflict and all that it holds back. Returns whether there was one.
pub fn undo(state: &mut State, id: &str) -> Result<bool> {
    let mut holds = state.find::<Hold>(Filter::All)?;
    holds.retain(|hold| hold.conflict == id);
    holds.iter().try_for_each(|hold| state.delete(hold))?;
    let was_decided = state.get::<ConflictDecision>(id)?.is_some();
    state.delete_by_id::<ConflictDecision>(id)?;
    Ok(was_decided || !holds.is_empty())
}

/// Returns what a [`Hold`] knows a task by. No checkout or branch has such a name.
pub fn task_key(id: &str) -> String {
    format!("task {}", id.to_lowercase())
}

/// Says which work a task has given way to that the base still lacks, if any.
pub fn awaited_by(state: &State, task: &str) -> Result<Option<String>> {
    let kept = jobs::kept(state)?;
    for Hold { until, conflict, .. } in state.owned_by::<Hold>(task_key(task))? {
        if let Until::Landed { root, path } = until
            && let Some(checkout) = checkouts::at_root(state, &root)?
            && !kept.iter().any(|job| job.has_given_up(&root))
            && state.get::<Change>(changes::key(checkout.id, &path))?.is_some()
        {
            return Ok(Some(format!(
                "it gave way in conflict {conflict}, and the base lacks the change to `{path}` in {}",
                checkout.label()
            )));
        }
    }
    Ok(None)
}

/// Keeps work out of integration, or a task from starting, after a decision against it.
#[derive(Serialize, Deserialize)]
pub struct Hold {
    /// The root of its checkout, or else its branch; or a [`task_key`].
    pub work: String,
    /// The conflict that was decided. Work can give way in several.
    pub conflict: String,
    pub until: Until,
}

impl Record for Hold {
    const KIND: &'static str = "hold";

    fn id(&self) -> String {
        format!("{} {}", self.conflict, self.work)
    }

    fn owner(&self) -> Option<String> {
        Some(self.work.clone())
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    /// The checkout with this root has nothing more to integrate.
    After(String),
    /// That checkout has nothing more to integrate, and the held work has then merged the base.
    /// Git would let it in without, and it would break.
    OnTopOf(String),
    /// It has merged this commit of the base.
    Merged(String),
    /// It is no longer this tree, which was discarded.
    Changed(String),
    /// Its change to this file has none of these marks, which were discarded.
    Without { path: String, marks: Marks },
    /// The base has the change to this file in the checkout with this root.
    Landed { root: String, path: String },
}

/// The commits with which a task's work went in.
#[derive(Serialize, Deserialize)]
pub struct Landing {
    /// The task's id in lower case.
    pub task: String,
    /// When the attempt that did it started.
    pub started_at: Option<Time>,
    /// The work leads from this commit to `commit`.
    pub since: String,
    pub commit: String,
}

keyed_by! {
    FailedMerge: "clash" name,
    ConflictDecision: "decided" conflict,
    Landing: "landing" task,
}

/// Ends what stood against some work, and what waited for it, now that `commit` has it. `name` is
/// what a [`FailedMerge`] knows it by, and `work` what a [`Hold`] does.
pub fn note_merged(state: &mut State, name: &str, work: &str, commit: &str) -> Result<()> {
    state.delete_by_id::<FailedMerge>(name)?;
    for hold in state.find::<Hold>(Filter::All)? {
        match &hold.until {
            _ if hold.work == work => state.delete(&hold)?,
            Until::After(first) | Until::Landed { root: first, .. } if first == work => {
                state.delete(&hold)?
            }
            Until::OnTopOf(first) if first == work => {
                state.put(&Hold { until: Until::Merged(commit.to_owned()), ..hold })?
            }
            _ => {}
        }
    }
    Ok(())
}
