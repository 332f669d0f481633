//! What a tool call is about to make of a file.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::common::lines::{Hunk, Lines, Marks};

#[derive(Clone, Debug, PartialEq)]
pub enum Draft {
    /// The call does not say.
    Unknown,
    /// All of the new text, which may have been written from an older version of the file.
    Whole(String),
    Replacements(Vec<Replacement>),
    /// The lines below `*** Update File:` in the `apply_patch` format.
    Patch(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub is_everywhere: bool,
}

impl Draft {
    /// The file afterwards. `None` where the tool would fail, or guess in a way of its own.
    pub fn apply(&self, text: &str) -> Option<String> {
        match self {
            Self::Unknown => None,
            Self::Whole(new) => Some(new.clone()),
            Self::Replacements(all) => all.iter().try_fold(unix(text), |text, it| it.apply(&text)),
            Self::Patch(lines) => patch(text, lines),
        }
    }
}

impl Replacement {
    fn apply(&self, text: &str) -> Option<String> {
        let (old, new) = (unix(&self.old), unix(&self.new));
        if old.is_empty() {
            return text.is_empty().then_some(new);
        }
        let count = text.matches(&old).count();
        (count == 1 || (count > 1 && self.is_everywhere)).then(|| text.replace(&old, &new))
    }
}

fn unix(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// Each chunk goes to the first place that fits after the chunk before it, and after the line that
/// its `@@` quotes. One that only adds lines goes to the end of the file.
fn patch(text: &str, patch: &[String]) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let (mut result, mut appended, mut copied, mut from) = (Vec::new(), Vec::new(), 0, 0);
    for chunk in patch.chunk_by(|_, next| !next.starts_with("@@")) {
        let (mut old, mut new, mut is_last) = (Vec::new(), Vec::new(), false);
        for line in chunk {
            match line.split_at_checked(1).unwrap_or((" ", line)) {
                ("-", rest) => old.push(rest),
                ("+", rest) => new.push(rest),
                (" ", rest) => [&mut old, &mut new].into_iter().for_each(|side| side.push(rest)),
                ("@", "@" | "@ ") => {}
                ("@", rest) => from = seek(&lines, &[rest.strip_prefix("@ ")?], from)? + 1,
                _ if line.trim() == "*** End of File" => is_last = true,
                _ => return None,
            }
        }
        if old.is_empty() {
            appended.extend(new);
            continue;
        }
        let find = |old: &[&str]| {
            let end = lines.len().saturating_sub(old.len());
            seek(&lines, old, if is_last { end.max(from) } else { from })
        };
        // A last empty line may stand for the end of the file, or for nothing.
        if old.len() > 1 && old.last() == Some(&"") && find(&old).is_none() {
            old.pop();
            new.pop_if(|line| line.is_empty());
        }
        let start = find(&old)?;
        result.extend(&lines[copied..start]);
        result.extend(new);
        (copied, from) = (start + old.len(), start + old.len());
    }
    result.extend(lines[copied..].iter().chain(&appended));
    Some(result.into_iter().flat_map(|line| [line, "\n"]).collect())
}

/// An exact match anywhere comes before one that differs in white space.
fn seek(lines: &[&str], wanted: &[&str], from: usize) -> Option<usize> {
    let views: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
    let find = |view: fn(&str) -> &str| {
        let fits = |there: &[&str]| there.iter().zip(wanted).all(|(a, b)| view(a) == view(b));
        lines.get(from..)?.windows(wanted.len()).position(fits)
    };
    views.into_iter().find_map(find).map(|at| from + at)
}

/// The hunks from `before` to `after` that undo some of `work`. Lines with no word in them are
/// too common to be anyone's, and a line that only gains words, as an import may, is not undone.
pub fn undoing(before: &str, after: &str, work: &Marks) -> Vec<Hunk> {
    let texts = [before, after].map(|text| Vec::from_iter(text.lines()));
    let [old, new] = [before, after].map(|text| Lines::of(text.as_bytes()));
    let text = |side: usize, lines: &Range<u32>| {
        texts[side].get(lines.start as usize..lines.end as usize).unwrap_or_default()
    };
    let mut hunks = old.diff(&new);
    hunks.retain(|hunk| {
        let (removed, added) = (text(0, &hunk.old), text(1, &hunk.new));
        let kept: BTreeSet<&str> = added.iter().flat_map(|line| words(line)).collect();
        let matters = removed.iter().map(|line| words(line).any(|word| !kept.contains(word)));
        let matters = matters.chain(added.iter().map(|line| words(line).next().is_some()));
        old.marks(&new, hunk).zip(matters).any(|(mark, matters)| matters && work.contains(&-mark))
    });
    hunks
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_lands_where_the_tools_put_it() {
        for (patch, wanted) in [
            ("@@\n-x\n+y", Some("a y b x")),
            ("@@ b\n-x\n+y", Some("a x b y")),
            ("-x\n+y\n@@\n-x\n+z", Some("a y b z")),
            ("@@\n-x\n+y\n*** End of File", Some("a x b y")),
            ("@@ a\n+y", Some("a x b x y")),
            ("@@\n   b\n-x\n\n", Some("a x b")),
            ("@@\n-c", None),
            ("@@ c\n-x", None),
        ] {
            let after = Draft::Patch(patch.lines().map(String::from).collect()).apply("a\nx\nb\nx");
            let after = after.map(|text| Vec::from_iter(text.split_whitespace()).join(" "));
            assert_eq!(after.as_deref(), wanted, "{patch}");
        }
    }
}
