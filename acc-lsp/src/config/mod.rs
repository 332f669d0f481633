//! The config file, and which multi-agent policy is in force.

pub mod assist;
pub mod config_file;
pub mod isolation;
mod role_problems;
pub mod roles;
mod settings;

use std::sync::LazyLock;

use acc_analyzers::Language;

pub use self::settings::*;
use crate::common::diagnostics::{Code, Range};
use crate::common::error::{Error, FailureKind, Result};
use crate::common::yaml;
use crate::common::yaml::{Node, Problem, ProblemKind};

pub const PATH: &str = ".acc/config/config.yaml";

pub static SCHEMA: LazyLock<serde_json::Value> = LazyLock::new(yaml::schema_for::<Settings>);

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub exists: bool,
    pub text: String,
    pub root: Node,
    /// Defaults stand in for whatever is wrong.
    pub settings: Settings,
    pub problems: Vec<Problem>,
}

/// What a config file says about multi-agent mode.
pub enum ModeSetting<'a> {
    Stated(&'a Policy),
    /// No file, or one that does not mention `enabled`: as after a stash, or on an older branch.
    Silent,
    Broken(&'a Problem),
}

impl Config {
    /// `read` is the file's text, or why it could not be had.
    pub fn parse(read: std::result::Result<String, String>) -> Self {
        let mut config = Self { exists: true, ..Self::default() };
        match read {
            Ok(text) => config.text = text,
            Err(cause) => {
                let (kind, message) = (ProblemKind::Invalid, format!("Cannot be read: {cause}"));
                config.problems.push(Problem { kind, key: String::new(), span: 0..0, message });
            }
        }
        match yaml::parse(&config.text) {
            Ok(root) => {
                let (settings, problems) = yaml::read(&root, &SCHEMA);
                (config.root, config.settings) = (root, settings);
                config.problems.extend(problems);
                config
                    .problems
                    .extend(role_problems::problems(&config.root, &config.settings.multi_agent));
            }
            Err(problem) => config.problems.push(problem),
        }
        config
    }

    pub fn stance(&self) -> ModeSetting<'_> {
        let breaks_policy = |problem: &&Problem| {
            problem.kind == ProblemKind::Invalid
                && (problem.key.is_empty() || problem.key.starts_with("multi_agent"))
        };
        match (self.problems.iter().find(breaks_policy), self.root.get(&["multi_agent", "enabled"]))
        {
            (Some(problem), _) => ModeSetting::Broken(problem),
            (None, Some(_)) => ModeSetting::Stated(&self.settings.multi_agent),
            (None, None) => ModeSetting::Silent,
        }
    }

    pub fn error(&self, problem: &Problem) -> Error {
        let line = Range::of_bytes(&self.text, &problem.span).start.line;
        Error::new(FailureKind::Config, format!("{PATH}:{line}: {}", problem.message))
            .code(Code::ACC060)
            .hint("Correct the file in the main checkout; `acc-lsp check` lists all its problems.")
    }

    pub fn languages(&self) -> Vec<Language> {
        let is_off = |language: &Language| {
            let mut switches = self.settings.language_analyzers.iter();
            switches.any(|(name, on)| !on && name.eq_ignore_ascii_case(language.name()))
        };
        Language::ALL.into_iter().filter(|language| !is_off(language)).collect()
    }

    /// The text with multi-agent mode on, and what that needs filled in where it is missing.
    pub fn turned_on(&self, base: Option<&str>, has_git: bool) -> Result<String> {
        let mut config = self.clone();
        let wanted = [
            ("enabled", Some("true".to_owned())),
            ("base", base.map(yaml::quoted)),
            ("max_concurrency", Some("8".to_owned())),
            ("isolation_mode", (!has_git).then(|| "directory".to_owned())),
        ];
        for (key, value) in wanted {
            if let ModeSetting::Broken(problem) = config.stance() {
                return Err(config.error(problem));
            }
            let keys = ["multi_agent", key];
            let is_set = match key {
                "enabled" => config.settings.multi_agent.enabled,
                _ => config.root.get(&keys).is_some_and(|node| !node.items().is_empty()),
            };
            if let Some(value) = value.filter(|_| !is_set) {
                let (range, new) = yaml::set(&config.text, &config.root, &keys, &value);
                config.text.replace_range(range, &new);
                config = Self::parse(Ok(config.text));
            }
        }
        match config.stance() {
            ModeSetting::Stated(policy) if policy.enabled => Ok(config.text),
            _ => Err(Error::new(
                FailureKind::Config,
                format!("{PATH} has a shape that cannot be edited safely"),
            )
            .hint("Set `multi_agent.enabled: true` by hand.")),
        }
    }
}

/// The policy in force, or `None` while multi-agent mode is off. `recorded` gives the ledger's
/// last policy and whether a claim or a worktree still needs it; it is asked only if the file
/// cannot answer.
pub fn in_force(
    config: &Config,
    recorded: impl FnOnce() -> Result<Option<(Policy, bool)>>,
) -> Result<Option<Policy>> {
    let policy = match config.stance() {
        ModeSetting::Stated(policy) => Some(policy.clone()),
        ModeSetting::Silent => {
            recorded()?.filter(|(_, is_needed)| *is_needed).map(|(policy, _)| policy)
        }
        ModeSetting::Broken(problem) => Some(recorded()?.ok_or_else(|| config.error(problem))?.0),
    };
    Ok(policy.filter(|policy| policy.enabled))
}

/// What a task can be moved to besides a phase. No phase has these names.
pub const ENDS: [&str; 5] = ["done", "failed", "skipped", "person", "retry"];

impl Policy {
    /// The phases of work, in order. Being done comes after the last.
    pub fn phases(&self) -> Vec<&str> {
        let named = self.phases.iter().map(|phase| phase.trim());
        let phases: Vec<&str> =
            named.filter(|phase| !ENDS.contains(&&*phase.to_lowercase())).collect();
        if phases.is_empty() { vec!["implement"] } else { phases }
    }
}
