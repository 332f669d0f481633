//! A project kept current by a resident process: its graph, its change summaries and its presence.
//!
//! Two threads do the work, so that neither a slow index nor a slow git holds up the other, and
//! neither holds up news from the ledger.

mod backlog;
mod buffers;
mod elsewhere;
mod facts;
pub mod mcp_session;
mod pending;
pub mod refresh_timer;
pub mod rules;
mod symbols;
pub mod sync_worker;
pub mod watcher_leases;
mod watches;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::thread::JoinHandle;

use parking_lot::Mutex;

use self::buffers::BufferHistories;
pub use self::elsewhere::ChangeFacts;
pub use self::facts::{DependentLink, Facts};
pub use self::mcp_session::McpSession;
pub use self::symbols::SymbolFacts;
use self::sync_worker::{SyncMessage, SyncScope, SyncWorker};
use crate::claims::call::Call;
use crate::claims::caller::Caller;
use crate::claims::commands::log::EventView;
use crate::claims::rules::notices;
use crate::claims::rules::notices::Notice;
use crate::common::error::{Error, Result};
use crate::config::Policy;
use crate::graph::indexer;
use crate::ledger::rules::records::State;
use crate::platform::restart;
use crate::project::Project;

/// What a front end is told. It then asks for whatever it shows.
#[derive(Clone, Debug)]
pub enum Update {
    /// Someone wrote to the ledger, or a lease has lapsed.
    Ledger,
    /// Time has passed, or a file that is not source has changed.
    Tick,
    Indexing,
    Indexed,
    Trouble(Error),
}

const CHANGES: &str = "Changes and conflicts";

type Notify = Arc<dyn Fn(Update) + Send + Sync>;

pub struct Live {
    pub project: Arc<Project>,
    /// The worker that this process is.
    pub caller: Caller,
    jobs: mpsc::Sender<SyncMessage>,
    index: mpsc::Sender<()>,
    histories: Mutex<BufferHistories>,
    parses: elsewhere::Parses,
    sync_worker: Mutex<Option<JoinHandle<()>>>,
    is_stopped: Arc<AtomicBool>,
    seen: Mutex<EventCursor>,
}

struct EventCursor {
    cursor: u64,
    /// Whether multi-agent mode was on.
    was_on: bool,
}

/// What happened since a front end last asked.
#[derive(Debug, Default, serde::Serialize)]
pub struct News {
    pub events: Vec<EventView>,
    pub notices: Vec<Notice>,
    #[serde(skip)]
    pub board_changed: bool,
}

impl Live {
    pub fn start(
        project: Project,
        caller: Caller,
        notify: impl Fn(Update) + Send + Sync + 'static,
    ) -> Self {
        let (project, notify): (_, Notify) = (Arc::new(project), Arc::new(notify));
        // Read before any request is served, so that no event of this session is passed over.
        // A ledger that cannot be read is reported by the first call of `news`.
        let cursor =
            project.ledger.exists().then(|| project.ledger.peek(&Policy::default(), newest));
        let cursor = cursor.and_then(Result::ok).unwrap_or(0);
        let (jobs, queue) = mpsc::channel();
        let (index, stale) = mpsc::channel();
        let is_stopped = Arc::new(AtomicBool::new(false));
        let sync_worker = {
            let (project, caller, notify) = (project.clone(), caller.clone(), notify.clone());
            let (jobs, index, is_stopped) = (jobs.clone(), index.clone(), is_stopped.clone());
            let report = trouble_reporter(&notify);
            let keep = move || {
                // The order to stop may have been in the batch that failed.
                if is_stopped.load(Ordering::SeqCst) {
                    let _ = jobs.send(SyncMessage::Stop);
                }
                let sync_scope = SyncScope::Editor(caller.clone());
                SyncWorker::new(
                    project.clone(),
                    sync_scope,
                    notify.clone(),
                    jobs.clone(),
                    index.clone(),
                )
                .run(&queue)
            };
            Mutex::new(Some(thread::spawn(move || restart::on_panic(CHANGES, report, keep))))
        };
        let indexed = project.clone();
        thread::spawn(move || {
            let mut has_failed = false;
            restart::on_panic("Imports", trouble_reporter(&notify), || {
                if std::mem::replace(&mut has_failed, true) {
                    indexer::forget_graph(&indexed);
                }
                keep_indexed(&indexed, &stale, &notify)
            })
        });
        Self {
            project,
            caller,
            jobs,
            index,
            histories: Mutex::default(),
            parses: elsewhere::Parses::default(),
            sync_worker,
            is_stopped,
            seen: Mutex::new(EventCursor { cursor, was_on: false }),
        }
    }

    /// Reads the events past this process's cursor, and takes its worker's notices.
    pub fn news(&self) -> Result<News> {
        const MAX_EVENTS: usize = 200;
        let mut seen = self.seen.lock();
        let Some(policy) = self.project.usable_policy()? else {
            return Ok(News { board_changed: std::mem::take(&mut seen.was_on), ..News::default() });
        };
        let mut news = News::default();
        let has_notices = self.project.ledger.read(&policy, |state| {
            let newest = newest(state)?;
            // A ledger that was deleted starts counting again.
            let cursor = if seen.cursor > newest { 0 } else { seen.cursor };
            news.events = EventView::since(state, cursor, MAX_EVENTS)?;
            news.board_changed = newest != seen.cursor || !seen.was_on;
            *seen = EventCursor { cursor: newest, was_on: true };
            let me = self.caller.viewer(&self.project, state)?.worker_id();
            me.map_or(Ok(false), |me| notices::any_for(state, me))
        })?;
        if has_notices {
            let mut call =
                Call::new(&self.project, &Caller { takes_notices: true, ..self.caller.clone() });
            call.read(|_, _| Ok(()))?;
            news.notices = call.notices;
        }
        Ok(news)
    }

    /// Has the background threads check again, after a request that may have changed the set-up.
    pub fn poke(&self) {
        self.send(SyncMessage::Poke);
    }

    /// Gives back what this process holds, and waits until that is in the ledger.
    pub fn stop(&self) {
        let open: Vec<String> = self.histories.lock().keys().cloned().collect();
        open.iter().for_each(|path| self.close(path));
        self.is_stopped.store(true, Ordering::SeqCst);
        self.send(SyncMessage::Stop);
        if let Some(sync_worker) = self.sync_worker.lock().take() {
            let _ = sync_worker.join();
        }
    }

    fn send(&self, job: SyncMessage) {
        // Fails only after `stop`, when there is nothing left to keep current.
        let _ = self.jobs.send(job);
    }
}

fn trouble_reporter(notify: &Notify) -> impl Fn(Error) + use<> {
    let notify = notify.clone();
    move |error| notify(Update::Trouble(error))
}

/// Returns the number of the last event.
fn newest(state: &State) -> Result<u64> {
    Ok(state.events(0, 1)?.pop().map_or(0, |(seq, _)| seq))
}

fn keep_indexed(project: &Project, stale: &mpsc::Receiver<()>, notify: &Notify) {
    let mut told = 0;
    while stale.recv().is_ok() {
        stale.try_iter().for_each(drop);
        if indexer::graph_revision(project) == 0 && !project.is_configured() {
            continue;
        }
        if told == 0 {
            notify(Update::Indexing);
        }
        indexer::analysis(project).graph.prepare();
        let revision = indexer::graph_revision(project);
        notify(if revision == told { Update::Tick } else { Update::Indexed });
        told = revision;
    }
}
