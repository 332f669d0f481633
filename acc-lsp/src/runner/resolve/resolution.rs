//! A decision on a conflict, and what it changes in the ledger.

use crate::claims::rules::claims::{OnConflict, Request, Terms};
use crate::claims::rules::jobs::Stage;
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::workers::{Worker, WorkerId};
use crate::claims::rules::{claims, jobs, notices, workers};
use crate::common::diagnostics::Code;
use crate::common::error::{Error, Result};
use crate::config::Strategy;
use crate::conflicts::commands::list::{ConflictView, SideView};
use crate::conflicts::rules::decisions;
use crate::conflicts::rules::decisions::{
    ConflictDecision, ConflictState, FailedMerge, Hold, Until,
};
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;
use crate::runner::integrate::candidates::Candidate;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::flow::TaskTarget;
use crate::tasks::rules::tasks::{TaskStatus, flow};

pub(super) struct Resolution<'a> {
    pub(super) conflict: &'a ConflictView,
    pub(super) strategy: Strategy,
    /// The side that keeps its work, unless that is the base.
    pub(super) holder: Option<Candidate>,
    /// The side that gives way.
    pub(super) other: Candidate,
    /// What keeps that out if it is discarded or reassigned.
    pub(super) until: Until,
    /// Who takes the work over, if it is reassigned.
    pub(super) to: Option<String>,
}

impl Resolution<'_> {
    /// What follows from it, as the rest of a sentence.
    pub(super) fn effect(&self) -> String {
        let first = self.holder.as_ref().map_or("the base".into(), |it| format!("`{}`", it.name));
        let other = &self.other.name;
        match (self.strategy, &self.to) {
            (Strategy::Merge | Strategy::AskUser, _) => {
                format!("`{other}` will be merged with {first}")
            }
            (Strategy::Discard, _) => format!("`{other}` is left out"),
            (Strategy::Reassign, Some(to)) => {
                format!("`{other}` is left out, and `{to}` takes over")
            }
            _ if self.other.task.is_some() => {
                format!("{first} goes first, and `{other}` is done again on top of it")
            }
            _ if self.must_adapt() => {
                format!("{first} goes first, and `{other}` must then merge it and adapt")
            }
            _ => format!("{first} goes first, and `{other}` follows it"),
        }
    }

    /// Returns a message that tells all that has happened, which ends in `kept`.
    pub(super) fn record(&self, state: &mut State, by: WorkerId, kept: &str) -> Result<String> {
        let (id, strategy) = (&self.conflict.id, self.strategy);
        let mut message = format!("Conflict {id} is resolved by {strategy}: {}", self.effect());
        decisions::undo(state, id)?;
        let (extent, effect) = (self.conflict.extent.clone(), self.effect());
        state.put(&ConflictDecision {
            conflict: id.clone(),
            state: ConflictState::after(strategy),
            roots: self.conflict.sides.iter().filter_map(|side| side.checkout.clone()).collect(),
            effect,
            extent,
        })?;
        if strategy != Strategy::Merge {
            let loser = self.other.known_worker(state)?;
            let to = self.to.as_deref().filter(|_| strategy == Strategy::Reassign);
            let to = to.map(|name| workers::enrol(state, name)).transpose()?;
            self.keep_out(state)?;
            let tasks = self.move_tasks(state, loser.as_ref(), to.as_ref())?;
            if let Some(to) = &to {
                let claims =
                    loser.iter().map(|from| pass_claims(state, from, to)).next().transpose()?;
                message += &match [tasks, claims.unwrap_or_default()].concat() {
                    passed if passed.is_empty() => {
                        ". There was no task or claim to pass on".to_owned()
                    }
                    passed => format!(". `{}` now has {}", to.name, passed.join(", ")),
                };
            }
            message += &format!(". {kept}");
            if let Some(loser) = loser.filter(|loser| loser.id != by) {
                let path = &self.conflict.path;
                notices::tell(state, loser.id, NoticeKind::Lost, path, message.clone())?;
            }
        } else {
            message += &format!(". {kept}");
        }
        state.log(EventKind::Resolved, message.clone()).map(|()| message)
    }

    fn must_adapt(&self) -> bool {
        self.conflict.code == Code::ACC107
    }

    /// Keeps the work that gives way out of integration.
    fn keep_out(&self, state: &mut State) -> Result<()> {
        let (other, follows) = (&self.other, self.strategy == Strategy::Sequentialize);
        let first = self.holder.as_ref().and_then(|it| it.checkout.clone());
        let until = match follows {
            true if self.must_adapt() => first.map(Until::OnTopOf),
            true => first.map(Until::After),
            false => Some(self.until.clone()),
        };
        match (&other.job, until) {
            (Some(job), _) if other.task.is_some() || !follows => {
                // Its commit will never be merged, so git's failure to do that is no conflict.
                state.delete_by_id::<FailedMerge>(&other.name)?;
                let mut sides = self.conflict.sides.iter().filter(|side| !other.is_side(side));
                if let Some(SideView { checkout: Some(root), places, .. }) = sides.next()
                    && *root != job.place.root
                    && let Some(task) =
                        other.task.as_ref().filter(|_| self.strategy != Strategy::Discard)
                {
                    let path = places.first().map_or(&self.conflict.path, |it| &it.path).clone();
                    let (work, conflict) =
                        (decisions::task_key(task.name()), self.conflict.id.clone());
                    state.put(&Hold {
                        work,
                        conflict,
                        until: Until::Landed { root: root.clone(), path },
                    })?;
                }
                let aside = (Stage::SetAside, Some(self.effect()));
                jobs::update(state, job.number, |job| (job.stage, job.reason) = aside).map(drop)
            }
            (_, Some(until)) => {
                let (work, conflict) = (other.key().to_owned(), self.conflict.id.clone());
                state.put(&Hold { work, conflict, until })
            }
            (_, None) => Ok(()),
        }
    }

    /// Returns the tasks that were moved, each as "task `ID`".
    fn move_tasks(
        &self,
        state: &mut State,
        loser: Option<&Worker>,
        to: Option<&Worker>,
    ) -> Result<Vec<String>> {
        let mut own = match (&self.other.task, loser) {
            (Some(task), _) => vec![tasks::named(state, task.name())?],
            (None, Some(loser)) => tasks::running(state, loser.id)?,
            (None, None) => Vec::new(),
        };
        let first = self.holder.as_ref().and_then(|holder| holder.task.as_ref());
        for task in &mut own {
            let first = first.map(|first| first.name().to_owned());
            task.follows.extend(first.filter(|first| !task.follows.contains(first)));
            match (self.strategy, to) {
                (Strategy::Discard, _) => {
                    let why = Some("its work was discarded".into());
                    flow::shift(state, task, &TaskTarget::End(TaskStatus::Failed), false, why)?
                }
                (_, Some(to)) => {
                    // A task counts as done once its worker has finished, before its work is in.
                    if task.status.is_finished() {
                        flow::shift(state, task, &TaskTarget::Retry, false, None)?;
                    }
                    flow::reassign(state, task, to)?
                }
                _ if self.other.job.is_some() => {
                    flow::shift(state, task, &TaskTarget::Retry, false, Some(self.effect()))?
                }
                _ => {}
            }
        }
        Ok(own.iter().map(|task| format!("task `{}`", task.name())).collect())
    }
}

/// Passes the claims that `from` has asked for, and returns each as "the claim on `SCOPE`".
fn pass_claims(state: &mut State, from: &Worker, to: &Worker) -> Result<Vec<String>> {
    let mut held =
        Vec::from_iter(claims::held_by(state, from.id)?.into_iter().map(|held| held.claim));
    held.retain(|claim| !claim.terms.automatic);
    // All go first, since one may lie inside another.
    for claim in &held {
        claims::revoke(state, claim, NoticeKind::Lost, &format!("passed to `{}`", to.name))?;
    }
    let mut passed = Vec::new();
    for claim in held {
        let (name, terms) = (format!("the claim on `{}`", claim.scope), claim.terms);
        let terms = Terms { worker: to.id, checkout: to.checkout, ..terms };
        claims::request(
            state,
            &Request { scopes: vec![claim.scope.clone()], terms },
            OnConflict::Refuse,
            None,
        )?;
        if claims::held_by(state, to.id)?
            .iter()
            .all(|held| !held.claim.scope.contains(&claim.scope))
        {
            return Err(Error::refused(format!("`{}` cannot be given {name}", to.name)));
        }
        passed.push(name);
    }
    Ok(passed)
}
