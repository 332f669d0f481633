//! Plans, tasks and handoffs as people read them.

use super::text::{Text, bold, line, sections, table};
use crate::common::text::shorten;
use crate::common::time::Period;
use crate::project::Project;
use crate::tasks::commands;
use crate::tasks::commands::{TaskView, approve, brief, handoff, memory, plan, report, take};
use crate::tasks::rules::tasks::approval;
use crate::tasks::rules::tasks::discoveries::Discovery;

pub(super) fn task_table<'a>(tasks: impl IntoIterator<Item = &'a TaskView>) -> String {
    let row = |task: &TaskView| {
        let time = task
            .seconds
            .map(|seconds| format!(" {}", Period::seconds(seconds)))
            .unwrap_or_default();
        let remark = Some(task.remark())
            .filter(|remark| !remark.is_empty())
            .map(|remark| format!(" ({remark})"));
        [
            task.id.clone(),
            task.wave.to_string(),
            task.phase.clone(),
            format!("{}{time}", task.status.name()),
            task.worker.clone().unwrap_or_default(),
            shorten(&task.outcome, 60) + &remark.unwrap_or_default(),
        ]
    };
    table(
        ["TASK", "WAVE", "PHASE", "STATUS", "WORKER", "OUTCOME"],
        tasks.into_iter().map(row).collect(),
    )
}

fn discoveries(all: &[Discovery]) -> String {
    let row =
        |it: &Discovery| [it.id.to_string(), it.path.clone(), it.worker.clone(), it.text.clone()];
    table(["ID", "ABOUT", "FROM", "DISCOVERY"], all.iter().map(row).collect())
}

impl Text for plan::Waves {
    fn text(&self, _: &Project) -> String {
        self.rendered()
    }

    fn is_json(&self) -> bool {
        self.format == plan::PlanFormat::Json
    }
}

impl Text for commands::TaskList {
    fn text(&self, _: &Project) -> String {
        if self.tasks.is_empty() { line("No tasks.") } else { task_table(&self.tasks) }
    }
}

impl Text for approve::Approved {
    fn text(&self, _: &Project) -> String {
        let listed = |heading, commands: &[approve::TaskCommand]| {
            let rows = commands.iter().map(|it| [it.task.clone(), approval::quoted(&it.command)]);
            table(["TASK", heading], rows.collect())
        };
        sections([
            listed("APPROVED", &self.approved),
            listed("WAITING", &self.waiting),
            line(&self.message),
        ])
    }
}

impl Text for take::TakenTask {
    fn text(&self, _: &Project) -> String {
        sections([line(&self.message), self.brief.clone().unwrap_or_default()])
    }

    fn refusal(&self) -> Option<(&str, Option<&str>)> {
        Some((&self.message, Some("`acc-lsp tasks` shows where each task stands.")))
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Text for brief::Briefed {
    fn text(&self, _: &Project) -> String {
        self.brief.clone()
    }

    fn bytes_omitted(&self) -> usize {
        self.bytes_omitted
    }
}

impl Text for handoff::HandedOff {
    fn text(&self, _: &Project) -> String {
        line(&self.message)
    }

    fn warnings(&self) -> &[String] {
        &self.differences
    }
}

impl Text for memory::Remembered {
    fn text(&self, _: &Project) -> String {
        sections([line(&self.message), discoveries(&self.discoveries)])
    }
}

impl Text for report::Reported {
    fn text(&self, _: &Project) -> String {
        let handoffs: String = self.handoffs.iter().map(|handoff| handoff.whole()).collect();
        let unexamined =
            self.unexamined.iter().map(|found| [found.path.to_string(), found.through.to_string()]);
        sections([
            line(&self.progress.sentence()),
            if handoffs.is_empty() {
                line("No handoffs.")
            } else {
                format!("{}\n{handoffs}", bold("HANDOFFS"))
            },
            discoveries(&self.discoveries),
            table(["NOT EXAMINED", "CHANGED FILE THAT IT IMPORTS"], unexamined.collect()),
        ])
    }
}
