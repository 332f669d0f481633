//! What the checkout of a new claim lacks (ACC108). It is worked out after the grant, because git
//! must not run under the ledger's write lock.

use super::rules::missing_changes;
use crate::changes::summaries;
use crate::claims::call::Call;
use crate::claims::caller::CallerKind;
use crate::claims::commands::claim::Claimed;
use crate::claims::rules::{checkouts, claims, workers};
use crate::common::error::Result;
use crate::common::scope::Scope;
use crate::config::Policy;
use crate::conflicts::forecasts;
use crate::git::location::Worktree;
use crate::project::Project;

/// Adds the warnings to a grant, which stands even if git or a team's database fails now.
pub fn add_to(call: &mut Call, claimed: &mut Claimed) {
    let Some((scopes, at)) = claimed.grant.take() else { return };
    let lacks = warnings(call, &claimed.worker, &scopes).unwrap_or_else(|error| {
        vec![format!("Changes that your checkout lacks could not be looked for: {error}")]
    });
    claimed.warnings.splice(at..at, lacks);
}

fn warnings(call: &mut Call, holder: &str, scopes: &[Scope]) -> Result<Vec<String>> {
    let (project, policy) = (call.project, call.enabled_policy()?);
    // An editor's server keeps the summaries current.
    if !matches!(call.caller.unnamed, CallerKind::Person(_)) {
        scan_others(project, &policy, scopes)?;
    }
    project.ledger.peek(&policy, |state| {
        let holder = workers::named(state, holder)?.map(|worker| worker.id);
        let mut held = Vec::new();
        for scope in scopes {
            let is_new = |it: &claims::Held| {
                Some(it.holder.id) == holder && it.claim.scope.key() == scope.key()
            };
            held.extend(claims::covering(state, &scope.path)?.into_iter().filter(is_new));
        }
        let lacks =
            forecasts::lacking(project, state, &held)?.into_iter().flat_map(|(_, lacks)| lacks);
        missing_changes::summarise(state, &Vec::from_iter(lacks))
    })
}

/// Brings the summaries up to date within `scopes`, unless there is only one line of work.
fn scan_others(project: &Project, policy: &Policy, scopes: &[Scope]) -> Result<()> {
    let trees = project.location.trees();
    if trees.len() == 1 && project.ledger.peek(policy, checkouts::here)?.len() == 1 {
        return Ok(());
    }
    let paths = Vec::from_iter(scopes.iter().map(|scope| scope.path.clone()));
    // Only a scan of all of a checkout finds what the base has gained since it left.
    let reach = |tree: &Worktree| (*tree != project.location.tree).then(|| paths.clone());
    let scans = Vec::from_iter(trees.iter().map(|tree| (tree.clone(), reach(tree))));
    let base = summaries::base(project, policy);
    summaries::refresh(project, policy, &base, &scans)?;
    summaries::refresh_parked(project, policy, &base)
}
