//! `tasks report`: every handoff in one place, for the coordinator.

use std::collections::BTreeSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Progress;
use crate::ops::{Call, Operation};
use crate::rules::error::Result;
use crate::rules::graph::reach;
use crate::rules::scope;
use crate::rules::tasks::discoveries::{self, Discovery};
use crate::rules::tasks::handoff::{self, Handoff};
use crate::rules::tasks::{self, Status};

/// Show all handoffs, the discoveries that wait, and the dependents that nobody examined
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {}

#[derive(Debug, Default, Serialize)]
pub struct Reported {
    pub progress: Progress,
    pub handoffs: Vec<Handoff>,
    pub discoveries: Vec<Discovery>,
    /// Files that import a changed file, and lie in no handoff's scope and no finished task's.
    pub unexamined: Vec<Unexamined>,
}

#[derive(Debug, Serialize)]
pub struct Unexamined {
    pub path: Arc<str>,
    /// A changed file that it imports.
    pub through: Arc<str>,
}

impl Operation for Report {
    const NAME: &'static str = "tasks_report";
    const USES_GRAPH: bool = true;
    type Output = Reported;

    fn run(self, call: &mut Call) -> Result<Reported> {
        let (mut report, mut examined) = call.read(|state, _| {
            let board = tasks::board(state)?;
            let done = board
                .iter()
                .filter(|standing| standing.status == Status::Done)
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
            let reached = reach::dependents(&call.project.graph(), &changed, 1).0.into_iter();
            let unseen = reached.filter(|found| {
                !scope::ancestors(&found.file).any(|place| examined.contains(place))
            });
            report.unexamined = unseen
                .map(|found| Unexamined { path: found.file, through: found.through })
                .collect();
        }
        Ok(report)
    }
}
