//! Which processes run on this machine.

use std::sync::LazyLock;

use super::processes;
use super::processes::ProcessLookup;
use crate::common::machine::Process;

/// Starts every host but those of earlier versions, which began with the machine's name.
const BY_ID: &str = "id:";

/// The machine and the namespace in which a process number means one process.
static HOST: LazyLock<String> = LazyLock::new(|| {
    let namespace = processes::namespace().unwrap_or_default();
    format!("{BY_ID}{} {namespace}", processes::machine()).trim_end().to_owned()
});

static CURRENT: LazyLock<Process> =
    LazyLock::new(|| of(std::process::id()).unwrap_or_else(|| here(std::process::id(), 0)));

pub fn current() -> &'static Process {
    &CURRENT
}

/// Returns the process with this id, unless it is known to have ended.
pub fn of(pid: u32) -> Option<Process> {
    match processes::lookup(pid) {
        ProcessLookup::Running(seen) => Some(here(pid, seen.started)),
        ProcessLookup::Unknown => Some(here(pid, 0)),
        ProcessLookup::Ended => None,
    }
}

/// Whether a host in this clone's records is this one. A machine's name may have changed, so where
/// the record has that, its namespace decides.
pub fn is_here(host: &str) -> bool {
    let namespace = host.rfind("pid:[").map_or("", |at| &host[at..]);
    host == *HOST || (!host.starts_with(BY_ID) && Some(namespace) == processes::namespace())
}

/// Returns whether `process` runs, unless it is hidden, or on another machine or namespace.
pub fn is_running(process: &Process) -> Option<bool> {
    if process.pid == std::process::id() && process == current() {
        return Some(true);
    }
    processes::namespace().filter(|_| is_here(&process.host))?;
    match processes::lookup(process.pid) {
        ProcessLookup::Running(seen) => processes::is_same_start(process.started, seen.started),
        ProcessLookup::Ended => Some(false),
        ProcessLookup::Unknown => None,
    }
}

pub fn has_ended(process: &Process) -> bool {
    is_running(process) == Some(false)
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
        let ProcessLookup::Running(seen) = processes::lookup(pid) else { return None };
        next = seen.parent;
        Some((here(pid, seen.started), seen.name))
    };
    std::iter::from_fn(step).take(MAX_DEPTH)
}

fn here(pid: u32, started: u64) -> Process {
    Process { host: HOST.clone(), pid, started, machine: None }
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
