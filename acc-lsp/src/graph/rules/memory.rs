//! `.acc-memory.md`: notes that workers leave for each other. They never yield edges or owners.

use crate::common::scope;
use crate::common::text::plain;
use crate::common::time::Time;
use crate::config::TimestampFormat;

pub const FILE_NAME: &str = ".acc-memory.md";

#[derive(Clone, Debug, PartialEq)]
pub struct Memory {
    pub path: String,
    pub bytes: u64,
    pub is_blank: bool,
    pub is_tracked: bool,
    /// The root of the main checkout, which holds all memory, if that is not this one.
    pub checkout: Option<String>,
}

impl Memory {
    pub fn dir(&self) -> &str {
        scope::parent(&self.path).unwrap_or(scope::ROOT)
    }
}

/// An entry to append to a memory file.
pub fn entry(at: Time, format: TimestampFormat, text: &str) -> String {
    let at = at.to_string();
    let heading = if format == TimestampFormat::Date { &at[..10] } else { &at };
    // A line of the text must not pass for the heading of another entry.
    let line = |line: &str| {
        format!(
            "{}{}\n",
            if line.trim_start().starts_with('#') { "\\" } else { "" },
            plain(line.trim_start())
        )
    };
    format!("## {heading}\n\n{}", text.lines().map(line).collect::<String>())
}
