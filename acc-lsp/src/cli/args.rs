//! The command line's grammar. Each operation brings its own arguments.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::agents::CodingAgent;
use crate::common::diagnostics::Code;
use crate::operations::table::with_operations;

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
    #[command(flatten)]
    Operation(Operations),
    /// Look after one started worker
    #[command(hide = true)]
    Supervise { number: u64 },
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

macro_rules! run_row {
    ($operation:ident, $common:ident, attended) => {
        super::attended::run($operation, $common)
    };
    ($operation:ident, $common:ident $(, cli_only)?) => {
        super::run($operation, $common)
    };
}

/// Defines a subcommand for each operation, and the dispatch to it.
macro_rules! subcommands {
    ($(
        $(#[$help:meta])* $name:ident $(($operation:ty) $(: $mark:ident)?)?
        $({ default $first:ident($default:ty), $($member:ident($inner:ty),)* })?,
    )*) => {
        #[derive(Subcommand)]
        pub(super) enum Operations {
            $($(#[$help])* $name($($operation)? $(Group<$name, $default>)?),)*
        }

        $($(
            #[derive(Subcommand)]
            pub(super) enum $name {
                $first($default),
                $($member($inner),)*
            }
        )?)*

        impl Operations {
            pub(super) fn run(self, common: &Common) -> u8 {
                match self {
                    $(Self::$name(given) => {
                        $(let given: $operation = given; run_row!(given, common $(, $mark)?))?
                        $(match given.command.unwrap_or($name::$first(given.default)) {
                            $name::$first(operation) => super::run(operation, common),
                            $($name::$member(operation) => super::run(operation, common),)*
                        })?
                    })*
                }
            }
        }
    };
}
with_operations!(subcommands);

#[derive(Args)]
pub(super) struct Group<Members: Subcommand, First: Args> {
    #[command(subcommand)]
    pub(super) command: Option<Members>,
    #[command(flatten)]
    pub(super) default: First,
}
