//! `check`, and the diagnostics that it shares with the editor.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::changes::rules::{outside_assignment, unexamined};
use crate::changes::summaries;
use crate::claims::call::Call;
use crate::claims::caller::Caller;
use crate::claims::operation::Operation;
use crate::claims::rules::limits;
use crate::common::diagnostics::{Code, Diagnostic, Severity};
use crate::common::error::{Error, Result};
use crate::config::config_file::ConfigFile;
use crate::config::{ModeSetting, config_file};
use crate::conflicts::forecasts;
use crate::graph::indexer;
use crate::graph::rules::diagnostics::{forbidden, layout};
use crate::ledger::rules::policy;
use crate::project::Project;
use crate::tasks::rules::overdue_task;

/// Report every diagnostic
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    /// Report nothing milder than this
    #[arg(long)]
    pub severity: Option<Severity>,
    /// Report only these codes
    #[arg(long, value_delimiter = ',')]
    pub code: Vec<String>,
    /// Exit with 0 even if there are errors
    #[arg(long)]
    pub exit_zero: bool,
    /// How to write the report
    #[arg(long, default_value = "text")]
    #[serde(skip)]
    pub format: CheckFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum CheckFormat {
    #[default]
    Text,
    Json,
    Github,
    Sarif,
}

#[derive(Debug, Default, Serialize)]
pub struct CheckReport {
    pub diagnostics: Vec<Diagnostic>,
    pub summary: CheckSummary,
    pub exit_code: u8,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub format: CheckFormat,
}

#[derive(Debug, Default, Serialize)]
pub struct CheckSummary {
    pub errors: usize,
    pub warnings: usize,
    pub infos: usize,
    pub total: usize,
}

impl Operation for Check {
    const NAME: &'static str = "check";
    const MULTI_AGENT: bool = false;
    type Output = CheckReport;

    fn run(self, call: &mut Call) -> Result<CheckReport> {
        let project = call.project;
        let codes: Vec<Code> = self
            .code
            .iter()
            .map(|code| code.parse().map_err(Error::usage))
            .collect::<Result<_>>()?;
        let policy = project.usable_policy()?;
        // Git scans in processes of its own while the graph is built.
        let (scanned, mut diagnostics) = std::thread::scope(|threads| {
            let scan = threads
                .spawn(|| policy.as_ref().map(|policy| summaries::refresh_all(project, policy)));
            let found = from_graph(project, &codes);
            (scan.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), found)
        });
        let mut warnings = Vec::new();
        if scanned.transpose()?.is_some() {
            let unexamined = call.read(|state, _| unexamined::all(state))?;
            warnings.extend(unexamined.into_iter().map(|it| it.message));
        }
        diagnostics.extend(coordination(project, &call.caller)?);
        config_file::finish(&project.config(), &mut diagnostics);
        diagnostics.retain(|found| {
            self.severity.is_none_or(|mildest| found.severity <= mildest)
                && (codes.is_empty() || codes.contains(&found.code))
        });
        let count =
            |severity| diagnostics.iter().filter(|found| found.severity == severity).count();
        let summary = CheckSummary {
            errors: count(Severity::Error),
            warnings: count(Severity::Warn),
            infos: count(Severity::Info),
            total: diagnostics.len(),
        };
        Ok(CheckReport {
            exit_code: u8::from(summary.errors > 0 && !self.exit_zero),
            diagnostics,
            summary,
            warnings,
            format: self.format,
        })
    }

    fn is_refusal(report: &CheckReport) -> bool {
        report.exit_code != 0
    }
}

/// The graph's diagnostics, with those that only `check` gives.
fn from_graph(project: &Project, codes: &[Code]) -> Vec<Diagnostic> {
    let (analysis, config) = (indexer::analysis(project), project.config());
    let mut found: Vec<Diagnostic> = analysis.findings.all().cloned().collect();
    if codes.contains(&Code::ACC025) {
        found.extend(forbidden::unused(project.config_file(&config), &found));
    }
    found.extend(layout::uncovered(&analysis.graph));
    found.extend((!config.exists).then(config_file::absent));
    found
}

/// The diagnostics that come from the config and the ledger.
pub fn coordination(project: &Project, caller: &Caller) -> Result<Vec<Diagnostic>> {
    let (own, main) = (project.own_config(), project.main_config());
    let own_file = ConfigFile { config: &own, checkout: None };
    // The policy is the main checkout's, and is pointed at in this checkout's copy if that will do.
    let is_same =
        own.exists && (own.text == main.text || project.location.main_root == project.root());
    let file = if is_same { own_file } else { project.main_file(&main) };

    let mut found = config_file::problems(own_file);
    if !is_same {
        found.extend(config_file::problems(file));
    }
    match project.usable_policy()? {
        Some(policy) => {
            // While the file is being edited, its own numbers are the ones to judge.
            let stated = if let ModeSetting::Stated(stated) = file.config.stance() {
                stated
            } else {
                &policy
            };
            found.extend(limits::isolation(file, stated, project.location.common_dir.is_some()));
            found.extend(limits::resources(file, stated));
            project.ledger.read(&policy, |state| {
                let viewer = caller.viewer(project, state)?;
                found.extend(forecasts::diagnostics(project, state, &viewer)?);
                found.extend(policy::misspelt_base(file, state)?);
                found.extend(limits::nesting(file, state)?);
                found.extend(overdue_task::check(file, state)?);
                let (here, me) = (viewer.checkout_id(), viewer.worker_id());
                found.extend(outside_assignment::check(state, here, me, || {
                    caller.oversees(project, state)
                })?);
                Ok(())
            })?;
        }
        None if main.exists && !matches!(main.stance(), ModeSetting::Broken(_)) => {
            found.push(config_file::multi_agent_off(file));
        }
        None => {}
    }
    config_file::finish(&project.config(), &mut found);
    Ok(found)
}
