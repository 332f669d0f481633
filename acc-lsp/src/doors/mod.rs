//! The ways in. A door translates and renders; it decides nothing.

pub mod cli;
pub mod hook;
pub mod lsp;
pub mod mcp;
