//! Ownership for people and coding agents who share a repository.
//!
//! `doors` call `ops`, which call `rules` and `world`. `docs/ARCHITECTURE.md` has the map.

#![expect(unreachable_pub, reason = "the layers are private so that unused items are reported")]

mod doors;
mod ops;
mod rules;
mod world;

#[cfg(test)]
mod manual;

pub use doors::cli::main;

/// The readers of untrusted text, for the fuzz targets.
#[doc(hidden)]
pub mod readers {
    pub use crate::doors::hook::patch::{files, files_in_command};
    pub use crate::rules::config::{Config, assist};
    pub use crate::rules::contract::Contract;
    pub use crate::rules::draft::{Draft, undoing};
    pub use crate::rules::lines::Lines;
    pub use crate::rules::patch::unified;
    pub use crate::rules::tasks::{handoff, spec};
    pub use crate::rules::{scope, yaml};
    pub use crate::world::site::Site;
    pub use crate::world::spelling::Speller;
}
