//! All that differs between operating systems.

pub mod copies;
pub mod files;
pub mod process;
pub mod process_tree;
pub(crate) mod processes;
pub mod restart;
pub mod shell;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use etcetera::BaseStrategy;

use crate::common::error::{Error, Result};

/// Linux watches one directory at a time, so ignored ones can be left out. The others watch a
/// whole tree for the price of one.
pub const WATCHES_TREES: bool = !cfg!(target_os = "linux");

/// Whether a path through `dir/..` fails where `dir` is missing. Windows drops both without looking.
pub const WALKS_PATHS: bool = cfg!(unix);

/// How many directories one process may watch: half of the user's allowance.
pub fn watch_budget() -> usize {
    // The second is that of a container's user namespace.
    let limits = ["/proc/sys/fs/inotify/max_user_watches", "/proc/sys/user/max_inotify_watches"];
    let read = |file| std::fs::read_to_string(file).ok()?.trim().parse::<usize>().ok();
    limits.into_iter().filter_map(read).min().map_or(usize::MAX, |limit| limit / 2)
}

/// Options under which a new file is its owner's alone.
pub fn private() -> std::fs::OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Whether git would run this file as a hook.
pub fn is_executable(path: &Path) -> bool {
    let is_marked = |found: std::fs::Metadata| {
        #[cfg(unix)]
        return found.is_file() && std::os::unix::fs::MetadataExt::mode(&found) & 0o111 != 0;
        #[cfg(not(unix))]
        found.is_file()
    };
    path.metadata().is_ok_and(is_marked)
}

/// Lets whoever may read a file run it.
pub fn make_executable(path: &Path) -> std::io::Result<()> {
    let permissions = path.metadata()?.permissions();
    #[cfg(unix)]
    let permissions = {
        use std::os::unix::fs::PermissionsExt;
        PermissionsExt::from_mode(permissions.mode() | (permissions.mode() & 0o444) >> 2)
    };
    std::fs::set_permissions(path, permissions)
}

/// Whether this process may write to a file or a directory, found without trying.
pub fn may_write(path: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    return Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?);
    #[cfg(not(unix))]
    match path.metadata()?.permissions().readonly() {
        true => Err(std::io::ErrorKind::PermissionDenied.into()),
        false => Ok(()),
    }
}

pub type FileIdentity = (u64, Option<SystemTime>);

/// Tells a file from another that later takes its name, without opening it: closing any handle
/// to a database would drop SQLite's locks.
pub fn identity(path: &Path) -> Option<FileIdentity> {
    let metadata = path.metadata().ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some((inode, metadata.created().ok()))
}

/// The latest time at which a file can have got its name, where the system records that.
pub fn moved_at(path: &Path) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let found = path.symlink_metadata().ok()?;
        let since =
            std::time::Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec() as u32);
        Some(SystemTime::UNIX_EPOCH + since)
    }
    #[cfg(not(unix))]
    path.symlink_metadata().ok()?.created().ok()
}

/// Waits until a file written from now on is dated later than `time`. Linux dates files by a
/// clock that lags up to one tick of a few milliseconds.
pub fn outwait_file_clock(time: SystemTime) {
    #[cfg(target_os = "linux")]
    for _ in 0..50 {
        use std::time::Duration;
        let coarse = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
        if SystemTime::UNIX_EPOCH + Duration::new(coarse.tv_sec as u64, coarse.tv_nsec as u32)
            > time
        {
            break;
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    #[cfg(not(target_os = "linux"))]
    let _ = time;
}

/// Turns huge pages off, for a resident process. They speed a short command up, but each of a
/// server's threads would come to hold some that are mostly empty.
pub fn prefer_small_pages() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

pub fn state_dir() -> Result<PathBuf> {
    let dirs = user_dirs()?;
    Ok(dirs.state_dir().unwrap_or_else(|| dirs.data_dir()).join("acc-lsp"))
}

pub fn cache_dir() -> Result<PathBuf> {
    Ok(user_dirs()?.cache_dir().join("acc-lsp"))
}

fn user_dirs() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().map_err(|error| Error::io("find the home directory", error))
}

/// Returns the path that a `file:` URI's host and escaped path name. Only Windows reaches another host.
pub fn path_of_uri(host: Option<&str>, path: &str) -> Option<PathBuf> {
    let path = &*percent_encoding::percent_decode_str(path).decode_utf8().ok()?;
    match (cfg!(windows), host.filter(|host| !["", "localhost"].contains(host))) {
        (true, Some(host)) => Some(format!("//{host}{path}").into()),
        (true, None) => path.strip_prefix('/').map(PathBuf::from),
        (false, Some(_)) => None,
        (false, None) => path.starts_with('/').then(|| path.into()),
    }
}

/// Resolves when the user or the parent process asks this one to end.
pub async fn asked_to_end() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            _ = terminate.recv() => Ok(()),
            interrupted = tokio::signal::ctrl_c() => interrupted,
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}

/// The system's shell, set to run `command`.
pub fn shell(command: &str) -> std::process::Command {
    let mut shell = std::process::Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(unix)]
    shell.args(["-c", command]);
    // `cmd` does not know the `\"` that an ordinary argument's quotes would become.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut shell, format!("/D /S /C \"{command}\""));
    shell
}

/// Makes a command the leader of a group of its own, out of reach of the terminal's signals.
pub fn lead_group(command: &mut std::process::Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, 0x200);
}

/// Kills the group that `leader` leads.
pub fn kill_group(leader: u32) {
    #[cfg(unix)]
    if let Some(leader) = rustix::process::Pid::from_raw(leader as i32) {
        let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
    }
    #[cfg(windows)]
    let _ = std::process::Command::new("taskkill")
        .args(["/T", "/F", "/PID", &leader.to_string()])
        .output();
}

pub fn link(target: &Path, at: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, at);
    #[cfg(windows)]
    std::os::windows::fs::symlink_file(target, at)
}

/// Locks a file for as long as any process has this very handle, which children inherit. On Windows
/// a lock would keep them from writing, so there is none.
pub fn hold(file: &std::fs::File) -> std::io::Result<()> {
    if cfg!(unix) { file.lock() } else { Ok(()) }
}

/// Whether a file may be locked by [`hold`]. One that is there and cannot be opened may be.
pub fn is_held(path: &Path) -> bool {
    match std::fs::File::open(path) {
        Ok(file) => file.try_lock_shared().is_err(),
        Err(error) => error.kind() != std::io::ErrorKind::NotFound,
    }
}
