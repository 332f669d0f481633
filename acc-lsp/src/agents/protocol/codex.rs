//! Codex's hooks: Claude Code's events, with a patch in place of the edit tools.

use super::payload::{Payload, Report, Tool};
use super::{claude, patch};

pub(super) fn read(payload: &Payload) -> Option<Report> {
    claude::report(payload, "codex", tool)
}

fn tool(payload: &Payload) -> Option<Tool> {
    let command = payload.argument(&["command"]);
    match payload.tool() {
        "apply_patch" => Some(Tool::Edit(patch::files(command?))),
        "Bash" => Some(Tool::Shell(command?.to_owned(), patch::files_in_command(command?))),
        name => name.starts_with("mcp__acc__").then_some(Tool::Ours),
    }
}
