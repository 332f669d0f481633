//! A clone's copy of its team's ledger, on which the rules run without a round trip for each
//! question.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::pending::PendingWrite;
use super::postgres::{Changes, Cursor, Fetched};
use super::rules::records::{Filter, Records, Row, decode, encode};
use super::rules::sharing;
use super::rules::sharing::{JOB, SyncDirection, WORKER};
use super::sqlite::Database;
use crate::common::error::Result;
use crate::common::machine::Machine;
use crate::common::time::Skew;

const KIND: &str = "mirror";

/// Where a mirror stands. It is kept in the mirror, and so changes with it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct MirrorState {
    pub(super) version: u64,
    pub(super) skew: Skew,
    /// The machine from which it sees the ledger. A copied clone is another.
    machine: String,
}

impl MirrorState {
    pub(super) fn of(mirror: &Database) -> Result<Self> {
        let stored = mirror.select(KIND, Filter::All)?.pop();
        stored.map_or_else(|| Ok(Self::default()), |body| decode(KIND, &body))
    }

    pub(super) fn store(&self, mirror: &Database) -> Result<()> {
        mirror.put(KIND, Row { id: String::new(), place: None, owner: None, body: encode(self)? })
    }
}

pub(super) fn cursor(mirror: &Database, here: &Machine) -> Result<Cursor> {
    let MirrorState { version, machine, .. } = MirrorState::of(mirror)?;
    let event = mirror.events(0, 1)?.pop().map_or(0, |(seq, _)| seq);
    Ok(if machine == here.id { Cursor { version, event } } else { Cursor::default() })
}

/// Applies what was fetched when the mirror stood at `asked`. Other processes may have moved it
/// since.
pub(super) fn apply(
    mirror: &Database,
    here: &Machine,
    pending: &PendingWrite,
    asked: Cursor,
    fetched: Fetched,
) -> Result<()> {
    let (Fetched { since, head, between, changes }, known) = (fetched, MirrorState::of(mirror)?);
    let at = cursor(mirror, here)?.version;
    let skew = known.skew.corrected(between, head.now);
    let mut updated = MirrorState { version: at, skew, machine: here.id.clone() };
    let is_whole = since == 0;
    if (is_whole && at == asked.version) || (since..head.version).contains(&at) {
        // One that has only ever been empty has nothing out of date.
        if is_whole && (known.version > 0 || known.machine != here.id) {
            clear_replaced(mirror, &changes, known.machine == here.id)?;
        }
        pending.finish(mirror, here, at, &changes)?;
        for [kind, id] in changes.deleted.iter().filter(|[kind, _]| !sharing::is_protected(kind)) {
            mirror.delete(kind, id)?;
        }
        for entry in changes.records.into_iter().filter(|entry| !sharing::is_protected(&entry.kind))
        {
            mirror.put(&entry.kind, SyncDirection::In.row(here, &entry.kind, entry.row)?)?;
        }
        for (seq, body) in changes.events {
            mirror.put_event(seq, &SyncDirection::In.event(here, body)?)?;
        }
        updated.version = head.version;
    }
    if MirrorState::of(mirror)? != updated {
        updated.store(mirror)?;
    }
    Ok(())
}

/// Removes what `whole` replaces, and the local records that could refer to what it lacks.
fn clear_replaced(mirror: &Database, whole: &Changes, is_same_machine: bool) -> Result<()> {
    let workers = whole.records.iter().filter(|entry| entry.kind == WORKER);
    let workers = BTreeSet::from_iter(workers.map(|entry| &entry.row.id));
    // No worker's record is ever deleted, so one is missing only if the database has gone back.
    let known = mirror.labels(WORKER, Filter::All)?;
    let is_continued = is_same_machine && known.iter().all(|label| workers.contains(&label.id));
    for kind in mirror.kinds()? {
        if sharing::is_shared(&kind) || !(is_continued || sharing::is_protected(&kind)) {
            mirror.clear(&kind)?;
        }
    }
    #[derive(Deserialize)]
    struct Job {
        worker: u64,
    }
    for row in mirror.rows(JOB)? {
        if !workers.contains(&decode::<Job>(JOB, &row.body)?.worker.to_string()) {
            mirror.delete(JOB, &row.id)?;
        }
    }
    mirror.clear_events()
}
