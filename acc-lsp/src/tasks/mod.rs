//! Plans, tasks, briefs, handoffs and memory.

pub mod commands;
pub mod document;
pub mod rules;
pub mod upkeep;
