//! Workers, their claims and roles, and the requests that they make.

pub mod agent;
pub mod call;
pub mod caller;
pub mod commands;
pub mod committed;
pub mod operation;
pub mod rules;
pub mod views;
pub mod worktrees;
