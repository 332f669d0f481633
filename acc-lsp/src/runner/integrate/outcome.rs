//! What an integration changes in the ledger: jobs, tasks and holds.

use crate::claims::rules::jobs::Stage;
use crate::claims::rules::{jobs, team};
use crate::common::error::Result;
use crate::conflicts::rules::decisions;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;
use crate::runner::integrate::Integrated;
use crate::runner::integrate::candidates::Candidate;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::flow::TaskTarget;
use crate::tasks::rules::tasks::{TaskStatus, flow};

pub(super) fn record(
    state: &mut State,
    candidates: &[Candidate],
    result: &Integrated,
) -> Result<()> {
    for candidate in candidates {
        let held = result.held.iter().find(|held| held.name == candidate.name);
        if let Some(job) = &candidate.job {
            let stage = match held {
                None => Stage::Integrated,
                Some(held) if held.blamed => Stage::Failed,
                Some(_) => job.stage,
            };
            jobs::update(state, job.number, |job| {
                (job.stage, job.reason) = (stage, held.map(|held| held.reason.clone()))
            })?;
        }
        let mut task =
            candidate.task.as_ref().map(|task| tasks::named(state, task.name())).transpose()?;
        match (held, &mut task) {
            (Some(held), Some(task)) if held.blamed => {
                let reason = team::shareable(state, &held.reason);
                flow::shift(state, task, &TaskTarget::End(TaskStatus::Failed), false, Some(reason))?
            }
            (Some(held), _) => {
                let reason = team::shareable(state, &held.reason);
                state.log(
                    EventKind::Held,
                    format!("`{}` is not integrated: {reason}", candidate.name),
                )?
            }
            (None, task) => {
                if let Some(task) = task.as_mut().filter(|task| task.status != TaskStatus::Done) {
                    flow::shift(state, task, &TaskTarget::End(TaskStatus::Done), false, None)?;
                }
                decisions::note_merged(state, &candidate.name, candidate.key(), &result.after)?;
            }
        }
    }
    if result.merged.is_empty() {
        Ok(())
    } else {
        state.log(EventKind::Integrated, result.message.clone())
    }
}
