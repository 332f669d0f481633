//! `graph`: what depends on what.

mod draw;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use acc_analyzers::EdgeKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::diagnostics::{Code, Severity};
use crate::common::error::{Error, Result};
use crate::common::scope;
use crate::common::scope::ROOT;
use crate::config::GraphFormat;
use crate::graph::indexer;
use crate::graph::rules::graph as model;
use crate::graph::rules::graph::provenance::Provenance;

/// Show what depends on what
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GraphCommand {
    /// Only what lies within this path, and its direct neighbours
    pub path: Option<String>,
    /// Edges between files instead of functionalities
    #[arg(long)]
    pub files: bool,
    /// How to write it [default: the config's graph.default_format, which is json]
    #[arg(long)]
    pub format: Option<GraphFormat>,
    /// Leave the edges out
    #[arg(long)]
    pub nodes: bool,
    /// Fold functionalities more than N directories below the path into their ancestors
    #[arg(long, value_name = "N")]
    pub max_depth: Option<usize>,
    /// In text and diagrams, say where each edge comes from
    #[arg(long)]
    pub provenance: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Drawn {
    pub scope: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<Vec<GraphNode>>,
    pub edges: Vec<Edge>,
    pub summary: GraphSummary,
    /// The graph in the format asked for, unless that is JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rendered: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct GraphNode {
    pub id: String,
    pub name: String,
    pub r#type: &'static str,
    pub has_local_contract: bool,
    pub owners: Vec<String>,
    pub provenance: Provenance,
    pub diagnostics: Vec<NodeDiagnostic>,
    pub memory: NodeMemory,
    pub edges: Degree,
    /// How many analysed files it holds, and the first of them.
    pub files: usize,
    pub entry: Option<Arc<str>>,
    /// How many functionalities below it `max_depth` folded into it.
    pub folded: usize,
}

#[derive(Debug, Serialize)]
pub struct NodeDiagnostic {
    pub code: Code,
    pub severity: Severity,
    pub path: String,
    pub message: String,
}

#[derive(Debug, Default, Serialize)]
pub struct NodeMemory {
    pub exists: bool,
    pub size: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Degree {
    pub total: usize,
    pub inbound: usize,
    pub outbound: usize,
}

#[derive(Debug, Serialize)]
pub struct Edge {
    pub from: Arc<str>,
    pub to: Arc<str>,
    pub kind: Relation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Box<Provenance>>,
}

/// What an edge stands for: between files an import or a reference, else one of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    Dependency,
    Import,
    Ownership,
    Reference,
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Default, Serialize)]
pub struct GraphSummary {
    /// Functionalities, or with `files` the analysed files.
    pub nodes: usize,
    pub edges: usize,
}

impl Operation for GraphCommand {
    const NAME: &'static str = "graph";
    const MULTI_AGENT: bool = false;
    type Output = Drawn;

    fn run(self, call: &mut Call) -> Result<Drawn> {
        if self.files && (self.nodes || self.max_depth.is_some()) {
            return Err(Error::usage(
                "`files` lists edges between files, and takes neither `nodes` nor `max-depth`",
            ));
        }
        let settings = &call.project.config().settings.graph;
        let scope =
            self.path.as_deref().map_or(Ok(ROOT.to_owned()), |path| call.existing_path(path))?;
        let mut drawn = if self.files {
            files(&indexer::graph(call.project), scope)
        } else {
            self.functionalities(call, &scope)
        };
        if self.nodes {
            drawn.edges.clear();
        }
        let with_provenance = self.provenance || settings.default_provenance;
        drawn.rendered =
            draw::draw(&drawn, self.format.unwrap_or(settings.default_format), with_provenance);
        Ok(drawn)
    }
}

fn files(graph: &model::Graph, scope: String) -> Drawn {
    let (mut edges, mut nodes) = (Vec::new(), 0);
    for (from, all) in graph.index.sources() {
        let is_within = scope::contains(&scope, from);
        nodes += usize::from(is_within);
        // A file may name one target many times; the first stands for them.
        let distinct = all.chunk_by(|a, b| (&a.to, a.kind) == (&b.to, b.kind)).map(|same| &same[0]);
        edges.extend(distinct.filter(|edge| is_within || scope::contains(&scope, &edge.to)).map(
            |edge| {
                let kind = if edge.kind == EdgeKind::Import {
                    Relation::Import
                } else {
                    Relation::Reference
                };
                Edge {
                    from: from.clone(),
                    to: edge.to.clone(),
                    kind,
                    line: Some(edge.line),
                    provenance: None,
                }
            },
        ));
    }
    Drawn { scope, summary: GraphSummary { nodes, edges: edges.len() }, edges, ..Drawn::default() }
}

impl GraphCommand {
    fn functionalities(&self, call: &Call, path: &str) -> Drawn {
        let analysis = indexer::analysis(call.project);
        let graph = &analysis.graph;
        let scope = graph.functionality_of(path, !graph.index.contains(path));
        let depth = |dir: &str| scope::ancestors(dir).count();
        let deepest =
            self.max_depth.map_or(usize::MAX, |levels| depth(scope).saturating_add(levels));
        let fold = |id: &'_ str| -> String {
            let extra =
                if scope::contains(scope, id) { depth(id).saturating_sub(deepest) } else { 0 };
            scope::ancestors(id).nth(extra).unwrap_or(ROOT).to_owned()
        };

        let mut edges = BTreeMap::new();
        for (from, to, kind, provenance) in all_edges(graph) {
            let (from, to) = (fold(from), fold(to));
            if from != to && (scope::contains(scope, &from) || scope::contains(scope, &to)) {
                edges.entry((from, to, kind)).or_insert(provenance);
            }
        }
        let mut ids: BTreeSet<String> = graph
            .functionalities()
            .into_iter()
            .filter(|id| scope::contains(scope, id))
            .map(fold)
            .collect();
        ids.extend(edges.keys().flat_map(|(from, to, _)| [from.clone(), to.clone()]));
        let mut nodes: BTreeMap<String, GraphNode> =
            ids.into_iter().map(|id| (id.clone(), node(graph, id))).collect();

        let mut with =
            |id: &str, change: &mut dyn FnMut(&mut GraphNode)| nodes.get_mut(&fold(id)).map(change);
        for (from, to, _) in edges.keys() {
            with(from, &mut |node| {
                (node.edges.outbound, node.edges.total) =
                    (node.edges.outbound + 1, node.edges.total + 1)
            });
            with(to, &mut |node| {
                (node.edges.inbound, node.edges.total) =
                    (node.edges.inbound + 1, node.edges.total + 1)
            });
        }
        for (file, _) in graph.index.sources() {
            with(graph.functionality_of(file, false), &mut |node| {
                node.files += 1;
                node.entry.get_or_insert_with(|| file.clone());
            });
        }
        for id in graph.functionalities() {
            with(id, &mut |node| node.folded += usize::from(node.id != id));
        }
        for memory in &analysis.memory {
            with(memory.dir(), &mut |node| {
                node.memory = NodeMemory { exists: true, size: node.memory.size + memory.bytes }
            });
        }
        for found in analysis.findings.all() {
            let (code, severity, path) = (found.code, found.severity, &found.location.path);
            with(graph.functionality_of(path, false), &mut |node| {
                node.diagnostics.push(NodeDiagnostic {
                    code,
                    severity,
                    path: path.clone(),
                    message: found.message.clone(),
                });
            });
        }

        let edge = |((from, to, kind), provenance): ((String, String, _), _)| Edge {
            from: from.into(),
            to: to.into(),
            kind,
            line: None,
            provenance: Some(Box::new(provenance)),
        };
        let summary = GraphSummary { nodes: nodes.len(), edges: edges.len() };
        let (nodes, edges) =
            (Some(nodes.into_values().collect()), edges.into_iter().map(edge).collect());
        Drawn { scope: scope.to_owned(), nodes, edges, summary, rendered: None }
    }
}

/// Declared edges first, so that one which is also discovered counts as declared.
fn all_edges(graph: &model::Graph) -> Vec<(&str, &str, Relation, Provenance)> {
    let mut edges = Vec::new();
    for (dir, declared) in &graph.declared {
        let said = |section| Provenance::declared(&graph.contracts[dir].path).detail(section);
        edges.extend(
            declared.dependencies.iter().map(|on| {
                (dir.as_str(), on.to.as_str(), Relation::Dependency, said("Dependencies"))
            }),
        );
        edges.extend(declared.owns.iter().map(|(path, _)| {
            (
                dir.as_str(),
                graph.functionality_of(path, true),
                Relation::Ownership,
                said("Ownership"),
            )
        }));
    }
    let mut seen = BTreeSet::new();
    for (file, imports) in graph.index.sources() {
        let from = graph.functionality_of(file, false);
        for (edge, to) in imports
            .iter()
            .map(|edge| (edge, graph.target_of(edge)))
            .filter(|(_, to)| *to != from && seen.insert((from, *to)))
        {
            edges.push((
                from,
                to,
                Relation::Dependency,
                Provenance::discovered(file)
                    .detail(format!("line {} leads to {}", edge.line, edge.to)),
            ));
        }
    }
    edges
}

fn node(graph: &model::Graph, id: String) -> GraphNode {
    let contract = graph.contracts.get(&id);
    let mut owners: BTreeSet<String> =
        graph.declared.get(&id).into_iter().flat_map(|declared| declared.labels.clone()).collect();
    owners.extend(graph.owned.get(&id).into_iter().flatten().cloned());
    GraphNode {
        name: scope::file_name(&id).to_owned(),
        r#type: "boundary",
        has_local_contract: contract.is_some(),
        owners: owners.into_iter().collect(),
        provenance: contract.map_or_else(
            || Provenance::discovered(&id).detail("directory"),
            |contract| Provenance::declared(&contract.path),
        ),
        diagnostics: Vec::new(),
        memory: NodeMemory::default(),
        edges: Degree::default(),
        files: 0,
        entry: None,
        folded: 0,
        id,
    }
}
