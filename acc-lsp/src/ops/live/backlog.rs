//! Typing that is not in the ledger yet.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::keeper::Job;
use crate::rules::error::{Kind, Result};

/// Each write to a team's ledger holds up the whole team for a round trip.
const SHARED_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Backlog {
    edits: VecDeque<Job>,
    /// Until then, more typing alone is not written.
    paused_until: Option<Instant>,
}

impl Backlog {
    /// A run of keystrokes in one file is one edit.
    pub(super) fn push(&mut self, edit: Job) {
        match (self.edits.back_mut(), edit) {
            (Some(Job::Typed { path, after: end, .. }), Job::Typed { path: same, after, .. })
                if *path == same =>
            {
                *end = after;
            }
            (_, edit @ (Job::Typed { .. } | Job::Clean { .. })) => self.edits.push_back(edit),
            _ => {}
        }
    }

    /// How long it is until there is something to write.
    pub(super) fn due_in(&self) -> Option<Duration> {
        let is_typing = self.edits.iter().all(|edit| matches!(edit, Job::Typed { .. }));
        let pause = self.paused_until.filter(|_| is_typing);
        let pause = pause.map(|until| until.saturating_duration_since(Instant::now()));
        (!self.edits.is_empty()).then(|| pause.unwrap_or_default())
    }

    /// Writes what is due. An edit that fails is kept if the ledger `is_shared`, and so may return.
    pub(super) fn write(
        &mut self,
        is_shared: bool,
        mut write: impl FnMut(&Job) -> Result<()>,
    ) -> Result<()> {
        if self.due_in() != Some(Duration::ZERO) {
            return Ok(());
        }
        self.paused_until = is_shared.then(|| Instant::now() + SHARED_PAUSE);
        while let Some(edit) = self.edits.pop_front() {
            if let Err(error) = write(&edit) {
                if is_shared && error.kind == Kind::Ledger {
                    self.edits.push_front(edit);
                }
                return Err(error);
            }
        }
        Ok(())
    }
}
