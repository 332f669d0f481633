//! Brings the ledger's change summaries up to what the checkouts hold.

use rayon::prelude::*;

use super::Project;
use crate::rules::changes::{self, Change};
use crate::rules::checkouts::{self, Checkout};
use crate::rules::claims;
use crate::rules::config::Policy;
use crate::rules::error::Result;
use crate::rules::records::{Filter, State};
use crate::rules::trespass::Trespass;
use crate::world::git::Git;
use crate::world::site::{Site, Tree};
use crate::world::survey::{self, Base, Known};

/// A checkout to look at: all of it, or only some paths.
pub type Look = (Tree, Option<Vec<String>>);

pub fn register(state: &mut State, tree: &Tree) -> Result<Checkout> {
    checkouts::register(state, &tree.name, &tree.root.to_string_lossy(), tree.branch())
}

pub fn base(project: &Project, policy: &Policy) -> Base {
    match project.site.common_dir {
        Some(_) => Base::find(Git::at(&project.site.main_root), policy.base.as_deref()),
        None => Base::default(),
    }
}

pub fn refresh_all(project: &Project, policy: &Policy) -> Result<()> {
    let looks: Vec<Look> =
        take_stock(project, policy)?.into_iter().map(|tree| (tree, None)).collect();
    refresh(project, policy, &base(project, policy), &looks).map(drop)
}

/// Drops from the ledger the checkouts that are gone, and returns the others.
pub fn take_stock(project: &Project, policy: &Policy) -> Result<Vec<Tree>> {
    project.ledger.write(policy, |state| {
        super::call::record_policy(state)?;
        claims::forget_long_ended(state)?;
        let (trees, missing): (Vec<Tree>, Vec<Tree>) =
            drop_removed(state, &project.site)?.into_iter().partition(|tree| tree.root.exists());
        // Git still knows these, and they may be out of sight only from here: their claims stay.
        for tree in missing {
            if let Some(checkout) = checkouts::named(state, &tree.name)? {
                changes::forget(state, checkout.id)?;
            }
        }
        Ok(trees)
    })
}

/// Drops the checkouts that git no longer knows, and returns those that it does. It runs no git.
pub fn drop_removed(state: &mut State, site: &Site) -> Result<Vec<Tree>> {
    // Listed inside the transaction, or a worktree that joins meanwhile would seem gone.
    let trees = site.trees();
    for checkout in state.find::<Checkout>(Filter::All)? {
        if trees.iter().all(|tree| tree.name != checkout.name) {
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
    let known: Vec<Known> = project
        .ledger
        .read(policy, |state| looks.iter().map(|look| known(state, look)).collect())?;
    let survey = |((tree, within), known): (&Look, &Known)| {
        survey::survey(&project.site, tree, base, known, within.as_deref())
    };
    let surveys: Vec<_> = looks.par_iter().zip(&known).map(survey).collect();

    project.ledger.write(policy, |state| {
        let (mut found, mut again) = (Vec::new(), Vec::new());
        for (look, survey) in looks.iter().zip(surveys) {
            match survey {
                Ok(_) if !look.0.root.exists() => {}
                Ok(Some(sightings)) => found.push((register(state, &look.0)?, sightings)),
                Ok(None) => again.push(look.clone()),
                // One checkout that git cannot read must not hide the others.
                Err(error) => tracing::warn!("{error}"),
            }
        }
        changes::record_sightings(state, &found)?;
        Ok(again)
    })
}

fn known(state: &State, (tree, _): &Look) -> Result<Known> {
    let Some(checkout) = checkouts::named(state, &tree.name)? else { return Ok(Known::new()) };
    let followed =
        state.owned_by::<Trespass>(checkout.id)?.into_iter().map(|open| (open.path, String::new()));
    let changed = state
        .owned_by::<Change>(checkout.id)?
        .into_iter()
        .map(|change| (change.path, change.stamp));
    Ok(followed.chain(changed).collect())
}
