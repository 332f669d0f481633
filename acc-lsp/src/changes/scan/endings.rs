//! Changes of line endings, which line hashes leave out and at which git stops all the same.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use super::status::MAX_PATHSPECS;
use crate::common::lines::Lines;
use crate::git::Git;

/// The changed files of one scan. Git is asked about them once, and only if one has CRLF.
pub(super) struct Endings<'a> {
    git: Git<'a>,
    paths: Vec<&'a str>,
    converted: OnceLock<BTreeSet<String>>,
}

impl<'a> Endings<'a> {
    pub(super) fn new(git: Git<'a>, paths: Vec<&'a str>) -> Self {
        Self { git, paths, converted: OnceLock::new() }
    }

    /// Returns the lines of `old` that stand in `new` with the same text and, as git would store
    /// them, other bytes.
    pub(super) fn changed(&self, path: &str, [old, new]: [(&[u8], &Lines); 2]) -> Vec<Range<u32>> {
        if new.1.count() == 1 && new.0.contains(&0) {
            return Vec::new();
        }
        let drops_cr = new.0.contains(&b'\r') && self.converted().contains(path);
        let is_same = |old: &[u8], new: &[u8]| match new.strip_suffix(b"\r\n") {
            Some(text) if drops_cr => old.strip_suffix(b"\n") == Some(text),
            _ => old == new,
        };
        let [before, after] =
            [old.0, new.0].map(|bytes| Vec::from_iter(bytes.split_inclusive(|it| *it == b'\n')));
        let mut changed = Vec::<Range<u32>>::new();
        for (from, to) in old.1.kept_in(new.1) {
            match changed.last_mut() {
                _ if is_same(before[from as usize], after[to as usize]) => {}
                Some(run) if run.end == from => run.end += 1,
                _ => changed.push(from..from + 1),
            }
        }
        changed
    }

    /// Returns the files whose CRLF git stores as LF.
    fn converted(&self) -> &BTreeSet<String> {
        self.converted.get_or_init(|| {
            let setting = self.git.line(["config", "--bool-or-str", "core.autocrlf"]);
            let by_default = setting.is_some_and(|setting| setting != "false");
            let converts = |line: &str| {
                let (facts, path) = line.split_once('\t')?;
                let attribute = facts.split_once("attr/")?.1.trim();
                let is_text = if attribute.is_empty() { by_default } else { attribute != "-text" };
                // A file that is stored with CRLF stays so.
                let has_cr = facts.starts_with("i/crlf") || facts.starts_with("i/mixed");
                (is_text && !has_cr).then(|| path.to_owned())
            };
            let list = |paths: &[&str]| {
                let listed = self.git.run(["ls-files", "--eol", "-z", "--"].iter().chain(paths));
                Vec::from_iter(listed.unwrap_or_default().split('\0').filter_map(converts))
            };
            self.paths.chunks(MAX_PATHSPECS).flat_map(list).collect()
        })
    }
}
