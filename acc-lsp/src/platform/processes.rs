//! What the operating system says of one process.
//!
//! On Linux this is one read of `/proc`. The portable library reads several files more for each
//! process, which a hook cannot afford.

use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

pub(crate) use self::system::{
    adopt_orphans, all, arguments, is_same_start, lookup, machine, namespace, parent,
};

/// One of all the processes that run.
pub struct ListedProcess {
    pub pid: u32,
    pub parent: u32,
    pub group: Option<u32>,
    /// Resident.
    pub memory_bytes: u64,
    /// On Linux, with that of the children which it has waited for.
    pub cpu: Duration,
}

#[derive(Clone, Copy)]
pub enum Signal {
    Terminate,
    Kill,
    Pause,
    Resume,
}

/// Windows can only kill.
pub(crate) fn send(pid: u32, signal: Signal) {
    #[cfg(unix)]
    if let Some(pid) = rustix::process::Pid::from_raw(pid as i32) {
        use rustix::process::Signal as Number;
        let number = match signal {
            Signal::Terminate => Number::TERM,
            Signal::Kill => Number::KILL,
            Signal::Pause => Number::STOP,
            Signal::Resume => Number::CONT,
        };
        let _ = rustix::process::kill_process(pid, number);
    }
    #[cfg(windows)]
    if matches!(signal, Signal::Terminate | Signal::Kill) {
        crate::platform::kill_group(pid);
    }
}

/// How `child` has ended, if it has. This also waits for every other child that has ended, since
/// adopted orphans would otherwise stay as zombies.
pub(crate) fn collect_ended(child: &mut Child) -> Option<ExitStatus> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, WaitOptions, wait};
        let ended = std::iter::from_fn(|| wait(WaitOptions::NOHANG).ok().flatten());
        let (_, status) = ended.filter(|(pid, _)| *pid == Pid::from_child(child)).last()?;
        Some(std::os::unix::process::ExitStatusExt::from_raw(status.as_raw()))
    }
    #[cfg(not(unix))]
    child.try_wait().ok().flatten()
}

/// The parent's half of [`leave_terminal`]. On Unix there is none, since the leader of a group
/// cannot start a session.
pub(crate) fn prepare_to_leave_terminal(command: &mut Command) {
    if cfg!(windows) {
        crate::platform::lead_group(command);
    }
}

/// Leaves the terminal and its signals. A process that asks there for a password then fails, where
/// it would be stopped for ever.
pub(crate) fn leave_terminal() {
    #[cfg(unix)]
    let _ = rustix::process::setsid();
}

pub(crate) struct ProcessInfo {
    pub(crate) name: String,
    pub(crate) parent: Option<u32>,
    /// The second that the system noted at its start, which no clock moves later. 0 if it is hidden.
    pub(crate) started: u64,
}

pub(crate) enum ProcessLookup {
    Running(ProcessInfo),
    /// No process has the number, or its process has ended and nobody has waited for it yet.
    Ended,
    /// The system does not say, as in a sandbox.
    Unknown,
}

/// What is known of a process that could not be read. The null signal tells missing from hidden.
#[cfg(unix)]
fn probe(pid: u32) -> ProcessLookup {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
    match pid.map(rustix::process::test_kill_process) {
        Some(Err(rustix::io::Errno::SRCH)) => ProcessLookup::Ended,
        _ => ProcessLookup::Unknown,
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::io::Read;
    use std::sync::LazyLock;

    use super::{Duration, ListedProcess, ProcessInfo, ProcessLookup, probe};

    const NANOS: u64 = 1_000_000_000;

    /// A `/proc` that was mounted for another namespace gives our numbers to other processes.
    static IS_PROC_OURS: LazyLock<bool> = LazyLock::new(|| {
        fs::read_link("/proc/self").is_ok_and(|own| own == std::process::id().to_string())
    });

    /// The nanoseconds that this process's time namespace adds to every start time that it reads.
    static BOOT_OFFSET: LazyLock<i64> = LazyLock::new(|| {
        let offsets = fs::read_to_string("/proc/self/timens_offsets").unwrap_or_default();
        let line = offsets.lines().find_map(|line| line.strip_prefix("boottime"));
        let parts = line.unwrap_or_default().split_whitespace().flat_map(str::parse::<i64>);
        parts.zip([NANOS as i64, 1]).map(|(part, unit)| part * unit).sum()
    });

    /// A hash of the installation's id, which machine-id(5) asks programs not to show.
    pub(crate) fn machine() -> String {
        let id = fs::read_to_string("/etc/machine-id").unwrap_or_default();
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(format!("acc-lsp {}", id.trim()).as_bytes()))
    }

    /// What process numbers count in. Each container has its own.
    pub(crate) fn namespace() -> Option<&'static str> {
        static NAME: LazyLock<Option<String>> = LazyLock::new(|| {
            fs::read_link("/proc/self/ns/pid").ok().map(|name| name.display().to_string())
        });
        NAME.as_deref()
    }

    /// Taking a time namespace's offset from a rounded time can cross into the next second.
    pub(crate) fn is_same_start(recorded: u64, seen: u64) -> Option<bool> {
        let is_same = recorded.abs_diff(seen) <= 1;
        (is_same || recorded != 0).then_some(is_same)
    }

    pub(crate) fn parent() -> Option<u32> {
        Some(std::os::unix::process::parent_id())
    }

    pub(crate) fn lookup(pid: u32) -> ProcessLookup {
        let tick = NANOS / rustix::param::clock_ticks_per_second();
        let seen = with_stat(pid, |name, field| ProcessInfo {
            name: name.to_owned(),
            parent: Some(field(4) as u32),
            // The kernel's sum wraps too.
            started: field(22).wrapping_mul(tick).wrapping_sub(*BOOT_OFFSET as u64) / NANOS,
        });
        match seen {
            Some(seen) => seen.map_or(ProcessLookup::Ended, ProcessLookup::Running),
            None => probe(pid),
        }
    }

    pub(crate) fn all() -> Vec<ListedProcess> {
        let pids = fs::read_dir("/proc").into_iter().flatten().flatten();
        let listed = |pid: u32| {
            with_stat(pid, |_, field| ListedProcess {
                pid,
                parent: field(4) as u32,
                group: Some(field(5) as u32),
                memory_bytes: field(24) * rustix::param::page_size() as u64,
                cpu: Duration::from_millis(
                    (14..=17).map(field).sum::<u64>() * 1000
                        / rustix::param::clock_ticks_per_second(),
                ),
            })?
        };
        pids.filter_map(|entry| listed(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    /// Makes this process the parent of every orphan among its descendants.
    pub(crate) fn adopt_orphans() {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    }

    /// `read` gets the name, and the other fields by their numbers in proc_pid_stat(5). The
    /// answer is `None` if they cannot be read, and `Some(None)` for a process that has ended.
    fn with_stat<T>(
        pid: u32,
        read: impl FnOnce(&str, &dyn Fn(usize) -> u64) -> T,
    ) -> Option<Option<T>> {
        IS_PROC_OURS.then_some(())?;
        let mut stat = [0; 1024];
        let length = fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
        let stat = String::from_utf8_lossy(&stat[..length]);
        // The name may hold spaces and brackets.
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<&str> = rest.split_whitespace().collect();
        let field =
            |number: usize| fields.get(number - 3).and_then(|text| text.parse().ok()).unwrap_or(0);
        Some((!["Z", "X"].contains(fields.first()?)).then(|| read(name, &field)))
    }

    pub(crate) fn arguments(pid: u32) -> Vec<String> {
        let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&line).split('\0').map(str::to_owned).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use sysinfo::{
        Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
    };

    use super::{Duration, ListedProcess, ProcessInfo, ProcessLookup};

    /// These systems show a sandbox no lasting id. The ledger, which is on a local disk, stands in.
    pub(crate) fn machine() -> String {
        std::env::consts::OS.to_owned()
    }

    /// All processes are numbered together.
    pub(crate) fn namespace() -> Option<&'static str> {
        Some("")
    }

    /// Earlier versions counted from the boot time, which moves with the clock. Such a start can
    /// prove that a process is the same, and never that it is another.
    pub(crate) fn is_same_start(recorded: u64, seen: u64) -> Option<bool> {
        const LONGEST_UPTIME: u64 = 1_000_000_000;
        match (recorded, seen) {
            (0, _) | (_, 0) => None,
            (..LONGEST_UPTIME, _) => {
                ((recorded + System::boot_time().ok()?).abs_diff(seen) <= 1).then_some(true)
            }
            _ => Some(recorded == seen),
        }
    }

    pub(crate) fn parent() -> Option<u32> {
        let ProcessLookup::Running(own) = lookup(std::process::id()) else { return None };
        own.parent
    }

    pub(crate) fn lookup(pid: u32) -> ProcessLookup {
        let own = std::process::id();
        let Some(system) = listing(&[pid, own], UpdateKind::Never) else {
            return ProcessLookup::Unknown;
        };
        match system.process(Pid::from_u32(pid)) {
            Some(found) if found.status() == ProcessStatus::Zombie => ProcessLookup::Ended,
            Some(found) => ProcessLookup::Running(ProcessInfo {
                name: found.name().to_string_lossy().into_owned(),
                parent: found.parent().map(Pid::as_u32),
                started: found.start_time(),
            }),
            #[cfg(unix)]
            None => crate::platform::probe(pid),
            // Windows lists every process or, when it fails, not even this one.
            #[cfg(not(unix))]
            None => system
                .process(Pid::from_u32(own))
                .map_or(ProcessLookup::Unknown, |_| ProcessLookup::Ended),
        }
    }

    pub(crate) fn arguments(pid: u32) -> Vec<String> {
        let words = |found: &Process| {
            found.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect()
        };
        listing(&[pid], UpdateKind::Always)
            .and_then(|system| system.process(Pid::from_u32(pid)).map(words))
            .unwrap_or_default()
    }

    pub(crate) fn all() -> Vec<ListedProcess> {
        let Ok(mut system) = System::new() else { return Vec::new() };
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory().with_cpu();
        system.refresh_processes_specifics(ProcessesToUpdate::All, false, wanted);
        let listed = |found: &Process| {
            let pid = found.pid().as_u32();
            #[cfg(unix)]
            let group = rustix::process::getpgid(rustix::process::Pid::from_raw(pid as i32)).ok();
            #[cfg(unix)]
            let group = group.map(|group| group.as_raw_nonzero().get() as u32);
            #[cfg(not(unix))]
            let group = None;
            let (parent, cpu) = (
                found.parent().map_or(0, Pid::as_u32),
                Duration::from_millis(found.accumulated_cpu_time()),
            );
            ListedProcess { pid, parent, group, memory_bytes: found.memory(), cpu }
        };
        system
            .processes()
            .values()
            .filter(|found| found.status() != ProcessStatus::Zombie)
            .map(listed)
            .collect()
    }

    /// Does nothing, since only Linux lets a process adopt orphans.
    pub(crate) fn adopt_orphans() {}

    fn listing(pids: &[u32], command: UpdateKind) -> Option<System> {
        let (mut system, mut pids) =
            (System::new().ok()?, Vec::from_iter(pids.iter().copied().map(Pid::from_u32)));
        pids.dedup();
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(command);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), false, wanted);
        Some(system)
    }
}
