//! Properties of schedules.
