//! The ledger in SQLite.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, params, params_from_iter};

use super::rules::records::{Filter, Label, Records, Row};
use crate::common::error::{Error, FailureKind, Result};
use crate::common::time::Time;
use crate::platform::{FileIdentity, identity, may_write};

/// Raise it, with a migration, for any change that an older build would misread.
const SCHEMA_VERSION: u32 = 1;

const SCHEMA: &str = "
    CREATE TABLE records (kind TEXT NOT NULL, id TEXT NOT NULL, place TEXT, owner TEXT, body TEXT NOT NULL);
    CREATE UNIQUE INDEX by_id ON records (kind, id);
    CREATE INDEX by_place ON records (kind, place) WHERE place IS NOT NULL;
    CREATE INDEX by_owner ON records (kind, owner) WHERE owner IS NOT NULL;
    CREATE TABLE events (seq INTEGER PRIMARY KEY, body TEXT NOT NULL);
";

/// A server's sync worker and its publisher each use one.
const MAX_IDLE_CONNECTIONS: usize = 2;
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
/// The first process to open the ledger reads the whole write-ahead log, so it is kept short.
const MAX_IDLE_LOG_BYTES: u64 = 256 << 10;
/// The files may be larger than what they hold by this much, or by half if that is more.
const SPARE_BYTES: u64 = 8 << 20;

fn path(dir: &Path) -> PathBuf {
    dir.join("ledger.db")
}

/// The database in one directory.
pub(super) struct Store {
    dir: PathBuf,
    /// Idle connections, so that a thread waiting to write holds up no reader.
    idle: Mutex<Vec<Database>>,
}

impl Store {
    pub(super) fn new(dir: PathBuf) -> Self {
        Self { dir, idle: Mutex::default() }
    }

    pub(super) fn exists(&self) -> bool {
        path(&self.dir).exists()
    }

    /// Runs `read` on one snapshot. A database that does not exist reads as empty.
    pub(super) fn read<T>(&self, read: impl FnOnce(&Database, Time) -> Result<T>) -> Result<T> {
        match self.exists() {
            true => self.transact(false, read),
            false => Database::empty()?.transact(false, read),
        }
    }

    pub(super) fn write<T>(&self, write: impl FnOnce(&Database, Time) -> Result<T>) -> Result<T> {
        self.transact(true, write)
    }

    /// Puts its files out of use, and keeps them under another name.
    pub(super) fn retire(&self) {
        self.idle.lock().clear();
        let path = path(&self.dir);
        let kept = self.dir.join(format!("moved-{}.db", Time::from(SystemTime::now()).0));
        for extension in ["db", "db-wal", "db-shm"] {
            // Another process may have been quicker.
            let _ = fs::rename(path.with_extension(extension), kept.with_extension(extension));
        }
    }

    fn transact<T>(
        &self,
        write: bool,
        run: impl FnOnce(&Database, Time) -> Result<T>,
    ) -> Result<T> {
        let idle = self.idle.lock().pop().filter(Database::is_current);
        let mut database = idle.map_or_else(|| Database::open(&self.dir), Ok)?;
        let result = database.transact(write, run);
        if write && result.is_ok() {
            // The write stands whatever comes of this, and the next one tries again.
            let _ = database.shrink();
        }
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE_CONNECTIONS {
            idle.push(database);
        }
        result
    }
}

pub(super) struct Database {
    connection: Connection,
    path: PathBuf,
    identity: Option<FileIdentity>,
}

impl Database {
    fn open(dir: &Path) -> Result<Self> {
        let path = path(dir);
        if !path.exists() {
            create(dir, &path).map_err(|error| failed(&path, error))?;
        }
        let identity = identity(&path);
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connect = || {
            let mut connection = Connection::open_with_flags(&path, flags)?;
            connection.busy_handler(Some(wait))?;
            connection.set_prepared_statement_cache_capacity(32);
            // Closing would otherwise sync the disk, which costs a short command most of its time.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            connection.execute_batch("PRAGMA synchronous = NORMAL")?;
            Ok::<_, rusqlite::Error>(connection)
        };
        let connection = connect().map_err(|error| failed(&path, error))?;
        Ok(Self { connection, path, identity })
    }

    fn empty() -> Result<Self> {
        let path = PathBuf::from(":memory:");
        let connection =
            Connection::open_in_memory().and_then(|new| initialise(&new).map(|()| new));
        Ok(Self {
            connection: connection.map_err(|error| failed(&path, error))?,
            path,
            identity: None,
        })
    }

    /// False once the file has been deleted or replaced.
    fn is_current(&self) -> bool {
        self.identity.is_some() && self.identity == identity(&self.path)
    }

    fn transact<T>(
        &mut self,
        write: bool,
        run: impl FnOnce(&Self, Time) -> Result<T>,
    ) -> Result<T> {
        self.execute(if write { "BEGIN IMMEDIATE" } else { "BEGIN" }, [])?;
        let result = self.check_version().and_then(|()| run(self, SystemTime::now().into()));
        let result = result.and_then(|value| self.execute("COMMIT", []).map(|()| value));
        if !self.connection.is_autocommit() {
            self.execute("ROLLBACK", [])?;
        }
        result
    }

    /// Gives back the room of deleted records and of a long write-ahead log. It waits for nobody.
    fn shrink(&mut self) -> rusqlite::Result<()> {
        let size =
            |extension| fs::metadata(self.path.with_extension(extension)).map_or(0, |it| it.len());
        let on_disk = size("db") + size("db-wal");
        if on_disk <= SPARE_BYTES {
            return Ok(());
        }
        let ask = |name| {
            self.connection
                .pragma_query_value(None, name, |row| row.get::<_, u32>(0))
                .map(u64::from)
        };
        let (page, free) = (ask("page_size")?, ask("freelist_count")?);
        let used = ask("page_count")?.saturating_sub(free) * page;
        let spare = SPARE_BYTES.max(used / 2);
        if on_disk <= used + spare {
            return Ok(());
        }
        let vacuum = if free * page > spare / 2 { "VACUUM;" } else { "" };
        self.connection.busy_timeout(Duration::ZERO)?;
        let done =
            self.connection.execute_batch(&format!("{vacuum} PRAGMA wal_checkpoint(TRUNCATE)"));
        self.connection.busy_handler(Some(wait)).and(done)
    }

    pub(super) fn kinds(&self) -> Result<Vec<String>> {
        self.query("SELECT DISTINCT kind FROM records", [], |row| row.get(0))
    }

    pub(super) fn rows(&self, kind: &str) -> Result<Vec<Row>> {
        self.filtered("id, place, owner, body", kind, Filter::All, |row| {
            Ok(Row { id: row.get(0)?, place: row.get(1)?, owner: row.get(2)?, body: row.get(3)? })
        })
    }

    pub(super) fn clear(&self, kind: &str) -> Result<()> {
        self.execute("DELETE FROM records WHERE kind = ?1", [kind])
    }

    pub(super) fn clear_events(&self) -> Result<()> {
        self.execute("DELETE FROM events", [])
    }

    /// Stores an event that already has its number.
    pub(super) fn put_event(&self, seq: u64, body: &str) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO events VALUES (?1, ?2)", params![seq as i64, body])
    }

    /// Checks the schema in each transaction, since a newer build may migrate it meanwhile.
    fn check_version(&self) -> Result<()> {
        match self.query("PRAGMA user_version", [], |row| row.get::<_, u32>(0))?[..] {
            [SCHEMA_VERSION] => Ok(()),
            [newer] if newer > SCHEMA_VERSION => Err(Error::new(
                FailureKind::Ledger,
                format!(
                    "The ledger {} has format {newer}, and this acc-lsp reads format \
                     {SCHEMA_VERSION}",
                    self.path.display()
                ),
            )
            .hint("Upgrade acc-lsp. The ledger was left untouched.")),
            _ => Err(damaged(&self.path, "it is not a ledger")),
        }
    }

    fn execute(&self, sql: &str, params: impl rusqlite::Params) -> Result<()> {
        let done =
            self.connection.prepare_cached(sql).and_then(|mut statement| statement.execute(params));
        done.map(drop).map_err(|error| failed(&self.path, error))
    }

    fn query<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let statement = self.connection.prepare_cached(sql);
        let rows = statement.and_then(|mut statement| statement.query_map(params, read)?.collect());
        rows.map_err(|error| failed(&self.path, error))
    }

    fn filtered<T>(
        &self,
        columns: &str,
        kind: &str,
        filter: Filter,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let (condition, value) = match filter {
            Filter::All => ("", None),
            Filter::Id(id) => ("AND id = ?2", Some(id)),
            Filter::Place(place) => ("AND place = ?2", Some(place)),
            // `0` is the character after `/`.
            Filter::Below(dir) => ("AND place > ?2 || '/' AND place < ?2 || '0'", Some(dir)),
            Filter::Owner(owner) => ("AND owner = ?2", Some(owner)),
        };
        let sql = format!("SELECT {columns} FROM records WHERE kind = ?1 {condition}");
        self.query(&sql, params_from_iter([kind].into_iter().chain(value)), read)
    }
}

impl Records for Database {
    fn select(&self, kind: &str, filter: Filter) -> Result<Vec<String>> {
        // Sorted here: `ORDER BY id` tempts SQLite to scan the index on ids.
        let mut rows: Vec<(String, String)> =
            self.filtered("id, body", kind, filter, |row| row.try_into())?;
        rows.sort_unstable();
        Ok(rows.into_iter().map(|(_, body)| body).collect())
    }

    fn labels(&self, kind: &str, filter: Filter) -> Result<Vec<Label>> {
        self.filtered("id, place, owner", kind, filter, |row| {
            Ok(Label { id: row.get(0)?, place: row.get(1)?, owner: row.get(2)? })
        })
    }

    fn count(&self, kind: &str, filter: Filter) -> Result<usize> {
        Ok(self.filtered("count(*)", kind, filter, |row| row.get::<_, u32>(0))?[0] as usize)
    }

    fn put(&self, kind: &str, Row { id, place, owner, body }: Row) -> Result<()> {
        // Most writes change the body alone, and then no index is touched.
        let update = "UPDATE records SET body = ?5 WHERE kind = ?1 AND id = ?2 AND +place IS ?3 \
                      AND +owner IS ?4";
        let values = params![kind, id, place, owner, body];
        self.execute(update, values)?;
        if self.connection.changes() == 0 {
            self.execute("INSERT OR REPLACE INTO records VALUES (?1, ?2, ?3, ?4, ?5)", values)?;
        }
        Ok(())
    }

    fn delete(&self, kind: &str, id: &str) -> Result<()> {
        self.execute("DELETE FROM records WHERE kind = ?1 AND id = ?2", [kind, id])
    }

    fn append(&self, event: &str) -> Result<()> {
        self.execute("INSERT INTO events (body) VALUES (?1)", [event])
    }

    fn events(&self, cursor: u64, limit: usize) -> Result<Vec<(u64, String)>> {
        let sql = "SELECT seq, body FROM events WHERE seq > ?1 ORDER BY seq DESC LIMIT ?2";
        let bounds = [cursor, limit as u64].map(|bound| bound.min(i64::MAX as u64) as i64);
        let mut events =
            self.query(sql, bounds, |row| Ok((row.get::<_, i64>(0)? as u64, row.get(1)?)))?;
        events.reverse();
        Ok(events)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let log = fs::metadata(self.path.with_extension("db-wal"));
        if log.is_ok_and(|log| log.len() > MAX_IDLE_LOG_BYTES)
            && self.is_current()
            && self.check_version().is_ok()
        {
            // Without waiting: if anyone is in the way, a later process will do it.
            let _ = self.connection.busy_timeout(Duration::ZERO);
            let _ = self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        }
    }
}

pub(super) fn examine(dir: &Path) -> Result<()> {
    let path = path(dir);
    let nearest = dir.ancestors().find(|dir| dir.exists()).unwrap_or(Path::new("."));
    if !nearest.is_dir() {
        return Err(failed(&path, format!("{} is not a directory", nearest.display())));
    }
    let files = ["db", "db-wal", "db-shm"].map(|extension| path.with_extension(extension));
    for place in files.iter().map(PathBuf::as_path).chain([nearest]).filter(|it| it.exists()) {
        may_write(place).map_err(|why| failed(&path, format!("{}: {why}", place.display())))?;
    }
    if !path.exists() {
        return Ok(());
    }
    let database = Database::open(dir)?;
    database.check_version()?;
    match &database.query("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))?[..] {
        [verdict] if verdict == "ok" => Ok(()),
        faults => Err(damaged(&path, faults.join("; "))),
    }
}

/// Builds the ledger under another name and then renames it, so that a ledger that exists is whole.
fn create(dir: &Path, path: &Path) -> std::result::Result<(), Box<dyn std::error::Error>> {
    fs::create_dir_all(dir)?;
    // The operating system drops this lock with the process, however that ends.
    let lock = fs::File::create(dir.join("create.lock"))?;
    lock.lock()?;
    if path.exists() {
        return Ok(());
    }
    let draft = path.with_extension("new");
    for leftover in ["new", "new-journal", "new-wal", "new-shm", "db-wal", "db-shm"] {
        let _ = fs::remove_file(path.with_extension(leftover));
    }
    let connection = Connection::open(&draft)?;
    connection.execute_batch("PRAGMA page_size = 2048; PRAGMA synchronous = OFF")?;
    initialise(&connection)?;
    connection.execute_batch("PRAGMA journal_mode = WAL")?;
    connection.close().map_err(|(_, error)| error)?;
    fs::File::options().write(true).open(&draft)?.sync_all()?;
    Ok(fs::rename(draft, path)?)
}

fn initialise(connection: &Connection) -> rusqlite::Result<()> {
    connection
        .execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {SCHEMA_VERSION}; COMMIT"))
}

/// SQLite's own handler backs off to 100 ms, far longer than any transaction here lasts.
fn wait(attempts: i32) -> bool {
    const LONGEST: Duration = Duration::from_millis(5);
    thread_local!(static SINCE: Cell<Instant> = Cell::new(Instant::now()));
    if attempts == 0 {
        SINCE.set(Instant::now());
    }
    let attempts = attempts.unsigned_abs();
    std::thread::sleep((Duration::from_micros(100) * (attempts + 1)).min(LONGEST));
    SINCE.get().elapsed() < BUSY_TIMEOUT
}

fn failed(path: &Path, cause: impl Into<Box<dyn std::error::Error>>) -> Error {
    use rusqlite::ErrorCode::{DatabaseBusy, DatabaseCorrupt, NotADatabase};
    let cause = cause.into();
    match cause.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code) {
        Some(DatabaseCorrupt | NotADatabase) => damaged(path, cause),
        Some(DatabaseBusy) => Error::new(
            FailureKind::Ledger,
            format!("The ledger {} has been locked for {BUSY_TIMEOUT:?}", path.display()),
        )
        .hint("Resume or end the process that has it open, which may be suspended."),
        _ => Error::new(
            FailureKind::Ledger,
            format!("Cannot use the ledger {}: {cause}", path.display()),
        )
        .hint(
            "Check that its directory is writable and its disk has room. In an agent's \
                 sandbox, use the MCP tools. ACC_STATE_DIR moves it, and must be the same \
                 for every worker.",
        ),
    }
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(FailureKind::Ledger, format!("The ledger {} is damaged: {cause}", path.display())).hint(
        "Move that file away and claim again. It holds claims and their log, and no source code.",
    )
}
