//! Holds all workers together to `resource_limits`. Each supervisor sees every worker's use, and
//! acts on its own worker alone.

use std::time::Duration;

use crate::config::ResourceLimits;

/// What one worker's processes use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub job: u64,
    pub memory_bytes: u64,
    /// Since they started, with that of the children which they have waited for.
    pub cpu: Duration,
}

/// When the workers together pass `memory_mb`, the largest is stopped. Says why, if that is `job`.
pub fn over_memory(limits: &ResourceLimits, all: &[Usage], job: u64) -> Option<String> {
    let (limit, total) =
        (limits.memory_mb?, all.iter().map(|usage| usage.memory_bytes).sum::<u64>() >> 20);
    let largest = all.iter().max_by_key(|usage| (usage.memory_bytes, usage.job))?;
    (total > limit.into() && largest.job == job).then(|| {
        format!(
            "it used {} MB of the workers' {total} MB, and memory_mb is {limit}",
            largest.memory_bytes >> 20
        )
    })
}

/// Says when the workers have to pause, to keep to `cpu_percent` of all cores.
#[derive(Default)]
pub struct Throttle {
    last: Vec<Usage>,
    /// Processor time used beyond the allowance.
    debt: Duration,
}

impl Throttle {
    /// `elapsed` is the time since the last call.
    pub fn must_pause(
        &mut self,
        limits: &ResourceLimits,
        cores: u32,
        all: &[Usage],
        elapsed: Duration,
    ) -> bool {
        let Some(percent) = limits.cpu_percent else { return false };
        let earlier = |usage: &Usage| {
            self.last.iter().find(|last| last.job == usage.job).map_or(usage.cpu, |last| last.cpu)
        };
        let used: Duration = all.iter().map(|usage| usage.cpu.saturating_sub(earlier(usage))).sum();
        self.debt =
            (self.debt + used).saturating_sub(elapsed * cores * percent.clamp(1, 100) / 100);
        self.last = all.to_vec();
        !self.debt.is_zero()
    }
}
