//! A worker's processes: all that descend from its supervisor or share its group.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::processes;
use super::processes::{ListedProcess, Signal};

/// How long processes get to end by themselves once they are asked to.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct ProcessTree {
    /// The process above the tree. On Linux it adopts orphans, so none escapes by forking twice.
    pub supervisor: Option<u32>,
    /// The worker's first process, which leads a group.
    pub leader: Option<u32>,
}

impl ProcessTree {
    pub fn among(self, all: &[ListedProcess]) -> Vec<&ListedProcess> {
        let mut known: BTreeSet<u32> = self.supervisor.into_iter().chain(self.leader).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for process in all {
                if known.contains(&process.parent)
                    || (self.leader.is_some() && process.group == self.leader)
                {
                    has_grown |= known.insert(process.pid);
                }
            }
        }
        all.iter()
            .filter(|process| known.contains(&process.pid) && Some(process.pid) != self.supervisor)
            .collect()
    }

    /// Returns how many there were.
    pub fn signal(self, signal: Signal) -> usize {
        let all = processes::all();
        let members = self.among(&all);
        members.iter().for_each(|process| processes::send(process.pid, signal));
        members.len()
    }

    /// Asks them to end, then kills those that do not, until none is left.
    pub fn end(self) {
        let asked = Instant::now();
        self.signal(Signal::Terminate);
        while self.signal(if asked.elapsed() < GRACE { Signal::Resume } else { Signal::Kill }) > 0
            && asked.elapsed() < 4 * GRACE
        {
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}
