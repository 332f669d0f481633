//! Runs a command that the user wrote, such as a task's `accept`. It reaches the shell exactly as
//! written: whatever else it needs is in its environment.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::platform;
use crate::rules::error::{Error, Result};
use crate::rules::time::Period;

/// How much of a failed command's output is quoted.
const TAIL_BYTES: u64 = 2000;

/// The inner error says how the command failed, and from its second line on has the end of its output.
pub fn check(
    command: &str,
    dir: &Path,
    env: &[(&str, &str)],
    timeout: Option<Period>,
) -> Result<std::result::Result<(), String>> {
    run(platform::shell(command).envs(env.iter().copied()), dir, timeout)
}

/// The same for any program.
pub fn run(
    shell: &mut Command,
    dir: &Path,
    timeout: Option<Period>,
) -> Result<std::result::Result<(), String>> {
    let mut attempt = || {
        // A file, since a pipe would stay open for as long as anything that the command leaves running.
        let mut output = tempfile::tempfile()?;
        shell.current_dir(dir).stdin(Stdio::null());
        if timeout.is_some() {
            platform::lead_group(shell);
        }
        let mut child = shell.stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
        let started = Instant::now();
        let how = loop {
            match (child.try_wait()?, timeout) {
                (Some(status), _) if status.success() => return Ok(Ok(())),
                (Some(status), _) => break format!("failed ({status})"),
                (None, Some(limit)) if started.elapsed() > limit.as_duration() => {
                    platform::kill_group(child.id());
                    child.wait()?;
                    break format!("was stopped after {limit}");
                }
                (None, _) => std::thread::sleep(
                    (started.elapsed() / 8)
                        .clamp(Duration::from_millis(1), Duration::from_millis(50)),
                ),
            }
        };
        let mut tail = Vec::new();
        output.seek(SeekFrom::Start(output.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        output.read_to_end(&mut tail)?;
        let tail = String::from_utf8_lossy(&tail).trim().to_owned();
        Ok(Err(if tail.is_empty() { how } else { format!("{how}:\n{tail}") }))
    };
    attempt().map_err(|error: std::io::Error| {
        Error::io(format!("run a command in {}", dir.display()), error)
    })
}
