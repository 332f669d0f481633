//! Where a fact comes from.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Provenance {
    pub kind: ProvenanceKind,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProvenanceKind {
    /// A contract states the fact.
    Declared,
    /// The fact was found in code, or in the layout of files.
    Discovered,
    Memory,
}

impl fmt::Display for ProvenanceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Provenance {
    pub fn declared(source: &str) -> Self {
        Self { kind: ProvenanceKind::Declared, source: source.to_owned(), detail: None }
    }

    pub fn discovered(source: &str) -> Self {
        Self { kind: ProvenanceKind::Discovered, ..Self::declared(source) }
    }

    pub fn memory(source: &str) -> Self {
        Self { kind: ProvenanceKind::Memory, ..Self::declared(source) }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}
