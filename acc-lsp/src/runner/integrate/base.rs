//! The checkout that has the base, and what integration leaves behind when it is killed.

use std::path::PathBuf;

use super::trial;
use crate::common::error::{Error, Result};
use crate::git::repo;
use crate::runner::run::Yard;

impl Yard<'_> {
    /// Returns the top of the checkout that has `branch`. It is an error if git is at work there,
    /// since to abort that would undo the integration or fail.
    pub(super) fn holder(&self, branch: &str) -> Result<Option<PathBuf>> {
        if self.repo.is_private {
            return Ok(Some(self.repo.top.clone()));
        }
        let location = &self.project.location;
        for tree in location.trees().into_iter().filter(|tree| tree.root.exists()) {
            let suspended = || repo::suspended_branch(tree.git_dir.as_ref()?);
            if tree.branch().or_else(suspended).as_deref() == Some(branch) {
                let top = location.top_of(&tree.root);
                return match repo::unfinished(top)? {
                    None => Ok(Some(top.to_owned())),
                    Some(what) => {
                        Err(Error::refused(format!("`{branch}` in {} {what}", top.display()))
                            .hint("Finish or abort that, and integrate again."))
                    }
                };
            }
        }
        Ok(None)
    }

    /// Undoes a move of the base that was cut short.
    pub fn recover(&self) -> Result<()> {
        let _one_at_a_time = self.repo.lock("integrate")?;
        self.repo.undo_killed_move().map(drop)
    }

    /// Removes what integration has used, unless one is under way.
    pub fn tidy_integration(&self) -> Result<()> {
        let Some(_idle) = self.repo.try_lock("integrate")? else { return Ok(()) };
        // It holds nothing but merges of work that is kept elsewhere.
        let _ = self.repo.run(&["update-ref", "-d", trial::BRANCH]);
        self.remove_integration_checkout()
    }
}
