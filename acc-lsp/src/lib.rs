//! Ownership for people and coding agents who share a repository.
//!
//! [`doors`] call [`ops`], which call [`rules`] and [`world`]. `docs/ARCHITECTURE.md` has the map.

pub mod doors;
pub mod ops;
pub mod rules;
pub mod world;

#[cfg(test)]
mod manual;
