//! The analyzers through their public interface, on projects held in memory.

mod fixture;
mod go;
mod incremental;
mod layout;
mod python;
mod robustness;
mod rust;
mod script;
