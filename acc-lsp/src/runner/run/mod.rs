//! `run`, which takes a plan through started workers to the base.

mod landed;
mod runner;
pub mod waves;
