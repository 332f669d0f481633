//! The functionality graph: the analyzers' file edges, gathered by the contracts that cover them.
//!
//! It is derived and never stored. After any sequence of updates it equals a rebuild.

pub mod declared;
mod links;
pub mod provenance;
pub mod reach;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use acc_analyzers::{Change, Detail, Edge, Files, Index, Language};
use rayon::prelude::*;

use self::declared::{Declared, Resolver};
use self::links::Links;
use super::contract::Contract;
use crate::common::scope;
use crate::common::scope::ROOT;

/// Rules for the whole project. It marks no functionality.
pub const PROJECT_RULES: &str = ".agents/AGENTS.md";

pub trait Disk: Files {
    /// For paths that a contract names and the index lacks, such as ignored ones.
    fn exists(&self, path: &str) -> bool;

    /// Whether the repository may have a path that this checkout does not show.
    fn is_left_out(&self, _path: &str) -> bool {
        false
    }
}

pub struct Graph {
    pub index: Index,
    /// By the directory that each makes a functionality of.
    pub contracts: BTreeMap<String, Contract>,
    pub project_rules: Option<Contract>,
    /// What each contract's words come to in this tree.
    pub declared: BTreeMap<String, Declared>,
    /// The contracts that claim lasting ownership of each directory.
    pub owned: BTreeMap<String, Vec<String>>,
    /// Gathered when first asked for, since listing file edges does not need it.
    links: OnceLock<Links>,
}

/// What an update may have changed the diagnostics of.
#[derive(Debug, Default)]
pub struct Touched {
    pub everything: bool,
    pub files: BTreeSet<Arc<str>>,
    /// Functionalities that gained or lost a link, at either end.
    pub functionalities: BTreeSet<String>,
}

impl Touched {
    pub fn is_empty(&self) -> bool {
        !self.everything && self.files.is_empty()
    }

    pub fn add(&mut self, other: Self) {
        self.everything |= other.everything;
        self.files.extend(other.files);
        self.functionalities.extend(other.functionalities);
    }
}

impl Graph {
    pub fn build(paths: Vec<String>, disk: &dyn Disk, languages: &[Language]) -> Self {
        let index = Index::build(paths, disk, languages, Detail::All);
        let (contracts, declared, owned, links) = Default::default();
        let mut graph = Self { index, contracts, project_rules: None, declared, owned, links };
        graph.read_contracts(disk, |_| true);
        graph
    }

    pub fn update(&mut self, changes: &[Change], disk: &dyn Disk) -> Touched {
        let written = changes.iter().filter_map(|change| match change {
            Change::Written(path) => Some(path.as_str()),
            Change::Removed(_) => None,
        });
        let rewritten: BTreeSet<&str> = written.collect();
        let is_reshaped = rewritten.len() < changes.len()
            || rewritten.iter().any(|path| {
                !self.index.contains(path)
                    || is_contract(path)
                    || scope::file_name(path) == "package.json"
            });
        let skipped = |index: &Index| {
            index.skipped().map(|(path, why)| (path.clone(), why.to_owned())).collect::<Vec<_>>()
        };
        let skipped_before = skipped(&self.index);
        let deltas = self.index.update(changes, disk);
        let mut touched = Touched {
            everything: is_reshaped || skipped(&self.index) != skipped_before,
            ..Touched::default()
        };
        if is_reshaped && self.read_contracts(disk, |path| rewritten.contains(path)) {
            self.links = OnceLock::new();
        }
        touched.files.extend(deltas.into_iter().map(|delta| delta.from));
        match self.links.take() {
            Some(mut links) => {
                touched
                    .functionalities
                    .extend(touched.files.iter().flat_map(|file| links.set(self, file)));
                self.links = links.into();
            }
            None => touched.everything |= !touched.files.is_empty(),
        }
        touched
    }

    /// Reads the contracts that are new or `is_stale`, and resolves all. Returns whether the set of
    /// functionalities changed.
    fn read_contracts(&mut self, disk: &dyn Disk, is_stale: impl Fn(&str) -> bool + Sync) -> bool {
        let mut paths = BTreeMap::new();
        for path in self.index.paths() {
            // Of two spellings in one directory, the first in order is the contract.
            if let Some(dir) = boundary_of(path) {
                paths.entry(dir).or_insert(&**path);
            }
        }
        let is_regrouped = !paths.keys().copied().eq(self.contracts.keys().map(String::as_str));
        let kept: Vec<_> =
            paths.into_iter().map(|(dir, path)| (dir, path, self.contracts.remove(dir))).collect();
        let read = |(dir, path, known): (&str, &str, Option<Contract>)| {
            let known = known.filter(|known| known.path == path && !is_stale(path));
            (dir.to_owned(), known.unwrap_or_else(|| Contract::read(path, disk.read(path))))
        };
        self.contracts = kept.into_par_iter().map(read).collect();
        let rules =
            self.index.files_in(".agents").find(|path| path.eq_ignore_ascii_case(PROJECT_RULES));
        self.project_rules = rules.map(|path| Contract::read(path, disk.read(path)));

        let resolver = Resolver::new(self, disk);
        let declared = self
            .contracts
            .par_iter()
            .map(|(dir, contract)| (dir.clone(), resolver.resolve(dir, contract)))
            .collect();
        (self.declared, self.owned) = (declared, BTreeMap::new());
        for (dir, declared) in &self.declared {
            declared.owns.iter().for_each(|(path, _)| {
                self.owned.entry(path.clone()).or_default().push(dir.clone())
            });
        }
        is_regrouped
    }

    /// The nearest directory with a contract; where only the root covers it, the path's own
    /// directory. `path` is a file, or a directory if `is_dir`.
    pub fn functionality_of<'a>(&self, path: &'a str, is_dir: bool) -> &'a str {
        functionality_among(path, is_dir, |dir| self.contracts.contains_key(dir))
    }

    /// The functionality that an edge leads to. A Go import's target is a directory.
    pub fn target_of<'a>(&self, edge: &'a Edge) -> &'a str {
        self.functionality_of(&edge.to, !self.index.contains(&edge.to))
    }

    pub fn is_dir(&self, path: &str) -> bool {
        path == ROOT || self.index.files_in(path).next().is_some()
    }

    /// The contracts that apply to `path`, outermost first, each with its directory.
    pub fn chain<'a>(&'a self, path: &str) -> Vec<(&'a str, &'a Contract)> {
        let above = scope::ancestors(path).filter_map(|dir| self.contracts.get_key_value(dir));
        let mut chain: Vec<_> = above.map(|(dir, contract)| (dir.as_str(), contract)).collect();
        chain.extend(self.project_rules.iter().map(|rules| (ROOT, rules)));
        chain.reverse();
        chain
    }

    /// Every functionality, sorted: the root, each contract's, and each that holds or is the target
    /// of code or of a declaration.
    pub fn functionalities(&self) -> BTreeSet<&str> {
        let mut all: BTreeSet<&str> =
            self.contracts.keys().map(String::as_str).chain([ROOT]).collect();
        all.extend(self.index.sources().map(|(path, _)| self.functionality_of(path, false)));
        all.extend(self.links().all().map(|(_, to)| to));
        all.extend(
            self.declared
                .values()
                .flat_map(|declared| &declared.dependencies)
                .map(|on| on.to.as_str()),
        );
        all.extend(self.owned.keys().map(|dir| self.functionality_of(dir, true)));
        all
    }

    /// Pairs of functionalities of which the first has code that depends on the second, in no order.
    pub fn discovered(&self) -> impl Iterator<Item = (&str, &str)> {
        self.links().all()
    }

    /// The functionalities that depend on this one, by code or by declaration, sorted.
    pub fn dependents(&self, functionality: &str) -> BTreeSet<&str> {
        let declares =
            |declared: &Declared| declared.dependencies.iter().any(|on| on.to == functionality);
        let declaring = self
            .declared
            .iter()
            .filter(|(_, declared)| declares(declared))
            .map(|(dir, _)| dir.as_str());
        self.links().sources_of(functionality).chain(declaring).collect()
    }

    /// The functionalities that this one's code depends on, in no order.
    pub fn imported_by(&self, functionality: &str) -> impl Iterator<Item = &str> {
        self.links().targets_of(functionality)
    }

    /// The functionalities that the contract of `dir` could still declare, those it imports first.
    pub fn undeclared(&self, dir: &str) -> Vec<&str> {
        let imported: BTreeSet<&str> = self.imported_by(dir).collect();
        let is_declared = |id: &str| {
            self.declared.get(dir).is_some_and(|own| own.dependencies.iter().any(|on| on.to == id))
        };
        let mut others = Vec::from_iter(self.functionalities());
        others.retain(|id| ![dir, ROOT].contains(id) && !is_declared(id));
        others.sort_by_key(|id| !imported.contains(id));
        others
    }

    /// Whether code in a functionality that `from` accepts depends on one at or below `to` that
    /// `accepts` accepts.
    pub fn has_link(
        &self,
        from: impl Fn(&str) -> bool,
        to: &str,
        accepts: impl Fn(&str) -> bool,
    ) -> bool {
        let links = self.links();
        links
            .within(to)
            .filter(|target| accepts(target))
            .any(|target| links.sources_of(target).any(&from))
    }

    /// Does now the work that would otherwise delay the first question.
    pub fn prepare(&self) {
        self.links();
        self.index.dependents(ROOT);
    }

    fn links(&self) -> &Links {
        self.links.get_or_init(|| Links::gather(self))
    }
}

fn is_contract(path: &str) -> bool {
    scope::file_name(path).eq_ignore_ascii_case("AGENTS.md")
}

/// [`Graph::functionality_of`] for a caller that has no graph.
pub fn functionality_among(path: &str, is_dir: bool, has_contract: impl Fn(&str) -> bool) -> &str {
    let dir = if is_dir { path } else { scope::parent(path).unwrap_or(ROOT) };
    scope::ancestors(dir).find(|dir| *dir != ROOT && has_contract(dir)).unwrap_or(dir)
}

/// The directory that `path` makes a functionality of, if it is a contract.
pub fn boundary_of(path: &str) -> Option<&str> {
    let marks =
        is_contract(path) && !path.split('/').any(|name| name == ".acc" || name == ".agents");
    scope::parent(path).filter(|_| marks)
}
