//! Changes inside a claim that its holder's checkout does not have: the facts behind ACC108.

use std::ops::Range;

use crate::changes::rules::changes::{BaseChanges, Change};
use crate::changes::rules::claim_violations;
use crate::changes::rules::side::{ChangedFile, Side};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::claims::{Claim, Held};
use crate::claims::rules::{claims, workers};
use crate::common::error::Result;
use crate::common::layout::{FileVersion, Layout};
use crate::common::lines::{Hunk, Marks};
use crate::common::scope::ROOT;
use crate::common::{layout, lines, merge};
use crate::ledger::rules::records::{Filter, State};

pub struct Lack {
    pub path: String,
    /// The checkout that has the changes, unless the base branch has.
    pub source: Option<Checkout>,
    /// The first of them, in the holder's copy and in the source's.
    pub lines: Option<[Range<u32>; 2]>,
}

/// Returns the claims made in `checkout` that may lack something. They are looked for from
/// whichever side is smaller, the claims or the changes.
pub fn candidates(state: &State, checkout: CheckoutId) -> Result<Vec<Held>> {
    let behind = state.get::<BaseChanges>(checkout)?.map(|behind| behind.paths).unwrap_or_default();
    let changes = behind.len() + state.count::<Change>(Filter::All)?;
    let mut held = if changes > 0 && state.count::<Claim>(Filter::All)? <= changes {
        claims::all(state)?
    } else {
        let (changed, own) = (state.labels_within::<Change>(ROOT)?, Some(checkout.to_string()));
        let elsewhere = changed.iter().filter(|it| it.owner != own).flat_map(|it| &it.place);
        claims::above_any(state, elsewhere.chain(&behind).map(String::as_str))?
    };
    held.retain(|held| held.claim.terms.checkout == Some(checkout));
    Ok(held)
}

/// What the checkout of a claim lacks within its scope. `active` are the checkouts that count.
///
/// Of the base's changes the ledger knows only the files, so for a symbol those are candidates.
pub fn within(state: &State, held: &Held, own: &Side, active: &[Checkout]) -> Result<Vec<Lack>> {
    let scope = &held.claim.scope;
    let on_base = own.behind.iter().filter(|path| scope.covers(path)).cloned();
    let mut found: Vec<Lack> =
        on_base.map(|path| Lack { path, source: None, lines: None }).collect();
    for change in state.around::<Change>(&scope.path)? {
        let Some(source) =
            active.iter().find(|it| it.id == change.checkout && it.id != own.checkout)
        else {
            continue;
        };
        // The holder's children work inside its claim by right.
        let is_family =
            source.worker.map(|worker| workers::descends_from(state, worker, held.holder.id));
        let theirs = ChangedFile::new(change);
        if !scope.covers(theirs.path())
            || (is_family.transpose()? == Some(true) && source.worker != Some(held.holder.id))
            || own.includes(state, &theirs)?
        {
            continue;
        }
        let hunks = match &scope.symbol {
            Some(symbol) => lacked_in(state, symbol, own.get(theirs.path()), &theirs)?,
            None => theirs.change.hunks.clone(),
        };
        if (scope.symbol.is_some() && hunks.is_empty())
            || are_all_violations(state, source.id, &theirs, &hunks)?
        {
            continue;
        }
        let shift = own.get(theirs.path()).map_or(&[][..], |own| &own.change.hunks);
        let lines = hunks.first().map(|hunk| [lines::follow(shift, &hunk.old), hunk.new.clone()]);
        found.push(Lack { path: theirs.change.path, source: Some(source.clone()), lines });
    }
    Ok(found)
}

/// Returns the hunks of `theirs` in `symbol`, unless `own` has them.
fn lacked_in(
    state: &State,
    symbol: &str,
    own: Option<&ChangedFile>,
    theirs: &ChangedFile,
) -> Result<Vec<Hunk>> {
    let layout = theirs.revision(state)?.map(|revision| Layout::from(revision.base_symbols()));
    let content = theirs.content(state)?;
    let (base, new) = (FileVersion::new(&content.base, &layout), content.as_version());
    let own = own.map(|own| own.content(state)).transpose()?.map(|own| own.as_version());
    let has_them = |own: FileVersion| {
        let versions = [base, own, new];
        let [base, own, new] = versions.map(|version| version.text_of(symbol));
        versions.iter().all(|version| version.layout.is_some())
            && merge::includes(&base, &own, &new)
    };
    Ok(if own.is_some_and(has_them) { Vec::new() } else { layout::touched(base, new, symbol) })
}

/// Returns whether all of `hunks` are claim violations, and so ACC102 instead.
fn are_all_violations(
    state: &State,
    checkout: CheckoutId,
    file: &ChangedFile,
    hunks: &[Hunk],
) -> Result<bool> {
    let offending: Marks = claim_violations::marks_on(state, checkout, file.path())?;
    let content = file.content(state)?;
    let mut marks = hunks.iter().flat_map(|hunk| content.base.marks(&content.lines, hunk));
    Ok(!offending.is_empty() && marks.all(|mark| offending.contains(&mark)))
}
