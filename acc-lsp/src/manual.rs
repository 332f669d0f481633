//! Generates the reference pages of `docs/`, and fails when one is stale.
//! `UPDATE_EXPECT=1 cargo test manual` rewrites them.

use clap::{Arg, Command, CommandFactory};
use serde_json::{Value as Json, json};

use crate::cli::Cli;
use crate::common::diagnostics::Code;
use crate::config;
use crate::config::Settings;
use crate::mcp::tools::{TOOLS, Tool};
use crate::tasks::rules::tasks::spec;

/// Everything in a page below this line is generated; what stands above it is written by hand.
const MARK: &str = "<!-- The rest is generated: UPDATE_EXPECT=1 cargo test manual -->\n";

pub(crate) fn assert_current(page: &str, generated: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(page);
    let text = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let (introduction, _) = text.split_once(MARK).unwrap();
    expect_test::expect_file![path].assert_eq(&format!("{introduction}{MARK}\n{generated}"));
}

/// Text for one cell of a table.
pub(crate) fn cell(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|")
}

#[test]
fn diagnostics() {
    let sections: Vec<String> = Code::ALL.iter().map(|code| code.markdown()).collect();
    assert_current("diagnostics.md", &sections.join("\n"));
}

#[test]
fn command_line() {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let common = arguments(cli.get_arguments().filter(|arg| arg.is_global_set()));
    let commands: String = cli.get_subcommands().map(command).collect();
    assert_current("cli.md", &format!("## Options of every command\n{common}{commands}"));
}

fn command(this: &Command) -> String {
    if this.is_hide_set() || this.get_name() == "help" {
        return String::new();
    }
    let (name, about) = (this.get_bin_name().unwrap(), this.get_about().unwrap());
    let own = arguments(this.get_arguments().filter(|arg| !arg.is_global_set()));
    let inner: String = this.get_subcommands().map(command).collect();
    format!("\n## {name}\n\n{about}.\n{own}{inner}")
}

fn arguments<'a>(all: impl Iterator<Item = &'a Arg>) -> String {
    let row = |arg: &Arg| {
        let values = arg.get_possible_values().into_iter().filter(|value| !value.is_hide_set());
        let values: Vec<_> = values.map(|value| format!("`{}`", value.get_name())).collect();
        let choice = match values.is_empty() || !arg.get_action().takes_values() {
            true => String::new(),
            false => format!(": {}", values.join(", ")),
        };
        format!("| `{arg}` | {}{choice} |\n", cell(&arg.get_help().unwrap().to_string()))
    };
    let rows: String =
        all.filter(|arg| !arg.is_hide_set() && arg.get_id() != "help").map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

#[test]
fn tools() {
    let section = |tool: &Tool| {
        let row = |(name, schema): (&String, &Json)| {
            let values = schema["enum"].as_array().into_iter().flatten().filter_map(Json::as_str);
            let values: Vec<_> = values.map(|value| format!("`{value}`")).collect();
            let kind = match (schema["type"].as_str().unwrap(), schema["items"]["type"].as_str()) {
                _ if !values.is_empty() => values.join(", "),
                (_, Some(item)) => format!("list of {item}s"),
                (kind, None) => kind.to_owned(),
            };
            let need = if tool.required.contains(name) { ", required" } else { "" };
            let meaning = cell(schema["description"].as_str().unwrap());
            format!("| `{name}` | {kind}{need} | {meaning} |\n")
        };
        let is_own = |(name, _): &(&String, &Json)| {
            !["worker", "as_coordinator", "request_id"].contains(&name.as_str())
        };
        let rows: String = tool.parameters.iter().filter(is_own).map(row).collect();
        let head =
            if rows.is_empty() { "" } else { "\n| Parameter | Type | Meaning |\n|---|---|---|\n" };
        format!("### {}\n\n{}.\n{head}{rows}", tool.name, tool.description)
    };
    assert_current("mcp.md", &TOOLS.iter().map(section).collect::<Vec<_>>().join("\n"));
}

#[test]
fn plan_file() {
    let rows = keys("", &spec::SCHEMA, &json!(spec::Spec::default()));
    let rows = rows.replace("| `` |", "|  |");
    assert_current("tasks.md", &format!("| Key | Default | Meaning |\n|---|---|---|\n{rows}"));
}

#[test]
fn settings() {
    let defaults = serde_json::to_value(Settings::default()).unwrap();
    let rows = keys("", &config::SCHEMA, &defaults);
    assert_current("config.md", &format!("| Key | Default | Meaning |\n|---|---|---|\n{rows}"));
}

/// A row for each key of an object, each followed by the keys inside it.
pub(crate) fn keys(prefix: &str, schema: &Json, defaults: &Json) -> String {
    let rows = |(key, schema): (&String, &Json)| {
        let (name, default) = (format!("{prefix}{key}"), &defaults[key]);
        let shown = match default {
            Json::Bool(_) | Json::Number(_) => format!("`{default}`"),
            Json::String(text) => format!("`{text}`"),
            _ => String::new(),
        };
        let values = schema["enum"].as_array().into_iter().flatten().filter_map(Json::as_str);
        let values: Vec<_> = values.map(|value| format!("`{value}`")).collect();
        let choice = if values.is_empty() {
            String::new()
        } else {
            format!(" One of {}.", values.join(", "))
        };
        let meaning = cell(schema["description"].as_str().unwrap_or_default());
        [
            format!("| `{name}` | {shown} | {meaning}{choice} |\n"),
            keys(&format!("{name}."), schema, default),
            keys(&format!("{name}[]."), &schema["items"], &Json::Null),
            keys(&format!("{name}.NAME."), &schema["additionalProperties"], &Json::Null),
        ]
        .concat()
    };
    schema["properties"].as_object().into_iter().flatten().map(rows).collect()
}
