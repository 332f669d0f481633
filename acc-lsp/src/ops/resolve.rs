//! `resolve`: decides a conflict by a strategy. Whichever it is, nobody's files are touched, and
//! the side that gives way is first saved under a recovery ref.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::conflicts::{self, ConflictView, SideView};
use super::forecast::Patience;
use super::integrate::parts::{self, Part};
use super::run::{self, Yard};
use super::{Call, Operation};
use crate::rules::checkouts::Checkout;
use crate::rules::claims::{self, OnConflict, Request, Terms};
use crate::rules::config::Strategy;
use crate::rules::diagnostics::Code;
use crate::rules::error::{Error, Kind, Result};
use crate::rules::jobs::{self, Job, Stage, Stop};
use crate::rules::notices::{self, NoticeKind};
use crate::rules::records::{Filter, State};
use crate::rules::resolutions::{Clash, Decided, Hold, Until};
use crate::rules::tasks::flow::{self, Target};
use crate::rules::tasks::{self, Status};
use crate::rules::time::Time;
use crate::rules::trespass::{self, Trespass};
use crate::rules::{text, workers};

/// Decide an open conflict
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
}

#[derive(Debug, Default, Serialize)]
pub struct Resolved {
    /// `resolved`, or `open` if git cannot merge or nobody was there to ask.
    pub status: &'static str,
    pub id: String,
    pub strategy: Option<Strategy>,
    /// Where the work of the side that gave way is kept.
    pub recovery_ref: Option<String>,
    pub message: String,
}

impl Operation for Resolve {
    const NAME: &'static str = "resolve";
    type Output = Resolved;

    fn run(self, call: &mut Call) -> Result<Resolved> {
        let yard = Yard::open(call.project, call.enabled_policy()?)?;
        call.survey()?;
        conflicts::forget_ended(yard.project, &yard.policy)?;
        let unknown = || {
            Error::refused(format!("There is no open conflict `{}`", text::shorten(&self.id, 40)))
                .hint("`acc-lsp conflicts` lists them.")
        };
        let conflict = find(&yard, &self.id)?.ok_or_else(unknown)?;
        run::lead(call)?;
        self.decide(&yard, call, &conflict)
    }

    fn is_refusal(resolved: &Resolved) -> bool {
        resolved.status != "resolved"
    }
}

/// Applies `conflict_policy`, unless a side is outside `tasks`: a run decides for its own workers only.
pub fn by_policy(yard: &Yard, call: &mut Call, id: &str, tasks: &[String]) -> Result<()> {
    let Some(conflict) = find(yard, id)? else { return Ok(()) };
    let is_ours = |part: &Option<Part>| {
        part.as_ref().is_none_or(|part| part.job.is_some() && tasks.contains(&part.name))
    };
    if sides(yard, &conflict)?.iter().all(is_ours) {
        match Resolve::default().decide(yard, call, &conflict) {
            // The conflict stays open, and the run goes on with its other tasks.
            Err(error) if error.kind == Kind::Refused => {
                yard.write(|state| state.log("held", format!("Conflict {id} stays open: {error}")))?
            }
            decided => drop(decided?),
        }
    }
    Ok(())
}

fn find(yard: &Yard, id: &str) -> Result<Option<ConflictView>> {
    let open = yard.read(|state| conflicts::open(yard.project, state, None, Patience::Wait))?;
    Ok(open.into_iter().find(|conflict| conflict.id.eq_ignore_ascii_case(id.trim())))
}

/// The holder's work and the other's. `None` stands for the base, or for a holder with no checkout.
fn sides(yard: &Yard, conflict: &ConflictView) -> Result<[Option<Part>; 2]> {
    let (kept, trees) = (yard.jobs()?, yard.project.site.trees());
    let part = |side: &SideView| -> Result<Option<Part>> {
        let is_its = |job: &&Job| {
            !job.is_over()
                && if job.place.mode.is_shared() {
                    side.worker.as_ref() == Some(&job.name)
                } else {
                    side.checkout.as_ref() == Some(&job.place.root)
                }
        };
        if let Some(job) = kept.iter().rfind(is_its) {
            return parts::of_job(yard, job, false).map(Some);
        }
        let (checkout, worker) = yard.read(|state| {
            let checkout = state
                .find::<Checkout>(Filter::All)?
                .into_iter()
                .find(|it| Some(&it.root) == side.checkout.as_ref());
            Ok((
                checkout,
                side.worker
                    .as_deref()
                    .map(|name| workers::named(state, name))
                    .transpose()?
                    .flatten(),
            ))
        })?;
        match (checkout, &side.branch) {
            (Some(checkout), _) if checkout.machine.is_some() => Ok(None),
            (Some(checkout), _) => parts::of_checkout(yard, &checkout, worker.as_ref()).map(Some),
            (None, Some(branch)) if !side.places.is_empty() => {
                parts::of_stranger(yard, &trees, branch).map(Some)
            }
            _ => Ok(None),
        }
    };
    let mut both = [part(&conflict.sides[0])?, part(&conflict.sides[1])?];
    // Of two that collide, the holder is whoever has the place by its task or a claim.
    let mut ranks = Vec::new();
    for (part, side) in both.iter().zip(&conflict.sides).filter(|_| conflict.code == Code::ACC106) {
        let task = part.as_ref().and_then(|part| part.task.as_ref());
        let held = yard.read(|state| claims::covering(state, &conflict.path))?;
        let holds = task
            .is_some_and(|task| task.plan.scopes.iter().any(|scope| scope.covers(&conflict.path)))
            || held.iter().any(|held| {
                !held.claim.terms.automatic && side.worker.as_ref() == Some(&held.holder.name)
            });
        ranks.push((part.is_some(), !holds, task.map_or(0, |task| task.order)));
    }
    if !ranks.is_sorted() {
        both.reverse();
    }
    Ok(both)
}

impl Resolve {
    fn decide(&self, yard: &Yard, call: &mut Call, conflict: &ConflictView) -> Result<Resolved> {
        let stays = |strategy, why: String| Resolved {
            status: "open",
            id: conflict.id.clone(),
            strategy: Some(strategy),
            recovery_ref: None,
            message: format!("Conflict {} stays open: {why}", conflict.id),
        };
        let strategy = match self.strategy.unwrap_or(yard.policy.conflict_policy) {
            Strategy::AskUser => {
                const CHOICES: [Strategy; 4] = [
                    Strategy::Sequentialize,
                    Strategy::Reassign,
                    Strategy::Merge,
                    Strategy::Discard,
                ];
                let answer = call.caller.asker.as_ref().and_then(|asker| {
                    (asker.0)(&conflict.message, &CHOICES.map(Strategy::describe))
                });
                let Some(at) = answer else {
                    return Ok(stays(Strategy::AskUser, "nobody has chosen a strategy".into()));
                };
                CHOICES[at]
            }
            strategy => strategy,
        };
        let mut both = sides(yard, conflict)?;
        if let Some(name) = &self.side {
            let is_named = |part: &Part| {
                [Some(&part.name), part.worker.as_ref(), part.branch.as_ref()]
                    .into_iter()
                    .flatten()
                    .any(|own| own.eq_ignore_ascii_case(name))
            };
            match both.iter().position(|part| part.as_ref().is_some_and(is_named)) {
                Some(at) => both.swap(at, 1),
                None => {
                    return Err(Error::usage(format!(
                        "`{name}` is no side of conflict {}",
                        conflict.id
                    )));
                }
            }
        }
        let [holder, Some(mut other)] = both else {
            return Ok(stays(
                strategy,
                "the side that would give way is out of reach from here".into(),
            ));
        };
        let away = yard.read(|state| {
            let is_side = |it: &Checkout| {
                conflict.sides.iter().any(|side| side.checkout.as_ref() == Some(&it.root))
            };
            let mut all = state.find::<Checkout>(Filter::All)?.into_iter();
            Ok(all.find(|it| it.machine.is_some() && is_side(it)))
        })?;
        if let Some(away) = away.filter(|_| strategy == Strategy::Sequentialize) {
            let why = format!("it ends when the work in {} has reached the base", away.label());
            return Ok(stays(strategy, why));
        }
        let to = self
            .to
            .clone()
            .or(holder.as_ref().and_then(|holder| holder.worker.clone()))
            .or(conflict.sides[0].worker.clone());
        let to = to.map(|name| text::name("worker's name", &name)).transpose()?;

        if strategy == Strategy::Reassign && to.is_none() && other.task.is_none() {
            return Err(Error::usage("Name the worker that is to take over, with --to"));
        }
        if strategy == Strategy::Merge {
            let first = holder.as_ref().map_or_else(
                || yard.repo.base(yard.policy.base.as_deref()).map(|(_, tip)| tip),
                |holder| Ok(holder.commit.clone()),
            )?;
            if let Err(paths) = yard.repo.merge(&first, &other.commit)? {
                return Ok(stays(strategy, format!("git cannot merge {}", text::list(paths))));
            }
        } else if let Some(job) =
            other.job.as_ref().filter(|job| job.is_live() || job.stage == Stage::Lent)
        {
            let stopped = yard.halt(
                std::slice::from_ref(job),
                &Stop { why: format!("it gave way in conflict {}", conflict.id), fails: false },
            )?;
            other = parts::of_job(yard, &stopped[0], false).unwrap_or(other);
        }

        let recovery = format!(
            "refs/acc/recovery/{}-{}",
            conflict.id,
            Time::from(std::time::SystemTime::now()).0 / 1000
        );
        yard.repo.set_ref(&recovery, &other.commit)?;
        let tree = yard.repo.tree_of(&other.commit)?;

        let first =
            holder.as_ref().map_or("the base".to_owned(), |holder| format!("`{}`", holder.name));
        let must_adapt = conflict.code == Code::ACC107;
        let effect = match (strategy, &to) {
            (Strategy::Merge | Strategy::AskUser, _) => {
                format!("`{}` will be merged with {first}", other.name)
            }
            (Strategy::Discard, _) => format!("`{}` is left out", other.name),
            (Strategy::Reassign, Some(to)) => {
                format!("the work of `{}` passes to `{to}`", other.name)
            }
            _ if other.task.is_some() => {
                format!("{first} goes first, and `{}` is done again on top of it", other.name)
            }
            _ if must_adapt => {
                format!("{first} goes first, and `{}` must then merge it and adapt", other.name)
            }
            _ => format!("{first} goes first, and `{}` follows it", other.name),
        };
        let message = format!(
            "Conflict {} is resolved by {strategy}: {effect}. What `{}` has now is kept under {recovery}",
            conflict.id, other.name
        );
        call.write(|state, actor| {
            close(state, conflict, strategy)?;
            if strategy != Strategy::Merge {
                let until = match (strategy, holder.as_ref().and_then(|it| it.checkout.clone())) {
                    (Strategy::Sequentialize, root) if must_adapt => root.map(Until::OnTopOf),
                    (Strategy::Sequentialize, root) => root.map(Until::After),
                    _ => Some(Until::Changed(tree)),
                };
                give_way(state, strategy, holder.as_ref(), &other, to.as_deref(), until, &effect)?;
                if let Some(loser) = other
                    .worker
                    .as_deref()
                    .map(|name| workers::named(state, name))
                    .transpose()?
                    .flatten()
                    .filter(|loser| loser.id != actor.worker.id)
                {
                    notices::tell(
                        state,
                        loser.id,
                        NoticeKind::Lost,
                        &conflict.path,
                        message.clone(),
                    )?;
                }
            }
            state.log("resolved", message.clone())
        })?;
        Ok(Resolved {
            status: "resolved",
            id: conflict.id.clone(),
            strategy: Some(strategy),
            recovery_ref: Some(recovery),
            message,
        })
    }
}

fn close(state: &mut State, conflict: &ConflictView, strategy: Strategy) -> Result<()> {
    match state.get::<Trespass>(&conflict.id)? {
        Some(open) => trespass::close(state, &open, &format!("was resolved by {strategy}")),
        None if conflict.what["kind"] == conflicts::UNMERGED => {
            let mut clashes = state.find::<Clash>(Filter::All)?;
            clashes.retain(|clash| clash.conflict_id() == conflict.id);
            clashes.iter().try_for_each(|clash| state.delete(clash))
        }
        None => state.put(&Decided { conflict: conflict.id.clone() }),
    }
}

fn give_way(
    state: &mut State,
    strategy: Strategy,
    holder: Option<&Part>,
    other: &Part,
    to: Option<&str>,
    until: Option<Until>,
    effect: &str,
) -> Result<()> {
    let worker =
        other.worker.as_deref().map(|name| workers::named(state, name)).transpose()?.flatten();
    let to = to
        .filter(|_| strategy == Strategy::Reassign)
        .map(|name| workers::enrol(state, name))
        .transpose()?;
    match (&other.job, until) {
        (Some(job), _) if other.task.is_some() || strategy != Strategy::Sequentialize => {
            jobs::update(state, job.number, |job| {
                (job.stage, job.reason) = (Stage::SetAside, Some(effect.to_owned()))
            })?;
        }
        (_, Some(until)) => state.put(&Hold { work: other.key().to_owned(), until })?,
        (_, None) => {}
    }

    let mut own = match (&other.task, &worker) {
        (Some(task), _) => vec![tasks::named(state, task.name())?],
        (None, Some(worker)) => tasks::running(state, worker.id)?,
        (None, None) => Vec::new(),
    };
    for task in &mut own {
        let first =
            holder.and_then(|holder| holder.task.as_ref()).map(|first| first.name().to_owned());
        task.follows.extend(first.filter(|first| !task.follows.contains(first)));
        match (strategy, &to) {
            (Strategy::Discard, _) => flow::shift(
                state,
                task,
                &Target::End(Status::Failed),
                false,
                Some("its work was discarded".into()),
            )?,
            (_, Some(to)) => {
                // A task counts as done once its worker has finished, which is before its work is in.
                if task.status.is_finished() {
                    flow::shift(state, task, &Target::Retry, false, None)?;
                }
                flow::reassign(state, task, to)?
            }
            _ if other.job.is_some() => {
                flow::shift(state, task, &Target::Retry, false, Some(effect.to_owned()))?
            }
            _ => {}
        }
    }
    if let Some((from, to)) = worker.zip(to).filter(|(from, to)| from.id != to.id) {
        for held in
            claims::held_by(state, from.id)?.into_iter().filter(|held| !held.claim.terms.automatic)
        {
            let terms = Terms { worker: to.id, checkout: to.checkout, ..held.claim.terms.clone() };
            claims::revoke(
                state,
                &held.claim,
                NoticeKind::Lost,
                &format!("passed to `{}`", to.name),
            )?;
            claims::request(
                state,
                &Request { scopes: vec![held.claim.scope], terms },
                OnConflict::Refuse,
                None,
            )?;
        }
    }
    Ok(())
}
