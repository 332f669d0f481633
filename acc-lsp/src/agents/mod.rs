//! Coding agents: their hooks, and setting those up.

pub mod hooks;
pub mod protocol;
pub mod rescue;
pub mod rules;
pub mod setup;
pub mod visits;
