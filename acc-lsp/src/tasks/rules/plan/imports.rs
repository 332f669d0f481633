//! Which tasks' files import which, directly or through files that no task changes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use acc_analyzers::is_test;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::{Link, Planned};
use crate::common::scope;
use crate::graph::rules::graph::{Graph, reach};

/// A file by its number, and the line that leads on from it.
type ImportHop = (u32, u32);

/// The shortest way in which `task` depends on `on`.
#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub task: usize,
    pub on: usize,
    steps: Vec<ImportHop>,
}

#[derive(Default)]
pub struct Imports {
    pub direct: Vec<Import>,
    pub indirect: Vec<Import>,
    files: Vec<Arc<str>>,
}

impl Import {
    pub fn length(&self) -> usize {
        self.steps.len()
    }
}

impl Imports {
    pub fn find(graph: &Graph, plan: &[Planned]) -> Self {
        let files: Vec<Arc<str>> = graph.index.paths().cloned().collect();
        let numbers: HashMap<&str, u32> = files.iter().map(|file| &**file).zip(0..).collect();
        let targets = |file: &Arc<str>| {
            let mut targets = Vec::new();
            for edge in graph.index.edges(file) {
                match numbers.get(&*edge.to) {
                    Some(to) => targets.push((*to, edge.line)),
                    // A Go import names a directory.
                    None => {
                        let package = graph.index.files_in(&edge.to);
                        let is_member = |file: &&Arc<str>| {
                            scope::parent(file) == Some(&edge.to)
                                && file.ends_with(".go")
                                && !is_test(file)
                        };
                        targets.extend(
                            package.filter(is_member).map(|file| (numbers[&**file], edge.line)),
                        );
                    }
                }
            }
            targets.dedup_by_key(|(to, _)| *to);
            targets
        };
        let edges: Vec<Vec<ImportHop>> = files.par_iter().map(targets).collect();

        let own = |planned: &Planned| -> Vec<u32> {
            planned
                .scopes
                .iter()
                .flat_map(|scope| reach::files_at(graph, &scope.path))
                .map(|file| numbers[&*file])
                .collect()
        };
        let own: Vec<Vec<u32>> = plan.par_iter().map(own).collect();
        let mut owners = vec![Vec::new(); files.len()];
        for (task, own) in own.iter().enumerate() {
            own.iter().for_each(|file| owners[*file as usize].push(task));
        }
        let found = own
            .par_iter()
            .enumerate()
            .flat_map_iter(|(task, own)| search(task, own, &edges, &owners));
        let (direct, indirect) =
            found.collect::<Vec<_>>().into_iter().partition(|import| import.steps.len() == 2);
        Self { direct, indirect, files }
    }

    pub fn chain(&self, import: &Import) -> Vec<Link> {
        let link = |(file, line): &ImportHop| Link {
            path: self.files[*file as usize].clone(),
            line: (*line > 0).then_some(*line),
        };
        import.steps.iter().map(link).collect()
    }
}

/// Breadth first from a task's files, stopping at every file that some task changes.
fn search(
    task: usize,
    own: &[u32],
    edges: &[Vec<ImportHop>],
    owners: &[Vec<usize>],
) -> Vec<Import> {
    let mut seen = FixedBitSet::with_capacity(edges.len());
    // Each file reached, with the position in this list and the line that it was reached from.
    let mut reached: Vec<(u32, Option<(usize, u32)>)> =
        own.iter().map(|file| (*file, None)).collect();
    let mut found = BTreeMap::new();
    let mut next = 0;
    while let Some(&(file, _)) = reached.get(next) {
        for &(to, line) in &edges[file as usize] {
            let theirs = &owners[to as usize];
            if theirs.contains(&task) {
                continue;
            }
            if theirs.is_empty() && !seen.put(to as usize) {
                reached.push((to, Some((next, line))));
            }
            // From a file that both change, it is an overlap and no dependency.
            for on in theirs.iter().filter(|on| !owners[file as usize].contains(on)) {
                found.entry(*on).or_insert_with(|| {
                    let back = std::iter::successors(Some((next, line)), |(at, _)| reached[*at].1);
                    let mut steps: Vec<ImportHop> =
                        back.map(|(at, line)| (reached[at].0, line)).collect();
                    steps.reverse();
                    steps.push((to, 0));
                    steps
                });
            }
        }
        next += 1;
    }
    found.into_iter().map(|(on, steps)| Import { task, on, steps }).collect()
}
