//! What the operating system says of one process.
//!
//! On Linux this is one read of `/proc`. The portable library reads several files more for each
//! process, which a hook cannot afford.

use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

pub(crate) use self::system::{adopt_orphans, all, arguments, host, look, parent};

/// One of all the processes that run.
pub struct Listed {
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
        super::kill_group(pid);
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
        super::lead_group(command);
    }
}

/// Leaves the terminal and its signals. A process that asks there for a password then fails, where
/// it would be stopped for ever.
pub(crate) fn leave_terminal() {
    #[cfg(unix)]
    let _ = rustix::process::setsid();
}

pub(crate) struct Seen {
    pub(crate) name: String,
    pub(crate) parent: Option<u32>,
    /// Seconds after boot, which setting the clock does not move.
    pub(crate) started: u64,
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::io::Read;

    use super::{Duration, Listed, Seen};

    /// A container shares its host's name at times, and never its process numbers.
    pub(crate) fn host() -> String {
        let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
        format!("{} {}", rustix::system::uname().nodename().to_string_lossy(), namespace.display())
    }

    pub(crate) fn parent() -> Option<u32> {
        Some(std::os::unix::process::parent_id())
    }

    /// `None` once it has ended, even if nobody has waited for it yet.
    pub(crate) fn look(pid: u32) -> Option<Seen> {
        with_stat(pid, |name, field| Seen {
            name: name.to_owned(),
            parent: Some(field(4) as u32),
            started: field(22) / rustix::param::clock_ticks_per_second(),
        })
    }

    pub(crate) fn all() -> Vec<Listed> {
        let pids = fs::read_dir("/proc").into_iter().flatten().flatten();
        let listed = |pid: u32| {
            with_stat(pid, |_, field| Listed {
                pid,
                parent: field(4) as u32,
                group: Some(field(5) as u32),
                memory_bytes: field(24) * rustix::param::page_size() as u64,
                cpu: Duration::from_millis(
                    (14..=17).map(field).sum::<u64>() * 1000
                        / rustix::param::clock_ticks_per_second(),
                ),
            })
        };
        pids.filter_map(|entry| listed(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    /// Makes this process the parent of every orphan among its descendants.
    pub(crate) fn adopt_orphans() {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    }

    /// `read` gets the name, and the other fields by their numbers in proc_pid_stat(5).
    fn with_stat<T>(pid: u32, read: impl FnOnce(&str, &dyn Fn(usize) -> u64) -> T) -> Option<T> {
        let mut stat = [0; 1024];
        let length = fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
        let stat = String::from_utf8_lossy(&stat[..length]);
        // The name may hold spaces and brackets.
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<&str> = rest.split_whitespace().collect();
        let field =
            |number: usize| fields.get(number - 3).and_then(|text| text.parse().ok()).unwrap_or(0);
        (!["Z", "X"].contains(fields.first()?)).then(|| read(name, &field))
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

    use super::{Duration, Listed, Seen};

    pub(crate) fn host() -> String {
        System::host_name().unwrap_or_default()
    }

    pub(crate) fn parent() -> Option<u32> {
        look(std::process::id())?.parent
    }

    pub(crate) fn look(pid: u32) -> Option<Seen> {
        let boot = System::boot_time().ok()?;
        with(pid, UpdateKind::Never, |found| Seen {
            name: found.name().to_string_lossy().into_owned(),
            parent: found.parent().map(Pid::as_u32),
            started: found.start_time().saturating_sub(boot),
        })
    }

    pub(crate) fn arguments(pid: u32) -> Vec<String> {
        let words = |found: &Process| {
            found.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect()
        };
        with(pid, UpdateKind::Always, words).unwrap_or_default()
    }

    pub(crate) fn all() -> Vec<Listed> {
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
            Listed { pid, parent, group, memory_bytes: found.memory(), cpu }
        };
        system
            .processes()
            .values()
            .filter(|found| found.status() != ProcessStatus::Zombie)
            .map(listed)
            .collect()
    }

    /// Only Linux can.
    pub(crate) fn adopt_orphans() {}

    fn with<T>(pid: u32, command: UpdateKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
        let (mut system, id) = (System::new().ok()?, Pid::from_u32(pid));
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(command);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        system.process(id).filter(|found| found.status() != ProcessStatus::Zombie).map(read)
    }
}
