//! From a plan's text to its schedule. Every error has its line.

use std::collections::BTreeMap;

use crate::common::error::{Error, Result};
use crate::common::scope::{ROOT, Scope};
use crate::common::text;
use crate::common::yaml::{Document, Node};
use crate::config::Policy;
use crate::graph::indexer;
use crate::graph::rules::graph::{Graph, reach};
use crate::project::Project;
use crate::project::scope_parser::ScopeParser;
use crate::tasks::rules::plan::{Cycle, Imports, Planned, Schedule};
use crate::tasks::rules::tasks::spec::{FanOut, Spec};
use crate::tasks::rules::tasks::{ConcurrencyLimit, spec};
use crate::tasks::rules::{plan, tasks};

pub struct LoadedPlan {
    pub plan: Vec<Planned>,
    pub imports: Imports,
    pub schedule: Schedule,
    /// How many tasks a wave may hold.
    pub width: u32,
}

/// The policy that plans are made under, also while multi-agent mode is off, and its width.
pub fn policy(project: &Project) -> Result<(Policy, u32)> {
    match project.usable_policy()? {
        Some(policy) => {
            project.ledger.read(&policy, ConcurrencyLimit::in_force).map(|width| (policy, width))
        }
        None => {
            let policy = project.main_config().settings.multi_agent.clone();
            Ok((policy.clone(), policy.max_concurrency))
        }
    }
}

pub fn load(project: &Project, document: &Document, is_transitive: bool) -> Result<LoadedPlan> {
    let (policy, width) = policy(project)?;
    let specs = spec::read(document, &policy)?;
    let (graph, scope_parser) =
        (indexer::graph(project), ScopeParser::new(&project.location, project.root()));
    let (mut plan, mut nodes, mut places) =
        (Vec::new(), Vec::new(), BTreeMap::<String, Vec<usize>>::new());
    for (spec, node) in specs {
        let id = spec.id.clone();
        let parts = Spelling {
            document,
            node,
            graph: &graph,
            scope_parser: &scope_parser,
            policy: &policy,
        }
        .parts(spec)?;
        let numbered = parts.iter().zip(plan.len()..);
        let own = numbered
            .filter(|(part, _)| part.spec.id != id)
            .map(|(part, at)| (part.spec.id.clone(), vec![at]));
        for (id, at) in
            own.chain([(id.clone(), Vec::from_iter(plan.len()..plan.len() + parts.len()))])
        {
            if places.insert(id.to_lowercase(), at).is_some() {
                return Err(document.error(
                    &node.locate(&["id"]),
                    format!("There are two tasks with the id `{id}`"),
                ));
            }
        }
        nodes.extend(parts.iter().map(|_| node));
        plan.extend(parts);
    }

    for (planned, node) in plan.iter_mut().zip(&nodes) {
        for (id, at) in planned.spec.depends_on.iter().zip(items(node, "depends_on")) {
            let key = id.trim().to_lowercase();
            if let Some(tasks) = places.get(&key) {
                planned.depends_on.extend(tasks);
                continue;
            }
            let earlier = project.ledger.read(&policy, |state| tasks::called(state, &key))?;
            planned.needs_earlier.extend(earlier.iter().map(|task| task.name().to_owned()));
            if earlier.is_empty() {
                let nearest =
                    text::nearest(id, places.keys().map(String::as_str)).unwrap_or_default();
                return Err(document.error(
                    &at.span,
                    format!("`depends_on` names no task: `{id}`; the nearest id is `{nearest}`"),
                ));
            }
        }
    }

    let imports = Imports::find(&graph, &plan);
    let schedule =
        plan::schedule(&plan, &imports, is_transitive, width as usize).map_err(|Cycle(ring)| {
            let last = ring[ring.len() - 1];
            let ids: Vec<&str> =
                [last].iter().chain(&ring).map(|at| plan[*at].spec.id.as_str()).collect();
            document.error(
                &nodes[last].locate(&["depends_on"]),
                format!("`depends_on` makes a cycle: {}", ids.join(" -> ")),
            )
        })?;
    Ok(LoadedPlan { plan, imports, schedule, width })
}

/// The nodes of a list, as many as the reader made values of.
fn items<'a>(node: &'a Node, key: &str) -> impl Iterator<Item = &'a Node> {
    node.get(&[key]).into_iter().flat_map(Node::items).filter(|item| !item.items().is_empty())
}

/// Spells out the scopes of one task.
struct Spelling<'a> {
    document: &'a Document,
    node: &'a Node,
    graph: &'a Graph,
    scope_parser: &'a ScopeParser<'a>,
    policy: &'a Policy,
}

impl Spelling<'_> {
    /// The task itself, or its part for each role.
    fn parts(&self, spec: Spec) -> Result<Vec<Planned>> {
        let (mut written, reads) =
            (self.scopes("scopes", &spec.scopes)?, self.scopes("reads", &spec.reads)?);
        let artifacts = self.scopes("artifacts", spec.artifacts.as_slice())?;
        let is_unbounded = written.is_empty() && spec.fan_out.is_some();
        written.extend(is_unbounded.then(|| self.scope_parser.scope(ROOT.to_owned())));
        let part = |spec: Spec, scopes: Vec<Scope>| {
            let (mut scopes, mut reads, mut bounds) = (scopes, reads.clone(), artifacts.clone());
            match spec.fan_out == Some(FanOut::Review)
                || spec
                    .role
                    .as_deref()
                    .and_then(|name| self.policy.role(name))
                    .is_some_and(|(_, role)| role.read_only && role.phases.is_empty())
            {
                true => reads.append(&mut scopes),
                false => bounds.extend(written.iter().cloned()),
            }
            Planned { spec, scopes, reads, bounds, ..Planned::default() }
        };

        let Some(mode) = spec.fan_out else {
            let role = spec
                .role
                .as_deref()
                .filter(|name| self.policy.role(name).is_some_and(|(_, role)| !role.read_only));
            let mut scopes = Vec::new();
            for scope in &written {
                match (self.carve(role, scope), role) {
                    (none, Some(role)) if none.is_empty() => {
                        return Err(
                            self.error("scopes", format!("`{scope}` is outside role `{role}`"))
                        );
                    }
                    // A coordinator's own file makes a task that only a coordinator can take.
                    (none, None) if none.is_empty() => scopes.push(scope.clone()),
                    (parts, _) => scopes.extend(parts),
                }
            }
            return Ok(vec![part(spec, scopes)]);
        };
        let mut parts = Vec::new();
        for (name, role) in &self.policy.roles {
            let scopes: Vec<Scope> =
                written.iter().flat_map(|scope| self.carve(Some(name), scope)).collect();
            if !role.coordinator
                && (mode == FanOut::Review || !role.read_only)
                && !scopes.is_empty()
            {
                // In a phase that its role does not work in, a review would be anybody's.
                let last = self.policy.phases().into_iter().rfind(|phase| role.works_in(phase));
                let reviews_in = last.filter(|_| mode == FanOut::Review).map(str::to_owned);
                let (id, role) = (format!("{}/{name}", spec.id), Some(name.clone()));
                let phase = spec.phase.clone().or(reviews_in);
                parts.push(part(Spec { id, role, phase, ..spec.clone() }, scopes));
            }
        }
        match parts.is_empty() {
            true => Err(self.error("fan_out", "No role has a part in these scopes".to_owned())),
            false => Ok(parts),
        }
    }

    fn scopes(&self, key: &str, written: &[String]) -> Result<Vec<Scope>> {
        // It would pass for a new file with an odd name, and overlap nothing.
        let is_list = |one: &&String| one.contains(", ") && !one.contains('{');
        if let Some(list) = written.iter().filter(is_list).find(|one| !self.exists(one)) {
            let list = text::shorten(list, 200);
            return Err(self.error(key, format!("`{list}` is not one scope; write [{list}]")));
        }
        self.scope_parser.scopes(written).map_err(|error| {
            let is_at_fault = |(one, _): &(&String, &Node)| {
                self.scope_parser.scopes(std::slice::from_ref(one)).is_err()
            };
            let at = written
                .iter()
                .zip(items(self.node, key))
                .find(is_at_fault)
                .map_or(self.node, |(_, at)| at);
            Error {
                hint: error.hint,
                code: error.code,
                ..self.document.error(&at.span, error.message)
            }
        })
    }

    fn exists(&self, written: &str) -> bool {
        self.scope_parser
            .path(written)
            .is_ok_and(|path| !reach::files_at(self.graph, &path).is_empty())
    }

    /// The part of `scope` that a role may change.
    fn carve(&self, role: Option<&str>, scope: &Scope) -> Vec<Scope> {
        let role = role.and_then(|name| self.policy.role(name)).map(|(_, role)| role);
        if role.is_none() && self.policy.coordinator_files.is_empty() {
            return vec![scope.clone()];
        }
        let files = reach::files_at(self.graph, &scope.path);
        let parts = self
            .policy
            .domain(role)
            .carve(&scope.path, &files.iter().map(|file| &**file).collect::<Vec<_>>());
        parts
            .into_iter()
            .map(
                |path| {
                    if path == scope.path { scope.clone() } else { self.scope_parser.scope(path) }
                },
            )
            .collect()
    }

    fn error(&self, key: &str, message: String) -> Error {
        self.document.error(&self.node.get(&[key]).unwrap_or(self.node).span, message)
    }
}
