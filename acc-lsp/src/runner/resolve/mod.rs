//! `resolve`: decides a conflict by a strategy. Whichever it is, nobody's files are touched, and
//! the side that gives way is first saved under a recovery ref.

mod discarded;
mod ruling;
mod sides;

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::ruling::Ruling;
use super::integrate::parts;
use super::integrate::parts::Part;
use super::run;
use super::run::Yard;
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

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Resolved {
    /// `resolved`, `undone`, or `open` if git cannot merge or nobody was there to ask.
    pub status: String,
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
        let yard = Yard::open(call.project, call.enabled_policy()?)?;
        if self.undo {
            run::lead(call)?;
            return call.write(|state, _| undo(state, &self.id.trim().to_lowercase()));
        }
        list::forget_ended(yard.project, &yard.policy)?;
        let unknown = || {
            Error::refused(format!("There is no open conflict `{}`", text::shorten(&self.id, 40)))
                .hint("`acc-lsp conflicts` lists them.")
        };
        let conflict = find(&yard, &self.id)?.ok_or_else(unknown)?;
        run::lead(call)?;
        self.decide(&yard, call, &conflict)
    }

    fn is_refusal(resolved: &Resolved) -> bool {
        resolved.status == "open"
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
    Ok(Resolved { status: "undone".into(), id: id.to_owned(), message, ..Resolved::default() })
}

/// Applies `conflict_policy`, unless a side is outside `tasks`: a run decides for its own workers only.
pub fn by_policy(yard: &Yard, call: &mut Call, id: &str, tasks: &[String]) -> Result<()> {
    let Some(conflict) = find(yard, id)? else { return Ok(()) };
    let is_ours = |part: &Option<Part>| {
        part.as_ref().is_none_or(|part| part.job.is_some() && tasks.contains(&part.name))
    };
    if sides::of(yard, &conflict)?.iter().all(is_ours) {
        match Resolve::default().decide(yard, call, &conflict) {
            // The conflict stays open, and the run goes on with its other tasks.
            Err(error) if error.kind == FailureKind::Refused => yard.write(|state| {
                state.log(EventKind::Held, format!("Conflict {id} stays open: {error}"))
            })?,
            decided => drop(decided?),
        }
    }
    Ok(())
}

fn find(yard: &Yard, id: &str) -> Result<Option<ConflictView>> {
    let open = yard.read(|state| list::open(yard.project, state, None, GraphWait::Wait))?;
    Ok(open.into_iter().find(|conflict| conflict.id.eq_ignore_ascii_case(id.trim())))
}

impl Resolve {
    fn decide(&self, yard: &Yard, call: &mut Call, conflict: &ConflictView) -> Result<Resolved> {
        let id = &conflict.id;
        let stays = |strategy, why: &str| Resolved {
            status: "open".into(),
            id: id.clone(),
            strategy: Some(strategy),
            recovery_ref: None,
            message: format!("Conflict {id} stays open: {why}"),
        };
        let Some(strategy) = self.choose(yard, call, conflict) else {
            return Ok(stays(Strategy::AskUser, "nobody has chosen a strategy"));
        };
        let [holder, Some(mut other)] = self.sides(yard, conflict)? else {
            return Ok(stays(strategy, "the side that would give way is out of reach from here"));
        };
        if strategy == Strategy::Sequentialize
            && let Some(away) = yard.read(|state| sides::away(state, conflict))?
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
                None => yard.base()?,
            };
            if let Err(paths) = yard.repo.merge(&first, &other.commit)? {
                return Ok(stays(strategy, &format!("git cannot merge {}", text::list(paths))));
            }
        } else if let Some(job) = other.job.as_ref().filter(|job| job.is_at_work()) {
            let stop = StopReason { why: format!("it gave way in conflict {id}"), fails: false };
            let stopped = yard.halt(std::slice::from_ref(job), &stop)?;
            other = parts::of_job(yard, &stopped[0], false).unwrap_or(other);
        }

        let recovery = jobs::recovery_ref(id, SystemTime::now().into());
        yard.repo.set_ref(&recovery, &other.commit)?;
        let mut kept = format!("What `{}` has saved is kept under {recovery}", other.name);
        let unsaved = discarded::unsaved(yard, side)?;
        if !unsaved.is_empty() {
            kept +=
                &format!("; the unsaved edits to {} are only in the editor", text::list(unsaved));
        }
        let path = side.places.first().map_or(&conflict.path, |place| &place.path).clone();
        let until = match discarded::marks(yard, &other, side, &path)? {
            marks if marks.is_empty() => Until::Changed(yard.repo.tree_of(&other.commit)?),
            marks => Until::Without { path, marks },
        };
        let ruling = Ruling { conflict, strategy, holder, other, until, to };
        let message = call.write(|state, actor| ruling.record(state, actor.worker.id, &kept))?;
        Ok(Resolved {
            status: "resolved".into(),
            id: id.clone(),
            strategy: Some(strategy),
            recovery_ref: Some(recovery),
            message,
        })
    }

    /// `None` if it is a person's to choose, and nobody does.
    fn choose(&self, yard: &Yard, call: &Call, conflict: &ConflictView) -> Option<Strategy> {
        const CHOICES: [Strategy; 4] =
            [Strategy::Sequentialize, Strategy::Reassign, Strategy::Merge, Strategy::Discard];
        match self.strategy.unwrap_or(yard.policy.conflict_policy) {
            Strategy::AskUser => {
                let ask = &call.caller.asker.as_ref()?.0;
                ask(&conflict.message, &CHOICES.map(Strategy::describe)).map(|at| CHOICES[at])
            }
            strategy => Some(strategy),
        }
    }

    /// The one that gives way comes last.
    fn sides(&self, yard: &Yard, conflict: &ConflictView) -> Result<[Option<Part>; 2]> {
        let mut both = sides::of(yard, conflict)?;
        let Some(name) = &self.side else { return Ok(both) };
        let is_named = |part: &Part| {
            let own = [Some(&part.name), part.worker.as_ref(), part.branch.as_ref()];
            own.into_iter().flatten().any(|own| text::same_name(own, name))
        };
        let Some(at) = both.iter().position(|part| part.as_ref().is_some_and(is_named)) else {
            return Err(Error::usage(format!("`{name}` is no side of conflict {}", conflict.id)));
        };
        both.swap(at, 1);
        Ok(both)
    }
}
