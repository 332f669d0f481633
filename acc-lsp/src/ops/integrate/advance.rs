//! Moves the base to a validated commit, by way of the ledger, so that a move cut short is finished.

use std::path::PathBuf;

use super::trial;
use crate::ops::run::Yard;
use crate::rules::error::{Error, Result};
use crate::rules::jobs::{self, Stage};
use crate::rules::resolutions::Advance;
use crate::world::process;
use crate::world::repo::{self, Stay};

impl Yard<'_> {
    /// The top and the index of the checkout that has `branch`.
    pub(super) fn holder(&self, branch: &str) -> Result<Option<(PathBuf, Option<PathBuf>)>> {
        if self.repo.is_private {
            return Ok(Some((self.repo.top.clone(), None)));
        }
        let (site, name) = (&self.project.site, format!("refs/heads/{branch}"));
        for tree in site.trees().into_iter().filter(|tree| tree.root.exists()) {
            let Some(git_dir) = &tree.git_dir else { continue };
            if tree.branch().as_deref() == Some(branch) {
                return Ok(Some((site.top_of(&tree.root).to_owned(), Some(git_dir.join("index")))));
            }
            // To abort that rebase would undo the integration, after its work was cleared away.
            if repo::is_rebasing(git_dir, &name) {
                let place = tree.root.display();
                return Err(Error::refused(format!("`{branch}` is being rebased in {place}"))
                    .hint("Finish or abort the rebase, and integrate again."));
            }
        }
        Ok(None)
    }

    /// Makes the move that the ledger holds, if any. Returns why the base stayed where it was.
    pub(super) fn finish_advance(&self) -> Result<Option<Stay>> {
        let Some(advance) = self.read(|state| state.get::<Advance>(&process::current().host))?
        else {
            return Ok(None);
        };
        let holder = self.holder(&advance.branch)?;
        let holder = holder.as_ref().map(|(top, index)| (top.as_path(), index.as_deref()));
        let stay = self.repo.advance(&advance.branch, &advance.old, &advance.new, holder)?.err();
        let stay = stay.filter(|_| {
            !self.repo.is_ancestor(&advance.new, &format!("refs/heads/{}", advance.branch))
        });
        self.write(|state| {
            for number in advance.jobs.iter().filter(|_| stay.is_none()) {
                jobs::update(state, *number, |job| {
                    (job.stage, job.reason) = (Stage::Integrated, None)
                })?;
            }
            state.delete(&advance)
        })?;
        Ok(stay)
    }

    /// Finishes a move of the base that was cut short.
    pub fn recover(&self) -> Result<()> {
        let _one_at_a_time = self.repo.lock("integrate")?;
        self.finish_advance().map(drop)
    }

    /// Removes what integration has used, unless one is under way.
    pub fn tidy_integration(&self) -> Result<()> {
        let Some(_idle) = self.repo.try_lock("integrate")? else { return Ok(()) };
        // It holds nothing but merges of work that is kept elsewhere.
        let _ = self.repo.run(&["update-ref", "-d", trial::BRANCH]);
        self.remove_integration_checkout()
    }
}
