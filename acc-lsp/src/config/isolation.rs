//! The ways to keep a started worker's files apart from everyone else's.

use serde::{Deserialize, Serialize};

use super::Policy;
use crate::common::diagnostics::Code;
use crate::common::error::{Error, Result};
use crate::common::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IsolationMode {
    #[default]
    GitWorktree,
    Branch,
    Directory,
    Snapshot,
    Process,
}

impl IsolationMode {
    pub const ALL: [Self; 5] =
        [Self::GitWorktree, Self::Branch, Self::Directory, Self::Snapshot, Self::Process];

    pub fn name(self) -> &'static str {
        match self {
            Self::GitWorktree => "git_worktree",
            Self::Branch => "branch",
            Self::Directory => "directory",
            Self::Snapshot => "snapshot",
            Self::Process => "process",
        }
    }

    pub fn usable(has_git: bool) -> Vec<&'static str> {
        Self::ALL.into_iter().filter(|mode| has_git || !mode.has_branch()).map(Self::name).collect()
    }

    /// The error says what is wrong, as the rest of a sentence. It is ACC100, not a broken config.
    pub fn read(written: &str, has_git: bool) -> std::result::Result<Self, &'static str> {
        let name = written.trim().to_lowercase().replace('-', "_");
        match Self::ALL.into_iter().find(|mode| mode.name() == name).ok_or("is unknown")? {
            mode if mode.has_branch() && !has_git => {
                Err("needs git, and this is not a git repository")
            }
            mode => Ok(mode),
        }
    }

    pub fn of(policy: &Policy, has_git: bool) -> Result<Self> {
        let written = &policy.isolation_mode;
        // Nobody chose it: a project that has not turned multi-agent mode on has the default.
        if !has_git && !policy.enabled && written == Self::default().name() {
            return Ok(Self::Directory);
        }
        Self::read(written, has_git).map_err(|why| {
            Error::refused(format!("Isolation mode `{}` {why}", text::shorten(written, 40)))
                .code(Code::ACC100)
                .hint(format!("Use one of {}.", Self::usable(has_git).join(", ")))
        })
    }

    /// Whether workers work in the main checkout itself.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Branch | Self::Process)
    }

    pub fn is_copy(self) -> bool {
        matches!(self, Self::Directory | Self::Snapshot)
    }

    pub fn has_branch(self) -> bool {
        matches!(self, Self::GitWorktree | Self::Branch)
    }
}
