//! Ownership for people and coding agents who share a repository.
//!
//! Each feature is one folder. `docs/ARCHITECTURE.md` has the map.

#![expect(unreachable_pub, reason = "the features are private so that unused items are reported")]

mod agents;
mod changes;
mod claims;
mod cli;
mod common;
mod config;
mod conflicts;
mod git;
mod graph;
mod ledger;
mod live;
mod lsp;
mod mcp;
mod operations;
mod platform;
mod project;
mod runner;
mod tasks;

#[cfg(test)]
mod manual;

pub use cli::main;

/// The readers of untrusted text, for the fuzz targets.
#[doc(hidden)]
pub mod readers {
    pub use crate::agents::protocol::patch::{files, files_in_command};
    pub use crate::agents::rules::draft::{Draft, undoing};
    pub use crate::common::lines::Lines;
    pub use crate::common::patch::unified;
    pub use crate::common::{scope, yaml};
    pub use crate::config::{Config, assist};
    pub use crate::git::location::RepoLocation;
    pub use crate::graph::rules::contract::Contract;
    pub use crate::project::scope_parser::ScopeParser;
    pub use crate::tasks::rules::tasks::{handoff, spec};
}
