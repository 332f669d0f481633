//! What each checkout has changed, and the changes that go against a claim or an assignment.

pub mod commands;
pub mod conflicted;
pub mod landed;
pub mod merge_resolutions;
pub mod refresh;
pub mod renames;
pub mod rules;
pub mod scan;
pub mod summaries;
