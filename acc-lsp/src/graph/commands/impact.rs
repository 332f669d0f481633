//! `impact`: what a change to a path can break, by file-level edges.

use std::collections::BTreeSet;
use std::sync::Arc;

use acc_analyzers::is_test;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::context;
use super::context::Constraint;
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::claims;
use crate::claims::views::ClaimView;
use crate::common::error::Result;
use crate::common::scope;
use crate::graph::indexer;
use crate::graph::rules::graph::provenance::Provenance;
use crate::graph::rules::graph::{Graph, reach};

const SECTIONS: [&str; 4] = ["dependents", "tests", "constraints", "workers"];

/// Show what a change to a path can break, which tests to run and whose claims it reaches
#[derive(Debug, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Impact {
    /// A file or directory; a symbol stands for its file
    pub path: String,
    /// How many imports away to look [default: 3]
    #[arg(long, value_name = "N")]
    pub max_depth: Option<u32>,
    /// Only these sections: dependents, tests, constraints, workers
    #[arg(long, value_delimiter = ',', value_name = "SECTIONS")]
    #[serde(default)]
    pub include: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct ImpactReport {
    pub path: String,
    pub max_depth: u32,
    /// Whether an analyzer has read anything at the path. If not, having no dependents means little.
    pub is_analysed: bool,
    /// How many dependents there are, whether or not they are included.
    pub total: usize,
    /// Files, nearest first; and the functionalities that only declare a dependency.
    pub dependents: Vec<Dependent>,
    /// Whether more dependents lie past `max_depth`.
    pub reaches_further: bool,
    pub affected_tests: Vec<Arc<str>>,
    pub constraints: Vec<Constraint>,
    /// The claims on the path and on its dependents.
    pub workers: Vec<ClaimView>,
}

#[derive(Debug, Serialize)]
pub struct Dependent {
    pub path: Arc<str>,
    pub functionality: String,
    pub hop: u32,
    /// The file one hop nearer that it depends on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<Arc<str>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_test: bool,
    pub provenance: Provenance,
}

impl Operation for Impact {
    const NAME: &'static str = "impact";
    const MULTI_AGENT: bool = false;
    type Output = ImpactReport;

    fn run(self, call: &mut Call) -> Result<ImpactReport> {
        let target = call.scope_parser().path_or_symbol(&self.path)?;
        let path = call.existing_path(&call.project.root().join(target.path).to_string_lossy())?;
        let included = context::choose(&self.include, &SECTIONS)?;
        let is_wanted = |section| included.is_empty() || included.contains(&section);
        let mut report =
            impact_of(&indexer::graph(call.project), path, self.max_depth.unwrap_or(3));

        if let Some(policy) = call.project.usable_policy()?.filter(|_| is_wanted("workers")) {
            let paths: BTreeSet<&str> = report
                .dependents
                .iter()
                .flat_map(|dependent| scope::ancestors(&dependent.path))
                .collect();
            let declaring =
                report.dependents.iter().filter(|dependent| dependent.through.is_none());
            let declaring: Vec<&str> = declaring.map(|dependent| &*dependent.path).collect();
            let scope = call.scope_parser().scope(report.path.clone());
            report.workers = call.project.ledger.read(&policy, |state| {
                let mut held = claims::all(state)?;
                held.retain(|held| {
                    let claimed = &held.claim.scope;
                    claimed.overlaps(&scope)
                        || paths.contains(&*claimed.path)
                        || declaring.iter().any(|dir| scope::contains(dir, &claimed.path))
                });
                ClaimView::all(state, &held)
            })?;
        }
        report.dependents.retain(|_| is_wanted("dependents"));
        report.affected_tests.retain(|_| is_wanted("tests"));
        report.constraints.retain(|_| is_wanted("constraints"));
        Ok(report)
    }
}

fn impact_of(graph: &Graph, path: String, max_depth: u32) -> ImpactReport {
    let changed = reach::files_at(graph, &path);
    let (reached, reaches_further) = reach::dependents(graph, &changed, max_depth);
    let tests = reach::tests(graph, &changed, &reached);

    let mut dependents: Vec<Dependent> = reached
        .into_iter()
        .map(|reach::Reached { file, hop, through }| Dependent {
            functionality: graph.functionality_of(&file, false).to_owned(),
            hop,
            is_test: is_test(&file),
            provenance: Provenance::discovered(&file).detail(format!("depends on {through}")),
            path: file,
            through: Some(through),
        })
        .collect();
    let own = graph.functionality_of(&path, graph.is_dir(&path));
    // Where code backs a declaration, the files say more. Where none does, it is all there is.
    let declaring = graph.declared.iter().filter(|(dir, declared)| {
        max_depth > 0
            && !scope::contains(&path, dir)
            && declared.dependencies.iter().any(|on| {
                (on.covers(own) || scope::contains(&path, &on.to))
                    && !graph.imported_by(dir).any(|to| on.covers(to))
            })
    });
    dependents.extend(declaring.map(|(dir, _)| Dependent {
        path: dir.as_str().into(),
        functionality: dir.clone(),
        hop: 1,
        through: None,
        is_test: false,
        provenance: Provenance::declared(&graph.contracts[dir].path),
    }));
    dependents.sort_by(|a, b| (a.hop, &a.path).cmp(&(b.hop, &b.path)));

    let inner = changed.iter().map(|file| graph.functionality_of(file, false));
    let bound: BTreeSet<&str> =
        inner.chain(dependents.iter().map(|dependent| &*dependent.functionality)).collect();
    let constraints = context::constraints(graph, [own].into_iter().chain(bound));
    ImpactReport {
        max_depth,
        is_analysed: changed.iter().any(|file| graph.index.is_source(file)),
        total: dependents.len(),
        reaches_further,
        affected_tests: tests.into_iter().collect(),
        constraints,
        workers: Vec::new(),
        dependents,
        path,
    }
}
