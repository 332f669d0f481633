//! Following file edges backwards.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use acc_analyzers::{Language, is_test};

use super::Graph;
use crate::rules::scope;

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
            if Language::of(&through) == Some(Language::Go) {
                // The files of a Go package use each other with no import. Nothing imports a test.
                let package = scope::parent(&through).unwrap_or(scope::ROOT);
                if is_test(&through) || !packages.insert(package.to_owned()) {
                    continue;
                }
                let is_sibling = |file: &&Arc<str>| {
                    scope::parent(file) == Some(package) && file.ends_with(".go")
                };
                direct.extend(graph.index.files_in(package).filter(is_sibling).cloned());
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

/// The tests among the files that changed and those that they reach.
pub fn tests(graph: &Graph, changed: &[Arc<str>], reached: &[Reached]) -> BTreeSet<Arc<str>> {
    let files = changed.iter().chain(reached.iter().map(|found| &found.file));
    files.filter(|file| is_test(file) && graph.index.is_source(file)).cloned().collect()
}
