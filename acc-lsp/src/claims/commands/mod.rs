//! The commands that take, show and end claims, and that manage workers.

pub mod claim;
pub mod forget;
pub mod init;
pub mod log;
pub mod membership;
pub mod owner;
pub mod release;
