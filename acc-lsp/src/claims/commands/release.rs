//! `release` and `renew`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::{claims, sessions};
use crate::claims::views::ClaimView;
use crate::common::error::{Error, Result};
use crate::common::scope::Scope;
use crate::common::text;
use crate::common::time::Period;

/// Give back claims, or places in the queue
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Release {
    /// Release what you hold within these; all that you hold if none. A coordinator releases
    /// anyone's
    #[arg(value_name = "SCOPE")]
    pub scopes: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Released {
    pub worker: String,
    /// The claims that ended, and what it no longer waits for.
    pub released: Vec<String>,
    pub message: String,
}

impl Operation for Release {
    const NAME: &'static str = "release";
    type Output = Released;

    fn run(self, call: &mut Call) -> Result<Released> {
        let mut scopes = call.scope_parser().scopes(&self.scopes)?;
        let named: Vec<Scope> = self
            .scopes
            .iter()
            .filter_map(|written| call.scope_parser().path_or_symbol(written).ok())
            .collect();
        call.write(|state, actor| {
            let worker = &actor.worker;
            let is_all = scopes.is_empty();
            let left = claims::leave_queue(state, worker, &mut scopes)?;
            let left = Vec::from_iter(left.iter().map(Scope::to_string));
            // A glob may match files by now that it did not when it was claimed.
            let mut held = Vec::new();
            for scope in &scopes {
                let may_release =
                    |held: &claims::Held| held.holder.id == worker.id || state.cause.as_coordinator;
                if named.contains(scope)
                    || claims::overlapping(state, scope)?.iter().any(may_release)
                {
                    held.push(scope.clone());
                }
            }
            if !held.is_empty() || !left.is_empty() {
                scopes = held;
            }
            let holders = claims::holders(state, &scopes, |_| true)?;
            // An agent that holds something there itself means that, and not its sub-agents' claims.
            if (is_all || !scopes.is_empty())
                && !holders.contains(&worker.id)
                && sessions::coordinates(state, worker.id, &holders)?
            {
                state.cause.as_coordinator = true;
            }
            let mut released = match (is_all, state.cause.as_coordinator) {
                (true, _) => claims::release_all(state, worker)?,
                (false, true) => claims::force_release(state, worker, &scopes)?,
                (false, false) => claims::release(state, worker, &scopes)?,
            };
            if released.is_empty() && left.is_empty() {
                return Err(Error::refused(format!("`{}` holds no claim", worker.name))
                    .hint("`acc-lsp agents` lists the claims and who holds them."));
            }
            released.sort();
            released.dedup();
            let deeds = [("released", &released), ("left the queue for", &left)];
            let deeds = deeds.iter().filter(|(_, scopes)| !scopes.is_empty());
            let deeds = deeds.map(|(verb, scopes)| format!("{verb} {}", text::list(*scopes)));
            let message = format!("`{}` {}", worker.name, Vec::from_iter(deeds).join(" and "));
            released.extend(left);
            released.sort();
            released.dedup();
            Ok(Released { worker: worker.name.clone(), released, message })
        })
    }
}

/// Restart the leases of your claims
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Renew {
    /// Renew what you hold within these; all that you hold if none
    #[arg(value_name = "SCOPE")]
    pub scopes: Vec<String>,
    /// A new length for the leases, such as 90s or 2h
    #[arg(long, value_name = "DURATION")]
    pub lease: Option<Period>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Renewed {
    /// All that the caller holds.
    pub claims: Vec<ClaimView>,
}

impl Operation for Renew {
    const NAME: &'static str = "renew";
    type Output = Renewed;

    fn run(self, call: &mut Call) -> Result<Renewed> {
        let scopes = call.scope_parser().scopes(&self.scopes)?;
        call.write(|state, actor| {
            claims::renew(state, &actor.worker, &scopes, self.lease)?;
            Ok(Renewed {
                claims: ClaimView::all(state, &claims::held_by(state, actor.worker.id)?)?,
            })
        })
    }
}
