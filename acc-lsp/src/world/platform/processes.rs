//! What the operating system says of one process.
//!
//! On Linux this is one read of `/proc`. The portable library reads several files more for each
//! process, which a hook cannot afford.

pub(crate) use self::system::{arguments, host, look, parent};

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

    use super::Seen;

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
        let mut stat = [0; 1024];
        let length = fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
        let stat = String::from_utf8_lossy(&stat[..length]);
        // The name may hold spaces and brackets. The fields after it are in proc_pid_stat(5).
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let mut fields = rest.split_whitespace();
        fields.next().filter(|state| !["Z", "X"].contains(state))?;
        let parent = fields.next()?.parse().ok();
        let ticks: u64 = fields.nth(17)?.parse().ok()?;
        let started = ticks / rustix::param::clock_ticks_per_second();
        Some(Seen { name: name.to_owned(), parent, started })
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

    use super::Seen;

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

    fn with<T>(pid: u32, command: UpdateKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
        let (mut system, id) = (System::new().ok()?, Pid::from_u32(pid));
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(command);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        system.process(id).filter(|found| found.status() != ProcessStatus::Zombie).map(read)
    }
}
