//! ACC108: a claimed scope has changes elsewhere that the claim's checkout lacks.

use serde_json::json;

use super::forecast::lacking::Lack;
use crate::claims::rules::claims::Held;
use crate::common::diagnostics::{Code, Diagnostic, Location, Range};
use crate::common::error::Result;
use crate::common::text;
use crate::ledger::rules::records::State;

/// Past this many files in one claim, the rest add nothing.
const MAX_FILES: usize = 50;

pub fn describe(state: &State, held: &Held, lacks: &[Lack]) -> Result<Vec<Diagnostic>> {
    let (scope, holder) = (held.claim.scope.to_string(), &held.holder.name);
    let mut found = Vec::new();
    for lack in lacks.iter().take(MAX_FILES) {
        let (path, source) = (&lack.path, lack.source.as_ref());
        let message = format!(
            "`{path}` has changes {} that this checkout lacks, inside the claim of \
             `{holder}` on `{scope}`",
            source_of(state, lack)?
        );
        let range = |side: usize| {
            Some(Range::of_lines(lack.lines.as_ref().map_or(&(0..1), |lines| &lines[side])))
        };
        let root = source.filter(|source| !source.is_parked()).map(|source| source.root.clone());
        let branch = source.map_or(&state.policy.base, |source| &source.branch);
        let diagnostic = Diagnostic::new(Code::ACC108, Location::new(path, range(0)), message)
            .detail(
                json!({ "scope": scope, "holder": holder, "branch": branch, "checkout": root }),
            );
        found.push(match root {
            Some(_) => diagnostic.related(
                Location { checkout: root, ..Location::new(path, range(1)) },
                "The changes",
            ),
            None => diagnostic,
        });
    }
    Ok(found)
}

/// Says what is lacking in one sentence for each source, for the answer to a claim.
pub fn summarise(state: &State, lacks: &[Lack]) -> Result<Vec<String>> {
    let mut by_source = std::collections::BTreeMap::<String, Vec<&str>>::new();
    for lack in lacks {
        by_source.entry(source_of(state, lack)?).or_default().push(&lack.path);
    }
    let sentence = |(source, paths): (String, Vec<&str>)| {
        format!(
            "ACC108: your checkout lacks changes to {} that are {source}; bring them in \
             before you edit",
            text::list(paths)
        )
    };
    Ok(by_source.into_iter().map(sentence).collect())
}

fn source_of(state: &State, lack: &Lack) -> Result<String> {
    let Some(source) = &lack.source else {
        return Ok(state
            .policy
            .base
            .as_ref()
            .map_or("on the base branch".into(), |base| format!("on branch `{base}`")));
    };
    let branch =
        source.branch.as_ref().filter(|branch| !source.is_parked() && **branch != source.name);
    let branch = branch.map(|branch| format!(", on branch `{branch}`")).unwrap_or_default();
    let preposition = if source.is_parked() { "on" } else { "in" };
    Ok(format!("{preposition} {}{branch}", source.label_with_worker(state)?))
}
