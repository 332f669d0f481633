//! Names the change that causes a break, and says what kind of change it is.

use rustc_hash::FxHashSet;

use super::calls::Signature;
use super::snapshot::{Found, Visit};
use super::{Break, BreakKind, Side};
use crate::outline::model::{Binding, Interface, Step, last, owner};
use crate::{Language, Revision, Spot, Symbol, SymbolKind, path};

fn definitions(
    interface: &Option<std::sync::Arc<Interface>>,
) -> impl Iterator<Item = &Symbol> + Clone {
    interface.iter().flat_map(|it| it.definitions())
}

impl Revision {
    fn adds(&self, symbol: &Symbol) -> bool {
        definitions(&self.new).any(|it| it.same(symbol))
            && !definitions(&self.base).any(|it| it.same(symbol))
    }

    fn is_addition(&self) -> bool {
        self.base.is_none() && self.new.is_some()
    }

    /// The symbol that has taken the namespace of one of the base, under another name.
    fn successor(&self, old: &Symbol) -> Option<&Symbol> {
        let is_sibling = |it: &&Symbol| it.kind == old.kind && owner(&it.name) == owner(&old.name);
        let (before, after) =
            (definitions(&self.base).filter(is_sibling), definitions(&self.new).filter(is_sibling));
        let (were, are): (FxHashSet<_>, FxHashSet<_>) = (
            before.clone().map(|it| &it.name).collect(),
            after.clone().map(|it| &it.name).collect(),
        );
        // Its namespace is counted in the symbols that both versions have.
        let rank =
            before.take_while(|it| it.name != old.name).filter(|it| are.contains(&it.name)).count();
        let mut kept = 0;
        after.into_iter().find(|it| {
            kept += usize::from(were.contains(&it.name));
            !were.contains(&it.name)
                && kept == rank
                && it.signature.replace(last(&it.name), last(&old.name)) == old.signature
        })
    }
}

impl<'a> Side<'a> {
    /// The last entity in a trace that this side removed or hid.
    pub(super) fn lost(&self, trace: &[Visit]) -> Option<Break> {
        let is_module =
            |file| trace.iter().any(|it| matches!(it, Visit::Module(path) if *path == file));
        trace.iter().rev().find_map(|visit| match *visit {
            Visit::Symbol(Found { file, .. }) | Visit::Binding(file, _)
                if is_module(file) && self.get(file)?.is_deletion() =>
            {
                None
            }
            Visit::Symbol(found) => self.lost_symbol(found),
            Visit::Binding(file, binding) => self.lost_binding(file, binding),
            Visit::Module(path) => self.lost_module(path),
        })
    }

    fn lost_symbol(&self, Found { file, symbol }: Found) -> Option<Break> {
        let revision = self.get(file).filter(|_| !symbol.definition.redeclares)?;
        let old = definitions(&revision.base).find(|it| it.same(symbol))?;
        let namesakes =
            definitions(&revision.new).filter(|it| it.name == old.name && it.kind == old.kind);
        let (kind, new) = match namesakes.max_by_key(|it| it.definition.reach) {
            Some(new) if new.definition.reach < old.definition.reach => {
                (BreakKind::Hidden, Some(new))
            }
            Some(new) if new.definition.instance != old.definition.instance => {
                (BreakKind::Parameters, Some(new))
            }
            Some(_) => return None,
            None if owner(&old.name) == "__all__" => (BreakKind::Hidden, None),
            None => match revision.successor(old) {
                Some(new)
                    if new.definition.reach < old.definition.reach
                        && new.name.eq_ignore_ascii_case(&old.name) =>
                {
                    (BreakKind::Hidden, Some(new))
                }
                Some(new) => (BreakKind::Renamed { to: new.name.clone() }, Some(new)),

                None => {
                    let mut others = self.0.iter().filter(|(_, it)| {
                        it.symbols()
                            .iter()
                            .any(|new| new.name == old.name && new.kind == old.kind && it.adds(new))
                    });
                    let to = others.next().map(|(path, _)| (*path).to_owned());
                    // A macro is found by its name alone.
                    if to.is_some() && old.kind == SymbolKind::Macro {
                        return None;
                    }
                    (to.map_or(BreakKind::Removed, |to| BreakKind::Moved { to }), None)
                }
            },
        };
        Some(Break {
            symbol: old.name.trim_start_matches("__all__.").into(),
            ..Break::of(file, old, new, kind)
        })
    }

    fn lost_binding(&self, file: &str, binding: &Binding) -> Option<Break> {
        let revision = self.get(file)?;
        let (base, new) = (
            &revision.base.as_ref()?.bindings,
            revision.new.as_ref().map_or(&[][..], |it| &it.bindings),
        );
        let old = base
            .iter()
            .find(|it| it.same(binding))
            .filter(|_| !new.iter().any(|it| it.same(binding)))?;
        let is_successor =
            |it: &&Binding| it.target == old.target && !base.iter().any(|was| was.same(it));
        let successor = new.iter().find(is_successor);
        let is_local = matches!(&old.target[..], [Step::Name(_)]) && old.forward;
        let kind = match successor {
            Some(new) if new.name != old.name => BreakKind::Renamed { to: new.name.clone() },
            Some(_) => BreakKind::Hidden,
            None if is_local => BreakKind::Hidden,
            None => BreakKind::Removed,
        };
        let language = Language::of(file)?;
        Some(Break {
            path: file.into(),
            at: successor.unwrap_or(old).at.clone(),
            symbol: old.name.clone(),
            kind,
            old_signature: describe(old, language),
            new_signature: successor.map(|it| describe(it, language)),
            uses: Vec::new(),
        })
    }

    /// For a directory, its first deleted file stands for it.
    fn lost_module(&self, module: &str) -> Option<Break> {
        let mut deleted = self.0.iter().filter(|(_, it)| it.is_deletion());
        let (file, revision) =
            deleted.find(|(file, _)| **file == module || path::parent(file) == module)?;
        let to = self
            .destination(file, revision)
            .map(|to| if *file == module { to } else { path::parent(to) });
        Some(Break {
            path: (*file).into(),
            at: Spot::default(),
            symbol: module.into(),
            kind: to.map_or(BreakKind::ModuleDeleted, |to| BreakKind::Moved { to: to.into() }),
            old_signature: module.into(),
            new_signature: to.map(String::from),
            uses: Vec::new(),
        })
    }

    /// The new file that has most of a deleted one's symbols.
    pub(super) fn destination(&self, file: &str, deleted: &Revision) -> Option<&'a str> {
        let names: FxHashSet<_> = deleted.base_symbols().iter().map(|it| &it.name).collect();
        let added = self.0.iter().filter(|(_, it)| it.is_addition()).map(|(path, it)| {
            let shared = it.symbols().iter().filter(|it| names.contains(&it.name)).count();
            (shared, path::name(path) == path::name(file), *path)
        });
        let (shared, same_name, path) = added.max()?;
        (shared * 2 > deleted.base_symbols().len() || (names.is_empty() && same_name))
            .then_some(path)
    }

    /// The last symbol in a trace of the merged snapshot whose type or result this side changed.
    pub(super) fn retyped(&self, trace: &[Visit]) -> Option<Break> {
        trace.iter().rev().find_map(|visit| {
            let Visit::Symbol(Found { file, symbol: new }) = *visit else { return None };
            let revision = self.get(file).filter(|it| it.adds(new))?;
            let old = definitions(&revision.base)
                .find(|it| it.name == new.name && it.kind == new.kind)?;
            (old.definition.value != new.definition.value)
                .then(|| Break::of(file, old, Some(new), BreakKind::Types))
        })
    }

    /// The change from one signature to another, if this side made it. `field` is the one that
    /// does not fit.
    pub(super) fn reshaped(
        &self,
        old: &Signature,
        new: &Signature,
        field: Option<Found>,
        kind: BreakKind,
    ) -> Option<Break> {
        let fields = new.slots.iter().filter_map(|it| it.field);
        let mut places = field.into_iter().chain([new.of]).chain(fields);
        let namespace =
            places.find(|it| self.get(it.file).is_some_and(|revision| revision.adds(it.symbol)));
        // One of several overloads may be gone.
        let has_lost = |it: &Revision| it.changed.contains(&new.of.symbol.name);
        let namespace =
            namespace.or(self.get(new.of.file).is_some_and(has_lost).then_some(new.of))?;
        let text = |it: &Signature| {
            let fields: Vec<_> =
                it.slots.iter().filter_map(|it| Some(&*it.field?.symbol.signature)).collect();
            let head = &it.of.symbol.signature;
            if fields.is_empty() {
                head.clone()
            } else {
                format!("{head} {{ {} }}", fields.join(", "))
            }
        };
        Some(Break {
            symbol: new.of.symbol.name.clone(),
            old_signature: text(old),
            new_signature: Some(text(new)),
            ..Break::of(namespace.file, namespace.symbol, None, kind)
        })
    }

    /// Whether this side changed the head of, or a use in, the symbol around a line of the user's.
    pub(super) fn edits_near(&self, user: &Side, file: &str, line: u32) -> bool {
        let (Some(theirs), Some(ours)) = (self.get(file), user.get(file)) else { return false };
        let Some(around) = ours.symbols().iter().rfind(|it| it.lines.contains(&line)) else {
            return false;
        };
        let mut namesakes = theirs.symbols().iter().filter(|it| it.name == around.name);
        theirs.changed.contains(&around.name)
            || namesakes
                .any(|symbol| theirs.uses.iter().any(|it| symbol.lines.contains(&it.at.line)))
    }
}

impl Break {
    fn of(file: &str, old: &Symbol, new: Option<&Symbol>, kind: BreakKind) -> Self {
        Self {
            path: file.into(),
            at: new.unwrap_or(old).name_at.clone(),
            symbol: old.name.clone(),
            kind,
            old_signature: old.signature.clone(),
            new_signature: new.map(|it| it.signature.clone()),
            uses: Vec::new(),
        }
    }
}

/// An import or a re-export of one name, as its language writes it.
fn describe(binding: &Binding, language: Language) -> String {
    let names: Vec<_> = binding.target.iter().filter_map(Step::name).collect();
    let (name, source) = (last(&binding.name), names.last().copied());
    let alias = if source.is_some_and(|it| it != name) && name != "*" {
        format!(" as {name}")
    } else {
        String::new()
    };
    (language.rules().write_import)(binding, source, &alias)
}
