//! The file that an agent's tool takes a relative path for, when no file is there.

use std::path::{Path, PathBuf};

use crate::git::walk;
use crate::git::walk::Ignores;
use crate::project::Project;
use crate::tasks::upkeep::UPKEEP;

/// The files nearest to `cwd` whose paths end in `written`, or else `written` itself. Gemini CLI
/// searches so, and after its hook has run.
pub fn by_ending(cwd: &Path, written: &Path) -> Vec<PathBuf> {
    let search = || {
        let project = Project::open(cwd, false, &UPKEEP).ok()?;
        project.usable_policy().ok()??;
        let files = walk::list(&project.location.tree, &Ignores::default(), None).files;
        let is_like = |path: &PathBuf| {
            path.file_name() == written.file_name()
                && path.to_string_lossy().ends_with(&*written.to_string_lossy())
        };
        let (cwd, paths) = (dunce::canonicalize(cwd).ok()?, files.iter());
        let mut found = Vec::from_iter(paths.map(|path| project.root().join(path)).filter(is_like));
        found.retain(|path| path.starts_with(&cwd));
        let depth = found.iter().map(|path| path.components().count()).min()?;
        found.retain(|path| path.components().count() == depth);
        Some(found)
    };
    let is_lost = written.is_relative() && !cwd.join(written).exists();
    is_lost.then(search).flatten().unwrap_or_else(|| vec![written.to_owned()])
}
