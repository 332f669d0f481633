//! Sets one value in a file and leaves every other byte as it was.

use std::ops::Range;

use super::{Node, Value};

/// `text` as a YAML value, in quotes unless it is plainly safe without.
pub fn quoted(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_lowercase())
        && text != "null"
        && text.chars().all(|c| c.is_alphanumeric() || "/-_.".contains(c));
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

/// The replacement that gives the setting at `keys` the YAML text `value`.
pub fn set(text: &str, root: &Node, keys: &[&str], value: &str) -> (Range<usize>, String) {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (mut node, mut keys) = (root, keys);
    let mut key_span = None;
    let mut in_flow = false;
    loop {
        in_flow |= !matches!(node.value, Value::Null) && text[node.span.start..].starts_with('{');
        let Some(entry) = keys.first().and_then(|key| node.entry(key)) else { break };
        (node, keys, key_span) = (&entry.node, &keys[1..], Some(entry.key_span.clone()));
    }
    let flow =
        || keys.iter().rfold(value.to_owned(), |inner, key| format!("{{\"{key}\": {inner}}}"));
    let block = |indent: usize| {
        let line = |(level, key)| format!("{newline}{}{key}:", " ".repeat(indent + 2 * level));
        format!("{} {value}", keys.iter().enumerate().map(line).collect::<String>())
    };
    let column = |at: usize| {
        let line = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
        line.trim_start_matches('\u{feff}').len()
    };
    let line_end = |at: usize| text[at..].find(['\r', '\n']).map_or(text.len(), |end| at + end);
    let insert = |at: usize, new: String| (at..at, new);

    match (&node.value, key_span) {
        (Value::Map(entries), _)
            if !keys.is_empty() && text[node.span.start..].starts_with('{') =>
        {
            let (pair, comma) = (flow(), if entries.is_empty() { "" } else { ", " });
            insert(node.span.start + 1, format!("{}{comma}", &pair[1..pair.len() - 1]))
        }
        (Value::Map(entries), Some(key)) if !keys.is_empty() => {
            let indent = entries.first().map_or(2, |first| column(first.key_span.start));
            // After the section's last line of its own, where that is easy to tell.
            let simple = entries.iter().take_while(|entry| {
                matches!(entry.node.value, Value::Scalar(_))
                    && !text[entry.node.span.clone()].contains('\n')
            });
            insert(
                line_end(simple.last().map_or(key.end, |entry| entry.node.span.end)),
                block(indent),
            )
        }
        (Value::Null, Some(key)) => {
            let after_colon = text[key.end..].find(':').map_or(key.end, |at| key.end + at + 1);
            let written = text[after_colon..line_end(after_colon)].split(['#', ',', '}']).next();
            let null = after_colon..after_colon + written.unwrap_or_default().trim_end().len();
            if keys.is_empty() || in_flow {
                (null, format!(" {}", flow()))
            } else {
                let comment = &text[null.end..line_end(null.end)];
                (
                    null.start..line_end(null.end),
                    format!("{comment}{}", block(column(key.start) + 2)),
                )
            }
        }
        (_, Some(_)) => (node.span.clone(), flow()),
        (_, None) => {
            let indent = node.entries().first().map_or(0, |first| column(first.key_span.start));
            let lines = block(indent);
            let ends_line = text.trim_start_matches('\u{feff}').is_empty() || text.ends_with('\n');
            let skip = if ends_line { newline.len() } else { 0 };
            insert(text.len(), format!("{}{newline}", &lines[skip..]))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::yaml::parse;

    #[test]
    fn a_value_is_set_in_every_shape_of_file() {
        for (before, after) in [
            ("", "a:\n  b: 1\n"),
            ("# note", "# note\na:\n  b: 1\n"),
            ("x: é\r\n", "x: é\r\na:\r\n  b: 1\r\n"),
            ("a: # why\nx: 2\n", "a: # why\n  b: 1\nx: 2\n"),
            ("a: ~\n", "a:\n  b: 1\n"),
            ("a:\n    c: 2 # why\nx: 2\n", "a:\n    c: 2 # why\n    b: 1\nx: 2\n"),
            ("a:\n  c:\n    - 2\n", "a:\n  b: 1\n  c:\n    - 2\n"),
            ("\u{feff}A:\n  b: 'no' # why\n", "\u{feff}A:\n  b: 1 # why\n"),
            ("a:\n  b: # why\n", "a:\n  b: 1 # why\n"),
            ("a: {c: 2}\n", "a: {\"b\": 1, c: 2}\n"),
            ("{}", "{\"a\": {\"b\": 1}}"),
        ] {
            let (range, new) = set(before, &parse(before).unwrap(), &["a", "b"], "1");
            let mut text = before.to_owned();
            text.replace_range(range, &new);
            assert_eq!(text, after);
        }
    }
}
