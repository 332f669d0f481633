//! What the agents' payloads have in common, and from there to the events of the hooks.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use xxhash_rust::xxh3::xxh3_64;

use crate::agents::hooks::{Agent, EditTarget, HookEvent, HookStep, SubAgent};
use crate::agents::rules::draft::{Draft, Replacement};

pub struct Payload(pub Json);

/// A payload, in words that no agent owns.
pub struct HookReport {
    pub agent: Agent,
    pub cwd: PathBuf,
    pub can_tell: bool,
    pub steps: Vec<HookStep>,
}

/// What one tool call does.
pub enum ToolEffect {
    Edit(Vec<EditTarget>),
    /// A command, and the files that it is known to edit.
    Shell(String, Vec<EditTarget>),
    /// One of our MCP tools.
    Ours,
}

#[derive(Clone, Copy)]
pub enum When {
    Before,
    /// The tool has run, successfully or not: a command that fails may still have written.
    After,
}

impl Payload {
    pub fn parse(bytes: &[u8]) -> serde_json::Result<Self> {
        // On Windows a payload may start with a BOM.
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}');
        serde_json::from_str(text)
            .or_else(|_| serde_json::from_str(&mend_surrogates(text)))
            .map(Self)
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.0[field].as_str().filter(|text| !text.is_empty())
    }

    pub fn event(&self) -> &str {
        self.text("hook_event_name").unwrap_or_default()
    }

    pub fn has_failed(&self) -> bool {
        self.event().ends_with("Failure") || self.event().ends_with(".error")
    }

    pub fn cwd(&self) -> &Path {
        self.text("cwd").unwrap_or(".").as_ref()
    }

    pub fn tool(&self) -> &str {
        self.text("tool_name").unwrap_or_default()
    }

    /// Returns the first of the tool's arguments by these names.
    pub fn argument(&self, names: &[&str]) -> Option<&str> {
        names
            .iter()
            .find_map(|name| self.0["tool_input"][name].as_str().filter(|it| !it.is_empty()))
    }

    pub fn edit(&self, path_names: &[&str]) -> Option<ToolEffect> {
        Some(ToolEffect::Edit(vec![(self.argument(path_names)?.into(), self.draft())]))
    }

    /// Returns what a tool makes of the one file that it edits, under any names for its arguments.
    pub fn draft(&self) -> Draft {
        let input = &self.0["tool_input"];
        let text = |of: &Json, names: [&str; 2]| {
            names.iter().find_map(|it| of[it].as_str()).map(String::from)
        };
        let replacement = |edit: &Json| {
            let flags = ["replace_all", "replaceAll", "allow_multiple"];
            Some(Replacement {
                old: text(edit, ["old_string", "oldString"])?,
                new: text(edit, ["new_string", "newString"])?,
                is_everywhere: flags.iter().any(|flag| edit[flag] == true)
                    || edit["expected_replacements"].as_u64() > Some(1),
            })
        };
        let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
        let replacements = edits.iter().map(replacement).collect::<Option<_>>();
        let whole = || text(input, ["content", "contents"]).map(Draft::Whole);
        replacements.map(Draft::Replacements).or_else(whole).unwrap_or(Draft::Unknown)
    }

    pub fn shell(&self) -> Option<ToolEffect> {
        Some(ToolEffect::Shell(self.argument(&["command"])?.to_owned(), Vec::new()))
    }

    /// Returns the agent of `session_id`, and its sub-agent if there is an `agent_id`.
    pub fn agent(&self, stem: &'static str) -> Option<Agent> {
        let kind = self.text("agent_type").map(str::to_owned);
        Some(Agent {
            stem,
            session: self.text("session_id")?.to_owned(),
            sub: self.text("agent_id").map(|id| SubAgent { id: id.to_owned(), kind }),
            continues: self.text("source") == Some("clear"),
            shares_process: false,
        })
    }

    pub fn report(&self, agent: Agent, can_tell: bool, steps: Vec<HookStep>) -> HookReport {
        HookReport { agent, cwd: self.cwd().into(), can_tell, steps }
    }

    pub fn steps(&self, when: When, tool: ToolEffect) -> Vec<HookStep> {
        let edit = |paths: Vec<EditTarget>| {
            (!paths.is_empty()).then_some(match when {
                When::Before => HookStep::BeforeEdit(paths),
                When::After => HookStep::AfterEdit(paths),
            })
        };
        let (first, second) = match (tool, when, self.call()) {
            (ToolEffect::Edit(paths), ..) => (edit(paths), None),
            (ToolEffect::Shell(command, paths), When::Before, call) => {
                (edit(paths), Some(HookStep::BeforeShell { call, command }))
            }
            (ToolEffect::Shell(_, paths), When::After, call) => {
                (edit(paths), Some(HookStep::AfterShell { call }))
            }
            (ToolEffect::Ours, When::Before, call) => (None, Some(HookStep::BeforeTool { call })),
            (ToolEffect::Ours, When::After, call) => (None, Some(HookStep::AfterTool { call })),
        };
        first.into_iter().chain(second).collect()
    }

    /// Returns the id of the tool call, or else one made of its tool and command.
    fn call(&self) -> String {
        self.text("tool_use_id").map(str::to_owned).unwrap_or_else(|| {
            let command = self.argument(&["command"]).unwrap_or_default();
            format!("{} {:x}", self.tool(), xxh3_64(command.as_bytes()))
        })
    }
}

impl HookReport {
    pub fn events(
        self,
        worker: Option<String>,
        has_failed: bool,
    ) -> impl Iterator<Item = HookEvent> {
        let Self { agent, cwd, can_tell, steps } = self;
        let cwd = std::path::absolute(&cwd).unwrap_or(cwd);
        steps.into_iter().map(move |step| HookEvent {
            agent: agent.clone(),
            worker: worker.clone(),
            cwd: cwd.clone(),
            can_tell,
            has_failed,
            step,
        })
    }
}

/// JavaScript writes half of a surrogate pair as an escape that JSON parsers in Rust refuse. One
/// such character in a file's text must not let the edit pass unjudged.
fn mend_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        mended.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, is_half) = match unit(rest) {
            Some(0xd800..0xdc00) if matches!(unit(&rest[6..]), Some(0xdc00..0xe000)) => (12, false),
            Some(0xd800..0xe000) => (6, true),
            _ => (if rest.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        mended.push_str(if is_half { "\u{fffd}" } else { &rest[..length] });
        rest = &rest[length..];
    }
    mended + rest
}
