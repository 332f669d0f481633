//! Where each agent keeps its settings, and what goes into them.

use std::path::{Path, PathBuf};

use super::hooks::{Hooks, Shape};
use super::plugin::Plugin;
use super::servers::{JsonServer, TomlServer};
use super::{Level, Parts, SetupTarget};
use crate::common::error::{Error, Result};

/// The parts of one file stand together.
pub(super) fn parts(target: SetupTarget, level: Level, root: &Path) -> Result<Parts> {
    let variable = |name| named_dir(name).filter(|_| level == Level::User);
    let top = match level {
        Level::Project => root.to_owned(),
        Level::User => std::env::home_dir().ok_or_else(|| {
            Error::usage("There is no home directory").hint("Set HOME, or pass --project.")
        })?,
    };
    let hooks = |shape, tools, tool_events, other_events| {
        Box::new(Hooks { target, shape, tools, tool_events, other_events })
    };
    Ok(match target {
        // Its hooks are no part of a settings file.
        SetupTarget::Git => Vec::new(),
        SetupTarget::ClaudeCode => {
            let moved = variable("CLAUDE_CONFIG_DIR");
            let servers = match level {
                Level::User => moved.as_ref().unwrap_or(&top).join(".claude.json"),
                Level::Project => top.join(".mcp.json"),
            };
            let hooks = hooks(
                Shape::Grouped,
                "^(Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|mcp__acc__.*)$",
                &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
                &[
                    "SessionStart",
                    "UserPromptSubmit",
                    "SubagentStart",
                    "SubagentStop",
                    "Stop",
                    "StopFailure",
                    "SessionEnd",
                ],
            );
            let settings = moved.unwrap_or(top.join(".claude")).join("settings.json");
            vec![(settings, hooks), (servers, Box::new(JsonServer::Common))]
        }
        SetupTarget::Codex => {
            let dir = variable("CODEX_HOME").unwrap_or(top.join(".codex"));
            let hooks = hooks(
                Shape::Grouped,
                "^(apply_patch|Bash|mcp__acc__.*)$",
                &["PreToolUse", "PostToolUse"],
                &["SessionStart", "SubagentStart", "SubagentStop", "Stop", "SessionEnd"],
            );
            vec![(dir.join("hooks.json"), hooks), (dir.join("config.toml"), Box::new(TomlServer))]
        }
        SetupTarget::Cursor => {
            let dir = top.join(".cursor");
            let hooks = hooks(
                Shape::Flat,
                "^(Write|Delete|Shell|MCP:.*)$",
                &["preToolUse", "postToolUse", "postToolUseFailure"],
                &["sessionStart", "subagentStop", "stop", "sessionEnd"],
            );
            vec![
                (dir.join("hooks.json"), hooks),
                (dir.join("mcp.json"), Box::new(JsonServer::Common)),
            ]
        }
        SetupTarget::Gemini => {
            let settings = variable("GEMINI_CLI_HOME").unwrap_or(top).join(".gemini/settings.json");
            let hooks = hooks(
                Shape::Grouped,
                "^(write_file|replace|run_shell_command|mcp_acc_.*)$",
                &["BeforeTool", "AfterTool"],
                &["SessionStart", "AfterAgent", "SessionEnd"],
            );
            vec![(settings.clone(), hooks), (settings, Box::new(JsonServer::Gemini))]
        }
        SetupTarget::Opencode => {
            let shared = variable("XDG_CONFIG_HOME").unwrap_or(top.join(".config"));
            let own = variable("OPENCODE_CONFIG_DIR").unwrap_or(shared.join("opencode"));
            let (dir, config_dir) = match level {
                Level::User => (own.clone(), own),
                Level::Project => (top.join(".opencode"), top),
            };
            let commented = Some(config_dir.join("opencode.jsonc")).filter(|path| path.exists());
            let config: PathBuf = commented.unwrap_or(config_dir.join("opencode.json"));
            let plugin = dir.join("plugins/acc-lsp.js");
            vec![(plugin, Box::new(Plugin)), (config, Box::new(JsonServer::Opencode))]
        }
    })
}

fn named_dir(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}

/// The directories that settings are found from. They stay even when empty, as Codex for one does
/// not start if its variable names a missing one.
pub(super) fn anchors(root: &Path) -> Vec<PathBuf> {
    let variables = [
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "OPENCODE_CONFIG_DIR",
        "XDG_CONFIG_HOME",
    ];
    let fixed = [Some(root.to_owned()), std::env::home_dir()];
    variables.map(named_dir).into_iter().chain(fixed).flatten().collect()
}

pub(super) fn next_step(target: SetupTarget) -> &'static str {
    match target {
        SetupTarget::Codex => {
            "Restart Codex and trust the new hooks with /hooks: until then it skips them."
        }
        _ => "Restart the agent, so that it reads its settings again.",
    }
}
