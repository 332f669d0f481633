//! Dotted module names to files.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::roots::{self, Projects};
use crate::facts::{Import, Name};
use crate::link::{Linker, Module, Resolver};
use crate::path;
use crate::project::{Listing, Project, Tree};
use crate::reexports::{self, Barrels, Modules, Target};

pub(super) struct SearchPath {
    /// The file of each module, by its path without extension or `__init__`.
    modules: FxHashMap<String, Arc<str>>,
    projects: Projects,
    /// For each top-level name, the roots of all projects that have a module or directory of it.
    providers: FxHashMap<String, Vec<Arc<str>>>,
    stdlib: FxHashSet<&'static str>,
    barrels: Barrels,
}

/// Where one file's absolute imports are looked for, before other projects are.
struct Roots<'a> {
    /// The directory of the script, or the one that holds the outermost package.
    implied: Option<&'a str>,
    /// The roots of the enclosing projects, nearest first.
    declared: Vec<&'a str>,
}

impl SearchPath {
    pub(super) fn load(project: &mut Project) -> Self {
        let projects = roots::load(project);
        let mut files: Vec<_> =
            project.tree.iter().filter_map(|it| Some((stem(it)?, it))).collect();
        // Later entries win: a package over a plain module, and code over its stub.
        files.sort_by_cached_key(|(_, file)| (file.ends_with(".py"), is_package(file)));
        let modules = files.into_iter().map(|(stem, file)| (stem, file.clone())).collect();
        let mut providers = FxHashMap::<_, Vec<_>>::default();
        for root in projects.values().flatten() {
            let files = project.tree.under(root).filter(|file| without_extension(file).is_some());
            let tops = files.filter_map(|it| path::below(root, it)?.split(['/', '.']).next());
            for top in tops.collect::<BTreeSet<_>>() {
                providers.entry(top.to_owned()).or_default().push(root.clone());
            }
        }
        let stdlib = include_str!("stdlib.txt").split_ascii_whitespace().collect();
        Self { modules, projects, providers, stdlib, barrels: Barrels::default() }
    }

    fn roots<'a>(&'a self, file: &'a str) -> Roots<'a> {
        let enclosing = path::ancestors(file).filter_map(|dir| self.projects.get_key_value(dir));
        let declared: Vec<_> = enclosing.clone().flat_map(|(_, it)| it).map(|it| &**it).collect();
        let project = enclosing.map(|(dir, _)| dir.len()).next().unwrap_or(0);
        let packages = path::ancestors(file)
            .take_while(|dir| dir.len() > project)
            .filter(|&dir| self.modules.get(dir).is_some_and(|file| is_package(file)));
        let implied = path::parent(packages.last().unwrap_or(file));
        // Below a source root, a directory without `__init__.py` is a namespace package, and
        // `src/company/flask.py` does not hide Flask.
        let is_source_root = |root: &str| root.len() > project && path::name(root) != "tests";
        let is_namespace = declared
            .iter()
            .any(|root| is_source_root(root) && path::below(root, implied).is_some());
        Roots { implied: (!is_namespace).then_some(implied), declared }
    }

    /// The paths that a specifier may stand for, best first, each with the length of its root.
    fn candidates(&self, file: &str, roots: &Roots, specifier: &str) -> Vec<(String, usize)> {
        let dotted = specifier.trim_start_matches('.');
        let candidate = |root: &str| (path::child(root, &dotted.replace('.', "/")), root.len());
        if let Some(levels) = (specifier.len() - dotted.len()).checked_sub(1) {
            return path::ancestors(file).nth(levels).map(candidate).into_iter().collect();
        }
        let top = dotted.split('.').next().unwrap_or_default();
        let providers = self.providers.get(top).map_or(&[][..], Vec::as_slice);
        let declared =
            roots.declared.iter().filter(|&root| providers.iter().any(|it| **it == **root));
        // Neither a guessed root nor a package that ships its manifest hides the standard library.
        if self.stdlib.contains(top) {
            let sure = declared.filter(|&&root| !self.modules.contains_key(root));
            return sure.map(|root| candidate(root)).collect();
        }
        let implied = roots.implied.filter(|root| !roots.declared.contains(root));
        // Another project's tests and scripts are not installed along with its packages.
        let is_installed = !matches!(top, "tests" | "test" | "conftest" | "setup" | "docs");
        let others = providers.iter().map(|it| &**it);
        let others = others.filter(|root| is_installed && !roots.declared.contains(root));
        implied.into_iter().chain(declared.copied()).chain(others).map(candidate).collect()
    }

    /// The submodule of that name, else the module.
    fn find(&self, candidates: &mut [(String, usize)], name: &str) -> Option<Target<'_>> {
        candidates.iter_mut().find_map(|(module, _)| {
            let file = self.modules.get(module);
            if !name.is_empty() && file.is_none_or(|file| is_package(file)) {
                let length = module.len();
                module.extend([if length == 0 { "" } else { "/" }, name]);
                let submodule = self.modules.get(module);
                module.truncate(length);
                if let Some(file) = submodule {
                    return Some(Target { file, whole: true });
                }
            }
            Some(Target { file: file?, whole: name.is_empty() })
        })
    }

    /// The nearest package around a module.
    fn enclosing(&self, candidates: &[(String, usize)]) -> Option<&Arc<str>> {
        candidates.iter().find_map(|(module, root)| {
            let mut packages = path::ancestors(module).take_while(|dir| dir.len() > *root);
            packages.find_map(|dir| self.modules.get(dir))
        })
    }
}

impl Resolver for SearchPath {
    fn link<'a>(&'a self, linker: &mut Linker<'a>) {
        let roots = self.roots(linker.file);
        for (statement, import) in linker.facts.imports() {
            let mut candidates = self.candidates(linker.file, &roots, &import.specifier);
            let module_site = statement.place(import.site);
            for name in &import.names {
                let site = statement.place(name.site);
                match self.find(&mut candidates, &name.imported) {
                    Some(Target { file, whole: true }) => {
                        linker.import(file, site);
                        // The code behind a stub is not here, so its package stands for it too.
                        if let Some(stem) = file.strip_suffix(".pyi")
                            && let Some(package) = self.modules.get(path::parent(stem))
                        {
                            linker.import(package, site);
                        }
                    }
                    Some(Target { file, whole: false }) => {
                        linker.import(file, module_site);
                        reexports::refer(self, linker, file, &name.imported, site);
                    }
                    // The module is compiled or generated.
                    None => match self.enclosing(&candidates) {
                        Some(package) if name.imported.is_empty() => linker.import(package, site),
                        Some(package) => linker.reference(package, module_site),
                        None => {}
                    },
                }
            }
        }
    }

    fn locate(&self, listing: Listing, from: &str, specifier: &str) -> Option<Module> {
        let roots = self.roots(from);
        let mut candidates = self.candidates(from, &roots, specifier);
        // The roots may have a top-level name only in the overlay.
        if !specifier.starts_with('.') {
            let unindexed =
                roots.declared.iter().filter(|root| listing.added(root).next().is_some());
            candidates.extend(
                unindexed.map(|root| (path::child(root, &specifier.replace('.', "/")), root.len())),
            );
        }
        let file = |(stem, _): &(String, usize)| {
            let package = path::child(stem, "__init__");
            let mut files = [".py", ".pyi"]
                .into_iter()
                .flat_map(|end| [[&package, end].concat(), [stem, end].concat()]);
            files.find_map(|file| listing.get(&file).cloned())
        };
        candidates.iter().find_map(file).map(Module::file).or_else(|| {
            let is_namespace =
                |dir: &String| listing.under(dir).any(|it| without_extension(it).is_some());
            candidates.into_iter().map(|(dir, _)| dir).find(is_namespace).map(Module::directory)
        })
    }

    fn forget_names(&mut self) {
        self.barrels.clear();
    }
}

impl Modules for SearchPath {
    fn target<'a>(
        &'a self,
        _: &'a Tree,
        from: &str,
        import: &Import,
        name: &Name,
    ) -> Option<Target<'a>> {
        let mut candidates = self.candidates(from, &self.roots(from), &import.specifier);
        self.find(&mut candidates, &name.imported)
    }

    fn barrels(&self) -> &Barrels {
        &self.barrels
    }

    fn forwards(&self, file: &str) -> bool {
        is_package(file)
    }
}

fn is_package(file: &str) -> bool {
    let stem = without_extension(file).and_then(|stem| stem.strip_suffix("__init__"));
    stem.is_some_and(|dir| dir.is_empty() || dir.ends_with('/'))
}

fn without_extension(file: &str) -> Option<&str> {
    file.strip_suffix(".py").or_else(|| file.strip_suffix(".pyi"))
}

/// The path by which a file is imported.
fn stem(file: &str) -> Option<String> {
    let stem = without_extension(file)?;
    Some(if is_package(file) { path::parent(file) } else { stem }.to_owned())
}
