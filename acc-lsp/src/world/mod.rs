//! Everything outside the process: files, git, the ledger's database and other processes.

pub mod conflicted;
pub mod copies;
pub mod family;
pub mod files;
pub mod git;
pub mod isolation;
pub mod ledger;
pub mod memory;
pub mod platform;
pub mod posts;
pub mod process;
pub mod repo;
pub mod rescue;
pub mod shell;
pub mod site;
pub mod sparse;
pub mod spelling;
pub mod survey;
pub mod visits;
pub mod walk;
pub mod watch;
