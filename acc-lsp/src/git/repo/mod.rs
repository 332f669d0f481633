//! Makes and merges commits without a checkout, so that work can be saved and tried together while
//! nobody's files, index or `HEAD` move.
//!
//! A project outside git has a private repository in its state directory, so that everything built
//! on this works the same there.

mod advance;
mod answers;
mod history;
mod ignored;
mod merge;
mod snapshot;
mod unfinished;

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;
use std::{fs, io};

pub use self::advance::NotMoved;
use self::answers::{AnswerCache, is_id};
pub use self::merge::{Difference, Merged};
pub use self::snapshot::{Selection, Snapshot};
pub use self::unfinished::{operation_in, suspended_branch, unfinished};
use super::location::{COPY_MARK, RepoLocation};
use super::{Git, location};
use crate::common::error::{Error, Result};
use crate::platform;
use crate::platform::files;

/// The branch of the private repository. Each of its commits is the directory at some moment.
const PRIVATE_BASE: &str = "directory";

pub struct Repo {
    git_dir: PathBuf,
    /// The top of the main checkout.
    pub top: PathBuf,
    /// From there to the project's root, with a slash after it unless it is empty.
    pub prefix: String,
    pub is_private: bool,
    /// The directory for this project's logs and indexes.
    scratch: PathBuf,
    /// The directory for locks, which all the projects of a repository share as they share its branches.
    shared: PathBuf,
    has_identity: OnceLock<bool>,
    /// The default branch, unless that is only whichever is checked out.
    named_default: OnceLock<Option<String>>,
    answers: AnswerCache,
}

impl Repo {
    pub fn open(location: &RepoLocation) -> Result<Self> {
        let scratch = location.state_dir()?.join("work");
        let shared =
            location.common_dir.as_ref().map_or(scratch.clone(), |dir| dir.join("acc/work"));
        for dir in [&scratch, &shared] {
            fs::create_dir_all(dir)
                .map_err(|error| Error::io(format!("create {}", dir.display()), error))?;
        }
        let prefix =
            files::relative(Path::new(""), &location.prefix).filter(|prefix| prefix != ".");
        let repo = Self {
            git_dir: location.common_dir.clone().unwrap_or_else(|| scratch.join("git")),
            top: location.top_of(&location.main_root).to_owned(),
            prefix: prefix.map(|prefix| prefix + "/").unwrap_or_default(),
            is_private: location.common_dir.is_none(),
            scratch,
            shared,
            has_identity: OnceLock::new(),
            named_default: OnceLock::new(),
            answers: AnswerCache::default(),
        };
        if repo.is_private && !repo.git_dir.join("info/exclude").exists() {
            let _lock = repo.lock("create")?;
            Git::at(&repo.scratch).run(["init", "--quiet", "--bare", "--template=", "git"])?;
            files::write(
                &repo.git_dir.join("info/attributes"),
                "* -text -filter -ident -working-tree-encoding\n",
            )?;
            files::write(
                &repo.git_dir.join("info/exclude"),
                "node_modules/\n/target/\n.acc-memory.md\n",
            )?;
        }
        Ok(repo)
    }

    /// Waits for a lock that the operating system drops with this process.
    pub fn lock(&self, name: &str) -> Result<fs::File> {
        self.locking(name, |file| file.lock().map(|()| file))
    }

    /// Takes a lock, unless another process has it.
    pub fn try_lock(&self, name: &str) -> Result<Option<fs::File>> {
        self.locking(name, |file| Ok(file.try_lock().is_ok().then_some(file)))
    }

    fn locking<T>(&self, name: &str, lock: fn(fs::File) -> io::Result<T>) -> Result<T> {
        let file = fs::File::create(self.shared.join(format!("{name}.lock")));
        file.and_then(lock).map_err(|error| Error::io(format!("lock {name}"), error))
    }

    /// Returns a name for a lock that does not stop the repository's other projects.
    pub fn per_project(&self, name: &str) -> String {
        format!("{}{name}", self.prefix.replace('/', "+"))
    }

    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.join(name)
    }

    /// Returns a git command in its own process group: killed with us, it would leave locks behind.
    pub fn command<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = self.attached(args);
        platform::lead_group(&mut command);
        command
    }

    fn attached<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = Git::at(&self.top).command(args);
        command.env("GIT_DIR", &self.git_dir);
        command
    }

    /// A command on the files in `dir`, through an index that is not the user's.
    pub fn on(&self, dir: &Path, index: &Path, args: &[&str]) -> Command {
        let mut command = self
            .command(["-c", "core.splitIndex=false", "-c", "core.bare=false"].iter().chain(args));
        command.current_dir(dir).env("GIT_WORK_TREE", dir).env("GIT_INDEX_FILE", index);
        // A worktree has settings of its own there, and the rest of a split index.
        command.envs(self.git_dir_in(dir).map(|git_dir| ("GIT_DIR", git_dir)));
        command
    }

    /// Returns the git directory of the checkout at `top`, if that is one of this repository.
    pub fn git_dir_in(&self, top: &Path) -> Option<PathBuf> {
        location::git_dir_of(top).filter(|git_dir| location::common_dir_of(git_dir) == self.git_dir)
    }

    /// Returns the index of a checkout, or outside git, that of the project's directory.
    pub fn index_in(&self, top: &Path) -> PathBuf {
        self.git_dir_in(top).map_or(self.scratch("directory.index"), |dir| dir.join("index"))
    }

    pub fn run(&self, args: &[&str]) -> Result<String> {
        finish(self.command(args), None)
    }

    /// Runs a command whose output depends on `objects` alone, unless that output is known.
    fn query(&self, objects: &[&str], args: &[&str]) -> Result<String> {
        self.answers.get(objects, args, || self.run(args))
    }

    pub fn resolve(&self, name: &str) -> Option<String> {
        let commit = format!("{name}^{{commit}}");
        self.run(&["rev-parse", "-q", "--verify", "--end-of-options", &commit]).ok()
    }

    pub fn tip_of(&self, branch: &str) -> Option<String> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.query(&[commit], &["rev-parse", &format!("{commit}^{{tree}}")])
    }

    pub fn is_ancestor(&self, earlier: &str, later: &str) -> bool {
        if is_id(earlier) && is_id(later) {
            return self.fork(earlier, later).is_ok_and(|fork| fork == earlier);
        }
        self.run(&["merge-base", "--is-ancestor", "--end-of-options", earlier, later]).is_ok()
    }

    /// The branch that work returns to, and its commit. Outside git that is the directory as it is now.
    pub fn base(&self, configured: Option<&str>) -> Result<(String, String)> {
        if self.is_private {
            let (_lock, name) = (self.lock("base")?, format!("refs/heads/{PRIVATE_BASE}"));
            let (last, index) = (self.resolve(&name), self.index_in(&self.top));
            remove_lock(&index);
            let git = |args: &[&str]| finish(self.on(&self.top, &index, args), None);
            git(&["add", "--update"])?;
            let skip = format!("--exclude={COPY_MARK}");
            let new = split(&git(&["ls-files", "-z", "--others", "--exclude-standard", &skip])?);
            let add = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
            feed(self.on(&self.top, &index, &add), &new)?;
            let tree = git(&["write-tree"])?;
            let tip = match last {
                Some(last) if self.tree_of(&last)? == tree => last,
                last => self.commit(
                    &tree,
                    &Vec::from_iter(last.as_deref()),
                    "The directory as it stands",
                )?,
            };
            self.set_ref(&name, &tip)?;
            return Ok((PRIVATE_BASE.to_owned(), tip));
        }
        if configured.is_none()
            && let Some(branch) =
                self.named_default.get_or_init(|| Git::at(&self.top).named_default_branch())
            && let Some(tip) = self.tip_of(branch)
        {
            return Ok((branch.clone(), tip));
        }
        let branch = configured
            .map(str::to_owned)
            .or_else(|| Git::at(&self.top).default_branch())
            .unwrap_or_default();
        match self.tip_of(&branch) {
            Some(tip) => Ok((branch, tip)),
            None => Err(Error::refused(format!("The base branch `{branch}` has no commit here"))
                .hint("Make a first commit, or correct multi_agent.base.")),
        }
    }

    /// Whether `git commit` would sign.
    pub fn signs_commits(&self) -> bool {
        !self.is_private
            && self.run(&["config", "--bool", "commit.gpgSign"]).is_ok_and(|on| on == "true")
    }

    /// Makes a commit that is not signed. No hook runs for it.
    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        self.commit_as(tree, parents, message, false)
    }

    pub fn commit_as(
        &self,
        tree: &str,
        parents: &[&str],
        message: &str,
        sign: bool,
    ) -> Result<String> {
        let mut command = self.attached(
            ["commit-tree", tree]
                .into_iter()
                .chain(sign.then_some("--gpg-sign"))
                .chain(parents.iter().flat_map(|parent| ["-p", parent])),
        );
        // Signing may ask for a passphrase, which only the terminal's own group can do.
        if !sign {
            platform::lead_group(&mut command);
        }
        if !*self.has_identity.get_or_init(|| self.run(&["var", "GIT_COMMITTER_IDENT"]).is_ok()) {
            for role in ["AUTHOR", "COMMITTER"] {
                command
                    .env(format!("GIT_{role}_NAME"), "acc-lsp")
                    .env(format!("GIT_{role}_EMAIL"), "acc-lsp@example.invalid");
            }
        }
        let commit = finish(command, Some(format!("{}\n", message.replace('\0', " ")).as_bytes()))?;
        self.answers.put(&[tree], &["rev-parse", &format!("{commit}^{{tree}}")], tree);
        for parent in parents {
            self.answers.put(&[parent], &["merge-base", parent, &commit], parent);
        }
        Ok(commit)
    }

    /// Sets a ref that is ours alone, so a lock on it can only be left from our own death.
    pub fn set_ref(&self, name: &str, commit: &str) -> Result<()> {
        let set = || self.run(&["update-ref", "-m", "commit: acc-lsp", name, commit]).map(drop);
        set().or_else(|_| {
            remove_lock(&self.git_dir.join(name));
            set()
        })
    }

    /// Drops git's record of a worktree of ours whose directory is gone.
    pub fn forget_worktree(&self, name: &str) {
        let _ = fs::remove_dir_all(self.git_dir.join("worktrees").join(name));
    }

    /// Paths from the top as paths from the project's root, leaving out those outside it.
    pub fn in_project<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        paths
            .into_iter()
            .filter_map(|path| path.strip_prefix(&self.prefix))
            .map(str::to_owned)
            .collect()
    }

    fn private_dir(&self) -> Result<tempfile::TempDir> {
        tempfile::tempdir_in(&self.scratch)
            .map_err(|error| Error::io(format!("write in {}", self.scratch.display()), error))
    }
}

/// Runs git in a checkout, on its own index, as its user would.
pub fn inside(top: &Path, args: &[&str]) -> Result<String> {
    finish(command_inside(top, args), None)
}

fn command_inside(top: &Path, args: &[&str]) -> Command {
    let mut command = Git::at(top).command(args);
    command
        .env("GIT_CEILING_DIRECTORIES", top.parent().unwrap_or(top))
        .env_remove("GIT_LITERAL_PATHSPECS")
        .env_remove("GIT_NO_LAZY_FETCH");
    platform::lead_group(&mut command);
    command
}

/// Returns the fields of what git prints with `-z`.
pub fn split(listed: &str) -> Vec<String> {
    listed.split('\0').filter(|field| !field.is_empty()).map(str::to_owned).collect()
}

pub fn remove_lock(locked: &Path) {
    let _ = fs::remove_file(locked.with_added_extension("lock"));
}

/// Returns what a command that must succeed has printed, without the last line break.
pub fn finish(command: Command, input: Option<&[u8]>) -> Result<String> {
    answer(command, input, &[0])
}

/// Returns the output of a command that exits with 1 when it finds nothing.
fn ask(command: Command, input: Option<&[u8]>) -> Result<String> {
    answer(command, input, &[0, 1])
}

/// Runs a command that reads `lines` with `-z`, unless there are none.
fn feed(command: Command, lines: &[String]) -> Result<String> {
    let input: String = lines.iter().map(|line| format!("{line}\0")).collect();
    if lines.is_empty() { Ok(String::new()) } else { finish(command, Some(input.as_bytes())) }
}

fn answer(mut command: Command, input: Option<&[u8]>, codes: &[i32]) -> Result<String> {
    let output = output(&mut command, input)?;
    match output.status.code().is_some_and(|code| codes.contains(&code)) {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned()),
        false => Err(failed(&command, &output)),
    }
}

fn output(command: &mut Command, input: Option<&[u8]>) -> Result<Output> {
    let mut attempt = || {
        if let Some(input) = input {
            // A file, which git reads whole even if we die, and which cannot fill up as a pipe can.
            let mut file = tempfile::tempfile()?;
            file.write_all(input).and_then(|()| file.rewind())?;
            command.stdin(file);
        }
        command.output()
    };
    attempt().map_err(|error| Error::io("run git", error))
}

fn failed(command: &Command, output: &Output) -> Error {
    let verb = command
        .get_args()
        .filter_map(OsStr::to_str)
        .find(|word| !word.starts_with('-') && !word.contains('='));
    Error::io(
        format!("run git {}", verb.unwrap_or_default()),
        String::from_utf8_lossy(&output.stderr).trim(),
    )
}
