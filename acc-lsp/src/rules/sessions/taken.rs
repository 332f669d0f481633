//! The files that edit hooks have taken automatic claims on.

use serde::{Deserialize, Serialize};

use super::Session;
use crate::rules::checkouts::CheckoutId;
use crate::rules::claims;
use crate::rules::error::Result;
use crate::rules::lines::Lines;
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
