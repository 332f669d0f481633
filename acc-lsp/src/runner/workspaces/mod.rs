//! The five ways to keep a worker apart, behind one interface: open a workspace to work, turn what was
//! done there into a commit, and remove the workspace.

pub mod baseline;
pub mod collect;
mod leftovers;
mod listing;
mod reflog;

use std::fs;
use std::path::{Path, PathBuf};

pub use self::listing::is_cache;
use crate::claims::rules::jobs::{Job, JobWorkspace, KeptFiles, Stage};
use crate::common::error::{Error, Result};
use crate::common::{scope, text};
use crate::config::isolation::IsolationMode;
use crate::git::location::RepoLocation;
use crate::git::repo::{Repo, finish, inside};
use crate::git::{Git, location};
use crate::platform::{copies, files};

/// In the workers' home, the directory for the files that outlast their workspaces.
const KEPT: &str = "kept";

pub struct WorkspaceManager<'a> {
    pub location: &'a RepoLocation,
    pub repo: &'a Repo,
}

impl WorkspaceManager<'_> {
    /// The directory that holds the workers' workspaces.
    pub fn home(&self, configured: Option<&str>) -> PathBuf {
        match configured {
            Some(dir) => self.location.main_root.join(dir),
            None => self.repo.top.with_added_extension("acc"),
        }
    }

    /// Makes the workspace, unless it is the main checkout.
    pub fn open(&self, workspace: &JobWorkspace) -> Result<()> {
        let (repo, dir, start) = (self.repo, Path::new(&workspace.top), &*workspace.start);
        let failed = |error: std::io::Error| Error::io(format!("make {}", dir.display()), error);
        let git = |args: &[&str]| finish(repo.on(dir, &index_of(self.repo, workspace), args), None);
        match workspace.mode {
            IsolationMode::Branch | IsolationMode::Process => return Ok(()),
            IsolationMode::GitWorktree => {
                return self.add_worktree(dir, workspace.branch.as_deref(), start);
            }
            IsolationMode::Directory => {
                fs::create_dir_all(dir).map_err(failed)?;
                git(&["read-tree", "--reset", "-u", start])?;
            }
            IsolationMode::Snapshot => {
                copies::copy_tree(&repo.top, dir).map_err(failed)?;
                let head = if repo.is_private {
                    Some(repo.base(None)?.1)
                } else {
                    Git::at(&repo.top).line(["rev-parse", "HEAD"])
                };
                git(&["read-tree", head.as_deref().unwrap_or(start)])?;
                let _ = git(&["update-index", "-q", "--refresh"]);
                if let Some(head) = head.filter(|head| head != start) {
                    // The main checkout is not where this work starts; its uncommitted changes come
                    // along, but for those to the files that differ.
                    let differences = repo.differences(&head, start)?;
                    differences.iter().for_each(|it| copies::remove_file(dir, &it.path));
                    git(&["read-tree", "-m", "-u", &head, start])?;
                }
            }
        }
        self.location.register_copy(&workspace.slug, &dir.join(&repo.prefix))
    }

    /// A linked worktree on a new branch, or with none, detached.
    pub fn add_worktree(&self, dir: &Path, branch: Option<&str>, start: &str) -> Result<()> {
        let shown = dir.to_string_lossy();
        let on = branch.map_or(vec!["--detach"], |branch| vec!["--no-track", "-b", branch]);
        // Git reads every worktree's files while it adds one, and fails on one that is half made.
        let lock = self.repo.lock("worktrees")?;
        // Its log shows where a worker has been, and git goes on writing a log that exists.
        let add =
            ["-c", "core.logAllRefUpdates=true", "worktree", "add", "--quiet", "--no-checkout"];
        // One that is no worker's is for tests, which have to see every file.
        let whole = branch.map_or(vec!["-c", "core.sparseCheckout=false"], |_| Vec::new());
        self.repo.run(&[&whole[..], &add, &on, &["--", &shown, start]].concat())?;
        drop(lock);
        inside(dir, &["reset", "--quiet", "--hard", "--no-recurse-submodules"])?;
        run_post_checkout(dir, start);
        Ok(())
    }

    /// Puts a workspace's branch at `work`. A worktree's follows only if that loses none of its commits.
    pub fn move_branch(&self, workspace: &JobWorkspace, work: &str) -> Result<()> {
        let Some(branch) = &workspace.branch else { return Ok(()) };
        let (dir, name) = (Path::new(&workspace.top), format!("refs/heads/{branch}"));
        if workspace.mode.is_shared() {
            return self.repo.set_ref(&name, work);
        }
        if inside(dir, &["symbolic-ref", "-q", "HEAD"]).is_ok_and(|head| head == name)
            && self.repo.is_ancestor(&name, work)
        {
            // Through `HEAD`, so that the worktree's own log shows the commit as made there.
            inside(dir, &["update-ref", "-m", "commit: acc-lsp", "HEAD", work])
                .or_else(|_| self.repo.set_ref(&name, work).map(|()| String::new()))?;
            let _ = inside(dir, &["reset", "--quiet"]);
        }
        Ok(())
    }

    /// Removes a job's workspace and returns where its files are kept, or returns `None` and leaves a
    /// workspace that holds more than the job has saved.
    pub fn remove(&self, job: &Job, base: &str) -> Result<Option<Vec<KeptFiles>>> {
        let (workspace, dir, mut kept) = (&job.place, Path::new(&job.place.top), job.kept.clone());
        if !workspace.mode.is_shared() && dir.symlink_metadata().is_ok() {
            if let Some(baseline) = &job.ground {
                let Some(saved) = &job.saved else { return Ok(None) };
                let now = collect::collect(self.repo, job, baseline, base, "Later work")?;
                // A submodule's commits live in its own repository, which would go too.
                let changed = self.repo.differences(&workspace.start, saved)?;
                if !now.is_saved_in(self.repo, saved)?
                    || changed.iter().any(|it| it.is_submodule() && it.new.is_some())
                    || now.left_out.iter().any(|path| dir.join(path).join(".git").is_file())
                {
                    return Ok(None);
                }
                kept = self.move_out(job, now.left_out)?;
            }
            self.remove_dir(dir)?;
        }
        self.location.forget_copy(&workspace.slug);
        [index_of(self.repo, workspace), baseline::start_file(self.repo, workspace)]
            .iter()
            .for_each(|it| _ = fs::remove_file(it));
        Ok(Some(kept))
    }

    /// Moves files out of a workspace: an integrated task's artifacts to the main checkout where there
    /// is room, and the rest to a folder beside the workspace.
    fn move_out(&self, job: &Job, paths: Vec<String>) -> Result<Vec<KeptFiles>> {
        let dir = Path::new(&job.place.top);
        let folder = dir.with_file_name(KEPT).join(scope::file_name(&job.recovery_ref()));
        let artifacts = job.place.artifacts.as_deref().filter(|_| job.stage == Stage::Integrated);
        let (mut delivered, mut rest) = (Vec::new(), Vec::new());
        for path in paths {
            let move_to = |top: &Path| copies::move_entry(&dir.join(&path), &top.join(&path));
            if artifacts.is_some_and(|it| scope::contains(it, &path))
                && move_to(&self.repo.top).is_ok()
            {
                delivered.push(path);
            } else {
                move_to(&folder).map_err(|error| Error::io(format!("keep {path}"), error))?;
                rest.push(path);
            }
        }
        let both = [KeptFiles::of(&self.repo.top, delivered), KeptFiles::of(&folder, rest)];
        Ok(both.into_iter().flatten().collect())
    }

    /// Removes a directory of our own, and git's record of it if it is a worktree. Links are not followed.
    pub fn remove_dir(&self, dir: &Path) -> Result<()> {
        let record = location::git_dir_of(dir)
            .filter(|git_dir| git_dir.parent().is_some_and(|parent| parent.ends_with("worktrees")));
        // Moved first, so that what is left of it after a crash is never taken for a worker's files.
        let doomed = dir.with_added_extension("removed");
        let _ = fs::remove_dir_all(&doomed);
        let lock = self.repo.lock("worktrees")?;
        fs::rename(dir, &doomed)
            .map_err(|error| Error::io(format!("remove {}", dir.display()), error))?;
        record.iter().for_each(|record| _ = fs::remove_dir_all(record));
        drop(lock);
        let _ = fs::remove_dir_all(&doomed);
        // The home goes with its last workspace.
        let _ = dir.parent().map(fs::remove_dir);
        Ok(())
    }

    /// A name for a directory and a branch that nothing has yet.
    pub fn fresh_name(&self, home: &Path, wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let safe = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
        let stem: String = text::shorten(wanted, 40).to_lowercase().chars().map(safe).collect();
        let stem = Some(stem.trim_matches('-'))
            .filter(|stem| !["", "integration", location::INTEGRATION, KEPT].contains(stem))
            .unwrap_or("worker");
        let is_free = |name: &String| {
            !is_taken(name)
                && home.join(name).symlink_metadata().is_err()
                && self.repo.tip_of(&format!("acc/{name}")).is_none()
        };
        (1..)
            .map(|n| if n == 1 { stem.to_owned() } else { format!("{stem}-{n}") })
            .find(is_free)
            .unwrap_or_default()
    }
}

/// Runs the hook that git runs in a new worktree. Its failure stops nothing there either.
pub fn run_post_checkout(dir: &Path, commit: &str) {
    let hook = ["hook", "run", "--ignore-missing", "post-checkout", "--"];
    let _ = inside(dir, &[&hook[..], &[&"0".repeat(commit.len()), commit, "1"]].concat());
}

/// Makes a directory that ignores itself, since the config may put it inside the checkout.
pub fn make_home(home: &Path, top: &Path) -> Result<PathBuf> {
    let made = fs::create_dir_all(home).and_then(|()| dunce::canonicalize(home));
    let home = made.map_err(|error| {
        Error::io(format!("make {}", home.display()), error)
            .hint("multi_agent.workers_dir names another place.")
    })?;
    if home.starts_with(top)
        && !home.join(".gitignore").exists()
        && home.read_dir().is_ok_and(|mut entries| entries.next().is_none())
    {
        files::write(&home.join(".gitignore"), "*\n")?;
    }
    Ok(home)
}

fn index_of(repo: &Repo, workspace: &JobWorkspace) -> PathBuf {
    repo.scratch(&format!("{}.index", workspace.slug))
}
