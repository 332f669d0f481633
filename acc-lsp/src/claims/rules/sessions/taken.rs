//! The files that edit hooks have taken automatic claims on.

use serde::{Deserialize, Serialize};

use super::{Session, tool_calls};
use crate::claims::rules::checkouts::CheckoutId;
use crate::claims::rules::claims::Held;
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::workers::WorkerId;
use crate::claims::rules::{claims, notices, workers};
use crate::common::error::Result;
use crate::common::layout::Layout;
use crate::common::lines::{Lines, Marks};
use crate::common::time::{Period, Time};
use crate::ledger::rules::records::{Record, State};

/// A stamp that no file has.
pub const NO_EDIT_DUE: &str = "-";

/// How long others wait for an edit that was allowed and has not been made.
const APPROVAL: Period = Period::seconds(5 * 60);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taken {
    pub session: String,
    pub worker: WorkerId,
    pub checkout: CheckoutId,
    pub path: String,
    /// The file's stamp when the latest edit was allowed. While it stands the edit is yet to come,
    /// and a file that equals its commit has not been committed but is still untouched.
    pub stamp: String,
    /// The file before that edit, until the edit is reported.
    pub before: Option<Lines>,
    /// Where its symbols were then, if some of them are claimed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layout: Option<Layout>,
    /// A hash of the file as the latest reported edit left it.
    pub written: Option<String>,
    /// When the latest edit was allowed.
    #[serde(default)]
    pub allowed_at: Time,
    /// A hash of the file as `HEAD` had it, if that edit left it otherwise. A file that is like
    /// this again has been wiped rather than committed.
    #[serde(default)]
    pub committed: Option<String>,
    /// The file's stamp when its holder was told that it had been wiped.
    #[serde(default)]
    pub wiped: Option<String>,
}

impl Taken {
    /// Whether the latest edit may still come. One that is declined or interrupted is never reported.
    pub fn is_recent(&self, state: &State) -> bool {
        state.now < self.allowed_at + state.policy.lease.min(APPROVAL)
    }
}

/// Settles a file that is clean, with this `stamp` and `hash`. It is given back, unless the work in
/// it was wiped by someone other than its holder.
pub fn settle_clean(state: &mut State, taken: &Taken, stamp: &str, hash: &str) -> Result<()> {
    let mut shells =
        tool_calls::shells_in(state, taken.checkout)?.into_iter().flat_map(|it| it.shell);
    let is_own_doing = shells.any(|it| it.worker == taken.worker && it.aims_at(&taken.path));
    if taken.committed.as_deref() != Some(hash) || is_own_doing {
        return give_back(state, taken);
    }
    let path = &taken.path;
    let news = format!(
        "Your uncommitted changes to `{path}` are gone: it is as `HEAD` has it. You still hold it."
    );
    notices::tell(state, taken.worker, NoticeKind::Trespass, path, news)?;
    state.put(&Taken { wiped: Some(stamp.to_owned()), ..taken.clone() })
}

impl Record for Taken {
    const KIND: &'static str = "taken";
    const QUIET: bool = true;

    fn id(&self) -> String {
        key(&self.session, self.checkout, &self.path)
    }

    fn place(&self) -> Option<&str> {
        Some(&self.path)
    }

    fn owner(&self) -> Option<String> {
        Some(self.session.clone())
    }
}

/// What the reported edits have done to a [`Taken`] file, for those who share it to leave alone.
#[derive(Default, Serialize, Deserialize)]
struct Wrote {
    id: String,
    marks: Marks,
}

impl Record for Wrote {
    const KIND: &'static str = "wrote";
    const QUIET: bool = true;

    fn id(&self) -> String {
        self.id.clone()
    }
}

pub fn add_work(state: &mut State, taken: &Taken, step: &Marks) -> Result<()> {
    let mut marks = work_of(state, std::slice::from_ref(taken))?;
    // A line that was added and removed again is nobody's work, and neither is one that moved.
    for mark in step {
        if !marks.remove(&-mark) {
            marks.insert(*mark);
        }
    }
    state.put(&Wrote { id: taken.id(), marks })
}

pub fn work_of(state: &State, taken: &[Taken]) -> Result<Marks> {
    let mut marks = Marks::new();
    for taken in taken {
        marks.extend(state.get::<Wrote>(taken.id())?.unwrap_or_default().marks);
    }
    Ok(marks)
}

/// Returns the automatic claims of the other agents that edit `path` in `checkout`, each with the
/// lines that it wrote and `me` did not.
pub fn sharers(
    state: &State,
    path: &str,
    checkout: Option<CheckoutId>,
    me: Option<WorkerId>,
) -> Result<Vec<(Held, Marks)>> {
    let work = |worker: Option<WorkerId>| {
        let mut taken = state.at::<Taken>(path)?;
        taken.retain(|it| (Some(it.checkout), Some(it.worker)) == (checkout, worker));
        work_of(state, &taken)
    };
    let mut found = Vec::new();
    for held in claims::covering(state, path)? {
        let (terms, holder) = (&held.claim.terms, held.holder.id);
        if terms.automatic
            && terms.guards(checkout)
            && !me.map_or(Ok(false), |me| workers::descends_from(state, me, holder))?
        {
            found.push((held, &work(Some(holder))? - &work(me)?));
        }
    }
    Ok(found)
}

fn key(session: &str, checkout: CheckoutId, path: &str) -> String {
    format!("{session} {checkout}:{path}")
}

pub fn by(
    state: &State,
    session: &Session,
    checkout: CheckoutId,
    path: &str,
) -> Result<Option<Taken>> {
    state.get(key(&session.key, checkout, path))
}

/// Ends the automatic claim, unless another session of the same worker has taken the file too.
pub fn give_back(state: &mut State, taken: &Taken) -> Result<()> {
    state.delete(taken)?;
    state.delete_by_id::<Wrote>(taken.id())?;
    let is_same = |other: &Taken| {
        (other.worker, other.checkout, &other.path) == (taken.worker, taken.checkout, &taken.path)
    };
    if state.at::<Taken>(&taken.path)?.iter().any(is_same) {
        return Ok(());
    }
    claims::end_automatic(state, &state.linked(taken.worker)?, &taken.path, |claim| {
        claim.terms.checkout == Some(taken.checkout)
    })
}
