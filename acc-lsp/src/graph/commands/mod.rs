//! `graph`, `context` and `impact`.

pub mod context;
pub mod graph;
pub mod impact;
