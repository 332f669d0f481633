//! The module trees of all crates, grown from their roots along `mod` items.
//!
//! A file has one place: if several crates declare it, the first does, and libraries go first.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cargo::{self, Package};
use super::resolve::Hubs;
use crate::facts::{Form, Import, Visibility};
use crate::path;
use crate::project::{Listing, Project, Tree};

pub(super) type ModuleId = usize;

#[derive(Default)]
pub(crate) struct ModuleTree {
    pub(super) modules: Vec<Module>,
    /// Each file's own module. Its inline modules follow it in [`Self::modules`].
    pub(super) files: FxHashMap<Arc<str>, ModuleId>,
    /// By root module.
    pub(super) crates: FxHashMap<ModuleId, Crate>,
    pub(super) hubs: Hubs,
    /// By their directories.
    pub(super) packages: BTreeMap<String, Package>,
}

pub(super) struct Module {
    pub(super) file: Arc<str>,
    /// Its number within the file.
    pub(super) inline: u32,
    pub(super) parent: Option<ModuleId>,
    pub(super) root: ModuleId,
    /// A name has several modules if `cfg` chooses between them.
    pub(super) children: FxHashMap<Box<str>, Vec<Child>>,
    /// Where the files of its children are; `None` if that is outside the project.
    pub(super) dir: Option<String>,
}

pub(super) struct Child {
    pub(super) module: ModuleId,
    pub(super) visibility: Visibility,
    pub(super) inactive: bool,
}

#[derive(Default)]
pub(super) struct Crate {
    /// The project's crates that paths can start with.
    pub(super) externs: FxHashMap<Box<str>, ModuleId>,
    /// Where each `macro_rules!` macro is defined.
    pub(super) macros: FxHashMap<Box<str>, ModuleId>,
    pub(super) edition_2015: bool,
}

impl ModuleTree {
    pub(super) fn load(project: &mut Project) -> Self {
        let packages = cargo::load(project);
        let mut tree = Self::default();
        let libraries = packages.values().filter_map(|it| Some(&it.library.as_ref()?.1));
        for root in libraries.chain(packages.values().flat_map(|it| &it.targets)) {
            tree.grow(project, root, None);
        }
        // What remains is a target that Cargo discovers by its place (`tests/a.rs`), or a module
        // that no `mod` item names.
        for file in tree.unplaced(project) {
            let parent = tree.likely_parent(project.tree, &packages, file);
            tree.grow(project, file, parent);
        }
        for root in 0..tree.modules.len() {
            if tree.modules[root].root == root {
                tree.connect(project, &packages, root);
            }
        }
        Self { packages, ..tree }
    }

    /// The sources without a module so far, with those first that may declare the others.
    fn unplaced<'a>(&self, project: &Project<'a>) -> Vec<&'a Arc<str>> {
        let is_unplaced =
            |file: &&Arc<str>| file.ends_with(".rs") && !self.files.contains_key(*file);
        let mut files: Vec<_> = project.tree.iter().filter(is_unplaced).collect();
        let mut declared = FxHashSet::default();
        for (file, facts) in files.iter().filter_map(|it| project.sources.get_key_value(*it)) {
            let dir = Some(path::parent(file));
            for (_, import) in facts.imports().filter(|(_, it)| it.form == Form::Module) {
                declared.extend(module_files(project.tree, import, dir, dir).map(|(it, _)| it));
            }
        }
        files.sort_by_cached_key(|file| {
            (declared.contains(file), children_dir(file).matches('/').count(), !is_entry(file))
        });
        files
    }

    /// The module that would declare a file of a package's `src`, had the `mod` item been written.
    fn likely_parent(
        &self,
        tree: &Tree,
        packages: &BTreeMap<String, Package>,
        file: &str,
    ) -> Option<ModuleId> {
        let inside = path::below(package_of(packages, file)?.0, file)?;
        if !inside.starts_with("src/") || inside.starts_with("src/bin/") {
            return None;
        }
        owners(file).iter().find_map(|owner| self.files.get(tree.get(owner)?)).copied()
    }

    /// Places a file that has no place yet, and all that it declares.
    fn grow(&mut self, project: &Project, file: &Arc<str>, parent: Option<ModuleId>) {
        let mut queue = VecDeque::new();
        let dir = if parent.is_some() { children_dir(file) } else { path::parent(file) };
        self.place(project, file, dir, parent, &mut queue);
        while let Some(first) = queue.pop_front() {
            let Some(facts) = project.sources.get(&self.modules[first].file) else { continue };
            let mut last_inline = first;
            for (statement, import) in facts.imports() {
                let owner = first + statement.scope.module as usize;
                let children = match import.form {
                    Form::InlineModule => {
                        last_inline += 1;
                        vec![last_inline]
                    }
                    Form::Module => {
                        let files = self.declared(project.tree, owner, import);
                        let place =
                            |(file, dir)| self.place(project, file, dir, Some(owner), &mut queue);
                        files.into_iter().map(place).collect()
                    }
                    Form::Macro => {
                        let macros =
                            &mut self.crates.entry(self.modules[owner].root).or_default().macros;
                        macros.entry(import.specifier.clone()).or_insert(owner);
                        continue;
                    }
                    _ => continue,
                };
                let named =
                    self.modules[owner].children.entry(import.specifier.clone()).or_default();
                let (visibility, inactive) = (import.visibility, statement.inactive);
                named.extend(children.into_iter().map(|module| Child {
                    module,
                    visibility,
                    inactive,
                }));
            }
        }
    }

    /// The module of a file. A new one is added with its inline modules, and queued.
    fn place(
        &mut self,
        project: &Project,
        file: &Arc<str>,
        dir: &str,
        parent: Option<ModuleId>,
        queue: &mut VecDeque<ModuleId>,
    ) -> ModuleId {
        if let Some(&known) = self.files.get(file) {
            return known;
        }
        let first = self.modules.len();
        let root = parent.map_or(first, |parent| self.modules[parent].root);
        let module = |id: ModuleId, parent, dir| {
            let (inline, children) = ((id - first) as u32, FxHashMap::default());
            Module { file: file.clone(), inline, parent, root, children, dir }
        };
        self.modules.push(module(first, parent, Some(dir.to_owned())));
        let imports = project.sources.get(file).into_iter().flat_map(|facts| facts.imports());
        for (statement, import) in imports.filter(|(_, it)| it.form == Form::InlineModule) {
            let owner = first + statement.scope.module as usize;
            let outer = &self.modules[owner];
            let dir = match import.names.first().filter(|it| !it.imported.is_empty()) {
                Some(attribute) => {
                    outer.path_base().and_then(|it| path::join(it, &attribute.imported))
                }
                None => outer.dir.as_ref().map(|dir| path::child(dir, &import.specifier)),
            };
            self.modules.push(module(self.modules.len(), Some(owner), dir));
        }
        self.files.insert(file.clone(), first);
        queue.push_back(first);
        first
    }

    /// The files that a `mod` item in `owner` names, each with the directory of its children.
    pub(super) fn declared<'a>(
        &self,
        tree: &'a Tree,
        owner: ModuleId,
        import: &Import,
    ) -> Vec<(&'a Arc<str>, &'a str)> {
        let owner = &self.modules[owner];
        module_files(tree, import, owner.dir.as_deref(), owner.path_base()).collect()
    }

    /// Gives a crate its edition and the names of the crates that it can use.
    fn connect(&mut self, project: &Project, packages: &BTreeMap<String, Package>, root: ModuleId) {
        let file = &self.modules[root].file;
        let this = self.crates.entry(root).or_default();
        if let Some(package) = package_for(packages, file) {
            this.edition_2015 = package.edition_2015;
            for (name, library) in package.libraries(packages, file) {
                this.externs.insert(name.into(), self.files[library]);
            }
        }
        // An `extern crate` item at the root makes its alias known throughout the crate.
        let bindings = project.sources.get(file).into_iter().flat_map(|facts| facts.bindings());
        for (_, _, name) in bindings.filter(|(_, import, _)| import.form == Form::Crate) {
            let is_self = &*name.imported == "self";
            let target =
                if is_self { Some(root) } else { this.externs.get(&name.imported).copied() };
            this.externs.extend(target.map(|target| (name.local().into(), target)));
        }
    }
}

impl Module {
    /// The directory that a `path` attribute in this module starts from.
    fn path_base(&self) -> Option<&str> {
        if self.inline == 0 { Some(path::parent(&self.file)) } else { self.dir.as_deref() }
    }
}

/// The package of a crate's root. A target's `path` may lead out of its package's directory.
pub(super) fn package_for<'a>(
    packages: &'a BTreeMap<String, Package>,
    root: &str,
) -> Option<&'a Package> {
    let declaring = packages.values().find(|package| {
        package.library.iter().map(|(_, it)| it).chain(&package.targets).any(|it| **it == *root)
    });
    declaring.or_else(|| Some(package_of(packages, root)?.1))
}

fn package_of<'a>(
    packages: &'a BTreeMap<String, Package>,
    file: &str,
) -> Option<(&'a String, &'a Package)> {
    path::ancestors(file).find_map(|dir| packages.get_key_value(dir))
}

fn module_files<'a>(
    tree: &'a Tree,
    import: &Import,
    dir: Option<&str>,
    path_base: Option<&str>,
) -> impl Iterator<Item = (&'a Arc<str>, &'a str)> {
    let locations = import.names.iter();
    locations.filter_map(move |it| {
        module_file(tree.into(), &import.specifier, &it.imported, dir, path_base)
    })
}

/// The file of `mod name;` at a `path` attribute or, if that is empty, in the usual place.
pub(super) fn module_file<'a>(
    listing: Listing<'a>,
    name: &str,
    location: &str,
    dir: Option<&str>,
    path_base: Option<&str>,
) -> Option<(&'a Arc<str>, &'a str)> {
    if !location.is_empty() {
        let file = listing.get(&path::join(path_base?, location)?)?;
        return Some((file, path::parent(file)));
    }
    let stem = path::child(dir?, name);
    let file = [".rs", "/mod.rs"].iter().find_map(|end| listing.get(&[&stem, *end].concat()))?;
    Some((file, children_dir(file)))
}

/// The files that would declare a module in the usual way.
pub(super) fn owners(file: &str) -> [String; 4] {
    let dir = path::parent(children_dir(file));
    [
        path::child(dir, "mod.rs"),
        format!("{dir}.rs"),
        path::child(dir, "lib.rs"),
        path::child(dir, "main.rs"),
    ]
}

pub(super) fn is_entry(file: &str) -> bool {
    matches!(path::name(file), "lib.rs" | "main.rs")
}

/// Where the children of a module are, if it is in its usual place.
pub(super) fn children_dir(file: &str) -> &str {
    file.strip_suffix("/mod.rs").or(file.strip_suffix(".rs")).unwrap_or(file)
}
