//! A task as its author writes it: the contract under which it is handed to a worker.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::error::Result;
use crate::common::time::Period;
use crate::common::yaml::{Document, Node, Value};
use crate::common::{text, yaml};
use crate::config::{ModelClass, Policy};

const MAX_TASKS: usize = 10_000;

pub static SCHEMA: LazyLock<serde_json::Value> = LazyLock::new(yaml::schema_for::<Spec>);

/// One task of a plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Spec {
    /// A short name, unique in the plan. Required.
    pub id: String,
    /// The one result that is wanted. Required.
    pub outcome: String,
    /// What it may change: directories, files, globs or symbols, from the root.
    pub scopes: Vec<String>,
    /// What it must read and may not change.
    pub reads: Vec<String>,
    /// The ids of tasks that have to be done first.
    pub depends_on: Vec<String>,
    /// A shell command that must pass for it to be done.
    pub accept: Option<String>,
    /// Promises to keep its exported signatures, so that tasks which import it need not wait.
    pub interface: Option<Promise>,
    /// Rules that bind the worker.
    pub constraints: Vec<String>,
    /// The tools that the worker may use; any, if empty.
    pub tools: Vec<String>,
    /// When to stop and hand back, even if it is not done.
    pub stop_when: Option<String>,
    /// How long it may run, instead of `multi_agent.task_timeout`.
    pub timeout: Option<Period>,
    /// How many model tokens it may use.
    pub token_budget: Option<u32>,
    /// Where reports and other by-products go. It may write there too.
    pub artifacts: Option<String>,
    /// Why it is delegated.
    pub why: Option<String>,
    /// The class of model that it needs.
    pub model: ModelClass,
    /// The reasoning effort that is asked for, in the agent's own words.
    pub effort: Option<String>,
    /// The role that is to do it.
    pub role: Option<String>,
    /// The phase that it starts in, instead of the first.
    pub phase: Option<String>,
    /// Makes one task of it for each role, over that role's part of the scopes.
    pub fan_out: Option<FanOut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Promise {
    Stable,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FanOut {
    Implement,
    Review,
}

/// The tasks of a plan, each with its node for the errors that are found later.
pub fn read<'a>(document: &'a Document, policy: &Policy) -> Result<Vec<(Spec, &'a Node)>> {
    let root = &document.root;
    if let Some(other) =
        root.entries().iter().find(|entry| !entry.key.eq_ignore_ascii_case("tasks"))
    {
        let key = text::shorten(&other.key, 80);
        return Err(document
            .error(&other.key_span, format!("Unknown key `{key}`; a plan has only `tasks`")));
    }
    let list = root.get(&["tasks"]).unwrap_or(root);
    let nodes: Vec<&Node> =
        list.items().iter().filter(|node| !matches!(node.value, Value::Null)).collect();
    if nodes.is_empty() || nodes.len() > MAX_TASKS {
        return Err(document.error(
            &list.span,
            format!("A plan has from 1 to {MAX_TASKS} tasks, listed under `tasks`"),
        ));
    }
    let task = |node: &'a Node| {
        if !matches!(node.value, Value::Map(_)) {
            let why = "A task is written as `key: value` lines, with an `id` and an `outcome`";
            return Err(document.error(&node.span, why));
        }
        let mut spec: Spec = document.read(node, &SCHEMA)?;
        spec.settle(policy)
            .map_err(|(key, why)| document.error(&node.get(&[key]).unwrap_or(node).span, why))?;
        Ok((spec, node))
    };
    nodes.into_iter().map(task).collect()
}

impl Spec {
    /// Gives names the config's spelling. An error names the key at fault.
    fn settle(&mut self, policy: &Policy) -> std::result::Result<(), (&'static str, String)> {
        self.id = text::name("task's `id`", &self.id).map_err(|error| ("id", error.message))?;
        self.outcome = self.outcome.trim().to_owned();
        if self.outcome.is_empty() {
            return Err(("outcome", format!("Task `{}` has no `outcome`", self.id)));
        }
        if let Some(role) = &mut self.role {
            let unknown = || ("role", format!("There is no role `{role}` in multi_agent.roles"));
            *role = policy.role(role).ok_or_else(unknown)?.0.to_owned();
        }
        if let Some(phase) = &mut self.phase {
            let unknown = || {
                (
                    "phase",
                    format!(
                        "There is no phase `{phase}`; the phases are {}",
                        text::list(policy.phases())
                    ),
                )
            };
            *phase = policy
                .phases()
                .into_iter()
                .find(|known| known.eq_ignore_ascii_case(phase))
                .ok_or_else(unknown)?
                .to_owned();
        }
        match (self.fan_out, &self.role) {
            (Some(_), Some(_)) => {
                Err(("fan_out", "A task that fans out to every role cannot have a `role`".into()))
            }
            (Some(_), None) if policy.roles.is_empty() => {
                Err(("fan_out", "There are no multi_agent.roles to fan out to".into()))
            }
            _ => Ok(()),
        }
    }
}
