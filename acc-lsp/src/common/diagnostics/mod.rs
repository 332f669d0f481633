//! Diagnostics, computed once for every front end.

mod codes;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use self::codes::Code;

/// A generated file can offend in thousands of places; the first of them make the point.
pub const MAX_PLACES: usize = 100;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    #[serde(alias = "warning")]
    #[value(alias = "warning")]
    Warn,
    Info,
}

/// Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub line: u32,
    /// Absent for the end of the line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

impl Range {
    /// Whole lines, counted from 0. An empty range, where lines were removed, takes the line above.
    pub fn of_lines(lines: &std::ops::Range<u32>) -> Self {
        let first = if lines.is_empty() { lines.start.max(1) } else { lines.start + 1 };
        let end = Position { line: lines.end.max(first), column: None };
        Self { start: Position { line: first, column: Some(1) }, end }
    }

    pub fn of_bytes(text: &str, span: &std::ops::Range<usize>) -> Self {
        Locator::new(text).range(span)
    }
}

/// Turns byte offsets in one text into positions. A BOM takes no column.
pub struct Locator<'a> {
    body: &'a str,
    bom: usize,
    /// Where each line after the first starts.
    starts: Vec<u32>,
    /// The bytes that continue a character. `line-index` goes through all of a line's for each position.
    tails: Vec<u32>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        let body = text.strip_prefix('\u{feff}').unwrap_or(text);
        let starts = body.match_indices('\n').map(|(at, _)| at as u32 + 1).collect();
        let tails = (0..body.len() as u32).filter(|at| !body.is_char_boundary(*at as usize));
        Self { body, bom: text.len() - body.len(), starts, tails: tails.collect() }
    }

    pub fn range(&self, span: &std::ops::Range<usize>) -> Range {
        let characters = |end: u32| end - self.tails.partition_point(|tail| *tail < end) as u32;
        let position = |at: usize| {
            let at = self.body.floor_char_boundary(at.saturating_sub(self.bom)) as u32;
            let line = self.starts.partition_point(|start| *start <= at);
            let start = self.starts[..line].last().copied().unwrap_or(0);
            Position { line: line as u32 + 1, column: Some(1 + characters(at) - characters(start)) }
        };
        Range { start: position(span.start), end: position(span.end.max(span.start)) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    /// The root that `path` is under, if it is not this checkout's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkout: Option<String>,
}

impl Location {
    pub fn new(path: impl Into<String>, range: Option<Range>) -> Self {
        Self { path: path.into(), range, checkout: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Related {
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fix {
    pub title: String,
    #[serde(flatten)]
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Action {
    Replace { replace: Location, with: String },
    Run { operation: &'static str, params: Json },
}

impl Fix {
    pub fn run(title: impl Into<String>, operation: &'static str, params: Json) -> Self {
        Self { title: title.into(), action: Action::Run { operation, params } }
    }

    pub fn replace(title: impl Into<String>, replace: Location, with: impl Into<String>) -> Self {
        Self { title: title.into(), action: Action::Replace { replace, with: with.into() } }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    /// What the severity would be without `diagnostics.warn_only`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canonical_severity: Option<Severity>,
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
    #[serde(skip_serializing_if = "Json::is_null")]
    pub detail: Json,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Related>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Fix>,
    #[serde(skip)]
    pub subject: Option<DiagnosticSubject>,
}

/// What a diagnostic is about, for code that acts on it. Its `detail` is only for readers.
#[derive(Clone, Debug, PartialEq)]
pub enum DiagnosticSubject {
    Conflict { id: String, is_decided: bool },
    ForbiddenDependency { from: String, to: String },
}

impl Diagnostic {
    pub fn new(code: Code, location: Location, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: code.severity(),
            canonical_severity: None,
            location,
            message: message.into(),
            detail: Json::Null,
            related: Vec::new(),
            fixes: Vec::new(),
            subject: None,
        }
    }

    pub fn detail(self, detail: Json) -> Self {
        Self { detail, ..self }
    }

    pub fn related(mut self, location: Location, message: impl Into<String>) -> Self {
        self.related.push(Related { location, message: message.into() });
        self
    }

    pub fn fix(mut self, fix: Fix) -> Self {
        self.fixes.push(fix);
        self
    }
}
