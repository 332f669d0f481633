//! The diagnostics that come from the graph, kept by file so that an edit redoes only its own.

pub mod contracts;
pub mod forbidden;
pub mod imports;
pub mod layout;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use self::forbidden::Rule;
use super::graph::{Disk, Graph, Touched};
use super::memory::Memory;
use crate::common::diagnostics::Diagnostic;
use crate::common::scope;
use crate::config::config_file::{ConfigFile, finish};

/// All that graph diagnostics are computed from.
pub struct Subject<'a> {
    pub graph: &'a Graph,
    pub disk: &'a dyn Disk,
    pub config: ConfigFile<'a>,
    pub memory: &'a [Memory],
    /// Links that lead out of the project.
    pub escapes: &'a BTreeSet<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct GraphDiagnostics {
    /// What one source file or one contract gives rise to, by its path. It is all on that file.
    own: BTreeMap<Arc<str>, Vec<Diagnostic>>,
    /// What takes the whole project to see.
    shared: Vec<Diagnostic>,
}

impl GraphDiagnostics {
    /// Brings the findings up to date, and returns the paths whose own diagnostics changed.
    pub fn refresh(&mut self, subject: &Subject, touched: &Touched) -> Vec<Arc<str>> {
        let graph = subject.graph;
        let rules: Vec<Rule> = forbidden::rules(subject.config);
        let mut files = touched.files.clone();
        if touched.everything {
            self.shared = layout::check(subject);
            self.shared.extend(contracts::across(subject));
            self.shared.extend(forbidden::settings(subject, &rules));
            finish(subject.config.config, &mut self.shared);
            files.extend(self.own.keys().cloned());
            files.extend(graph.contracts.values().map(|contract| Arc::from(&*contract.path)));
            if !graph.contracts.is_empty() || !rules.is_empty() {
                files.extend(graph.index.sources().map(|(path, _)| path.clone()));
            }
        }
        // A declaration speaks for what is nested below its contract, too.
        let above = touched
            .functionalities
            .iter()
            .flat_map(|functionality| scope::ancestors(functionality));
        files.extend(
            above
                .filter_map(|dir| graph.contracts.get(dir))
                .map(|contract| Arc::from(&*contract.path)),
        );

        let check = |path: Arc<str>| {
            let mut found = imports::check(subject, &rules, &path);
            found.extend(contracts::check(subject, &rules, &path));
            finish(subject.config.config, &mut found);
            (path, found)
        };
        let checked: Vec<_> =
            Vec::from_iter(files).into_par_iter().with_min_len(32).map(check).collect();
        let mut changed = Vec::new();
        for (path, found) in checked {
            if self.own.get(&path).map_or(&[][..], Vec::as_slice) != found {
                changed.push(path.clone());
                if found.is_empty() {
                    self.own.remove(&path)
                } else {
                    self.own.insert(path, found)
                };
            }
        }
        changed
    }

    pub fn on(&self, path: &str) -> &[Diagnostic] {
        self.own.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn shared(&self) -> &[Diagnostic] {
        &self.shared
    }

    pub fn all(&self) -> impl Iterator<Item = &Diagnostic> {
        self.own.values().flatten().chain(&self.shared)
    }
}
