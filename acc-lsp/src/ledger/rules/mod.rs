//! The ledger as the rules see it: typed records and a log, with no database.

pub mod contents;
pub mod events;
pub mod policy;
pub mod project_key;
pub mod records;
pub mod replies;
pub mod sharing;
