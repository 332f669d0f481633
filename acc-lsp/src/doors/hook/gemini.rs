//! Gemini CLI's hooks.

use serde_json::{Value as Json, json};

use super::claude;
use super::payload::{Payload, Report, Tool, When};
use crate::ops::hook::{Step, Verdict};

pub(super) fn read(payload: &Payload) -> Option<Report> {
    let (can_tell, steps) = match payload.event() {
        "SessionStart" => (true, vec![Step::Start]),
        "BeforeTool" => (false, payload.steps(When::Before, tool(payload)?)),
        "AfterTool" => (true, payload.steps(When::After, tool(payload)?)),
        "AfterAgent" => (false, vec![Step::Idle]),
        "SessionEnd" => (false, vec![Step::End]),
        _ => return None,
    };
    Some(payload.report(payload.agent("gemini")?, can_tell, steps))
}

fn tool(payload: &Payload) -> Option<Tool> {
    match payload.tool() {
        "write_file" | "replace" => payload.edit(&["file_path"]),
        "run_shell_command" => payload.shell(),
        name => name.starts_with("mcp_acc_").then_some(Tool::Ours),
    }
}

pub(super) fn write(payload: &Payload, verdict: Verdict) -> Option<Json> {
    match verdict {
        Verdict::Deny(reason) => Some(json!({ "decision": "deny", "reason": reason })),
        pass => claude::write(payload, pass),
    }
}
