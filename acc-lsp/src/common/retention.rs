//! How long records and files outlast what they are about.

use super::time::{Period, Time};

/// How long something that is over may still matter.
pub const MEMORY: Period = Period::seconds(7 * 24 * 3600);

pub fn is_old(at: Time, now: Time) -> bool {
    at + MEMORY < now
}
