//! YAML and JSON files that users write, read with the position of every value.

mod conform;
mod document;
mod edit;
mod parse;

use std::ops::Range;

pub use self::conform::{Problem, ProblemKind, read, schema_for};
pub use self::document::Document;
pub use self::edit::{quoted, set};
pub use self::parse::parse;

pub const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Bytes of the text that was parsed.
    pub span: Range<usize>,
    pub value: Value,
}

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    /// Its type is for the schema to say, so `"8"` and `8` are alike.
    Scalar(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_span: Range<usize>,
    pub node: Node,
}

impl Node {
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A single value stands for a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            Value::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case(key))
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| Some(&node.entry(key)?.node))
    }

    /// The setting at `keys` with its value, or as much of the way there as the file spells out.
    pub fn locate(&self, keys: &[&str]) -> Range<usize> {
        let (mut node, mut span) = (self, 0..0);
        for key in keys {
            let Some(entry) = node.entry(key) else { break };
            let with_value = matches!(entry.node.value, Value::Scalar(_));
            let end = if with_value { entry.node.span.end } else { entry.key_span.end };
            (node, span) = (&entry.node, entry.key_span.start..end.max(entry.key_span.end));
        }
        span
    }
}
