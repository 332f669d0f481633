//! The difference that git merges by: a histogram diff.
//!
//! The library's own first sets aside the lines that both files start and end with. It then counts
//! repeated lines differently, and some merges that git refuses come out clean.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Token};

use crate::common::lines::{Hunk, Lines};

/// A line that occurs more often than this is no anchor.
const MAX_OCCURRENCES: usize = 64;

pub(super) fn diff(old: &Lines, new: &Lines) -> Vec<Hunk> {
    let input = old.interned_with(new);
    // The library takes no ready pairs, so it is given files in which only they are equal.
    let before = Vec::from_iter((0..old.count()).map(Token));
    let mut after = Vec::from_iter((0..new.count()).map(|line| Token(old.count() + line)));
    for (from, to) in pairs(&input) {
        after[to as usize] = Token(from);
    }
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::MyersMinimal, &before, &after, old.count() + new.count());
    diff.postprocess_no_heuristic(&input);
    diff.hunks().map(|hunk| Hunk { old: hunk.before, new: hunk.after }).collect()
}

/// The lines that stay, by their numbers in each version.
fn pairs(input: &InternedInput<u32>) -> Vec<(u32, u32)> {
    let [old, new] = [&input.before, &input.after]
        .map(|file| Lines::from_iter(file.iter().map(|token| token.0)));
    let mut positions = vec![Vec::new(); input.interner.num_tokens() as usize];
    let (mut pairs, mut open) = (Vec::new(), vec![[0..old.count(), 0..new.count()]]);
    while let Some([a, b]) = open.pop() {
        let parts = [old.slice(&a), new.slice(&b)];
        parts[0].iter().enumerate().for_each(|(at, line)| positions[*line as usize].push(at));
        let found = anchor(parts, &positions);
        parts[0].iter().for_each(|line| positions[*line as usize].clear());
        match found {
            Some(runs) => {
                let [x, y] = [(&runs[0], a.start), (&runs[1], b.start)]
                    .map(|(run, start)| start + run.start as u32..start + run.end as u32);
                open.extend([[a.start..x.start, b.start..y.start], [x.end..a.end, y.end..b.end]]);
                pairs.extend(x.zip(y));
            }
            None => {
                let [old, new] = parts.map(|part| Lines::from_iter(part.iter().copied()));
                pairs.extend(old.kept_in(&new).map(|(x, y)| (a.start + x, b.start + y)));
            }
        }
    }
    pairs
}

/// The run of common lines to split at. A later run wins if it is longer or has a rarer line.
/// `positions` has where each line stands in `old`.
fn anchor([old, new]: [&[u32]; 2], positions: &[Vec<usize>]) -> Option<[Range<usize>; 2]> {
    let (mut best, mut longest, mut rarest, mut next) = (None, 1, MAX_OCCURRENCES + 1, 0);
    while let Some(line) = new.get(next) {
        let (to, mut covered) = (next, 0);
        next += 1;
        for &from in
            positions.get(*line as usize).filter(|all| all.len() <= rarest).into_iter().flatten()
        {
            if from < covered {
                continue;
            }
            let is_same = |(a, b): &(&u32, &u32)| a == b;
            let back = old[..from].iter().rev().zip(new[..to].iter().rev()).take_while(is_same);
            let (back, on) =
                (back.count(), old[from..].iter().zip(&new[to..]).take_while(is_same).count());
            let run = from - back..from + on;
            let rarity =
                old[run.clone()].iter().map(|line| positions[*line as usize].len()).min()?;
            (covered, next) = (run.end, next.max(to + on));
            if run.len() > longest || rarity < rarest {
                (longest, rarest, best) = (run.len(), rarity, Some([run, to - back..to + on]));
            }
        }
    }
    best.filter(|_| rarest <= MAX_OCCURRENCES)
}
