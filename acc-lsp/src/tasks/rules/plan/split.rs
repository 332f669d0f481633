//! Proposes tasks for some paths: one for each part that can be worked on by itself.

use std::collections::BTreeMap;

use super::{Imports, Planned, knots};
use crate::common::scope;
use crate::common::scope::Scope;
use crate::graph::rules::graph::{Graph, reach};
use crate::tasks::rules::tasks::spec::Spec;

/// Parts that import each other become one task.
pub fn propose(
    graph: &Graph,
    places: &[Scope],
    scope_of: impl Fn(String) -> Scope,
) -> Vec<Planned> {
    let mut parts = BTreeMap::<String, Vec<Scope>>::new();
    for place in places {
        let has_contracts_inside = graph
            .contracts
            .keys()
            .any(|dir| *dir != place.path && scope::contains(&place.path, dir));
        if !graph.is_dir(&place.path) && graph.index.contains(&place.path) {
            parts
                .entry(graph.functionality_of(&place.path, false).to_owned())
                .or_default()
                .push(place.clone());
        } else if has_contracts_inside
            || (places.len() == 1
                && (place.path == scope::ROOT || !graph.contracts.contains_key(&place.path)))
        {
            for (name, paths) in children(graph, &place.path) {
                parts.entry(name).or_default().extend(paths.into_iter().map(&scope_of));
            }
        } else {
            parts.entry(place.path.clone()).or_default().push(place.clone());
        }
    }
    let mut plan: Vec<Planned> =
        parts.into_iter().map(|(name, scopes)| task(&name, scopes)).collect();
    let imports = Imports::find(graph, &plan);
    for knot in knots(imports.direct.iter().map(|import| (import.task, import.on))) {
        let scopes = knot.iter().flat_map(|at| std::mem::take(&mut plan[*at].scopes)).collect();
        let mut whole = task(&format!("{}+{}", plan[knot[0]].spec.id, knot.len() - 1), scopes);
        whole.spec.outcome = format!("Work on {} parts that import each other", knot.len());
        plan[knot[0]] = whole;
    }
    plan.retain(|planned| !planned.scopes.is_empty());
    plan
}

/// Each directory of source in `dir`, and the source files beside them as one more part. A
/// directory that holds just one other is passed through.
fn children(graph: &Graph, dir: &str) -> BTreeMap<String, Vec<String>> {
    let mut parts = BTreeMap::<String, Vec<String>>::new();
    for file in reach::files_at(graph, dir).iter().filter(|file| graph.index.is_source(file)) {
        let child =
            scope::ancestors(file).find(|above| scope::parent(above) == Some(dir)).unwrap_or(file);
        let paths = parts.entry(if child == &**file { dir } else { child }.to_owned()).or_default();
        if paths.last().is_none_or(|last| last != child) {
            paths.push(child.to_owned());
        }
    }
    match parts.keys().collect::<Vec<_>>()[..] {
        [only] if only != dir && !graph.contracts.contains_key(only) => children(graph, only),
        [only] if only != dir => parts,
        [] | [_] => BTreeMap::from([(dir.to_owned(), vec![dir.to_owned()])]),
        _ => parts,
    }
}

fn task(name: &str, scopes: Vec<Scope>) -> Planned {
    let id = if name == scope::ROOT { "root" } else { name }.to_owned();
    let spec = Spec {
        outcome: format!("Work on {id}"),
        id,
        scopes: scopes.iter().map(Scope::to_string).collect(),
        ..Spec::default()
    };
    Planned { spec, bounds: scopes.clone(), scopes, ..Planned::default() }
}
