//! What a contract's words come to in this tree: dependencies, owners, and paths that lead nowhere.

use std::collections::HashMap;
use std::sync::OnceLock;

use acc_analyzers::Language;

use super::{Disk, Graph};
use crate::common::diagnostics::Range;
use crate::common::scope;
use crate::common::scope::ROOT;
use crate::graph::rules::contract::{Contract, Mention};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declared {
    pub dependencies: Vec<Dependency>,
    pub misses: Vec<(Mention, Miss)>,
    /// Directories that it claims lasting ownership of.
    pub owns: Vec<(String, Range)>,
    /// Owners that are no directory.
    pub labels: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dependency {
    /// The file or directory named.
    pub path: String,
    /// The functionality that holds it.
    pub to: String,
    covers_nested: bool,
    pub range: Range,
}

impl Dependency {
    pub fn covers(&self, functionality: &str) -> bool {
        if self.covers_nested {
            scope::contains(&self.to, functionality)
        } else {
            self.to == functionality
        }
    }
}

impl Declared {
    pub fn covers(&self, functionality: &str) -> bool {
        self.dependencies.iter().any(|dependency| dependency.covers(functionality))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Miss {
    /// The paths that the name may mean. One may yet be on disk: ignored, or an empty directory.
    Absent(Vec<String>),
    /// The path exists, in this spelling.
    WrongCase(String),
    Outside,
}

/// Words with a slash that are prose, and the folders of Go's standard library.
const NO_PATH: &str = "and async client either i input n read request w \
    archive compress container crypto database encoding go hash html image io log math mime net \
    os path runtime sync testing text unicode";

pub(super) struct Resolver<'a> {
    graph: &'a Graph,
    disk: &'a dyn Disk,
    /// Every file and directory by its name in lower case. Built at the first miss.
    folded: OnceLock<HashMap<String, &'a str>>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(graph: &'a Graph, disk: &'a dyn Disk) -> Self {
        Self { graph, disk, folded: OnceLock::new() }
    }

    pub(super) fn resolve(&self, dir: &str, contract: &Contract) -> Declared {
        let mut declared = Declared::default();
        for mention in &contract.dependencies {
            match self.find(dir, mention) {
                Ok(Some(path)) => {
                    declared.dependencies.extend(self.dependency(dir, path, mention.range))
                }
                Ok(None) => {}
                Err(miss) => declared.misses.push((mention.clone(), miss)),
            }
        }
        for owner in &contract.owners {
            match readings(dir, &owner.text, false).into_iter().find(|path| self.graph.is_dir(path))
            {
                Some(path) if declared.owns.iter().any(|(known, _)| *known == path) => {}
                Some(path) => declared.owns.push((path, owner.range)),
                None => declared.labels.push(owner.text.clone()),
            }
        }
        declared
    }

    fn dependency(&self, dir: &str, path: String, range: Range) -> Option<Dependency> {
        let is_dir = !self.graph.index.contains(&path);
        let to = self.graph.functionality_of(&path, is_dir).to_owned();
        // A loose file such as `README.md` does not stand for all that lies below its directory.
        let covers_nested = to != ROOT && (is_dir || self.graph.contracts.contains_key(&to));
        (to != dir).then_some(Dependency { path, to, covers_nested, range })
    }

    /// The path that a mention names; `None` if it is prose or a package.
    fn find(&self, dir: &str, mention: &Mention) -> Result<Option<String>, Miss> {
        let text = mention.text.as_str();
        let has_slash = text.contains(['/', '\\']);
        let readings = readings(dir, text, mention.is_link);
        if text.contains("://") || text.trim_matches(['/', '*', ' ']).is_empty() {
            return Ok(None);
        }
        if let Some(path) =
            readings.iter().find(|path| self.graph.index.contains(path) || self.graph.is_dir(path))
        {
            return Ok(Some(path.clone()));
        }
        if !has_slash && !mention.is_marked && Language::of(text).is_none() {
            return Ok(None);
        }
        if readings.is_empty() {
            return Err(Miss::Outside);
        }
        let folded = self.folded.get_or_init(|| {
            let candidates = self.graph.index.paths().flat_map(|path| scope::ancestors(path));
            let candidates: std::collections::BTreeSet<&str> = candidates.collect();
            candidates.into_iter().map(|candidate| (candidate.to_lowercase(), candidate)).collect()
        });
        if let Some(right) = readings
            .iter()
            .find_map(|path| folded.get(&path.to_lowercase()))
            .filter(|_| has_slash || mention.stands_alone)
        {
            return Err(Miss::WrongCase((*right).to_owned()));
        }
        if self.is_meant_as_path(dir, mention) { Err(Miss::Absent(readings)) } else { Ok(None) }
    }

    fn is_meant_as_path(&self, dir: &str, mention: &Mention) -> bool {
        let text = mention.text.replace('\\', "/");
        let Some((first, _)) = text
            .trim_start_matches('/')
            .split_once('/')
            .filter(|_| !text.contains(['*', '<', '$', ' ']) || mention.is_link)
        else {
            // `node.js` and `chart.js` are no files.
            return mention.is_link
                || (mention.stands_alone
                    && Language::of(&text).is_some()
                    && !text.ends_with(".js"));
        };
        let starts_in_tree = readings(dir, first, false)
            .iter()
            .any(|path| !first.is_empty() && self.graph.is_dir(path));
        let could_be_package = first.starts_with('@')
            || first.contains(['.', ':'])
            || text.starts_with('/')
            || first.contains(char::is_uppercase)
            || !first.contains(char::is_lowercase)
            || NO_PATH.split(' ').any(|word| word == first);
        mention.is_link
            || first.ends_with('.')
            || starts_in_tree
            || (mention.stands_alone && !could_be_package && !self.is_npm_package(dir, first))
    }

    fn is_npm_package(&self, dir: &str, name: &str) -> bool {
        let manifests = scope::ancestors(dir).filter_map(|dir| scope::join(dir, "package.json"));
        let mut texts = manifests
            .filter(|path| self.graph.index.contains(path))
            .filter_map(|path| self.disk.read(&path).ok());
        texts.any(|text| String::from_utf8_lossy(&text).contains(&format!("\"{name}\"")))
    }
}

/// How to write a functionality in a Dependencies section so that it is read back as that.
pub fn entry(graph: &Graph, functionality: &str) -> String {
    let is_plain = functionality.chars().all(|c| c.is_alphanumeric() || "/-_.".contains(c));
    match graph.contracts.get(functionality) {
        // A dot would mean the directory of the contract that it is written in.
        Some(contract) if functionality == ROOT => format!("`/{}`", contract.path),
        _ if is_plain && functionality.contains('/') => functionality.to_owned(),
        _ if functionality.contains('`') => format!("`` {functionality} ``"),
        _ => format!("`{functionality}`"),
    }
}

/// Returns the paths that `written` may mean in the contract of `dir`, the likelier first.
fn readings(dir: &str, written: &str, is_link: bool) -> Vec<String> {
    let written = written.replace('\\', "/");
    // A glob means the directory that it starts in.
    let glob_dir = written.split_once('*').and_then(|(head, _)| head.rsplit_once('/'));
    let written = glob_dir.map(|(dir, _)| dir).filter(|dir| !dir.is_empty()).unwrap_or(&written);
    let starts: &[&str] = match written {
        _ if written.starts_with('/') => &[ROOT],
        _ if is_link
            || written.starts_with("./")
            || written.starts_with("..")
            || written == "." =>
        {
            &[dir, ROOT]
        }
        _ => &[ROOT, dir],
    };
    // `db.rs#Pool` and `db.rs:12` point into a file.
    let file = written
        .split_once(['#', ':'])
        .map(|(file, _)| file)
        .filter(|file| Language::of(file).is_some());
    let spellings = [written].into_iter().chain(file);
    spellings
        .flat_map(|path| starts.iter().filter_map(move |start| scope::join(start, path)))
        .collect()
}
