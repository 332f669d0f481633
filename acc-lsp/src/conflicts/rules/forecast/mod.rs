//! What will go wrong when two checkouts' changes meet. It is worked out from their summaries
//! alone, so no checkout is touched and none need be at hand.

pub mod breaks;
mod collisions;
pub mod elsewhere;
pub mod lacking;
mod renames;
mod side;

use std::fmt;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

pub use self::collisions::collisions;
pub use self::renames::follow_renames;
pub use self::side::{Side, active};
use super::decisions::Extent;
use crate::claims::rules::checkouts::CheckoutId;
use crate::common::diagnostics::{Code, Range};

/// An ACC106 or an ACC107.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    pub kind: ConflictKind,
    /// For a broken interface, the side that changed it comes first.
    pub parties: [ConflictSide; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConflictSide {
    pub checkout: CheckoutId,
    /// Where to show it in that checkout. There is at least one.
    pub spots: Vec<ConflictPlace>,
    /// The first line in the base of each of its changes that collide.
    pub origins: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ConflictPlace {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
}

impl fmt::Display for ConflictPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        self.range.iter().try_for_each(|range| write!(f, ":{}", range.start.line))
    }
}

/// Where the sides differ in what they did, the first party did the first thing named.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ConflictKind {
    Content,
    BothAdded,
    DeleteModify,
    RenameDelete,
    BothRenamed,
    FileDirectory,
    /// A directory was moved, and a file was added to it.
    MovedDirectory,
    Interface(breaks::InterfaceChange),
}

impl Conflict {
    pub fn code(&self) -> Code {
        if matches!(self.kind, ConflictKind::Interface(_)) { Code::ACC107 } else { Code::ACC106 }
    }

    /// Returns the places in the base where it is, or the two signatures and the files that use the old.
    pub fn extent(&self) -> Extent {
        let kind = serde_json::json!(self.kind).to_string();
        let places: Vec<String> = match self.kind {
            ConflictKind::Interface(_) => {
                let uses = &self.parties[1].spots;
                let count = |path: &str| uses.iter().filter(|it| it.path == path).count();
                uses.iter()
                    .flat_map(|it| (0..count(&it.path)).map(|n| format!("{} {n}", it.path)))
                    .collect()
            }
            _ => self.parties.iter().flat_map(|party| &party.origins).map(u32::to_string).collect(),
        };
        places.into_iter().chain([kind]).collect()
    }

    /// Stays the same while both sides go on editing.
    pub fn id(&self) -> String {
        let (symbol, places) = match &self.kind {
            ConflictKind::Interface(interface) => (interface.symbol.as_str(), 1),
            _ => ("", 2),
        };
        let mut parties: Vec<_> = (self.parties.iter().enumerate())
            .map(|(at, party)| {
                (party.checkout, if at < places { party.spots[0].path.as_str() } else { "" })
            })
            .collect();
        parties.sort_unstable();
        id_of(&format!("{} {parties:?} {symbol}", self.code()))
    }
}

/// A conflict's id, from whatever sets it apart.
pub fn id_of(identity: &str) -> String {
    format!("c{:07x}", xxh3_64(identity.as_bytes()) >> 36)
}
