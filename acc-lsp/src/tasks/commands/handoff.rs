//! `handoff`: a worker gives work back, and its account is held against the real diff.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{TaskView, brief};
use crate::changes::rules::assignment_violations;
use crate::changes::rules::changes::Change;
use crate::changes::summaries;
use crate::claims::call::{Actor, Call, Viewer};
use crate::claims::operation::Operation;
use crate::claims::rules::checkouts::CheckoutId;
use crate::claims::rules::workers::{Worker, WorkerId};
use crate::claims::rules::{claims, workers};
use crate::common::error::{Error, Result};
use crate::common::scope;
use crate::common::time::Time;
use crate::git::Git;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;
use crate::platform::shell;
use crate::project::scope_parser::ScopeParser;
use crate::tasks::document;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::discoveries::Discovery;
use crate::tasks::rules::tasks::flow::TaskTarget;
use crate::tasks::rules::tasks::handoff::{Account, HandoffStatus};
use crate::tasks::rules::tasks::{Task, TaskStatus, approval, flow, handoff};

/// Hand work back, with what you changed, tested and found out. This runs the task's `accept`
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HandoffCommand {
    /// A handoff in YAML or JSON; - for standard input
    #[arg(required = true)]
    pub file: Option<PathBuf>,
    /// The handoff itself instead of a file, as an object or as text
    #[arg(skip)]
    pub handoff: Option<Json>,
    /// The task, if you have several
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct HandedOff {
    pub handoff: handoff::Handoff,
    /// Where the task stands now.
    pub task: Option<TaskView>,
    /// Where the account and the real diff part ways.
    pub differences: Vec<String>,
    pub message: String,
}

impl Operation for HandoffCommand {
    const NAME: &'static str = "handoff";
    type Output = HandedOff;

    fn run(self, call: &mut Call) -> Result<HandedOff> {
        let document =
            document::read(call, "handoff", self.file.as_deref(), self.handoff.as_ref())?;
        let mut account = handoff::read(&document)?;
        let scope_parser = ScopeParser::new(&call.project.location, call.project.root());
        for item in account.changes.iter_mut().chain(&mut account.discoveries) {
            // What is no path here stays as it is written, and shows as a difference.
            item.path =
                item.path.take().map(|written| scope_parser.path(&written).unwrap_or(written));
        }
        for entry in account.scope.iter_mut().filter(|entry| Path::new(entry).is_absolute()) {
            *entry = scope_parser.path(entry).unwrap_or_else(|_| entry.clone());
        }
        let named = self.task.or(account.task.take());
        let as_coordinator = call.caller.as_coordinator;
        let task = call.read(|state, viewer| {
            let task = task_of(state, viewer.worker.as_ref(), named.as_deref(), as_coordinator)?;
            task.as_ref().map_or(Ok(()), |task| check_place(state, task, viewer))?;
            Ok(task)
        });
        let task = match task {
            // A retry finds its task finished, and is owed the first answer.
            Err(error) if call.caller.request_id.is_some() => return call.write(|_, _| Err(error)),
            task => task?,
        };
        account.task = task.as_ref().map(|task| task.name().to_owned());

        let (project, policy) = (call.project, call.enabled_policy()?);
        summaries::refresh(
            project,
            &policy,
            &summaries::base(project, &policy),
            &[(project.location.tree.clone(), None)],
        )?;
        if let Some(task) = task.as_ref().filter(|_| account.status == HandoffStatus::Done)
            && let Some(command) = task.accept_now(&policy)
        {
            if let Some(why) =
                project.ledger.peek(&policy, |state| approval::objection(state, task))?
            {
                return Err(Error::refused(why).hint("Then hand off again."));
            }
            let timeout = task.plan.spec.timeout.or(policy.task_timeout);
            let env = [("ACC_TASK", task.name())];
            if let Err(failure) = shell::check(command, project.root(), &env, timeout)? {
                return Err(Error::refused(format!(
                    "Task `{}` is not done: `{command}` {failure}",
                    task.name()
                ))
                .hint(
                    "Make it pass and hand off again, or hand off with the status `failed` or \
                     `partial`.",
                ));
            }
        }
        let since = task.and_then(|task| task.started_at);
        let skew = project.ledger.peek(&policy, |state| Ok(state.skew))?;
        let committed = since.map(|since| committed_since(project.root(), skew.to_local(since)));
        let committed = committed.unwrap_or_default();
        let has_git = project.location.tree.git_dir.is_some();
        call.write(|state, actor| record(state, actor, account, committed, has_git))
    }
}

/// The diff and `accept` mean something only where the work is.
fn check_place(state: &State, task: &Task, viewer: &Viewer) -> Result<()> {
    let holder = task.worker.filter(|holder| Some(*holder) != viewer.worker_id());
    let holder = holder.map(|id| state.linked::<Worker>(id)).transpose()?;
    match holder.filter(|it| it.checkout.is_some() && it.checkout != viewer.checkout_id()) {
        Some(holder) => Err(Error::refused(format!(
            "`{}` works on task `{}` in another checkout",
            holder.name,
            task.name()
        ))
        .hint("Hand it off from there, or end it with `tasks move`.")),
        None => Ok(()),
    }
}

/// Files written and committed here since then. On the base itself, or once they are pushed, they
/// are in no change summary.
fn committed_since(root: &Path, since: Time) -> Vec<String> {
    let from = format!("--max-age={}", since.0 / 1_000_000);
    let log = ["log", "--format=", "--name-only", "--no-renames", "--relative", "-z", &from];
    let listed = Git::at(root).run(log).unwrap_or_default();
    // A commit is dated only to the second.
    let is_fresh = |path: &&str| {
        let written = root.join(path).symlink_metadata().and_then(|found| found.modified());
        !path.is_empty() && written.map_or(true, |at| Time::from(at) >= since)
    };
    listed.split('\0').filter(is_fresh).map(str::to_owned).collect()
}

/// The files that `author` changed for `task`. A checkout may be shared, and may have served
/// earlier tasks.
fn really_changed(
    state: &State,
    task: Option<&Task>,
    (author, checkout): (WorkerId, CheckoutId),
    reported: &[String],
    committed: Vec<String>,
) -> Result<Vec<String>> {
    let since = task.and_then(|task| task.started_at).unwrap_or_default();
    let is_given = |path: &str| {
        task.is_some_and(|task| task.plan.scopes.iter().any(|scope| scope.covers(path)))
    };
    let is_reported = |path: &str| reported.iter().any(|own| own == path);
    let name = workers::name_of(state, author)?;
    let mut others = handoff::all(state)?;
    others.retain(|it| it.checkout == Some(checkout) && it.at >= since && it.worker != name);
    let is_told = |path: &String| {
        others.iter().any(|it| it.changed.contains(path) && !it.unreported.contains(path))
    };
    let mut changed: BTreeSet<String> =
        committed.into_iter().filter(|path| is_given(path) || is_reported(path)).collect();
    for Change { path, changed_at, .. } in state.owned_by::<Change>(checkout)? {
        let is_anothers = (is_told(&path) && !is_given(&path))
            || claims::against(state, &path, Some(checkout), Some(author))?
                .iter()
                .any(|held| held.claim.terms.checkout == Some(checkout));
        if (changed_at >= since && !is_anothers) || is_reported(&path) {
            changed.insert(path);
        }
    }
    Ok(Vec::from_iter(changed))
}

fn task_of(
    state: &State,
    worker: Option<&Worker>,
    named: Option<&str>,
    as_coordinator: bool,
) -> Result<Option<Task>> {
    let Some(id) = named else { return brief::own_task(state, worker) };
    let task = tasks::named(state, id)?;
    match task.status == TaskStatus::Running
        && (task.worker == worker.map(|worker| worker.id) || as_coordinator)
    {
        true => Ok(Some(task)),
        false => Err(Error::refused(format!(
            "Task `{}` is {}, and not yours to hand off",
            task.name(),
            task.status.name()
        ))),
    }
}

fn record(
    state: &mut State,
    Actor { worker, checkout }: &Actor,
    account: Account,
    committed: Vec<String>,
    has_git: bool,
) -> Result<HandedOff> {
    // Asked again, since the task may have been moved while its command ran.
    let mut task = account
        .task
        .as_deref()
        .map(|id| task_of(state, Some(worker), Some(id), state.cause.as_coordinator))
        .transpose()?
        .flatten();
    let reported: Vec<String> =
        account.changes.iter().filter_map(|item| item.path.clone()).collect();
    let author = task.as_ref().and_then(|task| task.worker).unwrap_or(worker.id);
    let changed =
        really_changed(state, task.as_ref(), (author, checkout.id), &reported, committed)?;
    let budget = task.as_ref().and_then(|task| task.plan.spec.token_budget);
    let mut handoff = handoff::Handoff {
        number: state.next_id::<handoff::Handoff>()?,
        worker: worker.name.clone(),
        phase: task.as_ref().map(|task| task.phase.clone()),
        checkout: Some(checkout.id),
        at: state.now,
        exceeded_budget: budget.filter(|budget| account.tokens > Some(u64::from(*budget))),
        account,
        ..handoff::Handoff::default()
    };
    if let Some(task) = &task {
        handoff.broken_promises =
            assignment_violations::broken_promises(state, task, checkout, &changed)?;
    }
    handoff.compare(&reported, changed);
    // Without git only some changes are seen, so none can be said to be missing.
    handoff.unchanged.retain(|_| has_git);
    state.put(&handoff)?;
    state.log(EventKind::Handoff, format!("Handoff of {}", handoff.headline()))?;

    let account = &handoff.account;
    let first_scope = task
        .iter()
        .flat_map(|task| task.plan.scopes.iter().chain(&task.plan.reads))
        .map(|scope| &scope.path)
        .next();
    let about = first_scope.or(handoff.changed.first()).map_or(scope::ROOT, String::as_str);
    for item in &account.discoveries {
        let (id, path) =
            (state.next_id::<Discovery>()?, item.path.as_deref().unwrap_or(about).to_owned());
        state.put(&Discovery {
            id,
            text: item.text.clone(),
            path,
            worker: worker.name.clone(),
            task: account.task.clone(),
        })?;
    }
    if let Some(task) = &mut task {
        task.effective.model = account.model.clone().or(task.effective.model.take());
        task.effective.effort = account.effort.clone().or(task.effective.effort.take());
        let (target, reason) = match account.status {
            HandoffStatus::Done => (TaskTarget::named(state.policy, task, None)?, None),
            _ => (
                TaskTarget::End(TaskStatus::Failed),
                Some(format!("handed off by {}", handoff.headline())),
            ),
        };
        flow::shift(state, task, &target, false, reason)?;
    }
    let task = task.map(|task| TaskView::named(state, task.name())).transpose()?;
    let message = task.as_ref().map_or_else(
        || format!("The handoff is recorded; `{}` has no task, so none moved", worker.name),
        TaskView::sentence,
    );
    Ok(HandedOff { differences: handoff.differences(), handoff, task, message })
}
