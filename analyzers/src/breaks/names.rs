//! What a name means in a module: its definitions, its imports and what its globs bring in.

use std::iter;

use super::snapshot::{Found, Snapshot, Visit};
use super::types::Type;
use crate::facts::{GLOB, Visibility};
use crate::link::Module;
use crate::outline::model::{Binding, Step, owner, qualify};
use crate::{Language, SymbolKind};

/// One meaning of a name or an expression. A name with no meaning is surely missing.
#[derive(Clone)]
pub(crate) enum Entity<'a> {
    Module(Namespace<'a>),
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
pub(crate) struct Namespace<'a> {
    pub(crate) language: Language,
    pub(crate) path: &'a str,
    /// Whether `path` is a directory: a package that has no file of its own.
    pub(crate) is_directory: bool,
    /// The inline module or namespace.
    pub(crate) scope: &'a str,
}

/// Which meanings of a name are wanted.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Want {
    Any,
    Value,
    /// A value that is called.
    Callee,
    /// A type or a module.
    Type,
    Macro,
}

impl<'a> Namespace<'a> {
    pub(crate) fn new(file: &'a str, scope: &'a str) -> Self {
        let language =
            Language::of(file).expect("only a source file has symbols and uses").family();
        Self { language, path: file, is_directory: false, scope }
    }
}

impl Want {
    pub(crate) fn takes(self, language: Language, entity: &Entity) -> bool {
        use SymbolKind::{Alias, Class, Enum, Interface, Macro, Variant};
        let kind = match entity {
            Entity::Symbol(found) => found.symbol.kind,
            Entity::Module(_) => SymbolKind::Module,
            _ => return true,
        };
        match (self, language.rules().non_values) {
            (Self::Any, _) | (_, None) => true,
            (Self::Macro, _) => kind == Macro,
            (Self::Type, _) => {
                matches!(kind, Class | Interface | Enum | Alias | Variant | SymbolKind::Module)
            }
            (Self::Value | Self::Callee, Some(kinds)) => !kinds.contains(&kind),
        }
    }
}

impl<'a> Snapshot<'a> {
    /// Where the names in a symbol's definition are looked up.
    pub(crate) fn home(&self, found: Found<'a>) -> Namespace<'a> {
        let view = self.view(found.file).unwrap_or_default();
        let is_module =
            |name: &&str| view.named(name).iter().any(|it| it.kind == SymbolKind::Module);
        let mut outer = iter::successors(Some(owner(&found.symbol.name)), |it| {
            (!it.is_empty()).then(|| owner(it))
        });
        Namespace::new(found.file, outer.find(is_module).unwrap_or_default())
    }

    /// The module that a specifier names.
    pub(crate) fn import(&self, from: Namespace<'a>, specifier: &str) -> Vec<Entity<'a>> {
        let resolver = self.index.resolver(from.language);
        let module = resolver.and_then(|it| it.locate(self.listing, from.path, specifier));
        let namespace = |Module { path, is_directory }| Namespace {
            path: self.keep(path),
            is_directory,
            scope: "",
            ..from
        };
        module.map(namespace).into_iter().map(|it| self.enter(it)).collect()
    }

    pub(crate) fn enter(&self, module: Namespace<'a>) -> Entity<'a> {
        self.visit(Visit::Module(module.path));
        Entity::Module(module)
    }

    /// What a name outside all functions means in the code at `at`.
    pub(crate) fn lexical(&self, at: Namespace<'a>, name: &'a str, want: Want) -> Vec<Entity<'a>> {
        (at.language.rules().lexical)(self, at, name, want)
    }

    /// What the code at `viewer` gets under a name from a module.
    pub(crate) fn exported(
        &self,
        module: Namespace<'a>,
        name: &'a str,
        want: Want,
        viewer: Namespace<'a>,
    ) -> Vec<Entity<'a>> {
        (module.language.rules().exported)(self, module, name, want, viewer)
    }

    /// Returns what a module declares under a name, or else what its globs bring in.
    pub(crate) fn declared_or_globbed(
        &self,
        module: Namespace<'a>,
        name: &'a str,
        want: Want,
        viewer: Option<Namespace<'a>>,
    ) -> Vec<Entity<'a>> {
        let entities = self.declared(module, name, want, viewer);
        if entities.is_empty() {
            self.globbed(module, name, want, viewer.unwrap_or(module))
        } else {
            entities
        }
    }

    /// The definitions and imports of a name in one file, as seen from inside or by a `viewer`.
    pub(crate) fn declared(
        &self,
        module: Namespace<'a>,
        name: &'a str,
        want: Want,
        viewer: Option<Namespace<'a>>,
    ) -> Vec<Entity<'a>> {
        let Some(view) = self.view(module.path) else { return vec![Entity::Unknown] };
        let full = qualify(module.scope, name);
        let is_seen = |reach| viewer.is_none_or(|viewer| self.sees(viewer, module, reach));
        let mut entities = Vec::new();
        for &symbol in view.named(&full) {
            let found = Found { file: module.path, symbol };
            // A macro may define anything under the names that it is given.
            if symbol.kind == SymbolKind::Variable && symbol.definition.redeclares {
                entities.extend(
                    (view.named(&full).len() + view.bound(&full).len() == 1)
                        .then_some(Entity::Unknown),
                );
            } else if symbol.kind != SymbolKind::Impl
                && want.takes(module.language, &Entity::Symbol(found))
                && is_seen(symbol.definition.reach)
            {
                self.visit(Visit::Symbol(found));
                match symbol.kind {
                    SymbolKind::Module => {
                        entities.extend((module.language.rules().submodules)(self, found))
                    }
                    _ => entities.push(Entity::Symbol(found)),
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
                entities.extend(meanings);
            }
        }
        entities
    }

    fn sees(&self, viewer: Namespace<'a>, module: Namespace<'a>, reach: Visibility) -> bool {
        reach == Visibility::Public || (module.language.rules().sees)(self, viewer, module, reach)
    }

    /// What an import leads to. One that leads nowhere in the user's snapshot is of something foreign.
    fn follow(&self, module: Namespace<'a>, binding: &'a Binding) -> Vec<Entity<'a>> {
        let resolve = |snapshot: &Self| {
            let key =
                [module.path, &binding.name, if binding.forward { "export" } else { "import" }];
            snapshot.once(key, || snapshot.target(module, &binding.target))
        };
        self.visit(Visit::Binding(module.path, binding));
        let Some(entities) = resolve(self) else { return Vec::new() };
        let existed = || self.before.and_then(resolve).is_some_and(|entities| !entities.is_empty());
        if !entities.is_empty() || existed() {
            return entities;
        }
        vec![Entity::Foreign(binding.target.last().and_then(Step::name).unwrap_or_default())]
    }

    /// Runs a search, unless it is under way already.
    pub(crate) fn once<T>(&self, key: [&'a str; 3], search: impl FnOnce() -> T) -> Option<T> {
        if self.open.borrow().contains(&key) {
            return None;
        }
        self.open.borrow_mut().push(key);
        let result = self.nested(search);
        self.open.borrow_mut().pop();
        result
    }

    pub(crate) fn globbed(
        &self,
        module: Namespace<'a>,
        name: &'a str,
        want: Want,
        viewer: Namespace<'a>,
    ) -> Vec<Entity<'a>> {
        let view = self.view(module.path).unwrap_or_default();
        let resolving = [module.path, module.scope, GLOB];
        if self.open.borrow().contains(&resolving) {
            return Vec::new();
        }
        let through = |glob: &&'a Binding| {
            let mark = self.trace.borrow().len();
            self.visit(Visit::Binding(module.path, glob));
            let mut targets =
                self.once(resolving, || self.target(module, &glob.target)).unwrap_or_default();
            // A function or a macro may have the module's name.
            targets.retain(|it| Want::Type.takes(module.language, it));
            let is_own = |it: &Entity| matches!(it, Entity::Module(_) | Entity::Symbol(_));
            let mut entities = Vec::new();
            // A glob of something foreign is unlikely to have the name, unless the changer added it.
            if !targets.iter().any(is_own)
                && self
                    .before
                    .is_some_and(|it| !it.view(module.path).unwrap_or_default().binds(glob))
            {
                entities.push(Entity::Unknown);
            }
            for target in targets.into_iter().filter(is_own) {
                entities.extend(match target {
                    Entity::Module(from)
                        if !(from.language.rules().glob_takes)(self, from, name) =>
                    {
                        Vec::new()
                    }
                    Entity::Module(from) => self.exported(from, name, want, viewer),
                    other => self.member(&[other], name, want, viewer, ""),
                });
            }
            if entities.is_empty() {
                self.trace.borrow_mut().truncate(mark);
            }
            entities
        };
        let globs = view.bound(&qualify(module.scope, GLOB)).iter();
        let globs = globs.filter(|it| viewer == module || self.sees(viewer, module, it.reach));
        self.once([module.path, module.scope, name], || globs.flat_map(through).collect())
            .unwrap_or_default()
    }

    /// Whether the index leaves it open that a module has a name. That spares most of a barrel a parse.
    pub(crate) fn may_offer(&self, module: Namespace<'a>, name: &str) -> bool {
        let is_indexed =
            !module.is_directory && module.scope.is_empty() && !self.is_revised(module.path);
        !is_indexed || self.index.may_offer(module.path, name)
    }
}

/// Returns the inline module or namespace that an item opens.
pub(crate) fn inline_module<'a>(_: &Snapshot<'a>, item: Found<'a>) -> Vec<Entity<'a>> {
    vec![Entity::Module(Namespace::new(item.file, &item.symbol.name))]
}
