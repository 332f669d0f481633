//! Which diagnostics each file shows, and sending the files whose diagnostics have changed.

use std::collections::{BTreeMap, BTreeSet};

use tower_lsp_server::ls_types as lsp;

use super::convert;
use super::convert::Columns;
use super::workspaces::Workspace;
use crate::common::diagnostics::{Diagnostic, Location, Related};
use crate::common::error::Result;
use crate::common::scope;
use crate::common::text::plain;
use crate::config;
use crate::graph::indexer;
use crate::operations::check;

/// A file, with the root of its checkout if that is not the workspace's.
type CheckoutFile = (Option<String>, String);
type ByFile = BTreeMap<CheckoutFile, Vec<Diagnostic>>;

/// What the client has been sent. The graph's diagnostics can be many thousands, so only the files
/// that it reports as changed are compared.
#[derive(Default)]
pub(super) struct Published {
    coordination: ByFile,
    /// The graph's diagnostics that belong to no one file's analysis.
    shared: ByFile,
    own: ByFile,
    /// The URI that each file's diagnostics were sent under.
    uris: BTreeMap<CheckoutFile, lsp::Uri>,
    /// The revision of each open file when its diagnostics were last compared.
    open: BTreeMap<String, Option<u64>>,
}

impl Published {
    pub(super) fn graph(&mut self, workspace: &Workspace) -> Vec<lsp::PublishDiagnosticsParams> {
        let project = workspace.project();
        let Some(analysis) =
            indexer::analysis_if_ready(project).filter(|_| project.is_configured())
        else {
            return Vec::new();
        };
        let mut changed =
            replace(&mut self.shared, by_file(workspace, analysis.findings.shared().to_vec()));
        for path in indexer::take_unpublished(project) {
            let file = (None, path.to_string());
            self.own.insert(file.clone(), analysis.findings.on(&path).to_vec());
            changed.insert(file);
        }
        drop(analysis);
        self.own.retain(|_, found| !found.is_empty());
        self.messages(workspace, changed)
    }

    pub(super) fn coordination(
        &mut self,
        workspace: &Workspace,
    ) -> Result<Vec<lsp::PublishDiagnosticsParams>> {
        let found = check::coordination(workspace.project(), &workspace.live.caller)?;
        let mut changed = replace(&mut self.coordination, by_file(workspace, found));
        // Editors drop a closed file's diagnostics, or spell its URI their own way once it is open.
        // And a range that runs to the end of its line grows with typing.
        let with_revision =
            |path: String| (path.clone(), workspace.project().buffer_revision(&path));
        let before = std::mem::replace(
            &mut self.open,
            workspace.open_paths().into_iter().map(with_revision).collect(),
        );
        let is_stale = |file: &CheckoutFile| match before.get(&file.1) {
            None => self.uris.contains_key(file),
            known => self.coordination.contains_key(file) && known != self.open.get(&file.1),
        };
        changed.extend(self.open.keys().map(|path| (None, path.clone())).filter(is_stale));
        Ok(self.messages(workspace, changed))
    }

    pub(super) fn clear(self) -> Vec<lsp::PublishDiagnosticsParams> {
        self.uris
            .into_values()
            .map(|uri| lsp::PublishDiagnosticsParams::new(uri, Vec::new(), None))
            .collect()
    }

    fn messages(
        &mut self,
        workspace: &Workspace,
        changed: BTreeSet<CheckoutFile>,
    ) -> Vec<lsp::PublishDiagnosticsParams> {
        // What the user is looking at goes first.
        let (open, others): (Vec<CheckoutFile>, Vec<CheckoutFile>) =
            changed.into_iter().partition(|(checkout, path)| {
                checkout.is_none() && workspace.documents.contains_key(path)
            });
        let mut messages = Vec::new();
        for file in open.into_iter().chain(others) {
            let Some(uri) = workspace
                .uri(&Location { checkout: file.0.clone(), ..Location::new(&file.1, None) })
            else {
                continue;
            };
            let parts = [&self.coordination, &self.shared, &self.own]
                .into_iter()
                .filter_map(|part| part.get(&file));
            let found: Vec<Diagnostic> = parts.flatten().cloned().collect();

            let old = if found.is_empty() {
                self.uris.remove(&file)
            } else {
                self.uris.insert(file, uri.clone())
            };
            messages.extend(
                old.filter(|old| *old != uri)
                    .map(|old| lsp::PublishDiagnosticsParams::new(old, Vec::new(), None)),
            );
            // No version: Helix drops a message that a keystroke has overtaken, and diagnostics
            // that stay the same are not sent again.
            messages.push(lsp::PublishDiagnosticsParams::new(uri, to_lsp(workspace, &found), None));
        }
        messages
    }
}

/// Returns the files for which `new` differs.
fn replace(known: &mut ByFile, new: ByFile) -> BTreeSet<CheckoutFile> {
    let old = std::mem::replace(known, new);
    old.keys()
        .chain(known.keys())
        .filter(|file| old.get(file) != known.get(file))
        .cloned()
        .collect()
}

/// A diagnostic on a directory is shown on each open file below it, or else on the config.
fn by_file(workspace: &Workspace, diagnostics: Vec<Diagnostic>) -> ByFile {
    let mut files = ByFile::new();
    for diagnostic in diagnostics {
        let Location { path, range, checkout } = &diagnostic.location;
        let mut locations = vec![diagnostic.location.clone()];
        let is_file = || {
            workspace
                .project()
                .root()
                .join(path)
                .symlink_metadata()
                .is_ok_and(|found| !found.is_dir())
        };
        if range.is_none() && checkout.is_none() && !is_file() {
            let below =
                workspace.open_paths().into_iter().filter(|file| scope::contains(path, file));
            locations = below.map(|file| Location::new(file, None)).collect();
            if locations.is_empty() {
                locations.push(
                    diagnostic
                        .related
                        .first()
                        .map_or(Location::new(config::PATH, None), |related| {
                            related.location.clone()
                        }),
                );
            }
        }
        for location in locations {
            let file = (location.checkout.clone(), location.path.clone());
            files.entry(file).or_default().push(Diagnostic { location, ..diagnostic.clone() });
        }
    }
    files
}

/// One file's diagnostics, each with the form that the client has it in.
pub(super) fn on_file(
    workspace: &Workspace,
    path: &str,
) -> Result<Vec<(Diagnostic, lsp::Diagnostic)>> {
    let project = workspace.project();
    let mut all = check::coordination(project, &workspace.live.caller)?;
    if let Some(analysis) = indexer::analysis_if_ready(project).filter(|_| project.is_configured())
    {
        all.extend(analysis.findings.on(path).iter().chain(analysis.findings.shared()).cloned());
    }
    let found = by_file(workspace, all).remove(&(None, path.to_owned())).unwrap_or_default();
    let shown = to_lsp(workspace, &found);
    Ok(found.into_iter().zip(shown).collect())
}

/// `diagnostics` are all on one file.
fn to_lsp(workspace: &Workspace, diagnostics: &[Diagnostic]) -> Vec<lsp::Diagnostic> {
    let project = workspace.project();
    let text =
        diagnostics.first().and_then(|first| project.text_at(&first.location)).unwrap_or_default();
    let columns = Columns::new(&text);
    let related = |related: &Related| {
        // Whole lines, so that no other file has to be read.
        let line = related.location.range.map_or(0, |range| range.start.line - 1);
        let range = lsp::Range::new(lsp::Position::new(line, 0), lsp::Position::new(line, 0));
        let location = lsp::Location::new(workspace.uri(&related.location)?, range);
        Some(lsp::DiagnosticRelatedInformation { location, message: plain(&related.message) })
    };
    let convert = |diagnostic: &Diagnostic| lsp::Diagnostic {
        range: columns.range(diagnostic.location.range),
        severity: Some(convert::severity(diagnostic.severity)),
        code: Some(lsp::NumberOrString::String(diagnostic.code.to_string())),
        code_description: convert::documentation(diagnostic.code),
        source: Some("acc".to_owned()),
        message: plain(&diagnostic.message),
        related_information: Some(diagnostic.related.iter().filter_map(related).collect())
            .filter(|all: &Vec<_>| !all.is_empty()),
        tags: None,
        data: Some(diagnostic.detail.clone()).filter(|detail| !detail.is_null()),
    };
    diagnostics.iter().map(convert).collect()
}
