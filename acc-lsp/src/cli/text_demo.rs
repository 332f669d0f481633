//! What `demo` has built, and how to look around in it.

use serde_json::json;

use super::output::Output;
use super::text::Text;
use crate::claims::caller::{Caller, CallerKind};
use crate::common::error::{Error, FailureKind, Result};
use crate::common::text::plain;
use crate::operations;
use crate::operations::{Outcome, Reply, board, check, demo};
use crate::project::Project;
use crate::tasks::upkeep::UPKEEP;

pub(super) fn show(project: &Project, output: Output) -> Result<u8> {
    fn answer<T>(reply: Reply<T>) -> Result<T> {
        match reply.outcome {
            Outcome::Done(output) | Outcome::Refused(output) => Ok(output),
            Outcome::Failed(error) => Err(error),
            Outcome::Disabled => {
                Err(Error::new(FailureKind::Bug, "The demo did not turn multi-agent mode on"))
            }
        }
    }
    let nobody = Caller::new(CallerKind::Onlooker);
    let board = answer(operations::run(board::BoardCommand::default(), project, &nobody))?;
    let holder = Project::open(&project.root().with_file_name(demo::HOLDER), false, &UPKEEP)?;
    let report = answer(operations::run(
        check::Check::default(),
        &holder,
        &Caller { takes_notices: false, ..nobody },
    ))?;
    let (root, file) = (plain(&project.root().to_string_lossy()), demo::FIRST_FILE);
    let program = plain(&std::env::current_exe().unwrap_or_default().to_string_lossy());
    let text = format!(
        "A repository with three agents' worktrees beside it: {root}\n\n{}\n\
         What `acc-lsp check` tells {}:\n\n{}\n\
         Open it in Neovim 0.11 or later, and type in the file:\n\n  cd {root}\n  \
         nvim {file} -c \"lua vim.lsp.start({{name='acc', cmd={{'{program}'}}, root_dir=vim.fn.getcwd()}}); \
         vim.lsp.inlay_hint.enable(); vim.diagnostic.config({{virtual_text=true}})\"\n\n\
         Or stay in the terminal:\n\n  {program} --root {root} --worker you claim src/auth\n",
        board.text(project),
        demo::HOLDER,
        report.text(&holder),
    );
    let result =
        json!({ "root": root, "file": file, "board": board, "diagnostics": report.diagnostics });
    Ok(output.succeed(&result, &text))
}
