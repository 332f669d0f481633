//! After any edits, an updated graph and its findings equal a rebuild.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;
use crate::config::Config;
use crate::config::config_file::ConfigFile;
use crate::graph::rules::diagnostics::{GraphDiagnostics, Subject};

const CONFIG: &str = "forbidden_deps:\n  - { from: b, to: a/in }\n  - { from: c, to: d }\n";
const DIRS: &[&str] = &["a", "a/in", "b", "c", "d"];

/// Files, with the lines that they can hold. Sources come twice, to be edited most.
const POOL: &[(&[&str], &[&str])] = &[
    SCRIPTS,
    SCRIPTS,
    (
        &[
            "AGENTS.md",
            "a/AGENTS.md",
            "a/in/AGENTS.md",
            "b/AGENTS.md",
            "b/agents.md",
            "c/AGENTS.md",
            PROJECT_RULES,
        ],
        &[
            "## Dependencies\n- a",
            "## Dependencies\n- b",
            "## Dependencies\n- a/in\n- c/x.ts",
            "## Dependencies\n- `A/In`\n- p/sub\n- ../../out",
            "## Ownership\nOwner: a",
            "## Ownership\nOwner: team",
        ],
    ),
    (&["tsconfig.json"], &[r#"{ "compilerOptions": { "paths": { "@/*": ["./a/*"] } } }"#, "{"]),
    (&["package.json"], &[r#"{ "dependencies": { "p": "1" } }"#, "{"]),
    (&["go.mod"], &["module m"]),
    (
        &["a/in/g.go", "b/g.go", "d/g.go", "d/k.java"],
        &["import \"m/a/in\"", "import \"m/b\"", "import \"m/d\""],
    ),
];

const SCRIPTS: (&[&str], &[&str]) = (
    &["a/x.ts", "a/in/x.ts", "b/x.ts", "b/y.ts", "c/x.ts", "d/x.ts"],
    &[
        "import { v } from '../a/x'",
        "import { v as w } from '@/in/x'",
        "import '../b/x'",
        "import '../../b/x'",
        "export * from '../c/x'",
        "export * from '../d/x'",
        "export const v = 1",
        "\0",
    ],
);

#[derive(Clone, Debug)]
enum Edit {
    Write(&'static str, String),
    Remove(&'static str),
    Rename(&'static str, &'static str),
}

#[derive(Default)]
struct Tree(BTreeMap<String, String>);

impl Files for Tree {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.get(path).map(|text| text.clone().into()).ok_or(io::ErrorKind::NotFound.into())
    }
}

impl Disk for Tree {
    fn exists(&self, path: &str) -> bool {
        self.0.keys().any(|file| scope::contains(path, file))
    }
}

impl Tree {
    fn apply(&mut self, edit: Edit) -> Vec<Change> {
        let (from, to) = match edit {
            Edit::Write(path, text) => {
                self.0.insert(path.into(), text);
                return vec![Change::Written(path.into())];
            }
            Edit::Remove(path) => (path, None),
            Edit::Rename(from, to) => (from, Some(to)),
        };
        let moved: Vec<_> = self.0.extract_if(.., |file, _| scope::contains(from, file)).collect();
        let mut changes = vec![Change::Removed(from.into())];
        for (file, text) in moved {
            if let Some(path) = to.map(|to| file.replacen(from, to, 1)) {
                self.0.insert(path.clone(), text);
                changes.push(Change::Written(path));
            }
        }
        changes
    }

    fn build(&self) -> (Graph, GraphDiagnostics) {
        let graph = Graph::build(self.0.keys().cloned().collect(), self, &Language::ALL);
        let mut findings = GraphDiagnostics::default();
        self.refresh(&graph, &mut findings, &Touched { everything: true, ..Touched::default() });
        (graph, findings)
    }

    fn refresh(
        &self,
        graph: &Graph,
        findings: &mut GraphDiagnostics,
        touched: &Touched,
    ) -> Vec<Arc<str>> {
        static PARSED: OnceLock<Config> = OnceLock::new();
        let config = PARSED.get_or_init(|| Config::parse(Ok(CONFIG.into())));
        let (config, escapes) = (ConfigFile { config, checkout: None }, &BTreeSet::new());
        findings.refresh(&Subject { graph, disk: self, config, memory: &[], escapes }, touched)
    }
}

fn write() -> impl Strategy<Value = Edit> {
    select(POOL).prop_flat_map(|(paths, lines)| {
        (select(paths), subsequence(lines, 0..=lines.len().min(3)))
            .prop_map(|(path, lines)| Edit::Write(path, lines.join("\n")))
    })
}

fn edit() -> impl Strategy<Value = Edit> {
    let places = || select(Vec::from_iter(POOL.iter().map(|(paths, _)| *paths).chain([DIRS])));
    prop_oneof![
        8 => write(),
        1 => places().prop_flat_map(select).prop_map(Edit::Remove),
        1 => places()
            .prop_flat_map(|alike| (select(alike), select(alike)))
            .prop_map(|(from, to)| Edit::Rename(from, to)),
    ]
}

/// All that can be asked of a graph.
fn answers(graph: &Graph) -> impl PartialEq + std::fmt::Debug {
    let links = Vec::from_iter(
        graph
            .functionalities()
            .into_iter()
            .map(|id| (id, graph.dependents(id), BTreeSet::from_iter(graph.imported_by(id)))),
    );
    let edges = Vec::from_iter(graph.index.sources());
    (links, edges, &graph.contracts, &graph.project_rules, &graph.declared, &graph.owned)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_update_equals_a_rebuild(
        start in prop::collection::vec(write(), 0..40),
        steps in prop::collection::vec((prop::collection::vec(edit(), 1..3), any::<bool>()), 1..16),
    ) {
        let mut tree = Tree::default();
        start.into_iter().for_each(|edit| _ = tree.apply(edit));
        let (mut graph, mut findings) = tree.build();
        let (mut touched, mut before) = (Touched::default(), tree.build().1);
        for (edits, is_asked) in steps {
            let changes: Vec<Change> = edits.into_iter().flat_map(|edit| tree.apply(edit)).collect();
            touched.add(graph.update(&changes, &tree));
            // Several updates may pass before anyone asks for diagnostics.
            if !is_asked {
                continue;
            }
            let changed = tree.refresh(&graph, &mut findings, &std::mem::take(&mut touched));
            let (rebuilt, expected) = tree.build();
            prop_assert_eq!(&findings, &expected);
            prop_assert_eq!(answers(&graph), answers(&rebuilt));
            for path in before.all().chain(expected.all()).map(|found| &*found.location.path) {
                let is_named = changed.iter().any(|changed| **changed == *path);
                prop_assert_eq!(is_named, before.on(path) != expected.on(path), "{}", path);
            }
            before = expected;
        }
    }
}
