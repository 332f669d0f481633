//! The change summaries, and how each edit is judged.

pub mod assignment_violations;
pub mod changes;
pub mod claim_violations;
pub mod guard;
pub mod merging;
pub mod outside_assignment;
pub mod renames;
pub mod side;
pub mod sweep;
pub mod unexamined;
pub mod violations;
