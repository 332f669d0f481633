//! Cursor's hook payloads and settings.

use serde_json::{Value as Json, json};

use super::hooks::{Agent, HookStep, HookVerdict};
use super::protocol::payload::{HookReport, Payload, ToolEffect, When};
use super::setup::hooks::{Hooks, Shape};
use super::setup::servers::JsonServer;
use super::setup::{Parts, SettingsDirs};
use super::{AgentAdapter, CodingAgent};

const HOOKS: Hooks = Hooks {
    agent: CodingAgent::Cursor,
    command_suffix: "",
    shape: Shape::Flat,
    tools: "^(Write|Delete|Shell|MCP:.*)$",
    tool_events: &["preToolUse", "postToolUse", "postToolUseFailure"],
    other_events: &["sessionStart", "subagentStop", "stop", "sessionEnd"],
};

pub(super) struct Cursor;

impl AgentAdapter for Cursor {
    fn read(&self, payload: &Payload) -> Option<HookReport> {
        let (can_tell, steps) = match payload.event() {
            "sessionStart" => (true, vec![HookStep::Start]),
            "preToolUse" => (false, payload.steps(When::Before, tool(payload)?)),
            "postToolUse" => (true, payload.steps(When::After, tool(payload)?)),
            "postToolUseFailure" => (false, payload.steps(When::After, tool(payload)?)),
            // A sub-agent has a conversation of its own, and nothing says which.
            "subagentStop" => {
                let edited = payload.0["modified_files"].as_array().into_iter().flatten();
                (
                    false,
                    vec![HookStep::Returned(
                        edited.filter_map(Json::as_str).map(Into::into).collect(),
                    )],
                )
            }
            "stop" => (false, vec![HookStep::Idle]),
            "sessionEnd" => (false, vec![HookStep::End]),
            _ => return None,
        };
        let session = payload.text("conversation_id").or(payload.text("session_id"))?.to_owned();
        let agent =
            Agent { stem: "cursor", session, sub: None, continues: false, shares_process: true };
        // A user's hooks run in `~/.cursor`, and `cwd` is often empty.
        let cwd = payload.text("cwd").or(payload.0["workspace_roots"][0].as_str()).unwrap_or(".");
        Some(HookReport { agent, cwd: cwd.into(), can_tell, steps })
    }

    fn write(&self, _: &Payload, verdict: HookVerdict) -> Option<Json> {
        Some(match verdict {
            HookVerdict::Deny(reason) => {
                json!({ "permission": "deny", "agent_message": reason, "user_message": reason })
            }
            HookVerdict::Pass(text) => json!({ "additional_context": text? }),
        })
    }

    fn settings(&self, dirs: &SettingsDirs) -> Parts {
        let dir = dirs.top.join(".cursor");
        vec![
            (dir.join("hooks.json"), Box::new(HOOKS)),
            (dir.join("mcp.json"), Box::new(JsonServer::STANDARD)),
        ]
    }
}

fn tool(payload: &Payload) -> Option<ToolEffect> {
    match payload.tool() {
        "Write" | "Delete" => payload.edit(&["file_path", "path"]),
        "Shell" => payload.shell(),
        // The server's name is not given.
        name => name.starts_with("MCP:").then_some(ToolEffect::Ours),
    }
}
