//! A team's ledger. The database decides the order of writes and the time; the rules run on a
//! mirror that is brought up to date under the database's lock.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::journal::Journal;
use super::mirror::MirrorState;
use super::pending::PendingWrite;
use super::postgres::{Connection, Cursor, Head};
use super::rules::contents::LedgerContents;
use super::rules::records::{Record, Records, State};
use super::settings::TeamSettings;
use super::sqlite::Store;
use super::{WriteRules, mirror, sqlite};
use crate::common::error::{Error, FailureKind, Result};
use crate::common::machine::Machine;
use crate::common::time::{Period, Time};
use crate::config::Policy;
use crate::platform;
use crate::platform::{files, process};

/// Holds the mirrors, and so shows that a clone has joined a team.
const DIR: &str = "team";
/// How long a process that does not follow the ledger reads its mirror without asking again.
const FRESH: Duration = Duration::from_secs(1);

pub(super) fn has_joined(state_dir: &Path) -> bool {
    state_dir.join(DIR).exists()
}

/// Returns the error for a process that lacks the settings of the team which its clone has joined.
pub(super) fn unnamed(state_dir: &Path) -> Error {
    Error::new(
        FailureKind::Ledger,
        "This clone uses a team's ledger, and this process was not told where that is",
    )
    .hint(format!(
        "Set ACC_LEDGER_URL, or for every process `git config acc.ledgerUrl URL`. \
         To go back to a local ledger, delete {}.",
        state_dir.join(DIR).display()
    ))
}

pub(super) struct Team {
    settings: TeamSettings,
    rules: &'static WriteRules,
    pub(super) state_dir: PathBuf,
    mirror_dir: PathBuf,
    mirror: Store,
    machine: OnceLock<Machine>,
    /// An idle connection.
    link: Mutex<Option<Connection>>,
    pub(super) contact: Mutex<ConnectionState>,
}

#[derive(Clone, Default)]
pub(super) struct ConnectionState {
    pub(super) is_followed: bool,
    /// When this process last heard from the database, by its own clock and by that one's.
    last: Option<(Instant, Time)>,
    /// Why the follower cannot reach it.
    pub(super) trouble: Option<Error>,
}

impl Team {
    pub(super) fn new(
        state_dir: &Path,
        settings: TeamSettings,
        rules: &'static WriteRules,
    ) -> Self {
        let name = format!("{:016x}", xxh3_64(settings.project.as_bytes()));
        let (mirror_dir, (machine, link, contact)) =
            (state_dir.join(DIR).join(name), Default::default());
        let (mirror, state_dir) = (Store::new(mirror_dir.clone()), state_dir.to_owned());
        Self { settings, rules, state_dir, mirror_dir, mirror, machine, link, contact }
    }

    pub(super) fn connect(&self) -> Result<Connection> {
        Connection::open(&self.settings.address, &self.settings.project)
    }

    pub(super) fn examine(&self) -> Result<String> {
        let has_tables = self.connect()?.examine()?;
        sqlite::examine(&self.mirror_dir)?;
        let TeamSettings { address, project, .. } = &self.settings;
        let how = if address.is_encrypted() { "over verified TLS" } else { "without TLS" };
        let machine = has_joined(&self.state_dir).then(|| self.machine()).transpose()?;
        let machine = machine.map(|it| format!(", from machine `{}`", it.name)).unwrap_or_default();
        let tables = if has_tables { "" } else { "; the first claim will create its tables" };
        Ok(format!("Reached {address} {how}, as project `{project}`{machine}{tables}"))
    }

    pub(super) fn peek<T>(
        &self,
        policy: &Policy,
        read: impl FnOnce(&State) -> Result<T>,
    ) -> Result<T> {
        let ConnectionState { trouble, last, .. } = self.contact.lock().clone();
        let stale = trouble.map(|error| error.message);
        self.mirror.read(|mirror, clock| {
            let MirrorState { version, skew, .. } = MirrorState::of(mirror)?;
            // Leases may have been renewed unseen, so the clock stops with the news.
            let now = match stale {
                Some(_) => Time(version).max(last.map(|(_, at)| at).unwrap_or_default()),
                None => skew.to_ledger(clock),
            };
            let mut state = crate::ledger::state(mirror, now, policy);
            (state.skew, state.is_shared, state.stale) = (skew, true, stale);
            read(&state)
        })
    }

    pub(super) fn keep<T: Record>(&self, policy: &Policy, record: &T) -> Result<()> {
        self.mirror.write(|mirror, now| crate::ledger::state(mirror, now, policy).put(record))
    }

    /// Makes the mirror current, unless it was a moment ago or a follower sees to that.
    pub(super) fn catch_up(&self, policy: &Policy) -> Result<()> {
        let ConnectionState { is_followed, last, trouble } = self.contact.lock().clone();
        let is_current = |(at, _): (Instant, Time)| is_followed || at.elapsed() < FRESH;
        if trouble.is_some() || last.is_some_and(is_current) {
            return Ok(());
        }
        if self.local().exists() {
            return self.write(policy, |_| Ok(()));
        }
        let (link, _) = self.on_link(|link| self.sync(link, false))?;
        *self.link.lock() = Some(link);
        Ok(())
    }

    /// Fetches what is new into the mirror. With `locks`, nobody else writes until `link` lets go.
    pub(super) fn sync(&self, link: &Connection, locks: bool) -> Result<Head> {
        // A clone has not joined until the database has answered.
        let asked = match self.mirror.exists() {
            true => self.mirror.read(|mirror, _| mirror::cursor(mirror, self.machine()?))?,
            false => Cursor::default(),
        };
        let fetched = link.fetch(asked, locks)?;
        let (head, here, pending) =
            (fetched.head, self.machine()?, PendingWrite::new(&self.mirror_dir));
        self.mirror.write(|mirror, _| mirror::apply(mirror, here, &pending, asked, fetched))?;
        self.contact.lock().last = Some((Instant::now(), head.now));
        Ok(head)
    }

    pub(super) fn write<T>(
        &self,
        policy: &Policy,
        write: impl FnOnce(&mut State) -> Result<T>,
    ) -> Result<T> {
        let local = self.local();
        if local.exists() {
            self.transact(policy, |state| {
                (self.rules.move_in)(state, self.machine()?, read_contents(&local)?)
            })?;
            local.retire();
        }
        self.transact(policy, write)
    }

    fn transact<T>(
        &self,
        policy: &Policy,
        write: impl FnOnce(&mut State) -> Result<T>,
    ) -> Result<T> {
        let (link, Head { now, version: latest, .. }) = self.on_link(|link| {
            // Others must not wait while a long way is made up.
            const LONG: Period = Period::seconds(3600);
            let is_far = self.contact.lock().last.is_none() && {
                self.mirror
                    .read(|mirror, now| Ok(Time(MirrorState::of(mirror)?.version) + LONG < now))?
            };
            is_far.then(|| self.sync(link, false)).transpose()?;
            self.sync(link, true)
        })?;
        let here = self.machine()?;
        let mut link = Some(link);
        let mut has_committed = false;
        let result = self.mirror.write(|mirror, _| {
            let mut mirror_state = MirrorState::of(mirror)?;
            if mirror_state.version != latest {
                let why = "The team's ledger changed while this process held its lock";
                return Err(
                    Error::new(FailureKind::Ledger, why).hint("Nothing was written. Try again.")
                );
            }
            let (journal, cursor) = (Journal::new(mirror), mirror::cursor(mirror, here)?);
            let mut state = crate::ledger::state(&journal, now, policy);
            (state.skew, state.is_shared) = (mirror_state.skew, true);
            state.forget_checkout = self.rules.forget_checkout;
            let (output, is_news) = (write(&mut state)?, state.changed);
            let [mut changes, own] = journal.changes(here, cursor.event)?;
            if let Some(held) = link.take_if(|_| !changes.is_empty()) {
                PendingWrite::new(&self.mirror_dir).put_aside(here, latest, &own, &mut changes)?;
                mirror_state.version = now.0.max(latest + 1);
                held.commit(mirror_state.version, &changes, is_news)?;
                (link, has_committed) = (Some(held), true);
                mirror_state.store(mirror)?;
            }
            Ok((output, is_news))
        });
        link.iter().filter(|_| !has_committed).for_each(Connection::unlock);
        *self.link.lock() = link;
        let (output, is_news) = result?;
        if is_news {
            crate::ledger::signal(&self.state_dir);
        }
        Ok(output)
    }

    /// Runs `ask`, which writes nothing, on the idle connection, or if that has died on a new one.
    fn on_link<T>(&self, ask: impl Fn(&Connection) -> Result<T>) -> Result<(Connection, T)> {
        let idle = self.link.lock().take().filter(|link| !link.is_closed());
        if let Some(link) = idle
            && let Ok(answer) = ask(&link)
        {
            return Ok((link, answer));
        }
        let link = self.connect()?;
        ask(&link).map(|answer| (link, answer))
    }

    /// The ledger that this clone had before it joined.
    fn local(&self) -> Store {
        Store::new(self.state_dir.clone())
    }

    fn machine(&self) -> Result<&Machine> {
        if let Some(known) = self.machine.get() {
            return Ok(known);
        }
        let path = self.state_dir.join(DIR).join("machine");
        let id = machine_id(&path)
            .map_err(|error| Error::io(format!("write {}", path.display()), error))?;
        let kept = path.with_extension(&id);
        let name = self.settings.machine.clone().map_or_else(|| first_name(&kept, &id), Ok)?;
        Ok(self.machine.get_or_init(|| Machine { id, name: name.to_lowercase() }))
    }
}

/// A machine's default name. It is kept in `file`, since a host name can change with the network.
fn first_name(file: &Path, id: &str) -> Result<String> {
    if let Ok(name) = fs::read_to_string(file) {
        return Ok(name);
    }
    let host = whoami::hostname().unwrap_or_default();
    let name = format!("{}-{}", host.split('.').next().unwrap_or_default(), &id[..4]);
    files::write(file, &name).map(|()| name)
}

/// Returns this machine's id. It hashes the file's identity, so a copied clone gets another.
/// Opening the file for writing gives a container its own, apart from its image's.
fn machine_id(path: &Path) -> std::io::Result<String> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut file =
        fs::File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let mut seed = String::new();
    if file.read_to_string(&mut seed)? == 0 {
        seed = format!("{} {}\n", process::current().key(), Time::from(SystemTime::now()).0);
        file.write_all(seed.as_bytes())?;
    }
    let (inode, born) = platform::identity(path).unwrap_or_default();
    let born = born.map(Time::from).unwrap_or_default().0;
    Ok(format!("{:032x}", xxh3_128(format!("{seed} {inode} {born}").as_bytes())))
}

/// Reads the local ledger as a writer, and so after whichever write began before the clone joined.
fn read_contents(local: &Store) -> Result<LedgerContents> {
    if !local.exists() {
        return Ok(LedgerContents::default());
    }
    local.write(|ledger, _| {
        let rows =
            ledger.kinds()?.into_iter().map(|kind| ledger.rows(&kind).map(|rows| (kind, rows)));
        let events = ledger.events(0, usize::MAX)?.into_iter().map(|(_, body)| body);
        Ok(LedgerContents { rows: rows.collect::<Result<_>>()?, events: events.collect() })
    })
}
