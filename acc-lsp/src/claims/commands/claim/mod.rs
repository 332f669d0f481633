//! `claim`: ask for scopes.

mod answer;
pub mod symbols;
pub mod typos;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;

pub use self::answer::{ClaimStatus, Claimed};
use crate::claims::call::{Actor, Call};
use crate::claims::operation::Operation;
use crate::claims::rules::checkouts::CheckoutId;
use crate::claims::rules::claims::{ClaimedPath, Decision, Mode, OnConflict, Request, Terms};
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::workers::{Worker, WorkerId};
use crate::claims::rules::{checkouts, claims, limits, notices, rank, sessions, workers};
use crate::claims::worktrees;
use crate::common::error::{Error, Result};
use crate::common::scope::Scope;
use crate::common::text;
use crate::common::time::Period;
use crate::git::location::{RepoLocation, Worktree};
use crate::ledger::rules::records::State;
use crate::ledger::watch::Watcher;
use crate::platform::process;
use crate::project::upkeep::Needs;

/// How often a wait checks the clock, for leases that lapse with no signal.
const WAIT_POLL: Duration = Duration::from_millis(250);
/// Each poll of a team's ledger holds up the whole team for a round trip.
const SHARED_WAIT_POLL: Duration = Duration::from_secs(2);

/// Claim directories, files or symbols, so that no other worker changes them
#[derive(Clone, Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClaimCommand {
    /// Directories, files, globs or symbols (`src/db.rs#Pool.get`); they need not exist yet
    #[arg(value_name = "SCOPE", required = true)]
    pub scopes: Vec<String>,
    /// Block nobody; be told when the scopes change
    #[arg(long)]
    pub read: bool,
    /// What you are doing there, for others to see
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub note: Option<String>,
    /// The task that this is for
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// How long the claim lasts after your last activity, such as 90s or 2h
    #[arg(long, value_name = "DURATION")]
    pub lease: Option<Period>,
    /// If a scope is held, join the queue for it
    #[arg(long)]
    pub queue: bool,
    /// If a scope is held, wait in the queue this many seconds
    #[arg(long, value_name = "SECS")]
    pub wait: Option<u32>,
    /// Claim for another worker (coordinators only)
    #[arg(long = "for", value_name = "NAME")]
    #[serde(rename = "for")]
    pub for_worker: Option<String>,
    /// End the claims that stand in the way (coordinators only)
    #[arg(long)]
    pub take_over: bool,
}

impl Operation for ClaimCommand {
    const NAME: &'static str = "claim";
    type Output = Claimed;

    fn run(mut self, call: &mut Call) -> Result<Claimed> {
        let scopes = call.scope_parser().scopes(&self.scopes)?;
        if scopes.is_empty() {
            return Err(Error::usage("Name at least one scope to claim"));
        }
        self.note
            .as_deref()
            .map(|note| text::within("note", note, text::MAX_NOTE_CHARS))
            .transpose()?;
        self.task = self.task.map(|task| text::name("task id", &task)).transpose()?;

        let unknown = symbols::look_up(call.project, &scopes)?;
        let mut claimed = match self.wait {
            Some(seconds) => self.wait_for(call, &scopes, Duration::from_secs(seconds.into()))?,
            None => self.attempt(call, &scopes, self.queue)?,
        };
        if claimed.status == ClaimStatus::Granted {
            claimed.grant = Some((scopes.clone(), claimed.warnings.len()));
        }
        claimed.warnings.extend(unknown);
        claimed.warnings.extend(typos::look_for(call.project, &scopes));
        if let Some(policy) = call.policy()?.filter(|_| !claimed.busy.is_empty()) {
            let config = call.project.main_config();
            call.diagnostics.push(limits::no_seat(
                call.project.main_file(&config),
                &policy,
                &claimed.busy,
            ));
        }
        Ok(claimed)
    }

    fn is_refusal(claimed: &Claimed) -> bool {
        claimed.status == ClaimStatus::Refused
    }

    fn as_claimed(claimed: &mut Claimed) -> Option<&mut Claimed> {
        Some(claimed)
    }
}

impl ClaimCommand {
    fn attempt(&self, call: &mut Call, scopes: &[Scope], queue: bool) -> Result<Claimed> {
        // A wait makes many attempts, so once before the request would not be enough.
        call.refresh(&Needs::Leases(scopes.iter().map(|scope| scope.path.clone()).collect()))?;
        let on_conflict = match (self.take_over, queue) {
            (true, _) => OnConflict::TakeOver,
            (false, true) => OnConflict::Queue,
            (false, false) => OnConflict::Refuse,
        };

        let may_delegate = call.require_coordinator("claim for another worker");
        let may_take = call.require_coordinator("take a claim over");
        let location = &call.project.location;
        let on_disk =
            Vec::from_iter(scopes.iter().filter(|it| location.root().join(&it.path).exists()));
        call.write(|state, actor| {
            let is_coordinator = state.cause.as_coordinator;
            let (worker, checkout) = self.beneficiary(state, actor, location, may_delegate)?;
            let acts_freely =
                is_coordinator && worker.id == actor.worker.id && state.policy.roles.is_empty();
            if !self.read
                && !acts_freely
                && let Some(refusal) = answer::outside(state, location, &worker, scopes)?
            {
                return Ok(refusal);
            }
            if self.take_over && may_take.is_err() {
                let is_rival = |terms: &Terms| terms.worker != worker.id && terms.guards(checkout);
                let rivals = claims::holders(state, scopes, is_rival)?;
                sessions::or_parent(state, may_take, actor.worker.id, &rivals)?;
            }
            let lease = match self.lease {
                Some(lease) => lease,
                None => lease_on(state, worker.id, &scopes[0])?,
            };
            let terms = Terms {
                worker: worker.id,
                mode: if self.read { Mode::Read } else { Mode::Write },
                lease,
                note: self.note.clone().filter(|note| !note.trim().is_empty()),
                task: self.task.clone(),
                checkout,
                automatic: false,
                process: None,
            };
            let request = Request { scopes: scopes.to_vec(), terms };
            let waiter = (self.wait.is_some() && !self.queue).then(|| process::current().clone());
            let decision = claims::request(state, &request, on_conflict, waiter)?;
            match (&decision, worker.id == actor.worker.id) {
                (Decision::Refused(_), _) | (Decision::Queued { .. }, false) => {}
                (_, true) => workers::settle_in(state, &worker, &actor.checkout)?,
                (Decision::Granted { .. }, false) => {
                    let news =
                        format!("`{}` claimed {} for you", actor.worker.name, request.listed());
                    notices::tell(state, worker.id, NoticeKind::Granted, &scopes[0], news)?;
                }
            }
            if let (Decision::Granted { held, .. }, Some(home)) = (&decision, checkout) {
                for held in held.iter().filter(|held| on_disk.contains(&&held.claim.scope)) {
                    state.put(&ClaimedPath::of(&held.claim, home))?;
                }
            }
            answer::describe(state, &worker, &request, decision)
        })
    }

    /// Who will hold the claim, and in which checkout.
    fn beneficiary(
        &self,
        state: &mut State,
        actor: &Actor,
        location: &RepoLocation,
        may_delegate: Result<()>,
    ) -> Result<(Worker, Option<CheckoutId>)> {
        if state.cause.as_coordinator && !self.take_over && !actor.worker.coordinator {
            rank::promote(state, actor.worker.id)?;
        }
        let named =
            self.for_worker.as_deref().map(|name| text::name("worker's name", name)).transpose()?;
        let Some(name) = named.filter(|name| !text::same_name(name, &actor.worker.name)) else {
            return Ok((actor.worker.clone(), Some(actor.checkout.id)));
        };
        let known = Vec::from_iter(workers::named(state, &name)?.map(|worker| worker.id));
        sessions::or_parent(state, may_delegate, actor.worker.id, &known)?;
        let worker = workers::enrol(state, &name)?;
        let is_theirs = |tree: &&Worktree| {
            tree.name != checkouts::MAIN && text::same_name(&location.folder_name(tree), &name)
        };
        let checkout = match (worker.checkout, location.trees().iter().find(is_theirs)) {
            (None, Some(tree)) => Some(worktrees::register(state, tree)?.id),
            (known, _) => known,
        };
        Ok((worker, checkout))
    }

    /// Asks again on every signal. Asking keeps the place in the queue, and once the claim has been
    /// granted from the queue, asking renews it.
    fn wait_for(&self, call: &mut Call, scopes: &[Scope], patience: Duration) -> Result<Claimed> {
        let deadline = Instant::now() + patience;
        // Each attempt needs its own answer, and is harmless to repeat.
        call.caller.request_id = None;
        let (wake, woken) = mpsc::channel();
        let mut watcher = None;
        let poll = if call.project.ledger.is_shared() { SHARED_WAIT_POLL } else { WAIT_POLL };
        loop {
            match self.attempt(call, scopes, true) {
                Ok(claimed) if claimed.status == ClaimStatus::Queued => {}
                // One that has its place in the queue keeps it through an outage.
                Err(error) if error.is_outage && watcher.is_some() => {}
                answer => return answer,
            }
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() || call.caller.is_cancelled() {
                return self.attempt(call, scopes, self.queue);
            }
            if watcher.is_none() {
                let wake = wake.clone();
                watcher =
                    Some(Watcher::for_ledger(&call.project.ledger, move || _ = wake.send(())));
            }
            let _ = woken.recv_timeout(left.min(poll));
            woken.try_iter().for_each(drop);
        }
    }
}

/// To claim a scope again keeps the length of its lease.
fn lease_on(state: &State, worker: WorkerId, scope: &Scope) -> Result<Period> {
    let mut held = claims::covering(state, &scope.path)?.into_iter().map(|held| held.claim);
    let own = held.find(|own| {
        own.terms.worker == worker
            && !own.terms.automatic
            && own.scope.contains(scope)
            && scope.contains(&own.scope)
    });
    Ok(own.map_or(state.policy.lease, |own| own.terms.lease))
}
