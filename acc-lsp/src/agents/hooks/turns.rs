//! The end of a turn, and of a sub-agent that has no known parent.

use std::path::PathBuf;

use super::HookEvent;
use super::agent::HookCall;
use crate::claims::committed;
use crate::claims::rules::sessions::{Session, automatic, taken, tool_calls};
use crate::claims::rules::{sessions, workers};
use crate::common::error::Result;
use crate::platform::files;

pub(super) fn idle(visit: &mut HookCall, event: &HookEvent) -> Result<()> {
    visit.write(|state, at| {
        tool_calls::clear(state, &at.session)?;
        sessions::reap(state)?;
        automatic::end_turn(state, &at.session)?;
        // An editor outlives its conversations, so there only a turn keeps the leases.
        let hosted = at.session.agent().filter(|_| event.agent.shares_process);
        hosted.map_or(Ok(()), |host| workers::attach(state, at.worker.id, host, false))
    })?;
    committed::release_for(&mut visit.call)
}

/// Any other session of the agent's process may be the one that has ended. The files that it is
/// said to have edited are given back, and the rest are left to their leases.
pub(super) fn returned(visit: &mut HookCall, event: &HookEvent, edited: &[PathBuf]) -> Result<()> {
    let root = visit.call.project.root();
    let from_root =
        |path: &PathBuf| files::relative(root, &files::resolve(&event.cwd.join(path), &mut 0)?);
    let edited: Vec<String> = edited.iter().filter_map(from_root).collect();
    visit.write(|state, at| {
        let Some(host) = at.session.agent() else { return Ok(()) };
        let mut others: Vec<Session> = state.owned_by(host.key())?;
        others.retain(|other| other.worker != at.worker.id);
        for other in others {
            // One that is still at work is tied to the process again by its next hook.
            workers::attach(state, other.worker, host, false)?;
            for path in &edited {
                let found = taken::by(state, &other, at.checkout.id, path)?;
                found.iter().try_for_each(|taken| automatic::give_back(state, taken))?;
            }
        }
        Ok(())
    })?;
    Ok(())
}
