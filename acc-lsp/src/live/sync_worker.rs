//! The thread that writes to the ledger what this process sees: typing, changes on disk in the
//! checkouts that it watches, and that its worker is still there.

use std::collections::HashMap;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::backlog::{Act, Backlog, Evidence, Step};
use super::pending::Pending;
use super::vigil::Vigil;
use super::watches::Watches;
use super::{Notify, Update};
use crate::ops::summaries::{self, Look};
use crate::ops::{Call, Caller, Project, check};
use crate::rules::changes::{self, Version};
use crate::rules::claims::{self, OnConflict, Request, Terms};
use crate::rules::config::Policy;
use crate::rules::error::Result;
use crate::rules::lines::Lines;
use crate::rules::time::Time;
use crate::rules::{clock, trespass, workers};
use crate::world::git::Git;
use crate::world::process;
use crate::world::survey::{self, Base};
use crate::world::watch::Heard;

/// The slow poll behind the signal, which also serves what changes by the clock.
pub(super) const TICK: Duration = Duration::from_secs(2);
/// Changes that come this close together are handled as one, up to [`MAX_BATCH`].
const QUIET: Duration = Duration::from_millis(10);
const MAX_BATCH: Duration = Duration::from_millis(100);
/// How soon to look again at a checkout where git was at work.
const RETRY: Duration = Duration::from_millis(200);
const HEARTBEAT: Duration = Duration::from_secs(30);

pub(super) enum Job {
    Heard(Heard),
    Act(Act),
    Poke,
    Stop,
}

/// What a keeper keeps current. Each includes those below it.
pub(super) enum Duty {
    /// The typing and the presence of this worker.
    Editor(Caller),
    /// The change summaries of this checkout and of those that no other process keeps, as nobody.
    Checkouts,
    /// The graph of this checkout.
    Graph,
}

pub(super) struct Keeper {
    project: Arc<Project>,
    duty: Duty,
    notify: Notify,
    watches: Watches,
    vigil: Vigil,
    pending: Pending,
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

impl Keeper {
    pub(super) fn new(
        project: Arc<Project>,
        duty: Duty,
        notify: Notify,
        jobs: mpsc::Sender<Job>,
        index: mpsc::Sender<()>,
    ) -> Self {
        let vigil = Vigil::new(notify.clone());
        let watches = Watches::new(project.clone(), vigil.relay(), jobs, index);
        let pending = Pending::default();
        Self {
            project,
            duty,
            notify,
            watches,
            vigil,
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

    pub(super) fn run(mut self, queue: &mpsc::Receiver<Job>) {
        let mut jobs = Vec::new();
        loop {
            let stops = jobs.iter().any(|job| matches!(job, Job::Stop));
            if let Err(error) = self.step(jobs, stops) {
                self.is_retrying = true;
                (self.notify)(Update::Trouble(error));
            }
            if stops {
                return;
            }
            let looks = (self.on.is_some() && self.pending.has_looks()).then_some(Duration::ZERO);
            let patience = match (looks.or(self.backlog.due_in()), self.is_retrying) {
                _ if self.project.ledger.outage().is_some() => TICK,
                (Some(due), false) => due,
                (Some(due), true) => due.max(RETRY),
                (None, _) => TICK,
            };
            jobs = next_batch(queue, patience);
        }
    }

    fn step(&mut self, jobs: Vec<Job>, stops: bool) -> Result<()> {
        let is_stirred = !jobs.is_empty();
        for job in jobs {
            match job {
                Job::Heard(heard) => self.watches.sort(heard, &mut self.pending),
                Job::Act(act) => self.backlog.push(act),
                Job::Poke | Job::Stop => {}
            }
        }
        let policy = match self.duty {
            Duty::Graph => Ok(None),
            Duty::Editor(_) | Duty::Checkouts => check::usable_policy(&self.project),
        };
        self.watches.cover_own(&mut self.pending, matches!(policy, Ok(Some(_))));
        let policy = policy?;
        if is_stirred || policy.is_some() != self.on.is_some() {
            (self.notify)(Update::Tick);
        }
        if matches!(self.duty, Duty::Editor(_)) {
            self.vigil.look(&self.project, self.on.as_ref().and(policy.as_ref()))?;
        }
        let Some(policy) = policy else {
            (self.on, self.heartbeat, self.pending, self.backlog) = Default::default();
            return Ok(());
        };
        let project = self.project.clone();
        project.ledger.follow();
        if let Some(outage) = project.ledger.outage() {
            // The database may come back with less than it had, so all is looked at again.
            self.on = None;
            self.watches.cover_ledger();
            return Err(outage);
        }
        project.vouch(&policy)?;

        let has_git_stirred = self.take_stock(&policy, stops)?;

        // What is on disk is recorded first: typing builds on it.
        self.look(false)?;
        let mut backlog = std::mem::take(&mut self.backlog);
        let written = backlog.write(project.ledger.is_shared(), |act| self.record(act));
        self.backlog = backlog;
        written?;
        self.look(!stops)?;
        if let Some((_, base)) =
            self.on.as_ref().filter(|_| has_git_stirred && !self.pending.has_looks())
        {
            summaries::refresh_parked(&self.project, &policy, base)?;
        }
        if self.project.ledger.read(&policy, claims::is_anyone_waiting_here)? {
            self.project.ledger.write(&policy, claims::settle)?;
        }
        Ok(())
    }

    /// Renews this worker's presence, and finds the checkouts to watch and to look at. Returns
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
        let has_git_stirred =
            is_new || self.pending.checkouts || self.pending.refs || self.pending.has_whole_looks();
        if is_new || std::mem::take(&mut self.pending.checkouts) {
            let trees = summaries::take_stock(&self.project, policy)?;
            // An agent hears from the ledger when it next asks.
            if matches!(self.duty, Duty::Editor(_)) {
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
                self.watches.look_everywhere(&mut self.pending);
            }
            self.on = Some((policy.clone(), base));
        }
        if is_new {
            self.born = self.project.ledger.peek(policy, clock::born)?;
        }

        if is_new || self.project.ledger.read(policy, changes::has_orphans)? {
            let stale = self.project.ledger.write(policy, changes::tidy)?;
            for tree in self.project.site.trees() {
                if stale.iter().any(|checkout| checkout.name == tree.name) {
                    self.pending.add((tree, None));
                }
            }
        }
        Ok(has_git_stirred)
    }

    /// Looks at the paths that have changed, and with `whole` at one entire checkout. One at a
    /// time, so that typing and saves never wait behind many.
    fn look(&mut self, whole: bool) -> Result<()> {
        let Some((policy, base)) = &self.on else { return Ok(()) };
        let looks: Vec<Look> = self.pending.take_looks(whole);
        if !looks.is_empty() {
            let again = summaries::refresh(&self.project, policy, base, &looks);
            let unfinished = again.as_ref().unwrap_or(&looks);
            self.is_retrying = unfinished.len() == looks.len();
            unfinished.iter().cloned().for_each(|look| self.pending.add(look));
            again?;
        }
        Ok(())
    }

    fn be_present(&mut self, present: bool, is_new: bool) -> Result<()> {
        self.heartbeat = Some(Instant::now());
        let Duty::Editor(caller) = &self.duty else { return Ok(()) };
        Call::new(&self.project, caller).write(|state, actor| {
            state.changed |= is_new || !present;
            if actor.worker.checkout.is_none() && actor.worker.person {
                workers::settle_in(state, &actor.worker, &actor.checkout)?;
            }
            workers::attach(state, actor.worker.id, process::current(), present)
        })
    }

    fn record(&mut self, act: &Act) -> Result<()> {
        let Duty::Editor(caller) = &self.duty else { return Ok(()) };
        let mut call = Call::new(&self.project, caller);
        let (policy, root) = (call.enabled_policy()?, self.project.root());
        // Nothing of an ignored file's content may enter the ledger.
        let mut versions = |Step { path, before, after, .. }: &Step| {
            let is_ignored = self.ignored.entry(path.clone());
            let is_ignored = *is_ignored.or_insert_with(|| Git::at(root).ignores(path));
            let version = |text: &Arc<str>| Version::under(&policy, path, text.as_bytes());
            (!is_ignored).then(|| [before, after].map(version))
        };
        let (path, given_up) = match act {
            Act::Changed(step) => return record_change(&mut call, step, versions(step)),
            Act::Overwrote { path, loaded, replaced, saved } => {
                let lines = |text: &Arc<str>| Lines::of(text.as_bytes());
                let loaded = loaded.as_ref().map(lines);
                let loaded = loaded.or_else(|| survey::committed_lines(root, path));
                let versions = [loaded.unwrap_or_default(), lines(replaced), lines(saved)];
                let scope = call.speller().scope(path.clone());
                return call.write(|state, actor| {
                    trespass::tell_of_save(state, &actor.worker, &actor.checkout, &scope, &versions)
                });
            }
            Act::Moved { from, to } => {
                let (scope, to) = (call.speller().scope(from.clone()), to.as_deref());
                return call.write(|state, actor| {
                    trespass::tell_of_move(state, &actor.worker, &actor.checkout, &scope, to)?;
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
            claims::end_automatic(state, &actor.worker, path, |claim| {
                claim.terms.checkout == Some(actor.checkout.id)
                    && claim.terms.process.as_ref() == Some(process::current())
            })
        })?;
        self.ignored.remove(path);
        self.pending.add((self.project.site.tree.clone(), Some(vec![path.clone()])));
        Ok(())
    }
}

/// Records a change to a buffer, and claims the file if the buffer is known to be unsaved.
fn record_change(call: &mut Call, step: &Step, versions: Option<[Version; 2]>) -> Result<()> {
    let scope = call.speller().scope(step.path.clone());
    call.write(|state, actor| {
        let (me, editor) = (actor.worker.id, Some(process::current().clone()));
        if let Some([before, after]) = &versions {
            let (author, edit) = (step.evidence.names_author().then_some(me), (before, after));
            changes::record_edit(state, &actor.checkout, &step.path, author, edit, editor.clone())?;
        }
        if step.evidence == Evidence::None {
            return Ok(());
        }
        let terms = Terms::automatic(state, me, actor.checkout.id, editor);
        let request = Request { scopes: vec![scope], terms };
        claims::request(state, &request, OnConflict::Refuse, None).map(drop)
    })
}

fn next_batch(queue: &mpsc::Receiver<Job>, patience: Duration) -> Vec<Job> {
    let mut jobs: Vec<Job> = queue.recv_timeout(patience).into_iter().collect();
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
