//! The part of a write that stays on this machine, while the database commits the rest.
//!
//! The writer may die, or not hear the answer, before the mirror has its part. So that part is put
//! aside first, and the commit carries a receipt for it. Whoever fetches the receipt finishes the
//! write.

use std::fs;
use std::path::{Path, PathBuf};

use super::postgres::Changes;
use super::rules::records::{Records, decode, encode};
use crate::common::error::{Error, Result};
use crate::common::machine::Machine;

pub(super) struct PendingWrite {
    path: PathBuf,
}

/// Returns a commit's receipt. It is listed among the deletions, and so is forgotten with the
/// commit.
fn receipt(here: &Machine, on_top_of: u64) -> [String; 2] {
    ["receipt".to_owned(), format!("{} {on_top_of}", here.id)]
}

impl PendingWrite {
    pub(super) fn new(mirror_dir: &Path) -> Self {
        Self { path: mirror_dir.join("pending") }
    }

    /// Only the holder of the database's lock may call this.
    pub(super) fn put_aside(
        &self,
        here: &Machine,
        on_top_of: u64,
        own: &Changes,
        shared: &mut Changes,
    ) -> Result<()> {
        if !own.is_empty() {
            let receipt = receipt(here, on_top_of);
            fs::write(&self.path, encode(&(&receipt, own))?)
                .map_err(|error| Error::io(format!("write {}", self.path.display()), error))?;
            shared.deleted.push(receipt);
        }
        Ok(())
    }

    /// Settles a pending write when a mirror at version `at` gets the `fetched` changes.
    pub(super) fn finish(
        &self,
        mirror: &dyn Records,
        here: &Machine,
        at: u64,
        fetched: &Changes,
    ) -> Result<()> {
        let receipt = receipt(here, at);
        let read = fetched.deleted.contains(&receipt).then(|| fs::read_to_string(&self.path));
        // A power cut can take the file, as it can the last moments of a local ledger.
        let stored = read.and_then(|text| decode::<([String; 2], Changes)>("", &text.ok()?).ok());
        let Some((_, own)) = stored.filter(|(stored, _)| *stored == receipt) else { return Ok(()) };
        own.deleted.iter().try_for_each(|[kind, id]| mirror.delete(kind, id))?;
        own.records.into_iter().try_for_each(|entry| mirror.put(&entry.kind, entry.row))
    }
}
