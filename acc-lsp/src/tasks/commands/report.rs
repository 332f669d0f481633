//! `tasks report`: every handoff in one place, for the coordinator.

use std::collections::BTreeSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Progress;
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::error::Result;
use crate::common::scope;
use crate::graph::indexer;
use crate::graph::rules::graph::reach;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::discoveries::Discovery;
use crate::tasks::rules::tasks::handoff::Handoff;
use crate::tasks::rules::tasks::{TaskStatus, discoveries, handoff};

/// Show all handoffs, the discoveries that wait, and the dependents that nobody examined
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportCommand {}

#[derive(Debug, Default, Serialize)]
pub struct Reported {
    pub progress: Progress,
    pub handoffs: Vec<Handoff>,
    pub discoveries: Vec<Discovery>,
    /// Files that import a changed file, and lie in no handoff's scope and no finished task's.
    pub unexamined: Vec<UnreviewedCode>,
}

#[derive(Debug, Serialize)]
pub struct UnreviewedCode {
    pub path: Arc<str>,
    /// A changed file that it imports.
    pub through: Arc<str>,
}

impl Operation for ReportCommand {
    const NAME: &'static str = "tasks_report";
    const USES_GRAPH: bool = true;
    type Output = Reported;

    fn run(self, call: &mut Call) -> Result<Reported> {
        let (mut report, mut examined) = call.read(|state, _| {
            let board = tasks::board(state)?;
            let done = board
                .iter()
                .filter(|standing| standing.status == TaskStatus::Done)
                .map(|standing| &standing.task.plan);
            let examined: BTreeSet<String> = done
                .flat_map(|plan| plan.scopes.iter().chain(&plan.reads))
                .map(|scope| scope.path.clone())
                .collect();
            let (progress, handoffs) = (Progress::of(state)?, handoff::all(state)?);
            Ok((
                Reported {
                    progress,
                    handoffs,
                    discoveries: discoveries::pending(state)?,
                    unexamined: Vec::new(),
                },
                examined,
            ))
        })?;
        let scopes = report.handoffs.iter().flat_map(|handoff| &handoff.account.scope);
        examined.extend(
            scopes.filter_map(|written| scope::join(scope::ROOT, written.trim_matches('`'))),
        );
        let changed: Vec<Arc<str>> = report
            .handoffs
            .iter()
            .flat_map(|handoff| &handoff.changed)
            .map(|path| path.as_str().into())
            .collect();
        if !changed.is_empty() {
            let reached =
                reach::dependents(&indexer::graph(call.project), &changed, 1).0.into_iter();
            let unseen = reached.filter(|found| {
                !scope::ancestors(&found.file).any(|place| examined.contains(place))
            });
            report.unexamined = unseen
                .map(|found| UnreviewedCode { path: found.file, through: found.through })
                .collect();
        }
        Ok(report)
    }
}
