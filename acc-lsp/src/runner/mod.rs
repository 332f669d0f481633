//! Started workers, their workspaces, and the integration of work.

pub mod integrate;
pub mod resolve;
pub mod rules;
pub mod run;
pub mod workspaces;
