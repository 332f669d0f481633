//! The files that edit hooks have taken automatic claims on.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Session, automatic};
use crate::claims::rules::checkouts::CheckoutId;
use crate::claims::rules::claims::Held;
use crate::claims::rules::workers::WorkerId;
use crate::claims::rules::{claims, workers};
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
    /// A hash of the file as the latest reported edit left it, or its stamp if git ignores it.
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
    /// The stamp of `HEAD`'s log when `committed` was read, which holds for as long as this does.
    #[serde(default)]
    pub head_stamp: String,
    /// The directory into which the file was copied before another's command could overwrite it.
    #[serde(default)]
    pub copy: Option<PathBuf>,
}

impl Taken {
    /// Whether the latest edit may still come. One that is declined or interrupted is never reported.
    pub fn is_recent(&self, state: &State) -> bool {
        state.now < self.allowed_at + state.policy.lease.min(APPROVAL)
    }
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
    let lapsed = checkout.map(|it| automatic::lapsed(state, path, it)).transpose()?;
    for held in claims::covering(state, path)?.into_iter().chain(lapsed.unwrap_or_default()) {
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

pub(super) fn forget(state: &mut State, taken: &Taken) -> Result<()> {
    state.delete(taken)?;
    state.delete_by_id::<Wrote>(taken.id())
}

/// Changes each record of `path` in `checkout` but those of `except`.
pub fn update(
    state: &mut State,
    (checkout, path): (CheckoutId, &str),
    except: Option<WorkerId>,
    change: impl Fn(&mut Taken),
) -> Result<()> {
    for mut taken in state.at::<Taken>(path)? {
        if taken.checkout == checkout && Some(taken.worker) != except {
            change(&mut taken);
            state.put(&taken)?;
        }
    }
    Ok(())
}
