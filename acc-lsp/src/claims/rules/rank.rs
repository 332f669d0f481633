//! Who is a coordinator, and over whom.

use super::assignment::Assignment;
use super::sessions::{Session, SessionKind};
use super::workers;
use super::workers::{Worker, WorkerId};
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::config::Policy;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, State};

impl Policy {
    /// A configured role decides. A worker with none keeps the rank that it was given, as by `run`.
    pub fn coordinates(&self, worker: &Worker) -> bool {
        let role = worker.role.as_deref().and_then(|name| self.role(name));
        let keeps_rank = self.roles.is_empty() || worker.role.is_none();
        role.map_or(keeps_rank && worker.coordinator, |(_, role)| role.coordinator)
    }

    /// Whether no assignment binds it.
    pub fn is_free(&self, worker: &Worker) -> bool {
        worker.person || self.coordinates(worker)
    }

    /// A role's name as the config spells it. Where that has no roles, any label will do.
    pub fn role_name(&self, written: &str) -> Result<String> {
        let written = text::name("role", written)?;
        match self.role(&written) {
            Some((name, _)) => Ok(name.to_owned()),
            None if self.roles.is_empty() => Ok(written),
            None => Err(Error::usage(format!("There is no role `{written}` in multi_agent.roles"))
                .hint(format!("The roles are {}.", text::list(self.roles.keys())))),
        }
    }
}

/// Makes a coordinator of a worker that acts as one, unless that is for roles to say.
pub fn promote(state: &mut State, id: WorkerId) -> Result<Worker> {
    let is_open = state.policy.roles.is_empty();
    workers::update(state, id, |worker| worker.coordinator |= is_open)
}

/// Brings a worker's rank up to the config, which may have changed.
pub fn follow_config(state: &mut State, worker: Worker) -> Result<Worker> {
    let coordinator = state.policy.coordinates(&worker);
    if coordinator == worker.coordinator {
        return Ok(worker);
    }
    state.changed = true;
    workers::update(state, worker.id, |worker| worker.coordinator = coordinator)
}

/// `role` comes from [`Policy::role_name`].
pub fn give_role(state: &mut State, worker: Worker, role: &str) -> Result<Worker> {
    if worker.role.as_deref() == Some(role) {
        return Ok(worker);
    }
    let now = state.now;
    let worker = workers::update(state, worker.id, |worker| {
        (worker.role, worker.assigned_at) = (Some(role.to_owned()), now);
    })?;
    state.log(EventKind::Role, format!("`{}` has the role `{role}`", worker.name))?;
    follow_config(state, worker)
}

/// Whether `by`, who is neither a person nor a coordinator, may give `role` to a worker that has
/// joined. A worker may choose its first role itself, since that only narrows what it may do.
pub fn may_give_role(state: &State, by: &Worker, to: &Worker, role: &str) -> Result<bool> {
    if state.policy.role(role).is_some_and(|(_, role)| role.coordinator) {
        return Ok(false);
    }
    match by.id == to.id {
        true => Ok(Assignment::of(state, to)?.is_none_or(|own| !own.has_role())),
        false => workers::descends_from(state, to.id, by.id),
    }
}

/// Whether hooks know a worker as an agent or a sub-agent.
pub fn is_hooked(state: &State, id: WorkerId) -> Result<bool> {
    let is_its =
        |it: &Session| it.worker == id && matches!(it.kind, SessionKind::Main | SessionKind::Sub);
    Ok(state.find::<Session>(Filter::All)?.iter().any(is_its))
}
