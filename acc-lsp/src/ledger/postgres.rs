//! A team's ledger in PostgreSQL: rows, each with the version of the commit that last wrote it.
//!
//! A write takes two round trips. The first takes the project's lock and fetches what is new; the
//! second sends the changes and commits.

use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant, SystemTime};

use futures::future::{join, poll_fn};
use futures::{FutureExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{AsyncMessage, Client};
use xxhash_rust::xxh3::xxh3_64;

use super::address::Address;
use super::rules::records::{Row, encode};
use crate::common::error::{Error, FailureKind, Result};
use crate::common::time::Time;

/// Raise it, with a migration, for any change that an older build would misread.
const FORMAT: u32 = 1;

const SCHEMA: &str = include_str!("postgres/schema.sql");
const FETCH: &str = include_str!("postgres/fetch.sql");
const STORE: &str = include_str!("postgres/store.sql");

/// The longest that a sound server leaves a request without any answer.
const SILENCE: Duration = Duration::from_secs(4);
/// The slowest link that large writes still cross.
const BYTES_PER_SECOND: u32 = 50_000;
const LOCK_PATIENCE: Duration = Duration::from_secs(60);
/// The wait for the lock is cut into turns, so that a busy server is told from one that is gone.
/// The server takes the lock from a client that falls silent while it holds it.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s'; \
                     SET LOCAL idle_in_transaction_session_timeout = '15s'";

/// Callers are not asynchronous, and some run inside another runtime.
static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()
});

/// How much of the ledger a clone has.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Cursor {
    /// Versions are times, so none is used again after the database is restored from a backup.
    pub(super) version: u64,
    pub(super) event: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct VersionedRow {
    pub(super) kind: String,
    #[serde(flatten)]
    pub(super) row: Row,
}

/// What one commit, or several in turn, did.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Changes {
    /// Kinds and ids. They go before `records` come.
    pub(super) deleted: Vec<[String; 2]>,
    pub(super) records: Vec<VersionedRow>,
    pub(super) events: Vec<(u64, String)>,
}

impl Changes {
    pub(super) fn is_empty(&self) -> bool {
        self.deleted.is_empty() && self.records.is_empty() && self.events.is_empty()
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Head {
    format: u32,
    pub(super) version: u64,
    pub(super) now: Time,
    /// Whether the cursor is a commit that the database remembers.
    is_known: bool,
}

pub(super) struct Fetched {
    /// The version that `changes` start from. From 0 they are the whole ledger.
    pub(super) since: u64,
    pub(super) head: Head,
    /// This machine's clock before and after the database read its own.
    pub(super) between: [Time; 2],
    pub(super) changes: Changes,
}

/// One row of [`FETCH`].
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum FetchedRow {
    Head(Head),
    Deleted(Vec<[String; 2]>),
    Record(VersionedRow),
    Event(u64, String),
}

type Fault = Box<dyn std::error::Error + Send + Sync>;
type Answer<T> = std::result::Result<T, Fault>;

/// One connection, for one project.
pub(super) struct Connection {
    client: Arc<Client>,
    place: String,
    project: String,
    driver: tokio::task::JoinHandle<()>,
    pub(super) notifications: mpsc::Receiver<()>,
}

impl Connection {
    pub(super) fn open(address: &Address, project: &str) -> Result<Self> {
        let (place, config, tls) = (address.to_string(), address.config.clone(), address.tls()?);
        let (notify, notifications) = mpsc::channel();
        let connect = async move {
            let (client, mut connection) = within(SILENCE, config.connect(tls)).await?;
            let driver = tokio::spawn(async move {
                while let Some(Ok(message)) = poll_fn(|cx| connection.poll_message(cx)).await {
                    if matches!(message, AsyncMessage::Notification(_)) {
                        let _ = notify.send(());
                    }
                }
            });
            Ok((Arc::new(client), driver))
        };
        let (client, driver) = wait(connect).map_err(|fault| failed(&place, &fault))?;
        Ok(Self { client, place, project: project.to_owned(), driver, notifications })
    }

    pub(super) fn listen(&self) -> Result<()> {
        self.execute(format!("LISTEN {}", self.channel()))
    }

    /// All that is past `cursor`. With `locks`, nobody else writes until [`Self::commit`] or
    /// [`Self::unlock`].
    pub(super) fn fetch(&self, mut cursor: Cursor, locks: bool) -> Result<Fetched> {
        let (started, mut has_created) = (Instant::now(), false);
        loop {
            let key = xxh3_64(self.project.as_bytes()) >> 1;
            let begin = locks.then(|| format!("{BEGIN}; SELECT pg_advisory_xact_lock({key})"));
            let fault = match wait(fetch(self.client.clone(), self.project.clone(), cursor, begin))
            {
                Ok(fetched) => {
                    self.check_format(fetched.head.format)?;
                    if fetched.head.is_known || cursor.version == 0 {
                        return Ok(fetched);
                    }
                    cursor = Cursor::default();
                    None
                }
                Err(fault) => Some(fault),
            };
            if locks {
                self.unlock();
            }
            let Some(fault) = fault else { continue };
            match code(&fault) {
                Some(&SqlState::LOCK_NOT_AVAILABLE) if started.elapsed() < LOCK_PATIENCE => {}
                Some(&SqlState::UNDEFINED_TABLE) if !has_created => {
                    has_created = true;
                    self.execute(SCHEMA.replace("FORMAT", &FORMAT.to_string()))?;
                }
                _ => return Err(failed(&self.place, &fault)),
            }
        }
    }

    /// Commits `changes`. With `announces` the listeners are woken; others find it at their next
    /// fetch.
    pub(super) fn commit(&self, version: u64, changes: &Changes, announces: bool) -> Result<()> {
        let (client, project, changes) =
            (self.client.clone(), self.project.clone(), encode(changes)?);
        let end = match announces {
            true => format!("NOTIFY {}; COMMIT", self.channel()),
            false => "COMMIT".to_owned(),
        };
        let patience = SILENCE + Duration::from_secs(changes.len() as u64) / BYTES_PER_SECOND;
        let commit = async move {
            let values: [(&(dyn ToSql + Sync), Type); 3] =
                [(&project, Type::TEXT), (&(version as i64), Type::INT8), (&changes, Type::TEXT)];
            let both = join(client.execute_typed(STORE, &values), client.batch_execute(&end));
            within(patience, both.map(|(stored, ended)| stored.and(ended))).await
        };
        wait(commit).map_err(|fault| match code(&fault) {
            Some(code) if !is_outage(code) => failed(&self.place, &fault),
            _ => Error::outage(format!(
                "The team's ledger at {} did not confirm this write: {}",
                self.place,
                cause(&fault)
            ))
            .hint(
                "It may have been recorded. A claim is safe to ask for again, and so is any \
                 write with the same request id.",
            ),
        })
    }

    /// Does not wait for the answer.
    pub(super) fn unlock(&self) {
        let _ = self.client.batch_execute("ROLLBACK").now_or_never();
    }

    /// Whether the tables are there, if this role can use them or else create them.
    pub(super) fn examine(&self) -> Result<bool> {
        let (client, project) = (self.client.clone(), self.project.clone());
        let (has_tables, trial) = match wait(fetch(client, project, Cursor::ahead(), None)) {
            Ok(fetched) => {
                self.check_format(fetched.head.format)?;
                let store = STORE.replace("$1", "''").replace("$2", "0").replace("$3", "'{}'");
                (true, format!("EXPLAIN {store}"))
            }
            Err(fault) if code(&fault) == Some(&SqlState::UNDEFINED_TABLE) => {
                (false, "BEGIN; CREATE TABLE acc_format (); ROLLBACK".to_owned())
            }
            Err(fault) => return Err(failed(&self.place, &fault)),
        };
        self.execute(trial).map(|()| has_tables)
    }

    fn check_format(&self, format: u32) -> Result<()> {
        match format {
            FORMAT => Ok(()),
            _ => Err(Error::new(
                FailureKind::Ledger,
                format!(
                    "The team's ledger at {} has format {format}, and this acc-lsp reads format \
                     {FORMAT}",
                    self.place
                ),
            )
            .hint("Upgrade acc-lsp. The ledger was left untouched.")),
        }
    }

    fn execute(&self, sql: String) -> Result<()> {
        let client = self.client.clone();
        wait(async move { within(SILENCE, client.batch_execute(&sql)).await })
            .map_err(|fault| failed(&self.place, &fault))
    }

    fn channel(&self) -> String {
        format!("acc_{:016x}", xxh3_64(self.project.as_bytes()))
    }

    pub(super) fn is_closed(&self) -> bool {
        self.client.is_closed()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

impl Cursor {
    /// Past everything, so that only the head is fetched.
    fn ahead() -> Self {
        Self { version: i64::MAX as u64, event: i64::MAX as u64 }
    }
}

/// Sends `begin` and the query together.
async fn fetch(
    client: Arc<Client>,
    project: String,
    cursor: Cursor,
    begin: Option<String>,
) -> Answer<Fetched> {
    let clock = || Time::from(SystemTime::now());
    let (between, (head, changes)) = ([clock(); 2], Default::default());
    let mut fetched = Fetched { since: cursor.version, head, between, changes };
    let values: [(&(dyn ToSql + Sync), Type); 3] = [
        (&project, Type::TEXT),
        (&(cursor.version as i64), Type::INT8),
        (&(cursor.event as i64), Type::INT8),
    ];
    let begun =
        async { if let Some(sql) = begin { client.batch_execute(&sql).await } else { Ok(()) } };
    let both = join(begun, client.query_typed_raw(FETCH, values));
    let mut rows =
        std::pin::pin!(within(SILENCE, both.map(|(begun, rows)| begun.and(rows))).await?);
    while let Some(row) = within(SILENCE, rows.try_next()).await? {
        match serde_json::from_str(row.try_get(0)?)? {
            FetchedRow::Head(head) => (fetched.head, fetched.between[1]) = (head, clock()),
            FetchedRow::Deleted(keys) => fetched.changes.deleted.extend(keys),
            FetchedRow::Record(entry) => fetched.changes.records.push(entry),
            FetchedRow::Event(seq, body) => fetched.changes.events.push((seq, body)),
        }
    }
    Ok(fetched)
}

async fn within<T>(
    patience: Duration,
    request: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
) -> Answer<T> {
    let silent = |_| format!("no answer in {} s", patience.as_secs());
    Ok(tokio::time::timeout(patience, request).await.map_err(silent)??)
}

fn wait<T: Send + 'static>(work: impl Future<Output = Answer<T>> + Send + 'static) -> Answer<T> {
    futures::executor::block_on(RUNTIME.as_ref()?.spawn(work))?
}

fn code(fault: &Fault) -> Option<&SqlState> {
    fault.downcast_ref::<tokio_postgres::Error>()?.code()
}

/// Whether the server is starting, stopping or too busy, or has dropped the connection.
fn is_outage(code: &SqlState) -> bool {
    ["08", "53", "55P03", "57"].iter().any(|class| code.code().starts_with(class))
}

/// The library's own words say only what kind of step failed.
fn cause(fault: &Fault) -> String {
    match (fault.downcast_ref().and_then(tokio_postgres::Error::as_db_error), fault.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{fault}: {source}"),
        (None, None) => fault.to_string(),
    }
}

fn failed(place: &str, fault: &Fault) -> Error {
    let cause = cause(fault);
    let message = format!("Cannot use the team's ledger at {place}: {cause}");
    let hint = match code(fault) {
        Some(&SqlState::INSUFFICIENT_PRIVILEGE | &SqlState::INVALID_SCHEMA_NAME) => {
            "The role needs SELECT, INSERT, UPDATE and DELETE on the acc_ tables, and \
             on first use a schema to create them in."
        }
        None if cause.contains("TLS") => {
            "Name the server's authority with sslrootcert=FILE in the URL. On a network \
             that you trust, sslmode=disable goes without TLS."
        }
        None if cause.contains("password missing") => "Put it in the URL, or set PGPASSWORD.",
        Some(code) if !is_outage(code) => "Check the URL and the database with `acc-lsp doctor`.",
        _ => {
            return Error::outage(message)
                .hint("Try again when it is back; `acc-lsp doctor` checks it.");
        }
    };
    Error::new(FailureKind::Ledger, message).hint(hint)
}
