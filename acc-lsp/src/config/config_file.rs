//! ACC060 to ACC064, and ACC105: what the config file says, or fails to say.

use acc_analyzers::Language;
use ignore::gitignore::GitignoreBuilder;
use serde_json::json;

use crate::common::diagnostics::{Code, Diagnostic, Fix, Location, Locator, Range, Severity};
use crate::common::yaml;
use crate::common::yaml::{Node, Problem, ProblemKind, Value};
use crate::config;
use crate::config::Config;

pub fn problems(file: ConfigFile) -> Vec<Diagnostic> {
    let locator = Locator::new(&file.config.text);
    let diagnose = |problem: &Problem| {
        let location = file.within(locator.range(&problem.span));
        match &problem.kind {
            ProblemKind::Invalid => Diagnostic::new(Code::ACC060, location, &problem.message),
            ProblemKind::UnknownKey { nearest } => {
                Diagnostic::new(Code::ACC061, location.clone(), &problem.message)
                    .detail(json!({ "key": problem.key, "nearest": nearest }))
                    .fix(Fix::replace(format!("Rename to `{nearest}`"), location, nearest))
            }
        }
    };
    let mut found: Vec<Diagnostic> = file.config.problems.iter().map(diagnose).collect();
    let root = &file.config.root;
    for entry in root.get(&["language_analyzers"]).map_or(&[][..], Node::entries) {
        let is_known =
            Language::ALL.iter().any(|language| entry.key.eq_ignore_ascii_case(language.name()));
        if !is_known && file.config.settings.language_analyzers.get(&entry.key) == Some(&true) {
            let message = format!("There is no analyzer for `{}`", entry.key);
            found.push(Diagnostic::new(
                Code::ACC063,
                file.within(locator.range(&entry.key_span)),
                message,
            ));
        }
    }
    for item in root.get(&["ignore"]).map_or(&[][..], Node::items) {
        if let Value::Scalar(pattern) = &item.value
            && let Err(why) =
                GitignoreBuilder::new("").allow_unclosed_class(false).add_line(None, pattern)
        {
            found.push(Diagnostic::new(
                Code::ACC064,
                file.within(locator.range(&item.span)),
                format!("This pattern is not used: {why}"),
            ));
        }
    }
    found
}

/// ACC062, for `check` only.
pub fn absent() -> Diagnostic {
    let message = "There is no config, so the defaults apply; `acc-lsp init` writes one";
    Diagnostic::new(Code::ACC062, Location::new(config::PATH, None), message)
}

pub fn multi_agent_off(file: ConfigFile) -> Diagnostic {
    let message = "Multi-agent mode is off, so claims do nothing; `acc-lsp init` turns it on";
    Diagnostic::new(Code::ACC105, file.setting(&["multi_agent", "enabled"]), message).fix(Fix::run(
        "Turn multi-agent mode on",
        "init",
        json!({}),
    ))
}

/// A config file, and the checkout that it is in if that is not the one being checked.
#[derive(Clone, Copy)]
pub struct ConfigFile<'a> {
    pub config: &'a Config,
    pub checkout: Option<&'a str>,
}

impl ConfigFile<'_> {
    pub fn at(&self, span: &std::ops::Range<usize>) -> Location {
        self.within(Range::of_bytes(&self.config.text, span))
    }

    fn within(&self, range: Range) -> Location {
        let checkout = self.checkout.map(str::to_owned);
        Location { checkout, ..Location::new(config::PATH, Some(range)) }
    }

    pub fn setting(&self, keys: &[&str]) -> Location {
        self.at(&self.config.root.locate(keys))
    }

    /// A fix that gives a `multi_agent` setting a new value.
    pub fn set(&self, key: &str, value: impl ToString) -> Fix {
        let (config, value) = (self.config, value.to_string());
        let (span, new) = yaml::set(&config.text, &config.root, &["multi_agent", key], &value);
        Fix::replace(format!("Set {key} to {value}"), self.at(&span), new)
    }
}

/// Applies `warn_only` and puts diagnostics in their one order.
pub fn finish(config: &Config, diagnostics: &mut [Diagnostic]) {
    let lowered = &config.settings.diagnostics.warn_only;
    for diagnostic in diagnostics.iter_mut().filter(|found| found.severity == Severity::Error) {
        if lowered.iter().any(|code| code.parse() == Ok(diagnostic.code)) {
            diagnostic.canonical_severity = Some(Severity::Error);
            diagnostic.severity = Severity::Warn;
        }
    }
    diagnostics
        .sort_by(|a, b| (&a.location, a.code, &a.message).cmp(&(&b.location, b.code, &b.message)));
}
