//! Codex's hooks: Claude Code's events, with a patch in place of the edit tools.

use super::payload::{HookReport, Payload, ToolEffect};
use super::{claude, patch};

pub(super) fn read(payload: &Payload) -> Option<HookReport> {
    claude::report(payload, "codex", tool)
}

fn tool(payload: &Payload) -> Option<ToolEffect> {
    let command = payload.argument(&["command"]);
    match payload.tool() {
        "apply_patch" => Some(ToolEffect::Edit(patch::files(command?))),
        "Bash" => Some(ToolEffect::Shell(command?.to_owned(), patch::files_in_command(command?))),
        name => name.starts_with("mcp__acc__").then_some(ToolEffect::Ours),
    }
}
