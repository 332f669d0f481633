//! What a repository has and a checkout does not show: the files outside a sparse checkout, and the
//! insides of submodules.

use std::collections::BTreeSet;
use std::path::Path;

use parking_lot::Mutex;

use super::location::RepoLocation;
use super::repo::finish;
use super::{Git, location};
use crate::common::error::Result;
use crate::common::scope;
use crate::config;
use crate::platform::files;

/// Git's answers, each kept until the index is written.
#[derive(Default)]
pub struct SparseFiles {
    places: Mutex<(String, BTreeSet<String>)>,
    config: Mutex<(String, Option<String>)>,
}

impl SparseFiles {
    /// Whether `path` may be in the repository although this checkout lacks it.
    pub fn may_have(&self, location: &RepoLocation, path: &str) -> bool {
        let has_submodules = || location.top_of(location.root()).join(".gitmodules").exists();
        let git_dir = location.tree.git_dir.as_deref();
        let Some(git_dir) = git_dir.filter(|dir| has_patterns(dir) || has_submodules()) else {
            return false;
        };
        let list = || {
            let listed =
                Git::at(location.root()).run(["ls-files", "-t", "--stage", "--sparse", "-z"]);
            let listed = listed.unwrap_or_default();
            let is_unseen = |(entry, path): &(&str, &str)| {
                entry.starts_with("S ")
                    || (entry.starts_with("H 160000 ")
                        && !location.root().join(path).join(".git").exists())
            };
            let entries = listed.split('\0').filter_map(|line| line.split_once('\t'));
            entries.filter(is_unseen).map(|(_, path)| path.trim_end_matches('/').into()).collect()
        };
        let (mut places, below) = (self.places.lock(), format!("{path}/"));
        let places = current(&mut places, git_dir, list);
        scope::ancestors(path).any(|place| places.contains(place))
            || places.range(below.clone()..).next().is_some_and(|next| next.starts_with(&below))
    }

    /// The committed config, if the main checkout is sparse and lacks its directory.
    pub fn config(&self, location: &RepoLocation) -> Option<String> {
        let git_dir = location::git_dir_of(location.top_of(&location.main_root))?;
        if !has_patterns(&git_dir) || location.main_root.join(config::PATH).parent()?.exists() {
            return None;
        }
        let name = format!("HEAD:./{}", config::PATH);
        let read = || Git::at(&location.main_root).run(["cat-file", "blob", &name]).ok();
        current(&mut self.config.lock(), &git_dir, read).clone()
    }
}

fn current<'a, T>(kept: &'a mut (String, T), git_dir: &Path, ask: impl FnOnce() -> T) -> &'a T {
    let stamp = files::stamp(&git_dir.join("index"));
    if kept.0 != stamp {
        *kept = (stamp, ask());
    }
    &kept.1
}

/// False for a checkout that has never been sparse, which spares running git.
fn has_patterns(git_dir: &Path) -> bool {
    git_dir.join("info/sparse-checkout").exists()
}

/// Returns the `paths` that the checkout at `top` leaves out, or would if they were added.
pub fn left_out<'a>(
    top: &Path,
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<BTreeSet<&'a str>> {
    let git = Git::at(top);
    if !location::git_dir_of(top).is_some_and(|git_dir| has_patterns(&git_dir))
        || git.line(["config", "--bool", "core.sparseCheckout"]).is_none_or(|on| on != "true")
    {
        return Ok(BTreeSet::new());
    }
    let mut absent: BTreeSet<&str> = paths.into_iter().collect();
    absent.retain(|path| top.join(path).symlink_metadata().is_err());
    let listed = git.run(["ls-files", "-t", "-z"])?;
    let skipped: BTreeSet<&str> =
        listed.split('\0').filter_map(|it| it.strip_prefix("S ")).collect();
    let names: String = absent.iter().map(|path| format!("{path}\0")).collect();
    // Before 2.41 git cannot say, and a new file is then written like any other.
    let check = git.command(["sparse-checkout", "check-rules", "-z"]);
    let shown = finish(check, Some(names.as_bytes())).unwrap_or(names);
    let shown: BTreeSet<&str> = shown.split('\0').collect();
    absent.retain(|path| skipped.contains(path) || !shown.contains(path));
    Ok(absent)
}
