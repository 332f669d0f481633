//! Functionalities, their contracts, and what depends on what.

pub mod commands;
pub mod indexer;
pub mod memory_files;
pub mod rules;
