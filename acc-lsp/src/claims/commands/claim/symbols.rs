//! What a claim on a symbol needs from source text: whether the symbol is there, and whether the
//! base branch has changed it.

use std::collections::BTreeMap;

use acc_analyzers::{MAX_OUTLINE_BYTES, Outline};
use parking_lot::Mutex;

use crate::changes::rules::changes::{ParsedFile, Span};
use crate::changes::scan::MAX_BYTES;
use crate::common::error::{Error, Result};
use crate::common::scope::Scope;
use crate::common::{layout, scope, text};
use crate::git::{Blob, Git};
use crate::project::Project;

/// With more answers than this the memory starts afresh.
const MAX_KNOWN: usize = 1024;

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

/// Whether commits have changed a symbol. That never changes, so git is asked once.
#[derive(Default)]
pub struct Landed(Mutex<BTreeMap<(Span, Scope), bool>>);

impl Landed {
    /// True also if git cannot say.
    pub fn touches(&self, project: &Project, span: &Span, scope: &Scope) -> bool {
        let Some(symbol) = &scope.symbol else { return true };
        let key = (span.clone(), scope.clone());
        if let Some(known) = self.0.lock().get(&key) {
            return *known;
        }
        let names = span.clone().map(|commit| format!("{commit}:./{}", scope.path));
        let mut versions = Vec::new();
        let read = Git::at(project.root()).blobs(&names, MAX_BYTES, |_, blob| match blob {
            Blob::Bytes(bytes) => versions.push(ParsedFile::of(&scope.path, &bytes)),
            Blob::Missing => versions.push(ParsedFile::of(&scope.path, &[])),
            Blob::Huge(_) => {}
        });
        let (Ok(()), [old, new]) = (read, &versions[..]) else { return true };
        let is_touched = !layout::touched(old.as_version(), new.as_version(), symbol).is_empty();
        let mut known = self.0.lock();
        if known.len() >= MAX_KNOWN {
            known.clear();
        }
        known.insert(key, is_touched);
        is_touched
    }
}
