//! For the commands that take long: Ctrl-C, progress, and questions to whoever is at the terminal.

use std::io::{IsTerminal, Write};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::args::Common;
use super::output::Output;
use super::text::{Text, line};
use crate::claims::caller::{Asker, Caller};
use crate::claims::commands::log::EventView;
use crate::claims::operation::Operation;
use crate::common::error::Result;
use crate::config::Policy;
use crate::ledger::rules::events::EventKind;
use crate::operations;
use crate::project::Project;
use crate::runner::jobs::supervise;

/// The events that make a run's story; its claims and tasks would drown them.
const TOLD: [EventKind; 6] = [
    EventKind::JobStarted,
    EventKind::JobEnded,
    EventKind::Resolved,
    EventKind::Integrated,
    EventKind::Held,
    EventKind::TooDeep,
];

pub(super) fn run<O: Operation>(operation: O, common: &Common) -> u8
where
    O::Output: Text,
{
    let output = Output::new(common, O::NAME);
    let project = match crate::cli::open(common) {
        Ok(project) => project,
        Err(error) => return output.fail(error),
    };
    let is_attended = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    let caller = Caller {
        asker: is_attended.then(|| Asker(Arc::new(ask))),
        ..crate::cli::caller(common, &project)
    };
    cancel_on_signal(&caller);
    let (done, is_done) = mpsc::channel::<()>();
    let reply = std::thread::scope(|threads| {
        if O::NAME == "run" && !common.quiet && !common.json {
            let (project, cursor) = (
                &project,
                events(&project, 0, 1).unwrap_or_default().pop().map_or(0, |event| event.seq),
            );
            threads.spawn(move || narrate(project, cursor, &is_done));
        }
        let reply = operations::run(operation, &project, &caller);
        drop(done);
        reply
    });
    if matches!(reply.outcome, operations::Outcome::Done(_) | operations::Outcome::Refused(_))
        && !common.json
    {
        reply
            .diagnostics
            .iter()
            .for_each(|found| eprint!("{}", line(&format!("{}: {}", found.code, found.message))));
    }
    output.reply(&project, &reply)
}

pub(super) fn supervise(number: u64, common: &Common) -> u8 {
    let attempt = crate::cli::open(common).and_then(|project| {
        let caller = crate::cli::caller(common, &project);
        cancel_on_signal(&caller);
        supervise::supervise(&project, number, &caller.cancelled)
    });
    attempt.map_or_else(|error| Output::new(common, "supervise").fail(error), |()| 0)
}

/// A second signal ends this process at once, which is as safe as any other death.
fn cancel_on_signal(caller: &Caller) {
    let cancelled = caller.cancelled.clone();
    let _ = ctrlc::set_handler(move || {
        if cancelled.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}

fn events(project: &Project, cursor: u64, limit: usize) -> Result<Vec<EventView>> {
    project.ledger.read(&Policy::default(), |state| EventView::since(state, cursor, limit))
}

fn narrate(project: &Project, mut cursor: u64, is_done: &mpsc::Receiver<()>) {
    let (started, mut was_out) = (std::time::Instant::now(), false);
    let tell = |news: &str| {
        let seconds = started.elapsed().as_secs();
        let text = line(&format!("{:>3}:{:02}  {news}", seconds / 60, seconds % 60));
        let _ = write!(std::io::stderr(), "{text}");
    };
    loop {
        let is_last = is_done.recv_timeout(Duration::from_millis(100))
            == Err(mpsc::RecvTimeoutError::Disconnected);
        let found = events(project, cursor, 10_000);
        let outage = found.as_ref().err().filter(|error| error.is_outage);
        if let Some(outage) = outage.filter(|_| !was_out && !is_last) {
            tell(&format!("{}. Waiting for it", outage.message));
        }
        was_out = outage.is_some();
        for event in found.unwrap_or_default() {
            cursor = event.seq;
            if TOLD.contains(&event.kind) {
                tell(&event.message);
            }
        }
        if is_last {
            return;
        }
    }
}

fn ask(question: &str, choices: &[&str]) -> Option<usize> {
    let listed: String = choices
        .iter()
        .zip(1..)
        .map(|(choice, number)| line(&format!("  {number}  {choice}")))
        .collect();
    write!(
        std::io::stderr(),
        "{}{listed}Choose a number, or nothing to leave it open: ",
        line(question)
    )
    .ok()?;
    let answer: usize = std::io::stdin().lines().next()?.ok()?.trim().parse().ok()?;
    answer.checked_sub(1).filter(|at| *at < choices.len())
}
