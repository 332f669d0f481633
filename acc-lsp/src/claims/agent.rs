//! A coding agent's own ids, and the worker that they lead to.

use super::rules::sessions::Session;
use super::rules::{sessions, workers};
use crate::common::error::Result;
use crate::common::text;
use crate::ledger::rules::records::State;
use crate::platform::process;

#[derive(Clone, Debug)]
pub struct Agent {
    /// The start of its workers' names, such as `claude`.
    pub stem: &'static str,
    pub session: String,
    pub sub: Option<SubAgent>,
    /// Whether this session takes over from one that has just ended, as after `/clear`.
    pub continues: bool,
    /// Whether its process hosts many conversations and outlives them.
    pub shares_process: bool,
}

#[derive(Clone, Debug)]
pub struct SubAgent {
    pub id: String,
    /// The kind of sub-agent, such as `Explore`.
    pub kind: Option<String>,
}

impl Agent {
    pub fn main_key(&self) -> String {
        format!("{} {}", self.stem, text::plain(&self.session))
    }

    pub fn key(&self) -> String {
        self.sub
            .iter()
            .fold(self.main_key(), |main, sub| format!("{main}\n{}", text::plain(&sub.id)))
    }

    /// The name of the main agent's worker.
    pub fn name(&self, state: &State) -> Result<String> {
        let known = match (state.get::<Session>(self.main_key())?, process::starter()) {
            (None, Some(process)) => sessions::predecessor(state, process, self.continues)?,
            (known, _) => known,
        };
        match known {
            Some(session) => workers::name_of(state, session.worker),
            None => sessions::fresh_name(state, self.stem, &self.main_key()),
        }
    }
}
