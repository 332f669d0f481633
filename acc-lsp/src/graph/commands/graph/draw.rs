//! A graph as text, Mermaid or DOT. Names stay text in each.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Drawn, Edge, Relation};
use crate::common::text;
use crate::common::text::plain;
use crate::config::GraphFormat;
use crate::graph::rules::graph::provenance::ProvenanceKind;

pub(super) fn draw(graph: &Drawn, format: GraphFormat, with_provenance: bool) -> Option<String> {
    if format == GraphFormat::Json {
        return None;
    }
    // Each node with what is said beside it, and the edges that leave it.
    let mut nodes = BTreeMap::<&str, (String, Vec<&Edge>)>::new();
    for node in graph.nodes.iter().flatten() {
        let owners =
            (!node.owners.is_empty()).then(|| format!("owner: {}", node.owners.join(", ")));
        let remarks: Vec<String> = node
            .has_local_contract
            .then(|| "contract".to_owned())
            .into_iter()
            .chain(owners)
            .collect();
        nodes.insert(&node.id, (remarks.join("; "), Vec::new()));
    }
    for edge in &graph.edges {
        nodes.entry(&edge.to).or_default();
        nodes.entry(&edge.from).or_default().1.push(edge);
    }
    let label = |edge: &Edge| match (&edge.provenance, edge.line) {
        _ if edge.kind == Relation::Ownership => "owns".to_owned(),
        (Some(provenance), _) if with_provenance => provenance.kind.to_string(),
        (_, Some(line)) => format!("{}, line {line}", edge.kind),
        _ => String::new(),
    };
    let is_declared = |edge: &Edge| {
        edge.kind == Relation::Import
            || edge.provenance.as_ref().is_some_and(|from| from.kind == ProvenanceKind::Declared)
    };
    let numbers: BTreeMap<&str, usize> = nodes.keys().copied().zip(0..).collect();
    let bracketed =
        |text: &str| if text.is_empty() { String::new() } else { format!("  ({})", plain(text)) };

    let mut out = String::new();
    for (id, (remarks, _)) in nodes.iter().filter(|_| format != GraphFormat::Text) {
        let _ = match format {
            GraphFormat::Mermaid => writeln!(out, "  n{}[\"{}\"]", numbers[id], text::mermaid(id)),
            _ => writeln!(out, "  {} [tooltip={}];", dot(id), dot(remarks)),
        };
    }
    for (id, (remarks, edges)) in &nodes {
        if format == GraphFormat::Text && (graph.nodes.is_some() || !edges.is_empty()) {
            let _ = writeln!(out, "{}{}", plain(id), bracketed(remarks));
        }
        for edge in edges {
            let (label, solid) = (label(edge), is_declared(edge));
            let _ = match format {
                GraphFormat::Mermaid => {
                    let label = if label.is_empty() { label } else { format!("|{label}|") };
                    writeln!(
                        out,
                        "  n{} {}{label} n{}",
                        numbers[id],
                        if solid { "-->" } else { "-.->" },
                        numbers[&*edge.to]
                    )
                }
                GraphFormat::Dot => {
                    let style = if solid { "solid" } else { "dashed" };
                    writeln!(
                        out,
                        "  {} -> {} [label={}, style={style}];",
                        dot(id),
                        dot(&edge.to),
                        dot(&label)
                    )
                }
                _ => writeln!(out, "  -> {}{}", plain(&edge.to), bracketed(&label)),
            };
        }
    }
    Some(match format {
        GraphFormat::Mermaid => format!("graph LR\n{out}"),
        GraphFormat::Dot => {
            format!("digraph acc {{\n  rankdir=LR;\n  node [shape=box];\n{out}}}\n")
        }
        _ => out,
    })
}

fn dot(text: &str) -> String {
    format!("\"{}\"", plain(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
