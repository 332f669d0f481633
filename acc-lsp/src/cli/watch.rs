//! `agents --watch`: the board, shown again whenever it changes.

use std::io::{IsTerminal, Write};
use std::sync::mpsc;
use std::time::Duration;

use super::args::Common;
use super::output::Output;
use super::text::Text;
use crate::claims::caller::{Caller, CallerKind};
use crate::claims::operation::Operation;
use crate::ledger::watch::Watcher;
use crate::operations;
use crate::operations::Outcome;
use crate::operations::board::{Board, BoardCommand};
use crate::project::Project;

/// Leases and tasks age with no signal.
const TICK: Duration = Duration::from_secs(1);

/// A terminal is redrawn; anything else gets each new board after the last, as JSON one a line.
pub(super) fn board(common: &Common) -> u8 {
    let output = Output::new(common, BoardCommand::NAME);
    let project = match crate::cli::open(common) {
        Ok(project) => project,
        Err(error) => return output.fail(error),
    };
    // Watching is nobody's activity, and must not use up anyone's notices.
    let onlooker = Caller::new(CallerKind::Onlooker);
    let (wake, woken) = mpsc::channel();
    let _watcher = Watcher::for_ledger(&project.ledger, move || _ = wake.send(()));
    let mut shown = String::new();
    loop {
        let mut reply = operations::run(BoardCommand::default(), &project, &onlooker);
        let board = match &mut reply.outcome {
            Outcome::Done(board) => board,
            // Once the follower has noticed too, the last known board is given.
            Outcome::Failed(error) if error.is_outage && !shown.is_empty() => {
                let _ = woken.recv_timeout(TICK);
                continue;
            }
            _ => return output.reply(&project, &reply),
        };
        let is_redrawn = !common.json && std::io::stdout().is_terminal();
        let text = if is_redrawn { board.text(&project) } else { timeless(board, &project) };
        if text != shown {
            let mut stdout = std::io::stdout();
            // After the first board it is never empty: writing it finds out that the reader has gone.
            let divider = match (is_redrawn, shown.is_empty(), common.json) {
                (true, ..) => "\x1b[H\x1b[2J",
                (_, true, _) => "",
                (.., true) => " ",
                _ => "\n",
            };
            if stdout.write_all(divider.as_bytes()).and_then(|()| stdout.flush()).is_err() {
                return 0;
            }
            output.reply(&project, &reply);
            shown = text;
        }
        let _ = woken.recv_timeout(TICK);
        woken.try_iter().for_each(drop);
    }
}

/// The board without its tasks' running times, which would make every second news.
fn timeless(board: &mut Board, project: &Project) -> String {
    let times: Vec<_> = board.tasks.iter_mut().map(|task| task.seconds.take()).collect();
    let text = board.text(project);
    board.tasks.iter_mut().zip(times).for_each(|(task, seconds)| task.seconds = seconds);
    text
}
