//! Which processes run on this machine.

use std::sync::LazyLock;

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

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

/// Seconds after boot, which setting the clock does not move.
fn started(pid: u32) -> Option<u64> {
    let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
    let nothing_more = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing_more);
    let process =
        system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie)?;
    Some(process.start_time().saturating_sub(System::boot_time().ok()?))
}
