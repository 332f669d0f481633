//! The end of a job: its stage, its handoff, and where its task goes next.

use crate::rules::error::Result;
use crate::rules::jobs::{self, Job, Stage, Stop};
use crate::rules::records::State;
use crate::rules::tasks::flow::{self, Target};
use crate::rules::tasks::handoff::{Account, Handoff, Item, Outcome};
use crate::rules::tasks::{self, Status, Task};
use crate::rules::{claims, team, text};

/// What was found in a job's place when it ended.
#[derive(Default)]
pub struct Findings {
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
pub fn record(state: &mut State, mut job: Job, end: Option<Stop>, found: Findings) -> Result<Job> {
    let Findings { changed, is_empty, has_strays, committed, output } = found;
    state.cause.worker = Some(job.name.clone());
    let mut task = job.task.as_deref().map(|id| tasks::named(state, id)).transpose()?;
    let all = tasks::handoff::all(state)?;
    let own =
        all.into_iter().rfind(|handoff| handoff.worker == job.name && handoff.at >= job.started_at);
    let is_due = |task: &Task| {
        let role = task.plan.spec.role.as_deref().and_then(|name| state.policy.role(name));
        let next = Target::named(state.policy, task, None);
        (has_strays || !task.plan.scopes.is_empty())
            && role.is_none_or(|(_, role)| !role.read_only)
            && matches!(next, Ok(Target::End(_)))
    };
    let failure = |why: String| (Stage::Failed, Some(why));
    // A worker's own word stands, however its process ended afterwards.
    (job.stage, job.reason) = match (&own, end, job.objection.clone()) {
        (Some(own), ..) if own.account.status != Outcome::Done => {
            failure(format!("it handed off as {:?}", own.account.status).to_lowercase())
        }
        (None, Some(Stop { why, fails }), objection) => {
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

    let is_its = |task: &&mut Task| {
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
