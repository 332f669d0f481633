//! Scratch repositories, cut off from the user's home, config and identity.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use tempfile::TempDir;

use crate::{Editor, EditorBuilder, Json, Reply, binary, each};

pub const CONFIG: &str = ".acc/config/config.yaml";
/// Git's `user.name` in every sandbox, and so the worker of an editor that gives no name.
pub const PERSON: &str = "Tester";

/// A temporary directory with a home of its own. It goes with the last handle to it.
#[derive(Clone)]
pub struct Sandbox {
    _dir: Arc<TempDir>,
    pub root: PathBuf,
}

impl Default for Sandbox {
    fn default() -> Self {
        let dir = TempDir::with_prefix("acc-test-").unwrap();
        let sandbox = Self { root: dir.path().canonicalize().unwrap(), _dir: Arc::new(dir) };
        let git_config = format!(
            "[user]\nname = {PERSON}\nemail = tester@example.invalid\n\
             [init]\ndefaultBranch = main\n[maintenance]\nauto = false\n"
        );
        sandbox.folder("home").write(".gitconfig", git_config);
        sandbox
    }
}

impl Sandbox {
    /// A directory in the sandbox, made if it is missing.
    pub fn folder(&self, name: &str) -> Checkout {
        let root = self.root.join(name);
        fs::create_dir_all(&root).unwrap();
        Checkout { sandbox: self.clone(), root }
    }

    /// A git repository on `main`, with `files` in its first commit.
    pub fn repository(&self, name: &str, files: &[(&str, &str)]) -> Checkout {
        let checkout = self.folder(name);
        files.iter().for_each(|(path, text)| checkout.write(path, text));
        checkout.git(&["init", "--quiet"]);
        if let Some(url) = crate::ledger_url() {
            checkout.git(&["config", "acc.ledgerUrl", url]);
            let unique = format!("{}-{:x}", std::process::id(), fastrand::u64(..));
            checkout.git(&["config", "acc.project", &unique]);
        }
        checkout.commit("Start");
        checkout
    }
}

/// A directory to work in: a checkout, or any other folder of a sandbox.
#[derive(Clone)]
pub struct Checkout {
    pub sandbox: Sandbox,
    pub root: PathBuf,
}

impl Checkout {
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// A folder inside this one.
    pub fn below(&self, path: &str) -> Self {
        Self { sandbox: self.sandbox.clone(), root: self.path(path) }
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// Replaces the first `old` in a file, which must have one.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no `{old}`:\n{text}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Any program, to run here with the sandbox's environment and no terminal.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let home = self.sandbox.root.join("home");
        let mut command = Command::new(program);
        command.current_dir(&self.root).stdin(Stdio::null()).env_clear();
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", &home).env("LANG", "C.UTF-8").env("GIT_CONFIG_NOSYSTEM", "1");
        for kind in ["CONFIG", "CACHE", "DATA", "STATE"] {
            command.env(format!("XDG_{kind}_HOME"), home.join(kind.to_lowercase()));
        }
        command.env("TMPDIR", &self.sandbox.root);
        command
    }

    /// Runs git, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.command("git").args(args).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {output:#?}");
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }

    /// A linked worktree on a new branch. Both, and so its worker, are called `name`.
    #[track_caller]
    pub fn worktree(&self, name: &str) -> Self {
        let worktree = self.sandbox.folder(name);
        self.git(&["worktree", "add", "--quiet", "-b", name, worktree.root.to_str().unwrap()]);
        worktree
    }

    /// `acc-lsp --json ARGS`, to run or to spawn.
    pub fn acc_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(binary());
        command.arg("--json").args(args).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs `acc-lsp --json` with the words of `line`.
    #[track_caller]
    pub fn acc(&self, line: &str) -> Reply {
        self.acc_args(&line.split_whitespace().collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn acc_args(&self, args: &[&str]) -> Reply {
        Reply::from(self.acc_command(args).output().unwrap())
    }

    /// What a person reads: standard output, then standard error.
    pub fn acc_text(&self, args: &[&str]) -> String {
        let output = self.command(binary()).args(args).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    /// The board's claims, each as `WORKER SCOPE`, seen by nobody so that no lease is renewed.
    #[track_caller]
    pub fn claims(&self) -> Vec<String> {
        let board = self.acc("agents --worker onlooker").ok();
        let pairs = each(&board["claims"], "worker").into_iter();
        pairs.zip(each(&board["claims"], "scope")).map(|(who, what)| who + " " + &what).collect()
    }

    /// What `check` reports under one code.
    #[track_caller]
    pub fn check(&self, code: &str) -> Vec<Json> {
        let report = self.acc_args(&["check", "--exit-zero", "--code", code]).ok();
        report["diagnostics"].as_array().unwrap().clone()
    }

    /// A language server on this folder, with the default client.
    pub fn editor(&self) -> Editor {
        EditorBuilder::new(self).start()
    }
}

impl AsRef<Path> for Checkout {
    fn as_ref(&self) -> &Path {
        &self.root
    }
}
