//! Changes that merge cleanly and then break: the facts behind ACC107. The analyzers judge the
//! code; this picks what they are shown.

use acc_analyzers::{Break, BreakKind, Revision};
use serde::Serialize;

use super::{Conflict, ConflictKind, ConflictPlace, ConflictSide, Side};
use crate::common::diagnostics::{Position, Range};
use crate::common::error::Result;
use crate::ledger::rules::records::State;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct InterfaceChange {
    pub symbol: String,
    /// `removed`, `renamed`, `moved`, `module_deleted`, `hidden`, `parameters` or `types`.
    pub change: &'static str,
    pub old: String,
    pub new: Option<String>,
    /// The new name, or the new file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}

impl InterfaceChange {
    /// What the side that changed it did.
    pub fn describe(&self) -> String {
        let Self { symbol, old, .. } = self;
        match (self.change, &self.to, &self.new) {
            ("renamed", Some(to), _) => format!("renames `{symbol}` to `{to}`"),
            (_, Some(to), _) => format!("moves `{symbol}` to `{to}`"),
            ("module_deleted", ..) => format!("deletes `{symbol}`"),
            ("hidden", ..) => format!("hides `{old}`"),
            (.., Some(new)) => {
                // The keywords before the name are left out, unless they are what changed.
                let name = symbol.rsplit('.').next().unwrap_or(symbol);
                let keywords = old.find(&format!(" {name}")).map(|at| &old[..=at]);
                let skip = keywords
                    .filter(|it| new.starts_with(&format!("{it}{name}")))
                    .map_or(0, str::len);
                format!("changes `{}` to `{}`", &old[skip..], &new[skip..])
            }
            (.., None) => format!("removes `{old}`"),
        }
    }
}

impl Side {
    pub fn may_break(&self) -> bool {
        self.files.values().any(|file| file.change.may_break)
    }

    /// Its source files. With `beside`, not those whose work that side has taken further: a branch
    /// that grew out of this one decides what they are after a merge.
    pub fn revisions(
        &self,
        state: &State,
        beside: Option<&Self>,
    ) -> Result<acc_analyzers::Side<'_>> {
        let mut revisions: Vec<(&str, &Revision)> = Vec::new();
        for file in self.files.values() {
            let is_overtaken = match beside {
                Some(other)
                    if other
                        .get(file.path())
                        .is_some_and(|theirs| theirs.change.hash != file.change.hash) =>
                {
                    other.includes(state, file)?
                }
                _ => false,
            };
            if !is_overtaken {
                revisions.extend(file.revision(state)?.map(|revision| (file.path(), revision)));
            }
        }
        Ok(revisions.into_iter().collect())
    }
}

pub fn conflict(changer: &Side, user: &Side, found: Break) -> Conflict {
    let (change, to) = match found.kind {
        BreakKind::Removed => ("removed", None),
        BreakKind::Renamed { to } => ("renamed", Some(to)),
        BreakKind::Moved { to } => ("moved", Some(to)),
        BreakKind::ModuleDeleted => ("module_deleted", None),
        BreakKind::Hidden => ("hidden", None),
        BreakKind::Parameters => ("parameters", None),
        BreakKind::Types => ("types", None),
    };
    let (symbol, old, new) = (found.symbol, found.old_signature, found.new_signature);
    let uses = found.uses.into_iter().map(|usage| spot(usage.path, &usage.at));
    Conflict {
        kind: ConflictKind::Interface(InterfaceChange { symbol, change, old, new, to }),
        parties: [
            ConflictSide {
                checkout: changer.checkout,
                spots: vec![spot(found.path, &found.at)],
                origins: Vec::new(),
            },
            ConflictSide { checkout: user.checkout, spots: uses.collect(), origins: Vec::new() },
        ],
    }
}

fn spot(path: String, at: &acc_analyzers::Spot) -> ConflictPlace {
    let position = |column: u32| Position { line: at.line + 1, column: Some(column + 1) };
    ConflictPlace {
        path,
        range: Some(Range { start: position(at.columns.start), end: position(at.columns.end) }),
    }
}
