//! Keeps the ledger's checkouts in step with git's worktrees, without running git.

use super::rules::checkouts::Checkout;
use super::rules::{checkouts, claims};
use crate::common::error::Result;
use crate::git::location::{RepoLocation, Worktree};
use crate::ledger::rules::records::State;

pub fn register(state: &mut State, tree: &Worktree) -> Result<Checkout> {
    tree.leave_address()?;
    checkouts::register(
        state,
        &tree.name,
        &tree.root.to_string_lossy(),
        tree.branch(),
        &tree.birth(),
    )
}

/// Drops the checkouts that git no longer knows, and returns those that it does. It runs no git.
pub fn drop_removed(state: &mut State, location: &RepoLocation) -> Result<Vec<Worktree>> {
    // Listed inside the transaction, or a worktree that joins meanwhile would seem gone.
    let trees = location.trees();
    for checkout in checkouts::here(state)?.into_iter().filter(|it| !it.is_parked()) {
        if trees.iter().all(|tree| tree.name != checkout.name || tree.birth() != checkout.birth) {
            checkouts::remove(state, &checkout)?;
        }
    }
    claims::settle(state)?;
    Ok(trees)
}
