//! `agents forget`: take a clone off its team's ledger.

use schemars::JsonSchema;
use serde::Deserialize;

use super::release::Released;
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::team;
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::ledger::rules::events::EventKind;

/// Remove a machine's workers, claims and change summaries from a team's ledger
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Forget {
    /// Another machine, as it stands after the `@` (coordinators only); this one if not given
    pub machine: Option<String>,
}

impl Operation for Forget {
    const NAME: &'static str = "forget";
    type Output = Released;

    fn run(self, call: &mut Call) -> Result<Released> {
        if !call.project.ledger.is_shared() {
            return Err(Error::usage("This clone has no team's ledger")
                .hint("`acc-lsp agents leave NAME` removes a worker."));
        }
        if self.machine.is_some() {
            call.require_coordinator("forget another machine")?;
        }
        call.administer(|state| {
            let released = team::forget(state, self.machine.as_deref())?;
            let name = self.machine.as_ref().map_or("this machine".into(), |it| format!("`{it}`"));
            let message =
                format!("Forgot {name}, releasing {}", text::count(released.len(), "claim"));
            state.log(EventKind::Forgotten, message.clone())?;
            Ok(Released { released, message, ..Released::default() })
        })
    }
}
