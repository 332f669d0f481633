//! What a worker reports when it hands work back, and how that compares with what it really did.

use serde::{Deserialize, Serialize};

use crate::claims::rules::checkouts::CheckoutId;
use crate::common::error::Result;
use crate::common::time::Time;
use crate::common::yaml::{Document, Entry, Node, Value};
use crate::common::{scope, text};
use crate::ledger::rules::records::{Filter, Record, State};

/// What a brief shows of the format.
pub const TEMPLATE: &str = "\
status: done  # or partial, failed, blocked
scope:
  - each path that you worked on or examined
changes:
  - each file that you changed
tests:
  - what you ran, and the result
discoveries:
  - a lasting fact that the next worker here should know
risks:
  - what may still be wrong
validation:
  - how you know that it works
";

const KEYS: [&str; 12] = [
    "task",
    "status",
    "summary",
    "scope",
    "changes",
    "tests",
    "discoveries",
    "risks",
    "validation",
    "model",
    "effort",
    "tokens",
];

const KINDS_OF_CHANGE: [&str; 6] =
    ["added", "created", "modified", "changed", "deleted", "removed"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HandoffStatus {
    #[default]
    Done,
    Partial,
    Failed,
    Blocked,
}

/// As the worker wrote it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Account {
    pub task: Option<String>,
    pub status: HandoffStatus,
    pub summary: Option<String>,
    pub scope: Vec<String>,
    pub changes: Vec<HandoffItem>,
    pub tests: Vec<String>,
    pub discoveries: Vec<HandoffItem>,
    pub risks: Vec<String>,
    pub validation: Vec<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub tokens: Option<u64>,
}

/// An entry that may be about a path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HandoffItem {
    pub path: Option<String>,
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Handoff {
    pub number: u64,
    pub worker: String,
    #[serde(default)]
    pub checkout: Option<CheckoutId>,
    pub phase: Option<String>,
    pub at: Time,
    #[serde(flatten)]
    pub account: Account,
    /// Whether the worker left none, and this was made from its diff.
    pub derived: bool,
    /// The files that it really changed.
    pub changed: Vec<String>,
    /// Changed, and not in `changes`.
    pub unreported: Vec<String>,
    /// In `changes`, and not changed.
    pub unchanged: Vec<String>,
    /// Exported signatures that it changed although its task promised to keep them.
    pub broken_promises: Vec<String>,
    /// The task's `token_budget`, if `tokens` is above it.
    #[serde(default)]
    pub exceeded_budget: Option<u32>,
}

impl Record for Handoff {
    const KIND: &'static str = "handoff";

    fn id(&self) -> String {
        self.number.to_string()
    }

    fn place(&self) -> Option<&str> {
        self.account.task.as_deref()
    }
}

/// Oldest first.
pub fn all(state: &State) -> Result<Vec<Handoff>> {
    let mut all: Vec<Handoff> = state.find(Filter::All)?;
    all.sort_by_key(|handoff| handoff.number);
    Ok(all)
}

impl Handoff {
    /// `reported` are the paths of `changes`; a directory stands for the files in it.
    pub fn compare(&mut self, reported: &[String], changed: Vec<String>) {
        let is_reported = |file: &&String| reported.iter().any(|path| scope::contains(path, file));
        let is_changed = |path: &&String| changed.iter().any(|file| scope::contains(path, file));
        self.unreported = changed.iter().filter(|file| !is_reported(file)).cloned().collect();
        self.unchanged = reported.iter().filter(|path| !is_changed(path)).cloned().collect();
        self.changed = changed;
    }

    /// Where the account and the facts part ways, a sentence each.
    pub fn differences(&self) -> Vec<String> {
        let lists = [
            ("Changed, and not in `changes`", &self.unreported),
            ("In `changes`, and not changed", &self.unchanged),
            ("Changed despite `interface: stable`", &self.broken_promises),
        ];
        let said = lists.into_iter().filter(|(_, list)| !list.is_empty());
        let spent = self.account.tokens.zip(self.exceeded_budget);
        said.map(|(what, list)| format!("{what}: {}", text::list(list)))
            .chain(
                spent.map(|(used, budget)| format!("Used {used} tokens of a budget of {budget}")),
            )
            .collect()
    }

    pub fn headline(&self) -> String {
        let Account { task, status, summary, .. } = &self.account;
        let task = task.as_ref().map_or("no task".to_owned(), |task| format!("`{task}`"));
        let summary = summary
            .as_ref()
            .map(|summary| format!(": {}", text::shorten(summary, 160)))
            .unwrap_or_default();
        let (status, files) =
            (format!("{status:?}").to_lowercase(), text::count(self.changed.len(), "file"));
        let derived = if self.derived { ", derived from its diff" } else { "" };
        text::plain(&format!(
            "{task} by `{}`, {status}, {files} changed{derived}{summary}",
            self.worker
        ))
    }

    /// All of it, as a Markdown list.
    pub fn whole(&self) -> String {
        let account = &self.account;
        let item = |item: &HandoffItem| {
            [item.path.as_deref(), Some(&item.text)]
                .into_iter()
                .flatten()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join(": ")
        };
        let lists = [
            ("Scope", account.scope.clone()),
            ("Change", account.changes.iter().map(item).collect()),
            ("Test", account.tests.clone()),
            ("Validation", account.validation.clone()),
            ("Discovery", account.discoveries.iter().map(item).collect()),
            ("Risk", account.risks.clone()),
            ("Difference", self.differences()),
        ];
        let lines = lists.iter().flat_map(|(label, list)| {
            list.iter().map(move |entry| format!("  - {label}: {}\n", text::plain(entry)))
        });
        format!("- {}\n{}", self.headline(), lines.collect::<String>())
    }
}

/// Models write these fields in many shapes, so any entry may be a text, a list or a map.
pub fn read(document: &Document) -> Result<Account> {
    let root = &document.root;
    if let Some(entry) =
        root.entries().iter().find(|entry| !KEYS.contains(&&*entry.key.to_lowercase()))
    {
        let (key, nearest) =
            (text::shorten(&entry.key, 80), text::nearest(&entry.key, KEYS).unwrap_or_default());
        return Err(document.error(
            &entry.key_span,
            format!("Unknown key `{key}`; the nearest known key is `{nearest}`"),
        ));
    }
    let one = |key: &str| root.get(&[key]).map(flat).filter(|text| !text.is_empty());
    let nodes = |key: &str| {
        root.get(&[key]).into_iter().flat_map(Node::items).filter(|node| !is_nothing(&flat(node)))
    };
    let texts = |key: &str| nodes(key).map(flat).collect();
    let invalid = |key: &str, why: &str| {
        document.error(&root.get(&[key]).unwrap_or(root).span, format!("`{key}` must be {why}"))
    };
    let status = match one("status").unwrap_or_default().to_lowercase().as_str() {
        "done" | "complete" | "completed" | "success" => HandoffStatus::Done,
        "partial" => HandoffStatus::Partial,
        "failed" | "failure" => HandoffStatus::Failed,
        "blocked" => HandoffStatus::Blocked,
        _ => return Err(invalid("status", "one of done, partial, failed, blocked")),
    };
    let tokens = one("tokens").map(|count| count.replace(['_', ','], "").parse()).transpose();
    Ok(Account {
        task: one("task"),
        status,
        summary: one("summary"),
        scope: texts("scope"),
        changes: nodes("changes").flat_map(changes).collect(),
        tests: texts("tests"),
        discoveries: nodes("discoveries").map(about).collect(),
        risks: texts("risks"),
        validation: texts("validation"),
        model: one("model"),
        effort: one("effort"),
        tokens: tokens.map_err(|_| invalid("tokens", "a whole number"))?,
    })
}

fn is_nothing(text: &str) -> bool {
    ["", "none", "n/a"].contains(&&*text.trim_end_matches('.').to_lowercase())
}

fn flat(node: &Node) -> String {
    match &node.value {
        Value::Null => String::new(),
        Value::Scalar(text) => text.trim().to_owned(),
        Value::List(items) => items.iter().map(flat).collect::<Vec<_>>().join("; "),
        Value::Map(entries) => entries
            .iter()
            .map(|entry| format!("{}: {}", entry.key, flat(&entry.node)))
            .collect::<Vec<_>>()
            .join(", "),
    }
}

/// A map with a `path` or `file`, or else any text.
fn about(node: &Node) -> HandoffItem {
    let Some(place) = node.entry("path").or_else(|| node.entry("file")) else {
        return HandoffItem { path: None, text: flat(node) };
    };
    let rest =
        node.entries().iter().filter(|entry| entry.key != place.key).map(|entry| flat(&entry.node));
    HandoffItem { path: Some(flat(&place.node)), text: rest.collect::<Vec<_>>().join("; ") }
}

/// Also accepts `PATH: what`, `added: [PATH]`, and a text that starts with its path.
fn changes(node: &Node) -> Vec<HandoffItem> {
    let item = about(node);
    if item.path.is_some() {
        return vec![item];
    }
    if !node.entries().is_empty() {
        let of_entry = |entry: &Entry| match KINDS_OF_CHANGE.contains(&&*entry.key.to_lowercase()) {
            true => entry.node.items().iter().flat_map(changes).collect(),
            false => vec![HandoffItem { path: Some(entry.key.clone()), text: flat(&entry.node) }],
        };
        return node.entries().iter().flat_map(of_entry).collect();
    }
    let end = [": ", " - ", " ("]
        .iter()
        .filter_map(|mark| item.text.find(mark))
        .min()
        .unwrap_or(item.text.len());
    let (path, rest) = item.text.split_at(end);
    vec![HandoffItem {
        path: Some(path.trim_matches('`').to_owned()),
        text: rest.trim_start_matches([':', '-', ' ']).to_owned(),
    }]
}
