//! Giving claims back, and extending them.

use super::{Claim, Waiting, add, held_by, overlapping, queue, remove, rename, revoke};
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::sessions::automatic;
use crate::claims::rules::workers::Worker;
use crate::common::error::{Error, Result};
use crate::common::scope::Scope;
use crate::common::text;
use crate::common::time::Period;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;

/// Gives up the places in the queue that `scopes` name, and nothing that the worker holds inside
/// them. Returns what it no longer waits for, and leaves in `scopes` what is still to be released.
pub fn leave_queue(
    state: &mut State,
    worker: &Worker,
    scopes: &mut Vec<Scope>,
) -> Result<Vec<Scope>> {
    let is_among = |all: &[Scope], one: &Scope| all.iter().any(|it| it.key() == one.key());
    let mut waits: Vec<Waiting> = state.owned_by(worker.id)?;
    waits.retain(|waiting| waiting.request.scopes.iter().any(|own| is_among(scopes, own)));
    let left = end(state, worker, &[], &waits)?;
    let mut held = Vec::new();
    for scope in &left {
        let own = overlapping(state, scope)?.into_iter().map(|held| held.claim);
        let own = own.filter(|it| it.terms.worker == worker.id && it.terms.takes_seat());
        held.extend(own.map(|claim| claim.scope));
    }
    scopes.retain(|scope| !is_among(&left, scope) || is_among(&held, scope));
    Ok(left)
}

/// Ends the worker's claims and waits that lie within `scopes`. Each scope must have one.
pub fn release(state: &mut State, worker: &Worker, scopes: &[Scope]) -> Result<Vec<String>> {
    let mut released = Vec::new();
    for scope in scopes {
        let mut claims: Vec<Claim> = state.around(&scope.path)?;
        claims.retain(|claim| claim.terms.worker == worker.id && scope.contains(&claim.scope));
        rename::add_other_names(state, &mut claims)?;
        let mut waits: Vec<Waiting> = state.owned_by(worker.id)?;
        waits.retain(|waiting| waiting.request.scopes.iter().any(|own| scope.contains(own)));
        let ended = end(state, worker, &claims, &waits)?;
        let went_with_another = released.iter().any(|gone| scope.contains(gone));
        if ended.is_empty() && !went_with_another {
            return Err(not_held(state, worker, scope)?);
        }
        automatic::released(state, worker.id, scope)?;
        released.extend(ended);
    }
    Ok(released.iter().map(Scope::to_string).collect())
}

pub fn release_all(state: &mut State, worker: &Worker) -> Result<Vec<String>> {
    let (claims, waits) = (state.owned_by(worker.id)?, state.owned_by(worker.id)?);
    let ended = end(state, worker, &claims, &waits)?;
    ended.iter().try_for_each(|scope| automatic::released(state, worker.id, scope))?;
    Ok(ended.iter().map(Scope::to_string).collect())
}

/// Ends the claims that the worker holds for a task.
pub fn release_task(state: &mut State, worker: &Worker, task: &str) -> Result<()> {
    let mut claims: Vec<Claim> = state.owned_by(worker.id)?;
    claims.retain(|claim| claim.terms.task.as_ref().is_some_and(|own| text::same_name(own, task)));
    end(state, worker, &claims, &[]).map(drop)
}

/// Ends those of the worker's automatic claims on a file that `ends` picks, and no claim that it
/// asked for.
pub fn end_automatic(
    state: &mut State,
    worker: &Worker,
    path: &str,
    ends: impl Fn(&Claim) -> bool,
) -> Result<()> {
    let mut claims: Vec<Claim> = state.at(path)?;
    claims.retain(|claim| {
        claim.terms.automatic
            && claim.terms.worker == worker.id
            && claim.scope.covers(path)
            && ends(claim)
    });
    end(state, worker, &claims, &[]).map(drop)
}

/// A coordinator's release: ends the claims within `scopes` whoever holds them.
pub fn force_release(state: &mut State, by: &Worker, scopes: &[Scope]) -> Result<Vec<String>> {
    let mut released = Vec::new();
    for scope in scopes {
        let within =
            overlapping(state, scope)?.into_iter().filter(|held| scope.contains(&held.claim.scope));
        let (own, others): (Vec<_>, Vec<_>) = within.partition(|held| held.holder.id == by.id);
        if others.is_empty() || !own.is_empty() {
            released.extend(release(state, by, std::slice::from_ref(scope))?);
        }
        for held in others {
            let why = format!("was released by coordinator `{}`", by.name);
            revoke(state, &held.claim, NoticeKind::Lost, &why)?;
            automatic::released(state, held.holder.id, &held.claim.scope)?;
            released.push(held.claim.scope.to_string());
        }
    }
    Ok(released)
}

/// Restarts the leases within `scopes`, or all of the worker's, with a new length if given.
pub fn renew(
    state: &mut State,
    worker: &Worker,
    scopes: &[Scope],
    lease: Option<Period>,
) -> Result<()> {
    let mut own = held_by(state, worker.id)?;
    if let Some(scope) =
        scopes.iter().find(|scope| !own.iter().any(|held| scope.contains(&held.claim.scope)))
    {
        return Err(not_held(state, worker, scope)?);
    }
    own.retain(|held| {
        scopes.is_empty() || scopes.iter().any(|scope| scope.contains(&held.claim.scope))
    });
    if own.is_empty() {
        return Err(Error::refused(format!("`{}` holds no claim to renew", worker.name))
            .hint("Claim the scope again."));
    }
    for held in &mut own {
        held.claim.renewed_at = state.now;
        held.claim.terms.lease = lease.unwrap_or(held.claim.terms.lease);
        add(state, &held.claim)?;
    }
    let listed = text::list(own.iter().map(|held| held.claim.scope.to_string()));
    state.log(EventKind::Renewed, format!("`{}` renewed {listed}", worker.name))
}

fn end(
    state: &mut State,
    worker: &Worker,
    claims: &[Claim],
    waits: &[Waiting],
) -> Result<Vec<Scope>> {
    let mut ended: Vec<Scope> = claims.iter().map(|claim| claim.scope.clone()).collect();
    claims.iter().try_for_each(|claim| remove(state, claim))?;
    if !ended.is_empty() {
        let listed = text::list(ended.iter().map(Scope::to_string));
        state.log(EventKind::Released, format!("`{}` released {listed}", worker.name))?;
    }
    for waiting in waits {
        queue::drop_out(state, waiting)?;
        ended.extend(waiting.request.scopes.iter().cloned());
    }
    Ok(ended)
}

fn not_held(state: &State, worker: &Worker, scope: &Scope) -> Result<Error> {
    let error = Error::refused(format!("`{}` holds no claim on `{scope}`", worker.name));
    let around = overlapping(state, scope)?;
    Ok(match around.iter().min_by_key(|held| held.holder.id != worker.id) {
        Some(held) if held.holder.id == worker.id || state.cause.as_coordinator => {
            error.hint(format!("It lies inside the claim on `{}`; name that.", held.claim.scope))
        }
        Some(held) => error.hint(format!(
            "{}; only its holder or a coordinator (--as-coordinator) can release that.",
            held.describe(state.now)
        )),
        None => error.hint("`acc-lsp agents` lists the claims."),
    })
}
