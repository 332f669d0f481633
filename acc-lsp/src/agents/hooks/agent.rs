//! From an agent's own ids to its worker, and one hook's way into the ledger as that worker.

use super::HookEvent;
pub use crate::claims::agent::{Agent, SubAgent};
use crate::claims::call::{Actor, Call};
use crate::claims::rules::checkouts::Checkout;
use crate::claims::rules::sessions::{Session, SessionKind};
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{notices, rank, sessions, workers};
use crate::common::error::Result;
use crate::common::machine::Process;
use crate::common::text;
use crate::ledger::rules::records::State;
use crate::platform::process;

/// The agent or sub-agent of one hook, inside a transaction.
pub(super) struct ActingAgent {
    pub(super) session: Session,
    pub(super) worker: Worker,
    pub(super) checkout: Checkout,
    pub(super) can_tell: bool,
    /// What the agent is to read.
    pub(super) said: Vec<String>,
}

pub(super) struct HookCall<'a> {
    pub(super) call: Call<'a>,
    event: &'a HookEvent,
    pub(super) said: Vec<String>,
    /// Why this sub-agent cannot be a worker (ACC103).
    pub(super) too_deep: Option<String>,
}

impl<'a> HookCall<'a> {
    pub(super) fn new(call: Call<'a>, event: &'a HookEvent) -> Self {
        Self { call, event, said: Vec::new(), too_deep: None }
    }

    /// Runs `write` as the agent's worker. `None` for a sub-agent that is nested too deep.
    pub(super) fn write<T>(
        &mut self,
        write: impl FnOnce(&mut State, &mut ActingAgent) -> Result<T>,
    ) -> Result<Option<T>> {
        let (event, mut done) = (self.event, None);
        self.call.write(|state, actor| {
            let Some(session) = arrive(state, &event.agent, actor)? else {
                self.too_deep = Some(format!(
                    "ACC103: sub-agents of `{}` may not change this repository, because \
                     multi_agent.max_depth is {}. Report what should change, and leave the edit to \
                     your parent.",
                    actor.worker.name, state.policy.max_depth
                ));
                return Ok(());
            };
            let (worker, checkout) = (state.linked(session.worker)?, actor.checkout.clone());
            let mut at = ActingAgent {
                session: session.clone(),
                worker,
                checkout,
                can_tell: event.can_tell,
                said: Vec::new(),
            };
            done = Some(write(state, &mut at)?);
            if at.session != session {
                state.put(&at.session)?;
            }
            if at.can_tell {
                at.said.extend(
                    notices::take(state, at.worker.id)?.into_iter().map(|notice| notice.message),
                );
                self.said.extend(at.said);
            }
            Ok(())
        })?;
        Ok(done)
    }

    pub(super) fn session(&self, state: &State) -> Result<Option<Session>> {
        state.get(self.event.agent.key())
    }

    /// Ends the agent's session, if it has one, without enrolling anyone.
    pub(super) fn leave(&mut self) -> Result<()> {
        let policy = self.call.enabled_policy()?;
        self.call.project.ledger.write(&policy, |state| {
            self.session(state)?.map_or(Ok(()), |session| sessions::leave(state, &session))
        })
    }

    /// Within the smallest of the agents' limits on a hook's text.
    pub(super) fn said(&self) -> Option<String> {
        const MAX_CHARS: usize = 6000;
        let lines: Vec<String> = self.said.iter().map(|line| text::plain(line)).collect();
        (!lines.is_empty()).then(|| text::shorten(&lines.join("\n"), MAX_CHARS))
    }
}

/// Brings the sessions of the agent, and of its sub-agent, up to date. Returns the inner one.
fn arrive(state: &mut State, agent: &Agent, actor: &Actor) -> Result<Option<Session>> {
    let known = state.get::<Session>(agent.main_key())?;
    if known.is_none() {
        let earlier =
            process::starter().map(|own| sessions::predecessor(state, own, agent.continues));
        if let Some(ended) =
            earlier.transpose()?.flatten().filter(|old| old.kind == SessionKind::Ended)
        {
            state.delete(&ended)?;
        }
    }
    let fresh = Session::new(agent.main_key(), SessionKind::Main, actor.worker.id, &agent.session);
    let home = agent.sub.is_none().then_some(&actor.checkout);
    let main = renew(state, known.clone(), fresh, None, home)?;
    if known.is_none() {
        sessions::reap(state)?;
    }
    let Some(sub) = &agent.sub else { return Ok(Some(main)) };

    let known = state.get::<Session>(agent.key())?;
    let worker =
        known.as_ref().map(|session| state.linked::<Worker>(session.worker)).transpose()?;
    let worker = match worker.filter(|worker| !worker.left) {
        Some(worker) => workers::touch(state, &worker, state.now)?,
        None => {
            let kind = sub.kind.as_deref().map(str::trim).filter(|kind| !kind.is_empty());
            let role = kind.and_then(|kind| state.policy.role(kind)).map(|(name, _)| name);
            let kind = text::shorten(&kind.unwrap_or("sub").to_lowercase(), 24);
            let stem = format!("{}/{kind}", text::shorten(&actor.worker.name, 50));
            let name = sessions::fresh_name(state, &stem, &agent.key())?;
            let Ok(child) = workers::set_parent(state, &name, &actor.worker)? else {
                return Ok(None);
            };
            match role {
                Some(role) => rank::give_role(state, child, role)?,
                None => child,
            }
        }
    };
    state.cause.worker = Some(worker.name);
    let fresh = Session::new(agent.key(), SessionKind::Sub, worker.id, &sub.id);
    renew(state, known, fresh, main.agent(), Some(&actor.checkout)).map(Some)
}

/// Stores a session with the process that started this hook. `sure` is a process that is already
/// known to be the agent's.
fn renew(
    state: &mut State,
    known: Option<Session>,
    fresh: Session,
    sure: Option<&Process>,
    checkout: Option<&Checkout>,
) -> Result<Session> {
    let mut session = match known.clone() {
        Some(known) => Session { kind: fresh.kind, worker: fresh.worker, ..known },
        None => fresh,
    };
    let starter = process::starter();
    session.is_sure = starter.is_some() && [session.process.as_ref(), sure].contains(&starter);
    session.process = starter.cloned();
    let worker: Worker = state.linked(session.worker)?;
    if let Some(checkout) = checkout {
        session.root.clone_from(&checkout.root);
        workers::move_to(state, &worker, checkout.id)?;
    }
    // The process outlives a sub-agent, whose end may not be reported, and so keeps no lease of one.
    let process = session.agent().filter(|_| session.kind != SessionKind::Sub);
    if let Some(agent) = process.filter(|agent| !worker.processes.contains(agent)) {
        workers::attach(state, worker.id, agent, true)?;
    }
    if known.as_ref() != Some(&session) {
        state.put(&session)?;
    }
    Ok(session)
}
