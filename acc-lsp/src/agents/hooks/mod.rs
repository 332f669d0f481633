//! What a coding agent's hook reports, and the one decision behind every agent's protocol.

mod agent;
mod assigned;
mod briefing;
mod edits;
mod foresight;
pub mod guess;
mod reach;
mod sharing;
mod shell;
mod turns;
mod unannounced;

use std::path::PathBuf;

use self::agent::HookCall;
pub use self::agent::{Agent, SubAgent};
use super::rules::draft::Draft;
use super::visits;
use crate::claims::call::Call;
use crate::claims::caller::{Caller, CallerKind};
use crate::claims::rules::sessions::tool_calls;
use crate::common::error::Result;
use crate::common::text;
use crate::git::location::RepoLocation;
use crate::platform::files;
use crate::project::Project;
use crate::tasks::upkeep::UPKEEP;

/// 255 characters of UTF-16, the most that a file system allows, as UTF-8.
const MAX_NAME_BYTES: usize = 3 * 255;

#[derive(Debug)]
pub struct HookEvent {
    pub agent: Agent,
    /// From `--worker` or `ACC_WORKER`. It names the agent, and never a sub-agent.
    pub worker: Option<String>,
    /// Where the agent works, and where relative paths start.
    pub cwd: PathBuf,
    /// Whether the protocol can show the agent a text at this step. If not, it waits for one that can.
    pub can_tell: bool,
    /// Whether the tool call that this reports failed or was denied.
    pub has_failed: bool,
    pub step: HookStep,
}

/// A file that a tool call changes, and what it makes of it.
pub type EditTarget = (PathBuf, Draft);

/// An edited file, from its project's root.
type EditedFile<'a> = (String, &'a Draft);

/// `call` is any id that is the same before and after one tool call.
#[derive(Debug)]
pub enum HookStep {
    /// Of the agent, or of its sub-agent.
    Start,
    /// The files that one tool call writes, creates or deletes; of a move, both ends.
    BeforeEdit(Vec<EditTarget>),
    AfterEdit(Vec<EditTarget>),
    BeforeShell {
        call: String,
        command: String,
    },
    AfterShell {
        call: String,
    },
    /// A call of one of our own MCP tools.
    BeforeTool {
        call: String,
    },
    AfterTool {
        call: String,
    },
    /// The agent has answered, and waits for its user.
    Idle,
    /// A sub-agent that passed for an agent of its own has ended, and edited these files.
    Returned(Vec<PathBuf>),
    End,
}

#[derive(Debug, PartialEq)]
pub enum HookVerdict {
    /// No decision: the agent's own permission rules apply. The text is for the model to read.
    Pass(Option<String>),
    Deny(String),
}

/// Never fails. Only an edit is ever denied.
pub fn decide(event: &HookEvent) -> HookVerdict {
    let mut said = Vec::new();
    for (project, paths) in projects(event) {
        match decide_in(&project, event, &paths) {
            Ok(HookVerdict::Pass(text)) => said.extend(text),
            Ok(denial) => return denial,
            Err(error) if matches!(event.step, HookStep::BeforeEdit(_)) => {
                return HookVerdict::Deny(format!(
                    "acc-lsp cannot tell whether another worker holds this file, so the edit was \
                     stopped. Tell the user: {error}"
                ));
            }
            Err(error) => said.push(format!("{error}")),
        }
    }
    if matches!(event.step, HookStep::End) && event.agent.sub.is_none() {
        visits::forget(&event.agent.main_key());
    }
    let text =
        (event.can_tell && !said.is_empty()).then(|| format!("acc-lsp: {}", said.join("\n")));
    HookVerdict::Pass(text)
}

/// The projects that an event concerns, each with its edited files. A file belongs to the checkout
/// that it lies in, wherever the agent stands.
fn projects(event: &HookEvent) -> Vec<(Project, Vec<EditedFile<'_>>)> {
    let mut found = Vec::<(RepoLocation, Vec<EditedFile>)>::new();
    match &event.step {
        HookStep::BeforeEdit(targets) | HookStep::AfterEdit(targets) => {
            let locate = |path: &PathBuf| {
                let real = files::resolve(&event.cwd.join(path), &mut 0)?;
                let location = RepoLocation::around(&real)?;
                let path = files::relative(location.root(), &real)?;
                // No file has such a name, and git could not be asked about it.
                let is_name = |name: &str| name.len() <= MAX_NAME_BYTES && !name.contains('\0');
                (!real.is_dir() && path.split('/').all(|name| name != ".git" && is_name(name)))
                    .then_some((location, path))
            };
            for (path, draft) in targets {
                let Some((location, path)) = locate(path) else { continue };
                match found.iter_mut().find(|(known, _)| known.root() == location.root()) {
                    Some((_, files)) => match files.iter_mut().find(|(known, _)| *known == path) {
                        // The tools differ in what they make of a file that is named twice.
                        Some((_, earlier)) => *earlier = &Draft::Unknown,
                        None => files.push((path, draft)),
                    },
                    None => found.push((location, vec![(path, draft)])),
                }
            }
        }
        step => {
            let here = RepoLocation::around(&event.cwd);
            let mut edited_in = visits::sites(&event.agent.main_key());
            edited_in.retain(|location| {
                !matches!(step, HookStep::Start)
                    && here.iter().all(|it| it.main_root != location.main_root)
            });
            found.extend(here.into_iter().chain(edited_in).map(|location| (location, Vec::new())));
        }
    }
    found
        .into_iter()
        .filter_map(|(location, paths)| Some((Project::at(location, &UPKEEP).ok()?, paths)))
        .collect()
}

fn decide_in(project: &Project, event: &HookEvent, files: &[EditedFile]) -> Result<HookVerdict> {
    let Some(policy) = project.usable_policy()? else {
        // A broken config must not pass for multi-agent mode being off.
        let broken =
            matches!(event.step, HookStep::Start).then(|| project.policy().err()).flatten();
        let warn = |error| format!("Edits here are not guarded. Tell the user: {error}");
        return Ok(HookVerdict::Pass(broken.map(warn)));
    };
    let caller = Caller {
        // A name that cannot be used is a usage error, and those stop no edit.
        name: event.worker.as_deref().and_then(|name| text::name("name", name).ok()),
        takes_notices: false,
        ..Caller::new(CallerKind::Hook(event.agent.clone()))
    };
    let mut visit = HookCall::new(Call::under(project, &caller, policy), event);
    match &event.step {
        HookStep::Start => briefing::start(&mut visit)?,
        HookStep::BeforeEdit(_) => {
            if let Some(reason) = edits::before(&mut visit, files)? {
                return Ok(HookVerdict::Deny(reason));
            }
            // Without the note, the files are left to their leases.
            let _ = visits::note(&event.agent.main_key(), &project.location);
        }
        HookStep::AfterEdit(_) => {
            let paths = &Vec::from_iter(files.iter().map(|(path, _)| path.clone()));
            for path in paths.iter().filter(|_| !event.has_failed) {
                unannounced::record(&mut visit, path)?;
            }
            edits::after(&mut visit, paths)?;
            foresight::tell(&mut visit, paths, event.can_tell)?;
        }
        HookStep::BeforeShell { call, command } => {
            shell::before(&mut visit, call, command, &event.cwd)?
        }
        HookStep::AfterShell { call } => shell::after(&mut visit, call)?,
        HookStep::BeforeTool { call } => {
            visit.write(|state, at| tool_calls::begin(state, &at.session, call, None))?;
        }
        HookStep::AfterTool { call } => {
            visit.write(|state, at| tool_calls::finish(state, &at.session, call))?;
        }
        HookStep::Idle => turns::idle(&mut visit, event)?,
        HookStep::Returned(edited) => turns::returned(&mut visit, event, edited)?,
        HookStep::End if project.ledger.exists() => visit.leave()?,
        HookStep::End => {}
    }
    Ok(HookVerdict::Pass(visit.said()))
}
