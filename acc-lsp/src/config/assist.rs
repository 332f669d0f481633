//! What the schema says about a position in the config. The setting is found by indentation, since a
//! file that is being typed does not parse.

use acc_analyzers::Language;
use serde_json::Value as Json;

use super::SCHEMA;

pub struct Suggestion {
    pub text: String,
    pub is_key: bool,
    pub description: Option<&'static str>,
}

/// The keys or values that fit after `before`, the text up to the cursor.
pub fn suggestions(before: &str) -> Vec<Suggestion> {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let keys = keys(before);
    let Some(schema) = schema_of(&keys).filter(|_| !line.contains('#')) else {
        return Vec::new();
    };
    if line.contains(':') {
        let listed = [&schema["enum"], &schema["examples"]]
            .into_iter()
            .filter_map(Json::as_array)
            .flatten()
            .filter_map(Json::as_str);
        let switches = ["true", "false"].into_iter().filter(|_| schema["type"] == "boolean");
        return listed
            .chain(switches)
            .map(|value| Suggestion { text: value.to_owned(), is_key: false, description: None })
            .collect();
    }
    if keys == ["language_analyzers"] {
        let offer = |language: Language| Suggestion {
            text: language.name().to_owned(),
            is_key: true,
            description: None,
        };
        return Language::ALL.map(offer).into();
    }
    let known = schema["properties"].as_object().into_iter().flatten();
    known
        .map(|(key, inner)| Suggestion {
            text: key.clone(),
            is_key: true,
            description: inner["description"].as_str(),
        })
        .collect()
}

/// The dotted name and the schema of the setting on the line at byte `at`.
pub fn setting_at(text: &str, at: usize) -> Option<(String, &'static Json)> {
    let upto = &text[..text[at..].find('\n').map_or(text.len(), |end| at + end)];
    key_of(upto.rsplit('\n').next()?)?;
    let keys = keys(upto);
    let (last, above) = keys.split_last()?;
    let parent = schema_of(above)?;
    // A map of free keys describes them all.
    let map = Some(parent).filter(|parent| parent["additionalProperties"].is_object());
    Some((keys.join("."), parent["properties"].get(last).or(map)?))
}

/// The keys that lead to the last line of `text`, with that line's own if it has one.
fn keys(text: &str) -> Vec<String> {
    let mut lines = text.trim_start_matches('\u{feff}').rsplit('\n');
    let last = lines.next().unwrap_or_default();
    let (mut keys, mut inner) = (Vec::from_iter(key_of(last)), indent(last));
    for line in lines {
        if let Some(key) = key_of(line).filter(|_| indent(line) < inner) {
            keys.insert(0, key);
            inner = indent(line);
        }
    }
    keys
}

/// A list's dash counts as indentation.
fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '-']).len()
}

fn key_of(line: &str) -> Option<String> {
    let (key, _) = line[indent(line)..].split_once(':').filter(|(key, _)| !key.contains('#'))?;
    Some(key.trim().trim_matches(['"', '\'']).to_lowercase())
}

/// Returns the schema of the setting at `keys`, or for a list that of its items.
fn schema_of(keys: &[String]) -> Option<&'static Json> {
    keys.iter().try_fold(&*SCHEMA, |schema, key| {
        let inner = schema["properties"]
            .get(key)
            .or(Some(&schema["additionalProperties"]).filter(|any| any.is_object()))?;
        Some(inner.get("items").unwrap_or(inner))
    })
}
