//! Picks the new uses that the other side's changes can concern, by names alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Side;
use crate::facts::{GLOB, Visibility};
use crate::outline::model::{Binding, Step, Ty, Use, last, owner};
use crate::{Index, Language, Revision, SymbolKind, path};

/// What one side changed in one family of languages.
#[derive(Default)]
pub(super) struct NameFilter<'a> {
    /// The names that may mean something else anywhere.
    names: FxHashSet<&'a str>,
    /// The names that mean something else in a file, or to those who take them from it, each with
    /// the file and the name of its module.
    local: FxHashMap<&'a str, Vec<(&'a str, &'a str)>>,
    /// The other names that the changed files of all checkouts give to a name.
    renames: FxHashMap<&'a str, Vec<&'a str>>,
    /// The name under which a module exports itself as one value.
    module_value: Option<&'static str>,
    /// Whether a glob was removed, which may have supplied any name.
    everything: bool,
    /// Whether a constructor changed, which a class of any name may inherit.
    constructors: bool,
    /// Whether a name changed that another file may pass on under a different one.
    pub(super) may_be_aliased: bool,
}

impl<'a> NameFilter<'a> {
    pub(super) fn new(language: Language, changer: &Side<'a>, others: [&Side<'a>; 2]) -> Self {
        let mut filter = Self { module_value: language.rules().module_value, ..Self::default() };
        changer.of(language).for_each(|(file, revision)| filter.add(language, file, revision));
        if filter.names.is_empty() {
            return filter;
        }
        let revisions = [changer].into_iter().chain(others).flat_map(|side| side.of(language));
        let versions = revisions.flat_map(|(_, it)| it.base.iter().chain(&it.new));
        for binding in versions.flat_map(|it| &it.bindings) {
            let (source, alias) = (binding.target.last().and_then(Step::name), last(&binding.name));
            // A file's own default imports are looked at with each of its uses.
            if let Some(source) =
                source.filter(|&it| it != alias && (it != "default" || binding.forward))
            {
                filter.renames.entry(source).or_default().push(alias);
            }
        }
        filter.widen(None);
        filter
    }

    fn add(&mut self, language: Language, file: &'a str, revision: &'a Revision) {
        let Some(base) = revision.base.as_ref().filter(|_| revision.may_break()) else { return };
        let rules = language.rules();
        let module = module_name(file, rules.directory_module);
        let is_changed = |name: &String| revision.changed.binary_search(name).is_ok();
        if revision.is_deletion() {
            self.names.extend([module, path::name(path::parent(file)), "."]);
        }
        let exported: FxHashSet<_> = base
            .bindings
            .iter()
            .filter(|it| it.forward)
            .filter_map(|it| it.target.first()?.name())
            .collect();
        for symbol in base
            .definitions()
            .chain(revision.new.iter().flat_map(|it| it.definitions()))
            .filter(|it| is_changed(&it.name))
        {
            let (name, holder) = (last(&symbol.name), owner(&symbol.name));
            let is_private =
                symbol.definition.reach == Visibility::Private && !exported.contains(name);
            if rules.private_is_local && is_private {
                self.local.entry(name).or_default().push((file, ""));
                continue;
            }
            self.names.insert(name);
            let builds = symbol.kind == SymbolKind::Field || symbol.shapes_owner();
            self.names.extend(builds.then(|| last(holder)));
            let is_inherited = symbol.kind != SymbolKind::Field
                || (rules.constructors_inherit_fields && symbol.definition.instance);
            self.constructors |= builds && is_inherited;
            let is_member =
                matches!(symbol.kind, SymbolKind::Method | SymbolKind::Field | SymbolKind::Impl);
            self.may_be_aliased |=
                rules.has_reexports && !is_private && (!is_member || (builds && is_inherited));
        }
        for binding in base.bindings.iter().filter(|it| is_changed(&it.name)) {
            let is_passed_on = (rules.passes_on)(file, binding);
            match last(&binding.name) {
                GLOB => self.everything = true,
                name if is_passed_on => self.may_be_aliased |= self.names.insert(name),
                name => {
                    let module = if rules.imports_are_members { module } else { "" };
                    self.local.entry(name).or_default().push((file, module));
                }
            }
        }
    }

    /// Adds the names under which changed files, and given the index all others, pass on the
    /// changed names.
    pub(super) fn widen(&mut self, index: Option<&'a Index>) {
        let mut pending: Vec<_> = self.names.iter().copied().collect();
        while let Some(name) = pending.pop() {
            let indexed = index.into_iter().flat_map(|index| index.aliases(name));
            let aliases = self.renames.get(name).into_iter().flatten().copied().chain(indexed);
            pending.extend(aliases.filter(|alias| self.names.insert(alias)));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.names.is_empty() && self.local.is_empty() && !self.everything
    }

    /// Whether a use in `file`, which has these imports, has a changed name.
    pub(super) fn matches(&self, file: &str, imports: &Imports, it: &Use) -> bool {
        let mut names = Vec::new();
        collect(&it.chain, &mut names);
        for (keyword, chain) in &it.arguments.list {
            names.push(keyword);
            // Only a call or a name can come to have another type.
            collect(if matches!(chain[..], [Step::Typed(_)]) { &[] } else { chain }, &mut names);
        }
        for index in 0..names.len() {
            for binding in
                imports.get(names[index]).or_else(|| imports.get(GLOB)).into_iter().flatten()
            {
                collect(&binding.target, &mut names);
                names.extend(
                    self.module_value.filter(|_| matches!(binding.target[..], [Step::Module(_)])),
                );
            }
        }
        let is_through = |&(home, module): &(&str, &str)| {
            home == file
                || (!module.is_empty()
                    && [module, "super", "crate"].iter().any(|it| names.contains(it)))
        };
        self.everything
            || names.iter().any(|name| {
                self.names.contains(name)
                    || self.local.get(name).is_some_and(|it| it.iter().any(is_through))
            })
    }

    /// Whether a use may call a changed constructor under the name of a subclass.
    pub(super) fn may_construct(&self, it: &Use) -> bool {
        let is_class = |step: &Step| {
            step.name().is_some_and(|it| it.trim_start_matches('_').starts_with(char::is_uppercase))
        };
        self.constructors && matches!(&it.chain[..], [.., callee, Step::Call] if is_class(callee))
    }
}

/// A file's imports by their local names.
pub(super) type Imports<'a> = FxHashMap<&'a str, Vec<&'a Binding>>;

pub(super) fn imports(revision: &Revision) -> Imports<'_> {
    let mut imports = Imports::default();
    for binding in revision.new.iter().flat_map(|it| &it.bindings) {
        imports.entry(last(&binding.name)).or_default().push(binding);
    }
    imports
}

fn collect<'a>(chain: &'a [Step], names: &mut Vec<&'a str>) {
    for step in chain {
        match step {
            // `.` stands for a directory that is not named.
            Step::Module(specifier) if specifier.trim_matches(['.', '/']).is_empty() => {
                names.push(".")
            }
            Step::Module(specifier) => names.extend(
                [path::name(specifier)].into_iter().chain(path::name(specifier).split('.')),
            ),
            Step::Typed(ty) => collect_type(ty, names),
            _ => names.extend(step.name()),
        }
    }
}

fn collect_type<'a>(ty: &'a Ty, names: &mut Vec<&'a str>) {
    names.extend(ty.0.split('.'));
    ty.1.iter().for_each(|it| collect_type(it, names));
}

/// The last name in an import of a file.
fn module_name<'a>(file: &'a str, directory_module: Option<&str>) -> &'a str {
    match path::name(file).split('.').next().unwrap_or_default() {
        stem if directory_module == Some(stem) && file.contains('/') => {
            path::name(path::parent(file))
        }
        stem => stem,
    }
}
