//! Moves a branch forward together with the checkout that has it.
//!
//! `git merge --ff-only` will not do: killed midway it leaves half a checkout and a lock, and it
//! refuses files that already are as they should be. Here every step can be done again, the files
//! first and the branch last, so a move that was cut short is finished by making it once more.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Difference, Repo, copy_index, finish, remove_lock};
use crate::rules::error::{Error, Result};
use crate::rules::scope;
use crate::world::{copies, files, sparse};

/// In the index's lock while we hold it, so that one left by our own death is known for that.
const LOCK_TEXT: &str = "acc-lsp is moving the base\n";
/// How long to wait for a command of the user's to let go of the index.
const PATIENCE: Duration = Duration::from_secs(5);
const SUBMODULE: &str = "160000 ";

/// The checkout that has the branch: its top, and its index unless it is outside git.
pub type Holder<'a> = (&'a Path, Option<&'a Path>);

impl Repo {
    /// The paths where moving from `old` to `new` would write over someone's uncommitted work.
    pub fn obstacles(&self, old: &str, new: &str, holder: Holder) -> Result<Vec<String>> {
        let differences = self.differences(old, new)?;
        let unseen = sparse::left_out(holder.0, differences.iter().map(|it| &*it.path))?;
        Ok(self.look(&differences, &unseen, holder)?.0)
    }

    /// The obstacles, and the paths whose files are not yet as they should be. `unseen` are those
    /// that a sparse checkout is to have no file for.
    fn look(
        &self,
        differences: &[Difference],
        unseen: &BTreeSet<&str>,
        (top, index): Holder,
    ) -> Result<(Vec<String>, BTreeSet<String>)> {
        let changed: BTreeSet<&str> =
            differences.iter().map(|difference| &*difference.path).collect();
        let is_file =
            |path: &str| top.join(path).symlink_metadata().is_ok_and(|found| !found.is_dir());
        let is_reachable = |path: &str| !scope::ancestors(path).skip(1).any(is_file);
        let present = changed.iter().filter(|path| is_file(path) && is_reachable(path));

        // Hashed by git, so that filters and line endings count as they do for a commit.
        let own = self.private_dir()?;
        let probe = own.path().join("index");
        let modes = differences.iter().filter_map(|it| {
            Some(format!("{}\t{}\0", it.old.as_ref().filter(|_| is_file(&it.path))?, it.path))
        });
        finish(
            self.on(top, &probe, &["update-index", "-z", "--index-info"]),
            Some(modes.collect::<String>().as_bytes()),
        )?;
        let names: String = present.map(|path| format!("{path}\0")).collect();
        finish(
            self.on(
                top,
                &probe,
                &["update-index", "--add", "--replace", "--info-only", "-z", "--stdin"],
            ),
            Some(names.as_bytes()),
        )?;
        let on_disk = self.entries(top, &probe, &changed)?;
        let staged = index.map(|index| self.entries(top, index, &changed)).transpose()?;

        let (mut obstacles, mut stale) = (Vec::new(), BTreeSet::new());
        for Difference { path, old, new } in differences {
            let is_known = |found: Option<&String>| found == old.as_ref() || found == new.as_ref();
            let has_file = !unseen.contains(&**path)
                && ![old, new].into_iter().flatten().any(|entry| entry.starts_with(SUBMODULE));
            let is_in_the_way = new.is_some()
                && (scope::ancestors(path)
                    .skip(1)
                    .any(|dir| is_file(dir) && !changed.contains(dir))
                    || (!is_file(path) && holds_others(top, path, &changed)));
            if staged.as_ref().is_some_and(|staged| !is_known(staged.get(path)))
                || (has_file && (is_in_the_way || !is_known(on_disk.get(path))))
            {
                obstacles.push(path.clone());
            } else if has_file && on_disk.get(path) != new.as_ref() {
                stale.insert(path.clone());
            }
        }
        Ok((obstacles, stale))
    }

    /// The mode and id of each of `paths` in an index. An unmerged one matches nothing.
    fn entries(
        &self,
        top: &Path,
        index: &Path,
        paths: &BTreeSet<&str>,
    ) -> Result<BTreeMap<String, String>> {
        let listed = finish(self.on(top, index, &["ls-files", "--stage", "-z"]), None)?;
        let entries = listed
            .split('\0')
            .filter_map(|line| line.split_once('\t'))
            .filter(|(_, path)| paths.contains(path));
        Ok(entries
            .map(|(entry, path)| {
                (path.to_owned(), entry.strip_suffix(" 0").unwrap_or(entry).to_owned())
            })
            .collect())
    }

    /// Moves `branch` from `old` to `new`. The inner error says why it stays where it is.
    pub fn advance(
        &self,
        branch: &str,
        old: &str,
        new: &str,
        holder: Option<Holder>,
    ) -> Result<std::result::Result<(), Stay>> {
        let name = format!("refs/heads/{branch}");
        let _lock =
            holder.and_then(|(_, index)| index).map(|index| self.lock_index(index)).transpose()?;
        if self.resolve(&name).as_deref() != Some(old) {
            return Ok(Err(Stay::Moved));
        }
        if let Some(holder) = holder {
            let differences = self.differences(old, new)?;
            let unseen = sparse::left_out(holder.0, differences.iter().map(|it| &*it.path))?;
            let (obstacles, stale) = self.look(&differences, &unseen, holder)?;
            if !obstacles.is_empty() {
                return Ok(Err(Stay::Obstacles(obstacles)));
            }
            self.write_files(holder.0, &differences, &stale)?;
            if let (top, Some(index)) = holder {
                self.write_index(top, index, &differences, &unseen)?;
            }
        }
        if fs::read_to_string(self.git_dir.join(format!("{name}.lock")))
            .is_ok_and(|id| id.trim() == new)
        {
            // Only a move to this very commit can have left that.
            std::thread::sleep(Duration::from_millis(200));
            [self.git_dir.join(&name), self.git_dir.join("HEAD")]
                .iter()
                .for_each(|locked| remove_lock(locked));
        }
        self.run(&["update-ref", "-m", "merge: acc-lsp integrate", &name, new, old]).map(|_| Ok(()))
    }

    /// Each file appears whole or not at all.
    fn write_files(
        &self,
        top: &Path,
        differences: &[Difference],
        stale: &BTreeSet<String>,
    ) -> Result<()> {
        let (written, removed): (Vec<_>, Vec<_>) = differences
            .iter()
            .filter(|it| stale.contains(&it.path))
            .partition(|it| it.new.is_some());
        let own = self.private_dir()?;
        let (index, drafts) = (own.path().join("index"), own.path().join("files"));
        finish(
            self.on(top, &index, &["update-index", "-z", "--index-info"]),
            Some(index_info(written.iter().copied()).as_bytes()),
        )?;
        finish(
            self.on(
                top,
                &index,
                &["checkout-index", "--all", &format!("--prefix={}/", drafts.display())],
            ),
            None,
        )?;
        let failed = |path: &str, error: std::io::Error| {
            Error::io(format!("write {}", top.join(path).display()), error)
        };
        for Difference { path, .. } in removed {
            fs::remove_file(top.join(path)).map_err(|error| failed(path, error))?;
            let _ = scope::ancestors(path)
                .skip(1)
                .filter(|dir| *dir != scope::ROOT)
                .try_for_each(|dir| fs::remove_dir(top.join(dir)));
        }
        written.iter().try_for_each(|Difference { path, .. }| {
            put(&drafts.join(path), &top.join(path)).map_err(|error| failed(path, error))
        })
    }

    fn write_index(
        &self,
        top: &Path,
        index: &Path,
        differences: &[Difference],
        unseen: &BTreeSet<&str>,
    ) -> Result<()> {
        let draft = index.with_added_extension("acc");
        let failed = |error: std::io::Error| Error::io(format!("write {}", index.display()), error);
        remove_lock(&draft);
        copy_index(index, &draft).map_err(failed)?;
        finish(
            self.on(top, &draft, &["update-index", "--replace", "-z", "--index-info"]),
            Some(index_info(differences).as_bytes()),
        )?;
        let skipped =
            differences.iter().filter(|it| it.new.is_some() && unseen.contains(&*it.path));
        let skipped: String = skipped.map(|it| format!("{}\0", it.path)).collect();
        if !skipped.is_empty() {
            let skip = self.on(top, &draft, &["update-index", "--skip-worktree", "-z", "--stdin"]);
            finish(skip, Some(skipped.as_bytes()))?;
        }
        // Some commands take a file whose date the index lacks for a changed one.
        let _ = finish(self.on(top, &draft, &["update-index", "-q", "--refresh"]), None);
        fs::rename(draft, index).map_err(failed)
    }

    /// Takes git's own lock on an index. The caller is the only one of us at this.
    fn lock_index(&self, index: &Path) -> Result<IndexLock> {
        let (lock, draft, started) = (
            index.with_added_extension("lock"),
            index.with_added_extension("acc-lock"),
            Instant::now(),
        );
        let failed = |error: std::io::Error| Error::io(format!("lock {}", index.display()), error);
        self.release_index(index);
        fs::write(&draft, LOCK_TEXT).map_err(failed)?;
        // A link appears with its text or not at all.
        while let Err(error) = fs::hard_link(&draft, &lock) {
            if started.elapsed() > PATIENCE {
                return Err(failed(error).hint("Let the git command there finish, and try again."));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        let _ = fs::remove_file(draft);
        Ok(IndexLock(lock))
    }

    /// Removes a lock that we were killed with, and no other.
    pub fn release_index(&self, index: &Path) {
        if files::read(&index.with_added_extension("lock"), 100)
            .is_ok_and(|text| text == LOCK_TEXT.as_bytes())
        {
            remove_lock(index);
        }
    }
}

/// Whether the checkout of `git_dir` is in the middle of a rebase of the ref `name`.
pub fn is_rebasing(git_dir: &Path, name: &str) -> bool {
    ["rebase-merge/head-name", "rebase-apply/head-name"]
        .iter()
        .any(|file| fs::read_to_string(git_dir.join(file)).is_ok_and(|text| text.trim() == name))
}

pub enum Stay {
    /// Someone has committed to it meanwhile.
    Moved,
    Obstacles(Vec<String>),
}

struct IndexLock(PathBuf);

impl Drop for IndexLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// Whether a directory stands at `path` with a file in it that is not going anyway.
fn holds_others(top: &Path, path: &str, changed: &BTreeSet<&str>) -> bool {
    top.join(path).read_dir().into_iter().flatten().flatten().any(|entry| {
        let inner = format!("{path}/{}", entry.file_name().to_string_lossy());
        match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true => holds_others(top, &inner, changed),
            false => !changed.contains(&*inner),
        }
    })
}

fn index_info<'a>(differences: impl IntoIterator<Item = &'a Difference>) -> String {
    let line = |Difference { path, old, new }: &Difference| {
        let zeros = || {
            format!("0 {}", "0".repeat(old.as_ref().map_or(0, |old| old.len() - SUBMODULE.len())))
        };
        format!("{}\t{path}\0", new.clone().unwrap_or_else(zeros))
    };
    differences.into_iter().map(line).collect()
}

fn put(draft: &Path, target: &Path) -> std::io::Result<()> {
    let dir = target.parent().unwrap_or(target);
    fs::create_dir_all(dir)?;
    let _ = fs::remove_dir(target);
    match fs::rename(draft, target) {
        Err(error) if error.kind() == std::io::ErrorKind::CrossesDevices => {
            let beside = dir.join(".acc-lsp-draft");
            let _ = fs::remove_file(&beside);
            copies::copy_entry(draft, &beside).and_then(|()| fs::rename(beside, target))
        }
        moved => moved,
    }
}
