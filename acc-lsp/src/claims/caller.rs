//! Who is asking.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;
use serde_json::Value as Json;

use super::agent::Agent;
use super::call::Viewer;
use super::rules::assignment::Assignment;
use super::rules::sessions::tool_calls::CallEvidence;
use super::rules::sessions::{CallingAgent, Session, SessionKind};
use super::rules::workers::{Worker, WorkerId};
use super::rules::{checkouts, sessions, workers};
use crate::common::error::Result;
use crate::common::text;
use crate::ledger::rules::records::{Filter, State};
use crate::platform::process;
use crate::project::Project;

#[derive(Clone, Debug)]
pub struct Caller {
    /// A given name always wins.
    pub name: Option<String>,
    pub unnamed: CallerKind,
    pub as_coordinator: bool,
    /// Makes a write safe to send again.
    pub request_id: Option<String>,
    /// Where relative paths start; the root if `None`.
    pub cwd: Option<PathBuf>,
    /// Whether replies carry the caller's notices. An editor shows them by itself instead.
    pub takes_notices: bool,
    /// Set when the caller no longer wants the answer.
    pub cancelled: Arc<AtomicBool>,
    /// Puts questions to a person, where one is there to ask.
    pub asker: Option<Asker>,
}

/// Puts a question with some choices to a person, and gives the index of the one chosen.
#[derive(Clone)]
pub struct Asker(pub Arc<Ask>);

type Ask = dyn Fn(&str, &[&str]) -> Option<usize> + Send + Sync;

impl std::fmt::Debug for Asker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Asker")
    }
}

/// Who a caller is that gives no name.
#[derive(Clone, Debug)]
pub enum CallerKind {
    /// In an editor: this person.
    Person(String),
    /// In a shell: the hooked agent that started it, else the linked worktree's worker, else at a
    /// terminal the person, else nobody.
    Shell { at_terminal: bool },
    /// In a hook: this agent, and never its sub-agent, which the hook enrols by itself.
    Hook(Agent),
    /// Over MCP: the hooked agent that started this server, else a worker named after `client`.
    /// `ids` are those that the request carries, of the agent's thread or of the call.
    /// `last` is the key of the session that the server spoke for before.
    Tool { client: String, ids: Vec<String>, last: Option<String> },
    /// Nobody, whatever started this process.
    Onlooker,
}

impl Caller {
    pub fn new(unnamed: CallerKind) -> Self {
        Self {
            name: None,
            unnamed,
            as_coordinator: false,
            request_id: None,
            cwd: None,
            takes_notices: true,
            cancelled: Arc::default(),
            asker: None,
        }
    }

    pub fn named(name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..Self::new(CallerKind::Shell { at_terminal: false }) }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Whether it is the person at an editor, and not an agent that speaks through one.
    pub fn is_person_in_editor(&self) -> bool {
        let CallerKind::Person(person) = &self.unnamed else { return false };
        self.name.as_ref().is_none_or(|name| text::same_name(name, person))
    }

    /// Takes the parameters that speak of the caller out of `params`.
    pub fn with_overrides(&self, params: &mut Json) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Overrides {
            worker: Option<String>,
            as_coordinator: Option<bool>,
            request_id: Option<String>,
        }
        let Overrides { worker, as_coordinator, request_id } = Overrides::deserialize(&*params)?;
        if let Some(params) = params.as_object_mut() {
            params.retain(|key, _| {
                !matches!(key.as_str(), "worker" | "as_coordinator" | "request_id")
            });
        }
        Ok(Self {
            takes_notices: self.takes_notices || worker.is_some(),
            name: worker.or_else(|| self.name.clone()),
            as_coordinator: as_coordinator.unwrap_or(self.as_coordinator),
            request_id,
            ..self.clone()
        })
    }

    /// The caller's name, and whether it is a person's.
    pub fn identify(&self, project: &Project, state: &State) -> Result<Option<(String, bool)>> {
        let (name, is_person) = match (&self.name, &self.unnamed) {
            (Some(name), CallerKind::Person(_)) => (name.clone(), self.is_person_in_editor()),
            (Some(name), CallerKind::Shell { .. }) => {
                (heir_in_shell(state, name)?.unwrap_or_else(|| name.clone()), false)
            }
            (Some(name), _) => (name.clone(), false),
            (None, CallerKind::Person(name)) => (name.clone(), true),
            (None, CallerKind::Onlooker) => return Ok(None),
            (None, CallerKind::Hook(agent)) => (agent.name(state)?, false),
            (None, CallerKind::Tool { client, .. }) => match self.session(state)? {
                Some(session) => (workers::name_of(state, session.worker)?, false),
                None => (sessions::fresh_name(state, client, &server_key())?, false),
            },
            (None, CallerKind::Shell { at_terminal }) => {
                let Some(found) = in_shell(project, state, *at_terminal)? else { return Ok(None) };
                found
            }
        };
        Ok(Some((text::name("worker's name", &name)?, is_person)))
    }

    /// Whether the caller's name is only that of the linked worktree's worker, which others may
    /// share.
    pub fn is_presumed(&self, project: &Project, state: &State) -> Result<bool> {
        Ok(self.name.is_none()
            && matches!(self.unnamed, CallerKind::Shell { .. })
            && project.location.tree.name != checkouts::MAIN
            && matches!(behind_shell(state)?, CallingAgent::Nobody))
    }

    /// Whether the caller may have a coordinator's powers where there are roles: a coordinator, a
    /// person, or someone with no name at no agent's shell.
    pub fn outranks(&self, project: &Project, state: &State) -> Result<bool> {
        let is_anonymous = self.name.is_none() && matches!(self.unnamed, CallerKind::Shell { .. });
        Ok((is_anonymous && matches!(behind_shell(state)?, CallingAgent::Nobody))
            || self.identify(project, state)?.is_some_and(|(_, is_person)| is_person)
            || self.viewer(project, state)?.worker.is_some_and(|me| state.policy.is_free(&me)))
    }

    /// Whether the caller could run a command by itself, and so may have one run: it is at a shell
    /// or in an editor, and is no read-only worker.
    pub fn may_run_commands(&self, project: &Project, state: &State) -> Result<bool> {
        if !matches!(self.unnamed, CallerKind::Shell { .. } | CallerKind::Person(_)) {
            return Ok(false);
        }
        let Some(me) = self.viewer(project, state)?.worker else { return Ok(true) };
        Ok(!Assignment::of(state, &me)?.is_some_and(|own| own.is_read_only()))
    }

    /// Whether it is shown what all workers do outside their assignments.
    pub fn oversees(&self, project: &Project, state: &State) -> Result<bool> {
        match self.viewer(project, state)?.worker.filter(|_| !self.as_coordinator) {
            Some(me) => Ok(state.policy.is_free(&me)),
            None => Ok((self.as_coordinator && state.policy.roles.is_empty())
                || self.outranks(project, state)?),
        }
    }

    /// The session that an MCP call belongs to, once there is one.
    pub fn session(&self, state: &State) -> Result<Option<Session>> {
        let CallerKind::Tool { ids, last, .. } = &self.unnamed else { return Ok(None) };
        match sessions::behind(
            state,
            process::ancestors(),
            &CallEvidence::Tool { ids: ids.clone(), last: last.clone() },
        )? {
            CallingAgent::Agent(session) => Ok(Some(session)),
            CallingAgent::Several | CallingAgent::Nobody => state.get(server_key()),
        }
    }

    /// Remembers the worker that an MCP server has just become, and keeps its leases while it runs.
    pub fn enrolled(&self, project: &Project, state: &mut State, worker: WorkerId) -> Result<()> {
        if self.name.is_some()
            || !matches!(self.unnamed, CallerKind::Tool { .. })
            || self.session(state)?.is_some_and(|session| session.kind != SessionKind::Server)
        {
            return Ok(());
        }
        sessions::reap(state)?;
        state.put(&Session {
            process: process::starter().cloned(),
            is_sure: true,
            root: project.root().to_string_lossy().into_owned(),
            ..Session::new(server_key(), SessionKind::Server, worker, "")
        })?;
        workers::attach(state, worker, process::current(), true)
    }

    /// Returns the caller as the ledger knows it. This does not count as activity.
    pub fn viewer(&self, project: &Project, state: &State) -> Result<Viewer> {
        let name = self.identify(project, state)?;
        let worker = name.map(|(name, _)| workers::named(state, &name)).transpose()?.flatten();
        let checkout = checkouts::named(state, &project.location.tree.name)?;
        Ok(Viewer { worker: worker.filter(|worker| !worker.left), checkout })
    }
}

fn behind_shell(state: &State) -> Result<CallingAgent> {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    // The commit guard is started by git, so its own arguments are not in the agent's command.
    let clue = CallEvidence::Shell(words.chain(["acc-lsp", "commit"].map(String::from)).collect());
    // A sandbox hides a command's ancestors, but not the id that the agent gives it.
    let threads = ["CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"].map(std::env::var);
    let hosts = sessions::hosts(state, &Vec::from_iter(threads.into_iter().flatten()))?;
    sessions::behind(state, process::ancestors().chain(hosts), &clue)
}

/// The sub-agent whose shell this is, if `name` is only the `ACC_WORKER` that it has from its
/// parent.
fn heir_in_shell(state: &State, name: &str) -> Result<Option<String>> {
    let is_inherited = std::env::var("ACC_WORKER").is_ok_and(|inherited| inherited == name)
        && !std::env::args_os().any(|word| word.to_string_lossy().starts_with("--worker"));
    if !is_inherited || state.count::<Session>(Filter::All)? == 0 {
        return Ok(None);
    }
    let CallingAgent::Agent(Session { kind: SessionKind::Sub, worker, .. }) = behind_shell(state)?
    else {
        return Ok(None);
    };
    let sub: Worker = state.linked(worker)?;
    let is_parent = |parent: Worker| sub.parent == Some(parent.id);
    Ok(workers::named(state, name.trim())?.is_some_and(is_parent).then_some(sub.name))
}

fn in_shell(project: &Project, state: &State, at_terminal: bool) -> Result<Option<(String, bool)>> {
    let tree = &project.location.tree;
    Ok(match behind_shell(state)? {
        CallingAgent::Agent(session) => Some((workers::name_of(state, session.worker)?, false)),
        CallingAgent::Several => None,
        CallingAgent::Nobody if tree.name != checkouts::MAIN => {
            match checkouts::named(state, &tree.name)?.and_then(|checkout| checkout.worker) {
                Some(id) => Some((workers::name_of(state, id)?, false)),
                None => Some((project.location.folder_name(tree), false)),
            }
        }
        CallingAgent::Nobody => at_terminal.then(|| (project.person().to_owned(), true)),
    })
}

/// The key of this process's own session, if it is an MCP server.
pub fn server_key() -> String {
    format!("mcp {}", process::current().key())
}
