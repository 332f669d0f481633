//! Which processes run on this machine.

use std::sync::LazyLock;

use super::platform::processes;
use crate::rules::records::Process;

static HOST: LazyLock<String> = LazyLock::new(processes::host);

static CURRENT: LazyLock<Process> = LazyLock::new(|| {
    let pid = std::process::id();
    Process { host: HOST.clone(), pid, started: started(pid).unwrap_or_default(), machine: None }
});

pub fn current() -> &'static Process {
    &CURRENT
}

/// `None` once it has ended.
pub fn of(pid: u32) -> Option<Process> {
    started(pid).map(|started| Process { host: HOST.clone(), pid, started, machine: None })
}

/// `None` for a process on another machine.
pub fn is_running(process: &Process) -> Option<bool> {
    let is_same = || process.pid == std::process::id() && process == current();
    (process.host == *HOST).then(|| is_same() || started(process.pid) == Some(process.started))
}

/// This process's parent, its parent, and so on, as they were when first asked for.
pub fn ancestors() -> impl Iterator<Item = Process> {
    static ANCESTORS: LazyLock<Vec<Process>> =
        LazyLock::new(|| lineage().map(|(process, _)| process).collect());
    ANCESTORS.iter().cloned()
}

/// The program that started this one, past any shell that only carried the command.
pub fn starter() -> Option<&'static Process> {
    static STARTER: LazyLock<Option<Process>> = LazyLock::new(|| {
        lineage().find(|(process, name)| !is_carrier(process.pid, name)).map(|(process, _)| process)
    });
    STARTER.as_ref()
}

/// The ancestors with their programs' names. Each is looked up when it is reached.
fn lineage() -> impl Iterator<Item = (Process, String)> {
    const MAX_DEPTH: usize = 64;
    let mut next = processes::parent();
    let step = move || {
        let pid = next?;
        let seen = processes::look(pid)?;
        next = seen.parent;
        Some((Process { host: HOST.clone(), pid, started: seen.started, machine: None }, seen.name))
    };
    std::iter::from_fn(step).take(MAX_DEPTH)
}

fn started(pid: u32) -> Option<u64> {
    processes::look(pid).map(|seen| seen.started)
}

fn is_carrier(pid: u32, name: &str) -> bool {
    const SHELLS: [&str; 10] =
        ["sh", "bash", "dash", "zsh", "fish", "ksh", "nu", "cmd", "powershell", "pwsh"];
    let gives_command = |word: &String| {
        ["-c", "-lc", "-ic", "/c", "-command"].iter().any(|flag| word.eq_ignore_ascii_case(flag))
    };
    SHELLS.contains(&name.to_lowercase().trim_end_matches(".exe"))
        && processes::arguments(pid).iter().any(gives_command)
}
