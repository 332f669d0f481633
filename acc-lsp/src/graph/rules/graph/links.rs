//! Edges between functionalities, counted so that one file's share can be taken out again.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use petgraph::Direction;
use petgraph::graphmap::DiGraphMap;
use rayon::prelude::*;

use super::Graph;
use crate::common::scope;

#[derive(Default)]
pub(super) struct Links {
    /// Nodes are indices into `names`. An edge's weight is the number of files behind it.
    graph: DiGraphMap<u32, u32>,
    names: Vec<Arc<str>>,
    nodes: BTreeMap<Arc<str>, u32>,
    /// The targets that each file adds weight to.
    shares: HashMap<Arc<str>, Vec<u32>>,
}

impl Links {
    pub(super) fn gather(graph: &Graph) -> Self {
        let files: Vec<&Arc<str>> = graph.index.sources().map(|(file, _)| file).collect();
        let found: Vec<_> = files.into_par_iter().map(|file| (file, ends(graph, file))).collect();
        let mut links = Self::default();
        for (file, (from, targets)) in found {
            links.replace(file, from, &targets);
        }
        links
    }

    /// Replaces the share of `file` with what it depends on now. Returns the functionalities at
    /// both ends of each link that came or went.
    pub(super) fn set(&mut self, graph: &Graph, file: &Arc<str>) -> Vec<String> {
        let (from, targets) = ends(graph, file);
        let changed = self.replace(file, from, &targets);
        changed
            .into_iter()
            .flat_map(|to| [from.to_owned(), self.names[to as usize].to_string()])
            .collect()
    }

    fn replace(&mut self, file: &Arc<str>, from: &str, targets: &[&str]) -> Vec<u32> {
        let from = self.node(from);
        let share: Vec<u32> = targets.iter().map(|target| self.node(target)).collect();
        let mut changed = Vec::new();
        for &to in &share {
            match self.graph.edge_weight_mut(from, to) {
                Some(files) => *files += 1,
                None => changed.extend(self.graph.add_edge(from, to, 1).is_none().then_some(to)),
            }
        }
        for to in self.shares.insert(file.clone(), share).unwrap_or_default() {
            self.graph[(from, to)] -= 1;
            if self.graph[(from, to)] == 0 {
                changed.extend(self.graph.remove_edge(from, to).map(|_| to));
            }
        }
        changed
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.graph.all_edges().map(|(from, to, _)| (self.name(from), self.name(to)))
    }

    pub(super) fn sources_of(&self, functionality: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.neighbours(functionality, Direction::Incoming)
    }

    pub(super) fn targets_of(&self, functionality: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.neighbours(functionality, Direction::Outgoing)
    }

    /// The functionalities at or below `dir` that have ever had a link.
    pub(super) fn within<'a>(&'a self, dir: &'a str) -> impl Iterator<Item = &'a str> {
        let prefix = if dir == scope::ROOT { "" } else { dir };
        let from = self.nodes.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.map(|(name, _)| &**name)
            .take_while(move |name| name.starts_with(prefix))
            .filter(move |name| scope::contains(dir, name))
    }

    fn neighbours(
        &self,
        functionality: &str,
        direction: Direction,
    ) -> impl Iterator<Item = &str> + use<'_> {
        let node = self.nodes.get(functionality).copied().into_iter();
        node.flat_map(move |node| self.graph.neighbors_directed(node, direction))
            .map(|other| self.name(other))
    }

    fn name(&self, node: u32) -> &str {
        &self.names[node as usize]
    }

    fn node(&mut self, name: &str) -> u32 {
        if let Some(node) = self.nodes.get(name) {
            return *node;
        }
        let (name, node) = (Arc::<str>::from(name), self.names.len() as u32);
        self.names.push(name.clone());
        self.nodes.insert(name, node);
        node
    }
}

/// A file's functionality, and the others that it depends on.
fn ends<'a>(graph: &'a Graph, file: &'a str) -> (&'a str, Vec<&'a str>) {
    let own = graph.functionality_of(file, false);
    let mut targets: Vec<&str> =
        graph.index.edges(file).iter().map(|edge| graph.target_of(edge)).collect();
    targets.sort_unstable();
    targets.dedup();
    targets.retain(|target| *target != own);
    (own, targets)
}
