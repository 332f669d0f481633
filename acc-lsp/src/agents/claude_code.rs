//! Claude Code, whose hook events and answers other agents have adopted.

use serde_json::{Value as Json, json};

use super::hooks::{HookStep, HookVerdict};
use super::protocol::payload::{HookReport, Payload, ToolEffect, When};
use super::setup::hooks::{Hooks, Shape};
use super::setup::servers::JsonServer;
use super::setup::{Level, Parts, SettingsDirs};
use super::{AgentAdapter, CodingAgent};

const DIR_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const HOOKS: Hooks = Hooks {
    agent: CodingAgent::ClaudeCode,
    command_suffix: "",
    shape: Shape::Grouped,
    tools: "^(Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|mcp__acc__.*)$",
    tool_events: &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
    other_events: &[
        "SessionStart",
        "UserPromptSubmit",
        "SubagentStart",
        "SubagentStop",
        "Stop",
        "StopFailure",
        "SessionEnd",
    ],
};

pub(super) struct ClaudeCode;

impl AgentAdapter for ClaudeCode {
    fn read(&self, payload: &Payload) -> Option<HookReport> {
        // Cursor runs Claude Code's hooks beside its own. One agent must not become two workers.
        if payload.text("cursor_version").is_some() {
            return None;
        }
        report(payload, "claude", tool)
    }

    /// Writes the verdict. A pass carries no decision, since `allow` would skip the user's permission prompt.
    fn write(&self, payload: &Payload, verdict: HookVerdict) -> Option<Json> {
        let mut output = match verdict {
            HookVerdict::Deny(reason) => {
                json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
            }
            HookVerdict::Pass(text) => json!({ "additionalContext": text? }),
        };
        output["hookEventName"] = json!(payload.event());
        Some(json!({ "hookSpecificOutput": output }))
    }

    fn settings(&self, dirs: &SettingsDirs) -> Parts {
        let moved = dirs.named_by(DIR_VARIABLE);
        let servers = match dirs.level {
            Level::User => moved.as_ref().unwrap_or(&dirs.top).join(".claude.json"),
            Level::Project => dirs.top.join(".mcp.json"),
        };
        let settings = moved.unwrap_or(dirs.top.join(".claude")).join("settings.json");
        vec![(settings, Box::new(HOOKS)), (servers, Box::new(JsonServer::STANDARD))]
    }

    fn dir_variables(&self) -> &'static [&'static str] {
        &[DIR_VARIABLE]
    }
}

fn tool(payload: &Payload) -> Option<ToolEffect> {
    match payload.tool() {
        "Edit" | "MultiEdit" | "Write" => payload.edit(&["file_path"]),
        "NotebookEdit" => payload.edit(&["notebook_path"]),
        "Bash" | "PowerShell" => payload.shell(),
        name => name.starts_with("mcp__acc__").then_some(ToolEffect::Ours),
    }
}

/// Translates a payload that has these events, with `tool` for the agent's own tools.
pub(super) fn report(
    payload: &Payload,
    stem: &'static str,
    tool: fn(&Payload) -> Option<ToolEffect>,
) -> Option<HookReport> {
    let agent = payload.agent(stem)?;
    let (can_tell, steps) = match payload.event() {
        "SessionStart" | "SubagentStart" => (true, vec![HookStep::Start]),
        "PreToolUse" => (true, payload.steps(When::Before, tool(payload)?)),
        "PostToolUse" | "PostToolUseFailure" => (true, payload.steps(When::After, tool(payload)?)),
        "Stop" | "StopFailure" => (false, vec![HookStep::Idle]),
        // A turn that the user interrupts has no `Stop`, and is known to be over by the next one.
        "UserPromptSubmit" => (true, vec![HookStep::Idle]),
        // Without the sub-agent's id this would end its parent.
        "SubagentStop" if agent.sub.is_some() => (false, vec![HookStep::End]),
        "SessionEnd" => (false, vec![HookStep::End]),
        _ => return None,
    };
    Some(payload.report(agent, can_tell, steps))
}
