//! The ledger: one database that every process of a project opens for itself.

mod address;
mod follower;
mod journal;
mod mirror;
mod pending;
mod postgres;
pub mod rules;
mod settings;
mod sqlite;
mod team;
pub mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use self::rules::contents::LedgerContents;
use self::rules::records::{ForgetCheckout, Record, Records, State};
use self::rules::sharing::is_shared;
use self::settings::TeamSettings;
use self::sqlite::Store;
use self::team::Team;
use crate::common::error::{Error, FailureKind, Result};
use crate::common::machine::Machine;
use crate::common::time::Time;
use crate::config::Policy;
use crate::git::location::RepoLocation;
use crate::platform::process;

/// Written after each commit that others should hear of. The database's own files will not do:
/// they change before the commit can be read.
pub const SIGNAL_FILE: &str = "signal";

/// What a write needs from the features, whose records the ledger cannot read.
pub struct WriteRules {
    /// Starts each local write. Its closure says whether a ledger was written here before.
    pub check_clock: fn(&mut State, &dyn Fn() -> bool) -> Result<()>,
    /// Moves a clone's own records into its team's ledger.
    pub move_in: fn(&mut State, &Machine, LedgerContents) -> Result<()>,
    pub forget_checkout: ForgetCheckout,
}

pub struct Ledger {
    rules: &'static WriteRules,
    location: RepoLocation,
    dir: PathBuf,
    local: Store,
    /// The team's ledger or its absence, once the settings have been read.
    team: Mutex<Option<Option<Arc<Team>>>>,
}

impl Ledger {
    /// Opens and creates nothing yet.
    pub fn new(location: &RepoLocation, rules: &'static WriteRules) -> Result<Self> {
        let dir = location.state_dir()?;
        Ok(Self {
            rules,
            location: location.clone(),
            local: Store::new(dir.clone()),
            dir,
            team: Mutex::default(),
        })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Whether there is anything to read. Others may have written to a team's ledger.
    pub fn exists(&self) -> bool {
        self.local.exists() || self.is_shared()
    }

    /// Whether this clone has used a ledger. A URL that is set for all repositories is no sign of
    /// that.
    pub fn is_used(&self) -> bool {
        self.local.exists() || team::has_joined(&self.dir)
    }

    pub fn is_shared(&self) -> bool {
        !matches!(self.team(), Ok(None))
    }

    /// Why a team's ledger that this process follows is out of reach, if it is.
    pub fn outage(&self) -> Option<Error> {
        self.team().ok()??.contact.lock().trouble.clone()
    }

    /// Keeps a team's ledger current from now on, and signals its changes like local ones.
    pub fn follow(&self) {
        if let Ok(Some(team)) = self.team() {
            follower::start(&team);
        }
    }

    /// Finds what would keep the ledger from being used or created, and changes nothing. For a
    /// team's ledger it says where that is.
    pub fn examine(&self) -> Result<Option<String>> {
        match self.team()? {
            Some(team) => team.examine().map(Some),
            None => sqlite::examine(&self.dir).map(|()| None),
        }
    }

    /// Runs `read` on one snapshot. A ledger that does not exist reads as empty.
    pub fn read<T>(&self, policy: &Policy, read: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        if let Some(team) = self.team()? {
            team.catch_up(policy)?;
        }
        self.peek(policy, read)
    }

    /// Reads without asking a team's database, so only what this clone wrote is sure to be there.
    pub fn peek<T>(&self, policy: &Policy, read: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        match self.team()? {
            Some(team) => team.peek(policy, read),
            None => self.read_local(policy, read),
        }
    }

    /// Reads what this clone last had, which until it joins a team is its local ledger.
    pub fn recall<T>(&self, policy: &Policy, read: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        match team::has_joined(&self.dir) {
            true => self.peek(policy, read),
            false => self.read_local(policy, read),
        }
    }

    /// Runs `write` alone among the project's writers. An error undoes all that it wrote.
    pub fn write<T>(
        &self,
        policy: &Policy,
        write: impl FnOnce(&mut State) -> Result<T>,
    ) -> Result<T> {
        if let Some(team) = self.team()? {
            return team.write(policy, write);
        }
        let (result, changed) = self.local.write(|records, now| {
            if team::has_joined(&self.dir) {
                return Err(Error::new(
                    FailureKind::Ledger,
                    "This clone has just moved to its team's ledger",
                )
                .hint("Try again."));
            }
            let mut state = state(records, now, policy);
            state.forget_checkout = self.rules.forget_checkout;
            (self.rules.check_clock)(&mut state, &|| self.dir.join(SIGNAL_FILE).exists())?;
            Ok((write(&mut state)?, state.changed))
        })?;
        if changed {
            signal(&self.dir);
        }
        Ok(result)
    }

    /// Stores one record, without asking a team's database if it is of a kind that stays here.
    pub fn keep<T: Record>(&self, policy: &Policy, record: &T) -> Result<()> {
        match self.team()?.filter(|_| !is_shared(T::KIND)) {
            Some(team) => team.keep(policy, record),
            None => self.write(policy, |state| state.put(record)),
        }
    }

    fn read_local<T>(&self, policy: &Policy, read: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        self.local.read(|records, now| read(&state(records, now, policy)))
    }

    /// Once one process of a clone has joined a team, no other goes on with the local ledger.
    fn team(&self) -> Result<Option<Arc<Team>>> {
        let mut known = self.team.lock();
        match &*known {
            Some(Some(team)) => return Ok(Some(team.clone())),
            Some(None) if !team::has_joined(&self.dir) => return Ok(None),
            _ => {}
        }
        let team = TeamSettings::read(&self.location)?
            .map(|it| Arc::new(Team::new(&self.dir, it, self.rules)));
        if team.is_none() && team::has_joined(&self.dir) {
            return Err(team::unnamed(&self.dir));
        }
        Ok(known.insert(team).clone())
    }
}

fn state<'a>(records: &'a dyn Records, now: Time, policy: &'a Policy) -> State<'a> {
    State::new(records, now, policy, process::is_running)
}

/// If this fails, the slow poll of each resident process finds the change.
fn signal(dir: &Path) {
    let file = std::fs::File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(dir.join(SIGNAL_FILE));
    let _ = file.and_then(|mut file| std::io::Write::write_all(&mut file, b"\n"));
}
