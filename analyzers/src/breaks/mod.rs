//! Finds where two checkouts' changes merge cleanly and then break.
//!
//! A filter picks, by names alone, the new uses that a change can concern. Each of these is resolved
//! in two snapshots, the user's and the merged one. It is reported only if it works in the first
//! and surely fails in the second, and if one change is the cause.

pub(crate) mod calls;
mod cause;
mod check;
pub(crate) mod clashes;
mod filter;
pub(crate) mod members;
pub(crate) mod names;
pub(crate) mod rules;
pub(crate) mod snapshot;
pub(crate) mod types;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use self::filter::NameFilter;
use self::snapshot::{Snapshot, Storage};
use crate::outline::model::Use;
use crate::{Files, Index, Language, Outlines, Revision, Spot};

/// One checkout's changed source files, by path.
#[derive(Clone, Debug, Default)]
pub struct Side<'a>(pub(crate) BTreeMap<&'a str, &'a Revision>);

impl<'a> FromIterator<(&'a str, &'a Revision)> for Side<'a> {
    fn from_iter<T: IntoIterator<Item = (&'a str, &'a Revision)>>(files: T) -> Self {
        Self(files.into_iter().filter(|(path, _)| Language::of(path).is_some()).collect())
    }
}

impl<'a> Side<'a> {
    fn get(&self, path: &str) -> Option<&'a Revision> {
        self.0.get(path).copied()
    }

    /// The files of a family of languages.
    pub(crate) fn of(&self, family: Language) -> impl Iterator<Item = (&'a str, &'a Revision)> {
        let files = self.0.iter().map(|(path, revision)| (*path, *revision));
        files.filter(move |(path, _)| Language::of(path).map(Language::family) == Some(family))
    }
}

/// The checkout from which two sides are compared. It may be either of them, or a third.
pub trait LocalCheckout {
    /// Asked for at most once in a call of [`breaks`], and only if the sides may meet.
    fn index(&self, need: Need) -> Option<&Index>;

    fn files(&self) -> &dyn Files;

    /// The checkout's own changes, which the index and the files include.
    fn own(&self) -> &Side<'_>;

    /// A cache that is worth keeping between calls.
    fn outlines(&self) -> &Outlines;
}

/// Why the index is asked for.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// A new use has a name that the other side changed.
    Likely,
    /// No names match, so only a re-export under another name or an inherited constructor could
    /// connect the sides. A caller in a hurry that has no index yet can refuse.
    Remote,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Forecast {
    /// Sorted.
    pub breaks: Vec<Break>,
    /// False if the index was refused, so that breaks may be missing.
    pub complete: bool,
}

/// A change on one side, with the new uses on the other that it breaks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Break {
    /// The file that the changer edited or deleted.
    pub path: String,
    /// In the changer's version, or for what is gone, in its base.
    pub at: Spot,
    /// As [`Symbol::name`](crate::Symbol::name), or the path of a module.
    pub symbol: String,
    pub kind: BreakKind,
    pub old_signature: String,
    /// The signature after the change, unless the symbol is gone.
    pub new_signature: Option<String>,
    /// Sorted.
    pub uses: Vec<Usage>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BreakKind {
    Removed,
    Renamed {
        to: String,
    },
    /// The module or the symbol is now in the file `to`.
    Moved {
        to: String,
    },
    ModuleDeleted,
    /// It is no longer exported, or visible to the use.
    Hidden,
    Parameters,
    Types,
}

/// A position in the user's version of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usage {
    pub path: String,
    pub at: Spot,
}

/// What `changer` breaks of the uses that are new in `user`.
pub fn breaks(changer: &Side, user: &Side, local: &dyn LocalCheckout) -> Forecast {
    let families = Language::ALL.into_iter().filter(|it| it.family() == *it);
    let families =
        families.filter(|&it| user.of(it).any(|(_, revision)| !revision.uses.is_empty()));
    let mut filters: Vec<_> =
        families.map(|it| (it, NameFilter::new(it, changer, [user, local.own()]))).collect();
    filters.retain(|(_, filter)| !filter.is_empty());
    let need = if filters
        .iter()
        .any(|(family, filter)| candidates(*family, filter, changer, user, false).next().is_some())
    {
        Need::Likely
    } else if filters.iter().any(|(_, filter)| filter.may_be_aliased) {
        Need::Remote
    } else {
        return Forecast { breaks: Vec::new(), complete: true };
    };
    let Some(index) = local.index(need) else { return Forecast::default() };
    filters.iter_mut().for_each(|(_, filter)| filter.widen(Some(index)));
    let storage = Storage::default();
    let before = Snapshot::new([changer, user], None, local, index, &storage);
    let after = Snapshot::new([changer, user], Some(&before), local, index, &storage);
    let mut found = BTreeMap::<Break, BTreeSet<Usage>>::new();
    for (family, filter) in &filters {
        for (file, it) in candidates(*family, filter, changer, user, true) {
            if let Some(broken) = check::find_break(&before, &after, file, it) {
                found
                    .entry(broken)
                    .or_default()
                    .insert(Usage { path: file.into(), at: it.at.clone() });
            }
        }
    }
    let breaks = found.into_iter().map(|(it, uses)| Break { uses: Vec::from_iter(uses), ..it });
    Forecast { breaks: breaks.collect(), complete: true }
}

/// The user's new uses that the filter matches, with those of subclasses if `wide`.
fn candidates<'a>(
    family: Language,
    filter: &NameFilter,
    changer: &Side,
    user: &Side<'a>,
    wide: bool,
) -> impl Iterator<Item = (&'a str, &'a Use)> {
    // Git carries the changer's edits into a file that the user moved, so its uses are not new.
    let deleted =
        user.of(family).filter(|(file, it)| it.is_deletion() && changer.get(file).is_some());
    let moved: BTreeMap<_, _> =
        deleted.filter_map(|(file, it)| Some((user.destination(file, it)?, it))).collect();
    let kept =
        user.of(family).filter(|(file, _)| !changer.get(file).is_some_and(Revision::is_deletion));
    kept.flat_map(move |(file, revision)| {
        let imports = filter::imports(revision);
        let old = moved.get(file).map_or(&[][..], |it| &it.base_uses);
        let uses = revision
            .uses
            .iter()
            .filter(move |it| old.binary_search_by_key(&it.key, |old| old.0).is_err());
        let uses = uses.filter(move |it| {
            filter.matches(file, &imports, it) || (wide && filter.may_construct(it))
        });
        uses.map(move |it| (file, it))
    })
}
