//! ACC104: a task that has run past its budget.

use std::collections::BTreeMap;

use serde_json::json;

use super::tasks::Task;
use crate::claims::rules::claims;
use crate::claims::rules::claims::Held;
use crate::common::diagnostics::{Code, Diagnostic, Fix, Location};
use crate::common::error::Result;
use crate::common::time::{Period, Time};
use crate::config::config_file::ConfigFile;
use crate::ledger::rules::records::State;

/// One worker's claims for one task.
struct Timed {
    worker: String,
    task: String,
    since: Time,
    budget: Period,
    held: Vec<Held>,
}

fn by_task(state: &State, held: Vec<Held>) -> Result<Vec<Timed>> {
    let mut tasks: BTreeMap<(String, String), Vec<Held>> = BTreeMap::new();
    for held in held {
        if let Some(task) = held.claim.terms.task.clone() {
            tasks.entry((held.holder.name.clone(), task)).or_default().push(held);
        }
    }
    let mut found = Vec::new();
    for ((worker, task), held) in tasks {
        let known = state.get::<Task>(task.to_lowercase())?;
        let budget = known.map_or(state.policy.task_budget(), |known| known.budget(state.policy));
        let since = held.iter().map(|held| held.claim.task_since).min().unwrap_or(state.now);
        found.push(Timed { worker, task, since, budget, held });
    }
    Ok(found)
}

/// When the next task of these claims will run over.
pub fn next(state: &State, held: Vec<Held>) -> Result<Option<Time>> {
    let ends = by_task(state, held)?.into_iter().map(|timed| timed.since + timed.budget);
    Ok(ends.filter(|end| *end >= state.now).min())
}

/// One diagnostic for each scope that the task holds.
pub fn check(file: ConfigFile, state: &State) -> Result<Vec<Diagnostic>> {
    let mut found = Vec::new();
    for Timed { worker, task, since, budget, held } in by_task(state, claims::for_tasks(state)?)? {
        for Held { claim, .. } in held.iter().filter(|_| state.now > since + budget) {
            let scope = claim.scope.to_string();
            let message = format!(
                "Task `{task}` of `{worker}` on `{scope}` has run longer than its {budget}"
            );
            let release = json!({ "scopes": [scope], "as_coordinator": true });
            found.push(
                Diagnostic::new(Code::ACC104, Location::new(&claim.scope.path, None), message)
                    .detail(json!({ "task": task, "worker": worker, "since": since.to_string() }))
                    .related(
                        file.setting(&["multi_agent", "task_timeout"]),
                        "The time that a task may take",
                    )
                    .fix(Fix::run(format!("Release `{scope}` as coordinator"), "release", release)),
            );
        }
    }
    Ok(found)
}
