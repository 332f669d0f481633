//! The functionality graph: the analyzers' file edges, gathered by the contracts that cover them.
//!
//! It is derived and never stored. After any sequence of updates it equals a rebuild.

mod links;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use acc_analyzers::{Change, Detail, Files, Index, Language};

use self::links::Links;
use super::scope::{self, ROOT};

pub struct Graph {
    pub index: Index,
    /// The contract of each directory that has one.
    contracts: BTreeMap<String, String>,
    /// Gathered when first asked for, since listing file edges does not need it.
    links: OnceLock<Links>,
}

impl Graph {
    pub fn build(paths: Vec<String>, files: &dyn Files, languages: &[Language]) -> Self {
        let index = Index::build(paths, files, languages, Detail::All);
        Self { contracts: contracts_in(&index), index, links: OnceLock::new() }
    }

    /// Returns whether the graph changed.
    pub fn update(&mut self, changes: &[Change], files: &dyn Files) -> bool {
        let deltas = self.index.update(changes, files);
        let moves_boundary = |change: &Change| {
            let (Change::Written(path) | Change::Removed(path)) = change;
            boundary_of(path).is_some()
        };
        if changes.iter().any(moves_boundary) {
            (self.contracts, self.links) = (contracts_in(&self.index), OnceLock::new());
            return true;
        }
        if let Some(mut links) = self.links.take() {
            deltas.iter().for_each(|delta| links.set(self, &delta.from));
            self.links = links.into();
        }
        !deltas.is_empty()
    }

    /// The nearest directory with a contract; where only the root covers it, the path's own
    /// directory. `path` is a file, or a directory if `is_dir`.
    pub fn functionality_of<'a>(&self, path: &'a str, is_dir: bool) -> &'a str {
        let dir = if is_dir { path } else { scope::parent(path).unwrap_or(ROOT) };
        let mut above = scope::ancestors(dir);
        above.find(|dir| *dir != ROOT && self.contracts.contains_key(*dir)).unwrap_or(dir)
    }

    pub fn contract_of(&self, functionality: &str) -> Option<&str> {
        self.contracts.get(functionality).map(String::as_str)
    }

    /// The functionalities whose code depends on this one, sorted.
    pub fn dependents(&self, functionality: &str) -> Vec<&str> {
        self.links().sources_of(functionality)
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

fn contracts_in(index: &Index) -> BTreeMap<String, String> {
    let found =
        index.paths().filter_map(|path| Some((boundary_of(path)?.to_owned(), path.to_string())));
    found.collect::<Vec<_>>().into_iter().rev().collect()
}

/// The directory that `path` makes a functionality of, if it is a contract.
fn boundary_of(path: &str) -> Option<&str> {
    let is_contract = scope::file_name(path).eq_ignore_ascii_case("AGENTS.md")
        && !path.split('/').any(|name| name == ".acc" || name == ".agents");
    scope::parent(path).filter(|_| is_contract)
}
