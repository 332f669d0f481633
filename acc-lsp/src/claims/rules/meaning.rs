//! What a version of a source file means beyond its lines: which are code, and which exports it
//! keeps.

use std::ops::Range;

use acc_analyzers::{Altered, Language, Outline};
use serde::{Deserialize, Serialize};

use crate::common::layout::{FileVersion, Layout};
use crate::common::lines::{Hunk, Lines, Marks};
use crate::config::Policy;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Meaning {
    /// The file's code, which is read only where a role has `comments_elsewhere`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// The base's exports that it does not keep.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub altered: Vec<Altered>,
}

/// A file without its comments and docstrings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code {
    hashes: Lines,
    /// The line of the file that each hash is from.
    places: Vec<u32>,
}

impl Code {
    /// Returns the code of a file that an analyzer reads. One that cannot be parsed is all code.
    pub fn of(path: &str, bytes: &[u8]) -> Option<Self> {
        Language::of(path)?;
        Some(match acc_analyzers::code_lines(path, bytes) {
            Some(lines) => Self {
                hashes: lines.iter().map(|(_, hash)| *hash).collect(),
                places: lines.iter().map(|(line, _)| *line).collect(),
            },
            None => {
                let hashes = Lines::of(bytes);
                Self { places: (0..hashes.count()).collect(), hashes }
            }
        })
    }

    pub fn hash(&self) -> String {
        self.hashes.hash()
    }

    /// Returns the marks of the lines whose code differs in `new`, given the lines of both
    /// versions.
    pub fn changed(&self, new: &Self, [before, after]: [&Lines; 2]) -> Marks {
        let mut hunks = Vec::new();
        for Hunk { old, new: added } in self.hashes.diff(&new.hashes) {
            hunks.extend(self.lines_at(old, before).map(|old| Hunk { old, new: 0..0 }));
            hunks.extend(new.lines_at(added, after).map(|new| Hunk { old: 0..0, new }));
        }
        hunks.iter().flat_map(|hunk| before.marks(after, hunk)).collect()
    }

    fn lines_at(&self, at: Range<u32>, file: &Lines) -> impl Iterator<Item = Range<u32>> {
        let (places, count) = (&self.places[at.start as usize..at.end as usize], file.count());
        places.iter().filter(move |line| **line < count).map(|line| *line..line + 1)
    }
}

/// One version of a file's text.
#[derive(Default)]
pub struct ParsedFile {
    pub lines: Lines,
    /// The file's symbols, if they were asked for and an analyzer reads it.
    pub outline: Option<Outline>,
    pub code: Option<Code>,
    pub layout: Option<Layout>,
}

impl ParsedFile {
    pub fn of(path: &str, bytes: &[u8]) -> Self {
        let outline = Outline::of(path, bytes);
        Self {
            lines: Lines::of(bytes),
            layout: outline.as_ref().map(Layout::of),
            outline,
            code: None,
        }
    }

    /// Parses a file, and its code too if `policy` has a use for that.
    pub fn under(policy: &Policy, path: &str, bytes: &[u8]) -> Self {
        let code = policy.reads_comments().then(|| Code::of(path, bytes)).flatten();
        Self { code, ..Self::of(path, bytes) }
    }

    pub fn as_version(&self) -> FileVersion<'_> {
        FileVersion::new(&self.lines, &self.layout)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::layout::touched;

    const FILE: &str = "fn a() {\n    one();\n}\n\nfn b() {\n    two();\n}\n";

    /// The symbols that any keystroke touches while `typed` is inserted before `place`.
    fn touched_by_typing(place: &str, typed: &str) -> Vec<&'static str> {
        let (mut before, mut found) = (ParsedFile::of("a.rs", FILE.as_bytes()), Vec::new());
        for length in 1..=typed.len() {
            let text = FILE.replacen(place, &format!("{}{place}", &typed[..length]), 1);
            let mut after = ParsedFile::of("a.rs", text.as_bytes());
            let is_touched =
                |name: &&str| !touched(before.as_version(), after.as_version(), name).is_empty();
            found.extend(["a", "b"].into_iter().filter(is_touched));
            after.layout = before.as_version().carry_to(after.as_version());
            before = after;
        }
        found.dedup();
        found
    }

    #[test]
    fn a_syntax_error_moves_no_symbols_border() {
        assert_eq!(touched_by_typing("\n}\n\n", "\n    if x {\n        f(\"{\");\n    }"), ["a"]);
        assert_eq!(touched_by_typing("\n\nfn b", "\n\nfn c() {\n    one();\n}"), ["a"; 0]);
        assert_eq!(touched_by_typing("\n    two", "\n    if x {"), ["b"]);
    }
}
