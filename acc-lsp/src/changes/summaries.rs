//! Brings the ledger's change summaries up to what the checkouts hold.

use std::collections::BTreeMap;
use std::time::Duration;

use rayon::prelude::*;

use super::rules::changes::Change;
use super::rules::claim_violations::ClaimViolation;
use super::rules::{changes, claim_violations, renames, side, sweep, unexamined};
use super::scan;
use super::scan::{Base, KnownStamps, Scan, ScanRange};
use crate::claims::rules::checkouts::Checkout;
use crate::claims::rules::claims::Claim;
use crate::claims::rules::{checkouts, claims};
pub use crate::claims::worktrees::{drop_removed, register};
use crate::common::error::Result;
use crate::common::text;
use crate::config::Policy;
use crate::git::location::Worktree;
use crate::git::{Git, repo};
use crate::ledger::rules::policy;
use crate::ledger::rules::records::State;
use crate::project::Project;

/// A checkout to scan: all of it, or only some paths.
pub type ScanRequest = (Worktree, Option<Vec<String>>);

type ScannedCheckout = (Worktree, Scan);

pub fn base(project: &Project, policy: &Policy) -> Base {
    match project.location.common_dir {
        Some(_) => Base::find(Git::at(&project.location.main_root), policy.base.as_deref()),
        None => Base::default(),
    }
}

/// Scans every checkout, and records those that cannot be scanned.
pub fn refresh_all(project: &Project, policy: &Policy) -> Result<()> {
    let mut requests: Vec<ScanRequest> =
        take_stock(project, policy)?.into_iter().map(|tree| (tree, None)).collect();
    project.ledger.write(policy, changes::tidy)?;
    let base = base(project, policy);
    // A command that holds the index is soon done.
    for pause in [0, 20, 100, 400] {
        if !requests.is_empty() {
            std::thread::sleep(Duration::from_millis(pause));
            requests = refresh(project, policy, &base, &requests)?;
            requests.retain(|(tree, _)| operation(tree).is_none());
        }
    }
    for (tree, _) in requests {
        project.ledger.write(policy, |state| {
            let checkout = register(state, &tree)?;
            unexamined::record(state, checkout.id, Some("a git command has locked it".into()))
        })?;
    }
    refresh_parked(project, policy, &base)
}

fn operation(tree: &Worktree) -> Option<&'static str> {
    repo::operation_in(tree.git_dir.as_ref()?)
}

/// Before a lease is treated as lapsed, scans its holder's own worktree: with no resident
/// process, nobody has seen the work there that renews it.
pub fn look_for_activity(
    project: &Project,
    policy: &Policy,
    among: impl FnOnce(&State) -> Result<Vec<Claim>>,
) -> Result<()> {
    if !project.ledger.exists() {
        return Ok(());
    }
    let names = project.ledger.peek(policy, |state| {
        let mut names = Vec::new();
        for Claim { terms, .. } in claims::lapsed(state, among(state)?)? {
            let home = terms.checkout.map(|id| state.get::<Checkout>(id)).transpose()?.flatten();
            names.extend(
                home.filter(|home| home.worker == Some(terms.worker)).map(|home| home.name),
            );
        }
        Ok(names)
    })?;
    if names.is_empty() {
        return Ok(());
    }
    let trees = project.location.trees().into_iter().filter(|tree| names.contains(&tree.name));
    let requests: Vec<ScanRequest> = trees.map(|tree| (tree, None)).collect();
    refresh(project, policy, &base(project, policy), &requests).map(drop)
}

/// Drops from the ledger the checkouts that are gone, and returns the others.
pub fn take_stock(project: &Project, policy: &Policy) -> Result<Vec<Worktree>> {
    project.ledger.write(policy, |state| {
        crate::ledger::rules::policy::record_policy(state)?;
        sweep::sweep(state)?;
        sweep::forget_abandoned(state)?;
        let (trees, missing): (Vec<Worktree>, Vec<Worktree>) =
            drop_removed(state, &project.location)?
                .into_iter()
                .partition(|tree| tree.root.exists());
        // Git still knows these, and they may be out of sight only from here: their claims stay.
        for tree in missing {
            let is_gone = !project.location.top_of(&tree.root).exists();
            let new = is_gone.then(|| register(state, &tree)).transpose()?;
            if let Some(checkout) = new.or(checkouts::named(state, &tree.name)?) {
                changes::shelve_all(state, checkout.id)?;
                let why =
                    "its folder is missing; `git worktree repair` finds it, or `prune` forgets it";
                unexamined::record(state, checkout.id, is_gone.then(|| why.to_owned()))?;
            }
        }
        Ok(trees)
    })
}

/// Scans as asked, and returns the requests that have to be repeated because git was at work.
pub fn refresh(
    project: &Project,
    policy: &Policy,
    base: &Base,
    requests: &[ScanRequest],
) -> Result<Vec<ScanRequest>> {
    refresh_by(project, policy, base, requests, within)
}

/// Scans the files of this checkout that an agent has just written.
pub fn refresh_written(project: &Project, policy: &Policy, paths: &[String]) -> Result<()> {
    let request = (project.location.tree.clone(), Some(paths.to_vec()));
    refresh_by(project, policy, &base(project, policy), &[request], |paths| {
        ScanRange::Written(paths)
    })
    .map(drop)
}

/// How to scan the paths that a [`ScanRequest`] names.
type RangeOf = fn(&[String]) -> ScanRange<'_>;

fn within(paths: &[String]) -> ScanRange<'_> {
    ScanRange::Within(paths)
}

fn refresh_by(
    project: &Project,
    policy: &Policy,
    base: &Base,
    requests: &[ScanRequest],
    range_of: RangeOf,
) -> Result<Vec<ScanRequest>> {
    match requests.iter().map(|(_, paths)| paths.clone()).collect::<Option<Vec<_>>>() {
        Some(paths) => crate::claims::committed::release_around(project, policy, &paths.concat())?,
        None => crate::claims::committed::release(project, policy)?,
    }
    let ScanResults { mut found, again, failed } =
        scan_all(project, policy, base, requests, range_of)?;
    for (tree, seen) in &found {
        crate::changes::merge_resolutions::excuse_seen(project, policy, tree, &seen.scanned_files)?;
    }
    // The holder's copy is read last, so that whatever was taken from it is known to be there.
    let copies = project.ledger.read(policy, |state| holders_copies(state, project, &found))?;
    if !copies.is_empty() {
        found.extend(scan_all(project, policy, base, &copies, within)?.found);
    }
    project.ledger.write(policy, |state| {
        let mut scanned_files = Vec::new();
        for (tree, seen) in found.into_iter().filter(|(tree, _)| tree.root.exists()) {
            let checkout = register(state, &tree)?;
            if seen.gap.is_some() || seen.behind.is_some() {
                unexamined::record(state, checkout.id, seen.gap)?;
            }
            seen.behind
                .map(|behind| changes::record_behind(state, checkout.id, behind))
                .transpose()?;
            scanned_files.push((checkout, seen.scanned_files));
        }
        for (tree, why) in failed {
            let checkout = register(state, &tree)?;
            unexamined::record(state, checkout.id, Some(why))?;
        }
        changes::record_scans(state, &scanned_files)?;
        renames::follow_renames(state, &scanned_files)?;
        policy::record_misspelt_base(state, base.meant.clone())
    })?;
    Ok(again)
}

/// Follows the branches that checkouts have left, until each is merged, deleted, long idle or
/// checked out again.
pub fn refresh_parked(project: &Project, policy: &Policy, base: &Base) -> Result<()> {
    let parked: Vec<(Checkout, KnownStamps)> = project.ledger.read(policy, |state| {
        let all = checkouts::here(state)?.into_iter().filter(Checkout::is_parked);
        all.map(|parked| known(state, &parked.name).map(|known| (parked, known))).collect()
    })?;
    let in_use: Vec<Option<String>> = if parked.is_empty() {
        Vec::new()
    } else {
        project.location.trees().iter().map(Worktree::branch).collect()
    };
    for (parked, known) in parked {
        let branch = parked.branch.as_deref().filter(|_| !in_use.contains(&parked.branch));
        let seen = branch
            .map(|branch| scan::scan_branch(&project.location, branch, base, &known))
            .transpose()?
            .flatten();
        project.ledger.write(policy, |state| {
            // Another process may have got here first.
            if state.get::<Checkout>(parked.id)?.is_none() {
                return Ok(());
            }
            let Some(seen) = seen else { return checkouts::unpark(state, &parked) };
            changes::record_scans(state, &[(parked.clone(), seen)])?;
            match side::active(state)?.iter().any(|(active, _)| active.id == parked.id) {
                true => Ok(()),
                false => checkouts::unpark(state, &parked),
            }
        })?;
    }
    Ok(())
}

#[derive(Default)]
struct ScanResults {
    found: Vec<ScannedCheckout>,
    /// The requests that found git at work.
    again: Vec<ScanRequest>,
    /// The checkouts that cannot be scanned for now, each with the reason.
    failed: Vec<(Worktree, String)>,
}

fn scan_all(
    project: &Project,
    policy: &Policy,
    base: &Base,
    requests: &[ScanRequest],
    range_of: RangeOf,
) -> Result<ScanResults> {
    let known: Vec<KnownStamps> = project.ledger.read(policy, |state| {
        requests.iter().map(|(tree, _)| known(state, &tree.name)).collect()
    })?;
    let scan = |((tree, within), known): (&ScanRequest, &KnownStamps)| {
        let range = within.as_deref().map_or(ScanRange::Whole, range_of);
        scan::scan(&project.location, tree, base, known, range, policy.reads_comments())
    };
    let scans: Vec<_> = requests.par_iter().zip(&known).map(scan).collect();
    let mut all = ScanResults::default();
    for (request @ (tree, _), scan) in
        requests.iter().zip(scans).filter(|(request, _)| request.0.root.exists())
    {
        match scan {
            Ok(Some(seen)) => all.found.push((tree.clone(), seen)),
            Ok(None) => {
                let why = operation(tree).map(|name| format!("it is in the middle of {name}"));
                // Only a scan of all of it can end that.
                all.again.push(if why.is_some() { (tree.clone(), None) } else { request.clone() });
                all.failed.extend(why.map(|why| (tree.clone(), why)));
            }
            // One checkout that git cannot read must not hide the others.
            Err(error) => {
                let cause = error.message.split_once(": ").map_or(&*error.message, |(_, it)| it);
                let cause = text::shorten(cause.lines().next().unwrap_or_default(), 300);
                all.failed.push((tree.clone(), format!("git fails there ({cause})")));
            }
        }
    }
    Ok(all)
}

/// Returns requests for the changed files in the other checkouts from which they are claimed.
fn holders_copies(
    state: &State,
    project: &Project,
    found: &[ScannedCheckout],
) -> Result<Vec<ScanRequest>> {
    let mut paths = BTreeMap::<String, Vec<String>>::new();
    for (tree, seen) in found {
        for scanned in seen.scanned_files.iter().filter(|scanned| scanned.status.is_some()) {
            for home in claim_violations::homes(state, &scanned.path)? {
                if let Some(home) = state.get::<Checkout>(home)?.filter(|it| it.name != tree.name) {
                    paths.entry(home.name).or_default().push(scanned.path.clone());
                }
            }
        }
    }
    let trees = if paths.is_empty() { Vec::new() } else { project.location.trees() };
    let request = |tree: Worktree| paths.remove(&tree.name).map(|paths| (tree, Some(paths)));
    Ok(trees.into_iter().filter_map(request).collect())
}

fn known(state: &State, name: &str) -> Result<KnownStamps> {
    let Some(checkout) = checkouts::named(state, name)? else { return Ok(KnownStamps::new()) };
    let followed = state
        .owned_by::<ClaimViolation>(checkout.id)?
        .into_iter()
        .map(|open| (open.path, String::new()));
    let changed = state
        .owned_by::<Change>(checkout.id)?
        .into_iter()
        .map(|change| (change.path, change.stamp));
    Ok(followed.chain(changed).collect())
}
