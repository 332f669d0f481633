//! What an editor shows about one open file, and what it offers to do.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::Live;
use crate::claims::call::Call;
use crate::claims::commands::owner;
use crate::claims::commands::owner::Ownership;
use crate::claims::rules::claims;
use crate::claims::views::ClaimView;
use crate::common::diagnostics::Fix;
use crate::common::error::Result;
use crate::common::scope;
use crate::graph::indexer;
use crate::graph::rules::graph::Graph;

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub path: String,
    /// The file's functionality, once the index is ready.
    pub functionality: Option<Functionality>,
    /// Who holds the file, while multi-agent mode is on.
    pub ownership: Option<Ownership>,
    pub imports: Vec<ImportFacts>,
    pub changes: Vec<crate::live::ChangeFacts>,
    pub symbols: Vec<crate::live::SymbolFacts>,
    /// Whether `path` names a symbol, of which only the ownership is known.
    pub is_symbol: bool,
}

#[derive(Clone, Debug)]
pub struct Functionality {
    pub id: String,
    pub contract: Option<String>,
    /// The files that depend on this file; for a contract, the functionalities that depend on it.
    pub dependents: Vec<DependentLink>,
    pub is_contract: bool,
    /// Whether the file is in a language that has an analyzer.
    pub is_source: bool,
}

#[derive(Clone, Debug)]
pub struct DependentLink {
    pub name: Arc<str>,
    /// Where to see it.
    pub path: Arc<str>,
    pub line: u32,
}

/// An import that leads into another worker's claim.
#[derive(Clone, Debug)]
pub struct ImportFacts {
    /// The line, counted from 1.
    pub line: u32,
    pub target: Arc<str>,
    pub claim: ClaimView,
}

impl Live {
    /// Returns the facts of `path`, if the repository has asked for ACC.
    pub fn facts(&self, path: &str) -> Result<Option<Facts>> {
        let project = &self.project;
        let policy = project.usable_policy()?;
        if policy.is_none() && !project.is_configured() {
            return Ok(None);
        }
        let mut facts = Facts { path: path.to_owned(), ..Facts::default() };
        let mut edges = Vec::new();
        if let Some(analysis) = indexer::analysis_if_ready(project) {
            let graph = &analysis.graph;
            facts.functionality = Some(functionality(graph, path));
            edges = graph.index.edges(path).to_vec();
        }
        let Some(policy) = policy else { return Ok(Some(facts)) };
        let scope = Call::new(project, &self.caller).scope_parser().scope(path.to_owned());
        edges.sort_by_key(|edge| (edge.kind, edge.line));
        project.ledger.read(&policy, |state| {
            let viewer = self.caller.viewer(project, state)?;
            for edge in edges {
                let Some(held) =
                    claims::against(state, &edge.to, viewer.checkout_id(), viewer.worker_id())?
                        .pop()
                else {
                    continue;
                };
                // The file's own lens already names a claim that covers it, and one lens says
                // enough about each other claim on a line, or behind the file's other references.
                let is_said = |known: &ImportFacts| {
                    known.claim.path == held.claim.scope.path
                        && (known.line == edge.line
                            || edge.kind == acc_analyzers::EdgeKind::Reference)
                };
                if !held.claim.scope.covers(path) && !facts.imports.iter().any(is_said) {
                    facts.imports.push(ImportFacts {
                        line: edge.line,
                        target: edge.to,
                        claim: ClaimView::of(state, &held)?,
                    });
                }
            }
            facts.ownership = Some(owner::of(state, &viewer, &scope)?);
            facts.changes = self.changes_elsewhere(state, &viewer, path)?;
            Ok(())
        })?;
        facts.imports.sort_by_key(|import| import.line);
        facts.symbols = facts.ownership.iter().flat_map(|it| self.claimed_symbols(it)).collect();
        Ok(Some(facts))
    }
}

fn functionality(graph: &Graph, path: &str) -> Functionality {
    let id = graph.functionality_of(path, false);
    let with_line = |from: Arc<str>| {
        let leads_here = |edge: &&acc_analyzers::Edge| {
            *edge.to == *path || scope::parent(path) == Some(&edge.to)
        };
        let line = graph.index.edges(&from).iter().find(leads_here).map_or(1, |edge| edge.line);
        DependentLink { name: from.clone(), path: from, line }
    };
    let contract = graph.contracts.get(id).map(|contract| contract.path.clone());
    let is_contract = contract.as_deref() == Some(path);
    let dependents = match is_contract {
        true => graph
            .dependents(id)
            .into_iter()
            .map(|from| DependentLink::functionality(graph, from))
            .collect(),
        false => graph.index.dependents(path).into_iter().map(with_line).collect(),
    };
    Functionality {
        id: id.to_owned(),
        contract,
        dependents,
        is_contract,
        is_source: graph.index.is_source(path),
    }
}

impl DependentLink {
    /// Returns the link to a functionality: its contract, or else its first file.
    fn functionality(graph: &Graph, id: &str) -> Self {
        let own = || {
            graph
                .index
                .files_in(id)
                .find(|file| {
                    graph.index.is_source(file) && graph.functionality_of(file, false) == id
                })
                .cloned()
        };
        let path =
            graph.contracts.get(id).map(|contract| contract.path.as_str().into()).or_else(own);
        Self { name: id.into(), path: path.unwrap_or_else(|| id.into()), line: 1 }
    }
}

impl Facts {
    /// What can be done about the file's ownership, the likeliest first.
    pub fn offers(&self) -> Vec<Fix> {
        let Some(ownership) = &self.ownership else {
            return vec![Fix::run("Turn multi-agent mode on", "init", json!({}))];
        };
        let path = &self.path;
        let is_me = |name: &String| Some(name) == ownership.you.as_ref();
        let on = |title: String, operation, scope: &str, mut params: Json| {
            params["scopes"] = json!([format!("./{scope}")]);
            Fix::run(title, operation, params)
        };
        let mut offers = Vec::new();
        let own: Vec<&ClaimView> = ownership
            .claims
            .iter()
            .filter(|claim| is_me(&claim.worker) && !claim.automatic)
            .collect();
        for claim in own.iter().rev() {
            offers.push(on(format!("Release {}", claim.scope), "release", &claim.scope, json!({})));
        }
        // An automatic claim keeps nobody from claiming a symbol.
        let blocks =
            |claim: &&ClaimView| !(ownership.writable || self.is_symbol && claim.automatic);
        if let Some(claim) = ownership.claim.as_ref().filter(blocks) {
            offers.push(match ownership.queue.iter().find(|waiting| is_me(&waiting.worker)) {
                Some(waiting) => {
                    on("Leave the queue".into(), "release", &waiting.scopes[0], json!({}))
                }
                None => on(format!("Queue for {path}"), "claim", path, json!({ "queue": true })),
            });
            let title = format!("Take over {} from {}", claim.scope, claim.worker);
            offers.push(on(
                title,
                "claim",
                &claim.scope,
                json!({ "take_over": true, "as_coordinator": true }),
            ));
            return offers;
        }
        if self.is_symbol {
            let is_held =
                ownership.mine && ownership.claim.as_ref().is_some_and(|it| !it.automatic);
            offers.extend(
                (!is_held).then(|| on(format!("Claim symbol {path}"), "claim", path, json!({}))),
            );
            return offers;
        }
        let mut scopes = vec![("file", path.as_str())];
        scopes.extend(scope::parent(path).map(|dir| ("directory", dir)));
        scopes.extend(
            self.functionality
                .iter()
                .map(|functionality| ("functionality", functionality.id.as_str())),
        );
        scopes.dedup_by_key(|(_, scope)| *scope);
        let is_held = |scope: &str| {
            own.iter().any(|claim| {
                claim.mode == claims::Mode::Write && scope::contains(&claim.scope, scope)
            })
        };
        for (kind, scope) in
            scopes.into_iter().filter(|(_, scope)| *scope != scope::ROOT && !is_held(scope))
        {
            offers.push(on(format!("Claim {kind} {scope}"), "claim", scope, json!({})));
        }
        offers
    }
}
