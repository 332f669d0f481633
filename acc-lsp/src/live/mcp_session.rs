//! The checkouts that one agent's resident server works in.
//!
//! Agents start a server for every session, and most never call it. So nothing is opened before the
//! first call, and nothing is watched before a call leaves something to keep current.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;

use parking_lot::Mutex;
use serde_json::Value as Json;

use super::sync_worker::{SyncMessage, SyncScope, SyncWorker};
use super::{CHANGES, Notify, Update, trouble_reporter};
use crate::claims::caller;
use crate::claims::caller::{Caller, CallerKind};
use crate::claims::operation::Operation;
use crate::claims::rules::sessions::{Session, SessionKind};
use crate::claims::rules::{sessions, workers};
use crate::common::error::{Error, Result};
use crate::config::Policy;
use crate::git::location::RepoLocation;
use crate::operations;
use crate::platform::{process, restart};
use crate::project::Project;
use crate::tasks::upkeep::UPKEEP;

pub struct McpSession {
    /// The agent's given name. Its sub-agents do not share it.
    worker: Option<String>,
    /// Where the server was started, and the project there.
    start: Option<(PathBuf, RepoLocation)>,
    /// Whether `start` was given, which rules out any other project.
    is_fixed: bool,
    /// The projects of the client's open folders.
    folders: Mutex<Vec<RepoLocation>>,
    /// The project of the latest absolute path that no folder accounts for.
    named: Mutex<Option<RepoLocation>>,
    open: Mutex<Vec<Arc<OpenCheckout>>>,
    /// The key of the main session that it last spoke for.
    last: Mutex<Option<String>>,
}

struct OpenCheckout {
    project: Arc<Project>,
    /// Whether its sync worker is the one that scans all checkouts of the repository.
    scans_all: bool,
    sync_worker: OnceLock<mpsc::Sender<SyncMessage>>,
    has_written: AtomicBool,
    /// Whether the leases of the agent's given name are tied to this process.
    is_attached: AtomicBool,
}

impl McpSession {
    pub fn new(root: Option<&Path>, worker: Option<String>) -> Result<Self> {
        let start = match (root, dunce::canonicalize(".")) {
            (Some(root), _) => {
                Some(RepoLocation::locate(root, true)?).map(|it| (it.root().to_owned(), it))
            }
            (None, cwd) => {
                cwd.ok().and_then(|cwd| project_at(&cwd).map(|location| (cwd, location)))
            }
        };
        let (folders, named, open, last) = Default::default();
        let worker = worker.filter(|name| !name.is_empty());
        Ok(Self { worker, start, is_fixed: root.is_some(), folders, named, open, last })
    }

    /// Whether the client's folders could change which project a call means.
    pub fn needs_folders(&self, params: &Json) -> bool {
        let is_enough = |(_, location): &(PathBuf, RepoLocation)| {
            location.uses_acc()
                && absolute_path(params).is_none_or(|path| path.starts_with(location.root()))
        };
        !self.is_fixed && !self.start.as_ref().is_some_and(is_enough)
    }

    pub fn set_folders(&self, folders: &[PathBuf]) {
        let sites = folders.iter().filter_map(|folder| RepoLocation::locate(folder, false).ok());
        *self.folders.lock() = sites.collect();
    }

    /// Runs an operation that claims nothing.
    pub fn read<O: Operation>(&self, params: Json, mut caller: Caller) -> Result<Json> {
        let open = self.seat(&params, &mut caller)?;
        if O::USES_GRAPH {
            // It builds a graph, and no change may slip between that and the watching.
            open.keep_current();
        }
        operations::run_json::<O>(params, &open.project, &caller)
    }

    /// Runs an operation after which the agent has news to expect.
    pub fn write<O: Operation>(&self, params: Json, mut caller: Caller) -> Result<Json> {
        let open = self.seat(&params, &mut caller)?;
        if O::USES_GRAPH {
            open.keep_current();
        }
        let result = operations::run_json::<O>(params, &open.project, &caller)?;
        if result["status"] == "disabled" {
            return Ok(result);
        }
        // The write has happened, and its answer must not be lost to a failure here.
        if let Err(error) = caller.name.map_or(Ok(()), |name| open.attach(&name)) {
            tracing::warn!("{error}");
        }
        let all = self.open.lock();
        if let Some(scanner) =
            all.iter().find(|other| other.scans_all && other.shares(&open.project))
            && !scanner.has_written.swap(true, Ordering::Relaxed)
        {
            let scanner = scanner.clone();
            thread::spawn(move || scanner.keep_current());
        }
        Ok(result)
    }

    /// Ends this server's session in each repository where it had one.
    pub fn close(&self) -> Result<()> {
        for OpenCheckout { project, .. } in self.open.lock().iter().map(Arc::as_ref) {
            let policy = project.usable_policy()?.filter(|_| project.ledger.exists());
            let Some(policy) = policy else { continue };
            project.ledger.write(&policy, |state| {
                let own = state.get::<Session>(caller::server_key())?;
                own.map_or(Ok(()), |own| sessions::leave(state, &own))
            })?;
        }
        Ok(())
    }

    /// Returns the checkout that a call acts on: the one where hooks last saw its agent, if they have.
    fn seat(&self, params: &Json, caller: &mut Caller) -> Result<Arc<OpenCheckout>> {
        let mut open = self.open(self.location_for(params)?)?;
        if let CallerKind::Tool { last, .. } = &mut caller.unnamed {
            last.clone_from(&self.last.lock());
        }
        let ledger = &open.project.ledger;
        // An operation that needs the ledger reports what is wrong with it, and the others go on.
        let session =
            ledger.exists().then(|| ledger.peek(&Policy::default(), |it| caller.session(it)));
        let session =
            session.and_then(Result::ok).flatten().filter(|it| it.kind != SessionKind::Server);
        if let Some(main) = session.as_ref().filter(|session| session.kind == SessionKind::Main) {
            *self.last.lock() = Some(main.key.clone());
        }
        if session.as_ref().is_none_or(|session| session.kind != SessionKind::Sub) {
            caller.name.clone_from(&self.worker);
        }
        let moved_to = session.filter(|session| Path::new(&session.root) != open.project.root());
        if let Some(location) =
            moved_to.and_then(|it| RepoLocation::locate(it.root.as_ref(), false).ok())
            && location.main_root == open.project.location.main_root
        {
            open = self.open(location)?;
        }
        let start =
            self.start.as_ref().filter(|(_, location)| location.root() == open.project.root());
        caller.cwd = start.map(|(cwd, _)| cwd.clone());
        Ok(open)
    }

    fn location_for(&self, params: &Json) -> Result<RepoLocation> {
        let start = self.start.as_ref().map(|(_, location)| location);
        if let Some(location) = start.filter(|_| !self.needs_folders(params)) {
            return Ok(location.clone());
        }
        let (folders, mut named) = (self.folders.lock(), self.named.lock());
        // A server that is started in a home directory may find a repository of settings there.
        let known = || {
            start.filter(|location| location.uses_acc()).into_iter().chain(&*folders).chain(start)
        };
        let home = known().find(|location| location.uses_acc());
        if let Some(meant) = absolute_path(params).and_then(project_at) {
            let same = known().filter(|location| location.main_root == meant.main_root);
            match same.min_by_key(|location| location.root() != meant.root()) {
                Some(location) => return Ok(location.clone()),
                None if home.is_none() => *named = Some(meant),
                None => {}
            }
        }
        home.or(named.as_ref()).or(known().next()).cloned().ok_or_else(|| {
            Error::usage("This server was started outside any project")
                .hint("Give an absolute path in the project; later calls then use that project.")
        })
    }

    fn open(&self, location: RepoLocation) -> Result<Arc<OpenCheckout>> {
        let mut all = self.open.lock();
        all.retain(|open| open.project.root().exists());
        if let Some(open) = all.iter().find(|open| open.project.root() == location.root()) {
            return Ok(open.clone());
        }
        if !location.root().exists() {
            return Err(Error::usage(format!("{} no longer exists", location.root().display())));
        }
        let project = Arc::new(Project::at(location, &UPKEEP)?);
        let scans_all = !all.iter().any(|other| other.scans_all && other.shares(&project));
        let (sync_worker, has_written, is_attached) = Default::default();
        let open =
            Arc::new(OpenCheckout { project, scans_all, sync_worker, has_written, is_attached });
        all.push(open.clone());
        Ok(open)
    }
}

impl OpenCheckout {
    fn shares(&self, project: &Project) -> bool {
        self.project.ledger.dir() == project.ledger.dir()
    }

    /// Returns once this checkout is watched.
    fn keep_current(&self) {
        self.sync_worker.get_or_init(|| {
            let told = Mutex::new(String::new());
            let notify: Notify = Arc::new(move |update| {
                if let Update::Trouble(error) = update
                    && std::mem::replace(&mut *told.lock(), error.message.clone()) != error.message
                {
                    tracing::warn!("{error}");
                }
            });
            // Nothing listens to the index's channel: the graph catches up when it is next asked for.
            let ((jobs, queue), (index, _)) = (mpsc::channel(), mpsc::channel());
            let (project, scans_all, own) = (self.project.clone(), self.scans_all, jobs.clone());
            let report = trouble_reporter(&notify);
            let start = move || {
                let sync_scope = if scans_all { SyncScope::Checkouts } else { SyncScope::Graph };
                let mut sync_worker = SyncWorker::new(
                    project.clone(),
                    sync_scope,
                    notify.clone(),
                    own.clone(),
                    index.clone(),
                );
                sync_worker.watch_own();
                sync_worker
            };
            let mut first = Some(start());
            let keep = move || first.take().unwrap_or_else(&start).run(&queue);
            thread::spawn(move || restart::on_panic(CHANGES, report, keep));
            jobs
        });
    }

    /// Keeps the leases of `name` while this process runs, once it is a worker.
    fn attach(&self, name: &str) -> Result<()> {
        if self.is_attached.load(Ordering::Relaxed) {
            return Ok(());
        }
        let is_attached = self.project.ledger.write(&Policy::default(), |state| {
            let Some(worker) = workers::named(state, name)? else { return Ok(false) };
            workers::attach(state, worker.id, process::current(), true).map(|()| true)
        })?;
        self.is_attached.store(is_attached, Ordering::Relaxed);
        Ok(())
    }
}

impl Drop for OpenCheckout {
    fn drop(&mut self) {
        self.sync_worker.get().into_iter().for_each(|jobs| drop(jobs.send(SyncMessage::Stop)));
    }
}

/// Returns the repository or configured folder that holds `path`, which need not exist.
fn project_at(path: &Path) -> Option<RepoLocation> {
    RepoLocation::around(path)
        .filter(|location| location.common_dir.is_some() || location.uses_acc())
}

fn absolute_path(params: &Json) -> Option<&Path> {
    operations::first_path(params).map(Path::new).filter(|path| path.is_absolute())
}
