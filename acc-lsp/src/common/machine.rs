//! Machines and the processes on them, as records name them.

use serde::{Deserialize, Serialize};

/// A process on some machine. The start time tells it from a later one with the same pid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// Where its number counts: a machine and, on Linux, a namespace.
    pub host: String,
    pub pid: u32,
    /// 0 if the system did not say.
    pub started: u64,
    /// Set if it works in another clone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<Machine>,
}

impl Process {
    pub fn key(&self) -> String {
        format!("{} {} {}", self.host, self.pid, self.started)
    }
}

/// One clone of the repository, with all its worktrees.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub id: String,
    /// The host name, in lower case. It may change, and need not be unique.
    pub name: String,
}
