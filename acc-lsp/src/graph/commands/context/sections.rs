//! What each section of a briefing holds.

use std::collections::{BTreeMap, BTreeSet};

use acc_analyzers::Language;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::common::scope;
use crate::graph::rules::contract::Contract;
use crate::graph::rules::graph::Graph;
use crate::graph::rules::graph::provenance::Provenance;
use crate::graph::rules::memory;
use crate::platform::files;
use crate::project::Project;

#[derive(Clone, Debug, Serialize)]
pub struct Constraint {
    pub text: String,
    pub source: String,
    pub provenance: Provenance,
}

/// The constraints that bind these functionalities, inherited ones included, each once.
pub fn constraints<'a>(
    graph: &Graph,
    functionalities: impl IntoIterator<Item = &'a str>,
) -> Vec<Constraint> {
    let mut seen = BTreeSet::new();
    let contracts = functionalities
        .into_iter()
        .flat_map(|id| graph.chain(id))
        .filter(|(_, contract)| seen.insert(&contract.path));
    let mut all = Vec::new();
    for (_, contract) in contracts {
        let (source, provenance) = (&contract.path, Provenance::declared(&contract.path));
        all.extend(contract.constraints.iter().map(|item| Constraint {
            text: item.text.clone(),
            source: source.clone(),
            provenance: provenance.clone(),
        }));
    }
    all
}

pub(super) fn hierarchy(graph: &Graph, id: &str) -> Json {
    let entry = |(dir, contract): (&str, &Contract)| {
        let provenance = Provenance::declared(&contract.path);
        json!({
            "path": dir,
            "source": contract.path,
            "purpose": contract.sections.get("purpose"),
            "provenance": provenance,
        })
    };
    graph.chain(id).into_iter().map(entry).collect()
}

/// The nearest contract, whole.
pub(super) fn contract(graph: &Graph, id: &str) -> Json {
    let Some((dir, contract)) = graph.chain(id).pop() else { return Json::Null };
    let owners: Vec<&str> = contract.owners.iter().map(|owner| owner.text.as_str()).collect();
    let provenance = Provenance::declared(&contract.path);
    json!({
        "path": dir,
        "source": contract.path,
        "owners": owners,
        "text": contract.text.replace("\r\n", "\n"),
        "provenance": provenance,
    })
}

pub(super) fn dependencies(graph: &Graph, id: &str, depth: u32) -> Json {
    let (mut seen, mut frontier, mut all) = (BTreeSet::from([id]), vec![id], Vec::new());
    for hop in 1..=depth {
        let mut found = BTreeMap::new();
        for from in frontier {
            for on in
                graph.declared.get(from).into_iter().flat_map(|declared| &declared.dependencies)
            {
                found.insert(on.to.as_str(), Provenance::declared(&graph.contracts[from].path));
            }
            for to in graph.imported_by(from) {
                found.entry(to).or_insert_with(|| Provenance::discovered(from));
            }
        }
        found.retain(|to, _| seen.insert(to));
        if found.is_empty() {
            break;
        }
        frontier = found.keys().copied().collect();
        all.extend(found.into_iter().map(|(to, provenance)| {
            let contract = graph.contracts.get(to);
            let source = contract.map(|contract| &contract.path);
            let sections = contract.map(|contract| &contract.sections);
            json!({
                "path": to,
                "hop": hop,
                "source": source,
                "contract": sections,
                "provenance": provenance,
            })
        }));
    }
    all.into()
}

pub(super) fn implementations(graph: &Graph, path: &str) -> Json {
    let own = [path].into_iter().filter(|path| graph.index.contains(path));
    let sources: Vec<&str> = own
        .chain(graph.index.files_in(path).map(|file| &**file))
        .filter(|file| graph.index.is_source(file))
        .collect();
    let mut languages = BTreeMap::<&str, usize>::new();
    sources
        .iter()
        .filter_map(|file| Language::of(file))
        .for_each(|language| *languages.entry(language.name()).or_default() += 1);
    json!({
        "count": sources.len(),
        "languages": languages,
        "files": sources,
        "provenance": Provenance::discovered(path),
    })
}

/// Memory lives in the main checkout, since git does not carry it to the others.
pub(super) fn notes(project: &Project, id: &str, with_text: bool) -> Json {
    let path = scope::join(id, memory::FILE_NAME).unwrap_or_default();
    let text =
        files::read_text_within(&project.location.main_root, &path, acc_analyzers::MAX_FILE_BYTES)
            .ok();
    let size = text.as_ref().map_or(0, String::len);
    let mut section = json!({
        "path": path,
        "exists": text.is_some(),
        "size": size,
        "provenance": Provenance::memory(&path),
    });
    if let Some(text) = text.filter(|_| with_text) {
        section["text"] = text.into();
    }
    section
}
