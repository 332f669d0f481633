//! Tells typing from the other things that change an editor's buffer.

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
const MAX_UNTOLD: usize = 32;

pub(super) type Buffers = HashMap<String, Buffer>;

pub(super) struct Buffer {
    /// The text as last loaded or saved.
    clean: Arc<str>,
    /// Whether `clean` only stands in for that, because the buffer came with unsaved text.
    is_restored: bool,
    /// The text as of the last change that was accounted for.
    text: Arc<str>,
    /// Whether some change from `clean` to `text` is not known to be typing.
    has_gap: bool,
    /// The later versions, if the client says which are typed. The others are reloads.
    untold: Option<VecDeque<Untold>>,
    /// The file's stamp when the buffer was last equal to it.
    synced: Option<String>,
    /// When a change last made the buffer equal to the disk, and the clean text before that.
    reloaded: Option<(Instant, Arc<str>)>,
    /// What the file held when the editor was about to save.
    replaced: Option<Arc<str>>,
}

struct Untold {
    version: i32,
    /// `None` for the text that the buffer was opened with.
    before: Option<Arc<str>>,
    after: Arc<str>,
}

impl Buffer {
    fn latest(&self) -> Arc<str> {
        self.untold.iter().flatten().last().map_or(&self.text, |last| &last.after).clone()
    }

    /// Takes `text` for what was last loaded or saved.
    fn settle(&mut self, text: Arc<str>) {
        (self.clean, self.text) = (text.clone(), text);
        (self.is_restored, self.has_gap) = (false, false);
    }
}

impl Live {
    /// A buffer may come with unsaved text, as after a restart of the server. With
    /// `reports_typing`, the client calls [`Self::typed`] for each version that is not a load.
    pub fn open(&self, path: &str, text: Arc<str>, version: i32, reports_typing: bool) {
        self.show(path, Some(text.clone()));
        let stamp = self.stamp(path);
        let disk = self.unlike_on_disk(path, &text);
        let mut buffer = Buffer {
            clean: text.clone(),
            is_restored: false,
            text: text.clone(),
            has_gap: false,
            untold: reports_typing.then(VecDeque::new),
            synced: disk.is_none().then_some(stamp),
            reloaded: None,
            replaced: None,
        };
        match (disk, &mut buffer.untold) {
            (None, _) => {}
            (Some(_), Some(untold)) => {
                untold.push_back(Untold { version, before: None, after: text });
            }
            (Some(disk), None) => self.restore(path, &mut buffer, disk, Evidence::None),
        }
        self.buffers.lock().insert(path.to_owned(), buffer);
    }

    pub fn change(&self, path: &str, text: Arc<str>, version: i32) {
        self.show(path, Some(text.clone()));
        let mut buffers = self.buffers.lock();
        let Some(buffer) = buffers.get_mut(path) else { return };
        let (stamp, before) = (self.stamp(path), Some(buffer.latest()));
        let is_as_disk = self.on_disk(path).is_some_and(|disk| same_lines(&text, &disk));
        if is_as_disk || same_lines(&text, &buffer.clean) {
            self.abandon(path, buffer);
            buffer.reloaded = Some((Instant::now(), buffer.clean.clone()));
            buffer.settle(text);
            buffer.untold.iter_mut().for_each(VecDeque::clear);
            if is_as_disk {
                buffer.synced = Some(stamp);
            }
        } else if let Some(untold) = &mut buffer.untold {
            if untold.len() == MAX_UNTOLD {
                untold.pop_front();
            }
            untold.push_back(Untold { version, before, after: text });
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
        let mut buffers = self.buffers.lock();
        let Some(buffer) = buffers.get_mut(path) else { return };
        let Some(untold) = &mut buffer.untold else { return };
        let at = untold.iter().position(|untold| untold.version == version);
        let Some(Untold { before, after, .. }) = at.and_then(|at| untold.drain(..=at).next_back())
        else {
            return;
        };
        if let Some(before) = before {
            if !Arc::ptr_eq(&before, &buffer.text) {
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
        if let Some(buffer) = self.buffers.lock().get_mut(path) {
            buffer.replaced = self.on_disk(path);
        }
    }

    pub fn save(&self, path: &str) {
        let mut buffers = self.buffers.lock();
        let Some(buffer) = buffers.get_mut(path) else { return };
        let (saved, replaced) = (buffer.latest(), buffer.replaced.take());
        let is_told = !buffer.has_gap && Arc::ptr_eq(&saved, &buffer.text);
        let lagged = buffer.reloaded.take().filter(|(at, _)| at.elapsed() < SAVE_LAG);
        let lagged = lagged.filter(|_| Arc::ptr_eq(&saved, &buffer.clean)).map(|(_, text)| text);
        // Whatever put the text in the buffer, it is this worker who has put it in the file.
        let before = replaced.clone().or(lagged).filter(|before| !same_lines(before, &saved));
        if let Some(before) = before.filter(|it| !is_told || !same_lines(it, &buffer.clean)) {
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
        buffer.untold.iter_mut().for_each(VecDeque::clear);
        buffer.synced = Some(self.stamp(path));
        self.act(Act::Saved { path: path.to_owned() });
    }

    pub fn close(&self, path: &str) {
        self.show(path, None);
        if let Some(buffer) = self.buffers.lock().remove(path) {
            self.abandon(path, &buffer);
        }
    }

    /// Records that the editor has renamed a file or folder, or with no `to` deleted it.
    pub fn moved(&self, from: &str, to: Option<&str>) {
        self.act(Act::Moved { from: from.to_owned(), to: to.map(str::to_owned) });
    }

    /// Accounts for text that a buffer was opened with. What it was loaded from is unknown, so
    /// where it differs from `disk` may be another's later write.
    fn restore(&self, path: &str, buffer: &mut Buffer, disk: Arc<str>, evidence: Evidence) {
        let text = buffer.text.clone();
        buffer.settle(disk);
        buffer.is_restored = true;
        self.step(path, buffer, text, evidence);
    }

    fn step(&self, path: &str, buffer: &mut Buffer, after: Arc<str>, evidence: Evidence) {
        buffer.has_gap |= evidence != Evidence::Typed;
        let before = std::mem::replace(&mut buffer.text, after.clone());
        self.act(Act::Changed(BufferEdit { path: path.to_owned(), before, after, evidence }));
    }

    /// Withdraws typing that never reached the disk.
    fn abandon(&self, path: &str, buffer: &Buffer) {
        if !Arc::ptr_eq(&buffer.text, &buffer.clean) {
            let (before, after) = (buffer.text.clone(), buffer.clean.clone());
            let evidence = if buffer.has_gap { Evidence::None } else { Evidence::Typed };
            self.act(Act::GaveUp(BufferEdit { path: path.to_owned(), before, after, evidence }));
        }
    }

    fn act(&self, act: Act) {
        self.send(SyncMessage::Act(act));
    }

    /// A file that is not there is empty.
    fn on_disk(&self, path: &str) -> Option<Arc<str>> {
        match files::read_text_within(self.project.root(), path, scan::MAX_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => Some("".into()),
            read => read.ok().map(Arc::from),
        }
    }

    /// What the file holds, if that is not `text`. Some editors give an empty buffer a line break.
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
    fn show(&self, path: &str, text: Option<Arc<str>>) {
        match text {
            Some(text) => drop(self.project.buffers.insert(path.to_owned(), text)),
            None => drop(self.project.buffers.remove(path)),
        }
        indexer::changed_in_buffer(&self.project, path);
        let _ = self.index.send(());
    }
}

fn same_lines(a: &str, b: &str) -> bool {
    a.trim_start_matches('\u{feff}').lines().eq(b.trim_start_matches('\u{feff}').lines())
}
