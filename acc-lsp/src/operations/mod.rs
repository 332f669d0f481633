//! Operations. Each is written once, with typed parameters and a typed result, for all front ends.
//!
//! A parameter struct is at once the CLI's arguments, the LSP request's object and the schema.

pub mod board;
pub mod check;
pub mod demo;
pub mod doctor;
pub mod table;

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::claims::call::Call;
use crate::claims::caller::{Caller, CallerKind};
use crate::claims::operation::Operation;
use crate::claims::rules::notices::Notice;
use crate::common::diagnostics::{Diagnostic, Location};
use crate::common::error::{Error, FailureKind, Result};
use crate::config::config_file;
use crate::conflicts::missing_changes;
use crate::project::Project;

pub enum Outcome<T> {
    Done(T),
    Refused(T),
    Disabled,
    Failed(Error),
}

/// Notices and diagnostics come with every outcome, a failure too.
pub struct Reply<T> {
    pub outcome: Outcome<T>,
    pub diagnostics: Vec<Diagnostic>,
    pub notices: Vec<Notice>,
}

pub fn run<O: Operation>(operation: O, project: &Project, caller: &Caller) -> Reply<O::Output> {
    let mut call = Call::new(project, caller);
    if caller.request_id.is_some() {
        call.request = xxhash_rust::xxh3::xxh3_64(format!("{operation:?}").as_bytes());
    }
    let attempt = |call: &mut Call| {
        if O::MULTI_AGENT && call.policy()?.is_none() {
            let config = project.main_config();
            call.diagnostics.push(config_file::multi_agent_off(project.main_file(&config)));
            return Ok(Outcome::Disabled);
        }
        if O::MULTI_AGENT {
            call.check_rank()?;
        }
        let needs = operation.needs(call)?;
        call.refresh(&needs)?;
        let mut output = operation.run(call)?;
        if let Some(claimed) = O::as_claimed(&mut output) {
            missing_changes::add_to(call, claimed);
        }
        Ok(if O::is_refusal(&output) { Outcome::Refused(output) } else { Outcome::Done(output) })
    };
    let outcome = attempt(&mut call).unwrap_or_else(|error: Error| {
        // The failure undid its transaction, and with it the delivery of notices.
        if O::MULTI_AGENT && error.kind != FailureKind::Ledger {
            let _ = call.read(|_, _| Ok(()));
        }
        let coded =
            error.code.map(|code| Diagnostic::new(code, Location::new(".", None), &error.message));
        call.diagnostics.extend(coded);
        Outcome::Failed(error)
    });
    // An agent has no other way to hear, so whatever it asks brings its notices.
    if !O::MULTI_AGENT && matches!(caller.unnamed, CallerKind::Tool { .. }) {
        let _ = call.read(|_, _| Ok(()));
    }
    if caller.is_cancelled() {
        let _ = call.put_notices_back();
    }
    if !call.diagnostics.is_empty() {
        config_file::finish(&project.config(), &mut call.diagnostics);
    }
    Reply { outcome, diagnostics: call.diagnostics, notices: call.notices }
}

impl<T: Serialize + Default> Outcome<T> {
    /// The `result` that every front end gives. While disabled it has the usual fields, empty.
    pub fn into_json(self) -> Result<Json> {
        match self {
            Self::Done(output) | Self::Refused(output) => Ok(json!(output)),
            Self::Failed(error) => Err(error),
            Self::Disabled => {
                let mut empty = json!(T::default());
                empty["status"] = json!("disabled");
                Ok(empty)
            }
        }
    }
}

/// Returns the first path that an operation's parameters name.
pub fn first_path(params: &Json) -> Option<&str> {
    params["path"].as_str().or(params["scopes"][0].as_str())
}

/// Runs an operation from JSON, as the LSP and MCP servers receive it. `worker`, `as_coordinator`
/// and `request_id` may stand beside any operation's own parameters.
pub fn run_json<O: Operation>(
    mut params: Json,
    project: &Project,
    caller: &Caller,
) -> Result<Json> {
    let invalid = |error| Error::usage(format!("Invalid parameters for {}: {error}", O::NAME));
    let caller = caller.with_overrides(&mut params).map_err(invalid)?;
    let operation: O = serde_json::from_value(params).map_err(invalid)?;
    let Reply { outcome, diagnostics, notices } = run(operation, project, &caller);
    let mut result = outcome.into_json().map_err(|mut error| {
        error.message.extend(notices.iter().map(|notice| format!(". {}", notice.message)));
        error
    })?;
    if !diagnostics.is_empty() {
        result["diagnostics"] = json!(diagnostics);
    }
    if !notices.is_empty() {
        result["notices"] = json!(notices);
    }
    Ok(result)
}
