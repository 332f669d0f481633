//! `forbidden_deps`: ACC024's rules, and ACC025, ACC065 and ACC080 on the rules themselves.

use serde_json::json;

use super::Subject;
use crate::common::diagnostics::{Code, Diagnostic, DiagnosticSubject, Location};
use crate::common::scope;
use crate::common::scope::ROOT;
use crate::common::yaml::{Node, Value};
use crate::config::config_file::ConfigFile;

pub struct Rule {
    from: String,
    pub to: String,
    location: Location,
    /// Each side as written, with its location and whether it stays inside the root.
    sides: [(String, Location, bool); 2],
}

impl Rule {
    pub fn forbids(&self, from: &str, to: &str) -> bool {
        // Where one side holds the other, a file belongs to the inner one.
        let is_in = |side: &str, other: &str, path| {
            scope::contains(side, path)
                && (side == other || !scope::contains(side, other) || !scope::contains(other, path))
        };
        self.sides.iter().all(|(.., inside)| *inside)
            && is_in(&self.from, &self.to, from)
            && is_in(&self.to, &self.from, to)
    }

    fn subject(&self) -> DiagnosticSubject {
        DiagnosticSubject::ForbiddenDependency { from: self.from.clone(), to: self.to.clone() }
    }

    pub fn violation(&self, location: Location, target: &str) -> Diagnostic {
        let mut message = format!("`{}` must not depend on `{}`", self.from, self.to);
        if target != self.to {
            message += &format!(", and this leads to `{target}`");
        }
        Diagnostic {
            subject: Some(self.subject()),
            ..Diagnostic::new(Code::ACC024, location, message)
        }
        .detail(json!({ "from": self.from, "to": self.to, "target": target }))
        .related(self.location.clone(), "The rule")
    }
}

pub fn rules(file: ConfigFile) -> Vec<Rule> {
    let listed = file.config.root.get(&["forbidden_deps"]).map_or(&[][..], |list| list.items());
    let rule = |item: &Node| {
        let side = |key| {
            let node = item.get(&[key])?;
            let Value::Scalar(written) = &node.value else { return None };
            let path = scope::join(ROOT, written.replace('\\', "/").trim().trim_end_matches("/**"));
            Some((
                path.clone().unwrap_or_default(),
                (written.clone(), file.at(&node.span), path.is_some()),
            ))
        };
        let ((from, from_side), (to, to_side)) = (side("from")?, side("to")?);
        Some(Rule { from, to, location: from_side.1.clone(), sides: [from_side, to_side] })
    };
    listed.iter().filter_map(rule).collect()
}

pub fn settings(subject: &Subject, rules: &[Rule]) -> Vec<Diagnostic> {
    let sides = rules.iter().flat_map(|rule| [&rule.from, &rule.to].into_iter().zip(&rule.sides));
    let check = |(path, (written, location, inside)): (&String, &(String, Location, bool))| {
        let (code, why) = match inside {
            false => (Code::ACC080, "is outside the project"),
            true if subject.graph.is_dir(path) || subject.graph.index.contains(path) => {
                return None;
            }
            true if subject.disk.is_left_out(path) => return None,
            true => (Code::ACC065, "does not exist"),
        };
        Some(Diagnostic::new(
            code,
            location.clone(),
            format!("`forbidden_deps` names `{written}`, which {why}"),
        ))
    };
    sides.filter_map(check).collect()
}

/// ACC025. A rule that is obeyed is no problem, so this is reported only on request.
pub fn unused(file: ConfigFile, found: &[Diagnostic]) -> Vec<Diagnostic> {
    let is_broken = |rule: &Rule| {
        let subject = Some(rule.subject());
        found.iter().any(|found| found.subject == subject)
    };
    let report = |rule: Rule| {
        Diagnostic::new(
            Code::ACC025,
            rule.location,
            format!("No dependency of `{}` on `{}` matches this rule", rule.from, rule.to),
        )
    };
    rules(file).into_iter().filter(|rule| !is_broken(rule)).map(report).collect()
}
