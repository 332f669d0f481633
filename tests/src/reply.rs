//! What a command answered with `--json`.

use std::ops::Index;
use std::process::Output;

use crate::Json;

/// Indexing reads the `result`: `reply["status"]`.
#[derive(Debug)]
pub struct Reply {
    pub code: i32,
    pub envelope: Json,
}

impl From<Output> for Reply {
    #[track_caller]
    fn from(output: Output) -> Self {
        match (output.status.code(), serde_json::from_slice(&output.stdout)) {
            (Some(code), Ok(envelope)) => Self { code, envelope },
            _ => panic!("no JSON envelope: {output:#?}"),
        }
    }
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{:#}", self.envelope);
        self
    }

    /// Checks that the error's message, or else the result's, holds `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let message = self.envelope["error"]["message"].as_str().or(self["message"].as_str());
        assert!(message.is_some_and(|said| said.contains(words)), "{words}: {:#}", self.envelope);
        self
    }

    /// The codes of the envelope's own diagnostics.
    pub fn codes(&self) -> Vec<String> {
        each(&self.envelope["diagnostics"], "code")
    }

    /// The kinds of the notices that came with the answer.
    pub fn notices(&self) -> Vec<String> {
        each(&self.envelope["notices"], "kind")
    }
}

impl Index<&str> for Reply {
    type Output = Json;

    fn index(&self, field: &str) -> &Json {
        &self.envelope["result"][field]
    }
}

/// One field of each item in a list, as text. `field` may be a path such as `command/title`.
pub fn each(list: &Json, field: &str) -> Vec<String> {
    let text = |item: &Json| match item.pointer(&format!("/{field}")) {
        Some(Json::String(text)) => text.clone(),
        other => other.unwrap_or(&Json::Null).to_string(),
    };
    list.as_array().into_iter().flatten().map(text).collect()
}
