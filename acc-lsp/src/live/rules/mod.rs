//! When a resident process has to look again.

pub mod next_expiry;
