//! `claim`: ask for scopes.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::call::Actor;
use super::views::ClaimView;
use super::{Call, Operation};
use crate::rules::assignment::Assignment;
use crate::rules::checkouts::{self, Checkout, CheckoutId};
use crate::rules::claims::{self, Decision, Mode, Obstacle, OnConflict, Request, Terms};
use crate::rules::diagnostics::{limits, missing_changes};
use crate::rules::error::{Error, Result};
use crate::rules::notices::{self, NoticeKind};
use crate::rules::records::{Filter, State};
use crate::rules::scope::Scope;
use crate::rules::time::Period;
use crate::rules::workers::{self, Worker};
use crate::rules::{rank, sessions, text};
use crate::world::process;
use crate::world::site::Site;
use crate::world::walk::{self, Ignores};
use crate::world::watch::Watcher;

/// How often a wait looks at the clock, for leases that lapse with no signal.
const WAIT_POLL: Duration = Duration::from_millis(250);
/// Each look at a team's ledger holds up the whole team for a round trip.
const SHARED_WAIT_POLL: Duration = Duration::from_secs(2);

/// Claim directories, files or symbols, so that no other worker changes them
#[derive(Clone, Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Claim {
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Granted,
    Queued,
    #[default]
    Refused,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Claimed {
    pub status: Status,
    pub worker: String,
    pub scopes: Vec<String>,
    /// What happened, in a sentence.
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The claims granted.
    pub claims: Vec<ClaimView>,
    /// The claims in the way.
    pub blockers: Vec<ClaimView>,
    /// From 1, among those who wait for the same scopes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<usize>,
    /// The workers who would wait for each other.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cycle: Vec<String>,
    /// The agents who fill `max_concurrency`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub busy: Vec<String>,
    /// The parts of a refused scope that lie within the worker's assignment.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instead: Vec<String>,
    pub warnings: Vec<String>,
}

impl Operation for Claim {
    const NAME: &'static str = "claim";
    type Output = Claimed;

    fn run(mut self, call: &mut Call) -> Result<Claimed> {
        let scopes = call.speller().scopes(&self.scopes)?;
        if scopes.is_empty() {
            return Err(Error::usage("Name at least one scope to claim"));
        }
        self.note
            .as_deref()
            .map(|note| text::within("note", note, text::MAX_NOTE_CHARS))
            .transpose()?;
        self.task = self.task.map(|task| text::name("task id", &task)).transpose()?;

        let unknown = super::symbols::look_up(call.project, &scopes)?;
        let mut claimed = match self.wait {
            Some(seconds) => self.wait_for(call, &scopes, Duration::from_secs(seconds.into()))?,
            None => self.attempt(call, &scopes, self.queue)?,
        };
        claimed.warnings.extend(unknown);
        claimed.warnings.extend(super::typos::look_for(call.project, &scopes));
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
        claimed.status == Status::Refused
    }
}

impl Claim {
    fn attempt(&self, call: &mut Call, scopes: &[Scope], queue: bool) -> Result<Claimed> {
        super::committed::release_within(call, scopes)?;
        super::summaries::look_for_activity(call.project, &call.enabled_policy()?, |state| {
            state.around_all(scopes)
        })?;
        let on_conflict = match (self.take_over, queue) {
            (true, _) => OnConflict::TakeOver,
            (false, true) => OnConflict::Queue,
            (false, false) => OnConflict::Refuse,
        };

        let may_delegate = call.require_coordinator("claim for another worker");
        let may_take = call.require_coordinator("take a claim over");
        let (project, site) = (call.project, &call.project.site);
        call.write(|state, actor| {
            let is_coordinator = state.cause.as_coordinator;
            let (worker, checkout) = self.beneficiary(state, actor, site, may_delegate)?;
            let acts_freely =
                is_coordinator && worker.id == actor.worker.id && state.policy.roles.is_empty();
            if !self.read
                && !acts_freely
                && let Some(refusal) = outside(state, site, &worker, scopes)?
            {
                return Ok(refusal);
            }
            if self.take_over && may_take.is_err() {
                let is_rival = |terms: &Terms| terms.worker != worker.id && terms.guards(checkout);
                let rivals = claims::holders(state, scopes, is_rival)?;
                sessions::or_parent(state, may_take, actor.worker.id, &rivals)?;
            }
            let mut own =
                claims::covering(state, &scopes[0].path)?.into_iter().map(|held| held.claim);
            let own = own.find(|own| {
                own.terms.worker == worker.id
                    && !own.terms.automatic
                    && own.scope.contains(&scopes[0])
                    && scopes[0].contains(&own.scope)
            });
            let terms = Terms {
                worker: worker.id,
                mode: if self.read { Mode::Read } else { Mode::Write },
                lease: self.lease.or(own.map(|own| own.terms.lease)).unwrap_or(state.policy.lease),
                note: self.note.clone().filter(|note| !note.trim().is_empty()),
                task: self.task.clone(),
                checkout,
                automatic: false,
                process: None,
            };
            let request = Request { scopes: scopes.to_vec(), terms };
            let waiter = (self.wait.is_some() && !self.queue).then(|| process::current().clone());
            let mut decision = claims::request(state, &request, on_conflict, waiter.clone())?;
            if !matches!(decision, Decision::Granted { .. }) {
                // What stands in the way may be left over from a worktree that was removed.
                let checkouts = state.find::<Checkout>(Filter::All)?;
                super::summaries::drop_removed(state, site)?;
                if state.find::<Checkout>(Filter::All)? != checkouts {
                    decision = claims::request(state, &request, on_conflict, waiter)?;
                }
            }
            match (&decision, worker.id == actor.worker.id) {
                (Decision::Refused(_), _) | (Decision::Queued { .. }, false) => {}
                (_, true) => workers::settle_in(state, &worker, &actor.checkout)?,
                (Decision::Granted { .. }, false) => {
                    let news =
                        format!("`{}` claimed {} for you", actor.worker.name, request.listed());
                    notices::tell(state, worker.id, NoticeKind::Granted, &scopes[0], news)?;
                }
            }
            if let Decision::Granted { held, warnings } = &mut decision {
                let lacks: Vec<_> = project
                    .lacking(state, held)?
                    .into_iter()
                    .flat_map(|(_, lacks)| lacks)
                    .collect();
                warnings.extend(missing_changes::summarise(state, &lacks)?);
            }
            describe(state, &worker, &request, decision)
        })
    }

    /// Who will hold the claim, and in which checkout.
    fn beneficiary(
        &self,
        state: &mut State,
        actor: &Actor,
        site: &Site,
        may_delegate: Result<()>,
    ) -> Result<(Worker, Option<CheckoutId>)> {
        if state.cause.as_coordinator && !self.take_over && !actor.worker.coordinator {
            rank::promote(state, actor.worker.id)?;
        }
        let named =
            self.for_worker.as_deref().map(|name| text::name("worker's name", name)).transpose()?;
        let Some(name) =
            named.filter(|name| name.to_lowercase() != actor.worker.name.to_lowercase())
        else {
            return Ok((actor.worker.clone(), Some(actor.checkout.id)));
        };
        let known = Vec::from_iter(workers::named(state, &name)?.map(|worker| worker.id));
        sessions::or_parent(state, may_delegate, actor.worker.id, &known)?;
        let worker = workers::enrol(state, &name)?;
        let is_theirs = |tree: &&crate::world::site::Tree| {
            tree.name != checkouts::MAIN
                && site.folder_name(tree).to_lowercase() == name.to_lowercase()
        };
        let checkout = match (worker.checkout, site.trees().iter().find(is_theirs)) {
            (None, Some(tree)) => Some(super::summaries::register(state, tree)?.id),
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
                Ok(claimed) if claimed.status == Status::Queued => {}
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

/// The refusal of scopes that lie outside the worker's assignment.
fn outside(
    state: &State,
    site: &Site,
    worker: &Worker,
    scopes: &[Scope],
) -> Result<Option<Claimed>> {
    let Some(assignment) = Assignment::of(state, worker)? else { return Ok(None) };
    let refuse = |scope: &Scope| {
        let within = std::slice::from_ref(&scope.path);
        let files = || walk::list(&site.tree, &Ignores::default(), Some(within)).files;
        let (why, instead) = assignment.to_claim(scope, files)?;
        let hint = match instead.is_empty() {
            true => {
                "Leave it to a worker whose assignment has it, or ask a coordinator.".to_owned()
            }
            false => format!("Claim {} instead.", text::list(&instead)),
        };
        Some(Claimed {
            worker: worker.name.clone(),
            scopes: scopes.iter().map(Scope::to_string).collect(),
            message: format!("`{}` may not claim `{scope}`: {why}", worker.name),
            hint: Some(hint),
            instead,
            ..Claimed::default()
        })
    };
    Ok(scopes.iter().find_map(refuse))
}

fn describe(
    state: &State,
    worker: &Worker,
    request: &Request,
    decision: Decision,
) -> Result<Claimed> {
    let (name, listed) = (&worker.name, request.listed());
    let scopes = request.scopes.iter().map(Scope::to_string).collect();
    let mut claimed = Claimed { worker: name.clone(), scopes, ..Claimed::default() };
    let obstacle = match decision {
        Decision::Granted { held, warnings } => {
            let is_reading = held.iter().all(|held| held.claim.terms.mode == Mode::Read);
            let verb = if is_reading { "is reading" } else { "holds" };
            let message = format!("`{name}` {verb} {listed} for {}", request.terms.lease);
            let claims = ClaimView::all(state, &held)?;
            return Ok(Claimed { status: Status::Granted, message, claims, warnings, ..claimed });
        }
        Decision::Queued { position, obstacle } => {
            (claimed.status, claimed.position) = (Status::Queued, Some(position));
            obstacle
        }
        Decision::Refused(obstacle) => obstacle,
    };
    let elsewhere =
        "Work on something else, join the queue (--queue), or wait in it (--wait SECS).";
    let (why, hint) = match obstacle {
        Obstacle::Held(held) => {
            claimed.blockers = ClaimView::all(state, &held)?;
            let mut reasons: Vec<String> =
                held.iter().take(3).map(|held| held.describe(state.now)).collect();
            reasons.extend((held.len() > 3).then(|| format!("and {} more", held.len() - 3)));
            (reasons.join("; "), elsewhere)
        }
        Obstacle::Queue(first) => {
            let (name, scopes) =
                (workers::name_of(state, first[0].worker())?, first[0].request.listed());
            (format!("`{name}` is ahead in the queue, for {scopes}"), elsewhere)
        }
        Obstacle::Capacity(busy) => {
            claimed.busy = busy;
            let why =
                format!("`{name}` would be one agent more than max_concurrency allows (ACC101)");
            (why, "Try again when another agent has released its claims.")
        }
        Obstacle::Deadlock(cycle) => {
            let why = format!("Waiting would deadlock: `{}`", cycle.join("` waits for `"));
            claimed.cycle = cycle;
            (why, "Release what the others wait for, then claim all you need in one request.")
        }
    };
    (claimed.message, claimed.hint) = match claimed.position {
        Some(position) => {
            let hint = "The scopes are not yours yet. You will be told when they are.";
            (format!("`{name}` is number {position} in the queue: {why}"), Some(hint.to_owned()))
        }
        None => (why, Some(hint.to_owned())),
    };
    Ok(claimed)
}
