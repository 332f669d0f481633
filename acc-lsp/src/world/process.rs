//! Which processes run on this machine.

use std::ffi::OsString;
use std::sync::LazyLock;

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::rules::records::Process;

/// A container shares its host's name at times, and never its process numbers.
static HOST: LazyLock<String> = LazyLock::new(|| {
    let namespace = std::fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    format!("{} {}", System::host_name().unwrap_or_default(), namespace.display())
});

static CURRENT: LazyLock<Process> = LazyLock::new(|| {
    let pid = std::process::id();
    Process { host: HOST.clone(), pid, started: started(pid).unwrap_or_default() }
});

pub fn current() -> &'static Process {
    &CURRENT
}

/// `None` for a process on another machine.
pub fn is_running(process: &Process) -> Option<bool> {
    let is_same = || process.pid == std::process::id() && process == current();
    (process.host == *HOST).then(|| is_same() || started(process.pid) == Some(process.started))
}

/// This process's parent, its parent, and so on. Each is looked up when it is reached.
pub fn ancestors() -> impl Iterator<Item = Process> {
    lineage().map(|seen| seen.process)
}

/// The program that started this one, past any shell that only carried the command.
pub fn starter() -> Option<&'static Process> {
    static STARTER: LazyLock<Option<Process>> =
        LazyLock::new(|| lineage().find(|seen| !seen.is_carrier).map(|seen| seen.process));
    STARTER.as_ref()
}

fn lineage() -> impl Iterator<Item = Seen> {
    const MAX_DEPTH: usize = 64;
    let mut next = look(std::process::id(), false).and_then(|own| own.parent);
    let step = move || {
        let seen = look(next?, true)?;
        next = seen.parent;
        Some(seen)
    };
    std::iter::from_fn(step).take(MAX_DEPTH)
}

struct Seen {
    process: Process,
    parent: Option<u32>,
    is_carrier: bool,
}

fn started(pid: u32) -> Option<u64> {
    look(pid, false).map(|seen| seen.process.started)
}

fn look(pid: u32, with_command: bool) -> Option<Seen> {
    const SHELLS: [&str; 10] =
        ["sh", "bash", "dash", "zsh", "fish", "ksh", "nu", "cmd", "powershell", "pwsh"];
    let (mut system, id) = (System::new().ok()?, Pid::from_u32(pid));
    let command = if with_command { UpdateKind::Always } else { UpdateKind::Never };
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(command);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
    let found = system.process(id).filter(|found| found.status() != ProcessStatus::Zombie)?;
    // Seconds after boot, which setting the clock does not move.
    let started = found.start_time().saturating_sub(System::boot_time().ok()?);
    let name = found.name().to_string_lossy().to_lowercase();
    let gives_command = |word: &OsString| {
        ["-c", "-lc", "-ic", "/c", "-command"].iter().any(|flag| word.eq_ignore_ascii_case(flag))
    };
    Some(Seen {
        process: Process { host: HOST.clone(), pid, started },
        parent: found.parent().map(Pid::as_u32),
        is_carrier: SHELLS.contains(&name.trim_end_matches(".exe"))
            && found.cmd().iter().any(gives_command),
    })
}
