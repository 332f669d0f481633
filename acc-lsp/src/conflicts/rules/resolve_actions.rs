//! The ways to resolve a diagnostic that is a conflict. They are offered to people in editors, and
//! are not among its fixes, which agents read too: to resolve is to overrule another worker.

use serde_json::json;

use crate::common::diagnostics::{Diagnostic, DiagnosticSubject, Fix};
use crate::config::Strategy;

/// Returns the policy's strategy and an entry that asks for any, or else the undoing of a decision.
pub fn offers(diagnostic: &Diagnostic, policy: Strategy) -> Vec<Fix> {
    let Some(DiagnosticSubject::Conflict { id, is_decided }) = &diagnostic.subject else {
        return Vec::new();
    };
    if *is_decided {
        return vec![Fix::run("Undo the decision", "resolve", json!({ "id": id, "undo": true }))];
    }
    let offer = |title: &str, strategy: Strategy| {
        Fix::run(title, "resolve", json!({ "id": id, "strategy": strategy }))
    };
    let proposed = (policy != Strategy::AskUser).then(|| offer(policy.describe(), policy));
    proposed.into_iter().chain([offer("Resolve this conflict…", Strategy::AskUser)]).collect()
}
