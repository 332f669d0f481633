//! The one list of operations, from which the command line and the LSP requests follow.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::run_json;
use crate::claims::caller::Caller;
use crate::claims::operation::Operation;
use crate::common::error::Result;
use crate::project::Project;

/// Passes every operation to the macro `$then`, in the order of `--help`.
///
/// A row is `Subcommand(Type)`. It may end in `: attended` if it takes long and can ask questions,
/// or in `: cli_only` if it is no request. A group names the row that runs when none is given.
macro_rules! with_operations {
    ($then:ident) => {
        $then! {
            Init(crate::claims::commands::init::Init),
            Claim(crate::claims::commands::claim::ClaimCommand),
            Release(crate::claims::commands::release::Release),
            Renew(crate::claims::commands::release::Renew),
            Owner(crate::claims::commands::owner::Owner),
            /// Show the board of workers and claims, or manage workers
            Agents {
                default Status(crate::operations::board::BoardCommand),
                Join(crate::claims::commands::membership::Join),
                Leave(crate::claims::commands::membership::Leave),
                Forget(crate::claims::commands::forget::Forget),
                Inspect(crate::operations::board::Inspect),
                Spawn(crate::runner::jobs::spawn::Spawn),
                Stop(crate::runner::jobs::stop::StopCommand),
                Logs(crate::runner::jobs::logs::Logs),
            },
            Plan(crate::tasks::commands::plan::Plan),
            /// List the tasks, or add, take and move them
            Tasks {
                default List(crate::tasks::commands::List),
                Add(crate::tasks::commands::Add),
                Approve(crate::tasks::commands::approve::Approve),
                Available(crate::tasks::commands::take::Available),
                Next(crate::tasks::commands::take::Next),
                Brief(crate::tasks::commands::brief::Brief),
                Move(crate::tasks::commands::MoveCommand),
                Limit(crate::tasks::commands::LimitCommand),
                Report(crate::tasks::commands::report::ReportCommand),
            },
            Handoff(crate::tasks::commands::handoff::HandoffCommand),
            Run(crate::runner::run::waves::RunCommand): attended,
            Integrate(crate::runner::integrate::Integrate): attended,
            Resolve(crate::runner::resolve::Resolve): attended,
            Memory(crate::tasks::commands::memory::MemoryCommand),
            Conflicts(crate::conflicts::commands::list::Conflicts),
            Diff(crate::conflicts::commands::diff::Diff),
            Accept(crate::changes::commands::review::Accept),
            Dismiss(crate::changes::commands::review::Dismiss),
            Guard(crate::conflicts::commands::guard::GuardCommand): cli_only,
            Doctor(crate::operations::doctor::Doctor): cli_only,
            Log(crate::claims::commands::log::Log),
            Check(crate::operations::check::Check),
            Graph(crate::graph::commands::graph::GraphCommand),
            Context(crate::graph::commands::context::ContextCommand),
            Impact(crate::graph::commands::impact::Impact),
            Setup(crate::agents::setup::Setup): cli_only,
        }
    };
}
pub(crate) use with_operations;

pub type JsonRunner = fn(Json, &Project, &Caller) -> Result<Json>;

/// Returns the operations that are LSP requests, by name.
pub fn requests() -> BTreeMap<&'static str, JsonRunner> {
    let mut all = BTreeMap::<_, JsonRunner>::new();
    macro_rules! add {
        ($operation:ty, cli_only) => {};
        ($operation:ty $(, attended)?) => {
            all.insert(<$operation>::NAME, run_json::<$operation>);
        };
    }
    macro_rules! add_all {
        ($(
            $(#[$help:meta])* $name:ident $(($operation:ty) $(: $mark:ident)?)?
            $({ default $($member:ident($inner:ty),)* })?,
        )*) => {
            $($(add!($operation $(, $mark)?);)? $($(add!($inner);)*)?)*
        };
    }
    with_operations!(add_all);
    all
}
