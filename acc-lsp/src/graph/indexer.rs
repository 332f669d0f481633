//! Keeps a project's graph, and the diagnostics that come from it, in step with its files.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use acc_analyzers::{Change, Files, MAX_FILE_BYTES};
use parking_lot::{MappedRwLockReadGuard, Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::memory_files;
use super::rules::diagnostics::{GraphDiagnostics, Subject};
use super::rules::graph::{Disk, Graph, Touched, reach};
use super::rules::memory;
use super::rules::memory::Memory;
use crate::common::scope;
use crate::config::Config;
use crate::git::walk;
use crate::git::walk::Ignores;
use crate::platform::files;
use crate::project::Project;

pub type IndexGuard<'a, T> = MappedRwLockReadGuard<'a, T>;

#[derive(Default)]
pub struct Indexer {
    analysis: RwLock<Option<Analysis>>,
    stale: Mutex<Stale>,
    revision: AtomicU64,
    /// Paths whose own findings changed since a front end last asked.
    unpublished: Mutex<BTreeSet<Arc<str>>>,
}

pub struct Analysis {
    pub graph: Graph,
    pub findings: GraphDiagnostics,
    pub memory: Vec<Memory>,
    config: Arc<Config>,
    dirs: BTreeSet<String>,
    escapes: BTreeSet<String>,
    /// What `findings` has yet to catch up with.
    touched: Touched,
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

impl Disk for Project {
    fn exists(&self, path: &str) -> bool {
        files::resolve(&self.root().join(path), &mut 0).is_some_and(|real| real.exists())
            || self.is_left_out(path)
    }

    fn is_left_out(&self, path: &str) -> bool {
        self.unseen.may_have(&self.location, path)
    }
}

/// The graph with every change so far in it. The first call builds it.
pub fn graph(project: &Project) -> IndexGuard<'_, Graph> {
    IndexGuard::map(catch_up(project, false), |analysis| &analysis.graph)
}

/// Returns the current graph with its diagnostics.
pub fn analysis(project: &Project) -> IndexGuard<'_, Analysis> {
    catch_up(project, true)
}

/// The analysis as it stands, if it can be had at once. Ownership answers never wait for it.
pub fn analysis_if_ready(project: &Project) -> Option<IndexGuard<'_, Analysis>> {
    let patience = Duration::from_millis(if graph_revision(project) == 0 { 0 } else { 10 });
    RwLockReadGuard::try_map(
        project.cache::<Indexer>().analysis.try_read_for(patience)?,
        Option::as_ref,
    )
    .ok()
}

/// Goes up whenever the graph or its diagnostics change; 0 until it is built.
pub fn graph_revision(project: &Project) -> u64 {
    project.cache::<Indexer>().revision.load(Ordering::SeqCst)
}

/// Has the graph built anew, since a failure may have left it half updated.
pub fn forget_graph(project: &Project) {
    *project.cache::<Indexer>().analysis.write() = None;
}

pub fn take_unpublished(project: &Project) -> BTreeSet<Arc<str>> {
    std::mem::take(&mut project.cache::<Indexer>().unpublished.lock())
}

pub fn changed_on_disk(project: &Project, path: &str) {
    // An ignore file decides what is in the project, throughout its directory.
    let governed = scope::parent(path).filter(|_| scope::file_name(path) == ".gitignore");
    project.cache::<Indexer>().stale.lock().on_disk.insert(governed.unwrap_or(path).to_owned());
}

pub fn changed_in_buffer(project: &Project, path: &str) {
    project.cache::<Indexer>().stale.lock().typed.insert(path.to_owned());
}

fn catch_up(project: &Project, with_findings: bool) -> IndexGuard<'_, Analysis> {
    let config = project.config();
    let mut slot = project.cache::<Indexer>().analysis.write();
    let stale = std::mem::take(&mut *project.cache::<Indexer>().stale.lock());
    let reads_the_same = |old: &Config| {
        old.settings.ignore == config.settings.ignore && old.languages() == config.languages()
    };
    let (analysis, touched) = match slot.take() {
        Some(mut analysis) if reads_the_same(&analysis.config) => {
            let mut touched = update(project, &mut analysis, stale);
            touched.everything |= analysis.config.text != config.text;
            (Analysis { config, ..analysis }, touched)
        }
        old => {
            let findings = old.map(|old| old.findings).unwrap_or_default();
            (
                Analysis { findings, ..build(project, config) },
                Touched { everything: true, ..Touched::default() },
            )
        }
    };
    let analysis = slot.insert(analysis);
    project.cache::<Indexer>().revision.fetch_add(u64::from(!touched.is_empty()), Ordering::SeqCst);
    analysis.touched.add(touched);
    if with_findings && !analysis.touched.is_empty() {
        diagnose(project, analysis);
    }
    RwLockReadGuard::map(RwLockWriteGuard::downgrade(slot), |slot| {
        slot.as_ref().expect("inserted above")
    })
}

fn build(project: &Project, config: Arc<Config>) -> Analysis {
    let listing = walk::list(&project.location.tree, &Ignores::new(&config.settings.ignore), None);
    let graph = Graph::build(listing.files, project, &config.languages());
    let (dirs, escapes) =
        (listing.dirs.into_iter().collect(), listing.escapes.into_iter().collect());
    let (findings, memory, touched) = Default::default();
    Analysis { graph, findings, memory, config, dirs, escapes, touched }
}

fn update(
    project: &Project,
    analysis: &mut Analysis,
    Stale { on_disk, mut typed }: Stale,
) -> Touched {
    let index = &analysis.graph.index;
    typed.retain(|path| index.contains(path));
    let mut changes = Vec::new();
    let mut everything = on_disk.iter().any(|path| path.ends_with(memory::FILE_NAME));
    if !on_disk.is_empty() {
        let changed_paths: Vec<String> = on_disk.iter().cloned().collect();
        let listing = walk::list(
            &project.location.tree,
            &Ignores::new(&analysis.config.settings.ignore),
            Some(&changed_paths),
        );
        let present: BTreeSet<String> = listing.files.into_iter().collect();
        let known =
            changed_paths.iter().flat_map(|changed| reach::files_at(&analysis.graph, changed));
        for gone in known.filter(|path| !present.contains(&**path)).collect::<BTreeSet<_>>() {
            typed.remove(&*gone);
            changes.push(Change::Removed(gone.to_string()));
        }
        typed.extend(present);
        for (known, found) in
            [(&mut analysis.dirs, listing.dirs), (&mut analysis.escapes, listing.escapes)]
        {
            let is_stale =
                |path: &String| scope::ancestors(path).any(|changed| on_disk.contains(changed));
            let before: BTreeSet<String> = known.extract_if(.., is_stale).collect();
            everything |= before != found.iter().cloned().collect();
            known.extend(found);
        }
    }
    changes.extend(typed.into_iter().map(Change::Written));
    let mut touched = if changes.is_empty() {
        Touched::default()
    } else {
        analysis.graph.update(&changes, project)
    };
    touched.everything |= everything;
    touched
}

fn diagnose(project: &Project, analysis: &mut Analysis) {
    let touched = std::mem::take(&mut analysis.touched);
    if touched.everything {
        analysis.memory = memory_files::find(&project.location, &analysis.dirs);
    }
    let Analysis { graph, findings, memory, config, escapes, .. } = analysis;
    if !graph.contracts.is_empty() {
        // Before the parallel part, whose threads would otherwise wait for each other.
        graph.discovered().next();
    }
    let subject =
        Subject { graph, disk: project, config: project.config_file(config), memory, escapes };
    let changed = findings.refresh(&subject, &touched);
    project.cache::<Indexer>().unpublished.lock().extend(changed);
}
