//! `context`: what to know before working on a path. It never holds source text.

mod markdown;
mod sections;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

pub use self::sections::{Constraint, constraints};
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::error::{Error, Result};
use crate::config::SECTIONS;
use crate::graph::indexer;
use crate::project::Project;

/// Show the contracts, constraints and dependencies that bear on a path
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ContextCommand {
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

impl Operation for ContextCommand {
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

impl ContextCommand {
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

        let graph = indexer::graph(project);
        let id = graph.functionality_of(&path, graph.is_dir(&path));
        let section = |name: &str| match name {
            "hierarchy" => sections::hierarchy(&graph, id),
            "constraints" => json!(constraints(&graph, [id])),
            "contract" => sections::contract(&graph, id),
            "dependencies" => sections::dependencies(&graph, id, depth),
            "memory" => sections::notes(project, id, included.contains(&"memory")),
            _ => sections::implementations(&graph, &path),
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
