//! Which operations are tools, and their schemas.
//!
//! An agent reads every tool's description in every conversation, so only what it needs is listed.

use std::sync::LazyLock;

use rmcp::model;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value as Json, json};

use super::answer::MAX_BYTES;
use crate::changes::commands::review;
use crate::claims::caller::Caller;
use crate::claims::commands::{claim, owner, release};
use crate::claims::operation::Operation;
use crate::common::error::Result;
use crate::conflicts::commands::list;
use crate::graph::commands::{context, graph, impact};
use crate::live::McpSession;
use crate::operations::{board, check};
use crate::tasks::commands;
use crate::tasks::commands::plan;

pub(crate) static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    vec![
        Tool::writing::<claim::ClaimCommand>(),
        Tool::writing::<release::Release>(),
        Tool::writing::<release::Renew>(),
        Tool::writing::<review::Accept>(),
        Tool::reading::<owner::Owner>(),
        Tool::reading::<board::BoardCommand>(),
        Tool::reading::<list::Conflicts>().unlisted(&["cached"]),
        Tool::reading::<check::Check>().unlisted(&["exit_zero"]),
        Tool::reading::<context::ContextCommand>()
            .unlisted(&["exclude", "markdown"])
            .preset("max_bytes", MAX_BYTES * 3 / 4)
            .requires("path"),
        Tool::reading::<impact::Impact>(),
        Tool::reading::<graph::GraphCommand>()
            .unlisted(&["format", "provenance"])
            .preset("format", "json"),
        Tool::reading::<plan::Plan>()
            .unlisted(&["file", "transitive"])
            .text("tasks", crate::mcp::tasks::PLAN),
        crate::mcp::tasks::tool(),
        Tool::writing::<commands::handoff::HandoffCommand>()
            .unlisted(&["file", "as_coordinator", "request_id"])
            .text("handoff", "YAML or JSON, as the task's brief shows it")
            .requires("handoff")
            .runs_commands(),
    ]
});

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    pub(crate) description: String,
    pub(crate) parameters: JsonObject,
    pub(crate) required: Vec<String>,
    presets: JsonObject,
    only_reads: bool,
    runs_commands: bool,
    pub(super) run: fn(&McpSession, Json, Caller) -> Result<Json>,
}

impl Tool {
    fn reading<O: Operation + JsonSchema + clap::Args>() -> Self {
        let settings = SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
        let mut schema = plain(settings.into_generator().root_schema_for::<O>().as_value());
        let mut parameters = schema["properties"].as_object().cloned().unwrap_or_default();
        let grammar = O::augment_args(clap::Command::new(O::NAME));
        let required = grammar.get_arguments().filter(|argument| argument.is_required_set());
        if O::MULTI_AGENT {
            parameters
                .insert("worker".into(), parameter("string", "Only if you were given a name"));
        }
        Self {
            name: O::NAME,
            description: schema["description"].take().as_str().unwrap_or_default().to_owned(),
            parameters,
            required: required.map(|argument| argument.get_id().to_string()).collect(),
            presets: JsonObject::new(),
            only_reads: true,
            runs_commands: false,
            run: McpSession::read::<O>,
        }
    }

    pub(super) fn writing<O: Operation + JsonSchema + clap::Args>() -> Self {
        let mut tool =
            Self { only_reads: false, run: McpSession::write::<O>, ..Self::reading::<O>() };
        tool.parameters.extend([
            ("as_coordinator".into(), parameter("boolean", "Use a coordinator's powers; logged")),
            ("request_id".into(), parameter("string", "Makes a retry safe")),
        ]);
        tool
    }

    /// Parameters that still work, and are not worth an agent's tokens.
    fn unlisted(mut self, names: &[&str]) -> Self {
        self.parameters.retain(|name, _| !names.contains(&name.as_str()));
        self.required.retain(|name| self.parameters.contains_key(name));
        self
    }

    /// Lists a document as text. It may be any JSON, and no schema that every API takes says that.
    fn text(mut self, name: &str, meaning: &str) -> Self {
        self.parameters.insert(name.to_owned(), parameter("string", meaning));
        self
    }

    fn runs_commands(self) -> Self {
        Self { runs_commands: true, ..self }
    }

    fn requires(mut self, name: &str) -> Self {
        self.required.push(name.to_owned());
        self
    }

    /// A default that differs from the command line's.
    fn preset(mut self, name: &str, value: impl Into<Json>) -> Self {
        let value = value.into();
        let meaning = self.parameters.get_mut(name).and_then(|it| it.get_mut("description"));
        if let Some(Json::String(meaning)) = meaning {
            meaning.truncate(meaning.find(" [default").unwrap_or(meaning.len()));
            meaning.push_str(&format!(" [default: {value}]"));
        }
        self.presets.insert(name.to_owned(), value);
        self
    }

    pub(super) fn listing(&self) -> model::Tool {
        let mut schema = JsonObject::new();
        schema.insert("type".into(), json!("object"));
        schema.insert("properties".into(), json!(self.parameters));
        schema
            .extend((!self.required.is_empty()).then(|| ("required".into(), json!(self.required))));
        // Clients ask the user before a tool that may destroy something or reach outside.
        let hints = match self.only_reads {
            true => ToolAnnotations::new().read_only(true),
            false => ToolAnnotations::new().destructive(self.runs_commands),
        };
        model::Tool::new(self.name, self.description.clone(), schema)
            .annotate(hints.open_world(self.runs_commands))
    }

    /// A call's arguments as the operation's parameters. Some models write `null` for "not given".
    pub(super) fn complete(&self, arguments: JsonObject) -> Json {
        let given = arguments.into_iter().filter(|(_, value)| !value.is_null());
        Json::Object(self.presets.clone().into_iter().chain(given).collect())
    }
}

pub(super) fn parameter(kind: &str, meaning: &str) -> Json {
    json!({ "type": kind, "description": meaning })
}

/// A schema in the part of JSON Schema that every model's API takes: one `type`, with
/// `description`, `enum`, `items`, `properties` and `required`. Of alternatives the first stands.
fn plain(schema: &Json) -> Json {
    let alternatives = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    let alternatives: Vec<Json> = alternatives.into_iter().flatten().map(plain).collect();
    let mut kept = alternatives.first().cloned().unwrap_or(json!({}));
    let listed = alternatives.iter().chain([schema]).filter_map(|it| it["enum"].as_array());
    let values: Vec<&Json> =
        listed.flatten().chain([&schema["const"]]).filter(|value| !value.is_null()).collect();
    let properties = schema["properties"].as_object().map(|all| {
        all.iter().map(|(name, inner)| (name.clone(), plain(inner))).collect::<JsonObject>()
    });
    let fields = [
        ("type", schema["type"].get(0).unwrap_or(&schema["type"]).clone()),
        ("description", json!(schema["description"].as_str().map(|it| it.replace('\n', " ")))),
        ("enum", json!((!values.is_empty()).then_some(values))),
        ("items", json!(schema.get("items").map(plain))),
        ("properties", json!(properties)),
        ("required", schema["required"].clone()),
    ];
    for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
        kept[key] = value;
    }
    kept
}
