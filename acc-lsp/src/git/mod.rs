//! Running the `git` program.

pub mod disk;
pub mod location;
pub mod repo;
pub mod sparse;
pub mod walk;

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::common::error::{Error, Result};

/// Set by git for its hooks. Left in place, they would point every command at one checkout.
const INHERITED: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

#[derive(Clone, Copy)]
pub struct Git<'a> {
    dir: &'a Path,
}

/// An object as `cat-file` gives it.
pub enum Blob {
    Missing,
    /// Past the size limit; only its id is known.
    Huge(String),
    Bytes(Vec<u8>),
}

impl<'a> Git<'a> {
    pub fn at(dir: &'a Path) -> Self {
        Self { dir }
    }

    /// A command that takes no optional lock, starts no monitor and fetches nothing.
    pub fn command<S: AsRef<OsStr>>(self, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = Command::new("git");
        command.current_dir(self.dir).stdin(Stdio::null());
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_LITERAL_PATHSPECS", "1"),
        ]);
        command.args(["-c", "core.fsmonitor=false", "-c", "diff.autoRefreshIndex=false"]);
        command.args(["-c", "log.showSignature=false"]).args(args);
        for name in INHERITED {
            command.env_remove(name);
        }
        command
    }

    pub fn run<S: AsRef<OsStr>>(self, args: impl IntoIterator<Item = S>) -> Result<String> {
        self.output(self.command(args))
    }

    /// The same for a command that would load the whole index and has no use for it.
    pub fn run_unindexed<S: AsRef<OsStr>>(
        self,
        args: impl IntoIterator<Item = S>,
    ) -> Result<String> {
        let mut command = self.command(args);
        // No file has that name, and git takes a missing index for an empty one.
        command.env("GIT_INDEX_FILE", "");
        self.output(command)
    }

    /// What `command` printed, if it succeeded.
    pub fn output(self, mut command: Command) -> Result<String> {
        let output = command.output().map_err(|error| self.failed(error))?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(self.failed(String::from_utf8_lossy(&output.stderr).trim())),
        }
    }

    /// The first line of the answer to a question that may have none.
    pub fn line<S: AsRef<OsStr>>(self, args: impl IntoIterator<Item = S>) -> Option<String> {
        self.run(args).ok()?.lines().next().filter(|line| !line.is_empty()).map(str::to_owned)
    }

    /// Passes each named object to `each`, in order, through one process.
    pub fn blobs(
        self,
        names: &[String],
        limit: u64,
        mut each: impl FnMut(&str, Blob),
    ) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let mut command = self.command(["cat-file", "--batch"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| self.failed(error))?;
        let (stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).ok_or_else(|| self.failed("no pipe"))?;
        let read = std::thread::scope(|threads| {
            threads.spawn(move || {
                let mut stdin = std::io::BufWriter::new(stdin);
                names.iter().try_for_each(|name| writeln!(stdin, "{name}"))
            });
            let mut stdout = BufReader::new(stdout);
            names
                .iter()
                .try_for_each(|name| next_blob(&mut stdout, limit).map(|blob| each(name, blob)))
        });
        child.wait().and(read).map_err(|error| self.failed(error))
    }

    /// False only if git says that no ignore rule matches.
    pub fn may_ignore(self, path: &str) -> bool {
        self.check_ignore(&["--no-index"], path) != Some(1)
    }

    /// Whether git says that a file is ignored, which a tracked one never is.
    pub fn ignores(self, path: &str) -> bool {
        // The first question spares most files the loading of the index.
        self.check_ignore(&["--no-index"], path) == Some(0)
            && self.check_ignore(&[], path) != Some(1)
    }

    /// The exit code of `git check-ignore`.
    fn check_ignore(self, options: &[&str], path: &str) -> Option<i32> {
        // This command takes no literal pathspecs. Behind `./` a name has no magic.
        let mut command =
            self.command([&["check-ignore", "-q"], options, &[&format!("./{path}")]].concat());
        command.env_remove("GIT_LITERAL_PATHSPECS").output().ok()?.status.code()
    }

    /// The branch that work returns to unless the config names one.
    pub fn default_branch(self) -> Option<String> {
        self.named_default_branch()
            .or_else(|| self.line(["symbolic-ref", "--quiet", "--short", "HEAD"]))
    }

    /// Returns the default branch, if the remote names it or it has a usual name.
    pub fn named_default_branch(self) -> Option<String> {
        let remote = self.line(["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
        if let Some(branch) =
            remote.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/"))
        {
            return Some(branch.to_owned());
        }
        let branches =
            self.run(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]).ok()?;
        let configured = self.line(["config", "init.defaultBranch"]);
        let mut usual = configured.into_iter().chain(["main", "master", "trunk"].map(String::from));
        usual.find(|name| branches.lines().any(|branch| branch == name))
    }

    fn failed(self, cause: impl std::fmt::Display) -> Error {
        Error::io(format!("run git in {}", self.dir.display()), cause)
    }
}

fn next_blob(stdout: &mut impl BufRead, limit: u64) -> std::io::Result<Blob> {
    let mut header = String::new();
    if stdout.read_line(&mut header)? == 0 {
        return Err(std::io::ErrorKind::UnexpectedEof.into());
    }
    let fields: Vec<&str> = header.split_whitespace().collect();
    let [id, kind, size] = fields[..] else { return Ok(Blob::Missing) };
    let Ok(size) = size.parse::<u64>() else { return Ok(Blob::Missing) };
    let mut body = stdout.take(size + 1);
    if kind != "blob" || size > limit {
        std::io::copy(&mut body, &mut std::io::sink())?;
        return Ok(if kind == "blob" { Blob::Huge(id.to_owned()) } else { Blob::Missing });
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    body.read_to_end(&mut bytes)?;
    bytes.pop();
    Ok(Blob::Bytes(bytes))
}
