//! `context`: what to know before working on a path. It never holds source text.

use std::collections::{BTreeMap, BTreeSet};

use acc_analyzers::Language;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::{Call, Operation, Project};
use crate::rules::config::SECTIONS;
use crate::rules::error::{Error, Result};
use crate::rules::graph::{Graph, provenance::Provenance};
use crate::rules::{memory, scope};
use crate::world::files;

/// In Markdown, a longer list of files would bury the contracts.
const FILES_SHOWN: usize = 30;

/// Show the contracts, constraints and dependencies that bear on a path
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Context {
    /// A file or directory
    #[arg(required_unless_present = "path_option")]
    pub path: Option<String>,
    /// The same, as an option
    #[arg(long = "path", value_name = "PATH", conflicts_with = "path")]
    #[serde(skip)]
    pub path_option: Option<String>,
    /// How many hops of dependencies' contracts to include [default: 1]
    #[arg(long, value_name = "N")]
    pub depth: Option<u32>,
    /// Only these sections: hierarchy, constraints, contract, dependencies, memory, implementations
    #[arg(long, value_delimiter = ',', value_name = "SECTIONS", conflicts_with = "exclude")]
    pub include: Vec<String>,
    /// All sections but these
    #[arg(long, value_delimiter = ',', value_name = "SECTIONS")]
    pub exclude: Vec<String>,
    /// Cut the sections to this size [default: 65536]
    #[arg(long, value_name = "N")]
    pub max_bytes: Option<u32>,
    /// Also give the text that the command line prints, as `markdown`
    #[arg(skip)]
    pub markdown: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Briefing {
    pub path: String,
    pub functionality: String,
    pub depth: u32,
    pub sections: Map<String, Json>,
    /// The size of `sections` as JSON.
    pub bytes: usize,
    pub max_bytes: u32,
    pub bytes_omitted: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Constraint {
    pub text: String,
    pub source: String,
    pub provenance: Provenance,
}

impl Operation for Context {
    const NAME: &'static str = "context";
    const MULTI_AGENT: bool = false;
    type Output = Briefing;

    fn run(self, call: &mut Call) -> Result<Briefing> {
        let written = self
            .path
            .as_ref()
            .or(self.path_option.as_ref())
            .ok_or_else(|| Error::usage("Name a path"))?;
        let path = call.existing_path(written)?;
        let briefing = self.brief(call.project, path)?;
        Ok(Briefing { markdown: self.markdown.then(|| briefing.rendered()), ..briefing })
    }
}

impl Context {
    /// `path` is from the root, and need not exist.
    pub fn brief(&self, project: &Project, path: String) -> Result<Briefing> {
        let defaults = &project.config().settings.context;
        let is_unsaid = self.include.is_empty() && self.exclude.is_empty();
        let included =
            choose(if is_unsaid { &defaults.default_include } else { &self.include }, &SECTIONS)?;
        let excluded = choose(&self.exclude, &SECTIONS)?;
        let (depth, max_bytes) = (
            self.depth.unwrap_or(defaults.default_depth),
            self.max_bytes.unwrap_or(defaults.default_max_bytes),
        );

        let graph = project.graph();
        let id = graph.functionality_of(&path, graph.is_dir(&path));
        let section = |name: &str| match name {
            "hierarchy" => hierarchy(&graph, id),
            "constraints" => json!(constraints(&graph, [id])),
            "contract" => contract(&graph, id),
            "dependencies" => dependencies(&graph, id, depth),
            "memory" => notes(project, id, included.contains(&"memory")),
            _ => implementations(&graph, &path),
        };
        let wanted = SECTIONS.into_iter().filter(|name| {
            (included.is_empty() || included.contains(name)) && !excluded.contains(name)
        });
        let mut sections: Map<String, Json> =
            wanted.map(|name| (name.to_owned(), section(name))).collect();

        let size = |sections: &Map<String, Json>| json!(sections).to_string().len();
        let whole = size(&sections);
        for name in SECTIONS.into_iter().rev() {
            let excess = size(&sections).saturating_sub(max_bytes as usize);
            if excess > 0
                && sections.get_mut(name).is_some_and(|section| shrink(section, excess) < excess)
            {
                sections.remove(name);
            }
        }
        let bytes = size(&sections);
        Ok(Briefing {
            functionality: id.to_owned(),
            depth,
            sections,
            bytes,
            max_bytes,
            bytes_omitted: whole - bytes,
            markdown: None,
            path,
        })
    }
}

impl Briefing {
    /// As Markdown, for people and for models.
    pub fn rendered(&self) -> String {
        let text = |value: &Json| value.as_str().unwrap_or_default().trim().to_owned();
        let first_line = |value: &Json| {
            text(value).lines().next().map(|line| format!(": {line}")).unwrap_or_default()
        };
        let mut out = format!("# Context of {}\n", self.path);
        for (name, section) in
            SECTIONS.into_iter().filter_map(|name| Some((name, self.sections.get(name)?)))
        {
            let items = |list: &Json, line: &dyn Fn(&Json) -> String| {
                list.as_array()
                    .into_iter()
                    .flatten()
                    .map(|item| format!("- {}\n", line(item)))
                    .collect::<String>()
            };
            let body = match name {
                "hierarchy" => items(section, &|item| {
                    format!("{}{}", text(&item["source"]), first_line(&item["purpose"]))
                }),
                "constraints" => items(section, &|item| {
                    format!("{} ({})", text(&item["text"]), text(&item["source"]))
                }),
                "dependencies" => items(section, &|item| {
                    let (path, kind) = (text(&item["path"]), text(&item["provenance"]["kind"]));
                    format!(
                        "{path} ({kind}, hop {}){}",
                        item["hop"],
                        first_line(&item["contract"]["purpose"])
                    )
                }),
                "implementations" => {
                    let files = section["files"].as_array().into_iter().flatten();
                    let shown: Vec<Json> = files.take(FILES_SHOWN).cloned().collect();
                    let rest = section["count"].as_u64().unwrap_or(0) - shown.len() as u64;
                    let more = (rest > 0).then(|| format!("- and {rest} more\n"));
                    items(&shown.into(), &text) + &more.unwrap_or_default()
                }
                "memory" if section["exists"] == true && section["text"].is_null() => {
                    format!(
                        "{} has {} bytes; include the section `memory` to read it.\n",
                        text(&section["path"]),
                        section["size"]
                    )
                }
                _ => text(&section["text"])
                    .lines()
                    .map(|line| format!("> {line}").trim_end().to_owned() + "\n")
                    .collect(),
            };
            if !body.is_empty() {
                out += &format!("\n## {}{}\n\n{body}", name[..1].to_uppercase(), &name[1..]);
            }
        }
        out.extend(
            (self.bytes_omitted > 0)
                .then(|| format!("\n{} bytes were cut to fit the budget.\n", self.bytes_omitted)),
        );
        out
    }
}

/// The `known` names that `given` spells, in any case.
pub fn choose(given: &[String], known: &[&'static str]) -> Result<Vec<&'static str>> {
    let find = |name: &str| {
        let found = known.iter().copied().find(|known| known.eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| {
            Error::usage(format!("There is no section `{name}`"))
                .hint(format!("The sections are {}.", known.join(", ")))
        })
    };
    given.iter().flat_map(|names| names.split(',')).map(find).collect()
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

fn hierarchy(graph: &Graph, id: &str) -> Json {
    let entry = |(dir, contract): (&str, &crate::rules::contract::Contract)| {
        let provenance = Provenance::declared(&contract.path);
        json!({ "path": dir, "source": contract.path, "purpose": contract.sections.get("purpose"), "provenance": provenance })
    };
    graph.chain(id).into_iter().map(entry).collect()
}

/// The nearest contract, whole.
fn contract(graph: &Graph, id: &str) -> Json {
    let Some((dir, contract)) = graph.chain(id).pop() else { return Json::Null };
    let owners: Vec<&str> = contract.owners.iter().map(|owner| owner.text.as_str()).collect();
    let provenance = Provenance::declared(&contract.path);
    json!({ "path": dir, "source": contract.path, "owners": owners, "text": contract.text.replace("\r\n", "\n"), "provenance": provenance })
}

fn dependencies(graph: &Graph, id: &str, depth: u32) -> Json {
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
            let (source, sections) = (contract.map(|contract| &contract.path), contract.map(|contract| &contract.sections));
            json!({ "path": to, "hop": hop, "source": source, "contract": sections, "provenance": provenance })
        }));
    }
    all.into()
}

fn implementations(graph: &Graph, path: &str) -> Json {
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
    json!({ "count": sources.len(), "languages": languages, "files": sources, "provenance": Provenance::discovered(path) })
}

/// Memory lives in the main checkout, since git does not carry it to the others.
fn notes(project: &Project, id: &str, with_text: bool) -> Json {
    let path = scope::join(id, memory::FILE_NAME).unwrap_or_default();
    let text =
        files::read_text_within(&project.site.main_root, &path, acc_analyzers::MAX_FILE_BYTES).ok();
    let size = text.as_ref().map_or(0, String::len);
    let mut section = json!({ "path": path, "exists": text.is_some(), "size": size, "provenance": Provenance::memory(&path) });
    if let Some(text) = text.filter(|_| with_text) {
        section["text"] = text.into();
    }
    section
}

/// Cuts from the end of a section's list or text, up to about `excess` bytes. Returns how many.
fn shrink(section: &mut Json, excess: usize) -> usize {
    match section {
        Json::Array(items) => {
            let mut cut = 0;
            while cut < excess
                && let Some(item) = items.pop()
            {
                cut += item.to_string().len() + usize::from(!items.is_empty());
            }
            cut
        }
        Json::String(text) => {
            let before = text.len();
            text.truncate(text.floor_char_boundary(before.saturating_sub(excess)));
            before - text.len()
        }
        Json::Object(fields) => fields
            .iter_mut()
            .find(|(key, _)| ["text", "files"].contains(&key.as_str()))
            .map_or(0, |(_, part)| shrink(part, excess)),
        _ => 0,
    }
}
