//! The edges of a whole project, kept equal to a rebuild as files change.
//!
//! An update does one of two things. An edit to a source links that file again, along with the
//! files that looked up a name which the edit changed. Anything that can move a module (a file
//! created or removed, a manifest, a `mod` item) reloads the resolvers and links every file from
//! the facts in memory. Either way only the written files are read.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::extract::extract;
use crate::facts::{Facts, GLOB, Scope, Symbol, Visibility};
use crate::language::Analyzer;
use crate::link::{Key, Linker, Links, Resolver};
use crate::project::{Listing, Manifests, Project, Sources, Tree};
use crate::{Change, Delta, Detail, Edge, Files, Language, path};

/// Fewer files than this are linked sooner than other threads wake.
const FILES_PER_TASK: usize = 32;

pub struct Index {
    languages: Vec<Language>,
    detail: Detail,
    tree: Tree,
    sources: Sources,
    skipped_sources: BTreeMap<Arc<str>, String>,
    manifests: Manifests,
    broken_manifests: BTreeMap<Arc<str>, String>,
    resolvers: Vec<(&'static Analyzer, Box<dyn Resolver>)>,

    links: BTreeMap<Arc<str>, Links>,
    /// For each target its sorted dependents. Built on first use, then patched by updates.
    reverse: OnceLock<FxHashMap<Arc<str>, Vec<Arc<str>>>>,
    /// For each name those under which it is re-exported. Built on first use.
    aliases: OnceLock<FxHashMap<Symbol, BTreeSet<Box<str>>>>,
}

/// What an update has made out of date.
#[derive(Default)]
struct Stale {
    resolvers: bool,
    files: BTreeSet<Arc<str>>,
    names: Vec<Key>,
}

impl Index {
    /// Analyses the sources in `languages` among `paths`, which lists files of every type.
    pub fn build(
        paths: Vec<String>,
        files: &dyn Files,
        languages: &[Language],
        detail: Detail,
    ) -> Index {
        let mut index = Index {
            languages: languages.to_vec(),
            detail,
            tree: Tree::new(paths),
            sources: Sources::default(),
            skipped_sources: BTreeMap::new(),
            manifests: Manifests::default(),
            broken_manifests: BTreeMap::new(),
            resolvers: Vec::new(),

            links: BTreeMap::new(),
            reverse: OnceLock::new(),
            aliases: OnceLock::new(),
        };
        for (file, facts) in index.analyse(index.tree.iter(), files) {
            index.store(file, facts);
        }
        index.load_resolvers(files);
        let sources = index.tree.iter().filter(|file| index.sources.contains_key(*file));
        index.links = index.link(sources.cloned().collect()).into_iter().collect();
        index
    }

    /// Applies changes in order, and gives the files whose edges now differ, sorted.
    pub fn update(&mut self, changes: &[Change], files: &dyn Files) -> Vec<Delta> {
        let mut stale = Stale::default();
        let written = self.change_tree(changes, &mut stale);
        for (file, facts) in self.analyse(written.iter(), files) {
            match (self.sources.get(&file), &facts) {
                (Some(old), Ok(new)) if old.same_structure(new) => {
                    let keys = |name| Key::all(&file, name);
                    stale.names.extend(old.changed_names(new).into_iter().flat_map(keys));
                }
                (None, Err(_)) => {}
                _ => stale.resolvers = true,
            }
            stale.files.insert(file.clone());
            self.store(file, facts);
        }
        if stale.resolvers || !stale.names.is_empty() {
            self.aliases.take();
        }
        if stale.resolvers {
            self.load_resolvers(files);
            stale.files.extend(self.links.keys().cloned());
        } else if !stale.names.is_empty() {
            self.resolvers.iter_mut().for_each(|(_, resolver)| resolver.forget_names());
            stale.names.sort_unstable();
            stale.names.dedup();
            let affected = self.links.iter().filter(|(_, links)| links.consulted_any(&stale.names));
            stale.files.extend(affected.map(|(file, _)| file.clone()));
        }
        let linked = self.link(stale.files.into_iter().collect());
        linked.into_iter().filter_map(|(file, links)| self.replace_links(file, links)).collect()
    }

    /// All files, sorted.
    pub fn paths(&self) -> impl Iterator<Item = &Arc<str>> {
        self.tree.iter()
    }

    pub fn contains(&self, path: &str) -> bool {
        self.tree.get(path).is_some()
    }

    /// The files at any depth in a directory, sorted.
    pub fn files_in(&self, dir: &str) -> impl Iterator<Item = &Arc<str>> + use<'_> {
        self.tree.under(if dir == "." { "" } else { dir })
    }

    /// Whether the file was analysed.
    pub fn is_source(&self, path: &str) -> bool {
        self.sources.contains_key(path)
    }

    /// The analysed files, sorted, each with its edges.
    pub fn sources(&self) -> impl Iterator<Item = (&Arc<str>, &[Edge])> {
        self.links.iter().map(|(file, links)| (file, &*links.edges))
    }

    /// Sorted by target, kind and span. A target that is imported in several places has an edge
    /// for each; any other has one reference.
    pub fn edges(&self, from: &str) -> &[Edge] {
        self.links.get(from).map_or(&[], |links| &links.edges)
    }

    /// The sorted files with an edge to `path` or, where packages are directories, to its package.
    pub fn dependents(&self, path: &str) -> Vec<Arc<str>> {
        let reverse = self.reverse.get_or_init(|| {
            let mut reverse = FxHashMap::<_, Vec<_>>::default();
            for (from, edges) in self.sources() {
                for to in targets(edges) {
                    reverse.entry(to.clone()).or_default().push(from.clone());
                }
            }
            reverse
        });
        let in_package = Language::of(path).is_some_and(Language::has_directory_packages);
        let target = if in_package { path::public(path::parent(path)) } else { path };
        let dependents = reverse.get(target).into_iter().flatten();
        dependents.filter(|&from| **from != *path).cloned().collect()
    }

    /// The sources and manifests that could not be used, sorted, each with the reason.
    pub fn skipped(&self) -> impl Iterator<Item = (&Arc<str>, &str)> {
        let all = self.skipped_sources.iter().chain(&self.broken_manifests);
        all.map(|(file, why)| (file, why.as_str())).collect::<BTreeMap<_, _>>().into_iter()
    }

    pub(crate) fn listing<'a>(&'a self, overlay: &'a BTreeMap<Arc<str>, bool>) -> Listing<'a> {
        Listing { tree: &self.tree, overlay }
    }

    pub(crate) fn resolver(&self, language: Language) -> Option<&(dyn Resolver + 'static)> {
        let found = self.resolvers.iter().find(|(it, _)| std::ptr::eq(*it, language.analyzer()));
        found.map(|(_, resolver)| &**resolver)
    }

    /// Whether a file defines or imports a name, or has a glob that may.
    pub(crate) fn may_offer(&self, file: &str, name: &str) -> bool {
        self.sources.get(file).is_none_or(|facts| {
            let binds = |name| facts.bound(Scope::default(), Symbol::of(name)).next().is_some();
            facts.defines(Symbol::of(name), 0) || binds(name) || binds(GLOB)
        })
    }

    /// The other names that files pass a name on under.
    pub(crate) fn aliases(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        let aliases = self.aliases.get_or_init(|| {
            let mut aliases = FxHashMap::<_, BTreeSet<_>>::default();
            let bindings = self.sources.values().flat_map(Facts::bindings);
            for (_, _, name) in bindings.filter(|it| it.1.visibility != Visibility::Private) {
                if let Some(alias) = name.alias.as_ref().filter(|_| !name.imported.is_empty()) {
                    aliases.entry(Symbol::of(&*name.imported)).or_default().insert(alias.clone());
                }
            }
            aliases
        });
        aliases.get(&Symbol::of(name)).into_iter().flatten().map(|alias| &**alias)
    }

    /// Updates the file list, and gives the written files that remain in it.
    fn change_tree(&mut self, changes: &[Change], stale: &mut Stale) -> BTreeSet<Arc<str>> {
        let mut written = BTreeSet::new();
        for change in changes {
            match change {
                Change::Written(path) => {
                    let file = self.tree.get(path).cloned().unwrap_or_else(|| path.as_str().into());
                    stale.resolvers |= self.tree.insert(file.clone());
                    stale.resolvers |= self.manifests.remove(&file).is_some();
                    written.insert(file);
                }
                Change::Removed(path) => {
                    let gone = self.tree.under(path).chain(self.tree.get(path));
                    for file in gone.cloned().collect::<Vec<_>>() {
                        self.tree.remove(&file);
                        self.sources.remove(&file);
                        self.skipped_sources.remove(&file);
                        self.manifests.remove(&file);
                        written.remove(&file);
                        stale.resolvers = true;
                    }
                }
            }
        }
        written
    }

    fn analyse<'a>(
        &self,
        paths: impl Iterator<Item = &'a Arc<str>>,
        files: &dyn Files,
    ) -> Vec<(Arc<str>, Result<Facts, String>)> {
        let language = |file: &str| Language::of(file).filter(|it| self.languages.contains(it));
        let sources: Vec<_> = paths.filter_map(|it| Some((it.clone(), language(it)?))).collect();
        let facts = extract(&sources, files, self.detail);
        sources.into_iter().map(|(file, _)| file).zip(facts).collect()
    }

    fn store(&mut self, file: Arc<str>, facts: Result<Facts, String>) {
        match facts {
            Ok(facts) => {
                self.skipped_sources.remove(&file);
                self.sources.insert(file, facts);
            }
            Err(why) => {
                self.sources.remove(&file);
                self.skipped_sources.insert(file, why);
            }
        }
    }

    /// Loads a resolver for each analyzer that has sources; other manifests are not read.
    fn load_resolvers(&mut self, files: &dyn Files) {
        self.resolvers.clear();
        self.broken_manifests.clear();
        let mut project = Project {
            tree: &self.tree,
            sources: &self.sources,
            files,
            manifests: &mut self.manifests,
            broken: &mut self.broken_manifests,
        };
        for analyzer in Language::ALL.map(Language::analyzer) {
            let loaded = self.resolvers.iter().any(|&(other, _)| std::ptr::eq(other, analyzer));
            if !loaded && self.sources.keys().any(|file| analyzer.handles(file)) {
                self.resolvers.push((analyzer, (analyzer.load)(&mut project)));
            }
        }
    }

    fn link(&self, files: Vec<Arc<str>>) -> Vec<(Arc<str>, Links)> {
        let link = |file: &Arc<str>| {
            let (_, resolver) = self.resolvers.iter().find(|(it, _)| it.handles(file))?;
            let mut linker = Linker {
                file,
                facts: self.sources.get(file)?,
                tree: &self.tree,
                sources: &self.sources,

                references: self.detail == Detail::All,
                links: Links::default(),
            };
            resolver.link(&mut linker);
            Some(linker.finish())
        };
        let files = files.into_par_iter().with_min_len(FILES_PER_TASK);
        files.map(|file| (file.clone(), link(&file).unwrap_or_default())).collect()
    }

    fn replace_links(&mut self, from: Arc<str>, links: Links) -> Option<Delta> {
        let old = if self.sources.contains_key(&from) {
            mem::replace(self.links.entry(from.clone()).or_default(), links)
        } else {
            self.links.remove(&from)?
        };
        let after = self.links.get(&from).map_or(&[][..], |links| &links.edges);
        if old.edges == after {
            return None;
        }
        if let Some(reverse) = self.reverse.get_mut() {
            for to in targets(&old.edges).chain(targets(after)) {
                let dependents = reverse.entry(to.clone()).or_default();
                let depends = after.binary_search_by(|edge| edge.to.cmp(to)).is_ok();
                match dependents.binary_search(&from) {
                    Ok(at) if !depends => drop(dependents.remove(at)),
                    Err(at) if depends => dependents.insert(at, from.clone()),
                    _ => {}
                }
            }
        }
        Some(Delta { from, before: old.edges })
    }
}

fn targets(edges: &[Edge]) -> impl Iterator<Item = &Arc<str>> {
    edges.chunk_by(|a, b| a.to == b.to).map(|same| &same[0].to)
}
