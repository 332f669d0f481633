//! Resolves Rust paths through modules, `use` items and globs.
//!
//! Where `cfg` gives a name several meanings all of them count, except that an inactive one counts
//! only if there is no other.

use std::collections::BTreeSet;
use std::iter;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::modules::{ModuleId, ModuleTree};
use crate::facts::{Form, GLOB, Import, Scope, Site, Symbol, Visibility};
use crate::link::{Key, Linker, Module, Resolver};
use crate::path;
use crate::project::Listing;

/// How many re-exports and globs one path is followed through.
const MAX_DEPTH: usize = 64;

/// A module with this many globs is a hub: searching it anew for each file would be quadratic.
const HUB_GLOBS: usize = 8;

/// What names mean in hubs, with the keys that stand for each search.
pub(super) type Hubs = DashMap<(ModuleId, Symbol), (Vec<Meaning>, Vec<Key>), FxBuildHasher>;

impl Resolver for ModuleTree {
    fn link<'a>(&'a self, linker: &mut Linker<'a>) {
        let (file, facts) = (linker.file, linker.facts);
        let first = self.files[file];
        let place =
            |scope: Scope| Place { module: first + scope.module as usize, block: scope.block };
        let mut search = Search::new(self, linker, None);
        for (statement, import) in facts.imports() {
            let (from, site) = (place(statement.scope), statement.place(import.site));
            match import.form {
                Form::Module => {
                    for (file, _) in self.declared(search.linker.tree, from.module, import) {
                        search.linker.import(file, site);
                    }
                }
                Form::Use => {
                    let found = search.import(from, import);
                    let leaf = import.names.first().filter(|_| found.is_module);
                    let site = leaf.map_or(site, |leaf| statement.place(leaf.site));
                    for &module in &found.modules {
                        search.linker.import(&self.modules[module].file, site);
                    }
                    search.refer(found.definitions, site);
                }
                Form::Crate => {
                    let found = search.import(from, import);
                    search.refer(found.modules, site);
                }
                _ => {}
            }
        }
        for mention in &facts.mentions {
            let from = place(mention.scope);
            match mention.form {
                Form::File => {
                    if let Some(to) = search.linker.tree.find(path::parent(file), &mention.text) {
                        search.linker.reference(to, mention.site);
                    }
                }
                Form::Macro => {
                    search.refer(self.macro_home(from.module, &mention.text), mention.site)
                }
                _ => {
                    let found = search.path(from, &mention.text, false);
                    search.refer(found.modules.into_iter().chain(found.definitions), mention.site);
                }
            }
        }
    }

    fn locate(&self, _: Listing, from: &str, specifier: &str) -> Option<Module> {
        self.library(from, specifier).map(Module::file)
    }

    fn forget_names(&mut self) {
        self.hubs.clear();
    }
}

impl ModuleTree {
    fn macro_home(&self, within: ModuleId, name: &str) -> Option<ModuleId> {
        self.crates[&self.modules[within].root].macros.get(name).copied()
    }

    /// The module in whose subtree a name of `owner` can be seen; `None` is everywhere.
    fn reach(&self, owner: ModuleId, visibility: Visibility) -> Option<ModuleId> {
        match visibility {
            Visibility::Private => Some(owner),
            Visibility::Parent => self.modules[owner].parent,
            Visibility::Crate => Some(self.modules[owner].root),
            Visibility::Public => None,
        }
    }

    fn children(&self, owner: ModuleId, name: &str) -> Vec<Meaning> {
        let children = self.modules[owner].children.get(name).map_or(&[][..], Vec::as_slice);
        let all_inactive = children.iter().all(|child| child.inactive);
        let chosen = children.iter().filter(|child| all_inactive || !child.inactive);
        let reach = |visibility| self.reach(owner, visibility);
        chosen
            .map(|it| Meaning { module: it.module, is_module: true, reach: reach(it.visibility) })
            .collect()
    }

    fn sees(&self, viewer: ModuleId, meaning: &Meaning) -> bool {
        let mut around = iter::successors(Some(viewer), |&module| self.modules[module].parent);
        meaning.reach.is_none_or(|reach| around.any(|module| module == reach))
    }
}

#[derive(Copy, Clone, PartialEq, Eq, Hash)]
struct Place {
    module: ModuleId,
    block: u32,
}

/// One thing that a name stands for. There can be several, by `cfg` or by namespace.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Meaning {
    /// The module itself, or the one that defines the item.
    module: ModuleId,
    is_module: bool,
    reach: Option<ModuleId>,
}

#[derive(Default)]
struct Found {
    /// The last modules of the project that the path names.
    modules: Vec<ModuleId>,
    /// Whether the path ends with them.
    is_module: bool,
    /// The modules that define the item which comes next.
    definitions: Vec<ModuleId>,
}

/// The lookups for one file, or for one name in a hub. The steps of a search are not shared,
/// because within a cycle of globs their results depend on where it began.
struct Search<'l, 'a> {
    tree: &'a ModuleTree,
    linker: &'l mut Linker<'a>,
    known: FxHashMap<(Place, &'a str), Vec<Meaning>>,
    depth: usize,
    /// The name that is sought in a hub.
    sought: Option<Symbol>,
}

impl<'l, 'a> Search<'l, 'a> {
    fn new(tree: &'a ModuleTree, linker: &'l mut Linker<'a>, sought: Option<Symbol>) -> Self {
        Self { tree, linker, known: FxHashMap::default(), depth: 0, sought }
    }

    fn consult(&mut self, file: &str, name: Symbol) {
        self.linker.consult(match self.sought {
            None => Key::in_file(file, name),
            Some(sought) if name == sought || name == Symbol::of(GLOB) => Key::anywhere(name),
            Some(_) => Key::any_name(file),
        });
    }

    fn lookup_in_hub(&mut self, place: Place, name: &'a str) -> Vec<Meaning> {
        let entry = (place.module, Symbol::of(name));
        let known = self.tree.hubs.get(&entry).map(|it| it.clone());
        let (meanings, keys) = known.unwrap_or_else(|| {
            let before = self.linker.links.consulted.len();
            let meanings = Search::new(self.tree, self.linker, Some(entry.1)).lookup(place, name);
            let keys = BTreeSet::from_iter(self.linker.links.consulted.drain(before..));
            self.tree.hubs.entry(entry).insert((meanings, Vec::from_iter(keys))).clone()
        });
        self.linker.links.consulted.extend(keys);
        meanings
    }

    fn refer(&mut self, modules: impl IntoIterator<Item = ModuleId>, site: Site) {
        for module in modules {
            self.linker.reference(&self.tree.modules[module].file, site);
        }
    }

    fn import(&mut self, from: Place, import: &'a Import) -> Found {
        let root = self.tree.modules[from.module].root;
        let this = &self.tree.crates[&root];
        if import.form == Form::Use {
            return self.path(from, &import.specifier, this.edition_2015);
        }
        let is_self = &*import.specifier == "self";
        let target = if is_self { Some(&root) } else { this.externs.get(&import.specifier) };
        Found {
            modules: target.into_iter().copied().collect(),
            is_module: true,
            ..Found::default()
        }
    }

    fn path(&mut self, from: Place, path: &'a str, from_root: bool) -> Found {
        let tree = self.tree;
        let root = tree.modules[from.module].root;
        let this = &tree.crates[&root];
        let is_global = path.starts_with("::");
        let segments = path.split(':').filter(|segment| !segment.is_empty());
        let mut found = Found::default();
        for (index, segment) in segments.map(|it| it.strip_prefix("r#").unwrap_or(it)).enumerate() {
            let current = if index == 0 { &[from.module][..] } else { &found.modules };
            let (mut modules, mut definitions) = match segment {
                "crate" | "$crate" => (vec![root], vec![]),
                "self" => (current.to_vec(), vec![]),
                "super" => {
                    (current.iter().filter_map(|&it| tree.modules[it].parent).collect(), vec![])
                }
                _ if index > 0 => self.members(current, segment, from.module),
                _ if from_root || (is_global && this.edition_2015) => {
                    self.members(&[root], segment, root)
                }
                _ if is_global => (vec![], vec![]),
                _ => split(self.lexical(from, segment)),
            };
            if index == 0
                && modules.is_empty()
                && let Some(&library) = this.externs.get(segment)
            {
                (modules, definitions) = (vec![library], vec![]);
            }
            (found.is_module, found.definitions) = (!modules.is_empty(), definitions);
            if !found.is_module {
                break;
            }
            found.modules = modules;
        }
        found
    }

    /// What `viewer` can see under a name in any of the modules.
    fn members(
        &mut self,
        modules: &[ModuleId],
        name: &'a str,
        viewer: ModuleId,
    ) -> (Vec<ModuleId>, Vec<ModuleId>) {
        let mut meanings = Vec::new();
        for &module in modules {
            let known = meanings.len();
            meanings.extend(self.lookup(Place { module, block: 0 }, name));
            // `#[macro_export]` puts a macro at the root, wherever it is defined.
            if meanings.len() == known && self.tree.modules[module].root == module {
                let home = self.tree.macro_home(module, name);
                meanings.extend(home.map(|module| Meaning {
                    module,
                    is_module: false,
                    reach: None,
                }));
            }
        }
        meanings.retain(|meaning| self.tree.sees(viewer, meaning));
        split(meanings)
    }

    /// Looks through the enclosing blocks, then the module.
    fn lexical(&mut self, mut place: Place, name: &'a str) -> Vec<Meaning> {
        loop {
            let meanings = self.lookup(place, name);
            if !meanings.is_empty() || place.block == 0 {
                return meanings;
            }
            // Blocks are only ever reached in the file being linked.
            place.block = self.linker.facts.blocks[place.block as usize - 1];
        }
    }

    fn lookup(&mut self, place: Place, name: &'a str) -> Vec<Meaning> {
        if let Some(known) = self.known.get(&(place, name)) {
            return known.clone();
        }
        let module = &self.tree.modules[place.module];
        let Some(facts) = self.linker.sources.get(&module.file) else { return Vec::new() };
        let (symbol, glob) = (Symbol::of(name), Symbol::of(GLOB));
        let scope = Scope { module: module.inline, block: place.block };
        let bindings = |name, inactive| {
            let bound = facts.bound(scope, name).filter(move |(it, ..)| it.inactive == inactive);
            bound
                .map(|(_, import, _)| import)
                .filter(|it| matches!(it.form, Form::Use | Form::Crate))
        };
        let is_module_level = place.block == 0;
        if is_module_level {
            if self.sought.is_none() && facts.bound(scope, glob).nth(HUB_GLOBS - 1).is_some() {
                return self.lookup_in_hub(place, name);
            }
            self.consult(&module.file, symbol);
        } else if facts.bound(scope, symbol).chain(facts.bound(scope, glob)).next().is_none() {
            return Vec::new();
        }
        let mut meanings =
            if is_module_level { self.tree.children(place.module, name) } else { Vec::new() };
        let is_defined = is_module_level && facts.defines(symbol, module.inline);
        // A lookup that comes round to itself, as in `use a::a`, sees the child modules alone.
        self.known.insert((place, name), meanings.clone());
        self.depth += 1;
        let rounds = if self.depth < MAX_DEPTH { &[false, true][..] } else { &[] };
        for &inactive in rounds {
            if !inactive || meanings.is_empty() {
                bindings(symbol, inactive)
                    .for_each(|import| self.bound(place, import, &mut meanings));
            }
        }
        for &inactive in rounds {
            if meanings.is_empty() && !is_defined {
                self.consult(&module.file, glob);
                bindings(glob, inactive)
                    .for_each(|it| self.globbed(place, it, name, &mut meanings));
            }
        }
        self.depth -= 1;
        meanings.extend(is_defined.then_some(Meaning {
            module: place.module,
            is_module: false,
            reach: None,
        }));
        meanings.sort_unstable();
        meanings.dedup();
        self.known.insert((place, name), meanings.clone());
        meanings
    }

    /// Adds what a `use` of one name brings in.
    fn bound(&mut self, place: Place, import: &'a Import, meanings: &mut Vec<Meaning>) {
        let reach = self.tree.reach(place.module, import.visibility);
        let meaning = |is_module| move |module| Meaning { module, is_module, reach };
        let mut found = self.import(place, import);
        if found.is_module {
            meanings.extend(found.modules.into_iter().map(meaning(true)));
        } else if found.definitions.is_empty() {
            // It is external or made by a macro: the trail ends at the last module on its path.
            found.definitions.push(found.modules.first().copied().unwrap_or(place.module));
        }
        meanings.extend(found.definitions.into_iter().map(meaning(false)));
    }

    /// Adds what a glob brings in under a name.
    fn globbed(
        &mut self,
        place: Place,
        glob: &'a Import,
        name: &'a str,
        meanings: &mut Vec<Meaning>,
    ) {
        let tree = self.tree;
        let found = self.import(place, glob);
        for module in found.modules.into_iter().filter(|_| found.is_module) {
            let offered = self.lookup(Place { module, block: 0 }, name).into_iter();
            meanings.extend(offered.filter(|it| tree.sees(place.module, it)).map(|it| Meaning {
                reach: tree.reach(place.module, glob.visibility).or(it.reach),
                ..it
            }));
        }
    }
}

/// The modules among the meanings, and the modules that define the rest.
fn split(meanings: Vec<Meaning>) -> (Vec<ModuleId>, Vec<ModuleId>) {
    let select = |is_module| {
        let selected = meanings.iter().filter(|it| it.is_module == is_module);
        let mut modules: Vec<_> = selected.map(|it| it.module).collect();
        modules.sort_unstable();
        modules.dedup();
        modules
    };
    (select(true), select(false))
}
