//! `acc-lsp hook AGENT`: an agent's report on standard input, and the verdict in its own protocol.
//!
//! The exit code is always 0 and standard output is JSON or nothing, because every agent takes code
//! 2 for a denial, and Gemini CLI and Cursor take plain text for one.

mod claude;
mod codex;
mod cursor;
mod gemini;
mod opencode;
pub mod patch;
mod payload;

use std::io;
use std::io::{Read, Write};

use serde_json::Value as Json;

use self::payload::{HookReport, Payload};
use super::hooks;
use super::hooks::HookVerdict;
use crate::common::text::plain;

/// A payload holds the whole text of a written file, and at times the old text too.
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Protocol {
    ClaudeCode,
    Codex,
    Cursor,
    Gemini,
    Opencode,
}

/// `None` for an event or a tool that is not ours to judge.
type PayloadReader = fn(&Payload) -> Option<HookReport>;
/// `None` to print nothing.
type Writer = fn(&Payload, HookVerdict) -> Option<Json>;

impl Protocol {
    fn translation(self) -> (PayloadReader, Writer) {
        match self {
            Self::ClaudeCode => (claude::read, claude::write),
            Self::Codex => (codex::read, claude::write),
            Self::Cursor => (cursor::read, cursor::write),
            Self::Gemini => (gemini::read, gemini::write),
            Self::Opencode => (opencode::read, opencode::write),
        }
    }
}

pub fn serve(protocol: Protocol, worker: Option<String>) -> u8 {
    // The panic has been reported on standard error, and must not block the agent.
    match std::panic::catch_unwind(|| answer(protocol, worker)) {
        Ok(Ok(Some(answer))) => drop(writeln!(io::stdout(), "{answer}")),
        Ok(Err(error)) => return pass(&format!("cannot read the payload: {error}")),
        Ok(Ok(None)) | Err(_) => {}
    }
    0
}

/// Lets the agent go on, and says why nothing was decided.
pub fn pass(why: &str) -> u8 {
    let _ = writeln!(io::stderr(), "acc-lsp hook: {}", plain(why));
    0
}

fn answer(protocol: Protocol, worker: Option<String>) -> io::Result<Option<Json>> {
    let (read, write) = protocol.translation();
    let payload = Payload::parse(&input()?)?;
    let Some(report) = read(&payload) else { return Ok(None) };
    let mut said = Vec::new();
    for event in report.events(worker, payload.has_failed()) {
        match hooks::decide(&event) {
            HookVerdict::Pass(text) => said.extend(text),
            denial => return Ok(write(&payload, denial)),
        }
    }
    Ok(write(&payload, HookVerdict::Pass((!said.is_empty()).then(|| said.join("\n")))))
}

fn input() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if io::stdin().take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_PAYLOAD_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_PAYLOAD_BYTES >> 20)));
    }
    Ok(bytes)
}
