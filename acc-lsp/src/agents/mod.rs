//! Coding agents: their hooks, and setting those up.
//!
//! All that is particular to an agent is in its own file, as an [`AgentAdapter`].

mod claude_code;
mod codex;
mod cursor;
mod gemini;
pub mod hooks;
mod opencode;
pub mod protocol;
pub mod rescue;
pub mod rules;
pub mod setup;
pub mod visits;

use serde_json::Value as Json;

use self::hooks::HookVerdict;
use self::protocol::payload::{HookReport, Payload};
use self::setup::{Parts, SettingsDirs};

/// Declares [`CodingAgent`], with a variant named after each adapter.
macro_rules! coding_agents {
    ($($module:ident::$name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[derive(clap::ValueEnum, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum CodingAgent {
            $($name,)*
        }

        impl CodingAgent {
            fn adapter(self) -> &'static dyn AgentAdapter {
                match self {
                    $(Self::$name => &$module::$name,)*
                }
            }
        }
    };
}

coding_agents! {
    claude_code::ClaudeCode,
    codex::Codex,
    cursor::Cursor,
    gemini::Gemini,
    opencode::Opencode,
}

/// One coding agent's hook payloads and settings files.
trait AgentAdapter {
    /// Translates a payload, unless its event or tool is of no concern to the hooks.
    fn read(&self, payload: &Payload) -> Option<HookReport>;

    /// Returns what the hook prints for `verdict`, if anything.
    fn write(&self, payload: &Payload, verdict: HookVerdict) -> Option<Json>;

    /// Returns what `setup` puts into which file. The parts of one file must be adjacent.
    fn settings(&self, dirs: &SettingsDirs) -> Parts;

    /// Returns the environment variables that name a directory of the user's settings.
    fn dir_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// Returns what the user has to do after `setup`.
    fn next_step(&self) -> &'static str {
        "Restart the agent, so that it reads its settings again."
    }
}
