//! A result as an agent should get it: of bounded size, and with advice that names parameters.

use std::collections::BTreeMap;

use rmcp::model::CallToolResult;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::tools::{TOOLS, Tool};
use crate::claims::rules::notices::NoticeKind;
use crate::common::error::Result;
use crate::common::text;

/// The size of a result as JSON, without its notices: about 4,000 tokens.
pub(super) const MAX_BYTES: usize = 16_000;
const MAX_NOTICES: usize = 30;
/// When lists are cut to N items, texts are cut to N times this many characters.
const CHARS_PER_ITEM: usize = 400;

/// How large the result may be. A call that states its own size gets that much more.
pub(super) fn room(params: &Json) -> usize {
    let asked = params["max_bytes"].as_u64().unwrap_or(0).min(1 << 20) as usize;
    MAX_BYTES.max(asked + MAX_BYTES / 4)
}

pub(super) fn render(tool: &Tool, outcome: Result<Json>, room: usize) -> CallToolResult {
    let is_no = outcome.as_ref().map_or(true, |result| result["status"] == "refused");
    let mut result = outcome.unwrap_or_else(|error| json!({ "error": error }));
    for at in ["/hint", "/error/hint"] {
        if let Some(Json::String(hint)) = result.pointer_mut(at) {
            *hint = in_tool_terms(tool, hint);
        }
    }
    let result = bounded(result, room);
    if is_no {
        CallToolResult::structured_error(result)
    } else {
        CallToolResult::structured(result)
    }
}

/// Hints are written for the command line: `--wait SECS` becomes `wait: SECS`.
fn in_tool_terms(tool: &Tool, hint: &str) -> String {
    let mut hint = hint.to_owned();
    for Tool { name, .. } in TOOLS.iter() {
        hint = hint.replace(&format!("`acc-lsp {name}`"), &format!("`{name}`"));
    }
    for (name, schema) in &tool.parameters {
        let flag = format!("--{}", name.replace('_', "-"));
        hint = match schema["type"] == "boolean" {
            true => hint.replace(&flag, &format!("{name}: true")),
            false => hint.replace(&format!("{flag} "), &format!("{name}: ")),
        };
    }
    hint
}

/// How many items or characters were left out, by the field that had them.
type Omitted = BTreeMap<String, usize>;

/// Cuts every list to the same, greatest length at which the result fits.
fn bounded(mut result: Json, room: usize) -> Json {
    let notices = result.as_object_mut().and_then(|fields| fields.remove("notices"));
    let fits = |value: &Json| value.to_string().len() <= room;
    let mut omitted = Omitted::new();
    if !fits(&result) {
        let lengths: Vec<usize> = (1..=room / 16).collect();
        let longest =
            lengths.partition_point(|length| fits(&cut(&result, *length, "", &mut Omitted::new())));
        result = cut(&result, longest.max(1), "", &mut omitted);
    }
    if let Some(Json::Array(mut notices)) = notices {
        if notices.len() > MAX_NOTICES {
            let is_urgent =
                |it: &Json| NoticeKind::deserialize(&it["kind"]).is_ok_and(NoticeKind::is_urgent);
            notices.sort_by_key(|notice| !is_urgent(notice));
            omitted.insert("notices".into(), notices.drain(MAX_NOTICES..).count());
        }
        result["notices"] = Json::Array(notices);
    }
    if !omitted.is_empty() {
        result["omitted"] = json!(omitted);
        result["omitted_hint"] = json!(
            "That many were left out. Ask for less, or run the same `acc-lsp` command with --json."
        );
    }
    result
}

fn cut(value: &Json, length: usize, field: &str, omitted: &mut Omitted) -> Json {
    let mut count = |all: usize, kept: usize| {
        if all > kept {
            *omitted.entry(field.to_owned()).or_default() += all - kept;
        }
    };
    match value {
        Json::Array(items) => {
            count(items.len(), length);
            items.iter().take(length).map(|item| cut(item, length, field, omitted)).collect()
        }
        Json::String(whole) => {
            count(whole.chars().count(), length * CHARS_PER_ITEM);
            text::shorten(whole, length * CHARS_PER_ITEM).into()
        }
        Json::Object(fields) => {
            let inner = |(name, value): (&String, &Json)| {
                let field = if field.is_empty() { name.clone() } else { format!("{field}.{name}") };
                (name.clone(), cut(value, length, &field, omitted))
            };
            Json::Object(fields.iter().map(inner).collect())
        }
        other => other.clone(),
    }
}
