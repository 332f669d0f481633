//! A ledger that has been read whole, to be moved into another.

use std::collections::BTreeMap;

use super::records::{Record, Row, State, decode};
use crate::common::error::Result;

#[derive(Default)]
pub struct LedgerContents {
    /// The records of each kind.
    pub rows: BTreeMap<String, Vec<Row>>,
    pub events: Vec<String>,
}

impl LedgerContents {
    pub fn take<T: Record>(&mut self) -> Result<Vec<T>> {
        let rows = self.rows.remove(T::KIND).unwrap_or_default();
        rows.iter().map(|row| decode(T::KIND, &row.body)).collect()
    }

    /// Moves the records of one kind, each as `change` leaves it.
    pub fn bring<T: Record>(&mut self, state: &mut State, change: impl Fn(&mut T)) -> Result<()> {
        self.take::<T>()?.iter_mut().try_for_each(|record| {
            change(record);
            state.put(record)
        })
    }
}
