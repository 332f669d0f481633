//! ACC060, ACC061 and ACC105: what the config file says, or fails to say.

use serde_json::json;

use super::{Code, ConfigFile, Diagnostic, Fix, Locator};
use crate::rules::yaml::ProblemKind;

pub fn problems(file: ConfigFile) -> Vec<Diagnostic> {
    let locator = Locator::new(&file.config.text);
    let diagnose = |problem: &crate::rules::yaml::Problem| {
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
    file.config.problems.iter().map(diagnose).collect()
}

pub fn multi_agent_off(file: ConfigFile) -> Diagnostic {
    let message = "Multi-agent mode is off, so claims do nothing; `acc-lsp init` turns it on";
    Diagnostic::new(Code::ACC105, file.setting(&["multi_agent", "enabled"]), message).fix(Fix::run(
        "Turn multi-agent mode on",
        "init",
        json!({}),
    ))
}
