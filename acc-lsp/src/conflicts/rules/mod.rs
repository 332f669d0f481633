//! Conflicts between change summaries, their diagnostics and the decisions on them.

pub mod coming_conflict;
pub mod decisions;
pub mod forecast;
pub mod missing_changes;
pub mod resolve_actions;
