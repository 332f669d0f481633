//! Tool calls that an agent has begun and not finished. Sub-agents share their parent's process
//! and its MCP connection, so the call under way is what tells them apart.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Kind, Session};
use crate::rules::error::Result;
use crate::rules::records::{Record, State};
use crate::rules::scope::Scope;
use crate::rules::text;
use crate::rules::time::Time;

/// A call that the user declines is never reported as finished, so old ones are dropped.
const MAX_OPEN: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Errand {
    pub session: String,
    pub call: String,
    pub at: Time,
    /// A shell command; `None` for a call of one of our MCP tools.
    pub command: Option<String>,
}

/// The files that others held when a shell command began, each with a fingerprint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub id: String,
    pub scopes: Vec<String>,
    pub files: BTreeMap<String, String>,
    /// The same for the symbols that they held.
    #[serde(default)]
    pub symbols: Vec<(Scope, String)>,
}

impl Record for Errand {
    const KIND: &'static str = "errand";
    const QUIET: bool = true;

    fn id(&self) -> String {
        key(&self.session, &self.call)
    }

    fn owner(&self) -> Option<String> {
        Some(self.session.clone())
    }
}

impl Record for Snapshot {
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
pub enum Clue {
    /// Words that the shell command would hold.
    Shell(Vec<String>),
    /// The ids that the MCP request carried, of its thread or of the call itself, and the key
    /// of the session behind the request before it.
    Tool { ids: Vec<String>, last: Option<String> },
}

/// How well a session explains a clue, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Unlikely,
    IsMain,
    SpokeLast,
    /// It has such a call under way, which holds this many of the clue's words.
    IsBusy(usize),
    IsNamed,
}

impl Clue {
    pub(super) fn fit(&self, session: &Session, errands: &[Errand]) -> Fit {
        let of_errand = |errand: &Errand| match (self, &errand.command) {
            (Self::Shell(words), Some(command)) => {
                Fit::IsBusy(words.iter().filter(|word| command.contains(*word)).count())
            }
            (Self::Tool { ids, .. }, None) if ids.contains(&errand.call) => Fit::IsNamed,
            (Self::Tool { .. }, None) => Fit::IsBusy(0),
            _ => Fit::Unlikely,
        };
        let own = match self {
            Self::Tool { ids, .. } if ids.contains(&session.thread) => Fit::IsNamed,
            Self::Tool { last: Some(last), .. } if *last == session.key => Fit::SpokeLast,
            _ if session.kind == Kind::Main => Fit::IsMain,
            _ => Fit::Unlikely,
        };
        errands.iter().map(of_errand).fold(own, Fit::max)
    }
}

pub fn begin(
    state: &mut State,
    session: &Session,
    call: &str,
    command: Option<&str>,
) -> Result<()> {
    let mut open: Vec<Errand> = state.owned_by(&session.key)?;
    open.sort_by_key(|errand| std::cmp::Reverse(errand.at));
    for old in open.iter().skip(MAX_OPEN - 1) {
        finish(state, session, &old.call)?;
    }
    let command = command.map(|command| text::shorten(command, 4000));
    state.put(&Errand {
        session: session.key.clone(),
        call: call.to_owned(),
        at: state.now,
        command,
    })
}

/// Returns the snapshot that was taken when the call began.
pub fn finish(state: &mut State, session: &Session, call: &str) -> Result<Option<Snapshot>> {
    let id = key(&session.key, call);
    state.get::<Errand>(&id)?.iter().try_for_each(|errand| state.delete(errand))?;
    let snapshot = state.get::<Snapshot>(&id)?;
    snapshot.iter().try_for_each(|snapshot| state.delete(snapshot))?;
    Ok(snapshot)
}

pub fn clear(state: &mut State, session: &Session) -> Result<()> {
    let open: Vec<Errand> = state.owned_by(&session.key)?;
    open.iter().try_for_each(|errand| finish(state, session, &errand.call).map(drop))
}
