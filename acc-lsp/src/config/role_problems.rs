//! What can be wrong with roles that the schema cannot tell.

use super::Policy;
use super::roles::Pattern;
use crate::common::text;
use crate::common::yaml::{Node, Problem, ProblemKind, Value};

pub(super) fn problems(root: &Node, policy: &Policy) -> Vec<Problem> {
    let mut found = Vec::new();
    let mut check = |keys: &[&str], fault: &dyn Fn(&str) -> Option<String>| {
        for item in root.get(keys).map_or(&[][..], Node::items) {
            if let Value::Scalar(written) = &item.value
                && let Some(why) = fault(written)
            {
                let (key, span) = (keys.join("."), item.span.clone());
                let message = format!("`{}` {why}", text::shorten(written, 80));
                found.push(Problem { kind: ProblemKind::Invalid, key, span, message });
            }
        }
    };
    let phases = policy.phases();
    let no_pattern = |written: &str| Pattern::parse(written).err();
    let no_phase = |written: &str| {
        let is_known = phases.iter().any(|phase| phase.eq_ignore_ascii_case(written));
        (!is_known).then(|| format!("is not among multi_agent.phases: {}", text::list(&phases)))
    };
    check(&["multi_agent", "coordinator_files"], &no_pattern);
    for role in policy.roles.keys() {
        check(&["multi_agent", "roles", role, "paths"], &no_pattern);
        check(&["multi_agent", "roles", role, "exclude"], &no_pattern);
        check(&["multi_agent", "roles", role, "phases"], &no_phase);
    }
    found
}
