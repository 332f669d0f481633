//! Who may start workers and decide what reaches the base.

use crate::claims::call::Call;
use crate::claims::rules::rank;
use crate::claims::rules::workers::Worker;
use crate::common::error::{Error, Result};
use crate::runner::context::RunnerContext;

/// The name of a coordinator that nothing else names.
const COORDINATOR: &str = "coordinator";

/// The caller, as the parent of the workers that it starts. To start them is to coordinate, unless
/// the caller is someone's worker itself, or roles say who coordinates.
pub fn parent(call: &mut Call) -> Result<Worker> {
    let (project, caller) = (call.project, call.caller.clone());
    let (is_nobody, coordinates) = call.read(|state, viewer| {
        let is_child = viewer.worker.as_ref().is_some_and(|me| me.parent.is_some());
        let coordinates = match state.policy.roles.is_empty() {
            true => !is_child || caller.as_coordinator,
            false => caller.outranks(project, state)?,
        };
        Ok((caller.identify(project, state)?.is_none(), coordinates))
    })?;
    call.caller.name = caller.name.or(is_nobody.then(|| COORDINATOR.to_owned()));
    call.caller.request_id = None;
    call.write(|state, actor| match coordinates {
        true => Ok(Worker { coordinator: true, ..rank::promote(state, actor.worker.id)? }),
        false => Ok(actor.worker.clone()),
    })
}

/// The caller, who must be one that may decide what reaches the base.
pub fn require_coordinator(call: &mut Call) -> Result<Worker> {
    let me = parent(call)?;
    if !me.coordinator {
        call.caller.as_coordinator = false;
        call.require_coordinator("run a plan, integrate work or resolve a conflict")?;
    }
    Ok(me)
}

/// Refuses the command of a caller who may run none. A relative path to its program means the
/// caller's file, which a worker's checkout may lack.
pub fn admit_command(call: &Call, context: &RunnerContext, command: &mut [String]) -> Result<()> {
    if !command.is_empty()
        && !context.read(|state| call.caller.may_run_commands(call.project, state))?
    {
        return Err(Error::refused("A read-only worker may not have a command run"));
    }
    if let Some(program) = command.first_mut().filter(|program| program.contains('/'))
        && let Ok(real) = std::path::absolute(call.locate(program.as_ref()))
        && real.is_file()
    {
        *program = real.to_string_lossy().into_owned();
    }
    Ok(())
}
