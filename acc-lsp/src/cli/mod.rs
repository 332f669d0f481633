//! The command line.

mod args;
mod attended;
mod completions;
mod excerpts;
mod output;
mod reports;
mod text;
mod text_demo;
mod text_diff;
mod text_graph;
mod text_guard;
mod text_run;
mod text_setup;
mod text_tasks;
mod watch;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use serde_json::json;

pub use self::args::Cli;
use self::args::{Agents, Command, Common, Group, Operations};
use self::output::Output;
use self::text::Text;
use crate::claims::caller::{Caller, CallerKind};
use crate::claims::operation::Operation;
use crate::common::error::{Error, FailureKind, Result};
use crate::graph::indexer;
use crate::operations;
use crate::operations::{board, demo};
use crate::project::Project;
use crate::tasks::upkeep::UPKEEP;

pub fn main() -> ExitCode {
    let Cli { command, common, stdio, .. } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && is_hook() => {
            return crate::agents::protocol::pass(&error.render().to_string()).into();
        }
        Err(error) if error.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            let message = error.render().to_string();
            let message =
                message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let common = Common { json: true, ..Common::default() };
            let command = std::env::args_os().nth(1).unwrap_or_default();
            return Output::new(&common, &command.to_string_lossy())
                .fail(Error::usage(message))
                .into();
        }
        Err(error) => error.exit(),
    };
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing::Level::WARN)
        .without_time()
        .with_target(false)
        .init();
    let Some(command) = command else {
        // No editor speaks through a terminal, and to a person the server would seem to hang.
        if !stdio && std::io::stdin().is_terminal() {
            let _ = Cli::command().print_help();
            return ExitCode::SUCCESS;
        }
        return crate::lsp::serve(common.worker);
    };
    let attempt = std::panic::AssertUnwindSafe(|| dispatch(command, &common));
    let bug =
        |_| Output::new(&common, "").fail(Error::new(FailureKind::Bug, "acc-lsp has hit a bug"));
    std::panic::catch_unwind(attempt).unwrap_or_else(bug).into()
}

/// Whether arguments that do not parse were meant for `hook`, whose usage errors must not block.
fn is_hook() -> bool {
    let cli = Cli::command();
    let command = std::env::args_os().skip(1).find(|word| cli.find_subcommand(word).is_some());
    command.is_some_and(|command| command == "hook")
}

fn dispatch(command: Command, common: &Common) -> u8 {
    match command {
        Command::Operation(Operations::Agents(
            Group { command: Some(Agents::Status(board::BoardCommand { watch: true })), .. }
            | Group { command: None, default: board::BoardCommand { watch: true } },
        )) => watch::board(common),
        Command::Operation(guard @ Operations::Guard(_)) => {
            guard.run(&Common { quiet: true, is_git_hook: true, ..common.clone() })
        }
        Command::Operation(operation) => operation.run(common),
        Command::Supervise { number } => attended::supervise(number, common),
        Command::Hook { agent } => crate::agents::protocol::serve(agent, common.worker.clone()),
        Command::Mcp => crate::mcp::serve(common.root.as_deref(), common.worker.clone()),
        Command::Explain { code } => {
            let (severity, title, explanation) =
                (code.severity(), code.title(), code.explanation());
            let text = format!("{code} ({severity}): {title}\n\n{explanation}\n");
            let result = json!({
                "code": code,
                "severity": severity,
                "title": title,
                "explanation": explanation,
            });
            Output::new(common, "explain").succeed(&result, &text)
        }
        Command::Completions { shell } => {
            let script = completions::script(shell);
            Output::new(common, "completions").succeed(&json!({ "script": script }), &script)
        }
        Command::Demo { dir } => {
            let output = Output::new(common, "demo");
            demo::build(dir)
                .and_then(|project| text_demo::show(&project, output))
                .unwrap_or_else(|error| output.fail(error))
        }
    }
}

fn run<O: Operation>(operation: O, common: &Common) -> u8
where
    O::Output: Text,
{
    let output = Output::new(common, O::NAME);
    let project = match open(common) {
        Ok(project) => project,
        Err(error) => return output.fail(error),
    };
    let reply = operations::run(operation, &project, &caller(common, &project));
    let code = output.reply(&project, &reply);
    // The process is about to end, which frees a large graph faster than dropping it would.
    if indexer::graph_revision(&project) > 0 {
        std::mem::forget((project, reply));
    }
    code
}

fn open(common: &Common) -> Result<Project> {
    match &common.root {
        Some(root) => Project::open(root, true, &UPKEEP),
        None => Project::open(".".as_ref(), false, &UPKEEP),
    }
}

fn caller(common: &Common, project: &Project) -> Caller {
    let cwd = dunce::canonicalize(".")
        .ok()
        .filter(|cwd| common.root.is_none() && cwd.starts_with(project.root()));
    let at_terminal =
        std::io::stdin().is_terminal() || (common.is_git_hook && std::io::stderr().is_terminal());
    Caller {
        name: common.worker.clone().filter(|name| !name.is_empty()),
        as_coordinator: common.as_coordinator,
        request_id: common.request_id.clone(),
        cwd,
        ..Caller::new(CallerKind::Shell { at_terminal })
    }
}
