//! Gemini CLI's hook payloads and settings.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::claude_code::ClaudeCode;
use super::hooks::{HookStep, HookVerdict, guess};
use super::protocol::payload::{HookReport, Payload, ToolEffect, When};
use super::setup::hooks::{Hooks, Shape};
use super::setup::servers::JsonServer;
use super::setup::{Parts, SettingsDirs};
use super::{AgentAdapter, CodingAgent};

const DIR_VARIABLE: &str = "GEMINI_CLI_HOME";
const HOOKS: Hooks = Hooks {
    agent: CodingAgent::Gemini,
    // Gemini CLI takes a shell's "command not found" for a denial, of every edit.
    command_suffix: "; exit 0",
    shape: Shape::Grouped,
    tools: "^(write_file|replace|run_shell_command|mcp_acc_.*)$",
    tool_events: &["BeforeTool", "AfterTool"],
    other_events: &["SessionStart", "AfterAgent", "SessionEnd"],
};

pub(super) struct Gemini;

impl AgentAdapter for Gemini {
    fn read(&self, payload: &Payload) -> Option<HookReport> {
        let (can_tell, steps) = match payload.event() {
            "SessionStart" => (true, vec![HookStep::Start]),
            "BeforeTool" => (false, payload.steps(When::Before, tool(payload)?)),
            "AfterTool" => (true, payload.steps(When::After, tool(payload)?)),
            "AfterAgent" => (false, vec![HookStep::Idle]),
            "SessionEnd" => (false, vec![HookStep::End]),
            _ => return None,
        };
        Some(payload.report(payload.agent("gemini")?, can_tell, steps))
    }

    fn write(&self, payload: &Payload, verdict: HookVerdict) -> Option<Json> {
        match verdict {
            HookVerdict::Deny(reason) => Some(json!({ "decision": "deny", "reason": reason })),
            pass => ClaudeCode.write(payload, pass),
        }
    }

    fn settings(&self, dirs: &SettingsDirs) -> Parts {
        let home = dirs.named_by(DIR_VARIABLE).unwrap_or(dirs.top.clone());
        let settings = home.join(".gemini/settings.json");
        // Gemini CLI withholds what looks like a secret unless the server's `env` names it.
        let server = JsonServer { names_variables: true, ..JsonServer::STANDARD };
        vec![(settings.clone(), Box::new(HOOKS)), (settings, Box::new(server))]
    }

    fn dir_variables(&self) -> &'static [&'static str] {
        &[DIR_VARIABLE]
    }
}

fn tool(payload: &Payload) -> Option<ToolEffect> {
    match payload.tool() {
        "write_file" => Some(ToolEffect::Edit(vec![(path(payload)?.into(), payload.draft())])),
        "replace" => {
            let paths = guess::by_ending(payload.cwd(), path(payload)?);
            Some(ToolEffect::Edit(paths.into_iter().map(|path| (path, payload.draft())).collect()))
        }
        "run_shell_command" => payload.shell(),
        name => name.starts_with("mcp_acc_").then_some(ToolEffect::Ours),
    }
}

/// Returns the tool's path without the `@` of a mention, unless a name really starts so.
fn path(payload: &Payload) -> Option<&Path> {
    let written = payload.argument(&["file_path"])?;
    let is_literal = payload.cwd().join(written.split('/').next()?).exists();
    let mentioned = written.strip_prefix('@').filter(|_| !is_literal);
    Some(mentioned.map_or(written, |path| path.trim_start_matches('/')).as_ref())
}
