//! Small types that every feature shares. Nothing here does I/O.

pub mod checkout;
pub mod diagnostics;
pub mod error;
pub mod layout;
pub mod lines;
pub mod machine;
pub mod merge;
pub mod patch;
pub mod retention;
pub mod scope;
pub mod text;
pub mod time;
pub mod yaml;
