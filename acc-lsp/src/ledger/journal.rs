//! Notes what a transaction on the mirror writes, for the team's database.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::postgres::{Changes, VersionedRow};
use super::rules::records::{Filter, Label, Records, Row};
use super::rules::sharing;
use super::rules::sharing::SyncDirection;
use crate::common::error::Result;
use crate::common::machine::Machine;

pub(super) struct Journal<'a> {
    mirror: &'a dyn Records,
    /// By kind and id: the body before the transaction, and the row after it.
    written: RefCell<BTreeMap<[String; 2], JournalEntry>>,
}

type JournalEntry = (Option<String>, Option<Row>);

impl<'a> Journal<'a> {
    pub(super) fn new(mirror: &'a dyn Records) -> Self {
        Self { mirror, written: RefCell::default() }
    }

    /// What really differs: for the database, with the events past `cursor`; and what stays here.
    pub(super) fn changes(self, here: &Machine, cursor: u64) -> Result<[Changes; 2]> {
        let (mut shared, mut own) = (Changes::default(), Changes::default());
        for ([kind, id], (before, after)) in self.written.into_inner() {
            match (after, sharing::is_shared(&kind)) {
                (after, _) if before.as_ref() == after.as_ref().map(|row| &row.body) => {}
                (Some(row), true) => shared
                    .records
                    .push(VersionedRow { row: SyncDirection::Out.row(here, &kind, row)?, kind }),
                (Some(row), false) => own.records.push(VersionedRow { row, kind }),
                (None, true) => shared.deleted.push([kind, id]),
                (None, false) => own.deleted.push([kind, id]),
            }
        }
        for (seq, body) in self.mirror.events(cursor, usize::MAX)? {
            shared.events.push((seq, SyncDirection::Out.event(here, body)?));
        }
        Ok([shared, own])
    }

    fn note(&self, kind: &str, id: &str, row: Option<&Row>) -> Result<()> {
        let (mut written, key) = (self.written.borrow_mut(), [kind, id].map(String::from));
        let before = match written.remove(&key) {
            Some((before, _)) => before,
            None => self.mirror.select(kind, Filter::Id(id))?.pop(),
        };
        written.insert(key, (before, row.cloned()));
        Ok(())
    }
}

impl Records for Journal<'_> {
    fn select(&self, kind: &str, filter: Filter) -> Result<Vec<String>> {
        self.mirror.select(kind, filter)
    }

    fn labels(&self, kind: &str, filter: Filter) -> Result<Vec<Label>> {
        self.mirror.labels(kind, filter)
    }

    fn count(&self, kind: &str, filter: Filter) -> Result<usize> {
        self.mirror.count(kind, filter)
    }

    fn put(&self, kind: &str, row: Row) -> Result<()> {
        self.note(kind, &row.id, Some(&row))?;
        self.mirror.put(kind, row)
    }

    fn delete(&self, kind: &str, id: &str) -> Result<()> {
        self.note(kind, id, None)?;
        self.mirror.delete(kind, id)
    }

    fn append(&self, event: &str) -> Result<()> {
        self.mirror.append(event)
    }

    fn events(&self, cursor: u64, limit: usize) -> Result<Vec<(u64, String)>> {
        self.mirror.events(cursor, limit)
    }
}
