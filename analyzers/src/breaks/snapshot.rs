//! The project as one side has it, or as it is after the merge: an overlay on the viewer's index.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::names::Namespace;
use super::{LocalCheckout, Side};
use crate::outline::model::{Binding, Interface};
use crate::project::Listing;
use crate::{Index, Language, Revision, Symbol, facts};

/// How many lookups one use may take, and how deep they may nest.
const MAX_LOOKUPS: usize = 20_000;
const MAX_DEPTH: usize = 48;

/// Holds what is loaded during one forecast.
#[derive(Default)]
pub(crate) struct Storage {
    paths: Arena<Arc<str>>,
    interfaces: Arena<Arc<Interface>>,
    overlays: Arena<BTreeMap<Arc<str>, bool>>,
}

/// One file in one snapshot.
#[derive(Default)]
pub(crate) struct View<'a> {
    pub(crate) symbols: Vec<&'a Symbol>,
    pub(crate) package: &'a str,
    named: FxHashMap<&'a str, Vec<&'a Symbol>>,
    all_bindings: Vec<&'a Binding>,
    bindings: FxHashMap<&'a str, Vec<&'a Binding>>,
}

/// A symbol with its file.
#[derive(Copy, Clone)]
pub(crate) struct Found<'a> {
    pub(crate) file: &'a str,
    pub(crate) symbol: &'a Symbol,
}

/// Something that a lookup went through, and that a side may have changed.
#[derive(Copy, Clone)]
pub(crate) enum Visit<'a> {
    Symbol(Found<'a>),
    Binding(&'a str, &'a Binding),
    /// A file or directory, as a module.
    Module(&'a str),
}

pub(crate) struct Snapshot<'a> {
    pub(crate) index: &'a Index,
    pub(crate) listing: Listing<'a>,
    pub(crate) changer: &'a Side<'a>,
    pub(crate) user: &'a Side<'a>,
    /// For the merged snapshot, the user's.
    pub(crate) before: Option<&'a Snapshot<'a>>,
    pub(crate) trace: RefCell<Vec<Visit<'a>>>,
    /// The searches under way, each as a file, a scope and a name, which ends cycles.
    pub(crate) open: RefCell<Vec<[&'a str; 3]>>,
    /// The module that declares each file, in languages whose modules form a tree.
    pub(crate) parents: RefCell<FxHashMap<&'a str, Option<Namespace<'a>>>>,
    local: &'a dyn LocalCheckout,
    storage: &'a Storage,
    views: RefCell<FxHashMap<&'a str, Option<Rc<View<'a>>>>>,
    declared: RefCell<FxHashMap<&'a str, Arc<[facts::Symbol]>>>,
    budget: Cell<usize>,
    depth: Cell<usize>,
}

impl<'a> Snapshot<'a> {
    /// The user's snapshot, or given that one as `before`, the merged snapshot.
    pub(crate) fn new(
        [changer, user]: [&'a Side<'a>; 2],
        before: Option<&'a Snapshot<'a>>,
        local: &'a dyn LocalCheckout,
        index: &'a Index,
        storage: &'a Storage,
    ) -> Self {
        let undone =
            local.own().0.iter().chain(&changer.0).map(|(path, it)| (*path, it.base.is_some()));
        let done = user.0.iter().map(|(path, it)| (*path, it.new.is_some()));
        let merged = changer
            .0
            .iter()
            .filter(|(_, it)| before.is_some() && it.base.is_some() != it.new.is_some());
        let merged = merged.map(|(path, it)| (*path, it.new.is_some()));
        let exists: BTreeMap<_, _> = undone.chain(done).chain(merged).collect();
        let overlay = exists.into_iter().filter(|&(path, exists)| index.contains(path) != exists);
        let overlay = storage.overlays.alloc(overlay.map(|(path, it)| (path.into(), it)).collect());
        Self {
            index,
            listing: index.listing(overlay),
            changer,
            user,
            before,
            trace: RefCell::default(),
            open: RefCell::default(),
            parents: RefCell::default(),
            local,
            storage,
            views: RefCell::default(),
            declared: RefCell::default(),
            budget: Cell::new(MAX_LOOKUPS),
            depth: Cell::new(0),
        }
    }

    /// Forgets the last use's trace and work.
    pub(crate) fn restart(&self) {
        self.budget.set(MAX_LOOKUPS);
        self.trace.borrow_mut().clear();
    }

    /// Whether the lookups since the restart were cut short.
    pub(crate) fn gave_up(&self) -> bool {
        self.budget.get() == 0
    }

    /// Runs one level of a lookup, unless there have been too many.
    pub(crate) fn nested<T>(&self, lookup: impl FnOnce() -> T) -> Option<T> {
        let left =
            if self.depth.get() == MAX_DEPTH { 0 } else { self.budget.get().saturating_sub(1) };
        self.budget.set(left);
        if left == 0 {
            return None;
        }
        self.depth.update(|depth| depth + 1);
        let result = lookup();
        self.depth.update(|depth| depth - 1);
        Some(result)
    }

    pub(crate) fn visit(&self, visit: Visit<'a>) {
        self.trace.borrow_mut().push(visit);
    }

    pub(crate) fn keep(&self, path: impl Into<Arc<str>>) -> &'a str {
        self.storage.paths.alloc(path.into())
    }

    /// Whether the index and the viewer's files may not have the file as this snapshot has it.
    pub(crate) fn is_revised(&self, file: &str) -> bool {
        [self.user, self.changer, self.local.own()].iter().any(|side| side.0.contains_key(file))
    }

    /// Whether a file is worth a parse in the search for a name, by what `scan` finds in it.
    pub(crate) fn may_declare(
        &self,
        file: &'a str,
        name: &str,
        scan: fn(&[u8]) -> Vec<facts::Symbol>,
    ) -> bool {
        let scan = || {
            let text = self.local.files().read(file).unwrap_or_default();
            self.local.outlines().declared(file, &text, scan)
        };
        let mut declared = self.before.unwrap_or(self).declared.borrow_mut();
        self.is_revised(file)
            || declared
                .entry(file)
                .or_insert_with(scan)
                .binary_search(&facts::Symbol::of(name))
                .is_ok()
    }

    /// Returns the symbols and imports of a file, if it exists and can be outlined.
    pub(crate) fn view(&self, file: &'a str) -> Option<Rc<View<'a>>> {
        if let Some(known) = self.views.borrow().get(file) {
            return known.clone();
        }
        let view = match (self.before, self.changer.get(file)) {
            (None, _) => self.interface(file).map(|it| View::of(it).into()),
            (Some(before), None) => before.view(file),
            (Some(before), Some(theirs)) => {
                let ours = before.view(file);
                let exists = self.listing.get(file).is_some();
                exists.then(|| View::merged(&ours.unwrap_or_default(), theirs).into())
            }
        };
        self.views.borrow_mut().insert(file, view.clone());
        view
    }

    /// A file in the user's snapshot.
    fn interface(&self, file: &'a str) -> Option<&'a Interface> {
        if let Some(revision) = self.user.get(file) {
            return revision.new.as_deref();
        }
        if let Some(revision) = self.changer.get(file).or_else(|| self.local.own().get(file)) {
            return revision.base.as_deref();
        }
        Language::of(file)?;
        let text = self.local.files().read(file).ok()?;
        let interface = self.local.outlines().interface(file, &text)?;
        Some(self.storage.interfaces.alloc(interface))
    }
}

impl<'a> View<'a> {
    fn of(interface: &'a Interface) -> Self {
        Self::new(
            interface.definitions().collect(),
            interface.bindings.iter().collect(),
            &interface.package,
        )
    }

    fn new(symbols: Vec<&'a Symbol>, all_bindings: Vec<&'a Binding>, package: &'a str) -> Self {
        let mut view = Self { package, ..Self::default() };
        symbols.iter().for_each(|it| view.named.entry(&it.name).or_default().push(it));
        all_bindings.iter().for_each(|it| view.bindings.entry(&it.name).or_default().push(it));
        Self { symbols, all_bindings, ..view }
    }

    /// A three-way merge of definitions, which also serves if the sides' bases differ.
    fn merged(ours: &Self, theirs: &'a Revision) -> Self {
        let [base, new] =
            [&theirs.base, &theirs.new].map(|it| it.as_deref().map(Self::of).unwrap_or_default());
        let symbols = new.symbols.iter().filter(|it| ours.has(it) || !base.has(it));
        let symbols = symbols.chain(ours.symbols.iter().filter(|it| !base.has(it) && !new.has(it)));
        let bindings = new.all_bindings.iter().filter(|it| ours.binds(it) || !base.binds(it));
        let bindings =
            bindings.chain(ours.all_bindings.iter().filter(|it| !base.binds(it) && !new.binds(it)));
        Self::new(symbols.copied().collect(), bindings.copied().collect(), new.package)
    }

    pub(crate) fn named(&self, name: &str) -> &[&'a Symbol] {
        self.named.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn bound(&self, name: &str) -> &[&'a Binding] {
        self.bindings.get(name).map_or(&[], Vec::as_slice)
    }

    fn has(&self, symbol: &Symbol) -> bool {
        self.named(&symbol.name).iter().any(|it| it.same(symbol))
    }

    pub(crate) fn binds(&self, binding: &Binding) -> bool {
        self.bound(&binding.name).iter().any(|it| it.same(binding))
    }
}
