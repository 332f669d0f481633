//! Following file edges backwards.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use acc_analyzers::{Language, TestRole, is_test};
use rayon::prelude::*;

use super::Graph;
use crate::common::scope;

pub struct Reached {
    pub file: Arc<str>,
    pub hop: u32,
    /// The file one hop nearer that it depends on.
    pub through: Arc<str>,
}

/// The file at `path`, or those below it.
pub fn files_at(graph: &Graph, path: &str) -> Vec<Arc<str>> {
    if graph.index.contains(path) {
        vec![path.into()]
    } else {
        graph.index.files_in(path).cloned().collect()
    }
}

/// The files that depend on `changed` within `max_depth` hops, and whether more lie beyond.
pub fn dependents(graph: &Graph, changed: &[Arc<str>], max_depth: u32) -> (Vec<Reached>, bool) {
    let mut seen: BTreeSet<Arc<str>> = changed.iter().cloned().collect();
    let (mut frontier, mut reached) = (changed.to_vec(), Vec::new());
    let mut packages = BTreeSet::new();
    for hop in 1.. {
        let mut found = BTreeMap::new();
        for through in frontier {
            let mut direct = Vec::new();
            if is_in_package(&through) {
                // The files of a package use each other with no import. Nothing imports a test.
                let package = scope::parent(&through).unwrap_or(scope::ROOT);
                if is_test(&through) || !packages.insert(package.to_owned()) {
                    continue;
                }
                direct.extend(package_files(graph, package).cloned());
            }
            direct.extend(graph.index.dependents(&through));
            found.extend(
                direct
                    .into_iter()
                    .filter(|file| seen.insert(file.clone()))
                    .map(|file| (file, through.clone())),
            );
        }
        if found.is_empty() || hop > max_depth {
            return (reached, !found.is_empty());
        }
        frontier = found.keys().cloned().collect();
        reached.extend(found.into_iter().map(|(file, through)| Reached { file, hop, through }));
    }
    (reached, false)
}

/// Whether the file belongs to a package that is made of its directory.
fn is_in_package(file: &str) -> bool {
    Language::of(file).is_some_and(Language::has_directory_packages)
}

/// Returns the source files of the package in the directory `package`.
fn package_files<'a>(graph: &'a Graph, package: &'a str) -> impl Iterator<Item = &'a Arc<str>> {
    let is_member =
        move |file: &&Arc<str>| scope::parent(file) == Some(package) && is_in_package(file);
    graph.index.files_in(package).filter(is_member)
}

/// The tests among the files that changed and those that they reach.
pub fn tests(graph: &Graph, changed: &[Arc<str>], reached: &[Reached]) -> BTreeSet<Arc<str>> {
    let files = changed.iter().chain(reached.iter().map(|found| &found.file));
    files.filter(|file| is_test(file) && graph.index.is_source(file)).cloned().collect()
}

/// The tests to run before a change lands.
#[derive(Debug, Default)]
pub struct TestSelection {
    /// The test files that the change can affect, sorted: all of them if a file is uncovered.
    pub tests: Vec<String>,
    /// The changed files that no list of tests is known to cover. With any, the whole suite must run.
    pub uncovered: Vec<String>,
}

/// Selects the tests for `changed`, given the graph after the change.
pub fn select_tests(graph: &Graph, changed: &[String]) -> TestSelection {
    let covering: Vec<_> = changed.par_iter().map(|file| covering_tests(graph, file)).collect();
    let uncovered = changed.iter().zip(&covering).filter(|(_, tests)| tests.is_none());
    let uncovered: Vec<String> = uncovered.map(|(file, _)| file.clone()).collect();
    let mut files: BTreeSet<Arc<str>> = covering.into_iter().flatten().flatten().collect();
    if !uncovered.is_empty() {
        files.extend(graph.index.paths().cloned());
    } else if !changed.is_empty() {
        // A file whose imports were not read may import what changed.
        let is_component =
            |file: &&Arc<str>| [".vue", ".svelte", ".astro"].iter().any(|end| file.ends_with(end));
        let skipped = graph.index.skipped().map(|(file, _)| file);
        let unread = graph.index.paths().filter(is_component).chain(skipped);
        files.extend(affected(graph, unread.cloned().collect()));
    }
    let tests = files.iter().filter(|file| match TestRole::of(file) {
        TestRole::Test => true,
        TestRole::TestOrHelper => !is_imported(graph, file),
        TestRole::Implicit | TestRole::Plain => false,
    });
    TestSelection { tests: tests.map(|file| file.to_string()).collect(), uncovered }
}

/// Returns the tests that depend on `file`, unless it has none or can affect others too.
fn covering_tests(graph: &Graph, file: &str) -> Option<Vec<Arc<str>>> {
    // Imports do not tell who used a deleted file, or who reads a manifest or data.
    if !graph.index.is_source(file) {
        return None;
    }
    let mut tests = Vec::new();
    for file in affected(graph, vec![file.into()]) {
        match TestRole::of(&file) {
            TestRole::Test => tests.push(file),
            TestRole::Plain => {}
            TestRole::TestOrHelper if is_imported(graph, &file) => {}
            // Among tests, a file that nothing imports may set up all the others.
            TestRole::TestOrHelper | TestRole::Implicit => return None,
        }
    }
    (!tests.is_empty()).then_some(tests)
}

/// Returns `files` with all that depend on them, at any depth.
fn affected(graph: &Graph, mut files: Vec<Arc<str>>) -> Vec<Arc<str>> {
    let (reached, _) = dependents(graph, &files, u32::MAX);
    files.extend(reached.into_iter().map(|found| found.file));
    // The tests of a package share their helpers with no import.
    let packaged = files.iter().filter(|file| is_in_package(file));
    let packages: BTreeSet<&str> = packaged.filter_map(|file| scope::parent(file)).collect();
    let siblings = packages.into_iter().flat_map(|package| package_files(graph, package));
    siblings.filter(|file| is_test(file)).chain(&files).cloned().collect()
}

fn is_imported(graph: &Graph, file: &str) -> bool {
    !graph.index.dependents(file).is_empty()
}

#[cfg(test)]
mod tests {
    use std::io;

    use acc_analyzers::Files;

    use super::*;
    use crate::graph::rules::graph::Disk;

    struct Project(&'static [(&'static str, &'static str)]);

    impl Files for Project {
        fn read(&self, path: &str) -> io::Result<Vec<u8>> {
            let file = self.0.iter().find(|(name, _)| *name == path);
            Ok(file.ok_or(io::ErrorKind::NotFound)?.1.into())
        }
    }

    impl Disk for Project {
        fn exists(&self, path: &str) -> bool {
            self.read(path).is_ok()
        }
    }

    impl Project {
        /// Each argument is a list of paths, separated by spaces.
        #[track_caller]
        fn check(&self, changed: &str, tests: &str, uncovered: &str) {
            let paths = self.0.iter().map(|(path, _)| path.to_string()).collect();
            let graph = Graph::build(paths, self, &Language::ALL);
            let changed: Vec<_> = changed.split_whitespace().map(String::from).collect();
            let found = select_tests(&graph, &changed);
            assert_eq!([found.tests.join(" "), found.uncovered.join(" ")], [tests, uncovered]);
        }
    }

    const SCRIPTS: Project = Project(&[
        ("package.json", "{}"),
        ("README.md", ""),
        ("run.sh", ""),
        ("data.json", "{}"),
        ("a.ts", "import './b'"),
        ("b.ts", "import './a'"),
        ("c.ts", "import './b'"),
        ("d.ts", "import './c'"),
        ("e.ts", "import './d'"),
        ("db.ts", ""),
        ("env.ts", ""),
        ("untested.ts", ""),
        ("vitest.config.ts", "import './env'"),
        ("tests/setup.ts", "import '../db'"),
        ("tests/utils.ts", ""),
        ("tests/e.test.ts", "import '../e'; import './utils'"),
        ("tests/f.test.ts", "import '../db'; import '../env'; import '../data.json'"),
    ]);
    const ALL_SCRIPTS: &str = "tests/e.test.ts tests/f.test.ts tests/setup.ts";

    #[test]
    fn covered_files_select_their_tests_at_any_depth() {
        SCRIPTS.check("", "", "");
        SCRIPTS.check("a.ts", "tests/e.test.ts", "");
        SCRIPTS.check("tests/f.test.ts", "tests/f.test.ts", "");
        SCRIPTS.check("tests/utils.ts", "tests/e.test.ts", "");
    }

    #[test]
    fn one_uncovered_file_selects_every_test() {
        let files = "untested.ts deleted.ts tests/deleted.test.ts package.json data.json \
                     README.md run.sh ../a.ts";
        for file in files.split(' ') {
            SCRIPTS.check(&format!("a.ts {file}"), ALL_SCRIPTS, file);
        }
    }

    #[test]
    fn what_a_runner_loads_unasked_is_uncovered_with_all_that_it_imports() {
        for file in ["tests/setup.ts", "db.ts", "vitest.config.ts", "env.ts"] {
            SCRIPTS.check(file, ALL_SCRIPTS, file);
        }
        let project = Project(&[
            ("app.py", ""),
            ("db.py", ""),
            ("conftest.py", "import db"),
            ("test_app.py", "import app"),
            ("test_db.py", "import db, conftest"),
        ]);
        project.check("app.py", "test_app.py", "");
        project.check("db.py conftest.py", "test_app.py test_db.py", "db.py conftest.py");
    }

    #[test]
    fn tests_behind_unread_imports_are_always_selected() {
        let project = Project(&[
            ("a.ts", ""),
            ("a.test.ts", "import './a'"),
            ("b.vue", "<script>import './a'</script>"),
            ("b.test.ts", "import './b.vue'"),
            ("binary.test.ts", "\0"),
            ("other.test.ts", ""),
        ]);
        project.check("a.ts", "a.test.ts b.test.ts binary.test.ts", "");
    }

    #[test]
    fn rust_sources_are_uncovered_because_of_inline_tests() {
        let project = Project(&[
            ("Cargo.toml", "[package]\nname = 'p'\nedition = '2021'"),
            ("src/lib.rs", "pub fn f() {}"),
            ("tests/a.rs", "mod common; use p::f;"),
            ("tests/b.rs", ""),
            ("tests/common/mod.rs", ""),
        ]);
        project.check("src/lib.rs", "tests/a.rs tests/b.rs", "src/lib.rs");
        project.check("tests/common/mod.rs", "tests/a.rs", "");
    }

    #[test]
    fn go_tests_are_selected_by_the_package() {
        let project = Project(&[
            ("go.mod", "module m"),
            ("a/a.go", "package a"),
            ("b/b.go", "package b\nimport \"m/a\""),
            ("b/b_test.go", "package b"),
            ("b/util_test.go", "package b"),
            ("c/c_test.go", "package c"),
        ]);
        project.check("a/a.go", "b/b_test.go b/util_test.go", "");
        project.check("b/util_test.go", "b/b_test.go b/util_test.go", "");
    }
}
