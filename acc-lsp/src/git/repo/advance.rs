//! Moves a branch forward, with `git merge --ff-only` where it is checked out.
//!
//! That command leaves half a checkout behind when it fails or is killed. So a note of the move is
//! written first, and a move whose note is still there is undone. None is ever finished later.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Difference, Repo, command_inside, feed, split};
use crate::common::error::{Error, Result};
use crate::common::scope;
use crate::git::location;
use crate::platform::{copies, files, shell};

/// How long a command of the user's gets to let go of the index, and ours to take its locks.
const PATIENCE: Duration = Duration::from_secs(5);

/// Why a branch stays where it is.
pub enum NotMoved {
    /// Someone has committed to it meanwhile.
    Moved,
    Obstacles(Vec<String>),
}

/// A move of a checked-out branch, as its note has it.
#[derive(Default, Serialize, Deserialize)]
struct BranchMove {
    top: PathBuf,
    branch: String,
    old: String,
    new: String,
    /// The paths where git would write over uncommitted work.
    obstacles: Vec<String>,
    /// The files that git has to write or remove.
    written: BTreeSet<String>,
    /// The files that have their new content already, and are staged so that git accepts them.
    staged: Vec<String>,
}

impl Repo {
    /// Returns the paths where moving the checkout at `top` would write over uncommitted work.
    pub fn obstacles(&self, old: &str, new: &str, top: &Path) -> Result<Vec<String>> {
        Ok(self.plan_move(old, new, top)?.obstacles)
    }

    /// Moves `branch` from `old` to `new`, with the checkout at `top` if one has it. The caller
    /// holds the lock on integration.
    pub fn advance(
        &self,
        branch: &str,
        [old, new]: [&str; 2],
        top: Option<&Path>,
    ) -> Result<Option<NotMoved>> {
        // Outside git, this also stages the directory as it is now.
        if self.base(Some(branch))?.1 != old {
            return Ok(Some(NotMoved::Moved));
        }
        let name = format!("refs/heads/{branch}");
        let update_ref = || self.run(&["update-ref", "-m", "merge: acc-lsp", &name, new, old]);
        let Some(top) = top else { return update_ref().map(|_| None) };
        let plan = BranchMove { branch: branch.to_owned(), ..self.plan_move(old, new, top)? };
        if !plan.obstacles.is_empty() {
            return Ok(Some(NotMoved::Obstacles(plan.obstacles)));
        }
        let (index, started) = (self.index_in(top), Instant::now());
        while index.with_added_extension("lock").exists() && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(20));
        }
        let note = self.note_of_move();
        files::write(&note, &serde_json::json!(plan).to_string())?;
        let attempt = || {
            let stage = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
            feed(self.on(top, &index, &stage), &plan.staged)?;
            let mut command = match self.is_private {
                true => self.on(top, &index, &["read-tree", "-m", "-u", old, new]),
                false => {
                    let options = ["--no-overwrite-ignore", "--no-autostash", "--no-squash"];
                    let merge = ["-c", "submodule.recurse=false", "merge", "--quiet", "--ff-only"];
                    command_inside(top, &[&merge[..], &options, &[new]].concat())
                }
            };
            // Git outlives this process, and holds the note's lock for as long as it runs.
            let exit = shell::run(command.stdin(lock(&note)?), None)?;
            exit.map_err(|how| Error::io(format!("move `{branch}`"), format!("git {how}")))?;
            if self.is_private { update_ref().map(drop) } else { Ok(()) }
        };
        let outcome = attempt();
        self.undo(&plan)?;
        let _ = fs::remove_file(note);
        match self.tip_of(branch) {
            // A `post-merge` hook may have committed.
            Some(tip) if self.is_ancestor(new, &tip) => Ok(None),
            Some(tip) if tip == old && outcome.is_err() => outcome.map(|()| None),
            _ => Ok(Some(NotMoved::Moved)),
        }
    }

    /// Undoes a move that was killed halfway, and returns whether there was one.
    pub fn undo_killed_move(&self) -> Result<bool> {
        let note = self.note_of_move();
        let failed =
            |error: &dyn std::fmt::Display| Error::io(format!("read {}", note.display()), error);
        let text = match fs::read(&note) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            read => read.map_err(|error| failed(&error))?,
        };
        let plan: BranchMove = serde_json::from_slice(&text).map_err(|error| failed(&error))?;
        let _git_has_ended = lock(&note)?;
        let (index, date) =
            (self.index_in(&plan.top), |path: &Path| path.metadata().ok()?.modified().ok());
        let locks = [
            index.with_added_extension("lock"),
            index.with_file_name("HEAD.lock"),
            index.with_file_name("ORIG_HEAD.lock"),
            self.git_dir.join(format!("refs/heads/{}.lock", plan.branch)),
        ];
        let is_left_by_it = |lock: &&PathBuf| {
            let age = date(lock).and_then(|made| made.duration_since(date(&note)?).ok());
            age.is_some_and(|age| age < PATIENCE) && {
                std::thread::sleep(Duration::from_millis(500));
                lock.exists()
            }
        };
        locks.iter().filter(is_left_by_it).for_each(|lock| _ = fs::remove_file(lock));
        let is_undone = self.undo(&plan)?;
        let _ = fs::remove_file(&note);
        Ok(is_undone)
    }

    /// Puts back what git has written, unless the branch has moved. What was edited since stays.
    fn undo(
        &self,
        BranchMove { top, branch, old, new, written, staged, .. }: &BranchMove,
    ) -> Result<bool> {
        let has_branch = self.is_private
            || location::git_dir_of(top).and_then(|it| location::head_branch(&it)).as_ref()
                == Some(branch);
        if !has_branch || self.tip_of(branch).as_ref() != Some(old) {
            return Ok(false);
        }
        let (index, mut differences) = (self.index_in(top), self.differences(old, new)?);
        let (on_disk, in_index) =
            (self.on_disk(top, &differences)?, self.draft(top, &index)?.entries()?);
        differences.retain(|it| written.contains(&it.path) || staged.contains(&it.path));
        let to_unstage = differences.iter().filter(|it| in_index.get(&it.path) == it.new.as_ref());
        let unstage = ["update-index", "--replace", "-z", "--index-info"];
        feed(
            self.on(top, &index, &unstage),
            &Vec::from_iter(to_unstage.map(Difference::old_entry)),
        )?;

        differences.retain(|Difference { path, old, new }| {
            let is_empty = top.join(path).symlink_metadata().is_ok_and(|found| found.len() == 0);
            let found = on_disk.get(path);
            written.contains(path)
                && found != old.as_ref()
                && (found.is_none() || found == new.as_ref() || is_empty)
        });
        differences.iter().for_each(|it| copies::remove_file(top, &it.path));
        let restored = differences.into_iter().filter(|it| it.old.is_some()).map(|it| it.path);
        let restore = ["checkout-index", "--index", "-z", "--stdin"];
        feed(self.on(top, &index, &restore), &Vec::from_iter(restored)).map(|_| true)
    }

    fn plan_move(&self, old: &str, new: &str, top: &Path) -> Result<BranchMove> {
        let differences = self.differences(old, new)?;
        let changed: BTreeSet<&str> = differences.iter().map(|it| &*it.path).collect();
        let (on_disk, index) =
            (self.on_disk(top, &differences)?, self.draft(top, &self.index_in(top))?);
        let (in_index, tagged) = (index.entries()?, split(&index.run(&["ls-files", "-t", "-z"])?));
        let sparse = BTreeSet::from_iter(tagged.iter().filter_map(|it| it.strip_prefix("S ")));

        let mut plan = BranchMove {
            top: top.into(),
            old: old.into(),
            new: new.into(),
            ..BranchMove::default()
        };
        for difference @ Difference { path, old, new } in &differences {
            let (found, staged) = (on_disk.get(path), in_index.get(path));
            let is_known = |entry: Option<&String>| entry == old.as_ref() || entry == new.as_ref();
            let has_file =
                !(difference.is_submodule() || found.is_none() && sparse.contains(&**path));
            let is_in_the_way = new.is_some()
                && (scope::ancestors(path)
                    .skip(1)
                    .any(|dir| is_file(top, dir) && !changed.contains(dir))
                    || (!is_file(top, path) && holds_others(top, path, &changed)));
            // Git leaves a file alone whose new content is staged.
            let is_as_staged = staged != new.as_ref() || found == new.as_ref();
            if !is_known(staged)
                || (has_file && (is_in_the_way || !is_known(found) || !is_as_staged))
            {
                plan.obstacles.push(path.clone());
            } else if has_file && found != new.as_ref() {
                plan.written.insert(path.clone());
            } else if has_file
                && staged != new.as_ref()
                && (new.is_some() || is_reachable(top, path))
            {
                plan.staged.push(path.clone());
            }
        }
        Ok(plan)
    }

    /// Returns the mode and id that git would commit for each of the files that exist.
    fn on_disk(&self, top: &Path, differences: &[Difference]) -> Result<BTreeMap<String, String>> {
        let exists = |it: &&Difference| is_file(top, &it.path) && is_reachable(top, &it.path);
        let (present, probe) = (differences.iter().filter(exists), self.draft(top, Path::new(""))?);
        // Where git does not trust the file system's modes, it takes them from the index.
        let modes = Vec::from_iter(present.clone().map(Difference::old_entry));
        probe.feed(&["update-index", "-z", "--index-info"], &modes)?;
        let paths = Vec::from_iter(present.map(|it| it.path.clone()));
        probe.update(&["--add", "--replace", "--info-only"], &paths)?;
        probe.entries()
    }

    fn note_of_move(&self) -> PathBuf {
        self.shared.join("move.json")
    }
}

fn lock(note: &Path) -> Result<fs::File> {
    fs::File::open(note)
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|error| Error::io(format!("lock {}", note.display()), error))
}

fn is_file(top: &Path, path: &str) -> bool {
    path != scope::ROOT && top.join(path).symlink_metadata().is_ok_and(|found| !found.is_dir())
}

/// Whether no file or link stands where `path` needs a directory.
fn is_reachable(top: &Path, path: &str) -> bool {
    !scope::ancestors(path).skip(1).any(|dir| is_file(top, dir))
}

/// Whether a directory stands at `path` with a file in it that is not going anyway.
fn holds_others(top: &Path, path: &str, changed: &BTreeSet<&str>) -> bool {
    let entries = ignore::WalkBuilder::new(top.join(path)).standard_filters(false).build();
    let mut found =
        entries.flatten().filter(|it| it.file_type().is_some_and(|kind| !kind.is_dir()));
    is_reachable(top, path)
        && found.any(|it| files::relative(top, it.path()).is_none_or(|it| !changed.contains(&*it)))
}
