//! What our OpenCode plugin (`ops/setup/opencode.js`) sends, and what it expects back.

use serde_json::{Value as Json, json};

use super::patch;
use super::payload::{Payload, Report, Tool, When};
use crate::ops::hook::{Agent, Step, Verdict};

pub(super) fn read(payload: &Payload) -> Option<Report> {
    let agent = Agent { shares_process: true, ..payload.agent("opencode")? };
    let (can_tell, steps) = match payload.event() {
        "session.start" => (true, vec![Step::Start]),
        "tool.execute.before" => (false, payload.steps(When::Before, tool(payload)?)),
        "tool.execute.after" => (true, payload.steps(When::After, tool(payload)?)),
        "tool.execute.error" => (false, payload.steps(When::After, tool(payload)?)),
        // A sub-agent that has answered is done.
        "session.idle" if agent.sub.is_none() => (false, vec![Step::Idle]),
        "session.idle" | "session.end" => (false, vec![Step::End]),
        _ => return None,
    };
    Some(payload.report(agent, can_tell, steps))
}

/// Where there are two names, the first is that of OpenCode 1.
fn tool(payload: &Payload) -> Option<Tool> {
    match payload.tool() {
        "edit" | "multiedit" | "write" => payload.edit(&["filePath", "path"]),
        "apply_patch" | "patch" => {
            Some(Tool::Edit(patch::files(payload.argument(&["patchText"])?)))
        }
        "bash" | "shell" => payload.shell(),
        name => name.starts_with("acc_").then_some(Tool::Ours),
    }
}

pub(super) fn write(_: &Payload, verdict: Verdict) -> Option<Json> {
    Some(match verdict {
        Verdict::Deny(reason) => json!({ "deny": reason }),
        Verdict::Pass(text) => json!({ "context": text? }),
    })
}
