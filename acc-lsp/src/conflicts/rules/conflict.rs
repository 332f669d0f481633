//! The one type behind ACC102, ACC106 and ACC107. The `conflicts` answer, the diagnostics and the
//! decisions all follow from it.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::decisions::FailedMerge;
use super::forecast::breaks::InterfaceChange;
use crate::changes::rules::claim_violations::ClaimViolation;
use crate::claims::rules::checkouts::CheckoutId;
use crate::claims::rules::workers::WorkerId;
use crate::common::diagnostics::{Code, Range};

/// Two sides that collide.
#[derive(Clone, Debug)]
pub struct Conflict {
    pub kind: ConflictKind,
    /// The claim's holder, the side that changed the interface, or the base comes first.
    pub sides: [ConflictSide; 2],
}

/// How two sides collide. Where they did different things, the first side did the first one named.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ConflictKind {
    #[serde(rename = "trespass")]
    EditInClaim(#[serde(skip)] ClaimViolation),
    #[serde(rename = "unmerged")]
    FailedMerge(#[serde(skip)] FailedMerge),
    Content,
    BothAdded,
    DeleteModify,
    RenameDelete,
    BothRenamed,
    FileDirectory,
    /// A directory was moved, and a file was added to it.
    MovedDirectory,
    Interface(InterfaceChange),
}

#[derive(Clone, Debug)]
pub struct ConflictSide {
    pub source: SideSource,
    /// Where the conflict shows on this side. A forecast gives at least one place.
    pub places: Vec<ConflictPlace>,
    /// The first line in the base of each of this side's changes that collide.
    pub origins: Vec<u32>,
}

/// Where the work of a side is.
#[derive(Clone, Debug)]
pub enum SideSource {
    /// A checkout, with its uncommitted files and buffers.
    Checkout(CheckoutId),
    /// One worker's part in a checkout. A claim's holder may have no checkout.
    Worker(WorkerId, Option<CheckoutId>),
    /// The base, by the name of its branch.
    Base(String),
    /// Commits, with what is known of where they were made.
    Commits { branch: Option<String>, worker: Option<String>, root: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ConflictPlace {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
}

/// What sets one collision apart from another of the same two sides in the same file.
pub type Extent = BTreeSet<String>;

impl Conflict {
    pub fn code(&self) -> Code {
        match self.kind {
            ConflictKind::EditInClaim(_) => Code::ACC102,
            ConflictKind::Interface(_) => Code::ACC107,
            _ => Code::ACC106,
        }
    }

    /// Returns the conflict's id, which stays the same while both sides go on editing.
    pub fn id(&self) -> String {
        let [first, second] = &self.sides;
        let (symbol, paths) = match &self.kind {
            ConflictKind::EditInClaim(violation) => return violation.id.to_string(),
            ConflictKind::FailedMerge(merge) => return merge.conflict_id(),
            ConflictKind::Interface(interface) => (interface.symbol.as_str(), [first.path(), ""]),
            _ => ("", [first.path(), second.path()]),
        };
        let mut sides = [0, 1].map(|at| (self.sides[at].checkout().unwrap_or_default(), paths[at]));
        sides.sort_unstable();
        id_of(&format!("{} {sides:?} {symbol}", self.code()))
    }

    /// Returns the file of the first side that has one.
    pub fn path(&self) -> &str {
        self.sides.iter().find_map(|side| side.places.first()).map_or("", |place| &place.path)
    }

    /// Returns the lines of the base that collide, or the two signatures and the uses of the old.
    pub fn extent(&self) -> Extent {
        let origins = self.sides.iter().flat_map(|side| &side.origins).map(u32::to_string);
        let kind = || [serde_json::json!(self.kind).to_string()];
        match self.kind {
            ConflictKind::EditInClaim(_) | ConflictKind::FailedMerge(_) => origins.collect(),
            ConflictKind::Interface(_) => {
                let uses = &self.sides[1].places;
                let count = |path: &str| uses.iter().filter(|it| it.path == path).count();
                uses.iter()
                    .flat_map(|it| (0..count(&it.path)).map(|n| format!("{} {n}", it.path)))
                    .chain(kind())
                    .collect()
            }
            _ => origins.chain(kind()).collect(),
        }
    }
}

impl ConflictSide {
    pub fn new(source: SideSource, places: Vec<ConflictPlace>) -> Self {
        Self { source, places, origins: Vec::new() }
    }

    pub fn in_checkout(checkout: CheckoutId, places: Vec<ConflictPlace>) -> Self {
        Self::new(SideSource::Checkout(checkout), places)
    }

    pub fn checkout(&self) -> Option<CheckoutId> {
        match self.source {
            SideSource::Checkout(id) => Some(id),
            SideSource::Worker(_, id) => id,
            SideSource::Base(_) | SideSource::Commits { .. } => None,
        }
    }

    pub fn path(&self) -> &str {
        self.places.first().map_or("", |place| &place.path)
    }
}

impl fmt::Display for ConflictPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        self.range.iter().try_for_each(|range| write!(f, ":{}", range.start.line))
    }
}

/// Makes a conflict's id from whatever sets it apart.
pub fn id_of(identity: &str) -> String {
    format!("c{:07x}", xxh3_64(identity.as_bytes()) >> 36)
}
