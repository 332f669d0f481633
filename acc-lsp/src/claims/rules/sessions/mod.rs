//! Coding agents as their hooks and MCP calls show them, so that one agent is one worker whichever
//! way it speaks.

pub mod automatic;
pub mod taken;
pub mod tool_calls;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::taken::Taken;
use self::tool_calls::CallEvidence;
use super::workers::{Worker, WorkerId};
use super::{claims, workers};
use crate::common::error::Result;
use crate::common::machine::Process;
use crate::common::time::Period;
use crate::ledger::rules::records::{Filter, Record, State};

/// A session whose end was never reported is forgotten after this long without activity.
const FORGOTTEN: Period = Period::seconds(7 * 24 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionKind {
    Main,
    Sub,
    /// An MCP server whose agent no hook has reported.
    Server,
    /// Over, with claims left. It takes its worker again if it is resumed, and so does a session
    /// that continues it in the same process.
    Ended,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub key: String,
    pub kind: SessionKind,
    pub worker: WorkerId,
    /// The agent's own id for this conversation or sub-agent.
    pub thread: String,
    /// What started the latest hook.
    pub process: Option<Process>,
    /// Whether it started two hooks running, and so is the agent and no passing wrapper.
    pub is_sure: bool,
    /// The root of the checkout that it last worked in.
    pub root: String,
    /// What it has been told, of the things that are said once.
    pub told: BTreeSet<String>,
}

impl Record for Session {
    const KIND: &'static str = "session";
    const QUIET: bool = true;

    fn id(&self) -> String {
        self.key.clone()
    }

    fn owner(&self) -> Option<String> {
        self.process.as_ref().map(Process::key)
    }
}

impl Session {
    pub fn new(key: String, kind: SessionKind, worker: WorkerId, thread: &str) -> Self {
        let (thread, (root, told)) = (thread.to_owned(), Default::default());
        Self { key, kind, worker, thread, process: None, is_sure: false, root, told }
    }

    /// The agent's process, once that is certain.
    pub fn agent(&self) -> Option<&Process> {
        self.process.as_ref().filter(|_| self.is_sure)
    }
}

/// `stem` with as much of a hash of `key` as makes it nobody else's name: `claude-3f2a`.
pub fn fresh_name(state: &State, stem: &str, key: &str) -> Result<String> {
    let hash = format!("{:016x}", xxh3_64(key.as_bytes()));
    for digits in [4, 6, 8] {
        let name = format!("{stem}-{}", &hash[..digits]);
        if workers::named(state, &name)?.is_none_or(|worker| worker.left) {
            return Ok(name);
        }
    }
    Ok(format!("{stem}-{hash}"))
}

/// The session whose worker a new main session of `process` carries on: one that has just ended if
/// it `continues` that, or else that of an MCP server which spoke first.
pub fn predecessor(state: &State, process: &Process, continues: bool) -> Result<Option<Session>> {
    let mut known: Vec<Session> = state.owned_by(process.key())?;
    let has_main = known.iter().any(|session| session.kind == SessionKind::Main);
    known.retain(|session| match session.kind {
        SessionKind::Ended => continues,
        SessionKind::Server => !has_main,
        SessionKind::Main | SessionKind::Sub => false,
    });
    Ok(known.pop().filter(|_| known.is_empty()))
}

/// Who stands behind a process that gives no name.
pub enum CallingAgent {
    Agent(Session),
    /// An agent's process with several workers, and nothing to tell them apart.
    Several,
    Nobody,
}

/// Looks for a hooked agent among `ancestors`, nearest first.
pub fn behind(
    state: &State,
    ancestors: impl IntoIterator<Item = Process>,
    clue: &CallEvidence,
) -> Result<CallingAgent> {
    if state.count::<Session>(Filter::All)? == 0 {
        return Ok(CallingAgent::Nobody);
    }
    for process in ancestors {
        let mut sessions: Vec<Session> = state.owned_by(process.key())?;
        sessions.retain(|session| matches!(session.kind, SessionKind::Main | SessionKind::Sub));
        if sessions.is_empty() {
            continue;
        }
        let mut ranked = Vec::new();
        for session in sessions {
            ranked.push((clue.fit(&session, &tool_calls::of(state, &session.key)?), session));
        }
        let best = ranked.iter().map(|(fit, _)| *fit).max();
        let mut best = ranked.into_iter().filter(|(fit, _)| Some(*fit) == best);
        let Some((_, first)) = best.next() else { continue };
        let is_alone = best.all(|(_, other)| other.worker == first.worker);
        return Ok(if is_alone { CallingAgent::Agent(first) } else { CallingAgent::Several });
    }
    Ok(CallingAgent::Nobody)
}

/// The processes that the agents with these ids run in.
pub fn hosts(state: &State, threads: &[String]) -> Result<Vec<Process>> {
    let mut all: Vec<Session> =
        if threads.is_empty() { Vec::new() } else { state.find(Filter::All)? };
    all.retain(|session| threads.contains(&session.thread));
    Ok(all.into_iter().filter_map(|session| session.process).collect())
}

/// Whether `agent` is known through hooks, and `others` are all its sub-agents, one at least. It is
/// their coordinator.
pub fn coordinates(state: &State, agent: WorkerId, others: &[WorkerId]) -> Result<bool> {
    for other in others {
        if !workers::descends_from(state, *other, agent)? {
            return Ok(false);
        }
    }
    let is_its = |session: &Session| session.worker == agent && session.kind == SessionKind::Main;
    Ok(!others.is_empty() && state.find::<Session>(Filter::All)?.iter().any(is_its))
}

/// Lifts the refusal of a coordinator's power to an agent that [`coordinates`] all those concerned.
pub fn or_parent(
    state: &mut State,
    allowed: Result<()>,
    agent: WorkerId,
    others: &[WorkerId],
) -> Result<()> {
    if allowed.is_err() && coordinates(state, agent, others)? {
        state.cause.as_coordinator = true;
        return Ok(());
    }
    allowed
}

/// Ends a session. What its hooks took is released, and nothing else; a worker left with nothing
/// leaves the board.
pub fn end(state: &mut State, session: &Session) -> Result<()> {
    let prefix = format!("{}\n", session.key);
    let all: Vec<Session> = state.find(Filter::All)?;
    for sub in all.iter().filter(|other| other.key.starts_with(&prefix)) {
        end(state, sub)?;
    }
    tool_calls::clear(state, session)?;
    for taken in state.owned_by::<Taken>(&session.key)? {
        automatic::give_back(state, &taken)?;
    }
    state.delete(session)?;
    let is_shared = |other: &Session| {
        other.key != session.key
            && other.worker == session.worker
            && other.kind != SessionKind::Ended
    };
    if all.iter().any(is_shared) {
        return Ok(());
    }
    if let Some(process) = &session.process {
        workers::attach(state, session.worker, process, false)?;
    }
    let worker: Worker = state.linked(session.worker)?;
    let holds = !claims::held_by(state, worker.id)?.is_empty()
        || !state.owned_by::<claims::Waiting>(worker.id)?.is_empty();
    match (holds, session.kind) {
        (true, SessionKind::Main | SessionKind::Ended) => {
            state.put(&Session { kind: SessionKind::Ended, ..session.clone() })
        }
        // One that was given a place in a team keeps it.
        (false, kind) if !worker.left && (kind == SessionKind::Sub || !worker.was_introduced()) => {
            workers::leave(state, &worker, &worker).map(drop)
        }
        _ => Ok(()),
    }
}

/// Ends the sessions of agents that went without a word.
pub fn reap(state: &mut State) -> Result<()> {
    for session in state.find::<Session>(Filter::All)? {
        let is_dead = session.agent().is_some_and(|agent| state.has_ended(agent));
        let last_seen = state.linked::<Worker>(session.worker)?.last_seen;
        let is_old = last_seen + FORGOTTEN < state.now;
        // A sub-agent waits for no user, so one that is silent has been stopped.
        let is_stopped =
            session.kind == SessionKind::Sub && last_seen + state.policy.lease < state.now;
        if (is_dead || is_old || is_stopped) && state.get::<Session>(&session.key)?.is_some() {
            end(state, &session)?;
            if is_old {
                state.delete(&session)?;
            }
        }
    }
    Ok(())
}

/// Ends a session at its own word, and passes on what it held.
pub fn leave(state: &mut State, session: &Session) -> Result<()> {
    state.cause.worker = Some(workers::name_of(state, session.worker)?);
    end(state, session)?;
    claims::settle(state)
}
