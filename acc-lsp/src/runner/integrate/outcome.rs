//! What an integration changes in the ledger: jobs, tasks and holds.

use super::Integrated;
use super::parts::Part;
use crate::rules::error::Result;
use crate::rules::jobs::{self, Stage};
use crate::rules::records::State;
use crate::rules::tasks::flow::{self, Target};
use crate::rules::tasks::{self, Status};
use crate::rules::{resolutions, team};

pub(super) fn record(state: &mut State, parts: &[Part], result: &Integrated) -> Result<()> {
    for part in parts {
        let held = result.held.iter().find(|held| held.name == part.name);
        if let Some(job) = &part.job {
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
            part.task.as_ref().map(|task| tasks::named(state, task.name())).transpose()?;
        match (held, &mut task) {
            (Some(held), Some(task)) if held.blamed => {
                let reason = team::shareable(state, &held.reason);
                flow::shift(state, task, &Target::End(Status::Failed), false, Some(reason))?
            }
            (Some(held), _) => {
                let reason = team::shareable(state, &held.reason);
                state.log("held", format!("`{}` is not integrated: {reason}", part.name))?
            }
            (None, task) => {
                if let Some(task) = task.as_mut().filter(|task| task.status != Status::Done) {
                    flow::shift(state, task, &Target::End(Status::Done), false, None)?;
                }
                resolutions::note_merged(state, &part.name, part.key(), &result.after)?;
            }
        }
    }
    if result.merged.is_empty() { Ok(()) } else { state.log("integrated", result.message.clone()) }
}
