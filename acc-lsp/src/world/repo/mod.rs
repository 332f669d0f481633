//! Makes and merges commits without a checkout, so that work can be saved and tried together while
//! nobody's files, index or `HEAD` move.
//!
//! A project outside git has a private repository in its state directory, so that everything built
//! on this works the same there.

mod advance;
mod view;

use std::ffi::OsStr;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

pub use self::advance::{Holder, Stay, is_rebasing};
pub use self::view::View;
use super::git::Git;
use super::site::{COPY_MARK, Site};
use super::{files, platform};
use crate::rules::error::{Error, Result};

/// Lists the tracked files that differ from an index.
const CHANGED: &[&str] = &["--modified", "--deleted"];

/// The branch of the private repository. Each of its commits is the directory at some moment.
const PRIVATE_BASE: &str = "directory";

pub struct Repo {
    git_dir: PathBuf,
    /// The top of the main checkout.
    pub top: PathBuf,
    /// From there to the project's root, with a slash after it unless it is empty.
    pub prefix: String,
    pub is_private: bool,
    /// For indexes and locks of our own.
    scratch: PathBuf,
    has_identity: OnceLock<bool>,
}

/// One file that differs between two trees: its mode and id on each side.
#[derive(Clone, Debug)]
pub struct Difference {
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// A directory's files as a tree.
pub struct Snapshot {
    pub tree: String,
    /// False if it holds a repository of its own, which a tree cannot.
    pub is_whole: bool,
}

impl Repo {
    pub fn open(site: &Site) -> Result<Self> {
        let scratch = site.state_dir()?.join("work");
        fs::create_dir_all(&scratch)
            .map_err(|error| Error::io(format!("create {}", scratch.display()), error))?;
        let prefix = files::relative(Path::new(""), &site.prefix).filter(|prefix| prefix != ".");
        let repo = Self {
            git_dir: site.common_dir.clone().unwrap_or_else(|| scratch.join("git")),
            top: site.top_of(&site.main_root).to_owned(),
            prefix: prefix.map(|prefix| prefix + "/").unwrap_or_default(),
            is_private: site.common_dir.is_none(),
            scratch,
            has_identity: OnceLock::new(),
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
        let lock = fs::File::create(self.scratch.join(format!("{name}.lock")))
            .and_then(|file| file.lock().map(|()| file));
        lock.map_err(|error| Error::io(format!("lock {name}"), error))
    }

    /// `None` if another process has it.
    pub fn try_lock(&self, name: &str) -> Result<Option<fs::File>> {
        let file = fs::File::create(self.scratch.join(format!("{name}.lock")));
        Ok(Some(file.map_err(|error| Error::io(format!("lock {name}"), error))?)
            .filter(|file| file.try_lock().is_ok()))
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.join(name)
    }

    /// In a group of its own: git that is killed with us would leave its locks behind.
    pub(super) fn command<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = Git::at(&self.top).command(args);
        command.env("GIT_DIR", &self.git_dir);
        platform::lead_group(&mut command);
        command
    }

    /// A command on the files in `dir`, through an index that is not the user's.
    pub(super) fn on(&self, dir: &Path, index: &Path, args: &[&str]) -> Command {
        let mut command = self
            .command(["-c", "core.splitIndex=false", "-c", "core.bare=false"].iter().chain(args));
        command.current_dir(dir).env("GIT_WORK_TREE", dir).env("GIT_INDEX_FILE", index);
        command
    }

    pub fn run(&self, args: &[&str]) -> Result<String> {
        finish(self.command(args), None)
    }

    pub fn resolve(&self, name: &str) -> Option<String> {
        self.run(&[
            "rev-parse",
            "-q",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .ok()
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.run(&["rev-parse", &format!("{commit}^{{tree}}")])
    }

    pub fn is_ancestor(&self, earlier: &str, later: &str) -> bool {
        self.run(&["merge-base", "--is-ancestor", "--end-of-options", earlier, later]).is_ok()
    }

    /// The branch that work returns to, and its commit. Outside git that is the directory as it is now.
    pub fn base(&self, configured: Option<&str>) -> Result<(String, String)> {
        if self.is_private {
            let (_lock, name) = (self.lock("base")?, format!("refs/heads/{PRIVATE_BASE}"));
            let (last, index) = (self.resolve(&name), self.scratch("directory.index"));
            remove_lock(&index);
            let tree = self.stage(&self.top, &index, CHANGED, &["."])?.tree;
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
        let branch = configured
            .map(str::to_owned)
            .or_else(|| Git::at(&self.top).default_branch())
            .unwrap_or_default();
        match self.resolve(&format!("refs/heads/{branch}")) {
            Some(tip) => Ok((branch, tip)),
            None => Err(Error::refused(format!("The base branch `{branch}` has no commit here"))
                .hint("Make a first commit, or correct multi_agent.base.")),
        }
    }

    /// No hook runs for it.
    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let mut command = self.command(
            ["commit-tree", tree]
                .into_iter()
                .chain(parents.iter().flat_map(|parent| ["-p", parent])),
        );
        if !*self.has_identity.get_or_init(|| self.run(&["var", "GIT_COMMITTER_IDENT"]).is_ok()) {
            for role in ["AUTHOR", "COMMITTER"] {
                command
                    .env(format!("GIT_{role}_NAME"), "acc-lsp")
                    .env(format!("GIT_{role}_EMAIL"), "acc-lsp@example.invalid");
            }
        }
        finish(command, Some(format!("{}\n", message.replace('\0', " ")).as_bytes()))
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

    /// The merged tree, or the paths that git cannot merge.
    pub fn merge(
        &self,
        ours: &str,
        theirs: &str,
    ) -> Result<std::result::Result<String, Vec<String>>> {
        let mut command = self.command([
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            "-z",
            ours,
            theirs,
        ]);
        let output = command.output().map_err(|error| Error::io("run git", error))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let mut fields = text.split('\0').filter(|field| !field.is_empty()).map(str::to_owned);
        match (output.status.code(), fields.next()) {
            (Some(0), Some(tree)) => Ok(Ok(tree)),
            (Some(1), Some(_)) => Ok(Err(fields.collect())),
            _ => Err(failed(&command, &output)),
        }
    }

    pub fn differences(&self, old: &str, new: &str) -> Result<Vec<Difference>> {
        let raw = self.run(&["diff-tree", "-r", "-z", "--no-renames", old, new])?;
        let side = |mode: &str, id: &str| (mode != "000000").then(|| format!("{mode} {id}"));
        let fields: Vec<&str> = raw.split('\0').collect();
        let read = |pair: &[&str]| match pair[0]
            .trim_start_matches(':')
            .split(' ')
            .collect::<Vec<_>>()[..]
        {
            [old_mode, new_mode, old, new, _] => Some(Difference {
                path: pair[1].to_owned(),
                old: side(old_mode, old),
                new: side(new_mode, new),
            }),
            _ => None,
        };
        Ok(fields.chunks_exact(2).filter_map(read).collect())
    }

    /// The files that `commit` has changed since it left `base`, from the top.
    pub fn changed(&self, base: &str, commit: &str) -> Result<Vec<String>> {
        let fork = self.run(&["merge-base", base, commit])?;
        Ok(self.differences(&fork, commit)?.into_iter().map(|difference| difference.path).collect())
    }

    /// Paths from the top as paths from the project's root, leaving out those outside it.
    pub fn in_project<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        paths
            .into_iter()
            .filter_map(|path| path.strip_prefix(&self.prefix))
            .map(str::to_owned)
            .collect()
    }

    /// The files of `dir` that git does not ignore. `seed` is an index that already knows most of
    /// them. With `paths`, all other files are as `from` has them.
    pub fn snapshot(
        &self,
        dir: &Path,
        from: &str,
        seed: Option<&Path>,
        paths: Option<&[String]>,
    ) -> Result<Snapshot> {
        let own = self.private_dir()?;
        let index = own.path().join("index");
        if paths.is_some() || seed.is_none_or(|seed| copy_index(seed, &index).is_err()) {
            finish(self.on(dir, &index, &["read-tree", from]), None)?;
        }
        match paths {
            Some([]) => Ok(Snapshot { tree: self.tree_of(from)?, is_whole: true }),
            // This index knows no file's date, so to find the modified ones git would read them
            // all, those outside `paths` too.
            Some(paths) => self.stage(
                dir,
                &index,
                &["--cached"],
                &Vec::from_iter(paths.iter().map(String::as_str)),
            ),
            None => self.stage(dir, &index, CHANGED, &["."]),
        }
    }

    /// Adds the new files within `paths`, and updates those that the options `tracked` list.
    fn stage(
        &self,
        dir: &Path,
        index: &Path,
        tracked: &[&str],
        paths: &[&str],
    ) -> Result<Snapshot> {
        let skip = format!("--exclude={COPY_MARK}");
        let new = ["--others", "--exclude-standard", &skip, "--"];
        let list = [&["ls-files", "-z"], tracked, &new, paths].concat();
        let mut list = self.on(dir, index, &list);
        let names = succeed(&mut list, None)?;
        finish(
            self.on(
                dir,
                index,
                &["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
            ),
            Some(&names),
        )?;
        let is_whole = !names.windows(2).any(|pair| pair == b"/\0");
        Ok(Snapshot { tree: finish(self.on(dir, index, &["write-tree"]), None)?, is_whole })
    }

    /// A commit on `start` that makes the changes from the tree of `ground` to `tree`, or the
    /// paths where `ground` differs too much from `start` for that.
    pub fn replay(
        &self,
        start: &str,
        ground: &str,
        tree: &str,
        message: &str,
    ) -> Result<std::result::Result<String, Vec<String>>> {
        let start_tree = self.tree_of(start)?;
        let merged = match self.tree_of(ground)? == start_tree {
            true => Ok(tree.to_owned()),
            // Both get `ground` as their parent, which makes it the base of the merge.
            false => self.merge(
                &self.commit(&start_tree, &[ground], "Start")?,
                &self.commit(tree, &[ground], "Work")?,
            )?,
        };
        match merged {
            Ok(tree) if tree == start_tree => Ok(Ok(start.to_owned())),
            Ok(tree) => self.commit(&tree, &[start], message).map(Ok),
            Err(paths) => Ok(Err(paths)),
        }
    }

    fn private_dir(&self) -> Result<tempfile::TempDir> {
        tempfile::tempdir_in(&self.scratch)
            .map_err(|error| Error::io(format!("write in {}", self.scratch.display()), error))
    }
}

/// Git trusts an entry only if it is older than the index, so the copy keeps that date.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    let written = fs::metadata(from)?.modified()?;
    fs::copy(from, to)?;
    fs::File::options().write(true).open(to)?.set_modified(written)
}

pub(super) fn remove_lock(locked: &Path) {
    let _ = fs::remove_file(locked.with_added_extension("lock"));
}

/// What a command that must succeed has printed, without the last line break.
pub(super) fn finish(mut command: Command, input: Option<&[u8]>) -> Result<String> {
    Ok(String::from_utf8_lossy(&succeed(&mut command, input)?).trim_end_matches('\n').to_owned())
}

fn succeed(command: &mut Command, input: Option<&[u8]>) -> Result<Vec<u8>> {
    let attempt = |command: &mut Command| {
        if let Some(input) = input {
            // A file, which git reads whole even if we die, and which cannot fill up as a pipe can.
            let mut file = tempfile::tempfile()?;
            file.write_all(input).and_then(|()| file.rewind())?;
            command.stdin(file);
        }
        command.output()
    };
    let output = attempt(command).map_err(|error| Error::io("run git", error))?;
    if output.status.success() { Ok(output.stdout) } else { Err(failed(command, &output)) }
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
