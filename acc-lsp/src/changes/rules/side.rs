//! One checkout's changes, as a forecast reads them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use acc_analyzers::Revision;

use crate::changes::rules::changes;
use crate::changes::rules::changes::{
    BaseChanges, Change, ChangeStatus, Content, History, StoredRevision, SummaryVersion,
};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{claims, jobs, workers};
use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::common::merge;
use crate::common::time::Period;
use crate::ledger::rules::records::{Filter, State};

/// A checkout with no live worker drops out of every forecast this long after its last change.
const IDLE: Period = Period::seconds(7 * 24 * 3600);

/// Returns the checkouts and parked branches that have changes and are still being worked on.
pub fn active(state: &State) -> Result<Vec<(Checkout, SummaryVersion)>> {
    let (mut found, kept) = (Vec::new(), jobs::kept(state)?);
    for summary_version in state.find::<SummaryVersion>(Filter::All)? {
        let checkout: Checkout = state.linked(summary_version.checkout)?;
        if !kept.iter().any(|job| job.has_given_up(&checkout.root))
            && changes::any_in(state, checkout.id)?
            && (state.now < summary_version.changed_at + IDLE || has_live_worker(state, &checkout)?)
        {
            found.push((checkout, summary_version));
        }
    }
    found.sort_by(|a, b| a.0.name.cmp(&b.0.name));
    Ok(found)
}

fn has_live_worker(state: &State, checkout: &Checkout) -> Result<bool> {
    let is_here = |worker: &Worker| worker.checkout == Some(checkout.id);
    for worker in workers::present(state)?.into_iter().filter(is_here) {
        if worker.is_running(state) || !claims::held_by(state, worker.id)?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

pub struct Side {
    pub checkout: CheckoutId,
    pub files: BTreeMap<String, Arc<ChangedFile>>,
    /// The files that the base has changed since.
    pub behind: Vec<String>,
}

/// The bulk of a changed file is read when a forecast first needs it.
pub struct ChangedFile {
    pub change: Change,
    content: OnceLock<Content>,
    history: OnceLock<History>,
    revision: OnceLock<Option<Revision>>,
}

impl Side {
    /// Loads a checkout's changes, keeping what `earlier` has read of the files that are unchanged.
    pub fn load(state: &State, checkout: CheckoutId, earlier: Option<&Self>) -> Result<Self> {
        let file = |change: Change| {
            let known = earlier.and_then(|earlier| earlier.files.get(&change.path));
            let same = known.filter(|known| {
                known.change.read_at == change.read_at && known.change.hash == change.hash
            });
            (
                change.path.clone(),
                same.cloned().unwrap_or_else(|| Arc::new(ChangedFile::new(change))),
            )
        };
        let behind =
            state.get::<BaseChanges>(checkout)?.map(|behind| behind.paths).unwrap_or_default();
        Ok(Self {
            checkout,
            behind,
            files: state.owned_by(checkout)?.into_iter().map(file).collect(),
        })
    }

    pub fn having(&self, status: ChangeStatus) -> impl Iterator<Item = &ChangedFile> {
        self.files.values().map(Arc::as_ref).filter(move |file| file.change.status == status)
    }

    pub fn get(&self, path: &str) -> Option<&ChangedFile> {
        self.files.get(path).map(Arc::as_ref)
    }

    /// Returns whether this side has all of another side's work on a file.
    pub fn includes(&self, state: &State, other: &ChangedFile) -> Result<bool> {
        let Some(own) = self.get(other.path()) else { return Ok(false) };
        if own.is_deleted() == other.is_deleted() && own.change.hash == other.change.hash {
            return Ok(true);
        }
        let theirs = &other.content(state)?.lines;
        let base = own.ancestor(state, other)?;
        let has_committed_it =
            own.history(state)?.versions.iter().any(|(_, lines)| lines == theirs);
        Ok(has_committed_it
            || (!own.is_deleted()
                && !other.is_deleted()
                && merge::includes(base, &own.content(state)?.lines, theirs)))
    }

    pub fn may_break(&self) -> bool {
        self.files.values().any(|file| file.change.may_break)
    }

    /// Returns the side's source files. With `beside`, not those whose work that side has taken
    /// further: a branch that grew out of this one decides what they are after a merge.
    pub fn revisions(
        &self,
        state: &State,
        beside: Option<&Self>,
    ) -> Result<acc_analyzers::Side<'_>> {
        let mut revisions: Vec<(&str, &Revision)> = Vec::new();
        for file in self.files.values() {
            let is_overtaken = match beside {
                Some(other)
                    if other
                        .get(file.path())
                        .is_some_and(|theirs| theirs.change.hash != file.change.hash) =>
                {
                    other.includes(state, file)?
                }
                _ => false,
            };
            if !is_overtaken {
                revisions.extend(file.revision(state)?.map(|revision| (file.path(), revision)));
            }
        }
        Ok(revisions.into_iter().collect())
    }
}

impl ChangedFile {
    pub fn new(change: Change) -> Self {
        let (content, history, revision) = Default::default();
        Self { change, content, history, revision }
    }

    pub fn path(&self) -> &str {
        &self.change.path
    }

    pub fn is_deleted(&self) -> bool {
        self.change.status == ChangeStatus::Deleted
    }

    fn key(&self) -> String {
        changes::key(self.change.checkout, self.path())
    }

    pub fn content(&self, state: &State) -> Result<&Content> {
        once(&self.content, || state.linked(self.key()))
    }

    fn history(&self, state: &State) -> Result<&History> {
        once(&self.history, || Ok(state.get(self.key())?.unwrap_or_default()))
    }

    pub fn revision(&self, state: &State) -> Result<Option<&Revision>> {
        let read = || Ok(state.get::<StoredRevision>(self.key())?.map(|found| found.revision));
        Ok(once(&self.revision, read)?.as_ref())
    }

    /// Returns the version from the latest commit that both have, where one branch grew out of the
    /// other.
    pub fn shared_version(&self, state: &State, other: &Self) -> Result<Option<&Lines>> {
        let theirs = &other.history(state)?.versions;
        let is_shared =
            |(commit, _): &&(String, Lines)| theirs.iter().any(|(same, _)| same == commit);
        Ok(self.history(state)?.versions.iter().rfind(is_shared).map(|(_, lines)| lines))
    }

    /// Returns the version that both started from.
    pub fn ancestor(&self, state: &State, other: &Self) -> Result<&Lines> {
        Ok(self.shared_version(state, other)?.unwrap_or(&self.content(state)?.base))
    }
}

fn once<T>(cell: &OnceLock<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(known) => Ok(known),
        None => read().map(|value| cell.get_or_init(|| value)),
    }
}
