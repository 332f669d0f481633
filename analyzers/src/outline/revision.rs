//! What one checkout did to one file, in a form that is small enough to store on every edit.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::model::{Binding, Interface, Use};
use super::stored::Stored;
use super::{Outline, Symbol};

/// A file before and after a checkout's changes: its signatures, its imports and the uses that are
/// new. It holds no body, comment or value of a literal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Revision {
    pub(crate) base: Option<Arc<Interface>>,
    pub(crate) new: Option<Arc<Interface>>,
    /// The key and home of each use in the base, sorted.
    pub(crate) base_uses: Vec<(u32, u16)>,
    pub(super) base_errors: Vec<u32>,
    pub(crate) uses: Vec<Use>,
    /// The names that have lost a meaning, sorted.
    pub(crate) changed: Vec<String>,
}

impl Revision {
    /// Returns the revision from one version to another. A file that does not exist is `None`.
    pub fn between(base: Option<&Outline>, new: Option<&Outline>) -> Revision {
        let uses = base.iter().flat_map(|base| &base.uses);
        let mut base_uses: Vec<_> = uses.map(|it| (it.key, it.home)).collect();
        base_uses.sort_unstable();
        let interface = base.map(|base| base.interface.clone());
        let unchanged = Revision {
            base: interface.clone(),
            new: interface,
            base_uses,
            base_errors: base.map_or_else(Vec::new, |base| base.errors.clone()),
            uses: Vec::new(),
            changed: Vec::new(),
        };
        unchanged.advance(new)
    }

    /// The revision from the same base to a later version. What a new syntax error hides keeps the
    /// meaning that it has in `self`.
    pub fn advance(&self, new: Option<&Outline>) -> Revision {
        let interface = new.map(|new| match &self.new {
            // An error that the base has too is a gap in the grammar, and hides the same in both.
            Some(last) if !is_subset(&new.errors, &self.base_errors) => Arc::new(mend(new, last)),
            _ => new.interface.clone(),
        });
        Revision {
            changed: changed(self.base.as_deref(), interface.as_deref()),
            uses: new.map_or_else(Vec::new, |new| self.new_uses(&new.uses)),
            base: self.base.clone(),
            new: interface,
            base_uses: self.base_uses.clone(),
            base_errors: self.base_errors.clone(),
        }
    }

    pub fn base_symbols(&self) -> &[Symbol] {
        self.base.as_ref().map_or(&[], |base| &base.symbols)
    }

    pub fn symbols(&self) -> &[Symbol] {
        self.new.as_ref().map_or(&[], |new| &new.symbols)
    }

    /// The lines of the import statements in the new version.
    pub fn imports(&self) -> &[Range<u32>] {
        self.new.as_ref().map_or(&[], |new| &new.imports)
    }

    /// Whether it changes anything that a use could depend on.
    pub fn may_break(&self) -> bool {
        !self.changed.is_empty() || self.is_deletion()
    }

    pub(crate) fn is_deletion(&self) -> bool {
        self.base.is_some() && self.new.is_none()
    }

    /// The uses beyond those of the base. Of several with one key, those in the same symbol as
    /// before are the old ones.
    fn new_uses(&self, uses: &[Use]) -> Vec<Use> {
        let mut left = FxHashMap::<u32, Vec<u16>>::default();
        self.base_uses.iter().for_each(|&(key, home)| left.entry(key).or_default().push(home));
        let mut uses: Vec<_> = uses.iter().collect();
        uses.retain(|it| {
            let Some(homes) = left.get_mut(&it.key) else { return true };
            let after = homes.partition_point(|&home| home <= it.home);
            homes[..after].last() != Some(&it.home) || homes.remove(after - 1) != it.home
        });
        uses.retain(|it| left.get_mut(&it.key).and_then(Vec::pop).is_none());
        uses.into_iter().map(|it| Use { home: 0, ..it.clone() }).collect()
    }
}

fn is_subset(sorted: &[u32], of: &[u32]) -> bool {
    let mut rest = of.iter();
    sorted.iter().all(|wanted| rest.any(|it| it == wanted))
}

/// A half-typed file's interface, with what the `last` one had where this one cannot be trusted.
fn mend(outline: &Outline, last: &Interface) -> Interface {
    let mut mended = Interface::clone(&outline.interface);
    let damaged: FxHashSet<_> = outline.damaged.iter().collect();
    let key = |it: &Symbol| (it.name.clone(), it.kind, it.definition.reach);
    let mut sound = FxHashMap::<_, isize>::default();
    for symbol in mended.definitions().filter(|it| !damaged.contains(&it.name)) {
        *sound.entry(key(symbol)).or_default() += 1;
    }
    last.symbols.iter().for_each(|it| *sound.entry(key(it)).or_default() -= 1);
    let is_lost = |it: &&Symbol| sound.get(&key(it)).is_none_or(|&spare| spare < 0);
    let lost: Vec<_> = last.definitions().filter(is_lost).cloned().collect();
    mended.implied.extend(lost);
    let bound = by_name(outline.interface.bindings.iter(), |it| &it.name);
    let lost = last.bindings.iter().filter(|it| !has(&bound, &it.name, |new| new.same(it)));
    mended.bindings.extend(lost.cloned());
    mended.package.clone_from(&last.package);
    mended
}

fn changed(base: Option<&Interface>, new: Option<&Interface>) -> Vec<String> {
    let (Some(base), empty) = (base, Interface::default()) else { return Vec::new() };
    let new = new.unwrap_or(&empty);
    let (before, after) =
        (by_name(base.definitions(), |it| &it.name), by_name(new.definitions(), |it| &it.name));
    let bound = by_name(new.bindings.iter(), |it| &it.name);
    let symbols = base.definitions().filter(|it| !has(&after, &it.name, |new| new.same(it)));
    let bindings = base.bindings.iter().filter(|it| !has(&bound, &it.name, |new| new.same(it)));
    // A new field or constructor changes how its type is built.
    let added = new.definitions().filter(|it| {
        it.shapes_owner()
            && !before.contains_key(&*it.name)
            && before.contains_key(super::model::owner(&it.name))
    });
    let names = symbols.chain(added).map(|it| &it.name).chain(bindings.map(|it| &it.name));
    names.collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

fn by_name<'a, T>(
    items: impl Iterator<Item = &'a T>,
    name: impl Fn(&'a T) -> &'a str,
) -> FxHashMap<&'a str, Vec<&'a T>> {
    let mut map = FxHashMap::<_, Vec<_>>::default();
    items.for_each(|item| map.entry(name(item)).or_default().push(item));
    map
}

fn has<T>(map: &FxHashMap<&str, Vec<&T>>, name: &str, test: impl Fn(&T) -> bool) -> bool {
    map.get(name).is_some_and(|items| items.iter().any(|item| test(item)))
}

impl Symbol {
    /// Whether no use can tell the two apart.
    pub(crate) fn same(&self, other: &Self) -> bool {
        self.name == other.name && self.kind == other.kind && self.definition == other.definition
    }

    /// Whether it is a constructor, or a field that must be given when its type is built.
    pub(crate) fn shapes_owner(&self) -> bool {
        (self.kind == super::SymbolKind::Field && !self.definition.optional)
            || matches!(super::model::last(&self.name), "constructor" | "__init__")
    }
}

impl Binding {
    pub(crate) fn same(&self, other: &Self) -> bool {
        (&self.name, &self.target, self.reach, self.forward)
            == (&other.name, &other.target, other.reach, other.forward)
    }
}
