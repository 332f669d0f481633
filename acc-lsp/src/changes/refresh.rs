//! The step before a request, which brings the ledger up to date with the checkouts.

use super::{renames, summaries};
use crate::claims::{committed, worktrees};
use crate::common::error::Result;
use crate::config::Policy;
use crate::ledger::rules::records::Filter;
use crate::project::Project;
use crate::project::upkeep::Needs;

/// Short of all summaries, it runs git only for a claim that is automatic, has lapsed, or has lost
/// its file.
pub fn refresh(project: &Project, policy: &Policy, needs: &Needs) -> Result<()> {
    let claims = |paths| {
        committed::release_around(project, policy, paths)?;
        renames::follow(project, policy)
    };
    match needs {
        Needs::Nothing => Ok(()),
        Needs::Claims(paths) => claims(paths),
        Needs::Leases(paths) => {
            claims(paths)?;
            summaries::look_for_activity(project, policy, |state| {
                let found = paths.iter().map(|path| state.around(path));
                Ok(found.collect::<Result<Vec<_>>>()?.concat())
            })
        }
        Needs::LeasesOf(worker) => {
            summaries::look_for_activity(project, policy, |state| state.owned_by(worker))
        }
        Needs::AllLeases if !project.ledger.exists() => Ok(()),
        Needs::AllLeases => {
            committed::release(project, policy)?;
            summaries::look_for_activity(project, policy, |state| state.find(Filter::All))?;
            project
                .ledger
                .write(policy, |state| worktrees::drop_removed(state, &project.location).map(drop))
        }
        Needs::Summaries => summaries::refresh_all(project, policy),
    }
}
