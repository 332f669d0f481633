//! Who works here, what each is given, and who holds what.

pub mod assignment;
pub mod checkouts;
pub mod claims;
pub mod clock;
pub mod jobs;
pub mod limits;
pub mod meaning;
pub mod notices;
pub mod rank;
pub mod sessions;
pub mod task_spec;
pub mod tasks;
pub mod team;
pub mod workers;
