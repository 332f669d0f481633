//! An updated index equals a rebuilt one, and reads only what changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use acc_analyzers::{Change, Delta, Detail, Edge, Index};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::fixture::Project;

/// Files with the lines that they can hold.
type Pool = &'static [(&'static [&'static str], &'static [&'static str])];

const RUST: Pool = &[
    (&["src/lib.rs"], &["pub mod a; pub mod b; pub mod c;", "pub use a::*;", "use b::X;", "\0"]),
    (
        &["src/a.rs", "src/b.rs", "src/c.rs", "src/c/mod.rs", "tests/t.rs"],
        &[
            "pub struct X;",
            "pub use crate::a::X;",
            "pub use crate::b::*;",
            "pub use crate::c::*;",
            "pub use crate::c as m;",
            "#[cfg(loom)] pub use crate::a as m;",
            "use crate::b::m::X;",
            "fn f() { use p::b; b::X::new(); mac!() }",
            "mod m { pub use super::X; }",
            "macro_rules! mac {}",
            "pub use crate::{a::*, a::m::*, b::*, b::m::*, c::*, c::m::*, d::*, e::*};",
            "#[path = \"b.rs\"] mod m;",
        ],
    ),
    (
        &["Cargo.toml"],
        &["package.name = 'p'", "package.edition = '2021'", "lib.path = 'src/a.rs'", "["],
    ),
];

const SCRIPT: Pool = &[
    (
        &["a.ts", "a.js", "b.ts", "p/src/index.ts", "p/src/c.ts"],
        &[
            "export const x = 1",
            "export * from '@/a'",
            "export * from './b'",
            "export * from 'p'",
            "export * from './c'",
            "export { x } from './a'",
            "export { y as x } from 'p'",
            "import { x, y } from './b'",
            "import { x as y } from '@/a'",
            "export { y as x }",
            "\0",
        ],
    ),
    (&["tsconfig.json"], &[r#"{ "extends": "./base" }"#]),
    (&["base.json"], &[r#"{ "compilerOptions": { "paths": { "@/*": ["./*"] } } }"#]),
    (&["package.json"], &[r#"{ "workspaces": ["p"] }"#]),
    (&["p/package.json"], &[r#"{ "name": "p", "main": "dist/c.js" }"#, r#"{ "name": "p" }"#]),
];

const PYTHON: Pool = &[
    (
        &["m.py", "lib/p/__init__.py", "lib/p/a.py", "lib/p/q/__init__.py", "lib/p/x.py"],
        &[
            "x = 1",
            "y = 1",
            "from p import x, y",
            "from .a import *",
            "from .q import *",
            "from p.a import y",
            "from p.q import x as y",
            "from .. import y",
            "def f():\n from .a import y",
        ],
    ),
    (&["pyproject.toml"], &["tool.maturin.python-source = 'lib'", "["]),
];

const GO: Pool = &[
    (&["m.go", "a/a.go", "a/b.go", "b/b.go"], &["import \"m/a\"", "import \"n\"", "import \"m\""]),
    (&["go.mod", "b/go.mod"], &["module m", "module n", "replace n => ./b"]),
    (&["go.work"], &["use .\nuse ./b"]),
];

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// A file with its new text, or with `None` to remove it.
type Step = (&'static str, Option<String>);

/// A first text for every file, and then batches of changes.
fn history(pool: Pool) -> impl Strategy<Value = (Vec<Step>, Vec<Vec<Step>>)> {
    let steps = pool.iter().flat_map(|&(files, lines)| {
        files.iter().map(move |&file| {
            let lines =
                prop::sample::subsequence(lines, 1..=lines.len().div_ceil(3)).prop_shuffle();
            (Just(file), prop::option::weighted(0.9, lines.prop_map(|lines| lines.join("\n"))))
        })
    });
    let steps: Vec<_> = steps.collect();
    let batch = prop::collection::vec(prop::strategy::Union::new(steps.clone()), 1..3);
    (steps, prop::collection::vec(batch, 1..16))
}

fn apply(project: &mut Project, steps: Vec<Step>) -> Vec<Change> {
    let change = |(file, text): Step| match text {
        Some(text) => {
            project.write(file, text);
            Change::Written(file.into())
        }
        None => {
            project.files.remove(file);
            Change::Removed(file.into())
        }
    };
    steps.into_iter().map(change).collect()
}

fn edges(index: &Index) -> BTreeMap<Arc<str>, Vec<Edge>> {
    index.sources().map(|(file, edges)| (file.clone(), edges.to_vec())).collect()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn an_update_equals_a_rebuild(
        (start, batches) in prop_oneof![history(RUST), history(SCRIPT), history(PYTHON), history(GO)]
    ) {
        let mut project = Project::default();
        apply(&mut project, start);
        let mut index = project.index(Detail::All);
        for batch in batches {
            let mut before = edges(&index);
            let changes = apply(&mut project, batch);
            let deltas = index.update(&changes, &project);
            let rebuilt = project.index(Detail::All);
            prop_assert_eq!(edges(&index), edges(&rebuilt));
            prop_assert!(index.paths().eq(rebuilt.paths()) && index.skipped().eq(rebuilt.skipped()));
            for file in index.paths() {
                prop_assert_eq!(index.dependents(file), rebuilt.dependents(file));
                before.entry(file.clone()).or_default();
            }
            before.retain(|file, edges| edges != index.edges(file));
            let expected = before.into_iter().map(|(from, before)| Delta { from, before });
            prop_assert_eq!(deltas, expected.collect::<Vec<_>>());
        }
    }
}

#[test]
fn an_update_reads_only_what_was_written() {
    let mut project = Project::new("//- go.mod\nmodule m\n//- m.go\nimport \"m/a\"");
    let mut index = project.index(Detail::All);
    project.reads.lock().unwrap().clear();
    let changes = apply(&mut project, vec![("a/a.go", Some(String::new()))]);
    index.update(&changes, &project);
    assert_eq!(index.dependents("a/a.go"), ["m.go".into()]);
    index.update(&[Change::Removed("a".into())], &project);
    assert_eq!(index.edges("m.go"), []);
    assert_eq!(*project.reads.lock().unwrap(), ["a/a.go"]);
}
