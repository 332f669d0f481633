//! `integrate`: work reaches the base only merged, checked and validated.

mod attempt;
pub mod base;
pub mod candidates;
mod checkout;
pub mod commit_files;
mod inspect;
mod names;
mod outcome;
mod validation;

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::candidates::waiting;
pub use self::names::WORKER;
use crate::changes::rules::unexamined::Unexamined;
use crate::claims::call::Call;
use crate::claims::caller::Caller;
use crate::claims::operation::Operation;
use crate::claims::rules::jobs::Job;
use crate::common::error::{Error, Result};
use crate::common::time::Time;
use crate::runner::context::RunnerContext;
use crate::runner::coordinator;
use crate::runner::integrate::attempt::Attempt;
use crate::runner::jobs::kept;
use crate::runner::jobs::kept::Kept;
use crate::runner::jobs::manager::JobManager;

/// How often it starts again because someone has committed to the base meanwhile.
const MAX_TRIES: usize = 3;

/// Merge work, check and validate the result, and only then advance the base branch
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Integrate {
    /// Tasks, workers or branches; worker:NAME where a branch has the same name. If none, all work that started workers have finished
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Show what would happen. No command runs and no branch moves
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum IntegrationStatus {
    #[default]
    Nothing,
    Integrated,
    Partial,
    Blocked,
    DryRun,
}

#[derive(Debug, Default, Serialize)]
pub struct Integrated {
    pub status: IntegrationStatus,
    pub base: String,
    /// The base's commit before, and after.
    pub before: String,
    pub after: String,
    pub merged: Vec<String>,
    /// What each of those brings.
    pub work: Vec<MergedWork>,
    pub held: Vec<HeldWork>,
    pub kept: Vec<Kept>,
    /// The checkouts that may have conflicts with this work which nobody has seen.
    pub unexamined: Vec<Unexamined>,
    pub commands: Vec<String>,
    pub affected_tests: Vec<String>,
    /// Contracts and memory files whose code has changed while they have not.
    pub review: Vec<String>,
    pub warnings: Vec<String>,
    pub message: String,
    /// The jobs whose work was tried.
    #[serde(skip)]
    jobs: Vec<Job>,
}

#[derive(Debug, Serialize)]
pub struct MergedWork {
    pub name: String,
    /// The subjects of its commits, oldest first.
    pub commits: Vec<String>,
    /// The files that it changes, from the top of the repository.
    pub files: Vec<String>,
}

/// Work that stays where it is.
#[derive(Clone, Debug, Serialize)]
pub struct HeldWork {
    pub name: String,
    pub task: Option<String>,
    pub reason: String,
    /// The ids of the open conflicts that hold it.
    pub conflicts: Vec<String>,
    /// Whether it failed a test, by itself or together with others that pass alone.
    pub blamed: bool,
}

impl Operation for Integrate {
    const NAME: &'static str = "integrate";
    type Output = Integrated;

    fn run(self, call: &mut Call) -> Result<Integrated> {
        let context = &RunnerContext::open(call.project, call.enabled_policy()?)?;
        if !self.dry_run {
            coordinator::require_coordinator(call)?;
            JobManager::new(context).recover_orphans()?;
        }
        let (caller, names, is_dry) = (&call.caller, &self.names, self.dry_run);
        let mut result =
            integrate(context, &IntegrationRequest { caller, names, is_dry, deadline: None })?;
        if self.names.is_empty() && result.merged.is_empty() && result.held.is_empty() {
            result.message += " from `run` or `agents spawn`. Name any other worker or branch.";
        }
        result.kept = match self.dry_run {
            true => result.jobs.iter().flat_map(|job| Kept::of(job, None)).collect(),
            false => kept::kept(
                context,
                result.jobs.iter().chain(&base::clear(context)?).map(|job| job.number),
            )?,
        };
        Ok(result)
    }

    fn is_refusal(result: &Integrated) -> bool {
        !result.held.is_empty()
    }
}

pub struct IntegrationRequest<'a> {
    pub caller: &'a Caller,
    pub names: &'a [String],
    pub is_dry: bool,
    /// No command runs past this time.
    pub deadline: Option<Time>,
}

impl IntegrationRequest<'_> {
    /// Fails once commands may no longer run.
    fn go_on(&self) -> Result<()> {
        let is_late = self.deadline.is_some_and(|end| Time::from(SystemTime::now()) > end);
        match (self.caller.is_cancelled(), is_late) {
            (true, _) => Err(Error::refused("Interrupted; the base has not moved")),
            (_, true) => {
                Err(Error::refused("the run's deadline passed before its work was tested"))
            }
            _ => Ok(()),
        }
    }
}

pub fn integrate(context: &RunnerContext, request: &IntegrationRequest) -> Result<Integrated> {
    let _one_at_a_time = context.repo.lock("integrate")?;
    let mut warnings = Vec::new();
    if !request.is_dry && context.repo.undo_killed_move()? {
        warnings.push("An earlier move of the base was cut short, and is now undone".to_owned());
    }
    let candidates = names::gather(context, request.names, !request.is_dry)?;
    warnings.extend(candidates.iter().filter_map(|candidate| candidate.warning.clone()));
    for _ in 0..MAX_TRIES {
        let (base, before) = context.repo.base(context.policy.base.as_deref())?;
        let (after, warnings) = (before.clone(), warnings.clone());
        let result = Integrated { base, before, after, warnings, ..Integrated::default() };
        let mut attempt = Attempt::new(context, request, &candidates, result);
        if attempt.go()? {
            return attempt.finish(&candidates);
        }
    }
    Err(Error::refused(
        "The base kept moving while the work was validated, and is as others left it",
    )
    .hint("Integrate again."))
}
