//! Which of a checkout's deleted files live on as added ones, by git's measure.

use std::collections::BTreeMap;

use super::side::{ChangedFile, Side};
use crate::changes::rules::changes::{Change, ChangeStatus, ScannedFile};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::claims;
use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::common::scope;
use crate::ledger::rules::records::State;

/// The most added files that are compared. Git too finds only exact copies past a limit.
const MAX_CANDIDATES: usize = 7000;

/// Makes claims follow the renames in the checkouts where a file has just come or gone.
pub fn follow_renames(state: &mut State, seen: &[(Checkout, Vec<ScannedFile>)]) -> Result<()> {
    let came_or_went =
        |it: &ScannedFile| matches!(it.status, Some(ChangeStatus::Added | ChangeStatus::Deleted));
    for (checkout, _) in seen.iter().filter(|(_, files)| files.iter().any(came_or_went)) {
        for (from, to) in of_claimed(state, checkout.id)? {
            claims::follow_rename(state, checkout.id, &from, &to)?;
        }
    }
    Ok(())
}

/// Returns the new name of each claimed file or directory that has been renamed in `checkout`.
fn of_claimed(state: &State, checkout: CheckoutId) -> Result<BTreeMap<String, String>> {
    let (side, mut found) = (Side::load(state, checkout, None)?, BTreeMap::new());
    for deleted in side.having(ChangeStatus::Deleted) {
        let Change { path, vanished, .. } = &deleted.change;
        let gone = vanished.as_ref().unwrap_or(path);
        for from in claims::covering(state, path)?.into_iter().map(|it| it.claim.scope.path) {
            if found.contains_key(&from) || !scope::contains(gone, &from) {
                continue;
            }
            let added = target(state, &side, deleted)?;
            let to = added.and_then(|it| it.path().strip_suffix(path.strip_prefix(&from)?));
            // Files that move up out of a directory do not bring its claim to all that is there.
            if let Some(to) = to.filter(|to| !scope::contains(to, &from)) {
                found.insert(from, to.to_owned());
            }
        }
    }
    Ok(found)
}

/// Returns the added file that `deleted` became: the most alike, of those that keep half its bytes.
pub fn target<'a>(
    state: &State,
    side: &'a Side,
    deleted: &ChangedFile,
) -> Result<Option<&'a ChangedFile>> {
    let old = deleted.content(state)?;
    let same_name =
        |file: &ChangedFile| scope::file_name(file.path()) == scope::file_name(deleted.path());
    let hash = old.base.hash();
    let copies = side.having(ChangeStatus::Added).filter(|added| added.change.hash == hash);
    // Git takes no empty file for a renamed one.
    if old.base.count() == 0 {
        return Ok(None);
    }
    if let Some(copy) = copies.min_by_key(|copy| !same_name(copy)) {
        return Ok(Some(copy));
    }
    let weights = weigh(&old.base, &old.widths);
    let mut best = None;
    for added in side.having(ChangeStatus::Added).take(MAX_CANDIDATES) {
        let new = added.content(state)?;
        let theirs = weigh(&new.lines, &new.widths);
        let kept: u64 = weights
            .iter()
            .map(|(line, bytes)| theirs.get(line).map_or(0, |other| *bytes.min(other)))
            .sum();
        let percent = 100 * kept / weights.values().sum::<u64>().max(theirs.values().sum()).max(1);
        if percent >= 50
            && best.as_ref().is_none_or(|(rank, _)| (percent, same_name(added)) > *rank)
        {
            best = Some(((percent, same_name(added)), added));
        }
    }
    Ok(best.map(|(_, added)| added))
}

/// Returns how many bytes a file spends on each distinct line.
fn weigh(lines: &Lines, widths: &[u16]) -> BTreeMap<u32, u64> {
    // An unsaved buffer comes without widths.
    const USUAL: u16 = 32;
    let mut weights = BTreeMap::new();
    for (at, line) in lines.slice(&(0..lines.count())).iter().enumerate() {
        *weights.entry(*line).or_default() += u64::from(*widths.get(at).unwrap_or(&USUAL));
    }
    weights
}

/// Returns a file that `side` moved out of `dir`, if it has moved that whole directory away.
pub fn out_of<'a>(state: &State, side: &'a Side, dir: &str) -> Result<Option<&'a ChangedFile>> {
    let emptied = |file: &&ChangedFile| {
        scope::contains(dir, file.path())
            && file.change.vanished.as_ref().is_some_and(|gone| scope::contains(gone, dir))
    };
    for deleted in side.having(ChangeStatus::Deleted).filter(emptied) {
        if let Some(added) = target(state, side, deleted)? {
            return Ok(Some(added));
        }
    }
    Ok(None)
}
