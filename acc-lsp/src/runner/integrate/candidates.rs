//! The pieces of work that can be integrated: a job's, any other worker's, or a branch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::names::WORKER;
use crate::changes::rules::outside_assignment::CODE;
use crate::changes::scan;
use crate::claims::rules::assignment::Assignment;
use crate::claims::rules::checkouts::Checkout;
use crate::claims::rules::claims::Mode;
use crate::claims::rules::jobs::{Job, Stage};
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{checkouts, claims, jobs, workers};
use crate::common::error::{Error, Result};
use crate::common::lines::{Lines, Marks};
use crate::common::{scope, text};
use crate::conflicts::commands::list::SideView;
use crate::git::repo::{Merged, Selection, inside};
use crate::git::{Blob, Git, repo};
use crate::ledger::rules::records::State;
use crate::runner::context::RunnerContext;
use crate::runner::jobs::collection;
use crate::runner::jobs::manager::JobManager;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::flow::TaskTarget;
use crate::tasks::rules::tasks::{Task, TaskStatus, approval};

#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// Its task's id, its worker's name or its branch.
    pub name: String,
    pub commit: String,
    /// The commit that the work was done on, if the history up to there is no part of it.
    pub since: Option<String>,
    /// The commit that is merged for it, once [`Candidate::landing_on`] has been asked.
    pub landing: String,
    /// Why it can be neither tested nor merged as it is.
    pub objection: Option<String>,
    /// What its name does not bring, although the caller may think so.
    pub warning: Option<String>,
    pub job: Option<Job>,
    pub task: Option<Task>,
    /// The tasks that its worker has finished without a job, and whose work this is.
    pub finished: Vec<Task>,
    pub worker: Option<String>,
    /// The root of a checkout that holds this work alone.
    pub checkout: Option<String>,
    pub branch: Option<String>,
}

impl Candidate {
    /// Returns the commit that brings `base` this work, and no history that is not part of it.
    pub fn landing_on(&self, context: &RunnerContext, base: &str, sign: bool) -> Result<Merged> {
        let (repo, mut commit) = (&context.repo, self.commit.clone());
        let is_off_base =
            |since: &&String| !repo.is_ancestor(since, base) && repo.is_ancestor(since, &commit);
        if let Some(since) = self.since.as_ref().filter(is_off_base) {
            let message = repo.subjects(since, &commit)?.join("\n\n");
            match repo.apply(base, since, &commit)? {
                Ok(tree) => commit = repo.collect(base, &tree, &message)?,
                conflict => return Ok(conflict),
            }
        }
        repo.fold(base, &commit, &BTreeSet::new(), sign).map(Ok)
    }

    pub fn is_side(&self, side: &SideView) -> bool {
        match (&self.checkout, &self.worker) {
            (Some(_), _) => self.checkout == side.checkout,
            (None, Some(_)) => self.worker == side.worker,
            (None, None) => self.branch == side.branch,
        }
    }

    /// Whether its files are those of `tree`. A branch's also are when its checkout's are.
    pub fn is_still(&self, context: &RunnerContext, tree: &str) -> Result<bool> {
        let is_it = |commit: &str| Ok(context.repo.tree_of(commit)? == tree);
        match self.checkout.as_ref().filter(|_| self.worker.is_none()) {
            _ if is_it(&self.commit)? => Ok(true),
            Some(root) => is_it(&uncommitted(context, root, None, None, "Work")?.commit),
            None => Ok(false),
        }
    }

    /// Returns a file of the project as it was where this work left the base, and as the work has it.
    pub fn versions(&self, context: &RunnerContext, path: &str) -> Result<[Lines; 2]> {
        let commits = [context.repo.fork(&context.base()?, &self.commit)?, self.commit.clone()];
        let (names, mut found) = (commits.map(|commit| format!("{commit}:./{path}")), Vec::new());
        Git::at(&context.project.location.main_root).blobs(
            &names,
            scan::MAX_BYTES,
            |_, blob| {
                found.push(match blob {
                    Blob::Missing => Lines::default(),
                    Blob::Huge(id) => Lines::of(id.as_bytes()),
                    Blob::Bytes(bytes) => Lines::of(&bytes),
                })
            },
        )?;
        Ok(found.try_into().unwrap_or_default())
    }

    /// Whether its change to `path` has any of `marks`.
    pub fn has_any(&self, context: &RunnerContext, path: &str, marks: &Marks) -> Result<bool> {
        let [old, new] = self.versions(context, path)?;
        Ok(!old.all_marks(&new).is_disjoint(marks))
    }

    /// Returns warnings for the files that it changes in `base` outside its worker's assignment.
    pub fn strays(&self, context: &RunnerContext, changed: &[String]) -> Result<Vec<String>> {
        let assignment = context.read(|state| match (self.known_worker(state)?, &self.task) {
            (Some(worker), Some(task)) => {
                Assignment::for_tasks(state, &worker, vec![task.clone()]).map(Some)
            }
            (Some(worker), None) if !self.finished.is_empty() => {
                let tasks = [tasks::running(state, worker.id)?, self.finished.clone()].concat();
                Assignment::for_tasks(state, &worker, tasks).map(Some)
            }
            (Some(worker), None) => Assignment::of(state, &worker),
            (None, _) => Ok(None),
        })?;
        let Some(assignment) = assignment else { return Ok(Vec::new()) };
        let mut by_reason = BTreeMap::<String, Vec<String>>::new();
        for path in context.repo.in_project(changed) {
            if let Some(objection) = assignment.to_file(&path) {
                by_reason.entry(objection.why).or_default().push(path);
            }
        }
        let outside = changed.iter().filter(|path| !path.starts_with(&context.repo.prefix));
        for path in outside.filter(|_| self.task.is_some()) {
            by_reason.entry("it is outside the project".to_owned()).or_default().push(path.clone());
        }
        let warn = |(why, paths): (String, Vec<String>)| {
            format!("{CODE}: `{}` changed {}, and {why}", self.name, text::list(paths))
        };
        Ok(by_reason.into_iter().map(warn).collect())
    }

    pub fn known_worker(&self, state: &State) -> Result<Option<Worker>> {
        self.worker.as_deref().map_or(Ok(None), |name| workers::named(state, name))
    }

    /// What a hold knows it by.
    pub fn key(&self) -> &str {
        self.checkout.as_deref().unwrap_or(&self.name)
    }
}

/// Returns the jobs whose work is complete and not integrated.
pub fn waiting(context: &RunnerContext) -> Result<Vec<Job>> {
    let mut found = Vec::new();
    for job in context.jobs()? {
        let is_done = task_of(context, &job)?.map(|task| task.status == TaskStatus::Done);
        if matches!(
            (job.stage, is_done),
            (Stage::Finished, None | Some(true)) | (Stage::Lent, Some(true))
        ) {
            found.push(job);
        }
    }
    Ok(found)
}

fn task_of(context: &RunnerContext, job: &Job) -> Result<Option<Task>> {
    context.read(|state| job.task.as_deref().map(|id| tasks::named(state, id)).transpose())
}

/// Returns a job's work, with whatever has been mended in its workspace since it ended.
pub fn of_job(context: &RunnerContext, job: &Job, may_collect: bool) -> Result<Candidate> {
    let mut job = collection::collect_again(context, job, may_collect && job.stage != Stage::Lent)?;
    let task = task_of(context, &job)?;
    let open = task.as_ref().filter(|task| task.status != TaskStatus::Done);
    let is_idle = open.is_some() && job.work.as_deref() == Some(job.place.origin());
    let idle = is_idle.then(|| "it changed nothing and handed nothing off".to_owned());
    let next = open.map(|task| TaskTarget::named(&context.policy, task, None)).transpose()?;
    let warning = match (open, next) {
        (Some(task), Some(TaskTarget::Phase(next))) => {
            Some(format!("Task `{}` has not been through phase `{next}`", task.name()))
        }
        _ => None,
    };
    let unapproved =
        task.as_ref().map(|task| context.read(|state| approval::objection(state, task)));
    let objection = job.objection.clone().or(idle).or(unapproved.transpose()?.flatten());
    // One that cannot go in stays at work.
    if job.stage == Stage::Lent && may_collect && objection.is_none() {
        job = JobManager::new(context).finish(job.number, None)?;
    }
    let commit = job.work.clone().or(job.saved.clone());
    let Some(commit) = commit.or(job.is_at_work().then(|| job.place.start.clone())) else {
        let why = job.reason.unwrap_or_default();
        return Err(Error::refused(format!("`{}` has no work to integrate: {why}", job.name)));
    };
    Ok(Candidate {
        name: job.task.clone().unwrap_or_else(|| job.name.clone()),
        commit,
        since: Some(job.place.origin().to_owned()),
        objection,
        warning,
        task,
        worker: Some(job.name.clone()),
        checkout: (!job.place.mode.is_shared()).then(|| job.place.root.clone()),
        branch: job.place.branch.clone(),
        job: Some(job),
        ..Candidate::default()
    })
}

/// Returns a branch, or any other commit, as it is committed.
pub fn of_branch(context: &RunnerContext, name: &str) -> Result<Option<Candidate>> {
    let branch = name.strip_prefix("refs/heads/").unwrap_or(name);
    let tip = context.repo.tip_of(branch);
    let Some(commit) = tip.clone().or_else(|| context.repo.resolve(name)) else { return Ok(None) };
    let mut trees = context.project.location.trees().into_iter().filter(|tree| tree.root.exists());
    let tree = trees.find(|tree| tip.is_some() && tree.branch().as_deref() == Some(branch));
    let folder = tree.as_ref().map(|tree| tree.name.clone()).filter(|name| name != checkouts::MAIN);
    let checkout = tree.map(|tree| tree.root.to_string_lossy().into_owned());
    let (mut warning, (base_branch, base)) =
        (None, context.repo.base(context.policy.base.as_deref())?);
    if let Some(root) = checkout.as_ref().filter(|_| branch != base_branch)
        && !inside(context.project.location.top_of(root.as_ref()), &["status", "--porcelain"])?
            .is_empty()
    {
        let worker = context.read(|state| {
            let worker = checkouts::at_root(state, root)?.and_then(|checkout| checkout.worker);
            worker.map(|id| workers::name_of(state, id)).transpose()
        })?;
        let how =
            worker.or(folder).map(|name| format!("; `integrate {WORKER}{name}` takes that too"));
        let how = how.unwrap_or_default();
        warning = Some(format!("The branch `{branch}` lacks what is uncommitted in {root}{how}"));
    }
    // With no commit to take, its name can only have been meant for what is uncommitted.
    let objection = warning.take_if(|_| context.repo.is_ancestor(&commit, &base));
    let (name, branch) = (branch.to_owned(), Some(branch.to_owned()));
    Ok(Some(Candidate {
        name,
        commit,
        objection,
        warning,
        checkout,
        branch,
        ..Candidate::default()
    }))
}

/// Returns all of a checkout's work. An agent of the shared main one has only what is uncommitted
/// inside its claims.
pub fn of_checkout(
    context: &RunnerContext,
    checkout: &Checkout,
    worker: Option<&Worker>,
) -> Result<Candidate> {
    let name = worker.map(|worker| worker.name.clone()).or(checkout.branch.clone());
    let name = name.unwrap_or_else(|| checkout.label());
    let (mut is_bounded, mut paths) = match worker {
        Some(worker) => context.read(|state| bounds(context, state, worker))?,
        None => (false, Vec::new()),
    };
    let is_sharer = checkout.is_main() && worker.is_some_and(|worker| !worker.person);
    let finished = match worker.filter(|_| !is_sharer) {
        Some(worker) => finished_in(context, checkout, worker)?,
        None => Vec::new(),
    };
    is_bounded |= !finished.is_empty();
    paths.extend(finished.iter().flat_map(|task| scopes_of(context, task)));
    let (only, scopes) = (is_sharer.then_some(&paths[..]), is_bounded.then_some(&paths[..]));
    let mut candidate =
        uncommitted(context, &checkout.root, only, scopes, &format!("Work of {name}"))?;
    if is_sharer && let Some(head) = &candidate.since {
        let mut committed = context.repo.changed(&context.base()?, head)?;
        committed.retain(|path| scope::any_contains(&paths, path));
        candidate.warning = candidate.warning.or((!committed.is_empty()).then(|| {
            let paths = text::list(committed);
            format!("What the main checkout's branch has committed to {paths} is left out")
        }));
        let lack = "it has no write claim, so no file of the main checkout is known to be its own";
        candidate.objection = candidate.objection.or(paths.is_empty().then(|| lack.to_owned()));
    } else {
        (candidate.since, candidate.checkout) = (None, Some(checkout.root.clone()));
        candidate.branch.clone_from(&checkout.branch);
    }
    Ok(Candidate { name, worker: worker.map(|worker| worker.name.clone()), finished, ..candidate })
}

/// Returns the tasks that `worker` has finished, and in whose scopes `checkout` has work that the
/// base lacks. Their claims have ended, but they still bound that work.
fn finished_in(context: &RunnerContext, checkout: &Checkout, worker: &Worker) -> Result<Vec<Task>> {
    let mut done: Vec<Task> = context.read(|state| state.at(TaskStatus::Done.shelf()))?;
    done.retain(|task| task.worker == Some(worker.id));
    if !done.is_empty() {
        let (repo, base) = (&context.repo, context.base()?);
        let work = uncommitted(context, &checkout.root, None, None, "Work")?.commit;
        let differing = repo.differences(&base, &work)?.into_iter().map(|it| it.path);
        let (differing, mut changed) =
            (BTreeSet::from_iter(differing), repo.changed(&base, &work)?);
        changed.retain(|path| differing.contains(path));
        done.retain(|task| {
            let scopes = scopes_of(context, task);
            changed.iter().any(|path| scope::any_contains(&scopes, path))
        });
    }
    Ok(done)
}

/// Returns the paths in which a task may write, from the top of the repository.
fn scopes_of(context: &RunnerContext, task: &Task) -> Vec<String> {
    let scopes = task.plan.scopes.iter().chain(&task.plan.bounds);
    scopes.filter_map(|it| scope::join(&context.repo.prefix, &it.path)).collect()
}

/// Returns the work on one side of a conflict. The base has none, nor has another machine's checkout.
pub fn of_side(context: &RunnerContext, side: &SideView) -> Result<Option<Candidate>> {
    let is_its = |job: &&Job| match job.place.mode.is_shared() {
        true => side.worker.as_ref() == Some(&job.name),
        false => side.checkout.as_ref() == Some(&job.place.root),
    };
    if let Some(job) = context.jobs()?.iter().filter(|job| !job.is_over()).rfind(is_its) {
        return of_job(context, job, false).map(Some);
    }
    let (checkout, worker) = context.read(|state| {
        let checkout = side.checkout.as_deref().map(|root| checkouts::at_root(state, root));
        let worker = side.worker.as_deref().map(|name| workers::named(state, name));
        Ok((checkout.transpose()?.flatten(), worker.transpose()?.flatten()))
    })?;
    match (checkout, &side.branch) {
        (Some(checkout), _) if checkout.machine.is_some() => Ok(None),
        (Some(checkout), _) => of_checkout(context, &checkout, worker.as_ref()).map(Some),
        (None, Some(branch)) if !side.places.is_empty() => of_branch(context, branch),
        _ => Ok(None),
    }
}

/// Returns whether a worker has said what it works on, by a task or a claim of its own, and the
/// paths of its write claims from the top.
fn bounds(context: &RunnerContext, state: &State, worker: &Worker) -> Result<(bool, Vec<String>)> {
    let mut held = claims::held_by(state, worker.id)?;
    held.retain(|held| held.claim.terms.mode == Mode::Write);
    let paths =
        held.iter().filter_map(|held| scope::join(&context.repo.prefix, &held.claim.scope.path));
    Ok((held.iter().any(|held| !held.claim.terms.automatic), paths.collect()))
}

/// Returns a checkout's uncommitted work, on top of its `HEAD`. Nothing in it changes.
fn uncommitted(
    context: &RunnerContext,
    root: &str,
    only: Option<&[String]>,
    scopes: Option<&[String]>,
    message: &str,
) -> Result<Candidate> {
    let (repo, top, base) =
        (&context.repo, context.project.location.top_of(Path::new(root)), context.base()?);
    let head = if repo.is_private { base.clone() } else { inside(top, &["rev-parse", "HEAD"])? };
    let (index, rules) = (&repo.index_in(top), &[&*base]);
    let now =
        repo.snapshot(Selection { top, index, head: &head, only, scopes, rules, base: None })?;
    let commit = repo.collect(&head, &now.tree, message)?;
    let warning = (!now.left_out.is_empty()).then(|| {
        let paths = text::list(now.left_out);
        format!("{paths} in {root}: left out, as new and neither committed nor claimed")
    });
    let objection = repo::unfinished(top)?.map(|what| format!("its checkout {what}"));
    let objection = objection.or(jobs::markers_objection(&repo.with_markers(&head, &commit)?));
    Ok(Candidate { commit, since: Some(head), objection, warning, ..Candidate::default() })
}
