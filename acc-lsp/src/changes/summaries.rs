//! Brings the ledger's change summaries up to what the checkouts hold.

use std::collections::BTreeMap;
use std::time::Duration;

use rayon::prelude::*;

use super::Project;
use crate::rules::changes::{self, Change};
use crate::rules::checkouts::{self, Checkout};
use crate::rules::claims::{self, Claim};
use crate::rules::config::{self, Policy};
use crate::rules::error::Result;
use crate::rules::records::State;
use crate::rules::trespass::{self, Trespass};
use crate::rules::{forecast, retention, team, text, unexamined};
use crate::world::git::Git;
use crate::world::repo;
use crate::world::site::{Site, Tree};
use crate::world::survey::{self, Base, Known, Reach, Survey};

/// A checkout to look at: all of it, or only some paths.
pub type Look = (Tree, Option<Vec<String>>);

type Seen = (Tree, Survey);

pub fn register(state: &mut State, tree: &Tree) -> Result<Checkout> {
    tree.leave_address()?;
    checkouts::register(
        state,
        &tree.name,
        &tree.root.to_string_lossy(),
        tree.branch(),
        &tree.birth(),
    )
}

pub fn base(project: &Project, policy: &Policy) -> Base {
    match project.site.common_dir {
        Some(_) => Base::find(Git::at(&project.site.main_root), policy.base.as_deref()),
        None => Base::default(),
    }
}

/// Looks at every checkout, and records those that cannot be looked at.
pub fn refresh_all(project: &Project, policy: &Policy) -> Result<()> {
    let mut looks: Vec<Look> =
        take_stock(project, policy)?.into_iter().map(|tree| (tree, None)).collect();
    project.ledger.write(policy, changes::tidy)?;
    let base = base(project, policy);
    // A command that holds the index is soon done.
    for pause in [0, 20, 100, 400] {
        if !looks.is_empty() {
            std::thread::sleep(Duration::from_millis(pause));
            looks = refresh(project, policy, &base, &looks)?;
            looks.retain(|(tree, _)| operation(tree).is_none());
        }
    }
    for (tree, _) in looks {
        project.ledger.write(policy, |state| {
            let checkout = register(state, &tree)?;
            unexamined::record(state, checkout.id, Some("a git command has locked it".into()))
        })?;
    }
    refresh_parked(project, policy, &base)
}

fn operation(tree: &Tree) -> Option<&'static str> {
    repo::operation_in(tree.git_dir.as_ref()?)
}

/// Before a lease is treated as lapsed, looks at its holder's own worktree: with no resident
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
    let trees = project.site.trees().into_iter().filter(|tree| names.contains(&tree.name));
    let looks: Vec<Look> = trees.map(|tree| (tree, None)).collect();
    refresh(project, policy, &base(project, policy), &looks).map(drop)
}

/// Drops from the ledger the checkouts that are gone, and returns the others.
pub fn take_stock(project: &Project, policy: &Policy) -> Result<Vec<Tree>> {
    project.ledger.write(policy, |state| {
        super::call::record_policy(state)?;
        retention::sweep(state)?;
        team::forget_abandoned(state)?;
        let (trees, missing): (Vec<Tree>, Vec<Tree>) =
            drop_removed(state, &project.site)?.into_iter().partition(|tree| tree.root.exists());
        // Git still knows these, and they may be out of sight only from here: their claims stay.
        for tree in missing {
            if let Some(checkout) = checkouts::named(state, &tree.name)? {
                changes::lose_sight(state, checkout.id)?;
                let is_gone = !project.site.top_of(&tree.root).exists();
                let why = "its folder is missing; `git worktree prune` forgets it";
                unexamined::record(state, checkout.id, is_gone.then(|| why.to_owned()))?;
            }
        }
        Ok(trees)
    })
}

/// Drops the checkouts that git no longer knows, and returns those that it does. It runs no git.
pub fn drop_removed(state: &mut State, site: &Site) -> Result<Vec<Tree>> {
    // Listed inside the transaction, or a worktree that joins meanwhile would seem gone.
    let trees = site.trees();
    for checkout in checkouts::here(state)?.into_iter().filter(|it| !it.is_parked()) {
        if trees.iter().all(|tree| tree.name != checkout.name || tree.birth() != checkout.birth) {
            checkouts::remove(state, &checkout)?;
        }
    }
    claims::settle(state)?;
    Ok(trees)
}

/// Returns the looks that have to be repeated because git was at work.
pub fn refresh(
    project: &Project,
    policy: &Policy,
    base: &Base,
    looks: &[Look],
) -> Result<Vec<Look>> {
    refresh_by(project, policy, base, looks, within)
}

/// The same for files of this checkout that an agent has just written.
pub fn refresh_written(project: &Project, policy: &Policy, paths: &[String]) -> Result<()> {
    let look = (project.site.tree.clone(), Some(paths.to_vec()));
    refresh_by(project, policy, &base(project, policy), &[look], |paths| Reach::Written(paths))
        .map(drop)
}

/// How to look at the paths that a [`Look`] names.
type Manner = fn(&[String]) -> Reach<'_>;

fn within(paths: &[String]) -> Reach<'_> {
    Reach::Within(paths)
}

fn refresh_by(
    project: &Project,
    policy: &Policy,
    base: &Base,
    looks: &[Look],
    manner: Manner,
) -> Result<Vec<Look>> {
    match looks.iter().map(|(_, paths)| paths.clone()).collect::<Option<Vec<_>>>() {
        Some(paths) => super::committed::release_around(project, policy, &paths.concat())?,
        None => super::committed::release(project, policy)?,
    }
    let Surveys { mut found, again, failed } = survey_all(project, policy, base, looks, manner)?;
    for (tree, seen) in &found {
        super::resolving::excuse_seen(project, policy, tree, &seen.sightings)?;
    }
    // The holder's copy is read last, so that whatever was taken from it is known to be there.
    let copies = project.ledger.read(policy, |state| holders_copies(state, project, &found))?;
    if !copies.is_empty() {
        found.extend(survey_all(project, policy, base, &copies, within)?.found);
    }
    project.ledger.write(policy, |state| {
        let mut sightings = Vec::new();
        for (tree, seen) in found.into_iter().filter(|(tree, _)| tree.root.exists()) {
            let checkout = register(state, &tree)?;
            if seen.gap.is_some() || seen.behind.is_some() {
                unexamined::record(state, checkout.id, seen.gap)?;
            }
            seen.behind
                .map(|behind| changes::record_behind(state, checkout.id, behind))
                .transpose()?;
            sightings.push((checkout, seen.sightings));
        }
        for (tree, why) in failed {
            let checkout = register(state, &tree)?;
            unexamined::record(state, checkout.id, Some(why))?;
        }
        changes::record_sightings(state, &sightings)?;
        forecast::follow_renames(state, &sightings)?;
        config::record_misspelt_base(state, base.meant.clone())
    })?;
    Ok(again)
}

/// Follows the branches that checkouts have left, until each is merged, deleted, long idle or
/// checked out again.
pub fn refresh_parked(project: &Project, policy: &Policy, base: &Base) -> Result<()> {
    let parked: Vec<(Checkout, Known)> = project.ledger.read(policy, |state| {
        let all = checkouts::here(state)?.into_iter().filter(Checkout::is_parked);
        all.map(|parked| known(state, &parked.name).map(|known| (parked, known))).collect()
    })?;
    let in_use: Vec<Option<String>> = if parked.is_empty() {
        Vec::new()
    } else {
        project.site.trees().iter().map(Tree::branch).collect()
    };
    for (parked, known) in parked {
        let branch = parked.branch.as_deref().filter(|_| !in_use.contains(&parked.branch));
        let seen = branch
            .map(|branch| survey::survey_branch(&project.site, branch, base, &known))
            .transpose()?
            .flatten();
        project.ledger.write(policy, |state| {
            // Another process may have got here first.
            if state.get::<Checkout>(parked.id)?.is_none() {
                return Ok(());
            }
            let Some(seen) = seen else { return checkouts::unpark(state, &parked) };
            changes::record_sightings(state, &[(parked.clone(), seen)])?;
            match forecast::active(state)?.iter().any(|(active, _)| active.id == parked.id) {
                true => Ok(()),
                false => checkouts::unpark(state, &parked),
            }
        })?;
    }
    Ok(())
}

#[derive(Default)]
struct Surveys {
    found: Vec<Seen>,
    /// The looks that found git at work.
    again: Vec<Look>,
    /// The checkouts that cannot be looked at for now, each with the reason.
    failed: Vec<(Tree, String)>,
}

fn survey_all(
    project: &Project,
    policy: &Policy,
    base: &Base,
    looks: &[Look],
    manner: Manner,
) -> Result<Surveys> {
    let known: Vec<Known> = project
        .ledger
        .read(policy, |state| looks.iter().map(|(tree, _)| known(state, &tree.name)).collect())?;
    let survey = |((tree, within), known): (&Look, &Known)| {
        let reach = within.as_deref().map_or(Reach::Whole, manner);
        survey::survey(&project.site, tree, base, known, reach, policy.reads_comments())
    };
    let surveys: Vec<_> = looks.par_iter().zip(&known).map(survey).collect();
    let mut all = Surveys::default();
    for (look @ (tree, _), survey) in
        looks.iter().zip(surveys).filter(|(look, _)| look.0.root.exists())
    {
        match survey {
            Ok(Some(seen)) => all.found.push((tree.clone(), seen)),
            Ok(None) => {
                let why = operation(tree).map(|name| format!("it is in the middle of {name}"));
                // Only a look at all of it can end that.
                all.again.push(if why.is_some() { (tree.clone(), None) } else { look.clone() });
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

/// Looks at the changed files in the other checkouts from which they are claimed.
fn holders_copies(state: &State, project: &Project, found: &[Seen]) -> Result<Vec<Look>> {
    let mut paths = BTreeMap::<String, Vec<String>>::new();
    for (tree, seen) in found {
        for sighting in seen.sightings.iter().filter(|sighting| sighting.status.is_some()) {
            for home in trespass::homes(state, &sighting.path)? {
                if let Some(home) = state.get::<Checkout>(home)?.filter(|it| it.name != tree.name) {
                    paths.entry(home.name).or_default().push(sighting.path.clone());
                }
            }
        }
    }
    let trees = if paths.is_empty() { Vec::new() } else { project.site.trees() };
    let look = |tree: Tree| paths.remove(&tree.name).map(|paths| (tree, Some(paths)));
    Ok(trees.into_iter().filter_map(look).collect())
}

fn known(state: &State, name: &str) -> Result<Known> {
    let Some(checkout) = checkouts::named(state, name)? else { return Ok(Known::new()) };
    let followed =
        state.owned_by::<Trespass>(checkout.id)?.into_iter().map(|open| (open.path, String::new()));
    let changed = state
        .owned_by::<Change>(checkout.id)?
        .into_iter()
        .map(|change| (change.path, change.stamp));
    Ok(followed.chain(changed).collect())
}
