//! Sorts all that a worker has written into its work, commits that are kept, and files that are
//! kept. Its work is what differs from its workspace as that was after `prepare`.

use std::collections::BTreeSet;
use std::path::Path;

use crate::claims::rules::jobs;
use crate::claims::rules::jobs::{Job, JobWorkspace};
use crate::common::error::{Error, Result};
use crate::common::{scope, text};
use crate::config::isolation::IsolationMode;
use crate::git::repo;
use crate::git::repo::{Repo, inside};
use crate::runner::workspaces::reflog::{Reflog, WorkElsewhere};
use crate::runner::workspaces::{baseline, leftovers, listing};

/// What a workspace holds.
pub struct Collected {
    /// The worker's changes on top of where it started, unless they cannot be told from others'.
    pub work: Option<String>,
    /// Why that is not the worker's whole and finished work.
    pub objection: Option<String>,
    /// Reaches the work and every other commit of the worker's.
    pub saved: String,
    /// The files that it has written and that no commit is to hold, from the top.
    pub left_out: Vec<String>,
    /// Whether it has written or removed any file in its scopes.
    pub has_written: bool,
    /// Whether git does not ignore all of `left_out`.
    pub has_strays: bool,
    /// The worker's own commits that `saved` reaches.
    tips: Vec<String>,
}

impl Collected {
    /// Whether the commit `saved` holds all these commits and committed files.
    pub fn is_saved_in(&self, repo: &Repo, saved: &str) -> Result<bool> {
        Ok(repo.tree_of(&self.saved)? == repo.tree_of(saved)?
            && self.tips.iter().all(|tip| repo.is_ancestor(tip, saved)))
    }
}

/// Reads a workspace without changing it. `baseline` is what [`baseline::record`] returned.
pub fn collect(
    repo: &Repo,
    job: &Job,
    baseline: &str,
    base: &str,
    message: &str,
) -> Result<Collected> {
    let (workspace, top) = (&job.place, Path::new(&job.place.top));
    let (is_worktree, has_git) =
        (workspace.mode == IsolationMode::GitWorktree, repo.git_dir_in(top).is_some());
    require_readable(workspace, has_git)?;
    let start = baseline::read(repo, workspace)?;
    let head = has_git.then(|| inside(top, &["rev-parse", "--verify", "HEAD"])).transpose()?;
    let reflog = has_git.then(|| Reflog::since(top, &start.reflog)).transpose()?;
    let tracked = head.as_deref().filter(|_| is_worktree).unwrap_or(baseline);
    let scopes = job.task.as_ref().map(|_| &workspace.paths[..]);
    let mut objections = Vec::from_iter(
        has_git
            .then(|| repo::unfinished(top))
            .transpose()?
            .flatten()
            .map(|it| format!("its checkout {it}")),
    );

    // The worker's commits stay under its work only if they build on where it started.
    let first = start.reflog.head.as_deref().unwrap_or(&workspace.start);
    let builds_on_start = head
        .as_ref()
        .is_none_or(|head| repo.is_ancestor(first, head) || repo.is_ancestor(base, head));
    if !builds_on_start && !reflog.as_ref().is_some_and(Reflog::has_only_commits) {
        objections.push(format!("its `HEAD` no longer builds on {first}, where it started"));
    }
    let has_commits = is_worktree && builds_on_start;
    let mut now = baseline::snapshot(
        repo,
        workspace,
        tracked,
        scopes,
        &[base, baseline],
        has_commits.then_some(base),
    )?;
    let mut foreign = now.dropped.clone();
    foreign.extend(repo.differences(&workspace.start, baseline)?.into_iter().map(|it| it.path));
    let work = match baseline::without_baseline(repo, job, baseline, &mut now)? {
        Ok(tree) if has_commits => {
            Some(repo.fold(base, &repo.collect(tracked, &tree, message)?, &foreign, false)?)
        }
        Ok(tree) => Some(repo.collect(&workspace.start, &tree, message)?),
        Err(paths) => {
            let paths = text::list(paths);
            objections.push(format!(
                "its changes to {paths} cannot be told from what was there uncommitted"
            ));
            None
        }
    };
    let whole = work.clone().map_or_else(|| repo.collect(baseline, &now.tree, message), Ok)?;
    let marked = repo.with_markers(if work.is_some() { base } else { baseline }, &whole)?;
    objections.extend(jobs::markers_objection(&marked));

    let mut tips = Vec::new();
    if is_worktree {
        let suspended = repo.git_dir_in(top).and_then(|dir| repo::suspended_branch(&dir));
        tips.extend(workspace.branch.iter().chain(&suspended).filter_map(|it| repo.tip_of(it)));
        tips.extend(head.clone());
    }
    let asides = reflog.map(|it| it.asides(repo)).transpose()?.unwrap_or_default();
    for aside in asides {
        let present = repo.collect(head.as_deref().unwrap_or(tracked), &now.tree, message)?;
        let paths = missing_paths(repo, workspace, &present, &aside)?;
        if !paths.is_empty() {
            let paths = text::list(paths);
            objections.extend(aside.location.map(|at| format!("its work on {paths} is {at}")));
            tips.push(aside.commit);
        }
    }

    let listing = listing::list(top, workspace.artifacts.as_deref());
    let (left_out, nested) = leftovers::leftovers(repo, job, &start.files, &listing, &now)?;
    let strays = now.left_out.into_iter().filter(|path| !foreign.contains(path));
    let strays = Vec::from_iter(strays.map(|path| path.trim_end_matches('/').to_owned()));
    let has_strays = !strays.is_empty();
    // The listing has passed over any that lie in a cache.
    let unlisted =
        strays.into_iter().filter(|it| !listing.contains_key(it) && !top.join(it).is_dir());
    let left_out = left_out.into_iter().chain(unlisted).collect();
    objections.extend(nested);
    tips.sort();
    tips.dedup();
    let saved = reaching_all(repo, &whole, &tips)?;
    let objection = objections.into_iter().reduce(|all, next| format!("{all}; {next}"));
    let is_its = |(path, _): &(&String, &String)| job.covers(path);
    let has_written = listing.iter().filter(is_its).ne(start.files.iter().filter(is_its));
    Ok(Collected { work, objection, saved, left_out, has_written, has_strays, tips })
}

fn require_readable(workspace: &JobWorkspace, has_git: bool) -> Result<()> {
    let top = Path::new(&workspace.top);
    let gone = |why| Err(Error::io(format!("read {}", top.display()), why));
    match workspace.mode.is_shared() {
        false if top.is_symlink() => gone("it has become a link"),
        false if !top.exists() => gone("it is gone"),
        false if workspace.mode == IsolationMode::GitWorktree && !has_git => {
            gone("it is no longer a worktree")
        }
        _ => Ok(()),
    }
}

/// Returns the worker's paths in which `aside` has something that the commit `present` lacks.
fn missing_paths(
    repo: &Repo,
    workspace: &JobWorkspace,
    present: &str,
    aside: &WorkElsewhere,
) -> Result<BTreeSet<String>> {
    let is_gone = |path: &&String| Path::new(&workspace.top).join(path).symlink_metadata().is_err();
    let mut paths = BTreeSet::from_iter(repo.missing_from(present, &aside.commit)?);
    paths.extend(aside.untracked.iter().filter(is_gone).cloned());
    paths.retain(|it| {
        workspace.mode == IsolationMode::GitWorktree || scope::any_contains(&workspace.paths, it)
    });
    Ok(paths)
}

/// Returns a commit with the files of `whole` that also reaches each of `tips`.
fn reaching_all(repo: &Repo, whole: &str, tips: &[String]) -> Result<String> {
    let mut parents = vec![whole];
    parents.extend(tips.iter().map(String::as_str).filter(|tip| !repo.is_ancestor(tip, whole)));
    match parents.len() {
        1 => Ok(whole.to_owned()),
        _ => repo.commit(&repo.tree_of(whole)?, &parents, "Keep a worker's other commits"),
    }
}
