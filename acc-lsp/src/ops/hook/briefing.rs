//! What an agent is told of the others: at its start, and when it comes near one.

use std::collections::BTreeSet;

use super::agent::{At, Visit};
use crate::ops::{Project, committed};
use crate::rules::claims::{self, Held, Mode};
use crate::rules::error::Result;
use crate::rules::records::State;
use crate::rules::scope::{self, ROOT, Scope};
use crate::rules::{graph, text, workers};
use crate::world::files;

/// How many other workers are named.
const MAX_LISTED: usize = 8;

pub(super) fn start(visit: &mut Visit) -> Result<()> {
    committed::release_for(&mut visit.call)?;
    visit.write(|state, at| {
        at.said.push(format!(
            "Other agents and people may be working in this repository. You are worker `{}`. A file \
             that you edit is held for you until it is committed or you end, and an edit to a file \
             that another worker holds is refused. Before a larger change, claim its directory: \
             `acc-lsp claim DIR --note WHY`, and later `acc-lsp release`; or use the MCP tools of \
             those names.",
            at.worker.name
        ));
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
pub(super) fn neighbours(project: &Project, state: &State, at: &mut At, path: &str) -> Result<()> {
    if !at.can_tell {
        return Ok(());
    }
    let functionality_of = |path: &str, is_dir: bool| {
        let has_contract = |dir: &str| files::has_contract(&project.root().join(dir));
        graph::functionality_among(path, is_dir, has_contract).to_owned()
    };
    let own = functionality_of(path, false);
    // Everything lies below the root, so there only the claims beside the file are looked at.
    let mut near = claims::overlapping(state, &Scope { path: own.clone(), ignore_case: false })?;
    near.retain(|held| own != ROOT || scope::parent(&held.claim.scope.path) == Some(ROOT));
    let mut settled = BTreeSet::from([at.worker.id]);
    for held in near.iter().filter(|held| held.claim.terms.mode == Mode::Write) {
        let (other, scope) = (&held.holder, &held.claim.scope.path);
        let told = format!("{} {own}", other.id);
        if settled.contains(&other.id)
            || at.session.told.contains(&told)
            || !scope::contains(&own, scope)
            || functionality_of(scope, project.root().join(scope).is_dir()) != own
        {
            continue;
        }
        settled.insert(other.id);
        if !workers::descends_from(state, at.worker.id, other.id)?
            && !workers::descends_from(state, other.id, at.worker.id)?
        {
            at.session.told.insert(told);
            at.said.push(format!(
                "Another worker is at work in `{own}` too: {}. Keep the interfaces that it may use.",
                held.describe(state.now)
            ));
        }
    }
    Ok(())
}
