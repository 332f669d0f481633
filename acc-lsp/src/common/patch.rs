//! A unified diff, of the same hunks that a change summary has.

use super::lines::{Hunk, Lines};

const CONTEXT: u32 = 3;

/// Returns a unified diff, empty if no path or line differs. A missing file has no text.
pub fn unified([from, to]: [&str; 2], old: Option<&str>, new: Option<&str>) -> String {
    let mut patch = match from == to {
        true => String::new(),
        false => format!("diff --git a/{from} b/{to}\nrename from {from}\nrename to {to}\n"),
    };
    let texts = [old, new].map(Option::unwrap_or_default);
    let hunks = Lines::of(texts[0].as_bytes()).diff(&Lines::of(texts[1].as_bytes()));
    if hunks.is_empty() {
        return patch;
    }
    let name = |side: &str, path: &str, text: Option<&str>| {
        text.map_or("/dev/null".to_owned(), |_| format!("{side}/{path}"))
    };
    patch += &format!("--- {}\n+++ {}\n", name("a", from, old), name("b", to, new));
    let [old, new] = texts.map(|text| text.lines().collect::<Vec<_>>());
    let marked = |mark: char, lines: &[&str], from: u32, to: u32| -> String {
        lines[from as usize..to as usize].iter().map(|line| format!("{mark}{line}\n")).collect()
    };
    for group in hunks.chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let before = CONTEXT.min(first.old.start);
        let after = CONTEXT.min(old.len() as u32 - last.old.end);
        let span = |start: u32, end: u32| {
            let (start, count) = (start - before, end + after - (start - before));
            // An empty stretch is named by the line before it.
            format!("{},{count}", start + u32::from(count > 0))
        };
        let (from, to) = (span(first.old.start, last.old.end), span(first.new.start, last.new.end));
        patch += &format!("@@ -{from} +{to} @@\n");
        let mut shown = first.old.start - before;
        for Hunk { old: removed, new: added } in group {
            patch += &marked(' ', &old, shown, removed.start);
            patch += &marked('-', &old, removed.start, removed.end);
            patch += &marked('+', &new, added.start, added.end);
            shown = removed.end;
        }
        patch += &marked(' ', &old, shown, shown + after);
    }
    patch
}
