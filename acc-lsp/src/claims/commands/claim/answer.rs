//! The answer to a claim, in fields and in words.

use serde::{Deserialize, Serialize};

use crate::claims::rules::assignment::Assignment;
use crate::claims::rules::claims::{Decision, Mode, Obstacle, Request};
use crate::claims::rules::workers;
use crate::claims::rules::workers::Worker;
use crate::claims::views::ClaimView;
use crate::common::error::Result;
use crate::common::scope::Scope;
use crate::common::text;
use crate::git::location::RepoLocation;
use crate::git::walk;
use crate::git::walk::Ignores;
use crate::ledger::rules::records::State;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaimStatus {
    Granted,
    Queued,
    #[default]
    Refused,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Claimed {
    pub status: ClaimStatus,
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
    /// The position, from 1, among those who wait for the same scopes.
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
    /// The scopes that were granted, and the index in `warnings` at which ACC108 belongs.
    #[serde(skip)]
    pub grant: Option<(Vec<Scope>, usize)>,
}

/// The refusal of scopes that lie outside the worker's assignment.
pub fn outside(
    state: &State,
    location: &RepoLocation,
    worker: &Worker,
    scopes: &[Scope],
) -> Result<Option<Claimed>> {
    let Some(assignment) = Assignment::of(state, worker)? else { return Ok(None) };
    let refuse = |scope: &Scope| {
        let within = std::slice::from_ref(&scope.path);
        let files = || walk::list(&location.tree, &Ignores::default(), Some(within)).files;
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

pub fn describe(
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
            let kept = held.iter().find(|held| held.is_kept_alive).map(|held| held.term(state.now));
            let term = kept.unwrap_or_else(|| format!("for {}", request.terms.lease));
            let message = format!("`{name}` {verb} {listed} {term}");
            let claims = ClaimView::all(state, &held)?;
            return Ok(Claimed {
                status: ClaimStatus::Granted,
                message,
                claims,
                warnings,
                ..claimed
            });
        }
        Decision::Queued { position, obstacle } => {
            (claimed.status, claimed.position) = (ClaimStatus::Queued, Some(position));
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
