//! Tells typing from the other things that change an editor's buffer.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Live;
use super::keeper::Job;
use crate::world::{files, survey};

/// An editor may send its last change after it has written the file, just before it says "saved".
const SAVE_LAG: Duration = Duration::from_millis(250);

pub(super) type Buffers = HashMap<String, Buffer>;

pub(super) struct Buffer {
    /// The text as last loaded or saved.
    clean: Arc<str>,
    text: Arc<str>,
    /// When a change last made the buffer equal to the disk, and the clean text before that.
    reloaded: Option<(Instant, Arc<str>)>,
}

impl Live {
    /// A buffer may come with unsaved text, as after a restart of the server.
    pub fn open(&self, path: &str, text: Arc<str>) {
        self.show(path, Some(text.clone()));
        let on_disk = match files::read_text_within(self.project.root(), path, survey::MAX_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => Some(String::new()),
            read => read.ok(),
        };
        // Some editors give an empty buffer a line break.
        let differs = |disk: &String| !same_lines(disk.trim_end(), text.trim_end());
        let clean: Arc<str> = on_disk.filter(differs).map_or_else(|| text.clone(), Arc::from);
        if !Arc::ptr_eq(&clean, &text) {
            self.send(Job::Typed {
                path: path.to_owned(),
                before: clean.clone(),
                after: text.clone(),
            });
        }
        self.buffers.lock().insert(path.to_owned(), Buffer { clean, text, reloaded: None });
    }

    pub fn change(&self, path: &str, text: Arc<str>) {
        self.show(path, Some(text.clone()));
        let mut buffers = self.buffers.lock();
        let Some(buffer) = buffers.get_mut(path) else { return };
        let on_disk = || files::read_text_within(self.project.root(), path, survey::MAX_BYTES);
        if same_lines(&text, &buffer.clean) || on_disk().is_ok_and(|disk| same_lines(&text, &disk))
        {
            self.abandon(path, buffer);
            buffer.reloaded =
                Some((Instant::now(), std::mem::replace(&mut buffer.clean, text.clone())));
        } else {
            self.send(Job::Typed {
                path: path.to_owned(),
                before: buffer.text.clone(),
                after: text.clone(),
            });
            buffer.reloaded = None;
        }
        buffer.text = text;
    }

    pub fn save(&self, path: &str) {
        let mut buffers = self.buffers.lock();
        let Some(buffer) = buffers.get_mut(path) else { return };
        if let Some((at, before)) = buffer.reloaded.take()
            && at.elapsed() < SAVE_LAG
            && !same_lines(&before, &buffer.text)
        {
            self.send(Job::Typed { path: path.to_owned(), before, after: buffer.text.clone() });
        }
        buffer.clean = buffer.text.clone();
        self.send(Job::Clean { path: path.to_owned(), unsaved: None });
    }

    pub fn close(&self, path: &str) {
        self.show(path, None);
        if let Some(buffer) = self.buffers.lock().remove(path) {
            self.abandon(path, &buffer);
        }
    }

    /// Withdraws typing that never reached the disk.
    fn abandon(&self, path: &str, buffer: &Buffer) {
        if !Arc::ptr_eq(&buffer.text, &buffer.clean) {
            let unsaved = Some((buffer.text.clone(), buffer.clean.clone()));
            self.send(Job::Clean { path: path.to_owned(), unsaved });
        }
    }

    /// Makes the graph and the config follow the buffer, or the disk again.
    fn show(&self, path: &str, text: Option<Arc<str>>) {
        match text {
            Some(text) => drop(self.project.buffers.insert(path.to_owned(), text)),
            None => drop(self.project.buffers.remove(path)),
        }
        self.project.changed_in_buffer(path);
        let _ = self.index.send(());
    }
}

fn same_lines(a: &str, b: &str) -> bool {
    a.trim_start_matches('\u{feff}').lines().eq(b.trim_start_matches('\u{feff}').lines())
}
