//! Who is changing a file in other checkouts, and which parts of my copy that is.

use std::collections::BTreeSet;
use std::ops::Range;

use acc_analyzers::{Outline, Symbol, SymbolKind};

use crate::changes::rules::changes::{Change, ChangeStatus, ParsedFile};
use crate::changes::rules::side::{ChangedFile, Side, active};
use crate::changes::rules::{changes, renames};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::claims::Held;
use crate::claims::rules::{claims, workers};
use crate::common::error::Result;
use crate::common::lines::{Hunk, Lines, follow};
use crate::ledger::rules::records::State;

/// One checkout's change to one file.
pub struct Changer {
    pub checkout: Checkout,
    /// Who types or edits the file there, else the checkout's worker.
    pub worker: Option<String>,
    /// Whether some of it is only in an editor's buffer.
    pub unsaved: bool,
    file: ChangedFile,
}

/// What a change touches in my copy.
#[derive(Clone, Debug, PartialEq)]
pub enum ChangedPart {
    Symbol(String),
    /// The first of the lines that lie outside every symbol.
    Lines,
    /// They add or delete it.
    File,
}

/// Returns the active checkouts that change `path`, by name. A parked branch has nobody at work on
/// it.
pub fn changers(state: &State, path: &str) -> Result<Vec<Changer>> {
    let mut changes: Vec<Change> = state.at(path)?;
    changes.retain(|change| change.path == path);
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for (checkout, _) in active(state)?.into_iter().filter(|(it, _)| !it.is_parked()) {
        if let Some(at) = changes.iter().position(|change| change.checkout == checkout.id) {
            found.push(Changer::new(state, checkout, changes.swap_remove(at))?);
        }
    }
    Ok(found)
}

impl Changer {
    fn new(state: &State, checkout: Checkout, change: Change) -> Result<Self> {
        let editor = change.unsaved_in.as_ref().filter(|editor| !state.has_ended(editor));
        let typist = match editor {
            Some(editor) => {
                workers::present(state)?.into_iter().find(|it| it.processes.contains(editor))
            }
            None => None,
        };
        let is_editing = |held: &Held| {
            held.claim.terms.automatic && held.claim.terms.checkout == Some(checkout.id)
        };
        let editing = claims::covering(state, &change.path)?.into_iter().find(is_editing);
        let worker = typist.or(editing.map(|held| held.holder)).map(|it| it.id).or(checkout.worker);
        let worker = worker.map(|id| workers::name_of(state, id)).transpose()?;
        Ok(Self { checkout, worker, unsaved: editor.is_some(), file: ChangedFile::new(change) })
    }

    pub fn hunks(&self) -> &[Hunk] {
        &self.file.change.hunks
    }

    pub fn status(&self) -> ChangeStatus {
        self.file.change.status
    }

    /// Returns the path under which a deleted file lives on.
    pub fn moved_to(&self, state: &State) -> Result<Option<String>> {
        if !self.file.is_deleted() {
            return Ok(None);
        }
        let side = Side::load(state, self.checkout.id, None)?;
        Ok(renames::target(state, &side, &self.file)?.map(|file| file.path().to_owned()))
    }

    /// Returns what it touches of `mine`, the copy in checkout `here`, by line from 0. What that
    /// copy already has is left out.
    pub fn parts(
        &self,
        state: &State,
        here: Option<CheckoutId>,
        mine: &ParsedFile,
    ) -> Result<Vec<(u32, ChangedPart)>> {
        let theirs = self.file.content(state)?;
        if theirs.lines == mine.lines {
            return Ok(Vec::new());
        }
        let own = here.map(|here| state.get(changes::key(here, self.file.path()))).transpose()?;
        let own = own.flatten().map(ChangedFile::new);
        let shared = own.as_ref().map(|own| own.shared_version(state, &self.file));
        let shared = shared.transpose()?.flatten();
        if self.file.is_deleted() || (self.status() == ChangeStatus::Added && shared.is_none()) {
            return Ok(vec![(0, ChangedPart::File)]);
        }

        let (base, revision) = (shared.unwrap_or(&theirs.base), self.file.revision(state)?);
        let old_symbols =
            revision.filter(|_| shared.is_none()).map_or(&[][..], |it| it.base_symbols());
        let old = Symbols::new(old_symbols, base);
        let new = Symbols::new(revision.map_or(&[][..], |it| it.symbols()), &theirs.lines);
        let my_symbols = mine.outline.as_ref().map_or(&[][..], Outline::symbols);
        let my_hunks = base.diff(&mine.lines);
        let is_mine_too = |hunk: &Hunk| {
            let from = my_hunks.partition_point(|own| own.old.start < hunk.old.start);
            my_hunks.get(from).is_some_and(|own| {
                own.old == hunk.old && mine.lines.slice(&own.new) == theirs.lines.slice(&hunk.new)
            })
        };

        let (mut symbols, mut loose) = (BTreeSet::new(), None);
        for hunk in base.diff(&theirs.lines).iter().filter(|hunk| !is_mine_too(hunk)) {
            let at = follow(&my_hunks, &hunk.old);
            let mut touched: Vec<Option<&Symbol>> =
                old.on(&hunk.old).chain(new.on(&hunk.new)).collect();
            touched.dedup_by_key(|symbol| symbol.map(std::ptr::from_ref));
            if touched.is_empty() {
                touched.push(None);
            }
            for symbol in touched {
                // By name, since I may have moved it; else by place, since either may have renamed it.
                let named = symbol.and_then(|symbol| namesake(my_symbols, symbol, at.start));
                match named.or_else(|| around(my_symbols, &at)) {
                    Some(own) => _ = symbols.insert((own.name_at.line, &own.name)),
                    None => {
                        loose = loose.or(Some(at.start.min(mine.lines.count().saturating_sub(1))))
                    }
                }
            }
        }
        let symbols =
            symbols.into_iter().map(|(line, name)| (line, ChangedPart::Symbol(name.clone())));
        Ok(loose.map(|line| (line, ChangedPart::Lines)).into_iter().chain(symbols).collect())
    }
}

/// One version of a file, with the innermost symbol of each line.
struct Symbols<'a> {
    lines: &'a Lines,
    innermost: Vec<Option<&'a Symbol>>,
}

impl<'a> Symbols<'a> {
    fn new(symbols: &'a [Symbol], lines: &'a Lines) -> Self {
        let mut innermost = vec![None; lines.count() as usize];
        for symbol in symbols.iter().filter(|symbol| stands_alone(symbol)) {
            let own = innermost.iter_mut().skip(symbol.lines.start as usize);
            own.take(symbol.lines.len()).for_each(|line| *line = Some(symbol));
        }
        Self { lines, innermost }
    }

    /// Returns the symbol of each line in `range` but the blank ones, which follow a neighbour.
    fn on(&self, range: &Range<u32>) -> impl Iterator<Item = Option<&'a Symbol>> {
        let blank = Lines::of(b"\n");
        let is_filled = move |at: &u32| self.lines.slice(&(*at..at + 1)) != blank.slice(&(0..1));
        range.clone().filter(is_filled).map(|at| self.innermost[at as usize])
    }
}

/// Returns whether a change counts as one to `symbol`. That to a field or variant is its type's.
fn stands_alone(symbol: &Symbol) -> bool {
    !matches!(symbol.kind, SymbolKind::Field | SymbolKind::Variant)
}

fn namesake<'a>(symbols: &'a [Symbol], wanted: &Symbol, near: u32) -> Option<&'a Symbol> {
    let alike = symbols.iter().filter(|it| it.name == wanted.name && it.kind == wanted.kind);
    alike.min_by_key(|it| {
        it.lines.start.saturating_sub(near) + (near + 1).saturating_sub(it.lines.end)
    })
}

/// Returns the innermost symbol that holds these lines, or both sides of this gap.
fn around<'a>(symbols: &'a [Symbol], lines: &Range<u32>) -> Option<&'a Symbol> {
    let reach = u32::from(lines.is_empty());
    symbols.iter().rfind(|it| {
        stands_alone(it)
            && it.lines.start + reach <= lines.start
            && lines.end + reach <= it.lines.end
    })
}
