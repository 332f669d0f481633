//! The end of a job: its stage, its handoff, and where its task goes next.

use crate::claims::rules::jobs::{Job, Stage, StopReason};
use crate::claims::rules::{claims, jobs, team};
use crate::common::error::Result;
use crate::common::text;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::flow::TaskTarget;
use crate::tasks::rules::tasks::handoff::{Account, Handoff, HandoffItem, HandoffStatus};
use crate::tasks::rules::tasks::{Task, TaskStatus, flow};

/// What was found in a job's workspace when it ended.
#[derive(Default)]
pub struct JobFindings {
    /// The files of its work.
    pub changed: Vec<String>,
    /// Whether no phase of its task has changed a file or written an artifact.
    pub is_empty: bool,
    /// Whether it has made files outside its scopes that git does not ignore.
    pub has_strays: bool,
    /// What it has put on the base itself, as a clause.
    pub committed: Option<String>,
    /// The last lines that it printed.
    pub output: String,
}

/// `end` is `None` if it ended well.
pub fn record(
    state: &mut State,
    mut job: Job,
    end: Option<StopReason>,
    found: JobFindings,
) -> Result<Job> {
    let JobFindings { changed, is_empty, has_strays, committed, output } = found;
    state.cause.worker = Some(job.name.clone());
    let mut task = job.task.as_deref().map(|id| tasks::named(state, id)).transpose()?;
    let all = tasks::handoff::all(state)?;
    let own =
        all.into_iter().rfind(|handoff| handoff.worker == job.name && handoff.at >= job.started_at);
    let is_due = |task: &Task| {
        let role = task.plan.spec.role.as_deref().and_then(|name| state.policy.role(name));
        let next = TaskTarget::named(state.policy, task, None);
        (has_strays || !task.plan.scopes.is_empty())
            && role.is_none_or(|(_, role)| !role.read_only)
            && matches!(next, Ok(TaskTarget::End(_)))
    };
    let failure = |why: String| (Stage::Failed, Some(why));
    // A worker's own word stands, however its process ended afterwards.
    (job.stage, job.reason) = match (&own, end, job.objection.clone()) {
        (Some(own), ..) if own.account.status != HandoffStatus::Done => {
            failure(format!("it handed off as {:?}", own.account.status).to_lowercase())
        }
        (None, Some(StopReason { why, fails }), objection) => {
            let why = objection.map_or(why.clone(), |objection| format!("{why}, and {objection}"));
            (if fails { Stage::Failed } else { Stage::Interrupted }, Some(why))
        }
        (_, _, Some(objection)) => failure(objection),
        (None, ..) if is_empty && task.as_ref().is_some_and(is_due) => {
            let place = if job.kept.is_empty() { "" } else { " that can land," };
            let why = format!("it changed nothing{place} and handed nothing off:\n{output}");
            failure(why.trim_end().trim_end_matches(':').to_owned())
        }
        _ if job.work.is_none() => failure("it left nothing to collect".into()),
        _ => (Stage::Finished, None),
    };

    job.reason =
        job.reason.map(|why| committed.map_or(why.clone(), |it| format!("{it}, and {why}")));

    let reason = job.reason.as_ref().map(|reason| team::shareable(state, reason));
    let has_handed_off = own.is_some();
    let mut handoff = match own {
        Some(own) => own,
        None => {
            let status = if job.stage == Stage::Finished {
                HandoffStatus::Done
            } else {
                HandoffStatus::Failed
            };
            let changes = changed
                .iter()
                .map(|path| HandoffItem { path: Some(path.clone()), text: String::new() })
                .collect();
            let account = Account {
                task: job.task.clone(),
                status,
                summary: reason.clone(),
                changes,
                ..Account::default()
            };
            let (number, phase) =
                (state.next_id::<Handoff>()?, task.as_ref().map(|task| task.phase.clone()));
            Handoff {
                number,
                worker: job.name.clone(),
                phase,
                at: state.now,
                account,
                derived: true,
                ..Handoff::default()
            }
        }
    };
    let reported: Vec<String> =
        handoff.account.changes.iter().filter_map(|item| item.path.clone()).collect();
    handoff.compare(&reported, changed);
    job.tokens = handoff.account.tokens.unwrap_or(job.tokens);
    if has_handed_off || (job.stage != Stage::Interrupted && job.ground.is_some()) {
        state.put(&handoff)?;
    }

    let is_its = |task: &&mut Task| {
        task.worker == Some(job.worker)
            && (task.status == TaskStatus::Running
                || (has_handed_off && job.stage == Stage::Failed))
    };
    if let Some(task) = task.as_mut().filter(is_its) {
        let target = match job.stage {
            Stage::Finished => TaskTarget::named(state.policy, task, None)?,
            Stage::Interrupted => TaskTarget::Retry,
            _ => TaskTarget::End(TaskStatus::Failed),
        };
        flow::shift(state, task, &target, false, reason.clone())?;
    }
    // This job started from its task's earlier phases, so their work is in its own.
    for earlier in jobs::kept(state)?.iter().filter(|it| {
        job.stage == Stage::Finished
            && it.stage == Stage::Finished
            && it.task.is_some()
            && it.task == job.task
    }) {
        state.put(&Job {
            stage: Stage::SetAside,
            reason: Some("a later phase has its work".into()),
            ..earlier.clone()
        })?;
    }
    claims::release_all(state, &state.linked(job.worker)?)?;
    state.put(&job)?;
    let (how, files) = (
        reason.map(|why| format!(": {why}")).unwrap_or_default(),
        text::count(handoff.changed.len(), "file"),
    );
    let verb = match job.stage {
        Stage::Finished => "finished",
        Stage::Failed => "failed",
        _ => "was stopped",
    };
    state.log(EventKind::JobEnded, format!("`{}` {verb}, with {files} changed{how}", job.name))?;
    Ok(job)
}
