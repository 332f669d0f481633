//! `doctor`: what keeps acc-lsp from working here, and the fix for each. It creates nothing.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::agents::setup;
use crate::agents::setup::{Health, Level, SetupTarget};
use crate::changes::scan::Base;
use crate::changes::summaries;
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::{claims, limits};
use crate::common::diagnostics::Severity;
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::config;
use crate::config::{ModeSetting, Policy, config_file};
use crate::git::Git;
use crate::project::Project;

/// The first with `merge-tree --write-tree`. Of the rest that is used, the newest is a boolean
/// `core.fsmonitor`, from 2.36.
const MIN_GIT: [u32; 2] = [2, 38];

/// Check the config, the base branch, the ledger, git and the installed hooks
#[derive(Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Doctor {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HealthStatus {
    Ok,
    /// Worth knowing, and may be as the user wants it.
    Note,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct HealthFinding {
    pub name: String,
    pub status: HealthStatus,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Examination {
    pub checks: Vec<HealthFinding>,
    pub problems: usize,
}

impl HealthFinding {
    fn ok(name: &str, message: impl Into<String>) -> Self {
        Self { name: name.to_owned(), status: HealthStatus::Ok, message: message.into(), fix: None }
    }

    fn note(name: &str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: HealthStatus::Note, fix: Some(fix.into()), ..Self::ok(name, message) }
    }

    fn problem(name: &str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: HealthStatus::Problem, ..Self::note(name, message, fix) }
    }
}

impl Operation for Doctor {
    const NAME: &'static str = "doctor";
    const MULTI_AGENT: bool = false;
    type Output = Examination;

    fn run(self, call: &mut Call) -> Result<Examination> {
        let project = call.project;
        // Why there is no policy is for the checks of the config and the ledger to say.
        let policy = project.policy().ok().flatten();
        let (git, has_repository) = (git(project), project.location.common_dir.is_some());
        let can_ask_git = has_repository && git.status == HealthStatus::Ok;
        let mut checks = config(project, policy.as_ref());
        checks.push(git);
        checks.extend(policy.iter().filter(|_| can_ask_git).map(|policy| base(project, policy)));
        checks.extend(ledger(project, policy.as_ref()));
        for target in SetupTarget::value_variants() {
            if *target != SetupTarget::Git || can_ask_git {
                checks.extend(hooks(project, *target));
            }
        }
        let problems = checks.iter().filter(|found| found.status == HealthStatus::Problem).count();
        Ok(Examination { checks, problems })
    }

    fn is_refusal(examination: &Examination) -> bool {
        examination.problems > 0
    }
}

fn config(project: &Project, policy: Option<&Policy>) -> Vec<HealthFinding> {
    let config = project.main_config();
    let file = project.main_file(&config);
    let mut diagnostics = config_file::problems(file);
    if let Some(policy) = policy {
        diagnostics.extend(limits::isolation(file, policy, project.location.common_dir.is_some()));
        diagnostics.extend(limits::resources(file, policy));
    }
    let path = project.location.main_root.join(config::PATH);
    let mut found = Vec::new();
    for diagnostic in diagnostics {
        let line = diagnostic.location.range.map_or(1, |range| range.start.line);
        let fix = diagnostic.fixes.first().map_or("Correct the setting", |fix| &fix.title);
        let message = format!("{} ({})", diagnostic.message, diagnostic.code);
        let finding = if diagnostic.severity == Severity::Error {
            HealthFinding::problem
        } else {
            HealthFinding::note
        };
        found.push(finding("config", message, format!("{fix} at {}:{line}.", path.display())));
    }
    found.extend(match (config.stance(), policy) {
        (ModeSetting::Broken(_), _) => None,
        (_, None) => Some(HealthFinding::note(
            "config",
            "Multi-agent mode is off",
            "`acc-lsp init` turns it on.",
        )),
        (ModeSetting::Silent, Some(_)) => Some(HealthFinding::note(
            "config",
            "The config does not turn multi-agent mode on, so it ends with the last claim",
            "Restore the file, or run `acc-lsp init`.",
        )),
        (ModeSetting::Stated(_), Some(_)) => {
            found.is_empty().then(|| HealthFinding::ok("config", "Multi-agent mode is on"))
        }
    });
    found
}

fn git(project: &Project) -> HealthFinding {
    let (git, [major, minor]) = (Git::at(project.root()), MIN_GIT);
    let fix = format!("Install git {major}.{minor} or later, and put it on PATH.");
    let has_repository = project.location.common_dir.is_some();
    let finding = if has_repository { HealthFinding::problem } else { HealthFinding::note };
    let said = match git.run(["version"]) {
        Ok(said) => said.trim().to_owned(),
        Err(error) => return finding("git", error.message, fix),
    };
    let numbers =
        said.trim_start_matches("git version ").split('.').map_while(|it| it.parse().ok());
    if numbers.collect::<Vec<u32>>()[..] < MIN_GIT[..] {
        return finding("git", format!("{said} is too old"), fix);
    }
    match git.run(["rev-parse", "--git-dir"]) {
        Ok(_) => HealthFinding::ok("git", said),
        Err(error) if has_repository => {
            HealthFinding::problem("git", error.message, "Make `git status` work here.")
        }
        Err(_) => HealthFinding::note(
            "git",
            "This is not a git repository, so changes are not followed",
            "Run `git init`.",
        ),
    }
}

fn base(project: &Project, policy: &Policy) -> HealthFinding {
    let git = Git::at(&project.location.main_root);
    let Some(branch) = policy.base.clone().or_else(|| git.default_branch()) else {
        let fix = "Set `multi_agent.base` to the branch that work returns to.";
        return HealthFinding::problem(
            "base",
            "No branch is the base, so commits are nobody's change",
            fix,
        );
    };
    if !Base::tips_of(git, &branch).is_empty() {
        return HealthFinding::ok("base", format!("Work returns to `{branch}`"));
    }
    if project.location.trees().iter().any(|tree| tree.branch().as_ref() == Some(&branch)) {
        return HealthFinding::note(
            "base",
            format!("`{branch}` has no commit yet"),
            "Make the first commit.",
        );
    }
    let message = format!("There is no branch `{branch}`");
    let stand_in = summaries::base(project, policy).meant.or_else(|| git.default_branch());
    let other =
        stand_in.map_or("another".to_owned(), |name| format!("`{name}`, which stands in for it"));
    HealthFinding::problem(
        "base",
        message,
        format!("Create or fetch it, or set `multi_agent.base` to {other}."),
    )
}

fn ledger(project: &Project, policy: Option<&Policy>) -> Option<HealthFinding> {
    let (ledger, fallback) = (&project.ledger, Policy::default());
    if policy.is_none() && !ledger.is_used() {
        return None;
    }
    let examined = ledger.examine();
    if let Ok(Some(team)) = examined {
        return Some(HealthFinding::ok("ledger", team));
    }
    let held = examined.and_then(|_| ledger.read(policy.unwrap_or(&fallback), claims::all));
    let place = ledger.dir().display();
    Some(match held {
        Ok(_) if !ledger.exists() => {
            HealthFinding::ok("ledger", format!("The first claim will create it in {place}"))
        }
        Ok(held) => HealthFinding::ok(
            "ledger",
            format!("Sound and writable, with {}, in {place}", text::count(held.len(), "claim")),
        ),
        Err(Error { message, hint, .. }) => {
            let is_unused = matches!(project.policy(), Ok(None));
            let finding = if is_unused { HealthFinding::note } else { HealthFinding::problem };
            finding(
                "ledger",
                message,
                hint.unwrap_or_else(|| format!("Move {place} away and claim again.")),
            )
        }
    })
}

fn hooks(project: &Project, target: SetupTarget) -> Vec<HealthFinding> {
    let levels: &[(Level, &str, &str)] = match target {
        SetupTarget::Git => &[(Level::User, "this repository", "")],
        _ => &[(Level::User, "this user", ""), (Level::Project, "this project", " --project")],
    };
    let (name, mut found) =
        (if target == SetupTarget::Git { "guard".into() } else { target.to_string() }, Vec::new());
    for (level, whose, flag) in levels {
        found.extend(match setup::health(project, target, *level) {
            Health::Absent => None,
            Health::Sound => Some(HealthFinding::ok(&name, format!("Set up for {whose}"))),
            Health::Unsound(why) => Some(HealthFinding::problem(
                &name,
                why,
                format!("Run `acc-lsp setup {target}{flag}`."),
            )),
        });
    }
    if found.is_empty() {
        found.push(HealthFinding::note(
            &name,
            "Not set up",
            format!("`acc-lsp setup {target}` does that."),
        ));
    }
    found
}
