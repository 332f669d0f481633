//! `integrate`: work reaches the base only merged, checked and validated.

mod advance;
mod attempt;
mod inspect;
mod outcome;
pub mod parts;
mod trial;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::attempt::Attempt;
pub use self::parts::waiting;
pub use self::trial::INTEGRATING;
use super::run::{self, Yard};
use super::{Call, Caller, Operation};
use crate::rules::error::{Error, Result};
use crate::rules::resolutions::Advance;
use crate::world::process;

/// How often it starts again because someone has committed to the base meanwhile.
const MAX_TRIES: usize = 3;

/// Merge work, check and validate the result, and only then advance the base branch
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Integrate {
    /// Tasks, workers or branches; if none, all work that started workers have finished
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Show what would happen. No command runs and no branch moves
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Integrated {
    /// `integrated`, `partial`, `blocked`, `nothing` or `dry_run`.
    pub status: &'static str,
    pub base: String,
    /// The base's commit before, and after.
    pub before: String,
    pub after: String,
    pub merged: Vec<String>,
    pub held: Vec<Held>,
    pub commands: Vec<String>,
    pub affected_tests: Vec<String>,
    /// Contracts and memory files whose code has changed while they have not.
    pub review: Vec<String>,
    pub warnings: Vec<String>,
    pub message: String,
}

/// Work that stays where it is.
#[derive(Clone, Debug, Serialize)]
pub struct Held {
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
        let yard = Yard::open(call.project, call.enabled_policy()?)?;
        if !self.dry_run {
            run::lead(call)?;
            yard.reap()?;
        }
        let mut result = integrate(&yard, &call.caller, &self.names, self.dry_run)?;
        if self.names.is_empty() && result.merged.is_empty() && result.held.is_empty() {
            result.message += " from `run` or `agents spawn`. Name any other worker or branch.";
        }
        if !self.dry_run {
            yard.clear()?;
        }
        Ok(result)
    }

    fn is_refusal(result: &Integrated) -> bool {
        !result.held.is_empty()
    }
}

pub fn integrate(
    yard: &Yard,
    caller: &Caller,
    names: &[String],
    is_dry: bool,
) -> Result<Integrated> {
    let _one_at_a_time = yard.repo.lock("integrate")?;
    let mut warnings = Vec::new();
    if !is_dry && yard.read(|state| state.get::<Advance>(&process::current().host))?.is_some() {
        warnings.push(match yard.finish_advance()? {
            None => "An earlier move of the base was cut short, and is now finished".to_owned(),
            Some(_) => "An earlier move of the base was cut short and cannot be finished; \
            some of its files may show as uncommitted changes"
                .to_owned(),
        });
    }
    let parts = parts::gather(yard, names, !is_dry)?;
    for _ in 0..MAX_TRIES {
        let (base, before) = yard.repo.base(yard.policy.base.as_deref())?;
        let (after, warnings) = (before.clone(), warnings.clone());
        let result = Integrated { base, before, after, warnings, ..Integrated::default() };
        let mut attempt = Attempt::new(yard, &parts, is_dry, result);
        if attempt.go(caller)? {
            return attempt.conclude(&parts);
        }
    }
    Err(Error::refused(
        "The base kept moving while the work was validated, and is as others left it",
    )
    .hint("Integrate again."))
}
