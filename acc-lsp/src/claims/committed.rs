//! Ends the automatic claims of edit hooks on files that have since been committed.
//!
//! No hook need see the commit, so whatever is about to rely on such a claim asks here first.

use std::collections::BTreeMap;

use super::call::Call;
use super::rules::checkouts::Checkout;
use super::rules::claims;
use super::rules::sessions::automatic::{self, CleanFile};
use super::rules::sessions::taken::Taken;
use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::common::scope::Scope;
use crate::config::Policy;
use crate::git::disk;
use crate::ledger::rules::records::{Filter, State};
use crate::platform::files;
use crate::project::Project;

pub fn release(project: &Project, policy: &Policy) -> Result<()> {
    release_found(project, policy, |state| state.find(Filter::All))
}

pub fn release_for(call: &mut Call) -> Result<()> {
    release(call.project, &call.enabled_policy()?)
}

pub fn release_within(call: &mut Call, scopes: &[Scope]) -> Result<()> {
    let paths = Vec::from_iter(scopes.iter().map(|scope| scope.path.clone()));
    release_around(call.project, &call.enabled_policy()?, &paths)
}

pub fn release_around(project: &Project, policy: &Policy, paths: &[String]) -> Result<()> {
    release_found(project, policy, |state| {
        let found = paths.iter().map(|path| state.around(path)).collect::<Result<Vec<_>>>()?;
        Ok(found.concat())
    })
}

fn release_found(
    project: &Project,
    policy: &Policy,
    find: impl FnOnce(&State) -> Result<Vec<Taken>>,
) -> Result<()> {
    if !project.ledger.exists() {
        return Ok(());
    }
    let by_checkout = project.ledger.peek(policy, |state| {
        let mut by_checkout = BTreeMap::<String, Vec<(Taken, bool)>>::new();
        for taken in find(state)? {
            let is_recent = taken.is_recent(state);
            if let Some(checkout) = state.get::<Checkout>(taken.checkout)? {
                by_checkout.entry(checkout.name).or_default().push((taken, is_recent));
            }
        }
        Ok(by_checkout)
    })?;
    if by_checkout.is_empty() {
        return Ok(());
    }
    let mut over = Vec::new();
    for tree in project.location.trees().iter().filter(|tree| tree.root.exists()) {
        let all = by_checkout.get(&tree.name).into_iter().flatten();
        let written = Vec::from_iter(all.filter_map(|(taken, is_recent)| {
            let stamp = files::stamp(&tree.root.join(&taken.path));
            let is_due = *is_recent && stamp == taken.stamp;
            (!is_due && taken.wiped.as_ref() != Some(&stamp)).then_some((taken, stamp))
        }));
        // If git cannot say, the claims stay.
        let paths = disk::committed(tree, written.iter().map(|it| it.0.path.clone()).collect());
        let paths = paths.unwrap_or_default();
        // Deleting a new file leaves no trace in git.
        let is_deleted = |it: &Taken| {
            it.copy.is_some()
                && it.committed == Some(Lines::of(&[]).hash())
                && !disk::OnDisk::look(&tree.root, &it.path).exists
        };
        let is_clean = |it: &Taken| paths.contains(&it.path) || is_deleted(it);
        for (taken, stamp) in written.into_iter().filter(|it| is_clean(it.0)) {
            let hash = disk::lines(&tree.root, &taken.path).hash();
            let has_copy = taken.copy.iter().any(|dir| dir.join(&taken.path).exists());
            over.push((taken, CleanFile { stamp, hash, has_copy }));
        }
    }
    if over.is_empty() {
        return Ok(());
    }
    project.ledger.write(policy, |state| {
        for (taken, file) in over {
            // Another edit may have been allowed since.
            if state.at::<Taken>(&taken.path)?.contains(taken) {
                automatic::settle_clean(state, taken, file)?;
            }
        }
        claims::settle(state)
    })
}
