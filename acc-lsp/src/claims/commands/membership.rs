//! `agents join` and `agents leave`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::release::Released;
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::{limits, rank, workers};
use crate::claims::views::WorkerView;
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::project::upkeep::Needs;

/// Add a worker, or give one a parent or a role
#[derive(Debug, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// The worker's name
    pub name: String,
    /// The worker that started it
    #[arg(long, value_name = "NAME")]
    pub parent: Option<String>,
    /// One of multi_agent.roles; with none configured, any label
    #[arg(long)]
    pub role: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Joined {
    pub status: JoinStatus,
    pub worker: Option<WorkerView>,
    pub message: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JoinStatus {
    Joined,
    #[default]
    Refused,
}

impl Operation for Join {
    const NAME: &'static str = "join";
    type Output = Joined;

    fn needs(&self, call: &mut Call) -> Result<Needs> {
        let (name, policy) = (text::name("worker's name", &self.name)?, call.enabled_policy()?);
        let Some(role) = self.role.as_ref().filter(|_| !policy.roles.is_empty()) else {
            return Ok(Needs::Nothing);
        };
        // Its work so far is judged by its old role.
        check_role_change(call, &name, &policy.role_name(role)?).map(Needs::summaries_if)
    }

    fn run(self, call: &mut Call) -> Result<Joined> {
        let name = text::name("worker's name", &self.name)?;
        let policy = call.enabled_policy()?;
        let role = self.role.map(|role| policy.role_name(&role)).transpose()?;
        let project = call.project;
        let is_own_request = call.caller.name.is_none();
        if is_own_request {
            // A child that is refused must not be on the board, so it is its parent who asks.
            if let Some(parent) = &self.parent {
                call.read(|state, _| workers::known(state, parent))?;
            }
            call.caller.name = Some(self.parent.clone().unwrap_or_else(|| name.clone()));
            call.caller.takes_notices = self.parent.is_none();
        }
        let mut refusal = None;
        let joined = call.write(|state, actor| {
            let mut worker = match &self.parent {
                None => workers::enrol(state, &name)?,
                Some(parent) => {
                    match workers::set_parent(state, &name, &workers::known(state, parent)?)? {
                        Ok(worker) => worker,
                        Err(too_deep) => {
                            let config = project.main_config();
                            let diagnostic =
                                limits::too_deep(project.main_file(&config), state, &too_deep)?;
                            let message = refusal.insert(diagnostic).message.clone();
                            return Ok(Joined {
                                status: JoinStatus::Refused,
                                worker: None,
                                message,
                            });
                        }
                    }
                }
            };
            let is_self = is_own_request || worker.id == actor.worker.id;
            if is_self && (!actor.checkout.is_main() || self.parent.is_none()) {
                workers::settle_in(state, &worker, &actor.checkout)?;
            }
            if state.cause.as_coordinator {
                let coordinator = if is_self { worker.id } else { actor.worker.id };
                rank::promote(state, coordinator)?;
            }
            worker = state.linked(worker.id)?;
            if let Some(role) = &role {
                worker = rank::give_role(state, worker, role)?;
            }
            state.changed = true;
            let message = format!("`{}` joined", worker.name);
            Ok(Joined {
                status: JoinStatus::Joined,
                worker: Some(WorkerView::of(state, &worker)?),
                message,
            })
        });
        call.diagnostics.extend(refusal);
        joined
    }

    fn is_refusal(joined: &Joined) -> bool {
        joined.worker.is_none()
    }
}

/// Returns whether `role` is new to a worker that has joined. It fails if the caller may not give
/// it.
fn check_role_change(call: &mut Call, name: &str, role: &str) -> Result<bool> {
    let (project, policy) = (call.project, call.enabled_policy()?);
    project.ledger.read(&policy, |state| {
        let known = workers::named(state, name)?;
        let Some(worker) = known.filter(|it| !it.left && it.role.as_deref() != Some(role)) else {
            return Ok(false);
        };
        let by = call.caller.viewer(project, state)?.worker;
        if call.caller.outranks(project, state)?
            || by.map(|by| rank::may_give_role(state, &by, &worker, role)).transpose()?
                == Some(true)
        {
            return Ok(true);
        }
        let hint = "A coordinator or a person can, and so can its ancestors, but for a \
                    coordinator's role.";
        Err(Error::refused(format!("You may not give `{}` the role `{role}`", worker.name))
            .hint(hint))
    })
}

/// Remove a worker and release its claims
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Leave {
    /// The worker; you if not given. Only its ancestors and coordinators may remove another
    pub name: Option<String>,
}

impl Operation for Leave {
    const NAME: &'static str = "leave";
    type Output = Released;

    fn needs(&self, _: &mut Call) -> Result<Needs> {
        // What it and its children wrote is judged while they are still related.
        Ok(Needs::Summaries)
    }

    fn run(self, call: &mut Call) -> Result<Self::Output> {
        // A caller that nothing identifies is taken to be the worker that it names.
        if let Some(name) = self.name.as_ref().filter(|_| !call.caller.as_coordinator) {
            let (project, caller) = (call.project, call.caller.clone());
            let is_nobody = call.read(|state, _| {
                workers::known(state, name)?;
                Ok(caller.identify(project, state)?.is_none())
            })?;
            call.caller.name = caller.name.or(is_nobody.then(|| name.clone()));
        }
        let may_remove = call.require_coordinator("remove another worker");
        call.write(|state, actor| {
            let worker = match &self.name {
                Some(name) => workers::known(state, name)?,
                None => actor.worker.clone(),
            };
            if !workers::descends_from(state, worker.id, actor.worker.id)? {
                may_remove?;
            }
            let released = workers::leave(state, &worker, &actor.worker)?;
            let message = format!(
                "`{}` left, releasing {}",
                worker.name,
                text::count(released.len(), "claim")
            );
            Ok(Self::Output { worker: worker.name, released, message })
        })
    }
}
