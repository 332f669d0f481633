//! When a job may start, what its end means, and whose work fails a test.

pub mod blame;
pub mod ending;
pub mod starting;
pub mod usage;
