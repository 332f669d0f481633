//! `handoff`: a worker gives work back, and its account is held against the real diff.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{TaskView, brief};
use crate::ops::call::Actor;
use crate::ops::{Call, Operation, document, summaries};
use crate::rules::changes::Change;
use crate::rules::error::{Error, Result};
use crate::rules::records::State;
use crate::rules::tasks::discoveries::Discovery;
use crate::rules::tasks::flow::{self, Target};
use crate::rules::tasks::handoff::{self, Account, Outcome};
use crate::rules::tasks::{self, Status, Task};
use crate::rules::workers::Worker;
use crate::rules::{claims, scope};
use crate::world::shell;

/// Hand work back, with what you changed, tested and found out. This runs the task's `accept`
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Handoff {
    /// A handoff in YAML or JSON; - for standard input
    #[arg(required = true)]
    pub file: Option<PathBuf>,
    /// The handoff itself, instead of a file: {status: done|partial|failed|blocked, scope, changes, tests, discoveries, risks, validation}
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

impl Operation for Handoff {
    const NAME: &'static str = "handoff";
    type Output = HandedOff;

    fn run(self, call: &mut Call) -> Result<HandedOff> {
        let document =
            document::read(call, "handoff", self.file.as_deref(), self.handoff.as_ref())?;
        let mut account = handoff::read(&document)?;
        let speller = crate::world::spelling::Speller::new(&call.project.site, call.project.root());
        for item in account.changes.iter_mut().chain(&mut account.discoveries) {
            // What is no path here stays as it is written, and shows as a difference.
            item.path = item.path.take().map(|written| speller.path(&written).unwrap_or(written));
        }
        let named = self.task.or(account.task.take());
        let task =
            call.read(|state, viewer| task_of(state, viewer.worker.as_ref(), named.as_deref()))?;
        account.task = task.as_ref().map(|task| task.name().to_owned());

        let (project, policy) = (call.project, call.enabled_policy()?);
        summaries::refresh(
            project,
            &policy,
            &summaries::base(project, &policy),
            &[(project.site.tree.clone(), None)],
        )?;
        let is_last_phase = |task: &&Task| policy.phases().last() == Some(&task.phase.as_str());
        if let Some(task) =
            task.as_ref().filter(|_| account.status == Outcome::Done).filter(is_last_phase)
            && let Some(command) = &task.plan.spec.accept
            && let Err(failure) = shell::check(
                command,
                project.root(),
                &[("ACC_TASK", task.name())],
                task.plan.spec.timeout.or(policy.task_timeout),
            )?
        {
            return Err(Error::refused(format!("Task `{}` is not done: `{command}` {failure}", task.name()))
                .hint("Make it pass and hand off again, or hand off with the status `failed` or `partial`."));
        }
        call.write(|state, actor| record(state, actor, account))
    }
}

fn task_of(state: &State, worker: Option<&Worker>, named: Option<&str>) -> Result<Option<Task>> {
    let Some(id) = named else { return brief::own_task(state, worker) };
    let task = tasks::named(state, id)?;
    match task.status == Status::Running
        && (task.worker == worker.map(|worker| worker.id) || state.cause.as_coordinator)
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
) -> Result<HandedOff> {
    // Asked again, since the task may have been moved while its command ran.
    let mut task = account
        .task
        .as_deref()
        .map(|id| task_of(state, Some(worker), Some(id)))
        .transpose()?
        .flatten();
    let reported: Vec<String> =
        account.changes.iter().filter_map(|item| item.path.clone()).collect();
    let mut changed = Vec::new();
    for change in state.owned_by::<Change>(checkout.id)? {
        // A checkout may be shared, and may have served earlier tasks.
        let is_earlier = task
            .as_ref()
            .and_then(|task| task.started_at)
            .is_some_and(|since| change.changed_at < since);
        let is_anothers = claims::against(state, &change.path, Some(checkout.id), Some(worker.id))?
            .iter()
            .any(|held| held.claim.terms.checkout == Some(checkout.id));
        if !(is_earlier || is_anothers) || reported.contains(&change.path) {
            changed.push(change.path);
        }
    }
    let mut handoff = handoff::Handoff {
        number: state.next_id::<handoff::Handoff>()?,
        worker: worker.name.clone(),
        phase: task.as_ref().map(|task| task.phase.clone()),
        at: state.now,
        account,
        ..handoff::Handoff::default()
    };
    handoff.compare(&reported, changed);
    state.put(&handoff)?;
    state.log("handoff", format!("Handoff of {}", handoff.headline()))?;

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
            Outcome::Done => (Target::named(state.policy, task, None)?, None),
            _ => {
                (Target::End(Status::Failed), Some(format!("handed off by {}", handoff.headline())))
            }
        };
        flow::shift(state, task, &target, false, reason)?;
    }
    let task = task.map(|task| TaskView::named(state, task.name())).transpose()?;
    let message = task.as_ref().map_or("The handoff is recorded".to_owned(), TaskView::sentence);
    Ok(HandedOff { differences: handoff.differences(), handoff, task, message })
}
