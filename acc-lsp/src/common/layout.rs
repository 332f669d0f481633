//! Where a file's symbols lie, and whether a change touches one of them.
//!
//! A symbol is touched when its own lines differ. A diff alone cannot say so: it may place a new
//! function's first lines inside the end of the one before.

use std::ops::Range;

use acc_analyzers::{Outline, Symbol};
use serde::{Deserialize, Serialize};

use super::lines::{Hunk, Lines};
use super::{lines, scope};

/// The name and lines of each symbol, in source order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Layout {
    symbols: Vec<(String, Range<u32>)>,
    /// Whether it is a parser's guess at a file with a syntax error.
    #[serde(skip)]
    pub is_guess: bool,
}

/// One version of a file. It has no layout if no analyzer has read it.
#[derive(Clone, Copy)]
pub struct FileVersion<'a> {
    pub lines: &'a Lines,
    pub layout: Option<&'a Layout>,
}

impl Layout {
    pub fn of(outline: &Outline) -> Self {
        Self { is_guess: outline.is_broken(), ..Self::from(outline.symbols()) }
    }

    pub fn has(&self, symbol: &str) -> bool {
        !self.blocks(symbol).is_empty()
    }

    /// The stretches of `symbol` and its members, which in Rust and Go may lie apart.
    pub fn blocks(&self, symbol: &str) -> Vec<Range<u32>> {
        let mut blocks = Vec::<Range<u32>>::new();
        for (_, lines) in self.symbols.iter().filter(|(name, _)| scope::holds(symbol, name)) {
            match blocks.last_mut() {
                Some(last) if overlap(last, lines) => last.end = last.end.max(lines.end),
                _ => blocks.push(lines.clone()),
            }
        }
        blocks
    }
}

impl From<&[Symbol]> for Layout {
    fn from(symbols: &[Symbol]) -> Self {
        let symbols = symbols.iter().map(|it| (it.name.clone(), it.lines.clone())).collect();
        Self { symbols, is_guess: false }
    }
}

impl<'a> FileVersion<'a> {
    pub fn new(lines: &'a Lines, layout: &'a Option<Layout>) -> Self {
        Self { lines, layout: layout.as_ref() }
    }

    /// The lines of `symbol`, wherever they stand.
    pub fn text_of(self, symbol: &str) -> Lines {
        let mut text = Lines::default();
        for block in self.layout.iter().flat_map(|layout| layout.blocks(symbol)) {
            text.append(self.lines, &self.clamp(&block));
        }
        text
    }

    /// The layout of `next`. Where that has none or only a guess, as while a line is half typed,
    /// this version's symbols are followed into it.
    pub fn carry_to(self, next: FileVersion) -> Option<Layout> {
        let is_sound = next.layout.is_some_and(|layout| !layout.is_guess);
        let Some(known) = self.layout.filter(|_| !is_sound) else { return next.layout.cloned() };
        let hunks = self.lines.diff(next.lines);
        let guessed = next.layout.map_or(&[][..], |layout| &layout.symbols);
        let mut symbols = Vec::new();
        for (name, old) in &known.symbols {
            let old = self.clamp(old);
            let followed = next.clamp(&lines::follow(&hunks, &old));
            let length = old.end - old.start;
            let starts = [followed.start, followed.end.saturating_sub(length)];
            let mut places = starts.into_iter().map(|start| next.clamp(&(start..start + length)));
            let intact = places.find(|new| next.lines.slice(new) == self.lines.slice(&old));
            // A guess that reaches past the changed lines has swallowed the symbols after them.
            let last = hunks.iter().rfind(|hunk| lines::touches(&hunk.old, &old));
            let end = last.map_or(0, |hunk| hunk.new.end).max(followed.end);
            let fits = |(other, new): &&(String, Range<u32>)| {
                other == name && overlap(new, &followed) && new.end <= end
            };
            let new = intact.or_else(|| guessed.iter().find(fits).map(|(_, new)| new.clone()));
            let is_gone = |hunk: &Hunk| hunk.new.is_empty() && lines::within(&old, &hunk.old);
            let new = new.or((!hunks.iter().any(is_gone)).then_some(followed));
            symbols.extend(new.map(|new| (name.clone(), new)));
        }
        let names: std::collections::BTreeSet<&String> =
            known.symbols.iter().map(|(name, _)| name).collect();
        symbols.extend(guessed.iter().filter(|(name, _)| !names.contains(name)).cloned());
        symbols.sort_by_key(|(_, lines)| lines.start);
        Some(Layout { symbols, is_guess: known.is_guess })
    }

    fn clamp(self, lines: &Range<u32>) -> Range<u32> {
        let end = lines.end.min(self.lines.count());
        lines.start.min(end)..end
    }
}

/// The hunks from `before` to `after` that add, change or remove `symbol`. Where neither version
/// has a layout, that is all of them.
pub fn touched(before: FileVersion, after: FileVersion, symbol: &str) -> Vec<Hunk> {
    let mut hunks = before.lines.diff(after.lines);
    let Some(new) = before.carry_to(after) else { return hunks };
    let old = before.layout.cloned().or_else(|| after.carry_to(before)).unwrap_or_default();
    let (before, after) =
        (FileVersion { layout: Some(&old), ..before }, FileVersion { layout: Some(&new), ..after });
    if before.text_of(symbol) == after.text_of(symbol) {
        return Vec::new();
    }
    let (old, new) = (old.blocks(symbol), new.blocks(symbol));
    hunks.retain(|hunk| meets(&hunk.old, &old) || meets(&hunk.new, &new));
    hunks
}

/// The hunks from `before` to `after` that touch a symbol apart from `own` and those around them,
/// and all the other hunks.
pub fn split(before: FileVersion, after: FileVersion, own: &[&str]) -> (Vec<Hunk>, Vec<Hunk>) {
    let hunks = before.lines.diff(after.lines);
    let is_own = |name: &str| own.iter().any(|it| scope::holds(it, name) || scope::holds(name, it));
    let mut names = std::collections::BTreeSet::new();
    for (version, is_old) in [(before, true), (after, false)] {
        for (name, block) in version.layout.iter().flat_map(|layout| &layout.symbols) {
            let is_met = |hunk: &Hunk| overlap(block, if is_old { &hunk.old } else { &hunk.new });
            names.extend((!is_own(name) && hunks.iter().any(is_met)).then_some(name));
        }
    }
    let strays = Vec::from_iter(names.into_iter().flat_map(|name| touched(before, after, name)));
    hunks.into_iter().partition(|hunk| strays.contains(hunk))
}

/// Whether `lines` share a line with one of `blocks`, or are a gap inside one.
fn meets(lines: &Range<u32>, blocks: &[Range<u32>]) -> bool {
    blocks.iter().any(|block| overlap(block, lines))
}

fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}
