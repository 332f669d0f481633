//! Results as people read them.

use anstyle::Style;

use super::text_tasks::task_table;
use crate::changes::commands::review;
use crate::claims::commands::log::EventView;
use crate::claims::commands::{claim, init, log, membership, owner, release};
use crate::claims::rules::claims::Mode;
use crate::claims::views::{ClaimView, WaitingView, WorkerView};
use crate::common::text;
use crate::common::text::plain;
use crate::conflicts::commands::list;
use crate::conflicts::rules::conflict::ConflictPlace;
use crate::operations::board;
use crate::project::Project;
use crate::tasks::commands;
use crate::tasks::rules::tasks::TaskStatus;

pub(super) trait Text {
    /// Whole lines, with users' text made plain.
    fn text(&self, project: &Project) -> String;

    /// Why the answer is no, and what to do next.
    fn refusal(&self) -> Option<(&str, Option<&str>)> {
        None
    }

    fn warnings(&self) -> &[String] {
        &[]
    }

    /// Whether the format asked for is the JSON envelope.
    fn is_json(&self) -> bool {
        false
    }

    /// How much was cut to fit a budget.
    fn bytes_omitted(&self) -> usize {
        0
    }
}

pub(super) fn bold(text: &str) -> String {
    let bold = Style::new().bold();
    format!("{bold}{}{bold:#}", plain(text))
}

pub(super) fn line(text: &str) -> String {
    format!("{}\n", plain(text))
}

/// Aligned columns under a heading; nothing if there are no rows.
pub(super) fn table<const N: usize>(heading: [&str; N], rows: Vec<[String; N]>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let rows: Vec<[String; N]> = [heading.map(String::from)].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let aligned = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    let body: String = rows[1..].iter().map(|row| line(&aligned(row))).collect();
    format!("{}\n{body}", bold(&aligned(&rows[0])))
}

/// The parts that are not empty, with a blank line between them.
pub(super) fn sections(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

pub(super) fn claims(claims: &[ClaimView]) -> String {
    let row = |claim: &ClaimView| {
        let mode = match claim.mode {
            Mode::Read => "read",
            Mode::Write if claim.automatic => "editing",
            Mode::Write => "write",
        };
        let task = claim.task.iter().map(|task| format!("[{task}]"));
        let note =
            task.chain(claim.note.iter().map(|note| text::shorten(note, 80))).collect::<Vec<_>>();
        [
            claim.scope.clone(),
            claim.worker.clone(),
            mode.into(),
            claim.time_left.clone(),
            note.join(" "),
        ]
    };
    table(["SCOPE", "WORKER", "MODE", "LEFT", "NOTE"], claims.iter().map(row).collect())
}

fn queue(queue: &[WaitingView]) -> String {
    let row = |waiting: &WaitingView| {
        [waiting.scopes.join(" "), waiting.worker.clone(), waiting.note.clone().unwrap_or_default()]
    };
    table(["QUEUED FOR", "WORKER", "NOTE"], queue.iter().map(row).collect())
}

/// Children are indented under their parents.
fn workers(workers: &[WorkerView]) -> String {
    let is_root = |worker: &&WorkerView| {
        !workers.iter().any(|other| Some(&other.name) == worker.parent.as_ref())
    };
    let mut stack: Vec<(&WorkerView, usize)> =
        workers.iter().rev().filter(is_root).map(|root| (root, 0)).collect();
    let mut rows = Vec::new();
    while let Some((worker, depth)) = stack.pop() {
        let kind = if worker.person { "person" } else { "agent" };
        let kinds =
            [Some(kind), worker.coordinator.then_some("coordinator"), worker.role.as_deref()];
        let [branch, checkout] =
            [&worker.branch, &worker.checkout].map(|known| known.clone().unwrap_or_default());
        let name = format!("{}{}", "  ".repeat(depth), worker.name);
        rows.push([
            name,
            kinds.into_iter().flatten().collect::<Vec<_>>().join(", "),
            branch,
            checkout,
        ]);
        let children =
            workers.iter().rev().filter(|child| child.parent.as_ref() == Some(&worker.name));
        stack.extend(children.map(|child| (child, depth + 1)));
    }
    table(["WORKER", "KIND", "BRANCH", "CHECKOUT"], rows)
}

fn events(events: &[EventView]) -> String {
    let describe = |event: &EventView| {
        let coordinator = event.worker.as_ref().filter(|_| event.as_coordinator);
        let by = coordinator.map(|name| format!(" (by coordinator `{name}`)")).unwrap_or_default();
        line(&format!("{:>4}  {}  {}{by}", event.seq, event.at, event.message))
    };
    events.iter().map(describe).collect()
}

macro_rules! says_its_message {
    ($($output:ty),*) => {
        $(impl Text for $output {
            fn text(&self, _: &Project) -> String {
                line(&self.message)
            }
        })*
    };
}

says_its_message!(
    commands::Added,
    commands::MovedTask,
    commands::Limited,
    init::Initialised,
    release::Released,
    review::Closed
);

impl Text for claim::Claimed {
    fn text(&self, _: &Project) -> String {
        [&self.message].into_iter().chain(&self.hint).map(|sentence| line(sentence)).collect()
    }

    fn refusal(&self) -> Option<(&str, Option<&str>)> {
        Some((&self.message, self.hint.as_deref()))
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Text for membership::Joined {
    fn text(&self, _: &Project) -> String {
        line(&self.message)
    }

    fn refusal(&self) -> Option<(&str, Option<&str>)> {
        Some((
            &self.message,
            Some("This is ACC103. Do the work in the parent, or raise multi_agent.max_depth."),
        ))
    }
}

impl Text for release::Renewed {
    fn text(&self, _: &Project) -> String {
        claims(&self.claims)
    }
}

impl Text for owner::Ownership {
    fn text(&self, _: &Project) -> String {
        let verdict = match &self.owner {
            Some(owner) => format!("`{}` is held by `{owner}`", self.path),
            None if self.claims.is_empty() => format!("`{}` is free", self.path),
            None => format!("No write claim covers all of `{}` here", self.path),
        };
        sections([line(&verdict), claims(&self.claims), queue(&self.queue)])
    }
}

impl Text for board::Board {
    fn text(&self, _: &Project) -> String {
        let held = if self.claims.is_empty() { line("No claims.") } else { claims(&self.claims) };
        // What waits its turn is in the count; `tasks` lists it.
        let live = self
            .tasks
            .iter()
            .filter(|task| !matches!(task.status, TaskStatus::Waiting | TaskStatus::Ready));
        let progress =
            if self.progress.total > 0 { line(&self.progress.sentence()) } else { String::new() };
        let stale = self.stale.iter().map(|why| line(&format!("Stale, as last known. {why}")));
        sections([
            stale.collect(),
            progress,
            task_table(live),
            workers(&self.workers),
            held,
            queue(&self.queue),
        ])
    }
}

impl Text for board::Inspection {
    fn text(&self, _: &Project) -> String {
        let change = |change: &board::ChangeView| {
            let span = |(first, last): &(u32, u32)| {
                if first == last { first.to_string() } else { format!("{first}-{last}") }
            };
            let lines = change.lines.iter().map(span).collect::<Vec<_>>().join(", ");
            let status =
                format!("{:?}{}", change.status, if change.unsaved { ", unsaved" } else { "" });
            [change.path.clone(), status.to_lowercase(), text::shorten(&lines, 60)]
        };
        let parent = self.worker.parent.iter().map(|parent| line(&format!("Parent: {parent}")));
        let children = self.children.iter().map(|child| line(&format!("Child: {child}")));
        sections([
            workers(std::slice::from_ref(&self.worker)),
            parent.chain(children).collect(),
            claims(&self.claims),
            queue(&self.queue),
            table(["CHANGED", "HOW", "LINES"], self.changes.iter().map(change).collect()),
            events(&self.events),
        ])
    }
}

impl Text for log::Events {
    fn text(&self, _: &Project) -> String {
        if self.events.is_empty() { line("No events.") } else { events(&self.events) }
    }
}

impl Text for list::ConflictList {
    fn text(&self, _: &Project) -> String {
        const MAX_PLACES: usize = 5;
        let side = |side: &list::SideView| {
            let places: Vec<String> =
                side.places.iter().take(MAX_PLACES).map(ConflictPlace::to_string).collect();
            let more = if side.places.len() > MAX_PLACES { " …" } else { "" };
            let who = side.worker.as_ref().or(side.branch.as_ref()).or(side.checkout.as_ref());
            line(&format!("  {}: {}{more}", who.map_or("?", String::as_str), places.join(" ")))
        };
        let describe = |conflict: &list::ConflictView| {
            let heading = bold(&format!("{} {}", conflict.code, conflict.id));
            let sides: String = conflict.sides.iter().map(side).collect();
            let decision = conflict.decision.iter().map(|effect| {
                line(&format!(
                    "  Decided: {effect}. `acc-lsp resolve {} --undo` withdraws that.",
                    conflict.id
                ))
            });
            format!("{heading} {}{sides}{}", line(&conflict.message), String::from_iter(decision))
        };
        let gaps: String = self.unexamined.iter().map(|it| line(&it.message)).collect();
        match (self.conflicts.is_empty(), gaps.is_empty()) {
            (true, true) => line("No conflicts."),
            (true, false) => gaps + &line("Nothing collides in what was examined."),
            _ => sections(self.conflicts.iter().map(describe).chain([gaps])),
        }
    }
}
