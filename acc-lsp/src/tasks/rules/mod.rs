//! Ordering, taking and moving tasks.

pub mod overdue_task;
pub mod plan;
pub mod tasks;
