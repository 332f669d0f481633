//! Agents and people, their family trees and their presence.

use serde::{Deserialize, Serialize};

use super::checkouts::{Checkout, CheckoutId};
use super::notices::NoticeKind;
use super::{claims, clock, notices};
use crate::common::error::{Error, Result};
use crate::common::machine::{Machine, Process};
use crate::common::text;
use crate::common::time::{Period, Time};
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, Record, State};
use crate::ledger::rules::sharing;

pub type WorkerId = u64;

/// Index keys, so that neither the board nor the capacity check reads workers who have left.
const SEATED: &str = "seated";
const PRESENT: &str = "present";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Worker {
    pub id: WorkerId,
    /// As first spelled; letter case does not tell workers apart.
    pub name: String,
    pub person: bool,
    pub coordinator: bool,
    pub parent: Option<WorkerId>,
    pub role: Option<String>,
    /// When it joined, or last got a role. Its assignment does not reach further back.
    #[serde(default)]
    pub assigned_at: Time,
    /// Where it last joined or claimed from.
    pub checkout: Option<CheckoutId>,
    pub last_seen: Time,
    /// Its last activity, if since then it has only been seen to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idle_since: Option<Time>,
    /// While one of these runs, the claims that it asked for do not lapse.
    pub processes: Vec<Process>,
    pub left: bool,
    /// How many write claims it asked for and holds. Kept by [`claims`].
    pub seats: u32,
    /// No claim of its can lapse sooner after `last_seen`. Kept by [`claims`].
    pub shortest_lease: Option<Period>,
    /// Whether it has ever claimed for a task. Kept by [`claims`].
    #[serde(default)]
    pub has_named_tasks: bool,
    /// The machine of a worker in another clone. Its name then ends in `@` and that machine's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<Machine>,
}

impl Record for Worker {
    const KIND: &'static str = sharing::WORKER;
    const QUIET: bool = true;

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn place(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn owner(&self) -> Option<String> {
        let seated = self.seats > 0 && self.counts_as_agent();
        (!self.left).then(|| if seated { SEATED } else { PRESENT }.to_owned())
    }
}

impl Worker {
    /// Whether it counts against `max_concurrency`.
    pub fn counts_as_agent(&self) -> bool {
        !self.person && !self.coordinator
    }

    /// Whether someone gave it a parent, a role or a rank, which should outlast one session.
    pub fn was_introduced(&self) -> bool {
        self.parent.is_some() || self.role.is_some() || !self.counts_as_agent()
    }

    pub fn may_have_lapsed(&self, at: Time) -> bool {
        self.shortest_lease.is_some_and(|lease| self.last_seen + lease <= at)
    }

    pub fn is_running(&self, state: &State) -> bool {
        self.processes.iter().any(|process| state.is_running(process) == Some(true))
    }
}

/// A child that `max_depth` kept out. It stays on that setting as ACC103.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TooDeep {
    pub name: String,
    pub parent: WorkerId,
    pub depth: u32,
}

impl Record for TooDeep {
    const KIND: &'static str = "too_deep";

    fn id(&self) -> String {
        self.name.to_lowercase()
    }

    fn owner(&self) -> Option<String> {
        Some(self.parent.to_string())
    }
}

pub fn named(state: &State, name: &str) -> Result<Option<Worker>> {
    Ok(state.at(name)?.pop())
}

/// A worker that has joined and not left.
pub fn known(state: &State, name: &str) -> Result<Worker> {
    named(state, name)?.filter(|worker| !worker.left).ok_or_else(|| unknown(name))
}

fn unknown(name: &str) -> Error {
    Error::refused(format!("There is no worker `{name}`"))
        .hint("`acc-lsp agents` lists the workers.")
}

pub fn name_of(state: &State, id: WorkerId) -> Result<String> {
    Ok(state.linked::<Worker>(id)?.name)
}

pub fn seated(state: &State) -> Result<Vec<Worker>> {
    state.owned_by(SEATED)
}

pub fn seated_count(state: &State) -> Result<usize> {
    state.count::<Worker>(Filter::Owner(SEATED))
}

pub fn present(state: &State) -> Result<Vec<Worker>> {
    let mut workers = seated(state)?;
    workers.extend(state.owned_by(PRESENT)?);
    workers.sort_by_cached_key(|worker| worker.name.to_lowercase());
    Ok(workers)
}

/// The worker of this name, who joins if it has not yet.
pub fn enrol(state: &mut State, name: &str) -> Result<Worker> {
    let known = named(state, name)?;
    if let Some(present) = known.clone().filter(|worker| !worker.left) {
        return Ok(present);
    }
    // A name at another machine is for that one to enrol.
    let away = match &known {
        Some(worker) => worker.machine.is_some(),
        None => crate::claims::rules::team::is_at_another_machine(state, name)?,
    };
    if away {
        return Err(unknown(name));
    }
    let id = known.map_or_else(|| state.unique_id::<Worker>(), |worker| Ok(worker.id))?;
    let (last_seen, assigned_at) = (state.now, state.now);
    let worker = Worker { id, name: name.to_owned(), last_seen, assigned_at, ..Worker::default() };
    state.put(&worker)?;
    state.log(EventKind::Joined, format!("`{name}` joined"))?;
    clock::tick(state)?;
    clock::tell_of_loss(state, id)?;
    Ok(worker)
}

/// Changes a worker as it is now in the ledger, and returns the result.
pub fn update(state: &mut State, id: WorkerId, change: impl FnOnce(&mut Worker)) -> Result<Worker> {
    let mut worker = state.linked(id)?;
    change(&mut worker);
    state.put(&worker)?;
    Ok(worker)
}

/// Records activity at `at`, which renews every lease that had not lapsed by then.
pub fn touch(state: &mut State, worker: &Worker, at: Time) -> Result<Worker> {
    let moment = Period::seconds(10).as_duration();
    let moment =
        worker.shortest_lease.map_or(moment, |lease| moment.min(lease.as_duration() / 100));
    if state.is_shared
        && worker.idle_since.is_none()
        && (at - worker.last_seen).as_duration() < moment
    {
        return state.linked(worker.id);
    }
    if worker.may_have_lapsed(at) {
        claims::end_lapsed(state, worker, at)?;
    }
    stir(state, worker.id, at)
}

/// Records work found in a checkout. A file's date tells of its last write alone, so the work is
/// taken to have gone on without a break, and it renews each lease that nobody has claimed over.
pub fn stir(state: &mut State, id: WorkerId, at: Time) -> Result<Worker> {
    clock::tick(state)?;
    update(state, id, |worker| {
        worker.idle_since =
            worker.idle_since.filter(|_| at < worker.last_seen).map(|it| it.max(at));
        worker.last_seen = worker.last_seen.max(at);
    })
}

/// Records that a worker still runs, for machines that cannot see its process. That is no activity.
pub fn heartbeat_for(state: &mut State, worker: &Worker) -> Result<()> {
    stir(state, worker.id, state.now)?;
    let idle_since = worker.idle_since.or(Some(worker.last_seen));
    update(state, worker.id, |worker| worker.idle_since = idle_since).map(drop)
}

/// Notes that `worker` works in `checkout`. The first agent in a linked worktree becomes its
/// worker.
pub fn settle_in(state: &mut State, worker: &Worker, checkout: &Checkout) -> Result<()> {
    if checkout.worker.is_none() && !checkout.is_main() && !worker.person {
        state.put(&Checkout { worker: Some(worker.id), ..checkout.clone() })?;
    }
    move_to(state, worker, checkout.id)
}

/// Moves a worker to a checkout without making it that checkout's worker.
pub fn move_to(state: &mut State, worker: &Worker, checkout: CheckoutId) -> Result<()> {
    if worker.checkout != Some(checkout) {
        update(state, worker.id, |worker| worker.checkout = Some(checkout))?;
        claims::adopt(state, worker.id, checkout)?;
    }
    Ok(())
}

/// Ties a worker's leases to a process, or unties them.
pub fn attach(state: &mut State, id: WorkerId, process: &Process, attached: bool) -> Result<()> {
    let mut processes = state.linked::<Worker>(id)?.processes;
    processes.retain(|other| other != process && !state.has_ended(other));
    processes.extend(attached.then(|| process.clone()));
    update(state, id, |worker| worker.processes = processes).map(drop)
}

/// Parent first. [`set_parent`] keeps the chain free of cycles.
pub fn ancestors(state: &State, worker: &Worker) -> Result<Vec<Worker>> {
    let mut chain: Vec<Worker> = Vec::new();
    while let Some(parent) = chain.last().unwrap_or(worker).parent {
        chain.push(state.linked(parent)?);
    }
    Ok(chain)
}

/// Whether `id` is `ancestor` or one of its descendants.
pub fn descends_from(state: &State, id: WorkerId, ancestor: WorkerId) -> Result<bool> {
    Ok(id == ancestor || ancestors(state, &state.linked(id)?)?.iter().any(|up| up.id == ancestor))
}

/// Enrols `name` as a child of `parent`, unless it or one of its own children would be too deep.
pub fn set_parent(
    state: &mut State,
    name: &str,
    parent: &Worker,
) -> Result<std::result::Result<Worker, TooDeep>> {
    let levels = |chain: &[Worker]| chain.iter().filter(|up| !up.coordinator).count() as u32;
    let mut depth = levels(&ancestors(state, parent)?) + u32::from(!parent.coordinator);
    if let Some(existing) = named(state, name)?.filter(|worker| !worker.left) {
        if descends_from(state, parent.id, existing.id)? {
            return Err(Error::usage(format!("`{name}` cannot be its own ancestor")));
        }
        let mut below = 0;
        for other in present(state)? {
            let chain = ancestors(state, &other)?;
            if let Some(at) = chain.iter().position(|up| up.id == existing.id) {
                below = below.max(levels(&chain[..=at]));
            }
        }
        depth += below;
    }
    let attempt = TooDeep { name: name.to_owned(), parent: parent.id, depth };
    if depth > state.policy.max_depth {
        state.put(&attempt)?;
        state.log(
            EventKind::TooDeep,
            format!("`{name}` was refused as a child of `{}`", parent.name),
        )?;
        return Ok(Err(attempt));
    }
    state.delete(&attempt)?;
    let Worker { id, parent: former, .. } = enrol(state, name)?;
    let worker = update(state, id, |worker| worker.parent = Some(parent.id))?;
    if former.is_some_and(|former| former != parent.id)
        && let Some((own, other)) = claims::stranded(state, id)?
    {
        let (holder, scope) = (&own.holder.name, &own.claim.scope);
        let why = other.describe(state.now);
        return Err(Error::refused(format!(
            "`{name}` cannot change parents while `{holder}` holds `{scope}`: {why}"
        ))
        .hint("Release that claim first."));
    }
    Ok(Ok(worker))
}

/// Ends a worker: its claims are released and its children pass to its parent.
pub fn leave(state: &mut State, worker: &Worker, by: &Worker) -> Result<Vec<String>> {
    let released = claims::release_all(state, worker)?;
    if by.id != worker.id && !released.is_empty() {
        let news = format!(
            "`{}` removed you, which ended your claims on {}",
            by.name,
            text::list(&released)
        );
        notices::tell(state, worker.id, NoticeKind::Lost, &released[0], news)?;
    }
    for child in present(state)?.iter().filter(|child| child.parent == Some(worker.id)) {
        update(state, child.id, |child| child.parent = worker.parent)?;
    }
    for refusal in state.owned_by::<TooDeep>(worker.id)? {
        state.delete(&refusal)?;
    }
    for checkout in state.find::<Checkout>(Filter::All)? {
        if checkout.worker == Some(worker.id) {
            state.put(&Checkout { worker: None, ..checkout })?;
        }
    }
    update(state, worker.id, |worker| (worker.left, worker.parent) = (true, None))?;
    state.log(EventKind::Left, format!("`{}` left", worker.name))?;
    Ok(released)
}
