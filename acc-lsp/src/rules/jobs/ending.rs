//! The end of a job: its stage, its handoff, and where its task goes next.

use crate::rules::error::Result;
use crate::rules::jobs::{self, Job, Stage, Stop};
use crate::rules::records::State;
use crate::rules::tasks::flow::{self, Target};
use crate::rules::tasks::handoff::{Account, Handoff, Item, Outcome};
use crate::rules::tasks::{self, Status};
use crate::rules::{claims, team, text};

/// `end` is `None` if it ended well, and `changed` lists the files of its work.
pub fn record(
    state: &mut State,
    mut job: Job,
    end: Option<Stop>,
    changed: Vec<String>,
) -> Result<Job> {
    state.cause.worker = Some(job.name.clone());
    let mut task = job.task.as_deref().map(|id| tasks::named(state, id)).transpose()?;
    let all = tasks::handoff::all(state)?;
    let own =
        all.into_iter().rfind(|handoff| handoff.worker == job.name && handoff.at >= job.started_at);
    // A worker's own word stands, however its process ended afterwards.
    (job.stage, job.reason) = match (&own, end) {
        (Some(own), _) if own.account.status != Outcome::Done => (
            Stage::Failed,
            Some(format!("it handed off as {:?}", own.account.status).to_lowercase()),
        ),
        (Some(_), _) | (_, None) if job.work.is_some() => (Stage::Finished, None),
        (_, Some(Stop { why, fails })) => {
            (if fails { Stage::Failed } else { Stage::Interrupted }, Some(why))
        }
        (_, None) => (Stage::Failed, Some("it left nothing to collect".into())),
    };

    let reason = job.reason.as_ref().map(|reason| team::shareable(state, reason));
    let has_handed_off = own.is_some();
    let mut handoff = match own {
        Some(own) => own,
        None => {
            let status = if job.stage == Stage::Finished { Outcome::Done } else { Outcome::Failed };
            let changes = changed
                .iter()
                .map(|path| Item { path: Some(path.clone()), text: String::new() })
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

    let is_its = |task: &&mut tasks::Task| {
        task.worker == Some(job.worker)
            && (task.status == Status::Running || (has_handed_off && job.stage == Stage::Failed))
    };
    if let Some(task) = task.as_mut().filter(is_its) {
        let target = match job.stage {
            Stage::Finished => Target::named(state.policy, task, None)?,
            Stage::Interrupted => Target::Retry,
            _ => Target::End(Status::Failed),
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
    state.log("job_ended", format!("`{}` {verb}, with {files} changed{how}", job.name))?;
    Ok(job)
}
