//! The five ways to keep a worker apart, behind one interface: open a place to work, turn what was
//! done there into a commit, and remove the place.

use std::fs;
use std::path::{Path, PathBuf};

use super::git::Git;
use super::repo::{Repo, finish};
use super::site::{self, Site};
use super::{copies, files, platform};
use crate::rules::error::{Error, Result};
use crate::rules::jobs::{Job, Mode, Place};
use crate::rules::text;

/// What a place holds, as commits.
pub struct Collected {
    /// Everything in it, for recovery.
    pub saved: String,
    /// The worker's changes on top of where it started; or the paths where they cannot be told
    /// from uncommitted work that was there before.
    pub work: std::result::Result<String, Vec<String>>,
}

pub struct Isolation<'a> {
    pub site: &'a Site,
    pub repo: &'a Repo,
}

impl Isolation<'_> {
    /// The directory that holds the workers' places.
    pub fn home(&self, configured: Option<&str>) -> PathBuf {
        match configured {
            Some(dir) => self.site.main_root.join(dir),
            None => self.repo.top.with_added_extension("acc"),
        }
    }

    /// Makes the place. Returns the commit of what it holds at first, less what `leftover`, an
    /// attempt that was not integrated, has left in a shared checkout: that is the worker's too.
    pub fn open(&self, place: &Place, leftover: Option<&Job>) -> Result<String> {
        let (repo, dir, start) = (self.repo, Path::new(&place.top), &*place.start);
        let failed = |error: std::io::Error| Error::io(format!("make {}", dir.display()), error);
        let ground = match place.mode {
            Mode::GitWorktree => {
                self.add_worktree(dir, place.branch.as_deref(), start)?;
                return Ok(start.to_owned());
            }
            Mode::Directory => {
                fs::create_dir_all(dir).map_err(failed)?;
                finish(
                    repo.on(dir, &self.index_of(place), &["read-tree", "--reset", "-u", start]),
                    None,
                )?;
                self.site.register_copy(&place.slug, &dir.join(&repo.prefix))?;
                return Ok(start.to_owned());
            }
            Mode::Snapshot => {
                copies::copy_tree(&repo.top, dir).map_err(failed)?;
                let index = self.index_of(place);
                let head = if repo.is_private {
                    Some(repo.base(None)?.1)
                } else {
                    Git::at(&repo.top).line(["rev-parse", "HEAD"])
                };
                finish(
                    repo.on(dir, &index, &["read-tree", head.as_deref().unwrap_or(start)]),
                    None,
                )?;
                let _ = finish(repo.on(dir, &index, &["update-index", "-q", "--refresh"]), None);
                if let Some(head) = head.filter(|head| head != start) {
                    // The main checkout is not where this work starts; its uncommitted changes come along.
                    finish(repo.on(dir, &index, &["read-tree", "-m", "-u", &head, start]), None)?;
                }
                self.site.register_copy(&place.slug, &dir.join(&repo.prefix))?;
                repo.snapshot(dir, start, Some(&index), None)?
            }
            Mode::Branch | Mode::Process => repo.snapshot(dir, start, None, Some(&place.paths))?,
        };
        let ground = self.on_top(start, &ground.tree, "What was there before the worker")?;
        // Outside git, `start` is the directory itself, and so has what was left.
        match leftover.filter(|_| place.mode.is_shared() && !repo.is_private) {
            Some(Job { ground: Some(before), saved: Some(after), .. }) => {
                let undone = repo.replay(
                    &ground,
                    after,
                    &repo.tree_of(before)?,
                    "Without an earlier attempt",
                )?;
                Ok(undone.unwrap_or(ground))
            }
            _ => Ok(ground),
        }
    }

    /// A commit of `tree` on `parent`, or `parent` if it has that tree.
    fn on_top(&self, parent: &str, tree: &str, message: &str) -> Result<String> {
        match self.repo.tree_of(parent)? == tree {
            true => Ok(parent.to_owned()),
            false => self.repo.commit(tree, &[parent], message),
        }
    }

    /// A linked worktree on a new branch, or with none, detached.
    pub fn add_worktree(&self, dir: &Path, branch: Option<&str>, start: &str) -> Result<()> {
        let shown = dir.to_string_lossy();
        let on = branch.map_or(vec!["--detach"], |branch| vec!["--no-track", "-b", branch]);
        // Git reads every worktree's files while it adds one, and fails on one that is half made.
        let lock = self.repo.lock("worktrees")?;
        self.repo.run(
            &[&["worktree", "add", "--quiet", "--no-checkout"], &on[..], &["--", &shown, start]]
                .concat(),
        )?;
        drop(lock);
        inside(dir, &["reset", "--quiet", "--hard", "--no-recurse-submodules"])?;
        let _ = inside(
            dir,
            &[
                "hook",
                "run",
                "--ignore-missing",
                "post-checkout",
                "--",
                &"0".repeat(start.len()),
                start,
                "1",
            ],
        );
        Ok(())
    }

    /// Commits what the place holds, to its own branch if it has one. `ground` is what `open` returned.
    pub fn collect(&self, place: &Place, ground: &str, message: &str) -> Result<Collected> {
        let (repo, dir) = (self.repo, Path::new(&place.top));
        if !place.mode.is_shared() && (dir.is_symlink() || !dir.exists()) {
            let why = if dir.is_symlink() { "it has become a link" } else { "it is gone" };
            return Err(Error::io(format!("read {}", dir.display()), why));
        }
        if place.mode == Mode::GitWorktree {
            let (saved, _) = self.save_checkout(dir, message)?;
            let own = place.branch.as_ref().map(|branch| format!("refs/heads/{branch}"));
            if let Some(own) = own.filter(|own| {
                inside(dir, &["symbolic-ref", "-q", "HEAD"]).is_ok_and(|head| head == *own)
            }) {
                // Through `HEAD`, so that the worktree's own log shows the commit as made there.
                inside(dir, &["update-ref", "-m", "commit: acc-lsp", "HEAD", &saved])
                    .or_else(|_| repo.set_ref(&own, &saved).map(|()| String::new()))?;
                let _ = inside(dir, &["reset", "--quiet"]);
            }
            return Ok(Collected { work: Ok(saved.clone()), saved });
        }
        let paths = place.mode.is_shared().then_some(&place.paths[..]);
        let now = repo.snapshot(dir, ground, Some(&self.index_of(place)), paths)?;
        let work = repo.replay(&place.start, ground, &now.tree, message)?;
        if let (Some(branch), Ok(work)) = (&place.branch, &work) {
            repo.set_ref(&format!("refs/heads/{branch}"), work)?;
        }
        let saved = match &work {
            Ok(work) if ground == place.start => work.clone(),
            _ => self.on_top(ground, &now.tree, message)?,
        };
        Ok(Collected { saved, work })
    }

    /// A checkout's `HEAD` with its uncommitted work on top, and whether that is all of it.
    /// Nothing in it changes.
    pub fn save_checkout(&self, top: &Path, message: &str) -> Result<(String, bool)> {
        let found = inside(
            top,
            &["rev-parse", "HEAD", "HEAD^{tree}", "--path-format=absolute", "--git-path", "index"],
        )?;
        let [head, tree, index] = found.lines().collect::<Vec<_>>()[..] else {
            return Err(Error::io(format!("read {}", top.display()), "it has no commit"));
        };
        let now = self.repo.snapshot(top, head, Some(index.as_ref()), None)?;
        let commit = if now.tree == tree {
            head.to_owned()
        } else {
            self.repo.commit(&now.tree, &[head], message)?
        };
        Ok((commit, now.is_whole))
    }

    /// Removes a place whose files are exactly those of `saved`, ignored ones aside; with no `saved`,
    /// one that no worker has been in. Returns whether it is gone.
    pub fn remove(&self, place: &Place, saved: Option<&str>) -> Result<bool> {
        let (repo, dir) = (self.repo, Path::new(&place.top));
        if !place.mode.is_shared() && dir.is_symlink() {
            return Ok(false);
        }
        if !place.mode.is_shared() && dir.exists() {
            if let Some(saved) = saved {
                let is_saved = match place.mode {
                    Mode::GitWorktree => {
                        let (now, is_whole) = self.save_checkout(dir, "Later work")?;
                        is_whole
                            && repo.tree_of(&now)? == repo.tree_of(saved)?
                            && repo.is_ancestor(&inside(dir, &["rev-parse", "HEAD"])?, saved)
                    }
                    _ => {
                        let now = repo.snapshot(dir, saved, Some(&self.index_of(place)), None)?;
                        now.is_whole && now.tree == repo.tree_of(saved)?
                    }
                };
                // A submodule's commits live in its own repository, which would go too.
                let has_submodule = || {
                    repo.differences(&place.start, saved).map(|all| {
                        all.iter()
                            .any(|it| it.new.as_ref().is_some_and(|new| new.starts_with("160000")))
                    })
                };
                if !is_saved || has_submodule()? {
                    return Ok(false);
                }
            }
            self.remove_dir(dir)?;
        }
        self.site.forget_copy(&place.slug);
        let _ = fs::remove_file(self.index_of(place));
        Ok(true)
    }

    /// Removes a directory of our own, and git's record of it if it is a worktree. Links are not followed.
    pub fn remove_dir(&self, dir: &Path) -> Result<()> {
        let record = site::git_dir_of(dir)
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
        // The home goes with its last place.
        let _ = dir.parent().map(fs::remove_dir);
        Ok(())
    }

    /// A name for a directory and a branch that nothing has yet.
    pub fn fresh_name(&self, home: &Path, wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let safe = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
        let stem: String = text::shorten(wanted, 40).to_lowercase().chars().map(safe).collect();
        let stem = Some(stem.trim_matches('-'))
            .filter(|stem| !["", "integration", site::INTEGRATION].contains(stem))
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

    fn index_of(&self, place: &Place) -> PathBuf {
        self.repo.scratch(&format!("{}.index", place.slug))
    }
}

/// Runs git in a worktree of ours.
pub fn inside(dir: &Path, args: &[&str]) -> Result<String> {
    let mut command = Git::at(dir).command(args);
    command
        .env("GIT_CEILING_DIRECTORIES", dir.parent().unwrap_or(dir))
        .env_remove("GIT_LITERAL_PATHSPECS")
        .env_remove("GIT_NO_LAZY_FETCH");
    platform::lead_group(&mut command);
    finish(command, None)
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
