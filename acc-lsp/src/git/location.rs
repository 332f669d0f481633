//! Where a project is: its root, its checkouts and its ledger.
//!
//! This reads git's own pointer files rather than running git, because a claim must cost less
//! than starting a process does.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::Git;
use crate::common::checkout::MAIN;
use crate::common::error::{Error, Result};
use crate::platform;
use crate::platform::files;

/// In the root of an isolated copy, which has no `.git`: it names the main checkout's root.
pub const COPY_MARK: &str = ".acc-copy";
/// The worktree in which merged work is tested. It is nobody's, and so no checkout of the project.
pub const INTEGRATION: &str = "acc-lsp-integration-checkout";
/// A file in a git directory that lies apart from its main checkout. It names that checkout's top.
const ADDRESS: &str = "acc/main-checkout";

/// One working tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Worktree {
    /// Git's name for the worktree, or [`MAIN`].
    pub name: String,
    /// The project's root in this tree.
    pub root: PathBuf,
    /// Holds its `HEAD` and index. `None` outside git.
    pub git_dir: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct RepoLocation {
    pub tree: Worktree,
    /// Shared by all worktrees. `None` outside git.
    pub common_dir: Option<PathBuf>,
    /// The project's root in the main checkout, whose config rules all.
    pub main_root: PathBuf,
    /// From the top of a working tree to the project's root; empty unless `.acc/` lies deeper.
    pub prefix: PathBuf,
}

impl RepoLocation {
    /// The project that holds `start`: the checkout's outermost directory with `.acc/`, so that one
    /// further in hides no claim, else the checkout. With `exact` it is the nearest, else `start`.
    pub fn locate(start: &Path, exact: bool) -> Result<Self> {
        let start = dunce::canonicalize(start)
            .map_err(|error| Error::usage(format!("Cannot open {}: {error}", start.display())))?;
        let start = start.ancestors().find(|dir| dir.is_dir()).unwrap_or(&start);
        Ok(Self::locate_copy(start).unwrap_or_else(|| Self::locate_checkout(start, exact)))
    }

    /// Locates a directory that is no isolated copy. From a bare repository it takes one step,
    /// to the worktree that stands in, since pointer files can lead in a ring.
    fn locate_checkout(start: &Path, exact: bool) -> Self {
        let found = checkout_around(start);
        let stand_in = match &found {
            Some((_, git_dir)) if *git_dir != common_dir_of(git_dir) => None,
            Some((_, git_dir)) => stand_in_for_bare(git_dir),
            None => start.ancestors().find_map(stand_in_for_bare),
        };
        let (start, found) =
            stand_in.as_deref().map_or((start, found), |top| (top, checkout_around(top)));
        let Some((top, git_dir)) = found else {
            let root = start.ancestors().find(|dir| dir.join(".acc").is_dir()).unwrap_or(start);
            let tree = Worktree { name: MAIN.to_owned(), root: root.to_owned(), git_dir: None };
            return Self {
                tree,
                common_dir: None,
                main_root: root.to_owned(),
                prefix: PathBuf::new(),
            };
        };
        let common_dir = common_dir_of(&git_dir);
        let is_main = git_dir == common_dir;
        let main_top = if is_main { None } else { main_top(&common_dir) }.unwrap_or(top.to_owned());
        let inside = start.strip_prefix(top).unwrap_or(Path::new(""));
        let configured_in = |top: &Path| {
            let mut dirs = inside.ancestors().filter(|dir| top.join(dir).join(".acc").is_dir());
            if exact { dirs.next() } else { dirs.last() }
        };
        // The main checkout may be on a branch without `.acc/`.
        let configured = configured_in(&main_top).or_else(|| configured_in(top));
        let prefix = configured.unwrap_or(if exact { inside } else { Path::new("") }).to_owned();
        let name = if is_main { MAIN.to_owned() } else { last_name(&git_dir) };
        Self {
            tree: Worktree { name, root: join(top, &prefix), git_dir: Some(git_dir) },
            common_dir: Some(common_dir),
            main_root: join(&main_top, &prefix),
            prefix,
        }
    }

    /// The project that holds `path`, which need not exist.
    pub fn around(path: &Path) -> Option<Self> {
        Self::locate(path.ancestors().find(|dir| dir.is_dir())?, false).ok()
    }

    /// Whether this checkout or the main one has asked for ACC.
    pub fn uses_acc(&self) -> bool {
        [&self.main_root, &self.tree.root].iter().any(|root| root.join(".acc").is_dir())
    }

    /// A mark counts only if the project that it names knows the copy. A mark in that project, as
    /// when a copy was copied back over it, is not followed.
    fn locate_copy(start: &Path) -> Option<Self> {
        let is_top = |dir: &&Path| [COPY_MARK, ".git"].iter().any(|name| dir.join(name).exists());
        let root = start.ancestors().find(is_top)?;
        let main = dunce::canonicalize(first_line(&root.join(COPY_MARK))?).ok()?;
        let main = Self::locate_checkout(&main, true);
        let tree = main.copies().into_iter().find(|copy| copy.root == root)?;
        Some(Self { tree, ..main })
    }

    fn copies(&self) -> Vec<Worktree> {
        let entries = self
            .state_dir()
            .into_iter()
            .flat_map(|dir| fs::read_dir(dir.join("copies")))
            .flatten()
            .flatten();
        let tree = |entry: fs::DirEntry| {
            Some(Worktree {
                name: last_name(&entry.path()),
                root: first_line(&entry.path())?.into(),
                git_dir: None,
            })
        };
        let mut copies: Vec<Worktree> =
            entries.filter_map(tree).filter(|copy| !copy.name.starts_with('.')).collect();
        copies.sort_by(|a, b| a.name.cmp(&b.name));
        copies
    }

    /// Makes the directory `root` a checkout of this project.
    pub fn register_copy(&self, name: &str, root: &Path) -> Result<()> {
        let root: PathBuf = root.components().collect();
        files::write(&self.state_dir()?.join("copies").join(name), &root.to_string_lossy())?;
        files::write(&root.join(COPY_MARK), &self.main_root.to_string_lossy())
    }

    pub fn forget_copy(&self, name: &str) {
        let _ = self.state_dir().map(|dir| fs::remove_file(dir.join("copies").join(name)));
    }

    pub fn root(&self) -> &Path {
        &self.tree.root
    }

    /// Every working tree that git knows, this one first. One may be missing from the disk.
    pub fn trees(&self) -> Vec<Worktree> {
        let mut trees = vec![self.tree.clone()];
        if git_dir_of(self.top_of(&self.main_root)) == self.common_dir {
            let git_dir = self.common_dir.clone();
            trees.push(Worktree { name: MAIN.to_owned(), root: self.main_root.clone(), git_dir });
        }
        trees.extend(self.copies());
        let linked = self.common_dir.iter().flat_map(|common_dir| linked(common_dir));
        trees.extend(linked.filter(|(git_dir, _)| !git_dir.ends_with(INTEGRATION)).map(
            |(git_dir, top)| Worktree {
                name: last_name(&git_dir),
                root: join(&top, &self.prefix),
                git_dir: Some(git_dir),
            },
        ));
        let mut seen = std::collections::BTreeSet::new();
        trees.retain(|tree| seen.insert(tree.name.clone()));
        trees
    }

    /// The name of the folder that holds a working tree.
    pub fn folder_name(&self, tree: &Worktree) -> String {
        last_name(self.top_of(&tree.root))
    }

    /// The top of the working tree in which the project's root is `root`.
    pub fn top_of<'a>(&self, root: &'a Path) -> &'a Path {
        root.ancestors().nth(self.prefix.components().count()).unwrap_or(root)
    }

    /// The root of whichever checkout of this project holds `path`, which has no links in it.
    pub fn root_holding(&self, path: &Path) -> Option<PathBuf> {
        let Some(common_dir) = &self.common_dir else { return Some(self.root().to_owned()) };
        let is_ours = |dir: &&Path| {
            *dir == self.top_of(self.root())
                || git_dir_of(dir).is_some_and(|git_dir| common_dir_of(&git_dir) == *common_dir)
        };
        path.ancestors().find(is_ours).map(|top| join(top, &self.prefix))
    }

    pub fn state_dir(&self) -> Result<PathBuf> {
        let named = |path: &Path| format!("{:016x}", xxh3_64(path.as_os_str().as_encoded_bytes()));
        Ok(
            match (
                std::env::var_os("ACC_STATE_DIR").filter(|dir| !dir.is_empty()),
                &self.common_dir,
            ) {
                (Some(dir), _) => dir.into(),
                (None, Some(common_dir)) if self.prefix.as_os_str().is_empty() => {
                    common_dir.join("acc")
                }
                (None, Some(common_dir)) => common_dir.join("acc").join(named(&self.prefix)),
                (None, None) => platform::state_dir()?.join(named(&self.main_root)),
            },
        )
    }

    /// Whether the file system takes names in any letter case.
    pub fn ignores_case(&self) -> bool {
        let (dir, [lower, upper]) = match self.common_dir {
            Some(_) => (self.top_of(self.root()), [".git", ".GIT"]),
            None => (self.root(), [".acc", ".ACC"]),
        };
        let identity = |name| platform::identity(&dir.join(name));
        identity(upper).is_some_and(|upper| Some(upper) == identity(lower))
    }
}

impl Worktree {
    /// Differs between worktrees that had one name in turn: git writes this file once. Empty for the
    /// main checkout.
    pub fn birth(&self) -> String {
        self.git_dir.as_ref().map(|dir| files::stamp(&dir.join("commondir"))).unwrap_or_default()
    }

    /// Git does not note where a main checkout is whose git directory lies elsewhere, and its linked
    /// worktrees have to find it.
    pub fn leave_address(&self) -> Result<()> {
        let apart = self.git_dir.as_ref().filter(|dir| self.name == MAIN && !dir.ends_with(".git"));
        let Some(address) = apart.map(|git_dir| git_dir.join(ADDRESS)) else { return Ok(()) };
        match self.root.ancestors().find(|dir| dir.join(".git").exists()).and_then(Path::to_str) {
            Some(top) if first_line(&address).as_deref() != Some(top) => {
                files::write(&address, top)
            }
            _ => Ok(()),
        }
    }

    /// The branch checked out, unless `HEAD` is detached.
    pub fn branch(&self) -> Option<String> {
        head_branch(self.git_dir.as_ref()?)
    }
}

pub fn head_branch(git_dir: &Path) -> Option<String> {
    let name = match first_line(&git_dir.join("HEAD"))?.strip_prefix("ref: ")? {
        // With refs in a reftable, the file is only a placeholder.
        "refs/heads/.invalid" => {
            Git::at(git_dir).line(["--git-dir=.", "symbolic-ref", "--quiet", "HEAD"])?
        }
        name => name.to_owned(),
    };
    name.strip_prefix("refs/heads/").map(str::to_owned)
}

/// The top and the git directory of the nearest working tree at or above `dir`.
fn checkout_around(dir: &Path) -> Option<(&Path, PathBuf)> {
    dir.ancestors().find_map(|dir| Some((dir, git_dir_of(dir)?)))
}

pub fn git_dir_of(dir: &Path) -> Option<PathBuf> {
    let dot_git = dir.join(".git");
    let git_dir = match fs::metadata(&dot_git).ok()?.is_dir() {
        true => dot_git,
        false => dir.join(first_line(&dot_git)?.strip_prefix("gitdir: ")?),
    };
    git_dir.join("HEAD").exists().then(|| dunce::canonicalize(git_dir).ok())?
}

pub fn common_dir_of(git_dir: &Path) -> PathBuf {
    let pointed =
        first_line(&git_dir.join("commondir")).map(|dir| dunce::canonicalize(git_dir.join(dir)));
    pointed.and_then(|dir| dir.ok()).unwrap_or_else(|| git_dir.to_owned())
}

/// The main checkout. A bare repository has none, and the worktree on its default branch, or else
/// its first, stands in.
fn main_top(common_dir: &Path) -> Option<PathBuf> {
    if common_dir.ends_with(".git") && common_dir.join("index").exists() {
        return common_dir.parent().map(Path::to_owned);
    }
    let noted = first_line(&common_dir.join(ADDRESS)).map(PathBuf::from);
    if let Some(top) = noted.filter(|top| git_dir_of(top).as_deref() == Some(common_dir)) {
        return Some(top);
    }
    if common_dir.join("index").exists() {
        // A submodule keeps its git directory elsewhere, and only its config says where it is.
        let top = Git::at(common_dir).line(["rev-parse", "--show-toplevel"]);
        if let Some(top) = top.and_then(|top| dunce::canonicalize(top).ok()) {
            return Some(top);
        }
    }
    let (worktrees, default) = (linked(common_dir), head_branch(common_dir));
    let on_default = worktrees.iter().find(|(git_dir, _)| head_branch(git_dir) == default);
    on_default.or(worktrees.first()).map(|(_, top)| top.clone())
}

/// The worktree that stands in for the main checkout, if `dir` is a bare repository.
fn stand_in_for_bare(dir: &Path) -> Option<PathBuf> {
    let is_bare = !dir.join("index").exists()
        && dir.join("worktrees").is_dir()
        && dir.join("HEAD").is_file()
        && Git::at(dir).line(["--git-dir=.", "config", "--bool", "core.bare"])? == "true";
    is_bare.then(|| main_top(dir))?.filter(|top| git_dir_of(top).is_some_and(|own| own != dir))
}

/// The git directory and the top of each linked worktree, by name.
fn linked(common_dir: &Path) -> Vec<(PathBuf, PathBuf)> {
    let entries = fs::read_dir(common_dir.join("worktrees")).into_iter().flatten().flatten();
    let with_top = |git_dir: PathBuf| {
        let pointer = git_dir.join("gitdir");
        // Git empties it for a moment when it moves the worktree, which must not pass for a removal.
        let again = || {
            pointer.exists().then(|| std::thread::sleep(std::time::Duration::from_millis(20)))?;
            first_line(&pointer)
        };
        let top = git_dir.join(first_line(&pointer).or_else(again)?).parent()?.to_owned();
        Some((git_dir, dunce::canonicalize(&top).unwrap_or(top)))
    };
    let mut worktrees: Vec<_> = entries.filter_map(|entry| with_top(entry.path())).collect();
    worktrees.sort();
    worktrees
}

fn first_line(path: &Path) -> Option<String> {
    let text = files::decode(&files::read(path, 1 << 20).ok()?).ok()?;
    text.lines().next().map(str::to_owned)
}

fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Unlike `Path::join`, this adds no trailing slash for an empty `prefix`.
fn join(top: &Path, prefix: &Path) -> PathBuf {
    top.components().chain(prefix.components()).collect()
}
