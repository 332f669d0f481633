//! The commit guard and `doctor` as people read them.

use super::text::{Text, line};
use crate::ops::Project;
use crate::ops::doctor::{Examination, Status};
use crate::ops::guard::Verdict;
use crate::rules::text;

impl Text for Verdict {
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
                Status::Ok => "ok",
                Status::Note => "note",
                Status::Problem => "PROBLEM",
            };
            let (start, message) = (format!("{status:8} {:12}", found.name), &found.message);
            lines += &match (&found.fix, found.status) {
                (None, _) => line(&format!("{start} {message}")),
                (Some(fix), Status::Note) => line(&format!("{start} {message}. {fix}")),
                (Some(fix), _) => {
                    line(&format!("{start} {message}")) + &line(&format!("{:21} Fix: {fix}", ""))
                }
            };
        }
        format!("{lines}\n{}\n", text::count(self.problems, "problem"))
    }
}
