//! The results of `check`, `graph`, `context` and `impact` as people read them.

use std::collections::BTreeMap;

use super::text::{Text, bold, claims, line, sections, table};
use super::{excerpts, reports};
use crate::common::diagnostics::{Code, Diagnostic};
use crate::common::text;
use crate::common::text::count;
use crate::graph::commands::{context, graph, impact};
use crate::operations::check;
use crate::operations::check::CheckFormat;
use crate::project::Project;

impl Text for check::CheckReport {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn text(&self, project: &Project) -> String {
        match self.format {
            CheckFormat::Github => return reports::github(&self.diagnostics),
            CheckFormat::Sarif => return reports::sarif(&self.diagnostics),
            CheckFormat::Text | CheckFormat::Json => {}
        }
        let check::CheckSummary { errors, warnings, infos, total } = self.summary;
        let tally = match total {
            0 => "No problems.".to_owned(),
            _ => format!(
                "{}, {}, {}",
                count(errors, "error"),
                count(warnings, "warning"),
                count(infos, "note")
            ),
        };
        // A repository with no contracts has one of these for every directory.
        let (uncovered, others): (Vec<_>, Vec<_>) =
            self.diagnostics.iter().partition(|found| found.code == Code::ACC072);
        let dirs = text::list(uncovered.iter().map(|found| &found.location.path));
        let uncovered = uncovered
            .first()
            .map(|_| line(&format!("info[ACC072]: No AGENTS.md covers the code in {dirs}")));
        let others = fold_undeclared(others);
        let excerpts = excerpts::render(project, &Vec::from_iter(&others));
        sections([excerpts, uncovered.unwrap_or_default(), line(&tally)])
    }

    fn is_json(&self) -> bool {
        self.format == CheckFormat::Json
    }
}

/// One entry in a contract clears all ACC022 between two functionalities, so the first stands for them.
fn fold_undeclared(diagnostics: Vec<&Diagnostic>) -> Vec<Diagnostic> {
    let mut repeats = BTreeMap::<&str, usize>::new();
    for found in diagnostics.iter().filter(|found| found.code == Code::ACC022) {
        *repeats.entry(&found.message).or_default() += 1;
    }
    let fold = |found: &Diagnostic| {
        let mut folded = found.clone();
        if found.code == Code::ACC022
            && let imports @ 2.. = repeats.remove(&*found.message)?
        {
            folded.message += &format!(" (first of {imports} imports)");
        }
        Some(folded)
    };
    diagnostics.into_iter().filter_map(fold).collect()
}

impl Text for graph::Drawn {
    fn text(&self, _: &Project) -> String {
        self.rendered.clone().unwrap_or_default()
    }

    fn is_json(&self) -> bool {
        self.rendered.is_none()
    }
}

impl Text for context::Briefing {
    fn text(&self, _: &Project) -> String {
        let (title, body) = self
            .rendered()
            .split_once('\n')
            .map(|(title, body)| (bold(title), body.to_owned()))
            .unwrap_or_default();
        format!("{title}\n{}", body.lines().map(line).collect::<String>())
    }

    fn bytes_omitted(&self) -> usize {
        self.bytes_omitted
    }
}

impl Text for impact::ImpactReport {
    fn text(&self, _: &Project) -> String {
        let further =
            if self.reaches_further { "; more lie further away (--max-depth)" } else { "" };
        let within = count(self.max_depth as usize, "hop");
        let unread = "No analyzer has read it, so its dependents may not be in the graph.";
        sections([
            line(&format!(
                "`{}` has {} within {within}{further}",
                self.path,
                count(self.total, "dependent")
            )),
            if self.is_analysed { String::new() } else { line(unread) },
            dependents(self),
            table(
                ["TESTS TO RUN"],
                self.affected_tests.iter().map(|test| [test.to_string()]).collect(),
            ),
            table(
                ["FROM", "CONSTRAINT"],
                self.constraints
                    .iter()
                    .map(|rule| [rule.source.clone(), rule.text.clone()])
                    .collect(),
            ),
            claims(&self.workers),
        ])
    }
}

/// Past this many, indirect dependents are counted by functionality.
const DEPENDENTS_SHOWN: usize = 40;

fn dependents(blast: &impact::ImpactReport) -> String {
    let is_listed_below =
        |found: &impact::Dependent| found.is_test && !blast.affected_tests.is_empty();
    let all: Vec<_> = blast.dependents.iter().filter(|found| !is_listed_below(found)).collect();
    let (shown, counted): (Vec<&impact::Dependent>, Vec<_>) =
        all.iter().partition(|found| found.hop == 1 || all.len() <= DEPENDENTS_SHOWN);
    let row = |found: &impact::Dependent| {
        let through = found.through.as_deref().unwrap_or(&found.provenance.source);
        let through = if through == blast.path { "" } else { through };
        [found.hop.to_string(), found.path.to_string(), through.to_owned()]
    };
    let mut further = BTreeMap::<&str, usize>::new();
    counted.iter().for_each(|found| *further.entry(&found.functionality).or_default() += 1);
    let further = further.into_iter().map(|(id, files)| [files.to_string(), id.to_owned()]);
    sections([
        table(["HOP", "DEPENDENT", "THROUGH"], shown.into_iter().map(row).collect()),
        table(["FILES", "FURTHER AWAY IN (--json lists them)"], further.collect()),
    ])
}
