//! The graph and its diagnostics, from text that is passed in.

pub mod contract;
pub mod diagnostics;
pub mod graph;
pub mod memory;
