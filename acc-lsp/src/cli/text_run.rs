//! Runs and integrations as people read them.

use super::text::{Text, line, sections};
use super::text_tasks::task_table;
use crate::common::text::{count, list};
use crate::project::Project;
use crate::runner::integrate::IntegrationStatus;
use crate::runner::jobs::kept::Kept;
use crate::runner::jobs::{logs, spawn, stop};
use crate::runner::run::waves;
use crate::runner::{integrate, resolve};

impl Text for waves::RunReport {
    fn text(&self, _: &Project) -> String {
        if self.status == waves::RunStatus::Planned {
            return self.message.clone();
        }
        let missing = |missing: &waves::Missing| {
            let places = missing.job.iter().flat_map(|job| {
                [
                    ("log", Some(&job.log)),
                    ("files", job.checkout.as_ref()),
                    ("work", job.recovery_ref.as_ref()),
                ]
            });
            let places: String = places
                .filter_map(|(what, place)| Some(line(&format!("  {what}: {}", place?))))
                .collect();
            let output = missing.output.iter().map(|said| line(&format!("  | {said}")));
            let reason = missing.reason.strip_suffix(&missing.output.join("\n"));
            let reason = reason.unwrap_or(&missing.reason).trim_end();
            line(&format!("`{}` is not integrated: {reason}", missing.task))
                + &output.collect::<String>()
                + &places
        };
        let again = (!self.missing.is_empty()).then(|| {
            line(
                "Run the plan again to redo those, or mend one's files and `acc-lsp integrate` it.",
            )
        });
        sections([
            task_table(&self.tasks),
            self.integrations.iter().map(remarks).collect(),
            self.missing.iter().map(missing).collect(),
            self.kept.iter().map(|it| kept(it, &self.missing)).collect(),
            line(&format!("{}.", self.message)) + &again.unwrap_or_default(),
        ])
    }
}

/// Leaves out a recovery ref that one of `missing` shows.
fn kept(kept: &Kept, missing: &[waves::Missing]) -> String {
    let name = kept.task.as_ref().unwrap_or(&kept.worker);
    let is_shown = |folder: &str| {
        missing
            .iter()
            .any(|it| it.job.iter().flat_map(|job| &job.checkout).any(|it| it.starts_with(folder)))
    };
    let files = kept.folder.iter().filter_map(|folder| match kept.paths.is_empty() {
        true => (!is_shown(folder))
            .then(|| line(&format!("The checkout of `{name}` stays in {folder}"))),
        false => Some(line(&format!(
            "Left out of `{name}`, and kept in {folder}: {}",
            list(&kept.paths)
        ))),
    });
    let mut shown = missing.iter().filter_map(|it| it.job.as_ref()?.recovery_ref.as_ref());
    let commits = (kept.recovery_ref.as_ref().filter(|own| !shown.any(|other| other == *own)))
        .map(|at| line(&format!("Commits of `{name}` that did not land are kept under {at}")));
    files.chain(commits).collect()
}

fn remarks(result: &integrate::Integrated) -> String {
    let review = (!result.review.is_empty())
        .then(|| format!("Their code has changed, so look at {}", list(&result.review)));
    let gaps = result.unexamined.iter().map(|it| &it.message);
    result.warnings.iter().chain(gaps).chain(&review).map(|remark| line(remark)).collect()
}

impl Text for integrate::Integrated {
    fn text(&self, _: &Project) -> String {
        let verb = if self.status == IntegrationStatus::DryRun { "Would run" } else { "Passed" };
        let commands = self.commands.iter().map(|command| line(&format!("{verb}: {command}")));
        let held = self
            .held
            .iter()
            .map(|held| line(&format!("`{}` is held back: {}", held.name, held.reason)));
        let hint = self
            .held
            .iter()
            .any(|held| !held.conflicts.is_empty())
            .then(|| line("`acc-lsp resolve ID` decides a conflict."));
        let work = self.work.iter().filter(|work| !work.files.is_empty()).map(|work| {
            let commits = count(work.commits.len(), "commit");
            let files = match self.status {
                IntegrationStatus::DryRun => {
                    work.files.iter().map(|file| line(&format!("    {file}"))).collect()
                }
                _ => String::new(),
            };
            let amount = count(work.files.len(), "file");
            line(&format!("  {}: {commits}, {amount}", work.name)) + &files
        });
        (commands.chain([line(&self.message)]).chain(work).chain([remarks(self)]).chain(held))
            .chain(self.kept.iter().map(|it| kept(it, &[])))
            .chain(hint)
            .collect()
    }
}

impl Text for resolve::Resolved {
    fn text(&self, _: &Project) -> String {
        line(&self.message)
    }

    fn refusal(&self) -> Option<(&str, Option<&str>)> {
        Some((&self.message, Some("Choose another with --strategy.")))
    }
}

impl Text for spawn::Spawned {
    fn text(&self, _: &Project) -> String {
        line(&self.message) + &line(&format!("Its brief: {}", self.job.brief))
    }
}

impl Text for stop::Stopped {
    fn text(&self, _: &Project) -> String {
        line(&self.message)
    }
}

impl Text for logs::Logged {
    fn text(&self, _: &Project) -> String {
        self.text.clone()
    }
}
