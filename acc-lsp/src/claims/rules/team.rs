//! A ledger that several clones share.
//!
//! Every other rule sees it from one clone: that clone's workers and checkouts have their plain
//! names, and all others carry their machine's.

use super::checkouts::Checkout;
use super::workers::Worker;
use super::{checkouts, workers};
use crate::common::error::{Error, Result};
use crate::common::machine::Machine;
use crate::common::time::Period;
use crate::ledger::rules::records::{Filter, State};

/// Whether a worker's name ends in `@` and the name of another machine.
pub fn is_at_another_machine(state: &State, name: &str) -> Result<bool> {
    let Some((_, at)) = name.rsplit_once('@') else { return Ok(false) };
    let mut machines = state.find::<Checkout>(Filter::All)?.into_iter().filter_map(|it| it.machine);
    Ok(machines.any(|machine| machine.name == at.to_lowercase()))
}

/// What shared records may say of a failure. A command's output, which follows its first line,
/// quotes files and so stays on its machine.
pub fn shareable(state: &State, reason: &str) -> String {
    let head = reason.split_once('\n').filter(|_| state.is_shared);
    head.map_or(reason, |(head, _)| head.trim_end_matches(':')).to_owned()
}

/// Renews the leases of the workers whose processes run here, which no other machine or sandbox can
/// see.
pub fn heartbeat(state: &mut State) -> Result<()> {
    for worker in heartbeat_due(state)? {
        workers::heartbeat_for(state, &worker)?;
    }
    Ok(())
}

/// Returns the running workers here that have used up a third of a lease.
pub fn heartbeat_due(state: &State) -> Result<Vec<Worker>> {
    let mut due = workers::present(state)?;
    due.retain(|worker| {
        let is_due =
            |lease: Period| (state.now - worker.last_seen).as_duration() > lease.as_duration() / 3;
        worker.shortest_lease.is_some_and(is_due) && worker.is_running(state)
    });
    Ok(due)
}

/// Removes the workers and checkouts of the machine called `name`, or else those of this clone.
/// Returns the scopes that they held.
pub fn forget(state: &mut State, name: Option<&str>) -> Result<Vec<String>> {
    let name = name.map(str::to_lowercase);
    let is_it = |machine: &Option<Machine>| machine.as_ref().map(|it| &it.name) == name.as_ref();
    let (mut people, mut places) = (workers::present(state)?, state.find::<Checkout>(Filter::All)?);
    people.retain(|worker| is_it(&worker.machine));
    places.retain(|checkout| is_it(&checkout.machine));
    if let Some(name) = name.as_ref().filter(|_| people.is_empty() && places.is_empty()) {
        return Err(Error::usage(format!("No other machine is called `{name}`"))
            .hint("`acc-lsp agents` shows each worker's machine after an `@`."));
    }
    let (mut released, by) = (Vec::new(), state.cause.worker.clone());
    let by = Worker { name: by.unwrap_or_else(|| "someone".to_owned()), ..Worker::default() };
    for worker in people {
        // Its parent may have changed as others left.
        let worker = state.linked(worker.id)?;
        released.extend(workers::leave(state, &worker, &by)?);
    }
    for checkout in places {
        checkouts::remove(state, &Checkout { branch: None, ..checkout })?;
    }
    Ok(released)
}
