//! Claims on the symbols of an open file: where to show them, and what to offer at the cursor.

use acc_analyzers::{Outline, Symbol, SymbolKind};

use super::{Facts, Live};
use crate::claims::call::Call;
use crate::claims::commands::owner;
use crate::claims::commands::owner::Ownership;
use crate::claims::views::ClaimView;
use crate::common::error::Result;
use crate::common::scope;
use crate::common::scope::Scope;

/// A claim on a symbol of the file.
#[derive(Clone, Debug)]
pub struct SymbolFacts {
    /// The line, counted from 1. A symbol that the file does not have is shown on the first.
    pub line: u32,
    pub name: String,
    pub claim: ClaimView,
    pub mine: bool,
}

impl Live {
    /// Returns the claims on the file's symbols. The file is parsed only if there is one.
    pub(super) fn claimed_symbols(&self, ownership: &Ownership) -> Vec<SymbolFacts> {
        let outline = std::cell::LazyCell::new(|| self.outline(&ownership.path));
        let locate = |claim: &ClaimView| {
            let name = claim.symbol.clone()?;
            let all = outline.iter().flat_map(Outline::symbols);
            let parts = all.filter(|symbol| scope::holds(&name, &symbol.name));
            let first = parts.min_by_key(|it| (it.name != name, it.kind == SymbolKind::Impl));
            let line = 1 + first.map_or(0, |symbol| symbol.name_at.line);
            let mine = ownership.you.as_ref() == Some(&claim.worker);
            Some(SymbolFacts { line, name, claim: claim.clone(), mine })
        };
        ownership.claims.iter().filter_map(locate).collect()
    }

    /// The facts of each symbol around `line`, counted from 0, innermost first.
    pub fn symbols_at(&self, path: &str, line: u32) -> Result<Vec<Facts>> {
        let outline = self.outline(path);
        let around =
            outline.iter().flat_map(Outline::symbols).filter(|it| it.lines.contains(&line));
        let file = Call::new(&self.project, &self.caller).scope_parser().scope(path.to_owned());
        let facts = |symbol: &Symbol| {
            self.facts_of_symbol(&Scope { symbol: Some(symbol.name.clone()), ..file.clone() })
        };
        around.rev().map(facts).filter_map(Result::transpose).collect()
    }

    /// Returns the facts of a symbol, if multi-agent mode is on.
    pub fn facts_of_symbol(&self, scope: &Scope) -> Result<Option<Facts>> {
        let Some(policy) = self.project.usable_policy()? else { return Ok(None) };
        let ownership = self.project.ledger.read(&policy, |state| {
            owner::of(state, &self.caller.viewer(&self.project, state)?, scope)
        })?;
        let (path, ownership) = (scope.to_string(), Some(ownership));
        Ok(Some(Facts { path, ownership, is_symbol: true, ..Facts::default() }))
    }

    fn outline(&self, path: &str) -> Option<Outline> {
        Outline::of(path, self.project.text(path)?.as_bytes())
    }
}
