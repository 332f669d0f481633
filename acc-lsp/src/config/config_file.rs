//! ACC060 to ACC064, and ACC105: what the config file says, or fails to say.

use acc_analyzers::Language;
use ignore::gitignore::GitignoreBuilder;
use serde_json::json;

use super::{Code, ConfigFile, Diagnostic, Fix, Location, Locator};
use crate::rules::config::{self, MisspeltBase, Recorded};
use crate::rules::error::Result;
use crate::rules::records::State;
use crate::rules::yaml::{self, Node, Problem, ProblemKind, Value};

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

pub fn misspelt_base(file: ConfigFile, state: &State) -> Result<Option<Diagnostic>> {
    let is_written =
        |slip: &MisspeltBase| file.config.settings.multi_agent.base.as_ref() == Some(&slip.written);
    Ok(state.get(Recorded::ID)?.filter(is_written).map(|MisspeltBase { written, meant }| {
        let message = format!("There is no branch `{written}`; `{meant}` serves as the base");
        Diagnostic::new(Code::ACC060, file.setting(&["multi_agent", "base"]), message)
            .fix(file.set("base", yaml::quoted(&meant)))
    }))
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
