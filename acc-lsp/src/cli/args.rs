//! The command line's grammar. Each operation brings its own arguments.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::agents::CodingAgent;
use crate::agents::setup;
use crate::changes::commands::review;
use crate::claims::commands::{claim, forget, init, log, membership, owner, release};
use crate::common::diagnostics::Code;
use crate::conflicts::commands::{diff, guard, list};
use crate::graph::commands::{context, graph, impact};
use crate::operations::{board, check, doctor};
use crate::runner::{integrate, resolve, run};
use crate::tasks::commands;
use crate::tasks::commands::plan;

/// Shows who owns what while people and coding agents share a repository.
///
/// Started by an editor with no command, it is a language server on standard input and output.
#[derive(Parser)]
#[command(name = "acc-lsp", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub(super) command: Option<Command>,
    /// Be the language server, even at a terminal
    #[arg(long)]
    pub(super) stdio: bool,
    /// Passed by some editors
    #[arg(long = "clientProcessId", hide = true)]
    client_process_id: Option<u32>,
    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Options of every command")]
pub(super) struct Common {
    /// Print one JSON document
    #[arg(long, global = true)]
    pub(super) json: bool,
    /// The project to work on, instead of the one around the current directory
    #[arg(long, global = true, value_name = "DIR")]
    pub(super) root: Option<PathBuf>,
    /// Print only what went wrong
    #[arg(long, short, global = true)]
    pub(super) quiet: bool,
    /// Who is asking
    #[arg(long, global = true, env = "ACC_WORKER", hide_env_values = true, value_name = "NAME")]
    pub(super) worker: Option<String>,
    /// Use a coordinator's powers; this is logged
    #[arg(long, global = true)]
    pub(super) as_coordinator: bool,
    /// Makes a write safe to retry: the same id gets the first answer again
    #[arg(long, global = true, value_name = "ID")]
    pub(super) request_id: Option<String>,
    /// Whether git has started this command, which it does with no terminal on standard input.
    #[arg(skip)]
    pub(super) is_git_hook: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    Init(init::Init),
    Claim(claim::ClaimCommand),
    Release(release::Release),
    Renew(release::Renew),
    Owner(owner::Owner),
    /// Show the board of workers and claims, or manage workers
    Agents {
        #[command(subcommand)]
        command: Option<Agents>,
        #[command(flatten)]
        status: board::BoardCommand,
    },
    Plan(plan::Plan),
    /// List the tasks, or add, take and move them
    Tasks {
        #[command(subcommand)]
        command: Option<Tasks>,
    },
    Handoff(commands::handoff::HandoffCommand),
    Run(run::waves::RunCommand),
    Integrate(integrate::Integrate),
    Resolve(resolve::Resolve),
    /// Look after one started worker
    #[command(hide = true)]
    Supervise {
        number: u64,
    },
    Memory(commands::memory::MemoryCommand),
    Conflicts(list::Conflicts),
    Diff(diff::Diff),
    Accept(review::Accept),
    Dismiss(review::Dismiss),
    Guard(guard::GuardCommand),
    Doctor(doctor::Doctor),
    Log(log::Log),
    Check(check::Check),
    Graph(graph::GraphCommand),
    Context(context::ContextCommand),
    Impact(impact::Impact),
    Setup(setup::Setup),
    /// Answer a coding agent's hook on standard input; `setup` makes the agent call this
    Hook {
        /// Whose protocol to speak
        agent: CodingAgent,
    },
    /// Serve the operations as a coding agent's tools, by MCP on standard input and output
    Mcp,
    /// Explain a diagnostic code
    Explain {
        /// Such as ACC102
        code: Code,
    },
    /// Print a script that completes commands and options in a shell
    Completions {
        /// Whose script to print
        shell: clap_complete::Shell,
    },
    /// Build a scratch repository with worktrees and claims, and show it
    Demo {
        /// A new or empty directory; a temporary one if not given
        dir: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub(super) enum Agents {
    Status(board::BoardCommand),
    Join(membership::Join),
    Leave(membership::Leave),
    Forget(forget::Forget),
    Inspect(board::Inspect),
    Spawn(run::spawn::Spawn),
    Stop(run::control::StopCommand),
    Logs(run::logs::Logs),
}

#[derive(Subcommand)]
pub(super) enum Tasks {
    List(commands::List),
    Add(commands::Add),
    Approve(commands::approve::Approve),
    Available(commands::take::Available),
    Next(commands::take::Next),
    Brief(commands::brief::Brief),
    Move(commands::MoveCommand),
    Limit(commands::LimitCommand),
    Report(commands::report::ReportCommand),
}
