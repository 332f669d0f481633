//! The ledger: one database that every process of a project opens for itself.

mod sqlite;

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use self::sqlite::Database;
use super::process;
use crate::rules::config::Policy;
use crate::rules::error::Result;
use crate::rules::records::State;

/// Written after each commit that others should hear of. The database's own files will not do:
/// they change before the commit can be read.
pub const SIGNAL_FILE: &str = "signal";

pub struct Ledger {
    dir: PathBuf,
    /// Idle connections, so that a thread waiting to write holds up no reader.
    idle: Mutex<Vec<Database>>,
}

impl Ledger {
    /// Opens and creates nothing yet.
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, idle: Mutex::default() }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn exists(&self) -> bool {
        sqlite::path(&self.dir).exists()
    }

    /// Finds what would keep the ledger from being used or created, and changes nothing.
    pub fn examine(&self) -> Result<()> {
        sqlite::examine(&self.dir)
    }

    /// Runs `read` on one snapshot. A ledger that does not exist reads as empty.
    pub fn read<T>(&self, policy: &Policy, read: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        if !self.exists() {
            return Database::empty()?.transact(false, |records, now| {
                read(&State::new(records, now, policy, process::is_running))
            });
        }
        self.transact(false, policy, |state| read(state))
    }

    /// Runs `write` alone among the project's writers. An error undoes all that it wrote.
    pub fn write<T>(
        &self,
        policy: &Policy,
        write: impl FnOnce(&mut State) -> Result<T>,
    ) -> Result<T> {
        let (result, changed) =
            self.transact(true, policy, |state| Ok((write(state)?, state.changed)))?;
        if changed {
            // If this fails, the slow poll of each resident process finds the change.
            let signal = std::fs::File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(self.dir.join(SIGNAL_FILE));
            let _ = signal.and_then(|mut signal| std::io::Write::write_all(&mut signal, b"\n"));
        }
        Ok(result)
    }

    fn transact<T>(
        &self,
        write: bool,
        policy: &Policy,
        run: impl FnOnce(&mut State) -> Result<T>,
    ) -> Result<T> {
        let idle = self.idle.lock().pop().filter(Database::is_current);
        let mut database = idle.map_or_else(|| Database::open(&self.dir), Ok)?;
        let result = database.transact(write, |records, now| {
            run(&mut State::new(records, now, policy, process::is_running))
        });
        self.idle.lock().push(database);
        result
    }
}
