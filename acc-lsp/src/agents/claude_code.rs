//! Claude Code's hooks, whose events and answers Codex has taken over.

use serde_json::{Value as Json, json};

use super::payload::{HookReport, Payload, ToolEffect, When};
use crate::agents::hooks::{HookStep, HookVerdict};

pub(super) fn read(payload: &Payload) -> Option<HookReport> {
    // Cursor runs Claude Code's hooks beside its own. One agent must not become two workers.
    if payload.text("cursor_version").is_some() {
        return None;
    }
    report(payload, "claude", tool)
}

fn tool(payload: &Payload) -> Option<ToolEffect> {
    match payload.tool() {
        "Edit" | "MultiEdit" | "Write" => payload.edit(&["file_path"]),
        "NotebookEdit" => payload.edit(&["notebook_path"]),
        "Bash" | "PowerShell" => payload.shell(),
        name => name.starts_with("mcp__acc__").then_some(ToolEffect::Ours),
    }
}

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

/// A pass carries no decision, since `allow` would skip the user's permission prompt.
pub(super) fn write(payload: &Payload, verdict: HookVerdict) -> Option<Json> {
    let mut output = match verdict {
        HookVerdict::Deny(reason) => {
            json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
        }
        HookVerdict::Pass(text) => json!({ "additionalContext": text? }),
    };
    output["hookEventName"] = json!(payload.event());
    Some(json!({ "hookSpecificOutput": output }))
}
