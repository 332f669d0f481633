//! Tool calls that an agent has begun and not finished. Sub-agents share their parent's process
//! and its MCP connection, so the call under way is what tells them apart.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Session, SessionKind};
use crate::claims::rules::checkouts::CheckoutId;
use crate::claims::rules::workers::WorkerId;
use crate::common::error::Result;
use crate::common::scope::Scope;
use crate::common::time::Time;
use crate::common::{scope, text};
use crate::ledger::rules::records::{Filter, Record, State};

/// A call that the user declines is never reported as finished, so old ones are dropped.
const MAX_OPEN: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PendingToolCall {
    pub session: String,
    pub call: String,
    pub at: Time,
    /// A shell command; `None` for a call of one of our MCP tools.
    pub command: Option<String>,
    #[serde(default)]
    pub shell: Option<Shell>,
    /// The other workers' commands that have run in its checkout at the same time.
    #[serde(default)]
    pub beside: Vec<Shell>,
}

/// Whose a shell command is, and where it runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shell {
    pub worker: WorkerId,
    pub checkout: CheckoutId,
    /// The files and directories that its text says it will overwrite.
    pub aims: Vec<String>,
    /// Those, and the directories in which a variable or a glob may lead it to others.
    #[serde(default)]
    pub reach: Vec<String>,
    /// Each path that it moves, with its new name.
    #[serde(default)]
    pub moves: Vec<(String, String)>,
}

impl Shell {
    pub fn aims_at(&self, path: &str) -> bool {
        scope::any_contains(&self.aims, path)
    }
}

/// Who changed a held file while a command ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeAuthor {
    Command,
    /// The holder's own command, or one whose own hook will report it.
    Another,
    Unknown,
}

impl PendingToolCall {
    /// Weighs a change to a file of `holder`. Running meanwhile is no evidence: the command must name
    /// or move the file, or set out to discard what was then wiped, and be the only one to do so.
    pub fn cause(&self, path: &str, holder: WorkerId, is_wiped: bool) -> ChangeAuthor {
        let explains = |shell: &Shell| {
            shell.aims.iter().any(|aim| aim == path)
                || shell.moves.iter().any(|(from, _)| scope::contains(from, path))
                || (is_wiped && shell.aims_at(path))
        };
        let is_explained = self.beside.iter().any(|other| other.aims_at(path));
        match (self.shell.as_ref().is_some_and(explains), is_explained) {
            (true, false) => ChangeAuthor::Command,
            (true, true) => ChangeAuthor::Unknown,
            (false, true) => ChangeAuthor::Another,
            _ if self.beside.iter().any(|other| other.worker == holder) => ChangeAuthor::Another,
            _ => ChangeAuthor::Unknown,
        }
    }

    /// Whether it may still be under way. The end of a call that is interrupted is never reported.
    fn is_open(&self, state: &State) -> bool {
        state.now < self.at + state.policy.lease
    }
}

/// Returns the calls that a session has under way.
pub fn of(state: &State, session: &str) -> Result<Vec<PendingToolCall>> {
    let mut open: Vec<PendingToolCall> = state.owned_by(session)?;
    open.retain(|tool_call| tool_call.is_open(state));
    Ok(open)
}

/// Returns the shell commands that are under way in a checkout.
pub fn shells_in(state: &State, checkout: CheckoutId) -> Result<Vec<PendingToolCall>> {
    let mut open: Vec<PendingToolCall> = state.find(Filter::All)?;
    open.retain(|it| it.is_open(state) && it.shell.iter().any(|it| it.checkout == checkout));
    Ok(open)
}

/// The files that others held when a shell command began, each with a fingerprint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HeldFiles {
    pub id: String,
    pub scopes: Vec<String>,
    pub files: BTreeMap<String, String>,
    /// The same for the symbols that they held.
    #[serde(default)]
    pub symbols: Vec<(Scope, String)>,
    /// The directory with copies of the uncommitted files that the command aims at.
    #[serde(default)]
    pub rescued: Option<PathBuf>,
}

impl Record for PendingToolCall {
    const KIND: &'static str = "errand";
    const QUIET: bool = true;

    fn id(&self) -> String {
        key(&self.session, &self.call)
    }

    fn owner(&self) -> Option<String> {
        Some(self.session.clone())
    }
}

impl Record for HeldFiles {
    const KIND: &'static str = "snapshot";
    const QUIET: bool = true;

    fn id(&self) -> String {
        self.id.clone()
    }
}

pub fn key(session: &str, call: &str) -> String {
    format!("{session} {call}")
}

/// What a process knows of the call that started it.
#[derive(Clone, Debug)]
pub enum CallEvidence {
    /// Words that the shell command would hold.
    Shell(Vec<String>),
    /// The ids that the MCP request carried, of its thread or of the call itself, and the key
    /// of the session behind the request before it.
    Tool { ids: Vec<String>, last: Option<String> },
}

/// How well a session explains a clue, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchQuality {
    Unlikely,
    IsMain,
    SpokeLast,
    /// It has such a call under way, which holds this many of the clue's words.
    IsBusy(usize),
    IsNamed,
}

impl CallEvidence {
    pub fn fit(&self, session: &Session, calls: &[PendingToolCall]) -> MatchQuality {
        let of_call = |tool_call: &PendingToolCall| match (self, &tool_call.command) {
            (Self::Shell(words), Some(command)) => {
                MatchQuality::IsBusy(words.iter().filter(|word| command.contains(*word)).count())
            }
            (Self::Tool { ids, .. }, None) if ids.contains(&tool_call.call) => {
                MatchQuality::IsNamed
            }
            (Self::Tool { .. }, None) => MatchQuality::IsBusy(0),
            _ => MatchQuality::Unlikely,
        };
        let own = match self {
            Self::Tool { ids, .. } if ids.contains(&session.thread) => MatchQuality::IsNamed,
            Self::Tool { last: Some(last), .. } if *last == session.key => MatchQuality::SpokeLast,
            _ if session.kind == SessionKind::Main => MatchQuality::IsMain,
            _ => MatchQuality::Unlikely,
        };
        calls.iter().map(of_call).fold(own, MatchQuality::max)
    }
}

pub fn begin(
    state: &mut State,
    session: &Session,
    call: &str,
    command: Option<(&str, Shell)>,
) -> Result<()> {
    let mut open: Vec<PendingToolCall> = state.owned_by(&session.key)?;
    open.sort_by_key(|tool_call| std::cmp::Reverse(tool_call.at));
    for old in open.iter().skip(MAX_OPEN - 1) {
        finish(state, session, &old.call)?;
    }
    let (command, shell) = command.map(|(text, shell)| (text::shorten(text, 4000), shell)).unzip();
    let mut beside = Vec::new();
    if let Some(shell) = &shell {
        for mut other in shells_in(state, shell.checkout)? {
            let Some(theirs) = other.shell.clone().filter(|it| it.worker != shell.worker) else {
                continue;
            };
            beside.push(theirs);
            if !other.beside.contains(shell) {
                other.beside.push(shell.clone());
                state.put(&other)?;
            }
        }
    }
    state.put(&PendingToolCall {
        session: session.key.clone(),
        call: call.to_owned(),
        at: state.now,
        command,
        shell,
        beside,
    })
}

pub fn finish(state: &mut State, session: &Session, call: &str) -> Result<()> {
    let id = key(&session.key, call);
    state.get::<PendingToolCall>(&id)?.iter().try_for_each(|tool_call| state.delete(tool_call))?;
    state.get::<HeldFiles>(&id)?.iter().try_for_each(|snapshot| state.delete(snapshot))
}

pub fn clear(state: &mut State, session: &Session) -> Result<()> {
    let open: Vec<PendingToolCall> = state.owned_by(&session.key)?;
    open.iter().try_for_each(|tool_call| finish(state, session, &tool_call.call))
}
