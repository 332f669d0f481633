//! Ordering, taking and moving tasks.

pub mod move_to_team;
pub mod overdue_task;
pub mod plan;
pub mod tasks;
