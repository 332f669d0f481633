//! Reads a tree as a Rust type, led by the type's JSON Schema.
//!
//! Unlike plain deserialising, this finds every problem with its position, and takes values as people
//! write them: `yes`, `True`, `"8"`, one item for a list, nothing for the default.

use std::ops::Range;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json, json};

use super::{Node, Value};
use crate::common::text;
use crate::common::time::Period;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    Invalid,
    UnknownKey { nearest: String },
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: ProblemKind,
    /// Dotted, such as `multi_agent.lease`; empty for the whole file.
    pub key: String,
    pub span: Range<usize>,
    pub message: String,
}

pub fn schema_for<T: JsonSchema>() -> Json {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// The value, with defaults in place of what is wrong, and all that is wrong.
pub fn read<T: DeserializeOwned + Default>(root: &Node, schema: &Json) -> (T, Vec<Problem>) {
    let mut reader = Reader { problems: Vec::new() };
    let value = reader.value(root, schema, "").map(serde_json::from_value).transpose();
    let value = value.unwrap_or_else(|error| reader.invalid(root, "", &error.to_string()));
    (value.unwrap_or_default(), reader.problems)
}

struct Reader {
    problems: Vec<Problem>,
}

impl Reader {
    fn value(&mut self, node: &Node, schema: &Json, key: &str) -> Option<Json> {
        let kind = schema["type"].as_str().or(schema["type"][0].as_str())?;
        match (kind, &node.value) {
            // A role with nothing under it is still a role.
            ("object", Value::Null) if schema["required"].is_null() => Some(json!({})),
            (_, Value::Null) => None,
            ("object", Value::Map(_)) => self.object(node, schema, key),
            ("object", _) => self.invalid(node, key, "expected `key: value` lines"),
            ("array", _) => {
                let items = node.items().iter();
                Some(items.filter_map(|item| self.value(item, &schema["items"], key)).collect())
            }
            (_, Value::Scalar(text)) => {
                scalar(text, kind, schema).map_or_else(|why| self.invalid(node, key, &why), Some)
            }
            _ => self.invalid(node, key, "expected a single value"),
        }
    }

    fn object(&mut self, node: &Node, schema: &Json, key: &str) -> Option<Json> {
        let known = || schema["properties"].as_object().into_iter().flatten();
        let dotted =
            |name: &str| if key.is_empty() { name.into() } else { format!("{key}.{name}") };
        let mut object = Map::new();
        for entry in node.entries() {
            let (name, inner) = match known()
                .find(|(name, _)| name.eq_ignore_ascii_case(&entry.key))
            {
                Some(found) => found,
                None if schema["additionalProperties"].is_object() => {
                    (&entry.key, &schema["additionalProperties"])
                }
                None => {
                    let names = known().map(|(name, _)| name.as_str());
                    let nearest = text::nearest(&entry.key, names).unwrap_or_default().to_owned();
                    let key = dotted(&text::shorten(&entry.key, 80));
                    let message =
                        format!("Unknown key `{key}`; the nearest known key is `{nearest}`");
                    let kind = ProblemKind::UnknownKey { nearest };
                    self.problems.push(Problem {
                        kind,
                        key,
                        span: entry.key_span.clone(),
                        message,
                    });
                    continue;
                }
            };
            if let Some(value) = self.value(&entry.node, inner, &dotted(name))
                && object.insert(name.clone(), value).is_some()
            {
                self.invalid::<()>(&entry.node, &dotted(name), "it is set twice");
            }
        }
        let mut required =
            schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
        match required.find(|name| !object.contains_key(*name)) {
            Some(missing) => self.invalid(node, key, &format!("`{missing}` is missing")),
            None => Some(object.into()),
        }
    }

    fn invalid<T>(&mut self, node: &Node, key: &str, why: &str) -> Option<T> {
        let subject = if key.is_empty() { "file".to_owned() } else { format!("`{key}`") };
        let (key, span) = (key.to_owned(), node.span.clone());
        let message = format!("Invalid {subject}: {why}");
        self.problems.push(Problem { kind: ProblemKind::Invalid, key, span, message });
        None
    }
}

fn scalar(text: &str, kind: &str, schema: &Json) -> Result<Json, String> {
    let word = text.trim().to_lowercase();
    let found = |expected: String| format!("{expected}, found `{}`", text::shorten(text, 40));
    if schema["x-period"] == true {
        return word.parse::<Period>().map(|_| json!(word)).map_err(found);
    }
    if let Some(choices) = schema["enum"].as_array() {
        let names = || choices.iter().filter_map(Json::as_str);
        let chosen = names().find(|name| name.eq_ignore_ascii_case(&word.replace('-', "_")));
        let expected =
            || found(format!("expected one of {}", names().collect::<Vec<_>>().join(", ")));
        return chosen.map(Json::from).ok_or_else(expected);
    }
    match (kind, word.as_str()) {
        ("boolean", "true" | "yes" | "on") => Ok(json!(true)),
        ("boolean", "false" | "no" | "off") => Ok(json!(false)),
        ("boolean", _) => Err(found("expected true or false".into())),
        ("integer", _) => {
            let least = schema["minimum"].as_f64().unwrap_or(0.0);
            let most = schema["maximum"].as_f64().unwrap_or(f64::from(u32::MAX));
            let number = word.replace('_', "").parse::<f64>().ok();
            let whole = number.filter(|n| n.fract() == 0.0 && (least..=most).contains(n));
            let expected = || found(format!("expected a whole number from {least} to {most}"));
            whole.map(|n| json!(n as u64)).ok_or_else(expected)
        }
        _ => Ok(json!(text)),
    }
}
