//! `diff` as people read it.

use anstyle::{AnsiColor, Style};

use super::text::{Text, bold, line, sections};
use crate::common::text::plain_with_tabs;
use crate::conflicts::commands::diff::{DiffView, Diffs};
use crate::project::Project;

impl Text for Diffs {
    fn text(&self, _: &Project) -> String {
        let describe = |diff: &DiffView| {
            let heading = bold(&format!("Changes of {} against the base", diff.title));
            let note = diff.note.as_deref().map(line).unwrap_or_default();
            format!("{heading}\n{note}{}", diff.patch.lines().map(coloured).collect::<String>())
        };
        sections(
            self.message.as_deref().map(line).into_iter().chain(self.diffs.iter().map(describe)),
        )
    }
}

fn coloured(line: &str) -> String {
    let style = match line.bytes().next() {
        Some(b'+') => AnsiColor::Green.on_default(),
        Some(b'-') => AnsiColor::Red.on_default(),
        Some(b'@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    };
    format!("{style}{}{style:#}\n", plain_with_tabs(line))
}
