//! Operations. Each is written once, with typed parameters and a typed result, for all doors.
//!
//! A parameter struct is at once the CLI's arguments, the LSP request's object and the schema.

pub mod agents;
pub mod call;
pub mod check;
pub mod claim;
pub mod committed;
pub mod conflicts;
pub mod context;
pub mod demo;
pub mod diff;
pub mod doctor;
pub mod document;
pub mod forecast;
pub mod forget;
pub mod graph;
pub mod guard;
pub mod hook;
pub mod identity;
pub mod impact;
pub mod indexer;
pub mod init;
pub mod integrate;
pub mod live;
pub mod log;
pub mod owner;
pub mod plan;
pub mod project;
pub mod release;
mod renames;
pub mod resolve;
mod resolving;
pub mod review;
pub mod run;
pub mod setup;
pub mod summaries;
mod symbols;
pub mod tasks;
mod typos;
pub mod views;

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

pub use self::call::Call;
pub use self::identity::{Caller, Unnamed};
pub use self::project::Project;
use crate::rules::diagnostics::{self, Diagnostic, Location, config_file};
use crate::rules::error::{Error, Kind, Result};
use crate::rules::notices::Notice;

pub trait Operation: DeserializeOwned + Debug {
    const NAME: &'static str;
    /// Whether it does nothing, and answers with ACC105, while multi-agent mode is off.
    const MULTI_AGENT: bool = true;
    /// Whether it may build the graph, which a resident process then has to keep current.
    const USES_GRAPH: bool = !Self::MULTI_AGENT;

    type Output: Serialize + Default;

    fn run(self, call: &mut Call) -> Result<Self::Output>;

    /// Whether this answer is a no, such as a refused claim.
    fn is_refusal(_: &Self::Output) -> bool {
        false
    }
}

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
        if O::MULTI_AGENT && error.kind != Kind::Ledger {
            let _ = call.read(|_, _| Ok(()));
        }
        let coded =
            error.code.map(|code| Diagnostic::new(code, Location::new(".", None), &error.message));
        call.diagnostics.extend(coded);
        Outcome::Failed(error)
    });
    // An agent has no other way to hear, so whatever it asks brings its notices.
    if !O::MULTI_AGENT && matches!(caller.unnamed, Unnamed::Tool { .. }) {
        let _ = call.read(|_, _| Ok(()));
    }
    if caller.is_cancelled() {
        let _ = call.put_notices_back();
    }
    if !call.diagnostics.is_empty() {
        diagnostics::finish(&project.config(), &mut call.diagnostics);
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
    visitor.visit::<claim::Claim>();
    visitor.visit::<release::Release>();
    visitor.visit::<release::Renew>();
    visitor.visit::<owner::Owner>();
    visitor.visit::<agents::Status>();
    visitor.visit::<agents::Join>();
    visitor.visit::<agents::Leave>();
    visitor.visit::<forget::Forget>();
    visitor.visit::<agents::Inspect>();
    visitor.visit::<review::Accept>();
    visitor.visit::<review::Dismiss>();
    visitor.visit::<conflicts::Conflicts>();
    visitor.visit::<diff::Diff>();
    visitor.visit::<check::Check>();
    visitor.visit::<graph::Graph>();
    visitor.visit::<context::Context>();
    visitor.visit::<impact::Impact>();
    visitor.visit::<log::Log>();
    visitor.visit::<run::waves::Run>();
    visitor.visit::<run::spawn::Spawn>();
    visitor.visit::<run::control::Stop>();
    visitor.visit::<run::logs::Logs>();
    visitor.visit::<integrate::Integrate>();
    visitor.visit::<resolve::Resolve>();

    visitor.visit::<plan::Plan>();
    visitor.visit::<tasks::List>();
    visitor.visit::<tasks::Add>();
    visitor.visit::<tasks::approve::Approve>();
    visitor.visit::<tasks::take::Available>();
    visitor.visit::<tasks::take::Next>();
    visitor.visit::<tasks::Move>();
    visitor.visit::<tasks::Limit>();
    visitor.visit::<tasks::brief::Brief>();
    visitor.visit::<tasks::report::Report>();
    visitor.visit::<tasks::handoff::Handoff>();
    visitor.visit::<tasks::memory::Memory>();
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
