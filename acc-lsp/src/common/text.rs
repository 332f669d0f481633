//! Limits on the text that users hand in, and wording that messages share.

use super::error::{Error, Result};

const MAX_NAME_CHARS: usize = 100;
pub const MAX_NOTE_CHARS: usize = 2000;

/// Trims a worker's name, a role or a task id, and refuses one that is empty or too long.
pub fn name(what: &str, given: &str) -> Result<String> {
    match within(what, given.trim(), MAX_NAME_CHARS)? {
        "" => Err(Error::usage(format!("The {what} is empty"))),
        name => Ok(name.to_owned()),
    }
}

/// Letter case does not tell workers, tasks or roles apart, in any script.
pub fn same_name(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

pub fn within<'a>(what: &str, text: &'a str, limit: usize) -> Result<&'a str> {
    match text.chars().nth(limit) {
        Some(_) => Err(Error::usage(format!("The {what} is longer than {limit} characters"))),
        None => Ok(text),
    }
}

/// One line that no terminal or editor can take for a command: control characters and
/// direction overrides become spaces.
pub fn plain(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if c.is_control() || reorders(c) { ' ' } else { c }).collect()
}

/// Returns a line of code or of a program's output as [`plain`] does, but with its tabs.
pub fn plain_with_tabs(line: &str) -> String {
    line.split('\t').map(plain).collect::<Vec<_>>().join("\t")
}

/// At least `least` backticks, and more than any run of them in `text`, which so cannot close them.
pub fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Escapes a quoted label of a Mermaid diagram: all but plain characters become entities.
pub fn mermaid(text: &str) -> String {
    let escape = |c: char| {
        if c.is_alphanumeric() || " /._-".contains(c) {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    plain(text).chars().map(escape).collect()
}

pub fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// "1 file", "2 files".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The first few items in backticks, then how many are left.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(5).map(|item| format!("`{}`", item.as_ref())).collect();
    match items.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// The candidate that `word` is most like.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &&str| (strsim::jaro_winkler(&word, candidate) * 1000.0) as u32;
    candidates.into_iter().max_by_key(likeness)
}
