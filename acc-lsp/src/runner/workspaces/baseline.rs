//! What a workspace held before its worker started, which is no part of the work.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::claims::rules::jobs::{Job, JobWorkspace};
use crate::common::error::{Error, Result};
use crate::common::scope;
use crate::config::isolation::IsolationMode;
use crate::git::repo::{Merged, Repo, Selection, Snapshot};
use crate::platform;
use crate::platform::files;
use crate::runner::workspaces::listing;
use crate::runner::workspaces::listing::FileStamps;
use crate::runner::workspaces::reflog::ReflogPosition;

/// A workspace as its worker found it. Too large for the ledger, this is a file beside it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Baseline {
    pub files: FileStamps,
    pub reflog: ReflogPosition,
}

/// Notes a workspace as its worker is about to find it, and returns the commit of its files. In a
/// shared checkout that lacks what `leftover`, an attempt that was not integrated, has left there.
pub fn record(repo: &Repo, job: &Job, leftover: Option<&Job>) -> Result<String> {
    let (workspace, top) = (&job.place, Path::new(&job.place.top));
    let has_git = repo.git_dir_in(top).is_some();
    let reflog = has_git.then(|| ReflogPosition::now(top)).transpose()?.unwrap_or_default();
    // A worker with no task may come to claim anything.
    let paths =
        if job.task.is_some() { workspace.paths.clone() } else { vec![scope::ROOT.to_owned()] };
    let workspace = &JobWorkspace { paths, ..workspace.clone() };
    let start = Baseline { files: listing::list(top, workspace.artifacts.as_deref()), reflog };
    files::write(&start_file(repo, workspace), &serde_json::json!(start).to_string())?;
    let tree = snapshot(repo, workspace, &workspace.start, None, &[&workspace.start], None)?.tree;
    let baseline = repo.collect(&workspace.start, &tree, "What was there before the worker")?;
    platform::outwait_file_clock(std::time::SystemTime::now());
    // Outside git, the start is the directory itself, and so has what was left.
    let Some(Job { place: before, ground: Some(unchanged), saved: Some(saved), work, .. }) =
        leftover.filter(|_| !repo.is_private)
    else {
        return Ok(baseline);
    };
    match repo.apply(&baseline, saved, work.as_ref().map_or(unchanged, |_| &before.start))? {
        Ok(tree) => repo.collect(&baseline, &tree, "Without an earlier attempt"),
        Err(_) => Ok(baseline),
    }
}

/// Returns the tree of `now` without what was uncommitted in the workspace before its worker.
pub(super) fn without_baseline(
    repo: &Repo,
    job: &Job,
    baseline: &str,
    now: &mut Snapshot,
) -> Result<Merged> {
    let start = &job.place.start;
    let entangled = match repo.apply(start, baseline, &now.tree)? {
        Err(paths) => paths,
        tree => return Ok(tree),
    };
    let was_there = repo.differences(start, baseline)?;
    let is_new = |path: &String| was_there.iter().any(|it| it.path == *path && it.old.is_none());
    let (strays, rewritten): (Vec<_>, Vec<_>) =
        entangled.into_iter().partition(|path| is_new(path) && !job.covers(path));
    now.tree = repo.with_paths_of(&now.tree, baseline, &strays)?;
    now.taken.retain(|path| !strays.contains(path));
    // In the other modes, the rest of such a file may be the user's.
    let is_all_its_own =
        matches!(job.place.mode, IsolationMode::GitWorktree | IsolationMode::Directory);
    let tree =
        repo.with_paths_of(baseline, start, if is_all_its_own { &rewritten } else { &[] })?;
    repo.apply(start, &repo.commit(&tree, &[], "Ground")?, &now.tree)
}

pub(super) fn snapshot(
    repo: &Repo,
    workspace: &JobWorkspace,
    head: &str,
    scopes: Option<&[String]>,
    rules: &[&str],
    base: Option<&str>,
) -> Result<Snapshot> {
    let (top, only) =
        (Path::new(&workspace.top), workspace.mode.is_shared().then_some(&workspace.paths[..]));
    let index = if workspace.mode.is_copy() {
        super::index_of(repo, workspace)
    } else {
        repo.index_in(top)
    };
    repo.snapshot(Selection { top, index: &index, head, only, scopes, rules, base })
}

pub(super) fn read(repo: &Repo, workspace: &JobWorkspace) -> Result<Baseline> {
    let path = start_file(repo, workspace);
    let failed =
        |error: &dyn std::fmt::Display| Error::io(format!("read {}", path.display()), error);
    match fs::read(&path) {
        // With no note, every file counts as the worker's, and so is kept.
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Baseline::default()),
        read => serde_json::from_slice(&read.map_err(|error| failed(&error))?)
            .map_err(|error| failed(&error)),
    }
}

pub(super) fn start_file(repo: &Repo, workspace: &JobWorkspace) -> PathBuf {
    repo.scratch(&format!("{}.start.json", workspace.slug))
}
