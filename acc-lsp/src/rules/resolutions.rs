//! What integration and `resolve` leave in the ledger.

use serde::{Deserialize, Serialize};

use super::error::Result;
use super::records::{Filter, Record, State, keyed_by};
use super::time::Time;

/// Work that git could not merge into the base. No forecast sees copies or bare branches, so this
/// is how theirs becomes a conflict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clash {
    /// What `integrate` calls the work.
    pub name: String,
    pub worker: Option<String>,
    pub checkout: Option<String>,
    pub branch: Option<String>,
    pub commit: String,
    pub base: String,
    pub paths: Vec<String>,
}

impl Clash {
    pub fn conflict_id(&self) -> String {
        super::forecast::id_of(&format!("{} {}", self.name, self.commit))
    }
}

/// A forecast conflict that has been decided.
#[derive(Serialize, Deserialize)]
pub struct Decided {
    pub conflict: String,
}

/// Keeps work that acc-lsp did not start out of integration, after a decision against it.
#[derive(Serialize, Deserialize)]
pub struct Hold {
    /// The root of its checkout, or else its branch.
    pub work: String,
    /// The one that was decided. Work can give way in several.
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

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    /// The checkout with this root has nothing more to integrate.
    After(String),
    /// The same, and then it has merged the base. Git would let it in without, and it would break.
    OnTopOf(String),
    /// It has merged this commit of the base.
    Merged(String),
    /// It is no longer this tree, which was discarded.
    Changed(String),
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
    Clash: "clash" name,
    Decided: "decided" conflict,
    Landing: "landing" task,
}

/// Ends what stood against some work, and what waited for it, now that `commit` has it. `name` is
/// what a [`Clash`] knows it by, and `work` what a [`Hold`] does.
pub fn note_merged(state: &mut State, name: &str, work: &str, commit: &str) -> Result<()> {
    state.delete_by_id::<Clash>(name)?;
    for hold in state.find::<Hold>(Filter::All)? {
        match &hold.until {
            _ if hold.work == work => state.delete(&hold)?,
            Until::After(first) if first == work => state.delete(&hold)?,
            Until::OnTopOf(first) if first == work => {
                state.put(&Hold { until: Until::Merged(commit.to_owned()), ..hold })?
            }
            _ => {}
        }
    }
    Ok(())
}
