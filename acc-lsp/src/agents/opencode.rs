//! What our OpenCode plugin (`ops/setup/opencode.js`) sends, and what it expects back.

use serde_json::{Value as Json, json};

use super::patch;
use super::payload::{HookReport, Payload, ToolEffect, When};
use crate::agents::hooks::{Agent, HookStep, HookVerdict};

pub(super) fn read(payload: &Payload) -> Option<HookReport> {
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

pub(super) fn write(_: &Payload, verdict: HookVerdict) -> Option<Json> {
    Some(match verdict {
        HookVerdict::Deny(reason) => json!({ "deny": reason }),
        HookVerdict::Pass(text) => json!({ "context": text? }),
    })
}
