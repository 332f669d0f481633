//! Gemini CLI's hooks.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::claude;
use super::payload::{HookReport, Payload, ToolEffect, When};
use crate::agents::hooks::{HookStep, HookVerdict, guess};

pub(super) fn read(payload: &Payload) -> Option<HookReport> {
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

/// Gemini CLI drops the `@` with which its users mention a file, unless a name really starts so.
fn path(payload: &Payload) -> Option<&Path> {
    let written = payload.argument(&["file_path"])?;
    let is_literal = payload.cwd().join(written.split('/').next()?).exists();
    let mentioned = written.strip_prefix('@').filter(|_| !is_literal);
    Some(mentioned.map_or(written, |path| path.trim_start_matches('/')).as_ref())
}

pub(super) fn write(payload: &Payload, verdict: HookVerdict) -> Option<Json> {
    match verdict {
        HookVerdict::Deny(reason) => Some(json!({ "decision": "deny", "reason": reason })),
        pass => claude::write(payload, pass),
    }
}
