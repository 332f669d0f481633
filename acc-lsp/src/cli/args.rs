//! The command line's grammar. Each operation brings its own arguments.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::doors::hook::Protocol;
use crate::ops::{
    agents, check, claim, conflicts, context, diff, doctor, forget, graph, guard, impact, init,
    integrate, log, owner, plan, release, resolve, review, run, setup, tasks,
};
use crate::rules::diagnostics::Code;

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
    Claim(claim::Claim),
    Release(release::Release),
    Renew(release::Renew),
    Owner(owner::Owner),
    /// Show the board of workers and claims, or manage workers
    Agents {
        #[command(subcommand)]
        command: Option<Agents>,
        #[command(flatten)]
        status: agents::Status,
    },
    Plan(plan::Plan),
    /// List the tasks, or add, take and move them
    Tasks {
        #[command(subcommand)]
        command: Option<Tasks>,
    },
    Handoff(tasks::handoff::Handoff),
    Run(run::waves::Run),
    Integrate(integrate::Integrate),
    Resolve(resolve::Resolve),
    /// Look after one started worker
    #[command(hide = true)]
    Supervise {
        number: u64,
    },
    Memory(tasks::memory::Memory),
    Conflicts(conflicts::Conflicts),
    Diff(diff::Diff),
    Accept(review::Accept),
    Dismiss(review::Dismiss),
    Guard(guard::Guard),
    Doctor(doctor::Doctor),
    Log(log::Log),
    Check(check::Check),
    Graph(graph::Graph),
    Context(context::Context),
    Impact(impact::Impact),
    Setup(setup::Setup),
    /// Answer a coding agent's hook on standard input; `setup` makes the agent call this
    Hook {
        /// Whose protocol to speak
        agent: Protocol,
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
    Status(agents::Status),
    Join(agents::Join),
    Leave(agents::Leave),
    Forget(forget::Forget),
    Inspect(agents::Inspect),
    Spawn(run::spawn::Spawn),
    Stop(run::control::Stop),
    Logs(run::logs::Logs),
}

#[derive(Subcommand)]
pub(super) enum Tasks {
    List(tasks::List),
    Add(tasks::Add),
    Approve(tasks::approve::Approve),
    Available(tasks::take::Available),
    Next(tasks::take::Next),
    Brief(tasks::brief::Brief),
    Move(tasks::Move),
    Limit(tasks::Limit),
    Report(tasks::report::Report),
}
