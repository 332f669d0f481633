//! What other checkouts are changing in a file that the editor shows.

use std::sync::Arc;

use dashmap::DashMap;

use super::Live;
use crate::changes::rules::changes::{ChangeStatus, ParsedFile};
use crate::claims::call::Viewer;
use crate::claims::rules::checkouts::Checkout;
use crate::common::error::Result;
use crate::conflicts::rules::forecast::elsewhere;
use crate::conflicts::rules::forecast::elsewhere::ChangedPart;
use crate::ledger::rules::records::State;

/// The last parse of each open buffer that needed one, with the text that it was made from.
pub(super) type Parses = DashMap<String, (Arc<str>, Arc<ParsedFile>)>;

#[derive(Clone, Debug)]
pub struct ChangeFacts {
    /// The line, counted from 1.
    pub line: u32,
    pub part: ChangedPart,
    pub status: ChangeStatus,
    pub worker: Option<String>,
    pub checkout: Checkout,
    pub unsaved: bool,
}

impl Live {
    pub(super) fn changes_elsewhere(
        &self,
        state: &State,
        viewer: &Viewer,
        path: &str,
    ) -> Result<Vec<ChangeFacts>> {
        let mut changers = elsewhere::changers(state, path)?;
        changers.retain(|changer| Some(changer.checkout.id) != viewer.checkout_id());
        if changers.is_empty() {
            return Ok(Vec::new());
        }
        let (mine, mut found) = (self.parsed(path), Vec::new());
        for changer in changers {
            let parts = changer.parts(state, viewer.checkout_id(), &mine)?;
            found.extend(parts.into_iter().map(|(line, part)| ChangeFacts {
                line: line + 1,
                part,
                status: changer.status(),
                worker: changer.worker.clone(),
                checkout: changer.checkout.clone(),
                unsaved: changer.unsaved,
            }));
        }
        Ok(found)
    }

    /// Returns the file's parse, cached since lenses are asked for more often than the text changes.
    fn parsed(&self, path: &str) -> Arc<ParsedFile> {
        let text = self.project.text(path).unwrap_or_default();
        if let Some(known) = self.parses.get(path).filter(|known| known.0 == text) {
            return known.1.clone();
        }
        let version = Arc::new(ParsedFile::of(path, text.as_bytes()));
        self.parses.insert(path.to_owned(), (text, version.clone()));
        self.parses.retain(|path, _| self.project.buffer(path).is_some());
        version
    }
}
