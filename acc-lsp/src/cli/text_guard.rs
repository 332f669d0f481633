//! The commit guard and `doctor` as people read them.

use super::text::{Text, line};
use crate::common::text;
use crate::conflicts::commands::guard::GuardVerdict;
use crate::operations::doctor::{Examination, HealthStatus};
use crate::project::Project;

impl Text for GuardVerdict {
    fn text(&self, _: &Project) -> String {
        String::new()
    }

    fn refusal(&self) -> Option<(&str, Option<&str>)> {
        Some((self.message.as_deref()?, self.hint.as_deref()))
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Text for Examination {
    fn text(&self, _: &Project) -> String {
        let mut lines = String::new();
        for found in &self.checks {
            let status = match found.status {
                HealthStatus::Ok => "ok",
                HealthStatus::Note => "note",
                HealthStatus::Problem => "PROBLEM",
            };
            let (start, message) = (format!("{status:8} {:12}", found.name), &found.message);
            lines += &match (&found.fix, found.status) {
                (None, _) => line(&format!("{start} {message}")),
                (Some(fix), HealthStatus::Note) => line(&format!("{start} {message}. {fix}")),
                (Some(fix), _) => {
                    line(&format!("{start} {message}")) + &line(&format!("{:21} Fix: {fix}", ""))
                }
            };
        }
        format!("{lines}\n{}\n", text::count(self.problems, "problem"))
    }
}
