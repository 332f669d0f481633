//! Operations. Each is written once, with typed parameters and a typed result, for all doors.
//!
//! A parameter struct is at once the CLI's arguments, the LSP request's object and the schema.

pub mod board;
pub mod check;
pub mod demo;
pub mod doctor;
pub mod rules;

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::changes::commands::review;
use crate::claims::call::Call;
use crate::claims::caller::{Caller, CallerKind};
use crate::claims::commands::{claim, forget, init, log, membership, owner, release};
use crate::claims::operation::Operation;
use crate::claims::rules::notices::Notice;
use crate::common::diagnostics::{Diagnostic, Location};
use crate::common::error::{Error, FailureKind, Result};
use crate::config::config_file;
use crate::conflicts::commands::{diff, list};
use crate::graph::commands::{context, graph, impact};
use crate::project::Project;
use crate::runner::jobs::{logs, spawn, stop};
use crate::runner::run::waves;
use crate::runner::{integrate, resolve};
use crate::tasks::commands;
use crate::tasks::commands::{approve, brief, handoff, memory, plan, report, take};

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
        let output = operation.run(call)?;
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
    /// The `result` that every door gives. While disabled it has the usual fields, empty.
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

/// Something that a door does with each operation, such as offering it under its name.
pub trait Visitor {
    fn visit<O: Operation + 'static>(&mut self);
}

/// The operations that resident doors offer.
pub fn each(visitor: &mut impl Visitor) {
    visitor.visit::<init::Init>();
    visitor.visit::<claim::ClaimCommand>();
    visitor.visit::<release::Release>();
    visitor.visit::<release::Renew>();
    visitor.visit::<owner::Owner>();
    visitor.visit::<board::BoardCommand>();
    visitor.visit::<membership::Join>();
    visitor.visit::<membership::Leave>();
    visitor.visit::<forget::Forget>();
    visitor.visit::<board::Inspect>();
    visitor.visit::<review::Accept>();
    visitor.visit::<review::Dismiss>();
    visitor.visit::<list::Conflicts>();
    visitor.visit::<diff::Diff>();
    visitor.visit::<check::Check>();
    visitor.visit::<graph::GraphCommand>();
    visitor.visit::<context::ContextCommand>();
    visitor.visit::<impact::Impact>();
    visitor.visit::<log::Log>();
    visitor.visit::<waves::RunCommand>();
    visitor.visit::<spawn::Spawn>();
    visitor.visit::<stop::StopCommand>();
    visitor.visit::<logs::Logs>();
    visitor.visit::<integrate::Integrate>();
    visitor.visit::<resolve::Resolve>();

    visitor.visit::<plan::Plan>();
    visitor.visit::<commands::List>();
    visitor.visit::<commands::Add>();
    visitor.visit::<approve::Approve>();
    visitor.visit::<take::Available>();
    visitor.visit::<take::Next>();
    visitor.visit::<commands::MoveCommand>();
    visitor.visit::<commands::LimitCommand>();
    visitor.visit::<brief::Brief>();
    visitor.visit::<report::ReportCommand>();
    visitor.visit::<handoff::HandoffCommand>();
    visitor.visit::<memory::MemoryCommand>();
}

/// The first place that an operation's parameters name.
pub fn first_path(params: &Json) -> Option<&str> {
    params["path"].as_str().or(params["scopes"][0].as_str())
}

/// Runs an operation from JSON, as resident doors receive it. `worker`, `as_coordinator` and
/// `request_id` may stand beside any operation's own parameters.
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
