//! What a name means in a module: its definitions, its imports and what its globs bring in.

use std::iter;

use super::types::Type;
use super::world::{Found, Touch, World};
use crate::facts::{GLOB, Visibility};
use crate::link::Module;
use crate::outline::model::{Binding, Step, last, owner, qualify};
use crate::script::WHOLE;
use crate::{Language, SymbolKind, path};

/// One meaning of a name or an expression. A name with no meaning is surely missing.
#[derive(Clone)]
pub(super) enum Thing<'a> {
    Module(Place<'a>),
    Symbol(Found<'a>),
    Value(Type<'a>),
    /// Something of this name from outside the project.
    Foreign(&'a str),
    /// A member that only a base type from outside the project could have.
    Inherited,
    Unknown,
}

/// A module, or where in a file something is written.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) struct Place<'a> {
    pub(super) language: Language,
    pub(super) path: &'a str,
    /// Whether `path` is a directory: a Go package, or a Python package without `__init__.py`.
    pub(super) is_directory: bool,
    /// The inline module or namespace.
    pub(super) scope: &'a str,
}

/// Which meanings of a name are wanted.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Want {
    Any,
    Value,
    /// A value that is called.
    Callee,
    /// A type or a module.
    Type,
    Macro,
}

impl<'a> Place<'a> {
    pub(super) fn new(file: &'a str, scope: &'a str) -> Self {
        let language = Language::of(file).map_or(Language::TypeScript, Language::family);
        Self { language, path: file, is_directory: false, scope }
    }
}

impl Want {
    pub(super) fn takes(self, language: Language, thing: &Thing) -> bool {
        use SymbolKind::{Alias, Class, Enum, Interface, Macro, Variant};
        let kind = match thing {
            Thing::Symbol(found) => found.symbol.kind,
            Thing::Module(_) => SymbolKind::Module,
            _ => return true,
        };
        match (self, language) {
            (Self::Any, _) | (_, Language::Go | Language::Python) => true,
            (Self::Macro, _) => kind == Macro,
            (Self::Type, _) => {
                matches!(kind, Class | Interface | Enum | Alias | Variant | SymbolKind::Module)
            }
            (_, Language::Rust) => !matches!(kind, Interface | Enum | Macro | SymbolKind::Module),
            _ => !matches!(kind, Interface | Alias),
        }
    }
}

impl<'a> World<'a> {
    /// Where the names in a symbol's definition are looked up.
    pub(super) fn home(&self, found: Found<'a>) -> Place<'a> {
        let view = self.view(found.file).unwrap_or_default();
        let is_module =
            |name: &&str| view.named(name).iter().any(|it| it.kind == SymbolKind::Module);
        let mut outer = iter::successors(Some(owner(&found.symbol.name)), |it| {
            (!it.is_empty()).then(|| owner(it))
        });
        Place::new(found.file, outer.find(is_module).unwrap_or_default())
    }

    /// The module that a specifier names.
    pub(super) fn import(&self, from: Place<'a>, specifier: &str) -> Vec<Thing<'a>> {
        let resolver = self.index.resolver(from.language);
        let module = resolver.and_then(|it| it.locate(self.listing, from.path, specifier));
        let place = |Module { path, is_directory }| Place {
            path: self.keep(path),
            is_directory,
            scope: "",
            ..from
        };
        module.map(place).into_iter().map(|it| self.enter(it)).collect()
    }

    pub(super) fn enter(&self, module: Place<'a>) -> Thing<'a> {
        self.touch(Touch::Module(module.path));
        Thing::Module(module)
    }

    /// What a name outside all functions means in the code at `at`.
    pub(super) fn lexical(&self, at: Place<'a>, name: &'a str, want: Want) -> Vec<Thing<'a>> {
        if at.language == Language::Rust {
            return self.rust_root(at, name, want);
        }
        let mut scope = at.scope;
        loop {
            let mut things = self.declared(Place { scope, ..at }, name, want, None);
            if things.is_empty() && at.language == Language::Go {
                things = self.in_package(path::parent(at.path), name, Some(at));
            }
            if things.is_empty() && at.language != Language::TypeScript {
                things = self.globbed(Place { scope, ..at }, name, want, at);
            }
            if !things.is_empty() || scope.is_empty() {
                return things;
            }
            scope = owner(scope);
        }
    }

    /// What the code at `viewer` gets under a name from a module.
    pub(super) fn exported(
        &self,
        module: Place<'a>,
        name: &'a str,
        want: Want,
        viewer: Place<'a>,
    ) -> Vec<Thing<'a>> {
        match module.language {
            Language::Go => return self.in_package(module.path, name, None),
            Language::Rust if name == "super" => return self.rust_root(module, name, want),
            _ => {}
        }
        let mut things = Vec::new();
        if !module.is_directory {
            things = self.declared(module, name, want, Some(viewer));
            if things.is_empty() && name != "default" {
                things = self.globbed(module, name, want, viewer);
            }
        }
        match module.language {
            _ if !things.is_empty() => things,
            Language::Python => self.python_fallback(module, name),
            Language::TypeScript if name != WHOLE => {
                let whole = self.declared(module, WHOLE, Want::Any, Some(viewer));
                if name == "default" { whole } else { self.member(&whole, name, want, viewer, "") }
            }
            _ => things,
        }
    }

    /// A package's submodule, or whatever a module's `__getattr__` gives.
    fn python_fallback(&self, module: Place<'a>, name: &str) -> Vec<Thing<'a>> {
        let is_package = path::name(module.path).starts_with("__init__.");
        let inside = if module.is_directory {
            self.keep(path::child(module.path, "__init__.py"))
        } else {
            module.path
        };
        let mut things = Vec::new();
        if module.is_directory || is_package {
            things = self.import(Place::new(inside, ""), &format!(".{name}"));
        }
        let is_dynamic =
            || self.view(module.path).is_some_and(|it| !it.named("__getattr__").is_empty());
        if things.is_empty() && !module.is_directory && is_dynamic() {
            vec![Thing::Unknown]
        } else {
            things
        }
    }

    /// The definitions and imports of a name in one file, as seen from inside or by a `viewer`.
    pub(super) fn declared(
        &self,
        module: Place<'a>,
        name: &'a str,
        want: Want,
        viewer: Option<Place<'a>>,
    ) -> Vec<Thing<'a>> {
        let Some(view) = self.view(module.path) else { return vec![Thing::Unknown] };
        let full = qualify(module.scope, name);
        let is_seen = |reach| viewer.is_none_or(|viewer| self.sees(viewer, module, reach));
        let mut things = Vec::new();
        for &symbol in view.named(&full) {
            let found = Found { file: module.path, symbol };
            // A macro may define anything under the names that it is given.
            if symbol.kind == SymbolKind::Variable && symbol.definition.echo {
                things.extend(
                    (view.named(&full).len() + view.bound(&full).len() == 1)
                        .then_some(Thing::Unknown),
                );
            } else if symbol.kind != SymbolKind::Impl
                && want.takes(module.language, &Thing::Symbol(found))
                && is_seen(symbol.definition.reach)
            {
                self.touch(Touch::Symbol(found));
                match symbol.kind {
                    SymbolKind::Module => things.extend(self.submodules(found)),
                    _ => things.push(Thing::Symbol(found)),
                }
            }
        }
        for &binding in view.bound(&full) {
            if (viewer.is_some() || !binding.forward) && is_seen(binding.reach) {
                let mark = self.trace.borrow().len();
                let mut meanings = self.follow(module, binding);
                meanings.retain(|it| want.takes(module.language, it));
                if meanings.is_empty() {
                    self.trace.borrow_mut().truncate(mark);
                }
                things.extend(meanings);
            }
        }
        things
    }

    fn sees(&self, viewer: Place<'a>, module: Place<'a>, reach: Visibility) -> bool {
        reach == Visibility::Public
            || (module.language == Language::Rust && self.rust_sees(viewer, module, reach))
    }

    /// What an import leads to. One that leads nowhere in the user's world is of something foreign.
    fn follow(&self, module: Place<'a>, binding: &'a Binding) -> Vec<Thing<'a>> {
        let resolve = |world: &Self| {
            let key =
                [module.path, &binding.name, if binding.forward { "export" } else { "import" }];
            world.once(key, || world.target(module, &binding.target))
        };
        self.touch(Touch::Binding(module.path, binding));
        let Some(things) = resolve(self) else { return Vec::new() };
        let existed = || self.before.and_then(resolve).is_some_and(|things| !things.is_empty());
        if !things.is_empty() || existed() {
            return things;
        }
        vec![Thing::Foreign(binding.target.last().and_then(Step::name).unwrap_or_default())]
    }

    /// Runs a search, unless it is under way already.
    pub(super) fn once<T>(&self, key: [&'a str; 3], search: impl FnOnce() -> T) -> Option<T> {
        if self.open.borrow().contains(&key) {
            return None;
        }
        self.open.borrow_mut().push(key);
        let result = self.nested(search);
        self.open.borrow_mut().pop();
        result
    }

    pub(super) fn globbed(
        &self,
        module: Place<'a>,
        name: &'a str,
        want: Want,
        viewer: Place<'a>,
    ) -> Vec<Thing<'a>> {
        let view = self.view(module.path).unwrap_or_default();
        let resolving = [module.path, module.scope, GLOB];
        if self.open.borrow().contains(&resolving) {
            return Vec::new();
        }
        let through = |glob: &&'a Binding| {
            let mark = self.trace.borrow().len();
            self.touch(Touch::Binding(module.path, glob));
            let mut targets =
                self.once(resolving, || self.target(module, &glob.target)).unwrap_or_default();
            // A function or a macro may have the module's name.
            targets.retain(|it| Want::Type.takes(module.language, it));
            let is_own = |it: &Thing| matches!(it, Thing::Module(_) | Thing::Symbol(_));
            let mut things = Vec::new();
            // A glob of something foreign is unlikely to have the name, unless the changer added it.
            if !targets.iter().any(is_own)
                && self
                    .before
                    .is_some_and(|it| !it.view(module.path).unwrap_or_default().binds(glob))
            {
                things.push(Thing::Unknown);
            }
            for target in targets.into_iter().filter(is_own) {
                things.extend(match target {
                    Thing::Module(from) if !self.may_offer(from, name) => Vec::new(),
                    Thing::Module(from) => self.exported(from, name, want, viewer),
                    other => self.member(&[other], name, want, viewer, ""),
                });
            }
            if things.is_empty() {
                self.trace.borrow_mut().truncate(mark);
            }
            things
        };
        let globs = view.bound(&qualify(module.scope, GLOB)).iter();
        let globs = globs.filter(|it| viewer == module || self.sees(viewer, module, it.reach));
        self.once([module.path, module.scope, name], || globs.flat_map(through).collect())
            .unwrap_or_default()
    }

    /// Whether a glob can take the name from a module. The index spares most of a barrel a parse.
    fn may_offer(&self, module: Place<'a>, name: &str) -> bool {
        let is_indexed =
            !module.is_directory && module.scope.is_empty() && !self.is_revised(module.path);
        let is_common_js = Language::of(module.path) == Some(Language::JavaScript);
        if is_indexed && !is_common_js && !self.index.may_offer(module.path, name) {
            return false;
        }
        let Some(view) = self.view(module.path).filter(|_| module.language == Language::Python)
        else {
            return true;
        };
        let listed = view.symbols.iter().filter(|it| owner(&it.name) == "__all__");
        let listed: Vec<_> = listed.collect();
        if listed.is_empty() {
            return !name.starts_with('_');
        }
        let entry = listed.into_iter().find(|it| last(&it.name) == name);
        entry.map(|symbol| self.touch(Touch::Symbol(Found { file: module.path, symbol }))).is_some()
    }

    /// The definitions in a Go package. Only the code `inside` it sees those in its tests.
    pub(super) fn in_package(
        &self,
        dir: &'a str,
        name: &str,
        inside: Option<Place<'a>>,
    ) -> Vec<Thing<'a>> {
        let own = inside.and_then(|it| self.view(it.path)).map(|it| it.package);
        let sees_tests = inside.is_some_and(|it| it.path.ends_with("_test.go"));
        let mut things = Vec::new();
        let files = self.listing.files_in(dir).filter(|it| it.ends_with(".go"));
        let files = files.filter(|it| sees_tests || !it.ends_with("_test.go"));
        for file in files.filter(|it| self.may_declare(it, name)) {
            let view = self.view(file).filter(|it| own.is_none_or(|own| own == it.package));
            for &symbol in view.unwrap_or_default().named(name) {
                self.touch(Touch::Symbol(Found { file, symbol }));
                things.push(Thing::Symbol(Found { file, symbol }));
            }
        }
        things
    }
}
