//! Finds the renames of claimed files that no resident process was there to see.

use super::summaries;
use crate::claims::rules::checkouts::Checkout;
use crate::claims::rules::claims::ClaimedPath;
use crate::common::error::Result;
use crate::config::Policy;
use crate::ledger::rules::records::{Filter, Record};
use crate::project::Project;

/// Scans each checkout from which something claimed has vanished. It runs no git otherwise.
pub fn follow(project: &Project, policy: &Policy) -> Result<()> {
    let (mut gone, checkouts) = project.ledger.peek(policy, |state| {
        Ok((state.find::<ClaimedPath>(Filter::All)?, state.find::<Checkout>(Filter::All)?))
    })?;
    let home = |file: &ClaimedPath| checkouts.iter().find(|checkout| checkout.id == file.checkout);
    gone.retain(|file| {
        home(file).is_none_or(|home| !std::path::Path::new(&home.root).join(&file.path).exists())
    });
    if gone.is_empty() {
        return Ok(());
    }
    let mut trees = project.location.trees();
    trees.retain(|tree| gone.iter().filter_map(home).any(|home| home.name == tree.name));
    let scans = Vec::from_iter(trees.into_iter().map(|tree| (tree, None)));
    summaries::refresh(project, policy, &summaries::base(project, policy), &scans)?;
    project.ledger.write(policy, |state| {
        gone.iter().try_for_each(|file| state.delete_by_id::<ClaimedPath>(&file.id()))
    })
}
