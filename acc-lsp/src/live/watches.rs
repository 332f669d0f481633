//! Which directories a resident process watches, and what a change in each calls for.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::pending::PendingScans;
use super::sync_worker::SyncMessage;
use super::watcher_leases::WatcherLeases;
use super::{Notify, Update};
use crate::common::error::Error;
use crate::common::scope;
use crate::common::scope::ROOT;
use crate::git::location::Worktree;
use crate::git::walk;
use crate::git::walk::Ignores;
use crate::graph::indexer;
use crate::ledger::SIGNAL_FILE;
use crate::ledger::watch::{WatchEvent, Watcher};
use crate::platform::files;
use crate::project::Project;

/// The pause between scans of the checkouts that cannot be watched.
const BLIND_POLL: Duration = Duration::from_secs(5);
/// How often, at most, the checkouts are shared out anew among the resident processes.
const SHARING: Duration = Duration::from_secs(1);

pub(super) struct Watches {
    project: Arc<Project>,
    notify: Notify,
    jobs: mpsc::Sender<SyncMessage>,
    index: mpsc::Sender<()>,
    /// The watcher, started when first needed, so that a repository without ACC costs nothing.
    watcher: Option<Watcher>,
    /// The checkouts that this process watches: its own, and those whose watcher leases it holds.
    trees: Vec<Worktree>,
    all: Vec<Worktree>,
    leases: WatcherLeases,
    shared: Option<Instant>,
    /// Those of `trees` that are not wholly watched.
    unwatched: Vec<Worktree>,
    /// When they were last scanned, once watching has failed.
    blind: Option<Instant>,
}

impl Watches {
    pub(super) fn new(
        project: Arc<Project>,
        notify: Notify,
        jobs: mpsc::Sender<SyncMessage>,
        index: mpsc::Sender<()>,
    ) -> Self {
        let leases = WatcherLeases::new(&project.ledger, &project.location.tree);
        let (watcher, trees, all, shared, unwatched, blind) = Default::default();
        Self { project, notify, jobs, index, watcher, trees, all, leases, shared, unwatched, blind }
    }

    /// Watches this checkout once anything depends on it, and polls if watching has failed.
    pub(super) fn cover_own(&mut self, pending: &mut PendingScans, is_on: bool) {
        let project = self.project.clone();
        if self.trees.is_empty()
            && (is_on || project.is_configured() || indexer::graph_revision(&project) > 0)
        {
            self.trees.push(project.location.tree.clone());
            self.start();
            self.cover(&project.location.tree, None);
            // A graph built before now has missed what happened since.
            if indexer::graph_revision(&project) > 0 {
                indexer::changed_on_disk(&project, ROOT);
            }
            let _ = self.index.send(());
        }
        if let Some(last) = &mut self.blind {
            let is_due = last.elapsed() > BLIND_POLL;
            if is_due || pending.whole.iter().any(|tree| self.unwatched.contains(tree)) {
                *last = Instant::now();
            }
            if is_due {
                let unwatched = std::mem::take(&mut self.unwatched);
                self.catch_up(unwatched, pending);
            }
        }
    }

    /// Watches the ledger. Every write to it then wakes the watcher's thread.
    pub(super) fn cover_ledger(&mut self) {
        self.watch(self.project.clone().ledger.dir());
    }

    /// Watches git's own state. `trees` are all the checkouts that there are.
    pub(super) fn cover_all(&mut self, trees: Vec<Worktree>, pending: &mut PendingScans) {
        let project = self.project.clone();

        if let Some(common_dir) = &project.location.common_dir {
            ["", "worktrees", "reftable", "info"]
                .iter()
                .for_each(|dir| _ = self.watch(&common_dir.join(dir)));
            self.cover_refs(&common_dir.join("refs"));
        }
        // A worktree that is being moved is missing until git has written down its new path.
        let listed = project.location.trees();
        listed.iter().flat_map(|tree| &tree.git_dir).for_each(|git_dir| _ = self.watch(git_dir));
        pending.checkouts |=
            !project.location.trees().iter().filter(|tree| tree.root.exists()).eq(&trees);
        self.leases.keep_only(&listed);
        for gone in
            self.all.iter().filter(|tree| listed.iter().all(|it| it.git_dir != tree.git_dir))
        {
            if let Some((watcher, git_dir)) = self.watcher.as_mut().zip(gone.git_dir.as_ref()) {
                watcher.remove(git_dir, &[]);
            }
        }
        for tree in &trees {
            // Without it, a commit would go unheard.
            tree.git_dir.iter().for_each(|git_dir| _ = self.watch_for(tree, git_dir));
        }
        (self.all, self.shared) = (trees, None);
    }

    /// Takes on the checkouts that no other process watches, and leaves the rest.
    pub(super) fn share(&mut self, pending: &mut PendingScans) {
        if self.shared.is_some_and(|last| last.elapsed() < SHARING) {
            return;
        }
        self.shared = Some(Instant::now());
        let is_mine =
            |tree: &&Worktree| self.leases.hold(tree) || **tree == self.project.location.tree;
        let mine: Vec<Worktree> = self.all.iter().filter(is_mine).cloned().collect();
        let known = std::mem::replace(&mut self.trees, mine.clone());
        self.unwatched.retain(|tree| mine.contains(tree));
        let roots = mine.iter().map(|tree| &*tree.root).chain([self.project.ledger.dir()]);
        let kept: Vec<&Path> = roots.chain(self.project.location.common_dir.as_deref()).collect();
        for gone in known.iter().filter(|tree| !mine.contains(tree)) {
            self.leases.leave(gone);
            self.watcher.iter_mut().for_each(|watcher| watcher.remove(&gone.root, &kept));
        }
        for tree in mine.into_iter().filter(|tree| !known.contains(tree)) {
            self.cover(&tree, None);
            pending.add((tree, None));
        }
    }

    /// Makes up for changes in these checkouts that were not heard.
    fn catch_up(&mut self, trees: Vec<Worktree>, pending: &mut PendingScans) {
        (pending.checkouts, pending.refs) = (true, true);
        for tree in trees {
            self.cover(&tree, None);
            if tree == self.project.location.tree {
                indexer::changed_on_disk(&self.project, ROOT);
                let _ = self.index.send(());
            }
            pending.add((tree, None));
        }
    }

    pub(super) fn scan_all(&self, pending: &mut PendingScans) {
        self.trees.iter().for_each(|tree| pending.add((tree.clone(), None)));
    }

    /// Turns what was heard into pending work, and follows directories that came or went.
    pub(super) fn sort(&mut self, heard: WatchEvent, pending: &mut PendingScans) {
        let WatchEvent::Paths(paths) = heard else {
            return self.catch_up(self.trees.clone(), pending);
        };
        for path in paths {
            let common_dir = self.project.location.common_dir.clone();
            match common_dir.and_then(|dir| files::relative(&dir, &path)) {
                Some(in_git) => self.sort_git(&path, &in_git, pending),
                None => self.sort_source(&path, pending),
            }
        }
    }

    fn sort_git(&mut self, path: &Path, in_git: &str, pending: &mut PendingScans) {
        let name = scope::file_name(in_git);
        let top = in_git.split('/').next().unwrap_or_default();
        if matches!(top, "refs" | "reftable" | "packed-refs" | "config") {
            pending.refs = true;
            self.cover_refs(path);
        } else if in_git == "info/exclude" {
            self.sort(WatchEvent::Overflow, pending);
        } else if top == "worktrees"
            && (in_git.matches('/').count() < 2 || matches!(name, "gitdir" | "locked"))
        {
            pending.checkouts = true;
            // Git makes this directory first, and the files that say where the worktree is later.
            if path.is_dir() {
                self.watch(path);
            }
        } else if name.contains("HEAD")
            || name.starts_with("index")
            || name.starts_with("rebase-")
            || name == "BISECT_LOG"
        {
            match self.all.iter().find(|tree| tree.git_dir.as_deref() == path.parent()) {
                Some(tree) if !self.trees.contains(tree) => {}
                Some(tree) if !name.ends_with(".lock") || name == "HEAD.lock" => {
                    pending.add((tree.clone(), None))
                }
                Some(_) => {}
                None => pending.checkouts = true,
            }
        }
    }

    fn sort_source(&mut self, path: &Path, pending: &mut PendingScans) {
        let holders =
            self.trees.iter().chain(&self.all).filter(|tree| path.starts_with(&tree.root));
        let innermost = holders.max_by_key(|tree| tree.root.as_os_str().len());
        let Some(tree) = innermost.filter(|tree| self.trees.contains(tree)).cloned() else {
            return;
        };
        let Some(mut relative) = files::relative(&tree.root, path) else { return };
        pending.checkouts |= relative == ROOT || scope::file_name(&relative) == ".git";
        if scope::file_name(&relative) == ".gitignore" {
            relative = scope::parent(&relative).unwrap_or(ROOT).to_owned();
        }
        if let Some(watcher) = &mut self.watcher {
            watcher.remove_if_replaced(path);
        }
        if tree.root.join(&relative).is_dir() {
            self.cover(&tree, Some(std::slice::from_ref(&relative)));
        }
        pending.add((tree, Some(vec![relative])));
    }

    fn start(&mut self) {
        let (project, notify, jobs, index) =
            (self.project.clone(), self.notify.clone(), self.jobs.clone(), self.index.clone());
        let hear = move |heard| {
            let WatchEvent::Paths(mut paths) = heard else {
                return drop(jobs.send(SyncMessage::Heard(heard)));
            };
            // These two cannot wait for the sync worker, which may be busy with git.
            if paths.iter().any(|path| *path == project.ledger.dir().join(SIGNAL_FILE)) {
                notify(Update::Ledger);
            }
            paths.retain(|path: &PathBuf| !path.starts_with(project.ledger.dir()));
            for relative in paths.iter().filter_map(|path| files::relative(project.root(), path)) {
                if !scope::contains(".git", &relative) {
                    indexer::changed_on_disk(&project, &relative);
                    let _ = index.send(());
                }
            }
            if !paths.is_empty() {
                let _ = jobs.send(SyncMessage::Heard(WatchEvent::Paths(paths)));
            }
        };
        match Watcher::new(hear) {
            Ok(watcher) => self.watcher = Some(watcher),
            Err(error) => self.go_blind(error),
        }
    }

    /// Watches the directories of a checkout, or of some paths in it.
    fn cover(&mut self, tree: &Worktree, within: Option<&[String]>) {
        // A directory can be filled between being listed and being watched, so what is new is
        // listed again until nothing is.
        let mut is_growing = true;
        let mut grew = false;
        while std::mem::take(&mut is_growing) {
            let mut dirs = walk::list(tree, &Ignores::default(), within).dirs;
            dirs.sort_by_key(|dir| dir.len());
            for dir in dirs {
                is_growing |=
                    self.watch_for(tree, &tree.root.join(dir).components().collect::<PathBuf>());
            }
            grew |= is_growing;
            is_growing &= within.is_some();
        }
        if grew && *tree == self.project.location.tree {
            within
                .into_iter()
                .flatten()
                .for_each(|relative| indexer::changed_on_disk(&self.project, relative));
            let _ = self.index.send(());
        }
    }

    fn cover_refs(&mut self, dir: &Path) {
        if dir.is_dir() {
            self.watch(dir);
            for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) && entry.file_name() != "tags"
                {
                    self.cover_refs(&entry.path());
                }
            }
        }
    }

    /// Adds a watch for `tree`, which is polled if that fails.
    fn watch_for(&mut self, tree: &Worktree, dir: &Path) -> bool {
        let added = self.watch(dir);
        if added.is_none() && !self.unwatched.contains(tree) {
            self.unwatched.push(tree.clone());
        }
        added == Some(true)
    }

    /// Watches a directory. Returns whether it is newly watched, unless it cannot be watched.
    fn watch(&mut self, dir: &Path) -> Option<bool> {
        self.watcher.as_mut()?.add(dir).map_err(|error| self.go_blind(error)).ok()
    }

    fn go_blind(&mut self, error: Error) {
        if self.blind.is_none() {
            self.blind = Some(Instant::now());
            (self.notify)(Update::Trouble(error));
        }
    }
}

impl Drop for Watches {
    fn drop(&mut self) {
        self.trees.iter().for_each(|tree| self.leases.leave(tree));
    }
}
