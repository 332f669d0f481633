//! ACC022 and ACC024: imports that the contracts or the config do not allow.

use acc_analyzers::{Edge, EdgeKind};
use serde_json::json;

use super::Subject;
use super::forbidden::Rule;
use crate::common::diagnostics::{Code, Diagnostic, Fix, Location, Locator, Range};
use crate::graph::rules::graph::declared;

pub fn check(subject: &Subject, rules: &[Rule], path: &str) -> Vec<Diagnostic> {
    let mut edges: Vec<&Edge> = subject.graph.index.edges(path).iter().collect();
    edges.sort_by_key(|edge| (edge.kind, edge.span.start));
    let mut found: Vec<(&Edge, Diagnostic)> = Vec::new();
    let mut said = std::collections::BTreeSet::new();
    for edge in edges {
        // One statement may lead to many files of a functionality, and is reported once.
        let broken = rules.iter().find(|rule| rule.forbids(path, &edge.to));
        if let Some(rule) =
            broken.filter(|rule| said.insert((edge.line, Code::ACC024, rule.to.as_str())))
        {
            found.push((edge, rule.violation(Location::new(path, None), &edge.to)));
        }
        if broken.is_none()
            && let Some(diagnostic) = undeclared(subject, path, edge)
            && said.insert((edge.line, Code::ACC022, subject.graph.target_of(edge)))
        {
            found.push((edge, diagnostic));
        }
    }
    if found.is_empty() {
        return Vec::new();
    }
    let text = subject.disk.read(path).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    // Imports are near the top, and the rest of the file need not be indexed.
    let last = found.iter().map(|(edge, _)| edge.span.end as usize).max().unwrap_or(0);
    let locator = text.as_deref().and_then(|text| text.get(..last)).map(Locator::new);
    let locate = |(edge, mut diagnostic): (&Edge, Diagnostic)| {
        let exact = locator
            .as_ref()
            .map(|locator| locator.range(&(edge.span.start as usize..edge.span.end as usize)));
        diagnostic.location.range = exact.or(Some(Range::of_lines(&(edge.line - 1..edge.line))));
        diagnostic
    };
    found.into_iter().map(locate).collect()
}

fn undeclared(subject: &Subject, path: &str, edge: &Edge) -> Option<Diagnostic> {
    let graph = subject.graph;
    let from = graph.functionality_of(path, false);
    let contract = graph.contracts.get(from).filter(|_| edge.kind == EdgeKind::Import)?;
    let (listing, to) = (contract.listing.as_ref()?, graph.target_of(edge));
    let theirs = graph.declared.get(to).filter(|_| to != from)?;
    if graph.declared[from].covers(to)
        || theirs.dependencies.iter().any(|dependency| dependency.to == from)
    {
        return None;
    }
    let message = format!("`{from}` imports `{to}`, which its contract does not declare");
    let at = |range| Location::new(&contract.path, Some(range));
    Some(
        Diagnostic::new(Code::ACC022, Location::new(path, None), message)
            .detail(json!({ "from": from, "to": to }))
            .related(at(listing.heading), "The declared dependencies")
            .fix(Fix::replace(
                format!("Declare `{to}` in {}", contract.path),
                at(listing.slot),
                listing.lead.clone() + &declared::entry(graph, to),
            )),
    )
}
