//! Every key of the config file. The doc comments here are the settings' documentation.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::time::Period;
use crate::config::isolation::IsolationMode;

/// Settings for ACC in one repository. Every key is optional.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The version of this file's format.
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: u32,
    /// Turns a language off: `rust`, `typescript`, `javascript`, `python` or `go`, set to false.
    pub language_analyzers: BTreeMap<String, bool>,
    /// Patterns to leave out of the graph, written as in `.gitignore`, which also applies.
    pub ignore: Vec<String>,
    /// How diagnostics are reported.
    pub diagnostics: Diagnostics,
    /// Dependencies that must not exist (ACC024).
    pub forbidden_deps: Vec<ForbiddenDep>,
    /// Lasting ownership, as contracts declare it. It does not concern claims.
    pub ownership: OwnershipSettings,
    /// Defaults for `context`.
    pub context: ContextSettings,
    /// Defaults for `graph`.
    pub graph: GraphSettings,
    /// The `.acc-memory.md` files.
    pub memory: MemorySettings,
    /// Claims and workers. Every worktree follows the main checkout's copy of this section.
    pub multi_agent: Policy,
    #[serde(flatten)]
    pub foreign: ReferenceSection,
}

/// Sections that the convention's own CLI reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReferenceSection {
    /// Read by the `acc` CLI only.
    engine: Option<serde_json::Value>,
    /// Read by the `acc` CLI only.
    ai: Option<serde_json::Value>,
    /// Read by the `acc` CLI only.
    tools: Option<serde_json::Value>,
    /// Read by the `acc` CLI only.
    discover: Option<serde_json::Value>,
    /// Read by the `acc` CLI only.
    templates: Option<serde_json::Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Diagnostics {
    /// Codes to lower from error to warning.
    pub warn_only: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ForbiddenDep {
    /// The directory whose code must not depend on `to`.
    pub from: String,
    /// The directory that `from` must not depend on.
    pub to: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OwnershipSettings {
    /// Stop at the first path with two owners (ACC030).
    pub strict: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ContextSettings {
    /// How many hops of dependencies' contracts to include.
    pub default_depth: u32,
    /// The size at which the answer is cut.
    pub default_max_bytes: u32,
    /// The sections to give; all if empty.
    #[schemars(extend("items" = { "type": "string", "enum": SECTIONS }))]
    pub default_include: Vec<String>,
}

/// The sections of `context`, in the order that they are given. Within a budget, the last is cut first.
pub const SECTIONS: [&str; 6] =
    ["hierarchy", "constraints", "contract", "dependencies", "memory", "implementations"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GraphSettings {
    /// The format when `--format` is not given.
    pub default_format: GraphFormat,
    /// Whether text and diagrams say where each edge comes from.
    pub default_provenance: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum GraphFormat {
    Text,
    Mermaid,
    Dot,
    Json,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MemorySettings {
    /// The size past which a memory file is reported (ACC054).
    pub warn_bytes: u32,
    /// How the heading of a new entry is written.
    pub timestamp_format: TimestampFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TimestampFormat {
    Rfc3339,
    Date,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Policy {
    /// Turns claims on. While off, multi-agent operations do nothing and answer with ACC105.
    pub enabled: bool,
    /// The branch that work returns to. The repository's default branch if unset.
    pub base: Option<String>,
    /// How long a claim lasts after its holder's last activity.
    pub lease: Period,
    /// How many agents may hold write claims at once. People and coordinators do not count.
    #[schemars(range(min = 1))]
    pub max_concurrency: u32,
    /// How many ancestors a worker may have, coordinators aside. With 0, workers start no workers.
    pub max_depth: u32,
    /// How long a task may run before ACC104, in seconds or as a duration. 300 if unset.
    pub task_timeout: Option<Period>,
    /// What all workers together may use (ACC101).
    pub resource_limits: ResourceLimits,
    /// How workers are kept apart: `git_worktree`, `branch`, `directory`, `snapshot` or `process`.
    #[schemars(extend("examples" = IsolationMode::ALL.map(IsolationMode::name)))]
    pub isolation_mode: String,
    /// The strategy proposed for a conflict.
    pub conflict_policy: Strategy,
    /// The roles that workers can have, by name.
    pub roles: BTreeMap<String, Role>,
    /// Files that only a coordinator changes, such as the README: paths or globs.
    pub coordinator_files: Vec<String>,
    /// The phases that a task passes through, in order. Just `implement` if unset.
    pub phases: Vec<String>,
    /// The model that stands for each class that a task can ask for.
    pub models: Models,
    /// A task whose model cannot be enforced goes back to the coordinator, and never inherits one.
    pub strict_cost: bool,
    /// The workers' context, in tokens. From 500,000 on, a brief has earlier handoffs whole.
    pub context_window: Option<u32>,
    /// A shell command that makes a fresh checkout usable, such as installing dependencies.
    pub prepare: Option<String>,
    /// A shell command that must pass on merged work before the base advances.
    pub validate: Option<String>,
    /// Where workers' checkouts go, from the root. Beside the main checkout, as `NAME.acc`, if unset.
    pub workers_dir: Option<String>,
    /// How many workers one run may start in all.
    pub max_agents: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Role {
    /// What it may change: paths or globs. Everything if empty.
    pub paths: Vec<String>,
    /// What it may not change within those.
    pub exclude: Vec<String>,
    /// The phases that it may work in. All if empty.
    pub phases: Vec<String>,
    /// It changes nothing, as a reviewer.
    pub read_only: bool,
    /// It may change comments outside its paths too, as a writer of documentation.
    pub comments_elsewhere: bool,
    /// It may use a coordinator's powers. Once there are roles, only this and people may.
    pub coordinator: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Models {
    /// For routine work.
    pub economy: Option<String>,
    /// For most work.
    pub balanced: Option<String>,
    /// For the hardest work.
    pub expert: Option<String>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum ModelClass {
    Economy,
    Balanced,
    Expert,
    #[default]
    Inherit,
}

impl Models {
    pub fn name_of(&self, class: ModelClass) -> Option<&str> {
        match class {
            ModelClass::Economy => self.economy.as_deref(),
            ModelClass::Balanced => self.balanced.as_deref(),
            ModelClass::Expert => self.expert.as_deref(),
            ModelClass::Inherit => None,
        }
    }
}

impl std::fmt::Display for ModelClass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ResourceLimits {
    /// Processor time, in percent.
    pub cpu_percent: Option<u32>,
    /// Memory, in megabytes.
    pub memory_mb: Option<u32>,
    /// Model tokens.
    pub token_budget: Option<u32>,
    /// What one worker is taken to need.
    pub per_worker: PerWorker,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PerWorker {
    /// Processor time, in percent.
    pub cpu_percent: u32,
    /// Memory, in megabytes.
    pub memory_mb: u32,
    /// Model tokens.
    pub token_budget: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Strategy {
    Sequentialize,
    Reassign,
    Merge,
    Discard,
    AskUser,
}

impl Strategy {
    /// As a choice for a person.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Sequentialize => {
                "Sequentialize: the holder goes first, and the other again on top"
            }
            Self::Reassign => "Reassign: the holder takes over the other's task",
            Self::Merge => "Merge: keep both, if git can",
            Self::Discard => "Discard: leave the other side out, under a recovery ref",
            Self::AskUser => "Ask",
        }
    }
}

impl std::fmt::Display for Strategy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

impl Policy {
    pub fn task_budget(&self) -> Period {
        self.task_timeout.unwrap_or(Period::seconds(300))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            schema_version: 1,
            language_analyzers: BTreeMap::new(),
            ignore: Vec::new(),
            diagnostics: Diagnostics::default(),
            forbidden_deps: Vec::new(),
            ownership: OwnershipSettings::default(),
            context: ContextSettings::default(),
            graph: GraphSettings::default(),
            memory: MemorySettings::default(),
            multi_agent: Policy::default(),
            foreign: ReferenceSection::default(),
        }
    }
}

impl Default for ContextSettings {
    fn default() -> Self {
        Self { default_depth: 1, default_max_bytes: 65536, default_include: Vec::new() }
    }
}

impl Default for GraphSettings {
    fn default() -> Self {
        Self { default_format: GraphFormat::Json, default_provenance: true }
    }
}

impl Default for MemorySettings {
    fn default() -> Self {
        Self { warn_bytes: 65536, timestamp_format: TimestampFormat::Rfc3339 }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            enabled: false,
            base: None,
            lease: Period::seconds(30 * 60),
            max_concurrency: 4,
            max_depth: 1,
            task_timeout: None,
            resource_limits: ResourceLimits::default(),
            isolation_mode: "git_worktree".to_owned(),
            conflict_policy: Strategy::Sequentialize,
            roles: BTreeMap::new(),
            coordinator_files: Vec::new(),
            phases: Vec::new(),
            models: Models::default(),
            strict_cost: false,
            context_window: None,
            prepare: None,
            validate: None,
            workers_dir: None,
            max_agents: None,
        }
    }
}

impl Default for PerWorker {
    fn default() -> Self {
        Self { cpu_percent: 5, memory_mb: 256, token_budget: 20_000 }
    }
}
