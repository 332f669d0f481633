//! Runs a command that the user wrote, such as a task's `accept`. It reaches the shell exactly as
//! written: whatever else it needs is in its environment.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::common::error::{Error, Result};
use crate::common::time::Period;
use crate::platform;

/// How much of a failed command's output is quoted.
const TAIL_BYTES: u64 = 2000;

/// The error says how a command failed, and from its second line on has the end of its output.
pub type Exit = std::result::Result<(), String>;

/// When a command has to end. Whatever it has started ends with it.
#[derive(Clone, Copy)]
pub struct TimeLimit<'a> {
    pub timeout: Option<Period>,
    pub is_cancelled: &'a dyn Fn() -> bool,
}

pub fn check(
    command: &str,
    dir: &Path,
    env: &[(&str, &str)],
    timeout: Option<Period>,
) -> Result<Exit> {
    let limit = timeout.map(|_| TimeLimit { timeout, is_cancelled: &|| false });
    let mut shell = platform::shell(command);
    run(shell.envs(env.iter().copied()).current_dir(dir).stdin(Stdio::null()), limit)
}

/// Runs any program to its end, or to `limit`.
pub fn run(command: &mut Command, limit: Option<TimeLimit>) -> Result<Exit> {
    let mut attempt = || {
        // A file, since a pipe would stay open for as long as anything that the command leaves running.
        let mut output = tempfile::tempfile()?;
        if limit.is_some() {
            platform::lead_group(command);
        }
        let mut child = command.stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
        let started = Instant::now();
        if let Some(TimeLimit { timeout, is_cancelled }) = limit {
            let is_late = || timeout.is_some_and(|limit| started.elapsed() > limit.as_duration());
            while child.try_wait()?.is_none() && !is_late() && !is_cancelled() {
                let pause = started.elapsed() / 8;
                std::thread::sleep(
                    pause.clamp(Duration::from_millis(1), Duration::from_millis(50)),
                );
            }
            platform::kill_group(child.id());
        }
        let how = match (child.wait()?, limit.and_then(|limit| limit.timeout)) {
            (status, _) if status.success() => return Ok(Ok(())),
            (_, Some(limit)) if started.elapsed() > limit.as_duration() => {
                format!("was stopped after {limit}")
            }
            (status, _) => format!("failed ({status})"),
        };
        let mut tail = Vec::new();
        output.seek(SeekFrom::Start(output.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        output.read_to_end(&mut tail)?;
        let tail = String::from_utf8_lossy(&tail).trim().to_owned();
        Ok(Err(if tail.is_empty() { how } else { format!("{how}:\n{tail}") }))
    };
    attempt().map_err(|error: std::io::Error| {
        let dir = command.get_current_dir().unwrap_or(Path::new("."));
        Error::io(format!("run a command in {}", dir.display()), error)
    })
}
