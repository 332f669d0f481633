//! The analyzers. An input is a project, as in their tests: each file starts at a line `//- path`.

use std::collections::BTreeMap;
use std::io;

use acc_analyzers::{
    Change, Detail, Files, Index, Language, LocalCheckout, Need, Outline, Outlines, Revision, Side,
    code_lines,
};
use acc_lsp::readers::scope;

use crate::less_a_line;

struct Project(BTreeMap<String, Vec<u8>>);

impl Project {
    fn new(input: &[u8]) -> Self {
        let (mut files, mut path, mut margin) = (BTreeMap::<_, Vec<u8>>::new(), None, 0);
        for line in input.split_inclusive(|byte| *byte == b'\n') {
            let indent = line.len() - line.trim_ascii_start().len();
            if let Some(header) = line[indent..].strip_prefix(b"//- ") {
                let header = String::from_utf8_lossy(&header[..header.len().min(200)]);
                let written = header.split_whitespace().next().unwrap_or_default();
                path = scope::join(scope::ROOT, written).filter(|path| path != scope::ROOT);
                margin = indent;
                files.extend(path.clone().map(|path| (path, Vec::new())));
            } else if let Some(text) = path.as_ref().and_then(|path| files.get_mut(path)) {
                text.extend(&line[margin.min(indent).min(line.len() - 1)..]);
            }
        }
        Self(files)
    }

    fn index(&self) -> Index {
        Index::build(self.0.keys().cloned().collect(), self, &Language::ALL, Detail::All)
    }
}

impl Files for Project {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

/// Scanners, manifests and resolvers. Edges lie in their files, and an update equals a rebuild.
pub(crate) fn imports(input: &[u8]) {
    let mut project = Project::new(input);
    let mut index = project.index();
    for (path, edges) in index.sources() {
        for span in edges.iter().map(|edge| edge.span.start as usize..edge.span.end as usize) {
            assert!(project.0[&**path].get(span).is_some(), "an edge lies outside {path}");
        }
    }
    let Some((path, text)) = crate::dice(input).choice(&mut project.0) else { return };
    *text = less_a_line(text);
    index.update(&[Change::Written(path.clone())], &project);
    let rebuilt = project.index();
    assert_eq!(Vec::from_iter(index.sources()), Vec::from_iter(rebuilt.sources()));
}

/// Outlines and comments. Symbols lie in their files, and a revision survives being stored.
pub(crate) fn outline(input: &[u8]) {
    for (path, text) in Project::new(input).0 {
        code_lines(&path, &text);
        let revision = revision(&path, Some(&less_a_line(&text)), &text);
        let lines = text.split(|byte| *byte == b'\n').count() as u32;
        for symbol in revision.symbols() {
            assert!(symbol.lines.start < symbol.lines.end.min(lines), "{symbol:?}");
        }
        revision.altered_exports(&path);
        let stored = serde_json::to_string(&revision).unwrap();
        assert_eq!(revision, serde_json::from_str(&stored).unwrap());
    }
}

/// The forecast for one side that wrote one file, and one that takes a line from each of the rest.
pub(crate) fn breaks(input: &[u8]) {
    let project = Project::new(input);
    let revise = |(path, text): (&String, &Vec<u8>)| {
        [revision(path, Some(text), &less_a_line(text)), revision(path, None, text)]
    };
    let revisions = Vec::from_iter(project.0.iter().map(revise));
    let user = crate::dice(input).usize(..revisions.len().max(1));
    let [changer, user] = [false, true].map(|is_user| {
        let files = project.0.keys().zip(&revisions).enumerate();
        let own = files.filter(|(at, _)| (*at == user) == is_user);
        Side::from_iter(own.map(|(_, (path, pair))| (&**path, &pair[usize::from(is_user)])))
    });
    let (index, outlines) = (project.index(), Outlines::default());
    acc_analyzers::breaks(
        &changer,
        &user,
        &Viewer { project: &project, own: &user, index, outlines },
    );
}

fn revision(path: &str, base: Option<&[u8]>, new: &[u8]) -> Revision {
    let [base, new] = [base, Some(new)].map(|text| Outline::of(path, text?));
    Revision::between(base.as_ref(), new.as_ref())
}

struct Viewer<'a> {
    project: &'a Project,
    own: &'a Side<'a>,
    index: Index,
    outlines: Outlines,
}

impl LocalCheckout for Viewer<'_> {
    fn index(&self, _: Need) -> Option<&Index> {
        Some(&self.index)
    }

    fn files(&self) -> &dyn Files {
        self.project
    }

    fn own(&self) -> &Side<'_> {
        self.own
    }

    fn outlines(&self) -> &Outlines {
        &self.outlines
    }
}
