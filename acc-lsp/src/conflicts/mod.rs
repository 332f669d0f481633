//! Changes that collide: forecasts, decisions and the commit guard.

pub mod commands;
pub mod forecasts;
pub mod missing_changes;
pub mod rules;
