//! The files and nested repositories that a worker wrote and that no commit holds.

use std::collections::BTreeSet;
use std::path::Path;

use crate::claims::rules::jobs::{Job, JobWorkspace};
use crate::common::error::Result;
use crate::common::scope;
use crate::git::location::COPY_MARK;
use crate::git::repo;
use crate::git::repo::{Repo, Snapshot, inside};
use crate::runner::workspaces::listing::FileStamps;

/// Returns the files that were written and are not in `now`, and an objection to each repository
/// in the workspace that holds work which a commit of this one cannot.
pub(super) fn leftovers(
    repo: &Repo,
    job: &Job,
    before: &FileStamps,
    after: &FileStamps,
    now: &Snapshot,
) -> Result<(Vec<String>, Vec<String>)> {
    let (workspace, top) = (&job.place, Path::new(&job.place.top));
    let written = after.iter().filter(|(path, stamp)| before.get(*path) != Some(stamp));
    let (mut left_out, mut submodules) = (BTreeSet::new(), BTreeSet::new());
    for (path, _) in written.filter(|(path, _)| !now.taken.contains(*path)) {
        let has_git = |dir: &&str| after.contains_key(&format!("{dir}/.git"));
        match scope::ancestors(path).filter(has_git).last() {
            Some(dir) if now.taken.contains(dir) => submodules.insert(dir),
            Some(dir) if !before.contains_key(&format!("{dir}/.git")) => left_out.insert(dir),
            // What changes in another checkout inside the shared one is not this worker's.
            Some(_) if workspace.mode.is_shared() && !job.covers(path) => false,
            _ if scope::file_name(path) == COPY_MARK => false,
            _ => (path != ".git" || repo.git_dir_in(top).is_none()) && left_out.insert(&**path),
        };
    }
    if workspace.mode.is_shared() && repo.git_dir_in(top).is_some() {
        // A file that was written back to what git has holds nothing.
        let status = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching"];
        let status = repo::split(&inside(top, &status)?);
        let dirty = BTreeSet::from_iter(status.iter().map(|line| line[3..].trim_end_matches('/')));
        left_out
            .retain(|path| job.covers(path) || scope::ancestors(path).any(|it| dirty.contains(it)));
    }
    let mut nested: Vec<&str> = Vec::new();
    for dir in submodules {
        if has_own_work(repo, workspace, now, dir)? {
            nested.push(dir);
            left_out.insert(dir);
        }
    }
    let untracked = now.left_out.iter().filter_map(|path| path.strip_suffix('/'));
    nested.extend(untracked.filter(|dir| left_out.contains(dir) && job.covers(dir)));
    let object = |dir| format!("its work in `{dir}` is in a repository of its own");
    Ok((left_out.into_iter().map(String::from).collect(), nested.into_iter().map(object).collect()))
}

/// Whether the nested repository `dir` is no submodule, or has work that exists only there.
fn has_own_work(repo: &Repo, workspace: &JobWorkspace, now: &Snapshot, dir: &str) -> Result<bool> {
    let top = Path::new(&workspace.top);
    let declared = inside(top, &["config", "-z", "--file=.gitmodules", "--get-regexp", "path$"]);
    let declared = declared.unwrap_or_default();
    let published = ["for-each-ref", "--contains=HEAD", "refs/remotes", "refs/tags"];
    let moved = repo.differences(&workspace.start, &now.tree)?.iter().any(|it| it.path == dir);
    Ok((moved && !workspace.mode.is_shared() && inside(&top.join(dir), &published)?.is_empty())
        || !declared.contains(&format!("\n{dir}\0"))
        || !inside(&top.join(dir), &["status", "--porcelain"])?.is_empty())
}
