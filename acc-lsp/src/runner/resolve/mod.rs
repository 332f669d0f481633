//! `resolve`: decides a conflict by a strategy. Whichever it is, nobody's files are touched, and
//! the side that gives way is first saved under a recovery ref.

mod discarded;
mod resolution;
mod sides;

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::jobs;
use crate::claims::rules::jobs::StopReason;
use crate::common::error::{Error, FailureKind, Result};
use crate::common::text;
use crate::config::Strategy;
use crate::conflicts::commands::list;
use crate::conflicts::commands::list::ConflictView;
use crate::conflicts::forecasts::GraphWait;
use crate::conflicts::rules::decisions;
use crate::conflicts::rules::decisions::Until;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;
use crate::project::upkeep::Needs;
use crate::runner::context::RunnerContext;
use crate::runner::coordinator;
use crate::runner::integrate::candidates;
use crate::runner::integrate::candidates::Candidate;
use crate::runner::jobs::manager::JobManager;
use crate::runner::resolve::resolution::Resolution;

/// Decide a conflict, or undo that
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolve {
    /// The conflict, as `conflicts` lists it
    pub id: String,
    /// What to do [default: multi_agent.conflict_policy]
    #[arg(long)]
    pub strategy: Option<Strategy>,
    /// The worker or branch that gives way [default: not the holder]
    #[arg(long, value_name = "NAME")]
    pub side: Option<String>,
    /// For reassign: the worker that gets the task [default: the holder]
    #[arg(long, value_name = "NAME")]
    pub to: Option<String>,
    /// Withdraw the decision. Tasks and claims stay where it has moved them
    #[arg(long, conflicts_with_all = ["strategy", "side", "to"])]
    #[serde(default)]
    pub undo: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResolveStatus {
    #[default]
    /// Git cannot merge the sides, or nobody was there to ask.
    Open,
    Resolved,
    Undone,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Resolved {
    pub status: ResolveStatus,
    pub id: String,
    pub strategy: Option<Strategy>,
    /// Where the work of the side that gave way is kept.
    pub recovery_ref: Option<String>,
    pub message: String,
}

impl Operation for Resolve {
    const NAME: &'static str = "resolve";
    type Output = Resolved;

    fn needs(&self, _: &mut Call) -> Result<Needs> {
        Ok(Needs::summaries_if(!self.undo))
    }

    fn run(self, call: &mut Call) -> Result<Resolved> {
        let context = &RunnerContext::open(call.project, call.enabled_policy()?)?;
        if self.undo {
            coordinator::require_coordinator(call)?;
            return call.write(|state, _| undo(state, &self.id.trim().to_lowercase()));
        }
        list::forget_ended(context.project, &context.policy)?;
        let unknown = || {
            Error::refused(format!("There is no open conflict `{}`", text::shorten(&self.id, 40)))
                .hint("`acc-lsp conflicts` lists them.")
        };
        let conflict = find(context, &self.id)?.ok_or_else(unknown)?;
        coordinator::require_coordinator(call)?;
        self.decide(context, call, &conflict)
    }

    fn is_refusal(resolved: &Resolved) -> bool {
        resolved.status == ResolveStatus::Open
    }
}

fn undo(state: &mut State, id: &str) -> Result<Resolved> {
    if !decisions::undo(state, id)? {
        return Err(Error::refused(format!("There is no decision on `{}`", text::shorten(id, 40))));
    }
    let message = format!(
        "The decision on conflict {id} is undone, and holds nothing back. Tasks and claims stay as they are"
    );
    state.log(EventKind::Resolved, message.clone())?;
    Ok(Resolved {
        status: ResolveStatus::Undone,
        id: id.to_owned(),
        message,
        ..Resolved::default()
    })
}

/// Applies `conflict_policy`, unless a side is outside `tasks`: a run decides for its own workers only.
pub fn by_policy(
    context: &RunnerContext,
    call: &mut Call,
    id: &str,
    tasks: &[String],
) -> Result<()> {
    let Some(conflict) = find(context, id)? else { return Ok(()) };
    let is_ours = |candidate: &Option<Candidate>| {
        candidate
            .as_ref()
            .is_none_or(|candidate| candidate.job.is_some() && tasks.contains(&candidate.name))
    };
    if sides::of(context, &conflict)?.iter().all(is_ours) {
        match Resolve::default().decide(context, call, &conflict) {
            // The conflict stays open, and the run goes on with its other tasks.
            Err(error) if error.kind == FailureKind::Refused => context.write(|state| {
                state.log(EventKind::Held, format!("Conflict {id} stays open: {error}"))
            })?,
            decided => drop(decided?),
        }
    }
    Ok(())
}

fn find(context: &RunnerContext, id: &str) -> Result<Option<ConflictView>> {
    let open = context.read(|state| list::open(context.project, state, None, GraphWait::Wait))?;
    Ok(open.into_iter().find(|conflict| conflict.id.eq_ignore_ascii_case(id.trim())))
}

impl Resolve {
    fn decide(
        &self,
        context: &RunnerContext,
        call: &mut Call,
        conflict: &ConflictView,
    ) -> Result<Resolved> {
        let id = &conflict.id;
        let stays = |strategy, why: &str| Resolved {
            status: ResolveStatus::Open,
            id: id.clone(),
            strategy: Some(strategy),
            recovery_ref: None,
            message: format!("Conflict {id} stays open: {why}"),
        };
        let Some(strategy) = self.choose(context, call, conflict) else {
            return Ok(stays(Strategy::AskUser, "nobody has chosen a strategy"));
        };
        let [holder, Some(mut other)] = self.sides(context, conflict)? else {
            return Ok(stays(strategy, "the side that would give way is out of reach from here"));
        };
        if strategy == Strategy::Sequentialize
            && let Some(away) = context.read(|state| sides::away(state, conflict))?
        {
            let why = format!("it ends when the work in {} has reached the base", away.label());
            return Ok(stays(strategy, &why));
        }
        let holders_name = holder.as_ref().and_then(|holder| holder.worker.as_ref());
        let at = conflict.sides.iter().rposition(|side| other.is_side(side)).unwrap_or(1);
        let (side, first) = (&conflict.sides[at], &conflict.sides[1 - at]);
        let to = self.to.as_ref().or(holders_name).or(first.worker.as_ref());
        let to = to.map(|name| text::name("worker's name", name)).transpose()?;
        let is_the_same = |to: &String| other.worker.iter().any(|own| text::same_name(own, to));
        if strategy == Strategy::Reassign && to.as_ref().map_or(other.task.is_none(), is_the_same) {
            return Err(Error::refused(format!(
                "Nobody else is known to take over from `{}`",
                other.name
            ))
            .hint("Name another worker with --to."));
        }

        if strategy == Strategy::Merge {
            let first = match &holder {
                Some(holder) => holder.commit.clone(),
                None => context.base()?,
            };
            if let Err(paths) = context.repo.merge(&first, &other.commit)? {
                return Ok(stays(strategy, &format!("git cannot merge {}", text::list(paths))));
            }
        } else if let Some(job) = other.job.as_ref().filter(|job| job.is_at_work()) {
            let stop = StopReason { why: format!("it gave way in conflict {id}"), fails: false };
            let stopped = JobManager::new(context).stop(std::slice::from_ref(job), &stop)?;
            other = candidates::of_job(context, &stopped[0], false).unwrap_or(other);
        }

        let recovery = jobs::recovery_ref(id, SystemTime::now().into());
        context.repo.set_ref(&recovery, &other.commit)?;
        let mut kept = format!("What `{}` has saved is kept under {recovery}", other.name);
        let unsaved = discarded::unsaved(context, side)?;
        if !unsaved.is_empty() {
            kept +=
                &format!("; the unsaved edits to {} are only in the editor", text::list(unsaved));
        }
        let path = side.places.first().map_or(&conflict.path, |place| &place.path).clone();
        let until = match discarded::marks(context, &other, side, &path)? {
            marks if marks.is_empty() => Until::Changed(context.repo.tree_of(&other.commit)?),
            marks => Until::Without { path, marks },
        };
        let resolution = Resolution { conflict, strategy, holder, other, until, to };
        let message =
            call.write(|state, actor| resolution.record(state, actor.worker.id, &kept))?;
        Ok(Resolved {
            status: ResolveStatus::Resolved,
            id: id.clone(),
            strategy: Some(strategy),
            recovery_ref: Some(recovery),
            message,
        })
    }

    /// Returns the strategy to apply, unless it is a person's to choose and nobody does.
    fn choose(
        &self,
        context: &RunnerContext,
        call: &Call,
        conflict: &ConflictView,
    ) -> Option<Strategy> {
        const CHOICES: [Strategy; 4] =
            [Strategy::Sequentialize, Strategy::Reassign, Strategy::Merge, Strategy::Discard];
        match self.strategy.unwrap_or(context.policy.conflict_policy) {
            Strategy::AskUser => {
                let ask = &call.caller.asker.as_ref()?.0;
                ask(&conflict.message, &CHOICES.map(Strategy::describe)).map(|at| CHOICES[at])
            }
            strategy => Some(strategy),
        }
    }

    /// Returns both sides, with the one that gives way last.
    fn sides(
        &self,
        context: &RunnerContext,
        conflict: &ConflictView,
    ) -> Result<[Option<Candidate>; 2]> {
        let mut both = sides::of(context, conflict)?;
        let Some(name) = &self.side else { return Ok(both) };
        let is_named = |candidate: &Candidate| {
            let own = [Some(&candidate.name), candidate.worker.as_ref(), candidate.branch.as_ref()];
            own.into_iter().flatten().any(|own| text::same_name(own, name))
        };
        let Some(at) = both.iter().position(|candidate| candidate.as_ref().is_some_and(is_named))
        else {
            return Err(Error::usage(format!("`{name}` is no side of conflict {}", conflict.id)));
        };
        both.swap(at, 1);
        Ok(both)
    }
}
