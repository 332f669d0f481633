//! ACC100, ACC101 and ACC103: a policy that cannot work, and workers that it keeps out.

use serde_json::json;

use super::workers;
use super::workers::TooDeep;
use crate::common::diagnostics::{Code, Diagnostic, Fix};
use crate::common::error::Result;
use crate::common::text;
use crate::config::Policy;
use crate::config::config_file::ConfigFile;
use crate::config::isolation::IsolationMode;
use crate::ledger::rules::records::{Filter, State};

pub fn isolation(file: ConfigFile, policy: &Policy, has_git: bool) -> Option<Diagnostic> {
    let why = IsolationMode::read(&policy.isolation_mode, has_git).err()?;
    let (mode, usable) = (policy.isolation_mode.to_lowercase(), IsolationMode::usable(has_git));
    let shown = text::shorten(&policy.isolation_mode, 40);
    let message = format!("Isolation mode `{shown}` {why}; use one of {}", usable.join(", "));
    let location = file.setting(&["multi_agent", "isolation_mode"]);
    let best = if has_git { text::nearest(&mode, usable.iter().copied())? } else { usable[0] };
    Some(Diagnostic::new(Code::ACC100, location, message).fix(file.set("isolation_mode", best)))
}

pub fn resources(file: ConfigFile, policy: &Policy) -> Option<Diagnostic> {
    let (limits, each) = (&policy.resource_limits, &policy.resource_limits.per_worker);
    let workers = u64::from(policy.max_concurrency);
    let short: Vec<(&str, u64, u64)> = [
        ("cpu_percent", limits.cpu_percent, each.cpu_percent),
        ("memory_mb", limits.memory_mb, each.memory_mb),
        ("token_budget", limits.token_budget, each.token_budget),
    ]
    .into_iter()
    .filter_map(|(key, limit, each)| Some((key, u64::from(limit?), u64::from(each))))
    .filter(|(_, limit, each)| workers * each > *limit)
    .collect();
    let fit = short.iter().map(|(_, limit, each)| limit / each).min()?;
    let needs =
        short.iter().map(|(key, limit, each)| format!("{key} {} of {limit}", workers * each));
    let needs = needs.collect::<Vec<_>>().join(", ");
    let message = format!("{workers} workers need {needs}; there is room for {fit}");
    let location = file.setting(&["multi_agent", "max_concurrency"]);
    let mut diagnostic = Diagnostic::new(Code::ACC101, location, message);
    for (key, ..) in short {
        let limit = file.setting(&["multi_agent", "resource_limits", key]);
        diagnostic = diagnostic.related(limit, "The limit for all workers together");
    }
    diagnostic.fixes.extend((fit > 0).then(|| file.set("max_concurrency", fit)));
    Some(diagnostic)
}

/// Returns the diagnostic that refuses one agent too many.
pub fn no_seat(file: ConfigFile, policy: &Policy, busy: &[String]) -> Diagnostic {
    let limit = policy.max_concurrency;
    let message =
        format!("max_concurrency is {limit}, and write claims are held by {}", text::list(busy));
    Diagnostic::new(Code::ACC101, file.setting(&["multi_agent", "max_concurrency"]), message)
        .fix(file.set("max_concurrency", limit.saturating_add(1)))
}

pub fn too_deep(file: ConfigFile, state: &State, refusal: &TooDeep) -> Result<Diagnostic> {
    let TooDeep { name, depth, .. } = refusal;
    let (parent, limit) = (workers::name_of(state, refusal.parent)?, state.policy.max_depth);
    let message = format!(
        "`{parent}` may not start `{name}`: that nests workers {depth} deep, and max_depth is {limit}"
    );
    Ok(Diagnostic::new(Code::ACC103, file.setting(&["multi_agent", "max_depth"]), message)
        .detail(json!({ "worker": name, "parent": parent, "depth": depth }))
        .fix(file.set("max_depth", depth))
        .fix(Fix::run("Dismiss", "dismiss", json!({ "name": name }))))
}

/// The refusals that the policy would still make.
pub fn nesting(file: ConfigFile, state: &State) -> Result<Vec<Diagnostic>> {
    let refusals = state.find::<TooDeep>(Filter::All)?;
    let standing = refusals.iter().filter(|refusal| refusal.depth > state.policy.max_depth);
    standing.map(|refusal| too_deep(file, state, refusal)).collect()
}
