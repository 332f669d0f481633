//! The JSON of `package.json` and `tsconfig.json`.

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::project::Project;

/// Unlike `serde_json::Value` it keeps the order of keys, which decides between conditions.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub(super) enum Json {
    Text(String),
    Map(IndexMap<String, Json>),
    List(Vec<Json>),
    Other(IgnoredAny),
}

impl Json {
    /// Allows comments, trailing commas and an empty file, as the compiler does.
    pub(super) fn read(project: &mut Project, file: &str) -> Option<Self> {
        project.manifest(file, |text| {
            let mut text = text.to_owned();
            let invalid = |error: &dyn std::error::Error| format!("it is not valid JSON: {error}");
            json_strip_comments::strip(&mut text).map_err(|error| invalid(&error))?;
            let text = if text.trim().is_empty() { "{}" } else { &text };
            serde_json::from_str(text).map_err(|error| invalid(&error))
        })
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        if let Self::Map(map) = self { map.get(key) } else { None }
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let map = if let Self::Map(map) = self { Some(map) } else { None };
        map.into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    /// The items of a list; any other value is a list of one.
    pub(super) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Self::as_text)
    }
}
