//! ACC040 to ACC082: files that the graph cannot use, memory files, and code under no contract.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::Subject;
use crate::common::diagnostics::{Code, Diagnostic, Location};
use crate::common::scope;
use crate::common::text::count;
use crate::graph::rules::graph::Graph;
use crate::graph::rules::memory::Memory;

/// Extensions of source in languages that have no analyzer.
const UNANALYSED: &[&str] = &[
    "astro", "c", "cc", "clj", "cpp", "cs", "cxx", "dart", "erl", "ex", "exs", "fs", "groovy", "h",
    "hpp", "hs", "java", "jl", "kt", "lua", "m", "ml", "nim", "php", "pl", "r", "rb", "scala",
    "svelte", "swift", "vue", "zig",
];

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let graph = subject.graph;
    let on = |code, path: &str, message: String| {
        Diagnostic::new(code, Location::new(path, None), message)
    };
    let mut found: Vec<Diagnostic> = graph
        .index
        .skipped()
        .map(|(path, why)| on(Code::ACC041, path, format!("Left out of the graph: {why}")))
        .collect();
    found.extend(subject.escapes.iter().map(|path| {
        on(Code::ACC082, path, "This link leads out of the project, and is not followed".into())
    }));
    found.extend(subject.memory.iter().flat_map(|file| memory(subject, file)));

    let mut unanalysed = BTreeMap::<&str, (&str, usize)>::new();
    for path in graph.index.paths() {
        if let Some((_, extension)) =
            path.rsplit_once('.').filter(|(_, extension)| UNANALYSED.contains(extension))
        {
            unanalysed.entry(extension).or_insert((path, 0)).1 += 1;
        }
    }
    found.extend(unanalysed.into_iter().map(|(extension, (first, files))| {
        let message = format!(
            "No analyzer reads `.{extension}`, so the imports of {} are not in the graph",
            count(files, "file")
        );
        on(Code::ACC040, first, message)
            .detail(json!({ "extension": format!(".{extension}"), "files": files }))
    }));
    found
}

fn memory(subject: &Subject, file: &Memory) -> Vec<Diagnostic> {
    let limit = subject.config.config.settings.memory.warn_bytes;
    let problems = [
        (
            !is_under_contract(subject.graph, file.dir()),
            Code::ACC050,
            "No contract covers this memory file".to_owned(),
        ),
        (file.is_blank, Code::ACC051, "This memory file is empty".to_owned()),
        (
            file.is_tracked,
            Code::ACC053,
            "Git tracks this memory file; untrack it and add it to .gitignore".to_owned(),
        ),
        (
            file.bytes > limit.into(),
            Code::ACC054,
            format!(
                "This memory file has {} bytes, more than `memory.warn_bytes` ({limit})",
                file.bytes
            ),
        ),
    ];
    let location = Location { checkout: file.checkout.clone(), ..Location::new(&file.path, None) };
    problems
        .into_iter()
        .filter(|(applies, ..)| *applies)
        .map(|(_, code, message)| Diagnostic::new(code, location.clone(), message))
        .collect()
}

fn is_under_contract(graph: &Graph, dir: &str) -> bool {
    scope::ancestors(dir).any(|dir| graph.contracts.contains_key(dir))
}

/// ACC072, for `check` only.
pub fn uncovered(graph: &Graph) -> Vec<Diagnostic> {
    let dirs: BTreeSet<&str> =
        graph.index.sources().filter_map(|(path, _)| scope::parent(path)).collect();
    let report = |dir: &str| {
        Diagnostic::new(
            Code::ACC072,
            Location::new(dir, None),
            format!("No AGENTS.md covers the code in `{dir}`"),
        )
    };
    dirs.into_iter().filter(|dir| !is_under_contract(graph, dir)).map(report).collect()
}
