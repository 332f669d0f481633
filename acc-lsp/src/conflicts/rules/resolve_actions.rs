//! The ways to resolve a diagnostic that is a conflict. They are offered to people in editors, and
//! are not among its fixes, which agents read too: to resolve is to overrule another worker.

use serde_json::{Value as Json, json};

use crate::common::diagnostics::{Code, Diagnostic, Fix};
use crate::config::Strategy;

/// The policy's strategy, then one entry that asks for any of them. Once it is decided, to undo that.
pub fn offers(diagnostic: &Diagnostic, policy: Strategy) -> Vec<Fix> {
    if !matches!(diagnostic.code, Code::ACC102 | Code::ACC106 | Code::ACC107) {
        return Vec::new();
    }
    let id = match &diagnostic.detail["id"] {
        Json::String(id) => id.clone(),
        number => number.to_string(),
    };
    if !diagnostic.detail["state"].is_null() {
        return vec![Fix::run("Undo the decision", "resolve", json!({ "id": id, "undo": true }))];
    }
    let offer = |title: &str, strategy: Strategy| {
        Fix::run(title, "resolve", json!({ "id": id, "strategy": strategy }))
    };
    let proposed = (policy != Strategy::AskUser).then(|| offer(policy.describe(), policy));
    proposed.into_iter().chain([offer("Resolve this conflict…", Strategy::AskUser)]).collect()
}
