//! The thread that writes to the ledger what this process sees: typing, changes on disk in the
//! checkouts that it watches, and that its worker is still there.

use std::collections::HashMap;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::backlog::{Act, Backlog, BufferEdit, Evidence};
use super::pending::PendingScans;
use super::refresh_timer::RefreshTimer;
use super::watches::Watches;
use super::{Notify, Update};
use crate::changes::rules::changes::ParsedFile;
use crate::changes::rules::{changes, claim_violations};
use crate::changes::scan::Base;
use crate::changes::summaries::ScanRequest;
use crate::changes::{scan, summaries};
use crate::claims::call;
use crate::claims::call::Call;
use crate::claims::caller::Caller;
use crate::claims::rules::sessions::automatic;
use crate::claims::rules::{claims, clock, workers};
use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::common::time::Time;
use crate::config::Policy;
use crate::git::Git;
use crate::ledger::watch::WatchEvent;
use crate::platform::process;
use crate::project::Project;

/// The slow poll behind the signal, which also serves what changes by the clock.
pub(super) const TICK: Duration = Duration::from_secs(2);
/// Changes that come this close together are handled as one, up to [`MAX_BATCH`].
const QUIET: Duration = Duration::from_millis(10);
const MAX_BATCH: Duration = Duration::from_millis(100);
/// How soon to rescan a checkout where git was at work.
const RETRY: Duration = Duration::from_millis(200);
const HEARTBEAT: Duration = Duration::from_secs(30);

pub(super) enum SyncMessage {
    Heard(WatchEvent),
    Act(Act),
    Poke,
    Stop,
}

/// What a sync worker keeps current. Each includes those below it.
pub(super) enum SyncScope {
    /// The typing and the presence of this worker.
    Editor(Caller),
    /// The change summaries of this checkout and of those that no other process keeps, as nobody.
    Checkouts,
    /// The graph of this checkout.
    Graph,
}

pub(super) struct SyncWorker {
    project: Arc<Project>,
    sync_scope: SyncScope,
    notify: Notify,
    watches: Watches,
    timer: RefreshTimer,
    pending: PendingScans,
    backlog: Backlog,
    /// Whether git ignores each file that has unsaved text.
    ignored: HashMap<String, bool>,
    /// The policy, and the base under it, while multi-agent mode is on.
    on: Option<(Policy, Base)>,
    /// When the ledger began that this has written to.
    born: Option<Time>,
    heartbeat: Option<Instant>,
    is_retrying: bool,
}

impl SyncWorker {
    pub(super) fn new(
        project: Arc<Project>,
        sync_scope: SyncScope,
        notify: Notify,
        jobs: mpsc::Sender<SyncMessage>,
        index: mpsc::Sender<()>,
    ) -> Self {
        let timer = RefreshTimer::new(notify.clone());
        let watches = Watches::new(project.clone(), timer.relay(), jobs, index);
        let pending = PendingScans::default();
        Self {
            project,
            sync_scope,
            notify,
            watches,
            timer,
            pending,
            backlog: Backlog::default(),
            ignored: HashMap::new(),
            on: None,
            born: None,
            heartbeat: None,
            is_retrying: false,
        }
    }

    /// Watches this checkout from now on, whether or not it uses ACC.
    pub(super) fn watch_own(&mut self) {
        self.watches.cover_own(&mut self.pending, true);
    }

    pub(super) fn run(mut self, queue: &mpsc::Receiver<SyncMessage>) {
        let mut jobs = Vec::new();
        loop {
            let stops = jobs.iter().any(|job| matches!(job, SyncMessage::Stop));
            if let Err(error) = self.step(jobs, stops) {
                self.is_retrying = true;
                (self.notify)(Update::Trouble(error));
            }
            if stops {
                return;
            }
            let scans = (self.on.is_some() && self.pending.has_scans()).then_some(Duration::ZERO);
            let patience = match (scans.or(self.backlog.due_in()), self.is_retrying) {
                _ if self.project.ledger.outage().is_some() => TICK,
                (Some(due), false) => due,
                (Some(due), true) => due.max(RETRY),
                (None, _) => TICK,
            };
            jobs = next_batch(queue, patience);
        }
    }

    fn step(&mut self, jobs: Vec<SyncMessage>, stops: bool) -> Result<()> {
        let is_stirred = !jobs.is_empty();
        for job in jobs {
            match job {
                SyncMessage::Heard(heard) => self.watches.sort(heard, &mut self.pending),
                SyncMessage::Act(act) => self.backlog.push(act),
                SyncMessage::Poke | SyncMessage::Stop => {}
            }
        }
        let policy = match self.sync_scope {
            SyncScope::Graph => Ok(None),
            SyncScope::Editor(_) | SyncScope::Checkouts => self.project.usable_policy(),
        };
        self.watches.cover_own(&mut self.pending, matches!(policy, Ok(Some(_))));
        let policy = policy?;
        if is_stirred || policy.is_some() != self.on.is_some() {
            (self.notify)(Update::Tick);
        }
        if matches!(self.sync_scope, SyncScope::Editor(_)) {
            self.timer.poll(&self.project, self.on.as_ref().and(policy.as_ref()))?;
        }
        let Some(policy) = policy else {
            (self.on, self.heartbeat, self.pending, self.backlog) = Default::default();
            return Ok(());
        };
        let project = self.project.clone();
        project.ledger.follow();
        if let Some(outage) = project.ledger.outage() {
            // The database may come back with less than it had, so all is scanned again.
            self.on = None;
            self.watches.cover_ledger();
            return Err(outage);
        }
        call::heartbeat(&project, &policy)?;

        let has_git_changed = self.take_stock(&policy, stops)?;

        // What is on disk is recorded first: typing builds on it.
        self.scan(false)?;
        let mut backlog = std::mem::take(&mut self.backlog);
        let written = backlog.write(project.ledger.is_shared(), |act| self.record(act));
        self.backlog = backlog;
        written?;
        self.scan(!stops)?;
        if let Some((_, base)) =
            self.on.as_ref().filter(|_| has_git_changed && !self.pending.has_scans())
        {
            summaries::refresh_parked(&self.project, &policy, base)?;
        }
        if self.project.ledger.read(&policy, claims::is_anyone_waiting_here)? {
            self.project.ledger.write(&policy, claims::settle)?;
        }
        Ok(())
    }

    /// Renews this worker's presence, and finds the checkouts to watch and to scan. Returns
    /// whether git's own state may have changed.
    fn take_stock(&mut self, policy: &Policy, stops: bool) -> Result<bool> {
        if self.project.ledger.peek(policy, clock::born)? != self.born {
            self.on = None;
        }
        let is_new = self.on.as_ref().is_none_or(|(known, _)| known != policy)
            || !self.project.ledger.exists();
        if stops
            || is_new
            || self
                .heartbeat
                .is_none_or(|last| last.elapsed() > HEARTBEAT.min(policy.lease.as_duration() / 3))
        {
            self.be_present(!stops, is_new)?;
        }
        let has_git_changed =
            is_new || self.pending.checkouts || self.pending.refs || self.pending.has_whole_scans();
        if is_new || std::mem::take(&mut self.pending.checkouts) {
            let trees = summaries::take_stock(&self.project, policy)?;
            // An agent hears from the ledger when it next asks.
            if matches!(self.sync_scope, SyncScope::Editor(_)) {
                self.watches.cover_ledger();
            }
            self.watches.cover_all(trees, &mut self.pending);
        }
        if !stops {
            self.watches.share(&mut self.pending);
        }
        if is_new || std::mem::take(&mut self.pending.refs) {
            let base = summaries::base(&self.project, policy);
            if self.on.as_ref().is_none_or(|(_, known)| *known != base) {
                self.watches.scan_all(&mut self.pending);
            }
            self.on = Some((policy.clone(), base));
        }
        if is_new {
            self.born = self.project.ledger.peek(policy, clock::born)?;
        }

        if is_new || self.project.ledger.read(policy, changes::has_orphans)? {
            let stale = self.project.ledger.write(policy, changes::tidy)?;
            for tree in self.project.location.trees() {
                if stale.iter().any(|checkout| checkout.name == tree.name) {
                    self.pending.add((tree, None));
                }
            }
        }
        Ok(has_git_changed)
    }

    /// Scans the paths that have changed, and with `whole` one entire checkout. One at a
    /// time, so that typing and saves never wait behind many.
    fn scan(&mut self, whole: bool) -> Result<()> {
        let Some((policy, base)) = &self.on else { return Ok(()) };
        let scans: Vec<ScanRequest> = self.pending.take_scans(whole);
        if !scans.is_empty() {
            let again = summaries::refresh(&self.project, policy, base, &scans);
            let unfinished = again.as_ref().unwrap_or(&scans);
            self.is_retrying = unfinished.len() == scans.len();
            unfinished.iter().cloned().for_each(|scan| self.pending.add(scan));
            again?;
        }
        Ok(())
    }

    fn be_present(&mut self, present: bool, is_new: bool) -> Result<()> {
        self.heartbeat = Some(Instant::now());
        let SyncScope::Editor(caller) = &self.sync_scope else { return Ok(()) };
        Call::new(&self.project, caller).write(|state, actor| {
            state.changed |= is_new || !present;
            if actor.worker.checkout.is_none() && actor.worker.person {
                workers::settle_in(state, &actor.worker, &actor.checkout)?;
            }
            workers::attach(state, actor.worker.id, process::current(), present)
        })
    }

    fn record(&mut self, act: &Act) -> Result<()> {
        let SyncScope::Editor(caller) = &self.sync_scope else { return Ok(()) };
        let mut call = Call::new(&self.project, caller);
        let (policy, root) = (call.enabled_policy()?, self.project.root());
        // Nothing of an ignored file's content may enter the ledger.
        let mut versions = |BufferEdit { path, before, after, .. }: &BufferEdit| {
            let is_ignored = self.ignored.entry(path.clone());
            let is_ignored = *is_ignored.or_insert_with(|| Git::at(root).ignores(path));
            let version = |text: &Arc<str>| ParsedFile::under(&policy, path, text.as_bytes());
            (!is_ignored).then(|| [before, after].map(version))
        };
        let (path, given_up) = match act {
            Act::Changed(step) => return record_change(&mut call, step, versions(step)),
            Act::Overwrote { path, loaded, replaced, saved } => {
                let lines = |text: &Arc<str>| Lines::of(text.as_bytes());
                let loaded = loaded.as_ref().map(lines);
                let loaded = loaded.or_else(|| scan::committed_lines(root, path));
                let versions = [loaded.unwrap_or_default(), lines(replaced), lines(saved)];
                let scope = call.scope_parser().scope(path.clone());
                return call.write(|state, actor| {
                    claim_violations::tell_of_save(
                        state,
                        &actor.worker,
                        &actor.checkout,
                        &scope,
                        &versions,
                    )
                });
            }
            Act::Moved { from, to } => {
                let (scope, to) = (call.scope_parser().scope(from.clone()), to.as_deref());
                return call.write(|state, actor| {
                    claim_violations::tell_of_move(
                        state,
                        &actor.worker,
                        &actor.checkout,
                        &scope,
                        to,
                    )?;
                    to.map_or(Ok(()), |to| {
                        claims::follow_rename(state, actor.checkout.id, from, to)
                    })
                });
            }
            Act::GaveUp(step) => (&step.path, versions(step).map(|it| (it, step.evidence))),
            Act::Saved { path } => (path, None),
        };
        call.write(|state, actor| {
            if let Some(([typed, clean], evidence)) = &given_up {
                let author = evidence.names_author().then_some(actor.worker.id);
                changes::withdraw_edit(state, &actor.checkout, path, author, (typed, clean))?;
            }
            changes::end_buffer(state, actor.checkout.id, path)?;
            automatic::end(state, &actor.worker, actor.checkout.id, Some(process::current()), path)
        })?;
        self.ignored.remove(path);
        self.pending.add((self.project.location.tree.clone(), Some(vec![path.clone()])));
        Ok(())
    }
}

/// Records a change to a buffer, and claims the file if the buffer is known to be unsaved.
fn record_change(
    call: &mut Call,
    step: &BufferEdit,
    versions: Option<[ParsedFile; 2]>,
) -> Result<()> {
    let scope = call.scope_parser().scope(step.path.clone());
    call.write(|state, actor| {
        let (me, editor) = (actor.worker.id, Some(process::current().clone()));
        if let Some([before, after]) = &versions {
            let (author, edit) = (step.evidence.names_author().then_some(me), (before, after));
            changes::record_edit(state, &actor.checkout, &step.path, author, edit, editor.clone())?;
        }
        if step.evidence == Evidence::None {
            return Ok(());
        }
        automatic::take(state, &actor.worker, actor.checkout.id, editor, &[scope]).map(drop)
    })
}

fn next_batch(queue: &mpsc::Receiver<SyncMessage>, patience: Duration) -> Vec<SyncMessage> {
    let mut jobs: Vec<SyncMessage> = queue.recv_timeout(patience).into_iter().collect();
    let started = Instant::now();
    while !jobs.is_empty()
        && started.elapsed() < MAX_BATCH
        && let Ok(job) = queue.recv_timeout(QUIET)
    {
        jobs.push(job);
    }
    jobs.extend(queue.try_iter());
    jobs
}
