//! Whether a commit may touch a file inside another worker's write claim.
//!
//! It may if the change is not the committer's own: every line comes from the base or the holder's
//! branch, takes back what this branch did, or was accepted.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::changes;
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::claims::Held;
use crate::claims::rules::workers::WorkerId;
use crate::common::error::Result;
use crate::common::layout;
use crate::common::lines::{Lines, Marks};
use crate::common::time::{Period, Time};
use crate::ledger::rules::records::{Filter, Record, State};

/// How long an acceptance lasts, and how long a refused change can be accepted.
const MEMORY: Period = Period::seconds(7 * 24 * 3600);

/// Stands for the holder where a change lies outside an assignment. No worker has this id.
pub const COORDINATORS: WorkerId = 0;

/// A file as git stores it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GitVersion {
    pub mode: String,
    pub id: String,
}

/// What the commit does to one file. A rename is a deletion and an addition.
#[derive(Clone, Debug)]
pub struct Staged {
    pub path: String,
    /// The file before and after the commit, where it exists.
    pub old: Option<GitVersion>,
    pub new: Option<GitVersion>,
    /// For a submodule, or a file past the size limit, the text is its id.
    pub old_text: Vec<u8>,
    pub new_text: Vec<u8>,
}

/// What some work did to one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileWork {
    pub marks: Marks,
    /// What it made of the file; `None` if it deleted it.
    pub versions: BTreeSet<Option<GitVersion>>,
}

impl FileWork {
    pub fn add(&mut self, other: &Self) {
        self.marks.extend(&other.marks);
        self.versions.extend(other.versions.iter().cloned());
    }

    /// Returns this work without what would take `other` back.
    pub fn sparing(mut self, other: &Self) -> Self {
        self.marks.retain(|mark| !other.marks.contains(&-mark));
        if !other.versions.is_empty() {
            self.versions.clear();
        }
        self
    }
}

impl Staged {
    /// Returns what the commit does to the file, or to one symbol of it.
    pub fn marks(&self, symbol: Option<&str>) -> Marks {
        let texts = [&self.old_text, &self.new_text];
        let Some(symbol) = symbol else {
            return Lines::of(texts[0]).all_marks(&Lines::of(texts[1]));
        };
        let [old, new] = texts.map(|text| changes::ParsedFile::of(&self.path, text));
        let hunks = layout::touched(old.as_version(), new.as_version(), symbol);
        hunks.iter().flat_map(|hunk| old.lines.marks(&new.lines, hunk)).collect()
    }

    /// Returns whether the commit takes one of `lines`. A line with no word in it is too common to
    /// be anyone's.
    pub fn takes_any(&self, lines: &Marks) -> bool {
        let worded = |text: &[u8]| {
            let mut kept = Vec::from_iter(text.split_inclusive(|byte| *byte == b'\n'));
            kept.retain(|line| line.iter().any(|it| it.is_ascii_alphanumeric() || !it.is_ascii()));
            Lines::of(&kept.concat())
        };
        !worded(&self.old_text).all_marks(&worded(&self.new_text)).is_disjoint(lines)
    }

    /// Returns whether the commit does nothing to the file, or to `symbol`, that `allowed` did not.
    pub fn is_within(&self, allowed: &FileWork, symbol: Option<&str>) -> bool {
        if allowed.versions.contains(&self.new) {
            return true;
        }
        let keeps_mode = self.old.as_ref().zip(self.new.as_ref()).is_none_or(|(old, new)| {
            old.mode == new.mode || allowed.versions.iter().flatten().any(|it| it.mode == new.mode)
        });
        let marks = self.marks(symbol);
        // Two diffs of one change may disagree on which of several equal lines has moved.
        let is_explained = |mark| allowed.marks.contains(mark) || marks.contains(&-mark);
        keeps_mode && !marks.is_disjoint(&allowed.marks) && marks.iter().all(is_explained)
    }
}

pub struct Committer {
    pub checkout: Option<CheckoutId>,
    /// Whether the committer is known, rather than any of the workers in this checkout.
    pub is_known: bool,
    pub is_person: bool,
}

impl Committer {
    /// Returns whether a change inside `held` stops the commit, rather than earning a warning.
    pub fn is_stopped_by(&self, held: &Held) -> bool {
        let terms = &held.claim.terms;
        match self.is_known {
            // People commit what their agents wrote, which is how an automatic claim ends.
            true => !(terms.automatic && self.is_person),
            false => terms.checkout.is_some() && terms.checkout != self.checkout,
        }
    }
}

/// Returns the checkouts whose branches hold the work of the holder of `held`.
pub fn homes(state: &State, held: &Held) -> Result<Vec<Checkout>> {
    let mut all: Vec<Checkout> = state.find(Filter::All)?;
    all.retain(|it| Some(it.id) == held.claim.terms.checkout || it.worker == Some(held.holder.id));
    Ok(all)
}

/// A change whose commit the guard refuses until its holder has accepted it.
#[derive(Debug, Serialize, Deserialize)]
pub struct RefusedCommit {
    pub holder: WorkerId,
    pub path: String,
    /// Where its commit was refused; `None` once it is accepted, which holds in every checkout.
    refused_in: Option<CheckoutId>,
    pub(super) work: FileWork,
    at: Time,
}

impl Record for RefusedCommit {
    const KIND: &'static str = "offer";
    const QUIET: bool = true;

    fn id(&self) -> String {
        key(self.holder, self.refused_in, &self.path)
    }
}

fn key(holder: WorkerId, refused_in: Option<CheckoutId>, path: &str) -> String {
    format!("{holder}:{}:{path}", refused_in.unwrap_or(0))
}

pub fn accepted(state: &State, holder: WorkerId, path: &str) -> Result<FileWork> {
    let found = state.get::<RefusedCommit>(key(holder, None, path))?;
    Ok(found.filter(|it| state.now < it.at + MEMORY).map(|it| it.work).unwrap_or_default())
}

/// Lets `work` be committed inside the claim of `holder`.
pub fn allow(state: &mut State, holder: WorkerId, path: &str, mut work: FileWork) -> Result<()> {
    work.add(&accepted(state, holder, path)?);
    state.put(&RefusedCommit {
        holder,
        path: path.to_owned(),
        refused_in: None,
        work,
        at: state.now,
    })
}

/// Keeps a refused change for its holder to accept. Not every one is an ACC102: it may be older
/// than the claim, or lie in the holder's own checkout.
pub fn refuse(
    state: &mut State,
    checkout: CheckoutId,
    holder: WorkerId,
    file: &Staged,
) -> Result<()> {
    let path = file.path.clone();
    let work = FileWork { marks: file.marks(None), versions: [file.new.clone()].into() };
    state.put(&RefusedCommit { holder, path, refused_in: Some(checkout), work, at: state.now })
}

/// Returns the refused changes that can still be accepted.
pub fn refused(state: &mut State) -> Result<Vec<RefusedCommit>> {
    forget_old(state)?;
    let mut commits: Vec<RefusedCommit> = state.find(Filter::All)?;
    commits.retain(|it| it.refused_in.is_some());
    Ok(commits)
}

pub fn forget_old(state: &mut State) -> Result<()> {
    let mut old: Vec<RefusedCommit> = state.find(Filter::All)?;
    old.retain(|it| it.at + MEMORY <= state.now);
    old.iter().try_for_each(|it| state.delete(it))
}
