//! Keeps a project's graph in step with its files.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use acc_analyzers::{Change, Files, Language, MAX_FILE_BYTES};
use parking_lot::{MappedRwLockReadGuard, Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::Project;
use crate::rules::graph::Graph;
use crate::rules::scope;
use crate::world::files;
use crate::world::walk::{self, Ignores};

pub type GraphRef<'a> = MappedRwLockReadGuard<'a, Graph>;

#[derive(Default)]
pub(super) struct Indexer {
    built: RwLock<Option<Built>>,
    stale: Mutex<Stale>,
    revision: AtomicU64,
}

struct Built {
    graph: Graph,
    /// The settings that it was built under.
    ignore: Vec<String>,
    languages: Vec<Language>,
}

#[derive(Default)]
struct Stale {
    /// Files or directories where anything may have happened.
    on_disk: BTreeSet<String>,
    /// Files whose buffer has changed.
    typed: BTreeSet<String>,
}

impl Files for Project {
    fn read(&self, path: &str) -> std::io::Result<Vec<u8>> {
        match self.buffer(path) {
            Some(text) if text.len() as u64 <= MAX_FILE_BYTES => Ok(text.as_bytes().to_vec()),
            _ => files::read(&self.root().join(path), MAX_FILE_BYTES),
        }
    }
}

impl Project {
    /// The graph with every change so far in it. The first call builds it.
    pub fn graph(&self) -> GraphRef<'_> {
        let config = self.config();
        let (ignore, languages) = (config.settings.ignore.clone(), config.languages());
        let mut slot = self.indexer.built.write();
        let stale = std::mem::take(&mut *self.indexer.stale.lock());
        let changed = match slot.as_mut() {
            Some(built) if (&built.ignore, &built.languages) == (&ignore, &languages) => {
                self.update(built, stale)
            }
            _ => {
                let paths = walk::list(&self.site.tree, &Ignores::new(&ignore), None).files;
                *slot =
                    Some(Built { graph: Graph::build(paths, self, &languages), ignore, languages });
                true
            }
        };
        self.indexer.revision.fetch_add(u64::from(changed), Ordering::SeqCst);
        RwLockReadGuard::map(RwLockWriteGuard::downgrade(slot), |slot| {
            &slot.as_ref().expect("built above").graph
        })
    }

    /// The graph if it can be had at once. Ownership answers never wait for the index.
    pub fn graph_if_ready(&self) -> Option<GraphRef<'_>> {
        let patience = Duration::from_millis(if self.graph_revision() == 0 { 0 } else { 10 });
        let slot = self.indexer.built.try_read_for(patience)?;
        RwLockReadGuard::try_map(slot, |slot| slot.as_ref().map(|built| &built.graph)).ok()
    }

    /// Goes up whenever the graph changes; 0 until it is built.
    pub fn graph_revision(&self) -> u64 {
        self.indexer.revision.load(Ordering::SeqCst)
    }

    pub(super) fn changed_on_disk(&self, path: &str) {
        // An ignore file decides what is in the project, throughout its directory.
        let governed = scope::parent(path).filter(|_| scope::file_name(path) == ".gitignore");
        self.indexer.stale.lock().on_disk.insert(governed.unwrap_or(path).to_owned());
    }

    pub(super) fn changed_in_buffer(&self, path: &str) {
        self.indexer.stale.lock().typed.insert(path.to_owned());
    }

    fn update(&self, built: &mut Built, Stale { on_disk, mut typed }: Stale) -> bool {
        let index = &built.graph.index;
        typed.retain(|path| index.contains(path));
        let mut changes = Vec::new();
        if !on_disk.is_empty() {
            let places: Vec<String> = on_disk.iter().cloned().collect();
            let listing = walk::list(&self.site.tree, &Ignores::new(&built.ignore), Some(&places));
            let present: BTreeSet<String> = listing.files.into_iter().collect();
            if !on_disk.is_subset(&present) || !on_disk.iter().all(|path| index.contains(path)) {
                let is_stale =
                    |path: &str| scope::ancestors(path).any(|place| on_disk.contains(place));
                let gone =
                    index.paths().filter(|path| !present.contains(&***path) && is_stale(path));
                for path in gone {
                    typed.remove(&**path);
                    changes.push(Change::Removed(path.to_string()));
                }
            }
            typed.extend(present);
        }
        changes.extend(typed.into_iter().map(Change::Written));
        !changes.is_empty() && built.graph.update(&changes, self)
    }
}
