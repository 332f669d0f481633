//! Tells an editor of what changes with no signal, and lets it sleep while nothing does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::rules::next_expiry::NextExpiry;
use super::sync_worker::TICK;
use super::{Notify, Update, newest};
use crate::common::error::Result;
use crate::config::{Config, Policy};
use crate::project::Project;

/// The longest sleep. A lens counts minutes, and a lease is renewed with no signal.
const LONGEST: Duration = Duration::from_secs(30);

pub(super) struct RefreshTimer {
    notify: Notify,
    /// Whether the ledger has signalled since the next expiry was read.
    is_stale: Arc<AtomicBool>,
    next_expiry: NextExpiry,
    /// The last event at that time, which shows a signal that was missed.
    cursor: u64,
    /// The main checkout's config, which this process may not be watching.
    config: Arc<Config>,
    polled: Option<Instant>,
    woke: Instant,
}

impl RefreshTimer {
    pub(super) fn new(notify: Notify) -> Self {
        let (is_stale, next_expiry, cursor, config, polled) = Default::default();
        Self { notify, is_stale, next_expiry, cursor, config, polled, woke: Instant::now() }
    }

    /// Returns a callback that passes updates to the editor, and notes the ledger's signals.
    pub(super) fn relay(&self) -> Notify {
        let (notify, is_stale) = (self.notify.clone(), self.is_stale.clone());
        Arc::new(move |update| {
            is_stale.fetch_or(matches!(update, Update::Ledger), Ordering::Relaxed);
            notify(update);
        })
    }

    /// Tells the editor if anything has changed. With no `policy`, the ledger is not read.
    pub(super) fn poll(&mut self, project: &Project, policy: Option<&Policy>) -> Result<()> {
        if self.polled.is_some_and(|last| last.elapsed() < TICK / 2) {
            return Ok(());
        }
        self.polled = Some(Instant::now());
        let former = std::mem::replace(&mut self.config, project.main_config());
        let is_reconfigured =
            (former.exists, &former.text) != (self.config.exists, &self.config.text);
        let is_stale = self.is_stale.swap(false, Ordering::Relaxed) || is_reconfigured;
        let mut update = (is_reconfigured || self.woke.elapsed() > LONGEST).then_some(Update::Tick);
        if let Some(policy) = policy {
            project.ledger.peek(policy, |state| {
                let cursor = newest(state)?;
                if is_stale || cursor != self.cursor || !self.next_expiry.holds(state) {
                    let next_expiry = NextExpiry::of(state)?;
                    let has_lapses = next_expiry.has_lapses_since(&self.next_expiry);
                    update = Some(if has_lapses { Update::Ledger } else { Update::Tick });
                    (self.next_expiry, self.cursor) = (next_expiry, cursor);
                }
                Ok(())
            })?;
        }
        if let Some(update) = update {
            self.woke = Instant::now();
            (self.notify)(update);
        }
        Ok(())
    }
}
