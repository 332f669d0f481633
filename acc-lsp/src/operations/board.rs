//! `agents`: the board, and one worker in detail.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::changes::rules::changes;
use crate::changes::rules::changes::Change;
use crate::claims::call::Call;
use crate::claims::commands::log::EventView;
use crate::claims::operation::Operation;
use crate::claims::rules::workers::Worker;
use crate::claims::rules::{claims, jobs, workers};
use crate::claims::views::{ClaimView, WaitingView, WorkerView};
use crate::common::diagnostics::Range;
use crate::common::error::{Error, Result};
use crate::common::scope;
use crate::common::time::Period;
use crate::project::upkeep::Needs;
use crate::runner::jobs::JobView;
use crate::tasks::commands::{Progress, TaskView};
use crate::tasks::rules::tasks;

/// A worker that holds nothing and runs nothing leaves the board after this long.
const IDLE: Period = Period::seconds(24 * 3600);

/// Show workers, their claims, the queue and the progress of tasks
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BoardCommand {
    /// Keep showing it, as it changes
    #[arg(long)]
    #[serde(skip)]
    pub watch: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Board {
    /// The caller's name, once it is a worker.
    pub you: Option<String>,
    pub workers: Vec<WorkerView>,
    pub claims: Vec<ClaimView>,
    pub queue: Vec<WaitingView>,
    pub progress: Progress,
    /// The tasks that are not finished.
    pub tasks: Vec<TaskView>,
    /// The workers that acc-lsp has started and whose checkouts are still there.
    pub jobs: Vec<JobView>,
    /// Why this is only the last known state, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale: Option<String>,
}

impl Operation for BoardCommand {
    const NAME: &'static str = "agents";
    type Output = Board;

    fn needs(&self, _: &mut Call) -> Result<Needs> {
        Ok(Needs::Claims(vec![scope::ROOT.to_owned()]))
    }

    fn run(self, call: &mut Call) -> Result<Board> {
        call.read(|state, viewer| {
            let (held, present) = (claims::all(state)?, workers::present(state)?);
            let mut needed: BTreeSet<_> = held.iter().map(|held| held.holder.id).collect();
            needed.extend(present.iter().filter_map(|worker| worker.parent));
            let is_active = |worker: &&Worker| {
                state.now < worker.last_seen + IDLE
                    || needed.contains(&worker.id)
                    || worker.is_running(state)
            };
            let active = present.iter().filter(is_active);
            let open = tasks::open(state)?;
            Ok(Board {
                progress: Progress::with_open(state, &open)?,
                tasks: TaskView::all(state, &open)?,
                jobs: jobs::kept(state)?.iter().map(JobView::of).collect(),
                stale: state.stale.clone(),
                you: viewer.worker.as_ref().map(|worker| worker.name.clone()),
                workers: active
                    .map(|worker| WorkerView::of(state, worker))
                    .collect::<Result<_>>()?,
                claims: ClaimView::all(state, &held)?,
                queue: WaitingView::all(state, &claims::waiting(state)?)?,
            })
        })
    }
}

/// Show one worker: its claims, changed files and latest events
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Inspect {
    /// The worker; you if not given
    pub name: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Inspection {
    pub worker: WorkerView,
    pub children: Vec<String>,
    pub claims: Vec<ClaimView>,
    pub queue: Vec<WaitingView>,
    /// What its checkout has changed.
    pub changes: Vec<ChangeView>,
    pub events: Vec<EventView>,
}

#[derive(Debug, Serialize)]
pub struct ChangeView {
    pub path: String,
    pub status: changes::ChangeStatus,
    /// The first and last line of each changed stretch, from 1.
    pub lines: Vec<(u32, u32)>,
    pub unsaved: bool,
}

impl Operation for Inspect {
    const NAME: &'static str = "inspect";
    type Output = Inspection;

    fn needs(&self, _: &mut Call) -> Result<Needs> {
        Ok(Needs::Summaries)
    }

    fn run(self, call: &mut Call) -> Result<Inspection> {
        call.read(|state, viewer| {
            let worker = match (&self.name, &viewer.worker) {
                (Some(name), _) => workers::known(state, name)?,
                (None, Some(worker)) => worker.clone(),
                (None, None) => return Err(Error::usage("Name the worker to inspect")),
            };
            let children = workers::present(state)?
                .into_iter()
                .filter(|other| other.parent == Some(worker.id));
            let line = claims::waiting(state)?;
            let changes = worker.checkout.map(|id| state.owned_by::<Change>(id)).transpose()?;
            let view = |change: Change| {
                let ranges = change.hunks.iter().map(|hunk| Range::of_lines(&hunk.new));
                let lines = ranges.map(|range| (range.start.line, range.end.line)).collect();
                ChangeView {
                    path: change.path,
                    status: change.status,
                    lines,
                    unsaved: change.unsaved_in.is_some(),
                }
            };
            let mut events = EventView::since(state, 0, 1000)?;
            events.retain(|event| event.worker.as_ref() == Some(&worker.name));
            Ok(Inspection {
                children: children.map(|child| child.name).collect(),
                claims: ClaimView::all(state, &claims::held_by(state, worker.id)?)?,
                queue: WaitingView::all(
                    state,
                    line.iter().filter(|waiting| waiting.worker() == worker.id),
                )?,
                changes: changes.unwrap_or_default().into_iter().map(view).collect(),
                events: events.split_off(events.len().saturating_sub(10)),
                worker: WorkerView::of(state, &worker)?,
            })
        })
    }
}
