//! `conflicts`, `diff` and `guard`.

pub mod diff;
pub mod guard;
pub mod list;
