//! Positions, and input that is broken or extreme.

use acc_analyzers::{Detail, Index, Language, is_test};
use proptest::prelude::*;
use proptest::sample::select;

use crate::fixture::{Project, targets};
use crate::incremental::seeded;

const SOURCES: [&str; 4] = ["lib.rs", "m.js", "m.py", "m.go"];

#[test]
fn an_edge_points_at_its_specifier() {
    let mut project =
        Project::new("//- go.mod\nmodule m\n//- a/a.go\n//- a.ts\n//- a.py\n//- a.rs");
    for (file, text, expected) in [
        ("m.ts", "// é\nimport {\n x } from './a'", (3, "./a")),
        ("m.py", "# é\nfrom a import (\n x)", (2, "a")),
        ("m.go", "package m\nimport (\n x \"m/a\")", (3, "m/a")),
        ("lib.rs", "mod a;\nuse {\n crate::a::{x, y} };", (3, "crate::a")),
    ] {
        let text = format!("\u{feff}{text}");
        project.write(file, &*text);
        let index = project.index(Detail::All);
        let edge = index.edges(file).last().unwrap();
        assert_eq!((edge.line, &text[edge.span.start as usize..edge.span.end as usize]), expected);
    }
}

#[test]
fn unusable_files_are_skipped_and_the_rest_goes_on() {
    let mut project = Project::new("//- a.ts\n//- a.py\n//- a.go\n//- a.rs");
    let manifests = [
        "Cargo.toml",
        "go.mod",
        "package.json",
        "pnpm-workspace.yaml",
        "pyproject.toml",
        "tsconfig.json",
    ];
    for manifest in manifests {
        let key = if manifest.ends_with("toml") { "a = " } else { "" };
        project.write(manifest, key.to_owned() + &"[".repeat(10_000));
    }
    project.write("binary.py", b"\0\x01");
    project.write("deep.rs", format!("use {}", "a::{".repeat(10_000)));
    project.write("latin1.ts", b"// \xe9\nimport './a'");
    let paths = project.files.keys().cloned().chain(["gone.go".to_owned()]).collect();
    let index = Index::build(paths, &project, &Language::ALL, Detail::All);
    let mut expected = [&manifests[..], &["binary.py", "deep.rs", "gone.go"]].concat();
    expected.sort_unstable();
    assert_eq!(index.skipped().map(|(file, _)| &**file).collect::<Vec<_>>(), expected);
    assert_eq!(targets(&index, "latin1.ts"), ["a.ts"]);
}

/// Pieces that open something in at least one language.
const PIECES: [&str; 49] = [
    "import /* ",
    "import ",
    "from ",
    "export ",
    "require(",
    "use ",
    "mod ",
    "pub(in ",
    "extern crate ",
    "a",
    "a::",
    "m",
    " as ",
    "*",
    ".",
    ",",
    ";",
    ":",
    "=",
    "\n",
    " ",
    "{",
    "}",
    "(",
    ")",
    "[",
    "]",
    "#[",
    "#[cfg(all(",
    "#[path=",
    "\"",
    "'",
    "`",
    "${",
    "f\"{",
    "\"\"\"",
    "r#",
    "\\",
    "/",
    "=/[",
    "/*",
    "/**",
    "*/",
    "//",
    "é",
    "macro_rules!",
    "quote!",
    "self",
    "default ",
];

#[test]
fn endless_repetition_neither_hangs_nor_overflows() {
    for piece in PIECES {
        let mut project = Project::default();
        for file in SOURCES {
            project.write(file, piece.repeat(20_000));
        }
        project.index(Detail::All);
    }
}

#[test]
fn long_chains_of_modules_and_re_exports_end() {
    let mut project = Project::default();
    for (this, next) in (0..500).map(|n| (n, (n + 1) % 500)) {
        let rust =
            format!("#[path = \"m{next}.rs\"] pub mod m; pub use m::*; pub use m::x; use m::y;");
        project.write(&format!("m{this}.rs"), rust);
        project.write(&format!("m{this}.ts"), format!("export {{ x }} from './m{next}'"));
    }
    assert!(project.index(Detail::All).sources().all(|(_, edges)| !edges.is_empty()));
}

#[test]
fn only_the_chosen_languages_are_read() {
    let project = Project::new("//- a.py\n//- b.ts\n//- package.json");
    let paths = project.files.keys().cloned().collect();
    let index = Index::build(paths, &project, &[Language::Python], Detail::All);
    assert_eq!(*project.reads.lock().unwrap(), ["a.py"]);
    assert!(index.contains("b.ts") && index.sources().count() == 1);
}

#[test]
fn tests_are_known_by_convention() {
    for file in
        ["tests/a.rs", "src/tests.rs", "a.spec.tsx", "__tests__/a.js", "test_a.py", "a_test.go"]
    {
        assert!(is_test(file), "{file}");
    }
    for file in ["src/contest.rs", "latest.ts", "tests/conftest.py", "test.go", "tests/a.md"] {
        assert!(!is_test(file), "{file}");
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_text_gives_spans_within_it(pieces in prop::collection::vec(select(&PIECES[..]), 0..30)) {
        let text = pieces.concat();
        let mut project = Project::new("//- a.rs\n//- a.py");
        for file in SOURCES {
            project.write(file, &*text);
        }
        for edge in project.index(Detail::All).sources().flat_map(|(_, edges)| edges) {
            prop_assert!(text.get(edge.span.start as usize..edge.span.end as usize).is_some());
        }
    }
}
