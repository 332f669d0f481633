//! A file that is taken whole or not at all, such as a plan or a handoff.

use std::fmt::Display;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::Node;
use crate::rules::error::{Error, Kind, Result};

pub struct Document {
    /// What errors call it.
    name: String,
    text: String,
    pub root: Node,
}

impl Document {
    pub fn parse(name: &str, text: String) -> Result<Self> {
        let mut document = Self { name: name.to_owned(), text, root: Node::default() };
        document.root = super::parse(&document.text)
            .map_err(|problem| document.error(&problem.span, problem.message))?;
        Ok(document)
    }

    /// One of its nodes as a type. An unknown key is an error too: it may be a slip for one that matters.
    pub fn read<T: DeserializeOwned + Default>(&self, node: &Node, schema: &Json) -> Result<T> {
        let (value, problems) = super::read(node, schema);
        problems
            .first()
            .map_or(Ok(value), |problem| Err(self.error(&problem.span, &problem.message)))
    }

    pub fn error(&self, span: &Range<usize>, message: impl Display) -> Error {
        let line =
            1 + self.text.as_bytes()[..span.start].iter().filter(|byte| **byte == b'\n').count();
        Error::new(Kind::Config, format!("{}:{line}: {message}", self.name))
    }
}
