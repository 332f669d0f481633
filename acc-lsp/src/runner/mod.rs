//! Started workers, their workspaces, and the integration of work.
//!
//! Imports lead only to the left in: rules, workspaces, context, coordinator, jobs, integrate,
//! resolve, run.

mod context;
mod coordinator;
pub mod integrate;
pub mod jobs;
pub mod resolve;
pub mod rules;
pub mod run;
pub mod workspaces;
