//! Messages that wait for a worker's next contact.

use serde::{Deserialize, Serialize};

use super::workers::{Worker, WorkerId};
use crate::common::error::Result;
use crate::common::retention;
use crate::common::time::Time;
use crate::ledger::rules::records::{Filter, Record, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    /// A claim was taken over, force-released or lost with its checkout.
    Lost,
    Lapsed,
    /// A queued claim, or one made by a coordinator, is now held.
    Granted,
    /// Something under a read claim changed, or a claim followed a rename.
    Changed,
    /// Someone changed something under a write claim.
    Trespass,
    /// The worker changed something outside its assignment.
    Breach,
}

impl NoticeKind {
    /// Whether a person should be interrupted for it.
    pub fn is_urgent(self) -> bool {
        matches!(self, Self::Lost | Self::Lapsed | Self::Granted)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub kind: NoticeKind,
    pub scope: String,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
struct Unread {
    worker: WorkerId,
    at: Time,
    notice: Notice,
}

impl Record for Unread {
    const KIND: &'static str = "notice";

    /// News of one kind about one place replaces the earlier news.
    fn id(&self) -> String {
        format!("{}:{:?}:{}", self.worker, self.notice.kind, self.notice.scope)
    }

    fn owner(&self) -> Option<String> {
        Some(self.worker.to_string())
    }
}

pub fn tell(
    state: &mut State,
    worker: WorkerId,
    kind: NoticeKind,
    scope: impl ToString,
    message: String,
) -> Result<()> {
    let notice = Notice { kind, scope: scope.to_string(), message };
    state.put(&Unread { worker, at: state.now, notice })
}

pub fn any_for(state: &State, worker: WorkerId) -> Result<bool> {
    Ok(!state.owned_by::<Unread>(worker)?.is_empty())
}

/// Hands over a worker's notices, oldest first. Each is delivered once.
pub fn take(state: &mut State, worker: WorkerId) -> Result<Vec<Notice>> {
    let mut unread: Vec<Unread> = state.owned_by(worker)?;
    unread.sort_by_key(|unread| unread.at);
    unread.into_iter().map(|unread| state.delete(&unread).map(|()| unread.notice)).collect()
}

/// Drops the old notices of workers who have left.
pub fn forget_undeliverable(state: &mut State) -> Result<()> {
    for unread in state.find::<Unread>(Filter::All)? {
        if retention::is_old(unread.at, state.now) && state.linked::<Worker>(unread.worker)?.left {
            state.delete(&unread)?;
        }
    }
    Ok(())
}
