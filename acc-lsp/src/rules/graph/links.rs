//! Edges between functionalities, counted so that one file's share can be taken out again.

use std::collections::HashMap;
use std::sync::Arc;

use petgraph::Direction;
use petgraph::graph::NodeIndex;
use petgraph::stable_graph::StableDiGraph;

use super::Graph;

/// An edge's weight is the number of files behind it.
#[derive(Default)]
pub(super) struct Links {
    graph: StableDiGraph<Arc<str>, u32>,
    nodes: HashMap<Arc<str>, NodeIndex>,
    /// The edges that each file contributes to.
    shares: HashMap<Arc<str>, Vec<petgraph::graph::EdgeIndex>>,
}

impl Links {
    pub(super) fn gather(graph: &Graph) -> Self {
        let mut links = Self::default();
        graph.index.sources().for_each(|(path, _)| links.set(graph, path));
        links
    }

    /// Replaces the share of `file` with what it depends on now.
    pub(super) fn set(&mut self, graph: &Graph, file: &Arc<str>) {
        for edge in self.shares.remove(file).unwrap_or_default() {
            self.graph[edge] -= 1;
            if self.graph[edge] == 0 {
                self.graph.remove_edge(edge);
            }
        }
        let own = graph.functionality_of(file, false);
        let edges = graph.index.edges(file).iter();
        let mut targets: Vec<&str> = edges
            .map(|edge| graph.functionality_of(&edge.to, !graph.index.contains(&edge.to)))
            .collect();
        targets.sort_unstable();
        targets.dedup();
        targets.retain(|target| *target != own);
        let from = self.node(own);
        let mut share = Vec::with_capacity(targets.len());
        for target in targets {
            let to = self.node(target);
            let edge =
                self.graph.find_edge(from, to).unwrap_or_else(|| self.graph.add_edge(from, to, 0));
            self.graph[edge] += 1;
            share.push(edge);
        }
        self.shares.insert(file.clone(), share);
    }

    pub(super) fn sources_of(&self, functionality: &str) -> Vec<&str> {
        let node = self.nodes.get(functionality).into_iter();
        let sources =
            node.flat_map(|node| self.graph.neighbors_directed(*node, Direction::Incoming));
        let mut names: Vec<&str> = sources.map(|source| &*self.graph[source]).collect();
        names.sort_unstable();
        names
    }

    fn node(&mut self, name: &str) -> NodeIndex {
        if let Some(node) = self.nodes.get(name) {
            return *node;
        }
        let name = Arc::<str>::from(name);
        let node = self.graph.add_node(name.clone());
        self.nodes.insert(name, node);
        node
    }
}
