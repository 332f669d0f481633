//! How long the claims stay as they are if nobody writes to the ledger.

use std::collections::BTreeSet;

use crate::claims::rules::claims::{Held, sort_out};
use crate::common::error::Result;
use crate::common::machine::Process;
use crate::common::time::{Period, Time};
use crate::ledger::rules::records::{Filter, Record, State};
use crate::tasks::rules::overdue_task;

/// The end of a lease, in which its time left is shown in seconds.
const COUNTDOWN: Period = Period::seconds(60);

/// When the claims next change by themselves. Computing it reads all claims; checking it, none.
#[derive(Default)]
pub struct NextExpiry {
    from: Time,
    /// [`COUNTDOWN`] before this, a lease starts its countdown or a task runs over its time.
    until: Time,
    /// A claim lapses, or starts to count down, if one of these ends.
    processes: Vec<Process>,
    /// The ids of the claims that had lapsed.
    lapsed: BTreeSet<String>,
}

impl NextExpiry {
    pub fn of(state: &State) -> Result<Self> {
        let (held, lapsed) = sort_out(state, state.find(Filter::All)?)?;
        let (mut until, mut processes) = (Time(u64::MAX), Vec::new());
        for Held { claim, holder, is_kept_alive, .. } in &held {
            let due = claim.terms.due(holder, claim.renewed_at);
            let running = holder.processes.iter().filter(|_| *is_kept_alive);
            for process in claim.terms.process.iter().chain(running) {
                if !processes.contains(process) && !state.has_ended(process) {
                    processes.push(process.clone());
                }
            }
            if due > state.now {
                until = until.min(due);
            }
        }
        let overdue = overdue_task::next(state, held)?.map(|at| at + COUNTDOWN);
        let lapsed = lapsed.iter().map(Record::id).collect();
        Ok(Self {
            until: overdue.map_or(until, |at| at.min(until)),
            from: state.now,
            processes,
            lapsed,
        })
    }

    /// Whether the claims are still as they were read, and the clock has not been set back.
    pub fn holds(&self, state: &State) -> bool {
        self.from <= state.now
            && state.now + COUNTDOWN < self.until
            && !self.processes.iter().any(|process| state.has_ended(process))
    }

    pub fn has_lapses_since(&self, earlier: &Self) -> bool {
        !self.lapsed.is_subset(&earlier.lapsed)
    }
}
