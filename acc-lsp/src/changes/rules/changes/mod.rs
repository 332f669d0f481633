//! Each checkout's change summary: what it has that the base has not.

mod record;

use std::collections::BTreeMap;
use std::ops::Range;

use acc_analyzers::Revision;
use serde::{Deserialize, Serialize};

pub use self::record::{
    end_buffer, forget, forget_long_shelved, has_orphans, layout_of, record_behind, record_edit,
    record_scans, shelve_all, tidy, withdraw_edit,
};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
pub use crate::claims::rules::meaning::{Code, Meaning, ParsedFile};
use crate::claims::rules::workers::WorkerId;
use crate::common::error::Result;
use crate::common::layout;
use crate::common::layout::{FileVersion, Layout};
use crate::common::lines::{Hunk, Lines, Mark, Marks};
use crate::common::machine::Process;
use crate::common::scope::Scope;
use crate::common::time::Time;
use crate::ledger::rules::records::{Filter, Record, State, keyed_by};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeStatus {
    Added,
    Modified,
    Deleted,
}

/// One changed file of one checkout.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub checkout: CheckoutId,
    pub path: String,
    pub status: ChangeStatus,
    pub hash: String,
    /// The hunks from the base's version to this one.
    pub hunks: Vec<Hunk>,
    /// Whether it changes anything that code elsewhere could depend on.
    pub may_break: bool,
    /// For a deleted file, the outermost directory that went with it.
    pub vanished: Option<String>,
    pub changed_at: Time,
    /// The editor whose unsaved buffer this is. While it runs, the file on disk is not scanned.
    pub unsaved_in: Option<Process>,
    /// A value that is equal for two scans of the file between which nothing happened.
    pub stamp: String,
    /// When the file was read, so that a slow scan cannot overwrite a later one.
    pub read_at: Time,
}

/// The bulk of a [`Change`], kept apart so that listing changes stays cheap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Content {
    id: String,
    pub base: Lines,
    pub lines: Lines,
    /// The lines of `base` that have kept their text and changed their ending or BOM.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub endings: Vec<Range<u32>>,
    /// Where the symbols of `lines` are, followed through any syntax errors.
    #[serde(default)]
    pub layout: Option<Layout>,
    #[serde(default)]
    pub meaning: Meaning,
    /// What this version and earlier ones did to the file, to recognise it in other checkouts.
    pub made: Marks,
    /// For an added or a deleted file, the bytes in each line. Git finds renames by them.
    pub widths: Vec<u16>,
}

impl Content {
    pub fn as_version(&self) -> FileVersion<'_> {
        FileVersion::new(&self.lines, &self.layout)
    }

    /// Returns whether another version of the file has all of this change.
    pub fn is_within(&self, version: &Lines) -> bool {
        crate::common::merge::includes(&self.base, version, &self.lines)
    }
}

/// What a change does to a source file's symbols, and the uses that it adds.
#[derive(Serialize, Deserialize)]
pub struct StoredRevision {
    id: String,
    pub revision: Revision,
}

/// The versions of a changed file that its checkout's commits made, oldest first, by commit.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    id: String,
    pub versions: Vec<(String, Lines)>,
}

/// The files that the base has changed since a checkout left it.
#[derive(Serialize, Deserialize)]
pub struct BaseChanges {
    checkout: CheckoutId,
    pub paths: Vec<String>,
    /// The commits in which it did, for each tip of the base.
    #[serde(default)]
    pub spans: Vec<Span>,
}

/// A range from one commit to a later one.
pub type Span = [String; 2];

/// A version that is renewed with every write to a checkout's summary, so that forecasts know when
/// they are stale.
#[derive(Serialize, Deserialize)]
pub struct SummaryVersion {
    pub checkout: CheckoutId,
    pub at: Time,
    /// The date of the checkout's latest change.
    pub changed_at: Time,
}

pub fn key(checkout: CheckoutId, path: &str) -> String {
    format!("{checkout}:{path}")
}

/// Returns the content of a changed file, which is empty if the checkout has not changed it.
pub fn content(state: &State, checkout: CheckoutId, path: &str) -> Result<Content> {
    Ok(state.get(key(checkout, path))?.unwrap_or_default())
}

impl Record for Change {
    const KIND: &'static str = "change";

    fn id(&self) -> String {
        key(self.checkout, &self.path)
    }

    fn place(&self) -> Option<&str> {
        Some(&self.path)
    }

    fn owner(&self) -> Option<String> {
        Some(self.checkout.to_string())
    }
}

keyed_by! {
    Content: "content" id,
    StoredRevision: "interface" id,
    History: "history" id,
    BaseChanges: "behind" checkout,
    SummaryVersion: "edition" checkout,
}

/// A file as one scan found it on disk.
#[derive(Debug, Default)]
pub struct ScannedFile {
    pub path: String,
    /// How the file differs from the base, if it does.
    pub status: Option<ChangeStatus>,
    pub base: Lines,
    pub lines: Lines,
    pub endings: Vec<Range<u32>>,
    /// When each mark was made in this checkout. What a pull or merge brought in is absent.
    pub made_at: BTreeMap<Mark, Time>,
    pub revision: Option<Revision>,
    /// The code of the base and of this version, if it was asked for.
    pub code: [Option<Code>; 2],
    pub layout: Option<Layout>,
    pub history: Vec<(String, Lines)>,
    pub widths: Vec<u16>,
    pub vanished: Option<String>,
    pub modified_at: Time,
    pub stamp: String,
    pub read_at: Time,
}

/// A step from one version of a file to the next, as it is judged against claims and assignments.
pub struct Edit<'a> {
    pub checkout: &'a Checkout,
    pub path: &'a str,
    pub author: Option<WorkerId>,
    pub before: FileVersion<'a>,
    pub after: FileVersion<'a>,
    /// The meaning of `before`.
    pub was: &'a Meaning,
    pub work: Vec<NewLines>,
}

impl Edit<'_> {
    /// Returns the part of its work that lies in `scope`, which covers its file.
    pub fn work_in(&self, scope: &Scope) -> Vec<&NewLines> {
        let symbol = scope.symbol.as_ref().filter(|_| !self.work.is_empty());
        let hunks = symbol.map(|symbol| layout::touched(self.before, self.after, symbol));
        let is_inside = |(lines, _): &&NewLines| {
            hunks.as_ref().is_none_or(|hunks| hunks.iter().any(|hunk| hunk.new == *lines))
        };
        self.work.iter().filter(is_inside).collect()
    }
}

/// One hunk of an edit: its lines afterwards, and the marks in it that are new work, with dates.
pub type NewLines = (Range<u32>, Vec<(Mark, Time)>);

/// Returns whether a checkout differs from the base, as of its last scan.
pub fn any_in(state: &State, checkout: CheckoutId) -> Result<bool> {
    Ok(state.count::<Change>(Filter::Owner(&checkout.to_string()))? > 0)
}
