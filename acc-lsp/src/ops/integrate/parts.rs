//! The pieces of work that can be integrated: a job's, any other worker's, or a branch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::ops::conflicts::SideView;
use crate::ops::run::Yard;
use crate::rules::assignment::Assignment;
use crate::rules::checkouts::Checkout;
use crate::rules::claims::{self, Mode};
use crate::rules::error::{Error, Result};
use crate::rules::jobs::{self, Job, Stage};
use crate::rules::records::State;
use crate::rules::tasks::{self, Status, Task};
use crate::rules::workers::{self, Worker};
use crate::rules::{scope, text};
use crate::world::isolation::inside;
use crate::world::site::Tree;

#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Its task's id, its worker's name or its branch.
    pub name: String,
    pub commit: String,
    pub job: Option<Job>,
    pub task: Option<Task>,
    pub worker: Option<String>,
    /// The root of a checkout that holds this work alone.
    pub checkout: Option<String>,
    pub branch: Option<String>,
}

impl Part {
    pub fn is_side(&self, side: &SideView) -> bool {
        match (&self.checkout, &self.worker) {
            (Some(_), _) => self.checkout == side.checkout,
            (None, Some(_)) => self.worker == side.worker,
            (None, None) => self.branch == side.branch,
        }
    }

    /// Whether its files are those of `tree`. A branch's also are when its checkout's are.
    pub fn is_still(&self, yard: &Yard, tree: &str) -> Result<bool> {
        let is_it = |commit: &str| Ok(yard.repo.tree_of(commit)? == tree);
        match self.checkout.as_ref().filter(|_| self.worker.is_none()) {
            _ if is_it(&self.commit)? => Ok(true),
            Some(root) => {
                let top = yard.project.site.top_of(root.as_ref());
                is_it(&yard.isolation().save_checkout(top, "Work")?.0)
            }
            None => Ok(false),
        }
    }

    /// Whether its uncommitted work may hold conflict markers.
    pub fn has_unmerged_files(&self, yard: &Yard) -> bool {
        self.checkout.as_ref().filter(|_| self.worker.is_some()).is_some_and(|root| {
            let top = yard.project.site.top_of(root.as_ref());
            inside(top, &["ls-files", "--unmerged"]).is_ok_and(|listed| !listed.is_empty())
        })
    }

    /// ACC109 for the files that it has changed since `base` outside its worker's assignment.
    pub fn strays(&self, yard: &Yard, base: &str) -> Result<Vec<String>> {
        let assignment = yard.read(|state| match (self.known_worker(state)?, &self.task) {
            (Some(worker), Some(task)) => Assignment::for_task(state, &worker, task).map(Some),
            (Some(worker), None) => Assignment::of(state, &worker),
            (None, _) => Ok(None),
        })?;
        let Some(assignment) = assignment else { return Ok(Vec::new()) };
        let mut by_reason = BTreeMap::<String, Vec<String>>::new();
        for path in yard.repo.in_project(&yard.repo.changed(base, &self.commit)?) {
            if let Some(objection) = assignment.to_file(&path) {
                by_reason.entry(objection.why).or_default().push(path);
            }
        }
        let warn = |(why, paths): (String, Vec<String>)| {
            format!("ACC109: `{}` changed {}, and {why}", self.name, text::list(paths))
        };
        Ok(by_reason.into_iter().map(warn).collect())
    }

    /// Its latest commit, leaving out one that was made just now of a user's uncommitted files.
    pub fn own_tip(&self, yard: &Yard) -> String {
        let branch = self.branch.as_ref().filter(|_| self.job.is_none());
        let tip = branch.and_then(|branch| yard.repo.tip_of(branch));
        tip.unwrap_or_else(|| self.commit.clone())
    }

    pub fn known_worker(&self, state: &State) -> Result<Option<Worker>> {
        self.worker.as_deref().map_or(Ok(None), |name| workers::named(state, name))
    }

    /// What a hold knows it by.
    pub fn key(&self) -> &str {
        self.checkout.as_deref().unwrap_or(&self.name)
    }
}

/// The jobs whose work is complete and not integrated.
pub fn waiting(yard: &Yard) -> Result<Vec<Job>> {
    let mut found = Vec::new();
    for job in yard.jobs()? {
        let is_done = task_of(yard, &job)?.map(|task| task.status == Status::Done);
        if matches!(
            (job.stage, is_done),
            (Stage::Finished, None | Some(true)) | (Stage::Lent, Some(true))
        ) {
            found.push(job);
        }
    }
    Ok(found)
}

fn task_of(yard: &Yard, job: &Job) -> Result<Option<Task>> {
    yard.read(|state| job.task.as_deref().map(|id| tasks::named(state, id)).transpose())
}

/// In the order of merging: tasks as their plan has them, and all else as named. With no names,
/// all that is waiting. With `may_collect`, a worker that someone else runs ends here.
pub fn gather(yard: &Yard, names: &[String], may_collect: bool) -> Result<Vec<Part>> {
    let (kept, trees) = (yard.jobs()?, yard.project.site.trees());
    let by_name = |name: &String| {
        let is_it = |job: &&Job| {
            [Some(&job.name), job.task.as_ref()]
                .into_iter()
                .flatten()
                .any(|own| text::same_name(own, name))
        };
        match kept.iter().filter(|job| job.stage != Stage::Integrated).rfind(is_it) {
            Some(job) if job.is_live() => {
                Err(Error::refused(format!("`{}` is still at work", job.name))
                    .hint("Wait for it, or stop it with `acc-lsp agents stop`."))
            }
            Some(job) => of_job(yard, job, may_collect),
            None => of_stranger(yard, &trees, name),
        }
    };
    let mut parts: Vec<Part> = match names {
        [] => waiting(yard)?
            .iter()
            .map(|job| of_job(yard, job, may_collect))
            .collect::<Result<_>>()?,
        names => names.iter().map(by_name).collect::<Result<_>>()?,
    };
    parts.sort_by_key(|part| part.task.as_ref().map_or(u64::MAX, |task| task.order));
    let mut seen = BTreeSet::new();
    parts.retain(|part| seen.insert(part.name.clone()));
    Ok(parts)
}

pub fn of_job(yard: &Yard, job: &Job, may_collect: bool) -> Result<Part> {
    let job = if job.stage == Stage::Lent && may_collect {
        yard.conclude(job.number, None)?
    } else {
        job.clone()
    };
    let is_worktree = job.place.mode == jobs::Mode::GitWorktree && job.root().exists();
    // Its user may have mended the work in its worktree since.
    let commit = match (is_worktree, &job.work) {
        (true, _) => {
            yard.isolation()
                .save_checkout(job.place.top.as_ref(), &format!("Work of {}", job.name))?
                .0
        }
        (false, Some(work)) => work.clone(),
        (false, None) if job.is_at_work() => job.place.start.clone(),
        (false, None) => {
            return Err(Error::refused(format!(
                "`{}` has no work to integrate: {}",
                job.name,
                job.reason.unwrap_or_default()
            )));
        }
    };
    Ok(Part {
        name: job.task.clone().unwrap_or_else(|| job.name.clone()),
        commit,
        task: task_of(yard, &job)?,
        worker: Some(job.name.clone()),
        checkout: (!job.place.mode.is_shared()).then(|| job.place.root.clone()),
        branch: job.place.branch.clone(),
        job: Some(job),
    })
}

/// A worker with its uncommitted work, or else a branch as it is committed.
pub fn of_stranger(yard: &Yard, trees: &[Tree], name: &str) -> Result<Part> {
    let known = yard.read(|state| {
        let Some(worker) = workers::named(state, name)? else { return Ok(None) };
        let checkout = worker.checkout.map(|id| state.get::<Checkout>(id)).transpose()?.flatten();
        Ok(checkout
            .filter(|checkout| Path::new(&checkout.root).exists())
            .map(|checkout| (worker, checkout)))
    })?;
    let branch = name.strip_prefix("refs/heads/").unwrap_or(name);
    let tip = yard.repo.tip_of(branch);
    match (known, tip.clone().or_else(|| yard.repo.resolve(name))) {
        (Some((worker, checkout)), commit) if !checkout.is_main() || commit.is_none() => {
            of_checkout(yard, &checkout, Some(&worker))
        }
        (_, Some(commit)) => {
            let tree =
                trees.iter().find(|tree| tip.is_some() && tree.branch().as_deref() == Some(branch));
            let checkout = tree.map(|tree| tree.root.to_string_lossy().into_owned());
            Ok(Part {
                name: branch.to_owned(),
                commit,
                checkout,
                branch: Some(branch.to_owned()),
                ..Part::default()
            })
        }
        _ => Err(Error::refused(format!("`{name}` is no task with work, no worker and no branch"))),
    }
}

/// All of a checkout's work; in the shared main one, that inside the worker's claims.
pub fn of_checkout(yard: &Yard, checkout: &Checkout, worker: Option<&Worker>) -> Result<Part> {
    let (repo, top) = (&yard.repo, yard.project.site.top_of(checkout.root.as_ref()));
    let name = worker
        .map(|worker| worker.name.clone())
        .or(checkout.branch.clone())
        .unwrap_or_else(|| checkout.label());
    let message = format!("Work of {name}");
    let sharer = worker.filter(|worker| checkout.is_main() && !worker.person);
    let commit = match sharer {
        None if repo.is_private => repo.base(None)?.1,
        None => yard.isolation().save_checkout(top, &message)?.0,
        Some(worker) => {
            let held = yard.read(|state| claims::held_by(state, worker.id))?;
            let written = held.iter().filter(|held| held.claim.terms.mode == Mode::Write);
            let paths: Vec<String> = written
                .filter_map(|held| scope::join(&repo.prefix, &held.claim.scope.path))
                .collect();
            let head = if repo.is_private {
                repo.base(None)?.1
            } else {
                inside(top, &["rev-parse", "HEAD"])?
            };
            let tree = repo.snapshot(top, &head, None, Some(&paths))?.tree;
            repo.replay(&head, &head, &tree, &message)?.unwrap_or(head)
        }
    };
    let (root, branch) = (
        sharer.is_none().then(|| checkout.root.clone()),
        checkout.branch.clone().filter(|_| sharer.is_none()),
    );
    Ok(Part {
        name,
        commit,
        worker: worker.map(|worker| worker.name.clone()),
        checkout: root,
        branch,
        ..Part::default()
    })
}
