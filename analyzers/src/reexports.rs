//! Follows a name through re-exports to its definition, in languages whose modules are files.

use std::collections::VecDeque;
use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::facts::{Facts, Form, GLOB, Import, Name, Scope, Site, Symbol, Visibility};
use crate::link::{Key, Linker};
use crate::project::Tree;

/// Ends a cycle of re-exports.
const MAX_HOPS: usize = 32;

/// For each file with glob re-exports, the file that supplies each name behind them. Worked out
/// on first use, and dropped when any file's names change.
pub(crate) type Barrels = DashMap<Arc<str>, Arc<FxHashMap<Symbol, Arc<str>>>, FxBuildHasher>;

pub(crate) struct Target<'a> {
    pub(crate) file: &'a Arc<str>,
    /// Whether the name stands for the file itself and not for something in it.
    pub(crate) whole: bool,
}

pub(crate) trait Modules {
    /// Where `from` takes one name of an import from.
    fn target<'a>(
        &'a self,
        tree: &'a Tree,
        from: &str,
        import: &Import,
        name: &Name,
    ) -> Option<Target<'a>>;

    fn barrels(&self) -> &Barrels;

    /// Whether names are followed through this file.
    fn forwards(&self, _file: &str) -> bool {
        true
    }
}

/// Adds a reference to the file that defines what `file` offers as `name`, or to the last file of
/// the project on the way there.
pub(crate) fn refer<'a>(
    modules: &'a impl Modules,
    linker: &mut Linker<'a>,
    file: &'a Arc<str>,
    name: &'a str,
    site: Site,
) {
    if !linker.references || name.is_empty() || name == GLOB {
        return;
    }
    let (mut at, mut name) = (file, name);
    for _ in 0..MAX_HOPS {
        let Some((next, next_name)) = hop(modules, linker, at, name) else { break };
        at = next;
        let Some(next_name) = next_name else { break };
        name = next_name;
    }
    if !Arc::ptr_eq(at, file) {
        linker.reference(at, site);
    }
}

/// The file from which `file` has `name`, and the name there unless it is that whole file.
fn hop<'a>(
    modules: &'a impl Modules,
    linker: &mut Linker<'a>,
    file: &'a Arc<str>,
    name: &'a str,
) -> Option<(&'a Arc<str>, Option<&'a str>)> {
    if !modules.forwards(file) {
        return None;
    }
    let symbol = Symbol::of(name);
    linker.consult(Key::in_file(file, symbol));
    let facts = linker.sources.get(file)?;
    if let Some((mut import, mut name)) = exported(facts, symbol) {
        // `export { a }` passes on what another statement imported.
        if import.specifier.is_empty() {
            let local = Symbol::of(&*name.imported);
            linker.consult(Key::in_file(file, local));
            let mut bound = facts.bound(Scope::default(), local);
            (_, import, name) = bound.find(|(_, import, _)| import.form != Form::Forward)?;
        }
        let target = modules.target(linker.tree, file, import, name)?;
        return Some((target.file, (!target.whole).then_some(&name.imported)));
    }
    if facts.defines(symbol, 0) {
        return None;
    }
    linker.consult(Key::in_file(file, Symbol::of(GLOB)));
    exported(facts, Symbol::of(GLOB))?;
    linker.consult(Key::anywhere(symbol));
    linker.consult(Key::anywhere(Symbol::of(GLOB)));
    let known = modules.barrels().get(file).map(|suppliers| suppliers.clone());
    let suppliers = known.unwrap_or_else(|| {
        let suppliers = Arc::new(suppliers(modules, linker, file));
        modules.barrels().insert(file.clone(), suppliers.clone());
        suppliers
    });
    Some((linker.tree.get(suppliers.get(&symbol)?)?, Some(name)))
}

fn exports(facts: &Facts) -> impl Iterator<Item = (&Import, &Name)> {
    let bindings = facts.bindings().map(|(_, import, name)| (import, name));
    bindings.filter(|(import, _)| import.visibility == Visibility::Public)
}

fn exported(facts: &Facts, name: Symbol) -> Option<(&Import, &Name)> {
    let mut bound = facts.bound(Scope::default(), name).map(|(_, import, name)| (import, name));
    bound.find(|(import, _)| import.visibility == Visibility::Public)
}

/// Searches breadth first, so that a nearer file hides the names of those behind it.
fn suppliers<'a>(
    modules: &'a impl Modules,
    linker: &Linker<'a>,
    barrel: &'a Arc<str>,
) -> FxHashMap<Symbol, Arc<str>> {
    let mut suppliers = FxHashMap::default();
    let mut seen = FxHashSet::from_iter([barrel]);
    let mut queue = VecDeque::from([barrel]);
    while let Some(file) = queue.pop_front() {
        let Some(facts) = linker.sources.get(file) else { continue };
        let exported = exports(facts).map(|(_, name)| Symbol::of(name.local()));
        for name in facts.definitions.iter().map(|&(name, _)| name).chain(exported) {
            suppliers.entry(name).or_insert_with(|| file.clone());
        }
        let globs = exports(facts).filter(|(_, name)| name.local() == GLOB);
        let targets = globs.filter_map(|(it, name)| modules.target(linker.tree, file, it, name));
        queue.extend(targets.map(|target| target.file).filter(|&file| seen.insert(file)));
    }
    suppliers
}
