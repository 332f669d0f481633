//! Projects written inline, with the edges expected of them.

use std::collections::BTreeMap;
use std::io;
use std::sync::Mutex;

use acc_analyzers::{Detail, EdgeKind, Files, Index, Language};

#[derive(Default)]
pub(crate) struct Project {
    pub(crate) files: BTreeMap<String, Vec<u8>>,
    pub(crate) reads: Mutex<Vec<String>>,
}

impl Files for Project {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.reads.lock().unwrap().push(path.to_owned());
        self.files.get(path).cloned().ok_or_else(|| io::Error::other("it is gone"))
    }
}

/// Splits a fixture into its files. Each starts at a line `//- path`, where `-> a ~b` may follow
/// to say that it imports `a` and refers to `b`. Lines lose the indentation of that header.
fn sections(fixture: &str) -> impl Iterator<Item = (&str, &str, String)> {
    let indentation = fixture[..fixture.find("//- ").unwrap()].rsplit('\n').next().unwrap();
    fixture.split("//- ").skip(1).map(move |section| {
        let (header, body) = section.split_once('\n').unwrap_or((section, ""));
        let (path, edges) = header.split_once(" -> ").unwrap_or((header, ""));
        let lines = body.split('\n').map(|line| line.strip_prefix(indentation).unwrap_or(line));
        (path.trim(), edges, lines.collect::<Vec<_>>().join("\n"))
    })
}

impl Project {
    pub(crate) fn new(fixture: &str) -> Self {
        let files = sections(fixture).map(|(path, _, text)| (path.to_owned(), text.into_bytes()));
        Self { files: files.collect(), ..Self::default() }
    }

    pub(crate) fn write(&mut self, path: &str, text: impl Into<Vec<u8>>) {
        self.files.insert(path.to_owned(), text.into());
    }

    pub(crate) fn index(&self, detail: Detail) -> Index {
        Index::build(self.files.keys().rev().cloned().collect(), self, &Language::ALL, detail)
    }
}

/// A file's targets as a fixture writes them, sorted.
pub(crate) fn targets(index: &Index, file: &str) -> Vec<String> {
    let mark = |kind| if kind == EdgeKind::Import { "" } else { "~" };
    let mut targets: Vec<_> =
        index.edges(file).iter().map(|it| [mark(it.kind), &it.to].concat()).collect();
    targets.sort();
    targets.dedup();
    targets
}

/// Holds every file to exactly the edges in its header, also with a BOM and CRLF in all files.
#[track_caller]
pub(crate) fn check(fixture: &str) {
    let (plain, mut windows) = (Project::new(fixture), Project::default());
    for (path, _, text) in sections(fixture) {
        windows.write(path, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    for (project, detail) in
        [(&plain, Detail::All), (&windows, Detail::All), (&plain, Detail::Imports)]
    {
        let index = project.index(detail);
        assert_eq!(index.skipped().collect::<Vec<_>>(), []);
        for (path, expected, _) in sections(fixture) {
            let wanted = |target: &&str| detail == Detail::All || !target.starts_with('~');
            let mut expected: Vec<_> = expected.split_whitespace().filter(wanted).collect();
            expected.sort_unstable();
            assert_eq!(targets(&index, path), expected, "the edges of {path}");
        }
    }
}
