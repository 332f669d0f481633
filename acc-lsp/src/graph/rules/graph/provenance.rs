//! Where a fact comes from.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Provenance {
    /// `declared`, `discovered` or `memory`.
    pub kind: &'static str,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Provenance {
    /// Said in a contract.
    pub fn declared(source: &str) -> Self {
        Self { kind: "declared", source: source.to_owned(), detail: None }
    }

    /// Found in code, or in the layout of files.
    pub fn discovered(source: &str) -> Self {
        Self { kind: "discovered", ..Self::declared(source) }
    }

    pub fn memory(source: &str) -> Self {
        Self { kind: "memory", ..Self::declared(source) }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}
