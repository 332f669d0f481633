//! Tells typing from the other things that change an editor's buffer.
//!
//! The project owns a buffer's current text. Only the versions to compare it with are kept here.

use std::collections::{HashMap, VecDeque};
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::Live;
use super::backlog::{Act, BufferEdit, Evidence};
use super::sync_worker::SyncMessage;
use crate::changes::scan;
use crate::graph::indexer;
use crate::platform::files;

/// An editor may send its last change after it has written the file, just before it says "saved".
const SAVE_LAG: Duration = Duration::from_millis(250);
/// For this long after a write to a file, an editor may still be loading what the file held before.
const RELOAD_LAG: Duration = Duration::from_secs(2);
/// How many versions of a buffer wait for the client to say that they were typed.
const MAX_UNCONFIRMED: usize = 32;

pub(super) type BufferHistories = HashMap<String, BufferHistory>;

pub(super) struct BufferHistory {
    /// The text as last loaded or saved.
    clean: Arc<str>,
    /// Whether `clean` only stands in for that, because the buffer came with unsaved text.
    is_restored: bool,
    /// The text as of the last change that was accounted for.
    accounted: Arc<str>,
    /// Whether some change from `clean` to `accounted` is not known to be typing.
    has_gap: bool,
    /// The later versions, if the client says which are typed. The others are reloads.
    unconfirmed: Option<VecDeque<Unconfirmed>>,
    /// The file's stamp when the buffer was last equal to it.
    synced: Option<String>,
    /// When a change last made the buffer equal to the disk, and the clean text before that.
    reloaded: Option<(Instant, Arc<str>)>,
    /// What the file held when the editor was about to save.
    replaced: Option<Arc<str>>,
}

struct Unconfirmed {
    version: i32,
    /// The text before this version, unless the buffer was opened with it.
    before: Option<Arc<str>>,
    after: Arc<str>,
}

impl BufferHistory {
    /// Takes `text` for what was last loaded or saved.
    fn settle(&mut self, text: Arc<str>) {
        (self.clean, self.accounted) = (text.clone(), text);
        (self.is_restored, self.has_gap) = (false, false);
    }
}

impl Live {
    /// Opens a buffer, which may have unsaved text, as after a restart of the server. With
    /// `reports_typing`, the client calls [`Self::typed`] for each version that is not a load.
    pub fn open(&self, path: &str, text: Arc<str>, version: i32, reports_typing: bool) {
        self.set_text(path, Some(text.clone()));
        let stamp = self.stamp(path);
        let disk = self.unlike_on_disk(path, &text);
        let mut buffer = BufferHistory {
            clean: text.clone(),
            is_restored: false,
            accounted: text.clone(),
            has_gap: false,
            unconfirmed: reports_typing.then(VecDeque::new),
            synced: disk.is_none().then_some(stamp),
            reloaded: None,
            replaced: None,
        };
        match (disk, &mut buffer.unconfirmed) {
            (None, _) => {}
            (Some(_), Some(unconfirmed)) => {
                unconfirmed.push_back(Unconfirmed { version, before: None, after: text });
            }
            (Some(disk), None) => self.restore(path, &mut buffer, disk, Evidence::None),
        }
        self.histories.lock().insert(path.to_owned(), buffer);
    }

    /// Applies `edit` to the text of an open file.
    pub fn change(&self, path: &str, version: i32, edit: impl FnOnce(&mut String)) {
        let Some(before) = self.project.buffer(path) else { return };
        let mut text = before.to_string();
        edit(&mut text);
        let text = Arc::<str>::from(text);
        self.set_text(path, Some(text.clone()));
        let mut histories = self.histories.lock();
        let Some(buffer) = histories.get_mut(path) else { return };
        let stamp = self.stamp(path);
        let is_as_disk = self.on_disk(path).is_some_and(|disk| same_lines(&text, &disk));
        if is_as_disk || same_lines(&text, &buffer.clean) {
            self.abandon(path, buffer);
            buffer.reloaded = Some((Instant::now(), buffer.clean.clone()));
            buffer.settle(text);
            buffer.unconfirmed.iter_mut().for_each(VecDeque::clear);
            if is_as_disk {
                buffer.synced = Some(stamp);
            }
        } else if let Some(unconfirmed) = &mut buffer.unconfirmed {
            if unconfirmed.len() == MAX_UNCONFIRMED {
                unconfirmed.pop_front();
            }
            unconfirmed.push_back(Unconfirmed { version, before: Some(before), after: text });
        } else {
            // A reload differs from the disk only if the file has been written again since.
            let is_synced = buffer.synced == Some(self.stamp(path));
            let may_reload = buffer.reloaded.as_ref().is_some_and(|it| it.0.elapsed() < RELOAD_LAG);
            let evidence = match is_synced {
                true if !may_reload => Evidence::Typed,
                false if self.was_just_written(path) => Evidence::None,
                _ => Evidence::Likely,
            };
            self.step(path, buffer, text, evidence);
        }
    }

    /// Takes the client's word that this version of the buffer was not loaded from the disk.
    pub fn typed(&self, path: &str, version: i32) {
        let mut histories = self.histories.lock();
        let Some(buffer) = histories.get_mut(path) else { return };
        let Some(unconfirmed) = &mut buffer.unconfirmed else { return };
        let at = unconfirmed.iter().position(|unconfirmed| unconfirmed.version == version);
        let Some(Unconfirmed { before, after, .. }) =
            at.and_then(|at| unconfirmed.drain(..=at).next_back())
        else {
            return;
        };
        if let Some(before) = before {
            if !Arc::ptr_eq(&before, &buffer.accounted) {
                self.abandon(path, buffer);
                buffer.settle(before);
            }
            self.step(path, buffer, after, Evidence::Typed);
        } else if let Some(disk) = self.unlike_on_disk(path, &after) {
            self.restore(path, buffer, disk, Evidence::Unsaved);
        }
    }

    /// Notes what a save is about to replace.
    pub fn will_save(&self, path: &str) {
        if let Some(buffer) = self.histories.lock().get_mut(path) {
            buffer.replaced = self.on_disk(path);
        }
    }

    pub fn save(&self, path: &str) {
        let mut histories = self.histories.lock();
        let Some(buffer) = histories.get_mut(path) else { return };
        let Some(saved) = self.project.buffer(path) else { return };
        let replaced = buffer.replaced.take();
        let is_accounted = !buffer.has_gap && Arc::ptr_eq(&saved, &buffer.accounted);
        let lagged = buffer.reloaded.take().filter(|(at, _)| at.elapsed() < SAVE_LAG);
        let lagged = lagged.filter(|_| Arc::ptr_eq(&saved, &buffer.clean)).map(|(_, text)| text);
        // Whatever put the text in the buffer, it is this worker who has put it in the file.
        let before = replaced.clone().or(lagged).filter(|before| !same_lines(before, &saved));
        if let Some(before) = before.filter(|it| !is_accounted || !same_lines(it, &buffer.clean)) {
            let (after, evidence) = (saved.clone(), Evidence::Typed);
            self.act(Act::Changed(BufferEdit { path: path.to_owned(), before, after, evidence }));
        }
        let loaded = (!buffer.is_restored).then(|| buffer.clean.clone());
        let is_unseen = |disk: &Arc<str>| loaded.as_ref().is_none_or(|it| !same_lines(it, disk));
        if let Some(replaced) = replaced.filter(is_unseen) {
            let (path, saved) = (path.to_owned(), saved.clone());
            self.act(Act::Overwrote { path, loaded, replaced, saved });
        }
        buffer.settle(saved);
        buffer.unconfirmed.iter_mut().for_each(VecDeque::clear);
        buffer.synced = Some(self.stamp(path));
        self.act(Act::Saved { path: path.to_owned() });
    }

    pub fn close(&self, path: &str) {
        self.set_text(path, None);
        if let Some(buffer) = self.histories.lock().remove(path) {
            self.abandon(path, &buffer);
        }
    }

    /// Records that the editor has renamed a file or folder, or with no `to` deleted it.
    pub fn moved(&self, from: &str, to: Option<&str>) {
        self.act(Act::Moved { from: from.to_owned(), to: to.map(str::to_owned) });
    }

    /// Accounts for text that a buffer was opened with. What it was loaded from is unknown, so
    /// where it differs from `disk` may be another's later write.
    fn restore(&self, path: &str, buffer: &mut BufferHistory, disk: Arc<str>, evidence: Evidence) {
        let text = buffer.accounted.clone();
        buffer.settle(disk);
        buffer.is_restored = true;
        self.step(path, buffer, text, evidence);
    }

    fn step(&self, path: &str, buffer: &mut BufferHistory, after: Arc<str>, evidence: Evidence) {
        buffer.has_gap |= evidence != Evidence::Typed;
        let before = std::mem::replace(&mut buffer.accounted, after.clone());
        self.act(Act::Changed(BufferEdit { path: path.to_owned(), before, after, evidence }));
    }

    /// Withdraws typing that never reached the disk.
    fn abandon(&self, path: &str, buffer: &BufferHistory) {
        if !Arc::ptr_eq(&buffer.accounted, &buffer.clean) {
            let (before, after) = (buffer.accounted.clone(), buffer.clean.clone());
            let evidence = if buffer.has_gap { Evidence::None } else { Evidence::Typed };
            self.act(Act::GaveUp(BufferEdit { path: path.to_owned(), before, after, evidence }));
        }
    }

    fn act(&self, act: Act) {
        self.send(SyncMessage::Act(act));
    }

    /// Returns the text of the file, which is empty if it is missing.
    fn on_disk(&self, path: &str) -> Option<Arc<str>> {
        match files::read_text_within(self.project.root(), path, scan::MAX_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => Some("".into()),
            read => read.ok().map(Arc::from),
        }
    }

    /// Returns the file's text, unless it is `text`. Some editors give an empty buffer a line break.
    fn unlike_on_disk(&self, path: &str, text: &str) -> Option<Arc<str>> {
        self.on_disk(path).filter(|disk| !same_lines(disk.trim_end(), text.trim_end()))
    }

    fn stamp(&self, path: &str) -> String {
        files::stamp(&self.project.root().join(path))
    }

    fn was_just_written(&self, path: &str) -> bool {
        let written = self.project.root().join(path).metadata().and_then(|it| it.modified());
        written.ok().is_none_or(|at| at + RELOAD_LAG > SystemTime::now())
    }

    /// Makes the graph and the config follow the buffer, or the disk again.
    fn set_text(&self, path: &str, text: Option<Arc<str>>) {
        self.project.set_buffer(path, text);
        indexer::changed_in_buffer(&self.project, path);
        let _ = self.index.send(());
    }
}

fn same_lines(a: &str, b: &str) -> bool {
    a.trim_start_matches('\u{feff}').lines().eq(b.trim_start_matches('\u{feff}').lines())
}
