//! A partial order of tasks that grows one wait at a time and never has a ring.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;

use super::{Wait, Why};

pub(super) struct TaskOrder {
    waits: Vec<Vec<Wait>>,
    /// For each task, those that wait for it directly.
    waiters: Vec<Vec<usize>>,
    /// For each task, all that come before it.
    before: Vec<FixedBitSet>,
}

impl TaskOrder {
    pub(super) fn new(tasks: usize) -> Self {
        let waits = (0..tasks).map(|_| Vec::new()).collect();
        Self {
            waits,
            waiters: vec![Vec::new(); tasks],
            before: vec![FixedBitSet::with_capacity(tasks); tasks],
        }
    }

    pub(super) fn precedes(&self, earlier: usize, later: usize) -> bool {
        self.before[later].contains(earlier)
    }

    /// Makes `task` wait for `on`, unless that would close a ring. The first reason given stands.
    pub(super) fn add(&mut self, task: usize, on: usize, why: Why) -> bool {
        if task == on || self.precedes(task, on) {
            return false;
        }
        if self.waits[task].iter().all(|wait| wait.on != on) {
            self.waits[task].push(Wait { on, why });
            self.waiters[on].push(task);
        }
        let mut gained = self.before[on].clone();
        gained.insert(on);
        let mut stack = vec![task];
        while let Some(later) = stack.pop() {
            if !self.precedes(on, later) {
                self.before[later].union_with(&gained);
                stack.extend(&self.waiters[later]);
            }
        }
        true
    }

    /// From `later` through what each task waits for, to `earlier`.
    pub(super) fn path(&self, later: usize, earlier: usize) -> Vec<usize> {
        let step = |at: &usize| {
            let mut next = self.waits[*at].iter().map(|wait| wait.on);
            next.find(|on| *on == earlier || self.precedes(earlier, *on)).filter(|_| *at != earlier)
        };
        std::iter::successors(Some(later), step).collect()
    }

    /// `tasks` in an order that keeps this one, and otherwise the plan's.
    pub(super) fn sorted(&self, tasks: &[usize]) -> Vec<usize> {
        let wanted: BTreeSet<&usize> = tasks.iter().collect();
        self.waves(1).0.into_iter().flatten().filter(|task| wanted.contains(task)).collect()
    }

    /// Each task in the first wave that has room and follows all it waits for; and the tasks that
    /// found a wave full.
    pub(super) fn waves(&self, width: usize) -> (Vec<Vec<usize>>, Vec<usize>) {
        let mut unmet: Vec<usize> = self.waits.iter().map(Vec::len).collect();
        let mut ready: BTreeSet<usize> =
            (0..unmet.len()).filter(|task| unmet[*task] == 0).collect();
        let (mut waves, mut ready_at, mut crowded_out) =
            (Vec::<Vec<usize>>::new(), vec![0; unmet.len()], Vec::new());
        while !ready.is_empty() {
            let wave: Vec<usize> = std::iter::from_fn(|| ready.pop_first()).take(width).collect();
            crowded_out.extend(wave.iter().filter(|task| ready_at[**task] < waves.len()));
            for waiter in wave.iter().flat_map(|task| &self.waiters[*task]) {
                unmet[*waiter] -= 1;
                if unmet[*waiter] == 0 {
                    ready.insert(*waiter);
                    ready_at[*waiter] = waves.len() + 1;
                }
            }
            waves.push(wave);
        }
        crowded_out.sort_unstable();
        (waves, crowded_out)
    }

    pub(super) fn into_waits(self) -> Vec<Vec<Wait>> {
        self.waits
    }
}
