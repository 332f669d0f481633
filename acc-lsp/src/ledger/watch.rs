//! Hearing of changes to directories.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::{Ledger, SIGNAL_FILE};
use crate::common::error::{Error, Result};
use crate::platform;
use crate::platform::FileIdentity;

pub enum WatchEvent {
    Paths(Vec<PathBuf>),
    /// Events were lost; anything may have changed.
    Overflow,
}

pub struct Watcher {
    inner: RecommendedWatcher,
    /// Each directory with its identity, since a watch does not pass to a new one of the same name.
    watched: BTreeMap<PathBuf, Option<FileIdentity>>,
    budget: usize,
}

impl Watcher {
    pub fn new(hear: impl Fn(WatchEvent) + Send + 'static) -> Result<Self> {
        let handler = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => hear(WatchEvent::Paths(event.paths)),
            _ => hear(WatchEvent::Overflow),
        };
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let inner = RecommendedWatcher::new(handler, config).map_err(failed)?;
        Ok(Self { inner, watched: BTreeMap::new(), budget: platform::watch_budget() })
    }

    /// Calls `wake` after each commit to the ledger, for as long as the result lives.
    pub fn for_ledger(ledger: &Ledger, wake: impl Fn() + Send + 'static) -> Result<Self> {
        let mut watcher = Self::new(move |heard| match heard {
            WatchEvent::Paths(paths) if !paths.iter().any(|path| path.ends_with(SIGNAL_FILE)) => {}
            _ => wake(),
        })?;
        ledger.follow();
        watcher.add(ledger.dir())?;
        Ok(watcher)
    }

    /// Watches a directory's own entries, or where that costs no more, all below it.
    /// Returns whether it was not watched before. One that does not exist is passed over.
    pub fn add(&mut self, dir: &Path) -> Result<bool> {
        self.remove_if_replaced(dir);
        let reach = if platform::WATCHES_TREES { usize::MAX } else { 1 };
        if dir.ancestors().take(reach).any(|above| self.watched.contains_key(above)) {
            return Ok(false);
        }
        if self.watched.len() >= self.budget {
            return Err(failed("this process already uses half of the system's limit"));
        }
        let mode = if platform::WATCHES_TREES {
            RecursiveMode::Recursive
        } else {
            RecursiveMode::NonRecursive
        };
        match self.inner.watch(dir, mode) {
            Ok(()) => Ok(self.watched.insert(dir.to_owned(), platform::identity(dir)).is_none()),
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                Err(failed(error))
            }
            Err(_) => Ok(false),
        }
    }

    /// Stops watching at and below `path` if the directory that was watched is no longer there.
    pub fn remove_if_replaced(&mut self, path: &Path) {
        if self.watched.get(path).is_some_and(|watched| *watched != platform::identity(path)) {
            self.remove(path, &[]);
        }
    }

    /// Stops watching at and below `path`, but not in those of `kept` that lie inside it.
    pub fn remove(&mut self, path: &Path, kept: &[&Path]) {
        let kept = Vec::from_iter(kept.iter().filter(|dir| dir.starts_with(path)));
        // Where one watch covers a tree, they have none of their own.
        if platform::WATCHES_TREES && !kept.is_empty() {
            return;
        }
        let below = self
            .watched
            .range(path.to_owned()..)
            .map(|(dir, _)| dir)
            .take_while(|dir| dir.starts_with(path))
            .filter(|dir| !kept.iter().any(|kept| dir.starts_with(kept)));
        for dir in below.cloned().collect::<Vec<_>>() {
            let _ = self.inner.unwatch(&dir);
            self.watched.remove(&dir);
        }
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::io("watch more files", cause)
        .hint("Changes are looked for every few seconds instead. On Linux, raise the `fs.inotify` limits.")
}
