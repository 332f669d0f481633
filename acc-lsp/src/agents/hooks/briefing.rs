//! What an agent is told of the others: at its start, and when it comes near one.

use std::collections::BTreeSet;

use super::agent::{ActingAgent, HookCall};
use crate::claims::committed;
use crate::claims::rules::assignment::Assignment;
use crate::claims::rules::claims::{Claim, Held, Mode};
use crate::claims::rules::{claims, workers};
use crate::common::error::Result;
use crate::common::scope::ROOT;
use crate::common::{scope, text};
use crate::graph::rules::graph;
use crate::ledger::rules::records::{Label, State};
use crate::platform::files;
use crate::project::Project;

/// How many other workers are named.
const MAX_LISTED: usize = 8;

pub(super) fn start(visit: &mut HookCall) -> Result<()> {
    committed::release_for(&mut visit.call)?;
    visit.write(|state, at| {
        at.said.push(format!(
            "Other agents and people may be working in this repository. You are worker `{}`. A file \
             that you edit is held for you until it is committed or you end, and an edit to a file \
             that another worker holds is refused. Before a larger change, claim its directory: \
             `acc-lsp claim DIR --note WHY`, and later `acc-lsp release`; or use the MCP tools of \
             those names. To share a file with others, claim only your part: `FILE#Type.method`.",
            at.worker.name
        ));
        let summary = Assignment::of(state, &at.worker)?.map(|own| own.summary().trim().to_owned());
at.said.extend(summary.filter(|summary| !summary.is_empty()));
let mut held = claims::all(state)?;
        held.retain(|held| held.claim.terms.guards(Some(at.checkout.id)));
        held.sort_by_key(|held| held.holder.id);
        let holders: Vec<&[Held]> = held.chunk_by(|a, b| a.holder.id == b.holder.id).collect();
        for own in holders.iter().take(MAX_LISTED) {
            let scopes = text::list(own.iter().map(|held| held.claim.scope.to_string()));
            let note = own.iter().find_map(|held| held.claim.terms.note.as_deref());
            let note = note.map(|note| format!(" ({})", text::shorten(note, 80))).unwrap_or_default();
            at.said.push(format!("- `{}` holds {scopes}{note}", own[0].holder.name));
        }
        let more = holders.len().saturating_sub(MAX_LISTED);
        at.said.extend((more > 0).then(|| format!("- and {more} more; see `acc-lsp agents`")));
        Ok(())
    })?;
    visit.said.extend(visit.too_deep.take());
    Ok(())
}

/// Says who else is at work in the functionality of `path`, once for each of them.
///
/// This runs on every edit, so a claim is read only if its label leaves open that it is news.
pub(super) fn neighbours(
    project: &Project,
    state: &State,
    at: &mut ActingAgent,
    path: &str,
) -> Result<()> {
    if !at.can_tell {
        return Ok(());
    }
    let has_contract = |dir: &str| dir != ROOT && files::has_contract(&project.root().join(dir));
    let own = graph::functionality_among(path, false, has_contract);
    let (own_place, has_subtree) = (own.to_lowercase(), has_contract(own));
    let (mut settled, mut nested) = (BTreeSet::from([at.worker.id.to_string()]), None::<String>);
    let most = at.said.len() + MAX_LISTED;
    for Label { id, place, owner } in state.labels_within::<Claim>(own)? {
        let Some((place, owner)) = place.zip(owner) else { continue };
        let is_near =
            has_subtree || place == own_place || scope::parent(&place) == Some(&own_place);
        if !is_near
            || settled.contains(&owner)
            || nested.as_ref().is_some_and(|dir| scope::contains(dir, &place))
        {
            continue;
        }
        let told = format!("{owner} {own}");
        if at.session.told.contains(&told) {
            settled.insert(owner);
            continue;
        }
        let held = claims::by_id(state, &id)?.filter(|held| held.claim.terms.mode == Mode::Write);
        let Some(held) = held else { continue };
        let (other, scope) = (held.holder.id, &held.claim.scope.path);
        let theirs =
            graph::functionality_among(scope, project.root().join(scope).is_dir(), has_contract);
        if theirs != own {
            nested = scope::contains(own, theirs).then(|| theirs.to_lowercase());
            continue;
        }
        settled.insert(owner);
        if !workers::descends_from(state, at.worker.id, other)?
            && !workers::descends_from(state, other, at.worker.id)?
        {
            at.session.told.insert(told);
            at.said.push(format!(
                "Another worker is at work in `{own}` too: {}. Keep the interfaces that it may use.",
                held.describe(state.now)
            ));
        }
        if at.said.len() == most {
            break;
        }
    }
    Ok(())
}
