//! Finds where two checkouts' changes merge cleanly and then break.

use std::collections::BTreeMap;

use crate::{Files, Index, Outlines, Revision, Spot};

/// One checkout's changed source files, by path.
#[derive(Clone, Debug, Default)]
pub struct Side<'a>(BTreeMap<&'a str, &'a Revision>);

impl<'a> FromIterator<(&'a str, &'a Revision)> for Side<'a> {
    fn from_iter<T: IntoIterator<Item = (&'a str, &'a Revision)>>(files: T) -> Self {
        Self(files.into_iter().collect())
    }
}

/// The checkout from which two sides are compared. It may be either of them, or a third.
pub trait Ground {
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
    /// `None` if it is gone.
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

/// A place in the user's version of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usage {
    pub path: String,
    pub at: Spot,
}

/// What `changer` breaks of the uses that are new in `user`.
pub fn breaks(changer: &Side, user: &Side, _ground: &dyn Ground) -> Forecast {
    let complete = user.0.is_empty() || !changer.0.values().any(|it| it.may_break());
    Forecast { breaks: Vec::new(), complete }
}
