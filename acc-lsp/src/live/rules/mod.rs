//! When a resident process has to read the ledger again.

pub mod next_expiry;
