//! Decisions. Nothing here reads a file, a clock or a process table: all of that is passed in.

pub mod changes;
pub mod checkouts;
pub mod claims;
pub mod config;
pub mod contract;
pub mod diagnostics;
pub mod error;
pub mod forecast;
pub mod graph;
pub mod guard;
pub mod lines;
pub mod memory;
pub mod merge;
pub mod notices;
pub mod patch;
pub mod records;
pub mod replies;
pub mod scope;
pub mod sessions;
pub mod text;
pub mod time;
pub mod trespass;
pub mod workers;
pub mod yaml;
