//! Checks that the symbols which a claim names exist.

use std::collections::BTreeMap;

use acc_analyzers::{MAX_OUTLINE_BYTES, Outline};

use crate::common::error::{Error, Result};
use crate::common::scope::Scope;
use crate::common::{scope, text};
use crate::project::Project;

/// A warning for each symbol among `scopes` that its file does not have.
pub fn look_up(project: &Project, scopes: &[Scope]) -> Result<Vec<String>> {
    let symbols =
        Vec::from_iter(scopes.iter().filter_map(|it| Some((&it.path, it.symbol.as_ref()?))));
    let mut warnings = Vec::new();
    for of_file in symbols.chunk_by(|a, b| a.0 == b.0) {
        let path = of_file[0].0;
        let outline = project.text(path).and_then(|text| Outline::of(path, text.as_bytes()));
        let Some(outline) = outline else {
            if project.root().join(path).exists() {
                let limit = MAX_OUTLINE_BYTES >> 20;
                return Err(Error::usage(format!(
                    "No analyzer reads `{path}`: it is not a text file of at most {limit} MiB"
                ))
                .hint("Claim all of it."));
            }
            warnings.push(format!("`{path}` does not exist yet"));
            continue;
        };
        let names = Vec::from_iter(outline.symbols().iter().map(|symbol| symbol.name.as_str()));
        for (_, symbol) in of_file {
            if !names.iter().any(|name| scope::holds(symbol, name)) {
                let near = nearest(symbol, &names).map(|name| format!("; the nearest is `{name}`"));
                let near = near.unwrap_or_default();
                warnings.push(format!("`{path}` has no symbol `{symbol}` yet{near}"));
            }
        }
    }
    Ok(warnings)
}

/// A member that was named without its type comes first.
fn nearest<'a>(wanted: &str, names: &[&'a str]) -> Option<&'a str> {
    let ending = format!(".{wanted}");
    names.iter().copied().find(|name| name.ends_with(&ending)).or_else(|| {
        let folded: BTreeMap<String, &str> =
            names.iter().map(|it| (it.to_lowercase(), *it)).collect();
        text::nearest(wanted, folded.keys().map(String::as_str)).map(|near| folded[near])
    })
}
