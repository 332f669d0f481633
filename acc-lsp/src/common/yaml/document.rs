//! A file that is taken whole or not at all, such as a plan or a handoff.

use std::fmt::Display;
use std::ops::Range;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value as Json;

use super::Node;
use crate::common::error::{Error, FailureKind, Result};

pub struct Document {
    /// What errors call it.
    name: String,
    text: String,
    pub root: Node,
}

impl Document {
    pub fn parse(name: &str, text: String) -> Result<Self> {
        let text = json_as_yaml(unfenced(text));
        let mut document = Self { name: name.to_owned(), text, root: Node::default() };
        document.root = crate::common::yaml::parse(&document.text)
            .map_err(|problem| document.error(&problem.span, problem.message))?;
        Ok(document)
    }

    /// One of its nodes as a type. An unknown key is an error too: it may be a slip for one that matters.
    pub fn read<T: DeserializeOwned + Default>(&self, node: &Node, schema: &Json) -> Result<T> {
        let (value, problems) = crate::common::yaml::read(node, schema);
        let Some(problem) = problems.first() else { return Ok(value) };
        let error = self.error(&problem.span, &problem.message);
        Err(match problem.message.ends_with("expected a single value") {
            true => {
                error.hint("Put quotes around a text that holds `: ` or starts with a bracket.")
            }
            false => error,
        })
    }

    pub fn error(&self, span: &Range<usize>, message: impl Display) -> Error {
        let line =
            1 + self.text.as_bytes()[..span.start].iter().filter(|byte| **byte == b'\n').count();
        Error::new(FailureKind::Config, format!("{}:{line}: {message}", self.name))
    }
}

/// Models like to wrap a whole file in a Markdown fence. What is inside keeps its line numbers.
fn unfenced(text: String) -> String {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let Some((_language, inside)) = fenced.and_then(|rest| rest.split_once('\n')) else {
        return text;
    };
    let above = text.chars().take_while(|c| *c != '`').filter(|c| *c == '\n').count();
    "\n".repeat(above + 1) + inside
}

/// JSON loses what the YAML parser would stumble at, and keeps its line numbers. Other text stays.
fn json_as_yaml(text: String) -> String {
    let body = text.trim_start_matches('\u{feff}');
    let mut json = body.to_owned();
    match json_strip_comments::strip(&mut json).is_ok()
        && serde_json::from_str::<IgnoredAny>(&json).is_ok()
    {
        true => {
            // A comment becomes as many spaces as it has bytes, its line breaks included.
            body.match_indices('\n').for_each(|(at, end)| json.replace_range(at..=at, end));
            without_surrogates(&json)
        }
        false => text,
    }
}

/// JSON may spell a character as two escapes, as Python does, and the YAML parser takes only one.
fn without_surrogates(text: &str) -> String {
    let (mut joined, mut rest) = (String::new(), text);
    while let Some(at) = rest.find('\\') {
        let pair = rest
            .get(at..at + 12)
            .and_then(|pair| serde_json::from_str::<char>(&format!("\"{pair}\"")).ok());
        // Any other escape is passed over whole, since it may be that of a backslash.
        joined += &rest[..if pair.is_some() { at } else { at + 2 }];
        joined.extend(pair);
        rest = &rest[at + if pair.is_some() { 12 } else { 2 }..];
    }
    joined + rest
}
