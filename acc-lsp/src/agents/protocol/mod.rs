//! `acc-lsp hook AGENT`: an agent's report on standard input, and the verdict in its own protocol.
//!
//! The exit code is always 0 and standard output is JSON or nothing, because every agent takes code
//! 2 for a denial, and some take plain text for one.

pub mod patch;
pub(super) mod payload;

use std::io;
use std::io::{Read, Write};

use serde_json::Value as Json;

use self::payload::Payload;
use super::hooks::HookVerdict;
use super::{CodingAgent, hooks};
use crate::common::text::plain;

/// A payload holds the whole text of a written file, and at times the old text too.
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;

pub fn serve(agent: CodingAgent, worker: Option<String>) -> u8 {
    // The panic has been reported on standard error, and must not block the agent.
    match std::panic::catch_unwind(|| answer(agent, worker)) {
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

fn answer(agent: CodingAgent, worker: Option<String>) -> io::Result<Option<Json>> {
    let adapter = agent.adapter();
    let payload = Payload::parse(&input()?)?;
    let Some(report) = adapter.read(&payload) else { return Ok(None) };
    let mut said = Vec::new();
    for event in report.events(worker, payload.has_failed()) {
        match hooks::decide(&event) {
            HookVerdict::Pass(text) => said.extend(text),
            denial => return Ok(adapter.write(&payload, denial)),
        }
    }
    Ok(adapter.write(&payload, HookVerdict::Pass((!said.is_empty()).then(|| said.join("\n")))))
}

fn input() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if io::stdin().take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_PAYLOAD_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_PAYLOAD_BYTES >> 20)));
    }
    Ok(bytes)
}
