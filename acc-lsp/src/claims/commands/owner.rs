//! `owner`: who holds a path.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::{Call, Viewer};
use crate::claims::operation::Operation;
use crate::claims::rules::claims;
use crate::claims::views::{ClaimView, WaitingView};
use crate::common::error::Result;
use crate::common::scope::Scope;
use crate::ledger::rules::records::State;
use crate::project::upkeep::Needs;

/// Show who holds a file, a directory or a symbol
#[derive(Debug, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Owner {
    /// A file, a directory or a symbol
    pub path: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Ownership {
    pub path: String,
    /// The holder of the innermost write claim that covers the path in this checkout.
    pub owner: Option<String>,
    /// That claim.
    pub claim: Option<ClaimView>,
    /// Whether the caller is the owner.
    pub mine: bool,
    /// Whether the caller may change the path: it is free, the caller's, or an ancestor's.
    pub writable: bool,
    /// Every claim that overlaps the path, those of readers and those inside it too.
    pub claims: Vec<ClaimView>,
    pub queue: Vec<WaitingView>,
    /// The caller's name, once it is a worker.
    pub you: Option<String>,
    /// Why this is only the last known state, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale: Option<String>,
}

impl Operation for Owner {
    const NAME: &'static str = "owner";
    type Output = Ownership;

    fn needs(&self, call: &mut Call) -> Result<Needs> {
        Ok(Needs::Claims(vec![call.scope_parser().path_or_symbol(&self.path)?.path]))
    }

    fn run(self, call: &mut Call) -> Result<Ownership> {
        let scope = call.scope_parser().path_or_symbol(&self.path)?;
        call.read(|state, viewer| of(state, viewer, &scope))
    }
}

pub fn of(state: &State, viewer: &Viewer, scope: &Scope) -> Result<Ownership> {
    let (here, me) = (viewer.checkout_id(), viewer.worker_id());
    let held = claims::overlapping(state, scope)?;
    let against = claims::against_where(state, &scope.path, here, me, |it| it.contains(scope))?;
    let guards = held
        .iter()
        .filter(|held| held.claim.terms.guards(here) && held.claim.scope.contains(scope));
    // Of the caller's own, the one that it asked for says more than the one its typing took.
    let own = guards.max_by_key(|held| {
        (!held.claim.terms.automatic, held.claim.scope.key().len(), held.claim.granted_at)
    });
    let owner = against.last().or(own);
    let line = claims::waiting(state)?;
    Ok(Ownership {
        path: scope.to_string(),
        owner: owner.map(|held| held.holder.name.clone()),
        claim: owner.map(|held| ClaimView::of(state, held)).transpose()?,
        mine: owner.is_some_and(|held| Some(held.holder.id) == me),
        writable: against.is_empty(),
        claims: ClaimView::all(state, &held)?,
        queue: WaitingView::all(
            state,
            line.iter().filter(|waiting| waiting.request.overlaps(scope)),
        )?,
        stale: state.stale.clone(),
        you: viewer.worker.as_ref().map(|worker| worker.name.clone()),
    })
}
