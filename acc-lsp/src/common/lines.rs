//! Files as lists of line hashes: enough to tell what changed where, with no text in the ledger.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// A BOM, the kind of line ending and a missing final newline make no difference.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Lines(Vec<u32>);

/// Lines `old` of one version became lines `new` of the next. Both count from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

/// One line added (positive) or removed (negative), wherever it stands.
pub type Mark = i64;
pub type Marks = BTreeSet<Mark>;

impl Lines {
    /// A binary file is one line.
    pub fn of(bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        if bytes.iter().take(8000).any(|byte| *byte == 0) {
            return Self(vec![xxh3_64(bytes) as u32]);
        }
        let hash = |line: &[u8]| {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            xxh3_64(line.strip_suffix(b"\r").unwrap_or(line)) as u32
        };
        Self(bytes.split_inclusive(|byte| *byte == b'\n').map(hash).collect())
    }

    pub fn hash(&self) -> String {
        let mut hasher = Xxh3::new();
        self.0.iter().for_each(|line| hasher.update(&line.to_le_bytes()));
        format!("{:016x}", hasher.digest())
    }

    pub fn count(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn append(&mut self, from: &Self, lines: &Range<u32>) {
        self.0.extend(from.slice(lines));
    }

    /// Both versions as the diff library takes them.
    pub fn interned_with(&self, new: &Self) -> InternedInput<u32> {
        let mut input = InternedInput::default();
        input.update_before(self.0.iter().copied());
        input.update_after(new.0.iter().copied());
        input
    }

    pub fn diff(&self, new: &Self) -> Vec<Hunk> {
        let input = self.interned_with(new);
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_no_heuristic(&input);
        diff.hunks().map(|hunk| Hunk { old: hunk.before, new: hunk.after }).collect()
    }

    /// Returns each line that `new` still has: its number here, and there.
    pub fn kept_in(&self, new: &Self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let end = Hunk { old: self.count()..self.count(), new: new.count()..new.count() };
        let mut from = (0, 0);
        self.diff(new).into_iter().chain([end]).flat_map(move |hunk| {
            let (old, new) = std::mem::replace(&mut from, (hunk.old.end, hunk.new.end));
            (old..hunk.old.start).zip(new..)
        })
    }

    /// Returns these lines with `ranges` changed, in the same way on every call.
    pub fn altered(&self, ranges: &[Range<u32>]) -> Self {
        let mut lines = self.0.clone();
        for at in ranges.iter().flat_map(|range| range.start..range.end.min(self.count())) {
            lines[at as usize] = !self.0[at as usize];
        }
        Self(lines)
    }

    /// The marks of one hunk between this version and `new`.
    pub fn marks<'a>(&'a self, new: &'a Self, hunk: &Hunk) -> impl Iterator<Item = Mark> + use<'a> {
        let removed = self.slice(&hunk.old).iter().map(|line| -1 - Mark::from(*line));
        removed.chain(new.slice(&hunk.new).iter().map(|line| 1 + Mark::from(*line)))
    }

    pub fn all_marks(&self, new: &Self) -> Marks {
        self.diff(new).iter().flat_map(|hunk| self.marks(new, hunk)).collect()
    }

    /// `new` with `hunks` undone. Their old ranges are moved to where they lie in the result.
    pub fn undo(&self, new: &Self, hunks: &mut [Hunk]) -> Self {
        let (mut lines, mut copied) = (Vec::new(), 0);
        for hunk in hunks {
            lines.extend(new.slice(&(copied..hunk.new.start)));
            let start = lines.len() as u32;
            lines.extend(self.slice(&hunk.old));
            (hunk.old, copied) = (start..lines.len() as u32, hunk.new.end);
        }
        lines.extend(&new.0[copied as usize..]);
        Self(lines)
    }

    pub fn slice(&self, range: &Range<u32>) -> &[u32] {
        &self.0[range.start as usize..range.end as usize]
    }
}

/// Whether two ranges share a line or lie side by side.
pub fn touches(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start <= b.end && b.start <= a.end
}

pub fn within(inner: &Range<u32>, outer: &Range<u32>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// Where `lines` of the old version lie in the new one.
pub fn follow(hunks: &[Hunk], lines: &Range<u32>) -> Range<u32> {
    let moved = |line: u32| match hunks[..hunks.partition_point(|it| it.old.start <= line)].last() {
        Some(hunk) if line < hunk.old.end => hunk.new.start,
        Some(hunk) => hunk.new.end + (line - hunk.old.end),
        None => line,
    };
    let start = moved(lines.start);
    start..if lines.is_empty() { start } else { moved(lines.end - 1) + 1 }
}

impl FromIterator<u32> for Lines {
    fn from_iter<T: IntoIterator<Item = u32>>(hashes: T) -> Self {
        Self(hashes.into_iter().collect())
    }
}

impl From<Lines> for String {
    fn from(lines: Lines) -> Self {
        lines.0.iter().fold(Self::new(), |mut hex, line| {
            let _ = write!(hex, "{line:08x}");
            hex
        })
    }
}

impl TryFrom<String> for Lines {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        let line = |at| u32::from_str_radix(hex.get(at..at + 8).unwrap_or_default(), 16);
        (0..hex.len()).step_by(8).map(line).collect::<Result<_, _>>().map(Self)
    }
}
