//! ACC001 to ACC031: contracts that disagree with the tree, the code or each other.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use acc_analyzers::Language;
use petgraph::graphmap::DiGraphMap;
use serde_json::json;

use super::Subject;
use super::forbidden::Rule;
use crate::common::diagnostics::{Code, Diagnostic, Fix, Location};
use crate::common::scope::ROOT;
use crate::common::{scope, text};
use crate::graph::rules::contract::{Contract, Mention};
use crate::graph::rules::graph;
use crate::graph::rules::graph::Graph;
use crate::graph::rules::graph::declared::{Dependency, Miss};

/// What one contract gives rise to, if `path` is one.
pub fn check(subject: &Subject, rules: &[Rule], path: &str) -> Vec<Diagnostic> {
    let graph = subject.graph;
    let Some(dir) = graph::boundary_of(path)
        .filter(|dir| graph.contracts.get(*dir).is_some_and(|own| own.path == path))
    else {
        return Vec::new();
    };
    let declared = &graph.declared[dir];
    let mut found: Vec<Diagnostic> = unreadable(&graph.contracts[dir]).into_iter().collect();
    let is_on_disk = |miss: &Miss| match miss {
        Miss::Absent(candidates) => {
            candidates.iter().any(|candidate| subject.disk.exists(candidate))
        }
        _ => false,
    };
    found.extend(
        declared
            .misses
            .iter()
            .filter(|(_, miss)| !is_on_disk(miss))
            .map(|(mention, miss)| missing(path, mention, miss)),
    );
    let mut seen = BTreeSet::new();
    for dependency in declared.dependencies.iter().filter(|dependency| seen.insert(&dependency.to))
    {
        let (to, location) = (&dependency.to, Location::new(path, Some(dependency.range)));
        let report = |(code, message)| {
            Diagnostic::new(code, location.clone(), message)
                .detail(json!({ "from": dir, "to": to }))
        };
        let broken = rules.iter().find(|rule| rule.forbids(dir, &dependency.path));
        found.extend(broken.map(|rule| rule.violation(location.clone(), &dependency.path)));
        found.extend(unbacked(graph, dir, dependency).map(report));
        found.extend((!has_owner(graph, to)).then(|| {
            let fix = "write `Owner: NAME` under Ownership in its contract, or in one above it";
            report((Code::ACC031, format!("`{to}` is depended on and has no owner; {fix}")))
        }));
    }
    found
}

fn unreadable(contract: &Contract) -> Option<Diagnostic> {
    let message = format!("The contract cannot be read: {}", contract.unreadable.as_ref()?);
    Some(Diagnostic::new(Code::ACC001, Location::new(&contract.path, None), message))
}

fn missing(path: &str, mention: &Mention, miss: &Miss) -> Diagnostic {
    let (written, location) = (&mention.text, Location::new(path, Some(mention.range)));
    let diagnostic = match miss {
        Miss::Outside => {
            Diagnostic::new(Code::ACC011, location, format!("`{written}` is outside the project"))
        }
        Miss::Absent(_) => {
            Diagnostic::new(Code::ACC010, location, format!("`{written}` does not exist"))
        }
        Miss::WrongCase(right) => {
            let spelled = if mention.is_link { format!("/{right}") } else { right.clone() };
            Diagnostic::new(
                Code::ACC010,
                location.clone(),
                format!("`{written}` does not exist; it is spelled `{right}`"),
            )
            .fix(Fix::replace(format!("Change to `{right}`"), location, spelled))
        }
    };
    diagnostic.detail(json!({ "reference": written }))
}

/// ACC020 or ACC021, for a declaration that no code bears out.
fn unbacked(graph: &Graph, dir: &str, dependency: &Dependency) -> Option<(Code, String)> {
    let to = dependency.to.as_str();
    // Where one holds the other, a functionality belongs to the inner one.
    let is_theirs =
        |id: &str| dependency.covers(id) && !(scope::contains(to, dir) && scope::contains(dir, id));
    let is_ours = |id: &str| scope::contains(dir, id) && !is_theirs(id);
    let has_code = |dir: &str| graph.index.files_in(dir).any(|file| graph.index.is_source(file));
    let names_data = graph.index.contains(&dependency.path)
        && Language::of(&dependency.path).is_none()
        && graph::boundary_of(&dependency.path).is_none();
    if graph.has_link(is_ours, to, is_theirs) || names_data || !has_code(dir) || !has_code(to) {
        return None;
    }
    Some(match graph.has_link(is_theirs, dir, is_ours) {
        true => (
            Code::ACC021,
            format!("`{dir}` declares that it depends on `{to}`, but only `{to}` imports `{dir}`"),
        ),
        false => (Code::ACC020, format!("`{dir}` declares `{to}` and imports nothing from it")),
    })
}

/// Owners are inherited, like the rest of a contract.
fn has_owner(graph: &Graph, functionality: &str) -> bool {
    scope::ancestors(functionality).any(|dir| {
        graph.owned.contains_key(dir)
            || graph.contracts.get(dir).is_some_and(|contract| !contract.owners.is_empty())
    })
}

/// What takes several contracts to see.
pub fn across(subject: &Subject) -> Vec<Diagnostic> {
    let graph = subject.graph;
    let most = if subject.config.config.settings.ownership.strict { 1 } else { usize::MAX };
    let contested = graph.owned.iter().filter(|(_, owners)| owners.len() > 1).take(most);
    let mut found: Vec<Diagnostic> =
        contested.map(|(path, owners)| two_owners(graph, path, owners)).collect();
    found.extend(cycles(graph));
    found.extend(graph.project_rules.iter().filter_map(unreadable));
    found
}

fn two_owners(graph: &Graph, path: &str, owners: &[String]) -> Diagnostic {
    let location = |dir: &String| {
        let range = graph.declared[dir]
            .owns
            .iter()
            .find(|(owned, _)| owned == path)
            .map(|(_, range)| *range);
        Location::new(&graph.contracts[dir].path, range)
    };
    let contracts: Vec<&str> =
        owners.iter().map(|dir| graph.contracts[dir].path.as_str()).collect();
    let message =
        format!("`{path}` is owned by more than one contract: {}", text::list(&contracts));
    let diagnostic = Diagnostic::new(Code::ACC030, location(&owners[0]), message)
        .detail(json!({ "path": path, "owners": contracts }));
    owners[1..]
        .iter()
        .fold(diagnostic, |diagnostic, dir| diagnostic.related(location(dir), "Also owned here"))
}

/// One ACC014 for each knot of contracts, showing its shortest cycle through the first.
fn cycles(graph: &Graph) -> Vec<Diagnostic> {
    let mut declared = DiGraphMap::<&str, &Dependency>::new();
    for (dir, own) in &graph.declared {
        for dependency in own.dependencies.iter().rev() {
            declared.add_edge(dir, &dependency.to, dependency);
        }
    }
    let report = |knot: Vec<&str>| {
        let first = knot.iter().copied().min().unwrap_or(ROOT);
        let (mut came_from, mut frontier) = (BTreeMap::new(), VecDeque::from([first]));
        while let Some(dir) = frontier.pop_front().filter(|_| !came_from.contains_key(first)) {
            for next in declared.neighbors(dir) {
                came_from.entry(next).or_insert_with(|| {
                    frontier.push_back(next);
                    dir
                });
            }
        }
        let back = std::iter::successors(Some(came_from[first]), |dir| {
            (*dir != first).then(|| came_from[dir])
        });
        let mut cycle: Vec<&str> = [first].into_iter().chain(back).collect();
        cycle.reverse();
        let at = |step: &[&str]| {
            Location::new(&graph.contracts[step[0]].path, Some(declared[(step[0], step[1])].range))
        };
        let message = format!("Declared dependencies form a cycle: {}", cycle.join(" -> "));
        let diagnostic =
            Diagnostic::new(Code::ACC014, at(&cycle), message).detail(json!({ "cycle": cycle }));
        cycle.windows(2).skip(1).fold(diagnostic, |diagnostic, step| {
            diagnostic.related(at(step), format!("`{}` declares `{}`", step[0], step[1]))
        })
    };
    petgraph::algo::kosaraju_scc(&declared)
        .into_iter()
        .filter(|knot| knot.len() > 1)
        .map(report)
        .collect()
}
