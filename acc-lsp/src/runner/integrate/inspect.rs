//! `check` and `impact` on commits that are not checked out. The base's graph is built once, and
//! each candidate is an update of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use acc_analyzers::{Change, Files};

use crate::common::diagnostics::{Diagnostic, Severity};
use crate::common::error::Result;
use crate::common::scope;
use crate::config;
use crate::config::config_file::ConfigFile;
use crate::config::{Config, config_file};
use crate::git::walk::Ignores;
use crate::graph::rules::diagnostics::{GraphDiagnostics, Subject};
use crate::graph::rules::graph::reach::TestSelection;
use crate::graph::rules::graph::{Graph, Touched, reach};
use crate::graph::rules::memory;
use crate::platform::files;
use crate::runner::context::RunnerContext;
use crate::runner::integrate::commit_files::CommitFiles;

pub(super) struct Inspector {
    /// The rules are the base's, so that no worker can loosen those that it is judged by.
    config: Arc<Config>,
    view: CommitFiles,
    graph: Graph,
    findings: GraphDiagnostics,
    commit: String,
    old_errors: BTreeSet<String>,
}

impl Inspector {
    pub(super) fn new(context: &RunnerContext, base: &str) -> Result<Self> {
        let (config, view) = (context.project.main_config(), CommitFiles::of(&context.repo, base)?);
        let ignores = Ignores::new(&config.settings.ignore);
        let paths = view.paths.iter().filter(|path| !ignores.covers(path)).cloned().collect();
        let graph = Graph::build(paths, &view, &config.languages());
        let mut this = Self {
            config,
            view,
            graph,
            findings: GraphDiagnostics::default(),
            commit: base.to_owned(),
            old_errors: BTreeSet::new(),
        };
        this.old_errors = this.errors(&Touched { everything: true, ..Touched::default() });
        Ok(this)
    }

    /// The errors that `commit` has and the base has not.
    pub(super) fn new_errors(
        &mut self,
        context: &RunnerContext,
        commit: &str,
    ) -> Result<Vec<String>> {
        let differences = context.repo.differences(&self.commit, commit)?;
        let paths = context.repo.in_project(differences.iter().map(|difference| &difference.path));
        self.view.show(&context.repo, commit, &paths)?;
        let ignores = Ignores::new(&self.config.settings.ignore);
        let change = |path: String| {
            if self.view.paths.contains(&path) {
                Change::Written(path)
            } else {
                Change::Removed(path)
            }
        };
        let mut changes: Vec<Change> =
            paths.into_iter().filter(|path| !ignores.covers(path)).map(change).collect();
        changes.sort_by_key(|change| matches!(change, Change::Written(_)));
        let touched = self.graph.update(&changes, &self.view);
        self.commit = commit.to_owned();
        Ok(Vec::from_iter(&self.errors(&touched) - &self.old_errors))
    }

    fn errors(&mut self, touched: &Touched) -> BTreeSet<String> {
        if !self.graph.contracts.is_empty() {
            // Before the parallel part, whose threads would otherwise wait for each other.
            self.graph.discovered().next();
        }
        let file = ConfigFile { config: &self.config, checkout: None };
        self.findings.refresh(
            &Subject {
                graph: &self.graph,
                disk: &self.view,
                config: file,
                memory: &[],
                escapes: &BTreeSet::new(),
            },
            touched,
        );
        let own =
            self.view.read(config::PATH).ok().map(|bytes| {
                Config::parse(files::decode(&bytes).map_err(|error| error.to_string()))
            });
        let mut problems = own
            .map(|own| config_file::problems(ConfigFile { config: &own, checkout: None }))
            .unwrap_or_default();
        config_file::finish(&self.config, &mut problems);
        let describe = |found: &Diagnostic| {
            format!("{} in {}: {}", found.code, found.location.path, found.message)
        };
        self.findings
            .all()
            .chain(&problems)
            .filter(|found| found.severity == Severity::Error)
            .map(describe)
            .collect()
    }

    /// Returns the tests to run for `changed`, in the commit last inspected.
    pub(super) fn tests(&self, changed: &[String]) -> TestSelection {
        reach::select_tests(&self.graph, changed)
    }

    /// The contracts and memory of the functionalities whose code changed while they did not.
    pub(super) fn to_review(&self, context: &RunnerContext, changed: &[String]) -> Vec<String> {
        let mut found = BTreeSet::new();
        for home in changed
            .iter()
            .map(|path| self.graph.functionality_of(path, false))
            .collect::<BTreeSet<_>>()
        {
            found.extend(
                self.graph
                    .contracts
                    .get(home)
                    .map(|contract| contract.path.clone())
                    .filter(|path| !changed.contains(path)),
            );
            found.extend(
                scope::join(home, memory::FILE_NAME)
                    .filter(|path| context.project.location.main_root.join(path).exists()),
            );
        }
        Vec::from_iter(found)
    }
}
