//! `accept` and `dismiss`: closing a diagnostic by decision.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::changes::rules::violations;
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::workers::TooDeep;
use crate::common::error::{Error, Result};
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
        call.write(|state, actor| {
            let (mut open, me) = (violations::open(state)?, actor.worker.id);
            open.retain(
                |it| if self.id.is_some() { it.id() == self.id } else { it.is_within(&within) },
            );
            if !state.cause.as_coordinator && open.iter().any(|it| it.holder() == me) {
                open.retain(|it| it.holder() == me);
            }
            if open.is_empty() {
                return Err(Error::refused("There is no such edit to accept")
                    .hint("`acc-lsp check` lists them as ACC102 and ACC109."));
            }
            open.iter().try_for_each(|it| it.accept(state, &actor.worker))?;
            let mut closed = Vec::from_iter(open.iter().map(|it| it.path().to_owned()));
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
