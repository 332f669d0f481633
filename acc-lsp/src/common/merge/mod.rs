//! The three-way merge of one file, as git does it, over line hashes.

mod histogram;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::lines::{Hunk, Lines, touches};

/// A stretch that both sides changed, in different ways: its lines in each of their versions.
pub type MergeConflict = [Range<u32>; 2];

/// The merged file, or where it cannot be merged.
pub fn merge(base: &Lines, sides: [&Lines; 2]) -> Result<Lines, Vec<MergeConflict>> {
    let edits = sides.map(|side| histogram::diff(base, side));
    let mut all: Vec<(usize, &Hunk)> =
        (0..2).flat_map(|side| edits[side].iter().map(move |hunk| (side, hunk))).collect();
    all.sort_by_key(|(_, hunk)| hunk.old.start);

    let (mut merged, mut clashes, mut copied) = (Lines::default(), Vec::new(), 0);
    let mut rest = &all[..];
    while let Some((_, first)) = rest.first() {
        // Changes that overlap, or lie side by side, stand or fall together.
        let mut old = first.old.clone();
        let joins = |(_, hunk): &&(usize, &Hunk)| {
            let joins = touches(&old, &hunk.old);
            old.end = if joins { old.end.max(hunk.old.end) } else { old.end };
            joins
        };
        let (group, later) = rest.split_at(rest.iter().take_while(joins).count());
        let in_side = |side: usize| {
            let mut own = group.iter().filter(|(of, _)| *of == side).map(|(_, hunk)| hunk);
            let first = own.next()?;
            let last = own.next_back().unwrap_or(first);
            Some(
                first.new.start - (first.old.start - old.start)
                    ..last.new.end + (old.end - last.old.end),
            )
        };
        merged.append(base, &(copied..old.start));
        match [in_side(0), in_side(1)] {
            [Some(ours), Some(theirs)] if sides[0].slice(&ours) != sides[1].slice(&theirs) => {
                clashes.push([ours, theirs]);
            }
            [Some(ours), _] => merged.append(sides[0], &ours),
            [None, theirs] => theirs.iter().for_each(|theirs| merged.append(sides[1], theirs)),
        }
        (copied, rest) = (old.end, later);
    }
    merged.append(base, &(copied..base.count()));
    if clashes.is_empty() { Ok(merged) } else { Err(clashes) }
}

/// Whether `whole` has all that `part` did to `base`.
pub fn includes(base: &Lines, whole: &Lines, part: &Lines) -> bool {
    whole == part || merge(base, [whole, part]).is_ok_and(|merged| merged == *whole)
}
