//! `accept` and `dismiss`: closing a diagnostic by decision.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::changes::rules::claim_violations::ClaimViolation;
use crate::changes::rules::{assignment_violations, claim_violations, guard};
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::workers::TooDeep;
use crate::common::error::{Error, Result};
use crate::common::scope::Scope;
use crate::common::text;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::Filter;
use crate::project::upkeep::Needs;

/// Let another's edit inside your claim stand (ACC102), or as a coordinator, one outside its
/// assignment (ACC109)
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Accept {
    /// Accept the edits to this file or symbol, or within this directory
    #[arg(required_unless_present = "id")]
    pub path: Option<String>,
    /// Accept one edit, by the id in its diagnostic's detail
    #[arg(long)]
    pub id: Option<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Closed {
    /// The files whose edits were accepted, or the workers whose refusals were dismissed.
    pub closed: Vec<String>,
    pub message: String,
}

impl Operation for Accept {
    const NAME: &'static str = "accept";
    type Output = Closed;

    fn needs(&self, _: &mut Call) -> Result<Needs> {
        Ok(Needs::summaries_if(self.id.is_none() && self.path.is_some()))
    }

    fn run(self, call: &mut Call) -> Result<Closed> {
        let within = match (&self.path, self.id) {
            (None, None) => return Err(Error::usage("Name a path or an id to accept")),
            (path, _) => call.scope_parser().path_or_symbol(path.as_deref().unwrap_or("."))?,
        };
        let is_within = |open: &ClaimViolation| {
            let symbol = open.symbol.clone().map(|(name, _)| name);
            within.contains(&Scope { path: open.path.clone(), symbol, ..within.clone() })
        };
        call.write(|state, actor| {
            let mut open: Vec<ClaimViolation> = state.find(Filter::All)?;
            open.retain(|open| self.id.map_or(is_within(open), |id| id == open.id));
            let mut refused = guard::refused(state)?;
            refused.retain(|offer| self.id.is_none() && within.covers(&offer.path));
            let mut breaches = assignment_violations::open(state)?;
            breaches.retain(|it| self.id.map_or(within.covers(&it.path), |id| id == it.id));
            let (me, holders) = (actor.worker.id, open.iter().map(|open| open.holder));
            let mut holders = holders.chain(refused.iter().map(|offer| offer.holder));
            if !state.cause.as_coordinator && holders.any(|holder| holder == me) {
                open.retain(|open| open.holder == me);
                refused.retain(|offer| offer.holder == me);
                breaches.clear();
            }
            if open.is_empty() && refused.is_empty() && breaches.is_empty() {
                return Err(Error::refused("There is no such edit to accept")
                    .hint("`acc-lsp check` lists them as ACC102 and ACC109."));
            }
            open.iter()
                .try_for_each(|open| claim_violations::accept(state, open, &actor.worker))?;
            refused.iter().try_for_each(|offer| guard::accept(state, offer, &actor.worker))?;
            breaches
                .iter()
                .try_for_each(|it| assignment_violations::accept(state, it, &actor.worker))?;
            let paths = open
                .into_iter()
                .map(|open| open.path)
                .chain(breaches.into_iter().map(|it| it.path));
            let mut closed = Vec::from_iter(paths.chain(refused.into_iter().map(|it| it.path)));
            closed.sort();
            closed.dedup();
            Ok(Closed { message: format!("Accepted the edits to {}", text::list(&closed)), closed })
        })
    }
}

/// Clear the record of workers refused for their depth (ACC103)
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Dismiss {
    /// The worker that was refused; all of them if not given
    pub name: Option<String>,
}

impl Operation for Dismiss {
    const NAME: &'static str = "dismiss";
    type Output = Closed;

    fn run(self, call: &mut Call) -> Result<Closed> {
        call.write(|state, _| {
            let name = self.name.map(|name| name.to_lowercase());
            let refusals: Vec<TooDeep> =
                state.find(name.as_deref().map_or(Filter::All, Filter::Id))?;
            if refusals.is_empty() {
                return Err(Error::refused("There is no such refusal to dismiss"));
            }
            refusals.iter().try_for_each(|refusal| state.delete(refusal))?;
            let closed: Vec<String> = refusals.into_iter().map(|refusal| refusal.name).collect();
            let message = format!("Dismissed the refusal of {}", text::list(&closed));
            state.log(EventKind::Dismissed, message.clone())?;
            Ok(Closed { closed, message })
        })
    }
}
