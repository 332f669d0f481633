//! What an editor's user has done that is not in the ledger yet.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::common::error::{FailureKind, Result};

/// Each write to a team's ledger holds up the whole team for a round trip.
const SHARED_PAUSE: Duration = Duration::from_secs(1);
/// How long a change that may be a reload waits for the next reload, which would show it to be one.
const DOUBT: Duration = Duration::from_secs(1);

pub(super) enum Act {
    Changed(BufferEdit),
    /// Unsaved text was dropped.
    GaveUp(BufferEdit),
    Saved {
        path: String,
    },
    /// A save replaced a version that the buffer had not `loaded`, or may not have.
    Overwrote {
        path: String,
        loaded: Option<Arc<str>>,
        replaced: Arc<str>,
        saved: Arc<str>,
    },
    /// A file or folder was renamed, or with no `to` deleted.
    Moved {
        from: String,
        to: Option<String>,
    },
}

/// A buffer's change from one text to another.
pub(super) struct BufferEdit {
    pub(super) path: String,
    pub(super) before: Arc<str>,
    pub(super) after: Arc<str>,
    pub(super) evidence: Evidence,
}

/// What is known of who made a [`BufferEdit`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    Typed,
    /// It was typed, unless a reload follows.
    Likely,
    /// The buffer has unsaved changes, but which lines they are is unknown.
    Unsaved,
    None,
}

impl Evidence {
    pub(super) fn names_author(self) -> bool {
        matches!(self, Self::Typed | Self::Likely)
    }
}

#[derive(Default)]
pub(super) struct Backlog {
    /// The acts, each with the time until which it is in doubt.
    acts: VecDeque<(Act, Option<Instant>)>,
    /// Until then, more typing alone is not written.
    paused_until: Option<Instant>,
}

impl Backlog {
    pub(super) fn push(&mut self, act: Act) {
        let is_in = |act: &Act, path: &str| matches!(act, Act::Changed(step) if step.path == path);
        let mut doubt = None;
        match &act {
            Act::Changed(step) => {
                // A run of keystrokes in one file is one edit.
                if let Some((Act::Changed(last), _)) = self.acts.back_mut()
                    && (&last.path, last.evidence) == (&step.path, step.evidence)
                    && Arc::ptr_eq(&last.after, &step.before)
                {
                    last.after = step.after.clone();
                    return;
                }
                let may_be_reload = matches!(step.evidence, Evidence::Likely | Evidence::None);
                doubt = may_be_reload.then(|| Instant::now() + DOUBT);
            }
            Act::GaveUp(BufferEdit { path, .. }) => {
                self.acts.retain(|(act, doubt)| doubt.is_none() || !is_in(act, path));
            }
            Act::Saved { path } => {
                let saved = self.acts.iter_mut().filter(|(act, _)| is_in(act, path));
                saved.for_each(|(_, doubt)| *doubt = None);
            }
            Act::Overwrote { .. } | Act::Moved { .. } => {}
        }
        self.acts.push_back((act, doubt));
    }

    /// How long it is until there is something to write.
    pub(super) fn due_in(&self) -> Option<Duration> {
        let is_typing = self.acts.iter().all(|(act, _)| matches!(act, Act::Changed(_)));
        let until = self.paused_until.filter(|_| is_typing).max(self.acts.front()?.1);
        Some(until.map(|until| until.saturating_duration_since(Instant::now())).unwrap_or_default())
    }

    /// Writes what is due. An act that fails is kept if the ledger `is_shared`, and so may return.
    pub(super) fn write(
        &mut self,
        is_shared: bool,
        mut write: impl FnMut(&Act) -> Result<()>,
    ) -> Result<()> {
        if self.due_in() != Some(Duration::ZERO) {
            return Ok(());
        }
        self.paused_until = is_shared.then(|| Instant::now() + SHARED_PAUSE);
        while self.acts.front().is_some_and(|(_, doubt)| *doubt <= Some(Instant::now()))
            && let Some((act, doubt)) = self.acts.pop_front()
        {
            if let Err(error) = write(&act) {
                if is_shared && error.kind == FailureKind::Ledger {
                    self.acts.push_front((act, doubt));
                }
                return Err(error);
            }
        }
        Ok(())
    }
}
