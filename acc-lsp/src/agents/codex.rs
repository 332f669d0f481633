//! Codex: Claude Code's hook events with a patch for the edit tools, and a server set up in TOML.

use serde_json::Value as Json;
use toml_edit::{Array, DocumentMut, Item, Table};

use super::claude_code::{self, ClaudeCode};
use super::hooks::HookVerdict;
use super::protocol::patch;
use super::protocol::payload::{HookReport, Payload, ToolEffect};
use super::setup::hooks::{Hooks, Shape};
use super::setup::servers::{LEDGER_VARIABLES, NAME, TAKEN};
use super::setup::{EditedSettings, Parts, SettingsDirs, SettingsPart, program};
use super::{AgentAdapter, CodingAgent};

const DIR_VARIABLE: &str = "CODEX_HOME";
const HOOKS: Hooks = Hooks {
    agent: CodingAgent::Codex,
    command_suffix: "",
    shape: Shape::Grouped,
    tools: "^(apply_patch|Bash|mcp__acc__.*)$",
    tool_events: &["PreToolUse", "PostToolUse"],
    other_events: &["SessionStart", "SubagentStart", "SubagentStop", "Stop", "SessionEnd"],
};
/// The variables that say who works, and where git's config is. They cannot be passed empty.
const OTHER_VARIABLES: [&str; 5] = [
    "ACC_WORKER",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_PARAMETERS",
    "XDG_CONFIG_HOME",
];

pub(super) struct Codex;

impl AgentAdapter for Codex {
    fn read(&self, payload: &Payload) -> Option<HookReport> {
        claude_code::report(payload, "codex", tool)
    }

    fn write(&self, payload: &Payload, verdict: HookVerdict) -> Option<Json> {
        ClaudeCode.write(payload, verdict)
    }

    fn settings(&self, dirs: &SettingsDirs) -> Parts {
        let dir = dirs.named_by(DIR_VARIABLE).unwrap_or(dirs.top.join(".codex"));
        vec![
            (dir.join("hooks.json"), Box::new(HOOKS)),
            (dir.join("config.toml"), Box::new(TomlServer)),
        ]
    }

    fn dir_variables(&self) -> &'static [&'static str] {
        &[DIR_VARIABLE]
    }

    fn next_step(&self) -> &'static str {
        "Restart Codex and trust the new hooks with /hooks: until then it skips them."
    }
}

fn tool(payload: &Payload) -> Option<ToolEffect> {
    let command = payload.argument(&["command"]);
    match payload.tool() {
        "apply_patch" => Some(ToolEffect::Edit(patch::files(command?))),
        "Bash" => Some(ToolEffect::Shell(command?.to_owned(), patch::files_in_command(command?))),
        name => name.starts_with("mcp__acc__").then_some(ToolEffect::Ours),
    }
}

/// The table `[mcp_servers.acc]` in `config.toml`.
struct TomlServer;

const SERVERS: &str = "mcp_servers";

impl SettingsPart for TomlServer {
    fn program(&self, text: &str) -> EditedSettings<Option<String>> {
        let document = parse(text)?;
        let command = document.get(SERVERS).and_then(|all| all.get(NAME)?.get("command")?.as_str());
        Ok(command.filter(|command| program::is_ours(command)).map(str::to_owned))
    }

    fn install(&self, text: &str, program: &str) -> EditedSettings<String> {
        let (mut document, old) = (parse(text)?, self.program(text)?);
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers = document.entry(SERVERS).or_insert(Item::Table(implicit));
        let is_inline = servers.is_inline_table();
        let servers = servers.as_table_like_mut().ok_or(format!("`{SERVERS}` is not a table"))?;
        match (old, servers.get_mut(NAME)) {
            (Some(old), _) if old == program => {}
            (None, Some(_)) => return Err(TAKEN.to_owned()),
            (Some(_), Some(server)) => {
                if let Some(command) = server["command"].as_value_mut() {
                    let comments = command.decor().clone();
                    *command = program.into();
                    *command.decor_mut() = comments;
                }
            }
            (_, None) => {
                let mut server = Table::new();
                server["command"] = program.into();
                server["args"] = Array::from_iter(["mcp"]).into();
                let server =
                    if is_inline { server.into_inline_table().into() } else { server.into() };
                servers.insert(NAME, server);
            }
        }
        // Codex hides its environment from a server, but for what is named here.
        let passed = document[SERVERS][NAME]["env_vars"].or_insert(Array::new().into());
        let passed = passed.as_array_mut().ok_or("`env_vars` is not an array")?;
        for name in LEDGER_VARIABLES.into_iter().chain(OTHER_VARIABLES) {
            if passed.iter().all(|known| known.as_str() != Some(name)) {
                passed.push(name);
            }
        }
        let new = document.to_string();
        Ok(if new == parse(text)?.to_string() {
            text.to_owned()
        } else {
            with_line_ends(text, &new)
        })
    }

    fn remove(&self, text: &str) -> EditedSettings<String> {
        if self.program(text)?.is_none() {
            return Ok(text.to_owned());
        }
        let mut document = parse(text)?;
        let removed = document[SERVERS].as_table_like_mut().and_then(|all| all.remove(NAME));
        // The comments above a table belong to it, and those above ours may be about anything.
        let above = removed.as_ref().and_then(|it| it.as_table()?.decor().prefix()?.as_str());
        if let Some(comments) = above.filter(|above| above.contains('#')) {
            let rest = document.trailing().as_str().unwrap_or_default();
            document.set_trailing(format!("{comments}{rest}"));
        }
        Ok(with_line_ends(text, &document.to_string()))
    }
}

fn parse(text: &str) -> EditedSettings<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.get(..error.span().unwrap_or_default().start).unwrap_or_default();
        format!("{} on line {}", error.message(), before.split('\n').count())
    })
}

/// Returns `new`, with the lines that it shares with `old` at either end as `old` ended them. `toml_edit`
/// ends all lines alike.
fn with_line_ends(old: &str, new: &str) -> String {
    let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let (old, new) = (Vec::from_iter(old.split_inclusive('\n')), Vec::from_iter(new.lines()));
    let is_same = |(old, new): &(&&str, &&str)| old.ends_with('\n') && old.lines().eq([**new]);
    let head = old.iter().zip(&new).take_while(is_same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
    let middle = new[head..new.len() - tail].iter().flat_map(|line| [*line, end]);
    let (first, last) = (&old[..head], &old[old.len() - tail..]);
    first.iter().copied().chain(middle).chain(last.iter().copied()).collect()
}
