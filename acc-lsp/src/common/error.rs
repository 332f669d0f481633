//! A failure, kept apart from its remedy.

use std::fmt;

use serde::Serialize;

use super::diagnostics::Code;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The request makes no sense as written.
    Usage,
    /// The request is understood, and a rule forbids it.
    Refused,
    Config,
    Io,
    Ledger,
    Bug,
}

#[derive(Clone, Debug, Serialize)]
pub struct Error {
    pub kind: FailureKind,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// Whether a team's database is out of reach, which passes by itself.
    #[serde(skip)]
    pub is_outage: bool,
}

impl Error {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, code: None, is_outage: false }
    }

    pub fn outage(message: String) -> Self {
        Self { is_outage: true, ..Self::new(FailureKind::Ledger, message) }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Usage, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Refused, message)
    }

    /// "Cannot `action`: `cause`".
    pub fn io(action: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::new(FailureKind::Io, format!("Cannot {action}: {cause}"))
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn code(self, code: Code) -> Self {
        Self { code: Some(code), ..self }
    }

    pub fn exit_code(&self) -> u8 {
        match self.kind {
            FailureKind::Usage => 2,
            FailureKind::Bug => 3,
            FailureKind::Refused | FailureKind::Config | FailureKind::Io | FailureKind::Ledger => 1,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(code) = self.code {
            write!(f, "{code}: ")?;
        }
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, ". {hint}"))
    }
}

impl std::error::Error for Error {}
