//! A decision on a conflict, and what it changes in the ledger.

use crate::ops::conflicts::{self, ConflictView};
use crate::ops::integrate::parts::Part;
use crate::rules::claims::{self, OnConflict, Request, Terms};
use crate::rules::config::Strategy;
use crate::rules::diagnostics::Code;
use crate::rules::error::Result;
use crate::rules::jobs::{self, Stage};
use crate::rules::notices::{self, NoticeKind};
use crate::rules::records::{Filter, State};
use crate::rules::resolutions::{Clash, Decided, Hold, Until};
use crate::rules::tasks::flow::{self, Target};
use crate::rules::tasks::{self, Status};
use crate::rules::trespass::{self, Trespass};
use crate::rules::workers::{self, Worker, WorkerId};

pub(super) struct Ruling<'a> {
    pub(super) conflict: &'a ConflictView,
    pub(super) strategy: Strategy,
    /// `None` stands for the base.
    pub(super) holder: Option<Part>,
    /// The side that gives way, and its tree.
    pub(super) other: Part,
    pub(super) tree: String,
    /// Who takes the work over, if it is reassigned.
    pub(super) to: Option<String>,
}

impl Ruling<'_> {
    /// What follows from it, as the rest of a sentence.
    pub(super) fn effect(&self) -> String {
        let first = self.holder.as_ref().map_or("the base".into(), |it| format!("`{}`", it.name));
        let other = &self.other.name;
        match (self.strategy, &self.to) {
            (Strategy::Merge | Strategy::AskUser, _) => {
                format!("`{other}` will be merged with {first}")
            }
            (Strategy::Discard, _) => format!("`{other}` is left out"),
            (Strategy::Reassign, Some(to)) => format!("the work of `{other}` passes to `{to}`"),
            _ if self.other.task.is_some() => {
                format!("{first} goes first, and `{other}` is done again on top of it")
            }
            _ if self.must_adapt() => {
                format!("{first} goes first, and `{other}` must then merge it and adapt")
            }
            _ => format!("{first} goes first, and `{other}` follows it"),
        }
    }

    pub(super) fn record(&self, state: &mut State, by: WorkerId, message: &str) -> Result<()> {
        close(state, self.conflict, self.strategy)?;
        if self.strategy != Strategy::Merge {
            let loser = self.other.known_worker(state)?;
            let to = self.to.as_deref().filter(|_| self.strategy == Strategy::Reassign);
            let to = to.map(|name| workers::enrol(state, name)).transpose()?;
            self.keep_out(state)?;
            self.move_tasks(state, loser.as_ref(), to.as_ref())?;
            if let (Some(from), Some(to)) = (&loser, &to)
                && from.id != to.id
            {
                pass_claims(state, from, to)?;
            }
            if let Some(loser) = loser.filter(|loser| loser.id != by) {
                let path = &self.conflict.path;
                notices::tell(state, loser.id, NoticeKind::Lost, path, message.to_owned())?;
            }
        }
        state.log("resolved", message.to_owned())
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
            false => Some(Until::Changed(self.tree.clone())),
        };
        match (&other.job, until) {
            (Some(job), _) if other.task.is_some() || !follows => {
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

    fn move_tasks(
        &self,
        state: &mut State,
        loser: Option<&Worker>,
        to: Option<&Worker>,
    ) -> Result<()> {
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
                    flow::shift(state, task, &Target::End(Status::Failed), false, why)?
                }
                (_, Some(to)) => {
                    // A task counts as done once its worker has finished, before its work is in.
                    if task.status.is_finished() {
                        flow::shift(state, task, &Target::Retry, false, None)?;
                    }
                    flow::reassign(state, task, to)?
                }
                _ if self.other.job.is_some() => {
                    flow::shift(state, task, &Target::Retry, false, Some(self.effect()))?
                }
                _ => {}
            }
        }
        Ok(())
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

fn pass_claims(state: &mut State, from: &Worker, to: &Worker) -> Result<()> {
    let held = claims::held_by(state, from.id)?.into_iter().map(|held| held.claim);
    for claim in held.filter(|claim| !claim.terms.automatic) {
        claims::revoke(state, &claim, NoticeKind::Lost, &format!("passed to `{}`", to.name))?;
        let terms = Terms { worker: to.id, checkout: to.checkout, ..claim.terms };
        let request = Request { scopes: vec![claim.scope], terms };
        claims::request(state, &request, OnConflict::Refuse, None)?;
    }
    Ok(())
}
