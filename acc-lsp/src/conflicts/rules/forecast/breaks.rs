//! Changes that merge cleanly and then break: the facts behind ACC107. The analyzers judge the
//! code; this picks what they are shown.

use acc_analyzers::{Break, BreakKind};
use serde::Serialize;

use crate::changes::rules::side::Side;
use crate::common::diagnostics::{Position, Range};
use crate::conflicts::rules::conflict::{Conflict, ConflictKind, ConflictPlace, ConflictSide};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct InterfaceChange {
    pub symbol: String,
    pub change: InterfaceChangeKind,
    pub old: String,
    pub new: Option<String>,
    /// The new name, or the new file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InterfaceChangeKind {
    Removed,
    Renamed,
    Moved,
    ModuleDeleted,
    Hidden,
    Parameters,
    Types,
}

impl InterfaceChange {
    /// Says what the side that changed the interface did.
    pub fn describe(&self) -> String {
        let Self { symbol, old, .. } = self;
        match (self.change, &self.to, &self.new) {
            (InterfaceChangeKind::Renamed, Some(to), _) => format!("renames `{symbol}` to `{to}`"),
            (_, Some(to), _) => format!("moves `{symbol}` to `{to}`"),
            (InterfaceChangeKind::ModuleDeleted, ..) => format!("deletes `{symbol}`"),
            (InterfaceChangeKind::Hidden, ..) => format!("hides `{old}`"),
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

pub fn conflict(changer: &Side, user: &Side, found: Break) -> Conflict {
    let (change, to) = match found.kind {
        BreakKind::Removed => (InterfaceChangeKind::Removed, None),
        BreakKind::Renamed { to } => (InterfaceChangeKind::Renamed, Some(to)),
        BreakKind::Moved { to } => (InterfaceChangeKind::Moved, Some(to)),
        BreakKind::ModuleDeleted => (InterfaceChangeKind::ModuleDeleted, None),
        BreakKind::Hidden => (InterfaceChangeKind::Hidden, None),
        BreakKind::Parameters => (InterfaceChangeKind::Parameters, None),
        BreakKind::Types => (InterfaceChangeKind::Types, None),
    };
    let (symbol, old, new) = (found.symbol, found.old_signature, found.new_signature);
    let uses = found.uses.into_iter().map(|usage| place(usage.path, &usage.at));
    Conflict {
        kind: ConflictKind::Interface(InterfaceChange { symbol, change, old, new, to }),
        sides: [
            ConflictSide::in_checkout(changer.checkout, vec![place(found.path, &found.at)]),
            ConflictSide::in_checkout(user.checkout, uses.collect()),
        ],
    }
}

fn place(path: String, at: &acc_analyzers::Spot) -> ConflictPlace {
    let position = |column: u32| Position { line: at.line + 1, column: Some(column + 1) };
    ConflictPlace {
        path,
        range: Some(Range { start: position(at.columns.start), end: position(at.columns.end) }),
    }
}
