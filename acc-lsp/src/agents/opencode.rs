//! OpenCode, which has no hooks: our plugin `opencode.js` sends the payloads and reads the answers.

use serde_json::{Value as Json, json};

use super::AgentAdapter;
use super::hooks::{Agent, HookStep, HookVerdict};
use super::protocol::patch;
use super::protocol::payload::{HookReport, Payload, ToolEffect, When};
use super::setup::servers::{JsonServer, NAME};
use super::setup::{EditedSettings, Level, Parts, SettingsDirs, SettingsPart, json, program};

const DIR_VARIABLE: &str = "OPENCODE_CONFIG_DIR";
const XDG_VARIABLE: &str = "XDG_CONFIG_HOME";
/// The server is `mcp.acc`, which OpenCode 2 reads too, unless the file uses `mcp.servers`.
const SERVER: JsonServer = JsonServer {
    keys: |root| {
        let mcp = json::get(root, "mcp");
        if mcp["servers"].is_object() && mcp[NAME].is_null() {
            &["mcp", "servers"]
        } else {
            &["mcp"]
        }
    },
    fields: |program| [("type", json!("local")), ("command", json!([program, "mcp"]))],
    names_variables: false,
};

pub(super) struct Opencode;

impl AgentAdapter for Opencode {
    fn read(&self, payload: &Payload) -> Option<HookReport> {
        let agent = Agent { shares_process: true, ..payload.agent("opencode")? };
        let (can_tell, steps) = match payload.event() {
            "session.start" => (true, vec![HookStep::Start]),
            "tool.execute.before" => (false, payload.steps(When::Before, tool(payload)?)),
            "tool.execute.after" => (true, payload.steps(When::After, tool(payload)?)),
            "tool.execute.error" => (false, payload.steps(When::After, tool(payload)?)),
            // A sub-agent that has answered is done.
            "session.idle" if agent.sub.is_none() => (false, vec![HookStep::Idle]),
            "session.idle" | "session.end" => (false, vec![HookStep::End]),
            _ => return None,
        };
        Some(payload.report(agent, can_tell, steps))
    }

    fn write(&self, _: &Payload, verdict: HookVerdict) -> Option<Json> {
        Some(match verdict {
            HookVerdict::Deny(reason) => json!({ "deny": reason }),
            HookVerdict::Pass(text) => json!({ "context": text? }),
        })
    }

    fn settings(&self, dirs: &SettingsDirs) -> Parts {
        let shared = dirs.named_by(XDG_VARIABLE).unwrap_or(dirs.top.join(".config"));
        let own = dirs.named_by(DIR_VARIABLE).unwrap_or(shared.join("opencode"));
        let (dir, config_dir) = match dirs.level {
            Level::User => (own.clone(), own),
            Level::Project => (dirs.top.join(".opencode"), dirs.top.clone()),
        };
        let commented = Some(config_dir.join("opencode.jsonc")).filter(|path| path.exists());
        let config = commented.unwrap_or(config_dir.join("opencode.json"));
        vec![(dir.join("plugins/acc-lsp.js"), Box::new(Plugin)), (config, Box::new(SERVER))]
    }

    fn dir_variables(&self) -> &'static [&'static str] {
        &[DIR_VARIABLE, XDG_VARIABLE]
    }
}

/// Where there are two names, the first is that of OpenCode 1.
fn tool(payload: &Payload) -> Option<ToolEffect> {
    match payload.tool() {
        "edit" | "multiedit" | "write" => payload.edit(&["filePath", "path"]),
        "apply_patch" | "patch" => {
            Some(ToolEffect::Edit(patch::files(payload.argument(&["patchText"])?)))
        }
        "bash" | "shell" => payload.shell(),
        name => name.starts_with("acc_").then_some(ToolEffect::Ours),
    }
}

const SOURCE: &str = include_str!("opencode.js");
/// The start of the line that names the program, which identifies the file as ours.
const PROGRAM: &str = "const ACC_LSP = ";

/// The plugin, a file that is all ours.
struct Plugin;

impl SettingsPart for Plugin {
    fn program(&self, text: &str) -> EditedSettings<Option<String>> {
        let named = text.lines().find_map(|line| line.strip_prefix(PROGRAM)?.strip_suffix(';'));
        Ok(named.and_then(|literal| serde_json::from_str(literal).ok()))
    }

    fn install(&self, text: &str, program: &str) -> EditedSettings<String> {
        if !text.is_empty() && self.program(text)?.is_none() {
            return Err("it is not the plugin that setup writes".to_owned());
        }
        let line = |program: &str| format!("{PROGRAM}{};", json!(program));
        let new = SOURCE.replacen(&line(program::NAME), &line(program), 1);
        // Git may have changed the line ends of a committed one.
        Ok(if text.lines().eq(new.lines()) { text.to_owned() } else { new })
    }

    fn remove(&self, text: &str) -> EditedSettings<String> {
        Ok(if self.program(text)?.is_some() { String::new() } else { text.to_owned() })
    }
}
