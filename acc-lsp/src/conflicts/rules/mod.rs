//! Conflicts between change summaries, their diagnostics and the decisions on them.

pub mod conflict;
pub mod decisions;
pub mod describe;
pub mod edit_in_claim;
pub mod forecast;
pub mod missing_changes;
pub mod resolve_actions;
