//! Decisions that concern the records of every feature.

pub mod move_to_team;
