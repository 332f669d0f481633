//! The ledger as the rules see it: typed records and a log, inside one transaction.
//!
//! A database implements [`Records`] and knows nothing of claims; the rules use [`State`] and
//! know nothing of SQL.

use std::cell::RefCell;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::common::error::{Error, FailureKind, Result};
use crate::common::scope;
use crate::common::time::{Skew, Time};
use crate::config::Policy;

/// A kind of thing that the ledger keeps. Besides its id it has up to two indexed keys.
pub trait Record: Serialize + DeserializeOwned {
    const KIND: &'static str;
    /// Whether writing it is too routine to wake resident processes for.
    const QUIET: bool = false;

    fn id(&self) -> String;

    /// A path or a name. It is indexed in lower case, so callers check the spelling.
    fn place(&self) -> Option<&str> {
        None
    }

    fn owner(&self) -> Option<String> {
        None
    }
}

/// Makes records of types that have a kind, a field for their id, and no other key.
macro_rules! keyed_by {
    ($($record:ty: $kind:literal $field:ident,)*) => {
        $(impl Record for $record {
            const KIND: &'static str = $kind;

            fn id(&self) -> String {
                self.$field.to_string()
            }
        })*
    };
}
pub(crate) use keyed_by;

use crate::common::machine::Process;
use crate::ledger::rules::events::{Event, EventKind, RequestInfo};

#[derive(Clone, Copy, Debug)]
pub enum Filter<'a> {
    All,
    Id(&'a str),
    Place(&'a str),
    /// Places strictly inside this directory.
    Below(&'a str),
    Owner(&'a str),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub place: Option<String>,
    pub owner: Option<String>,
    pub body: String,
}

/// A record's id and keys, which are far cheaper to read than its body.
pub struct Label {
    pub id: String,
    /// The record's path or name, in lower case.
    pub place: Option<String>,
    pub owner: Option<String>,
}

/// One open transaction.
pub trait Records {
    /// Returns the matching records' bodies, in the order of their ids.
    fn select(&self, kind: &str, filter: Filter) -> Result<Vec<String>>;
    /// Returns the matching records' labels, in any order.
    fn labels(&self, kind: &str, filter: Filter) -> Result<Vec<Label>>;
    fn count(&self, kind: &str, filter: Filter) -> Result<usize>;
    fn put(&self, kind: &str, row: Row) -> Result<()>;
    fn delete(&self, kind: &str, id: &str) -> Result<()>;
    fn append(&self, event: &str) -> Result<()>;
    /// The newest `limit` events past `cursor`, oldest first, with their sequence numbers.
    fn events(&self, cursor: u64, limit: usize) -> Result<Vec<(u64, String)>>;
}

pub type ForgetCheckout = fn(&mut State, u64) -> Result<()>;

pub struct State<'a> {
    records: &'a dyn Records,
    /// The ledger's clock at the start of the transaction.
    pub now: Time,
    pub skew: Skew,
    /// Whether it is a team's, where a transaction that writes costs a round trip more.
    pub is_shared: bool,
    /// Why this is only the last known state, if it is. `now` is then the time of that.
    pub stale: Option<String>,
    pub policy: &'a Policy,
    pub cause: RequestInfo,
    is_running: fn(&Process) -> Option<bool>,
    /// The answers of `is_running` so far. Hundreds of claims may hang on one process.
    running: RefCell<Vec<(Process, Option<bool>)>>,
    /// Whether resident processes should hear of this transaction.
    pub changed: bool,
    /// Deletes what other features keep about a checkout. The ledger sets it for each write.
    pub forget_checkout: ForgetCheckout,
}

impl<'a> State<'a> {
    pub fn new(
        records: &'a dyn Records,
        now: Time,
        policy: &'a Policy,
        is_running: fn(&Process) -> Option<bool>,
    ) -> Self {
        let (cause, running, skew, is_shared, stale) = Default::default();
        Self {
            records,
            now,
            skew,
            is_shared,
            stale,
            policy,
            cause,
            is_running,
            running,
            changed: false,
            forget_checkout: |_, _| Ok(()),
        }
    }

    /// Returns the raw transaction, for records that move between ledgers unread.
    pub fn records(&self) -> &dyn Records {
        self.records
    }

    /// Whether a process runs; `None` if that cannot be seen from here. Like `now`, the answer
    /// stands for the whole transaction.
    pub fn is_running(&self, process: &Process) -> Option<bool> {
        let mut running = self.running.borrow_mut();
        if let Some((_, answer)) = running.iter().find(|(known, _)| known == process) {
            return *answer;
        }
        let answer = process.machine.is_none().then(|| (self.is_running)(process)).flatten();
        running.push((process.clone(), answer));
        answer
    }

    pub fn has_ended(&self, process: &Process) -> bool {
        self.is_running(process) == Some(false)
    }

    pub fn find<T: Record>(&self, filter: Filter) -> Result<Vec<T>> {
        self.records.select(T::KIND, filter)?.iter().map(|body| decode(T::KIND, body)).collect()
    }

    pub fn count<T: Record>(&self, filter: Filter) -> Result<usize> {
        self.records.count(T::KIND, filter)
    }

    pub fn get<T: Record>(&self, id: impl ToString) -> Result<Option<T>> {
        Ok(self.find(Filter::Id(&id.to_string()))?.pop())
    }

    /// A record that another record refers to.
    pub fn linked<T: Record>(&self, id: impl ToString) -> Result<T> {
        let id = id.to_string();
        self.get(&id)?.ok_or_else(|| damaged(T::KIND, format!("{id} is missing")))
    }

    pub fn owned_by<T: Record>(&self, owner: impl ToString) -> Result<Vec<T>> {
        self.find(Filter::Owner(&owner.to_string()))
    }

    /// Records at `place`, in any letter case.
    pub fn at<T: Record>(&self, place: &str) -> Result<Vec<T>> {
        self.find(Filter::Place(&place.to_lowercase()))
    }

    /// Records at `path` or at a directory above it.
    pub fn above<T: Record>(&self, path: &str) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for place in scope::ancestors(path) {
            found.extend(self.at(place)?);
        }
        Ok(found)
    }

    /// Records at, above or below `path`.
    pub fn around<T: Record>(&self, path: &str) -> Result<Vec<T>> {
        if path == scope::ROOT {
            return self.find(Filter::All);
        }
        let mut found = self.above(path)?;
        found.extend(self.find(Filter::Below(&path.to_lowercase()))?);
        Ok(found)
    }

    /// The labels of the records at or below `dir`, by place and id.
    pub fn labels_within<T: Record>(&self, dir: &str) -> Result<Vec<Label>> {
        let dir = dir.to_lowercase();
        let labels = |filter: Filter| self.records.labels(T::KIND, filter);
        let mut found = labels(if dir == scope::ROOT { Filter::All } else { Filter::Below(&dir) })?;
        if dir != scope::ROOT {
            found.extend(labels(Filter::Place(&dir))?);
        }
        found.sort_unstable_by(|a, b| (&a.place, &a.id).cmp(&(&b.place, &b.id)));
        Ok(found)
    }

    pub fn put<T: Record>(&mut self, record: &T) -> Result<()> {
        self.changed |= !T::QUIET;
        let place = record.place().map(str::to_lowercase);
        let row = Row { id: record.id(), place, owner: record.owner(), body: encode(record)? };
        self.records.put(T::KIND, row)
    }

    pub fn delete<T: Record>(&mut self, record: &T) -> Result<()> {
        self.delete_by_id::<T>(record.id())
    }

    pub fn delete_by_id<T: Record>(&mut self, id: impl ToString) -> Result<()> {
        self.changed |= !T::QUIET;
        self.records.delete(T::KIND, &id.to_string())
    }

    /// The next unused number for records of this kind.
    pub fn next_id<T: Record>(&mut self) -> Result<u64> {
        self.count_on::<T>(1)
    }

    /// Returns an unused number that nobody sees. It comes from the clock, so that two ledgers can
    /// become one without renumbering.
    pub fn unique_id<T: Record>(&mut self) -> Result<u64> {
        self.count_on::<T>(self.now.0)
    }

    fn count_on<T: Record>(&mut self, least: u64) -> Result<u64> {
        let last = self.get::<Counter>(T::KIND)?.map_or(0, |counter| counter.last);
        let last = least.max(last + 1);
        self.put(&Counter { kind: T::KIND.to_owned(), last })?;
        Ok(last)
    }

    pub fn log(&mut self, kind: EventKind, message: String) -> Result<()> {
        self.changed = true;
        let cause = self.cause.clone();
        self.records.append(&encode(&Event { at: self.now, kind, message, cause })?)
    }

    pub fn events(&self, cursor: u64, limit: usize) -> Result<Vec<(u64, Event)>> {
        let events = self.records.events(cursor, limit)?.into_iter();
        events.map(|(seq, body)| Ok((seq, decode("event", &body)?))).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Counter {
    pub kind: String,
    pub last: u64,
}

impl Record for Counter {
    const KIND: &'static str = "counter";
    const QUIET: bool = true;

    fn id(&self) -> String {
        self.kind.clone()
    }
}

pub fn encode(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::new(FailureKind::Bug, error.to_string()))
}

pub fn decode<T: DeserializeOwned>(kind: &str, body: &str) -> Result<T> {
    serde_json::from_str(body).map_err(|error| damaged(kind, error))
}

fn damaged(kind: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(FailureKind::Ledger, format!("A {kind} record in the ledger is damaged: {cause}"))
}
