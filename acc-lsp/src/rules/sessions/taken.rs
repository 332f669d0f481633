//! The files that edit hooks have taken automatic claims on.

use serde::{Deserialize, Serialize};

use super::Session;
use crate::rules::checkouts::CheckoutId;
use crate::rules::claims;
use crate::rules::error::Result;
use crate::rules::layout::Layout;
use crate::rules::lines::{Lines, Marks};
use crate::rules::records::{Record, State};
use crate::rules::workers::WorkerId;

/// A stamp that no file has.
pub const NO_EDIT_DUE: &str = "-";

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
