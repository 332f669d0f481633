//! Tells the client what has changed: diagnostics, lenses, notices, progress and `acc/changed`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::sync::{Notify, mpsc};
use tower_lsp_server::ls_types::notification::{Notification, Progress};
use tower_lsp_server::ls_types::request::WorkDoneProgressCreate;
use tower_lsp_server::ls_types::{self as lsp, MessageType};

use super::convert::{self, Columns};
use super::lenses;
use super::server::{Server, blocking};
use super::workspaces::Workspace;
use crate::ops::check;
use crate::ops::live::Update;
use crate::rules::diagnostics::{Diagnostic, Location};
use crate::rules::error::{Error, Result};
use crate::rules::text::plain;
use crate::rules::{config, scope};

/// How long a client has to answer before it is asked again.
const PATIENCE: Duration = Duration::from_secs(2);

enum Changed {}

impl Notification for Changed {
    type Params = Json;
    const METHOD: &'static str = "acc/changed";
}

/// A file, with the root of its checkout if that is not the workspace's.
type File = (Option<String>, String);

pub(super) struct Publisher {
    server: Server,
    workspace: Arc<Workspace>,
    published: BTreeMap<File, (lsp::Uri, Vec<lsp::Diagnostic>)>,
    lenses: Vec<Vec<lsp::CodeLens>>,
    refresh: Arc<Notify>,
    indexing: Option<tokio::sync::oneshot::Sender<()>>,
    /// The failure last shown, so that one that lasts is shown once.
    trouble: Option<String>,
}

impl Publisher {
    pub(super) fn new(server: Server, workspace: Arc<Workspace>) -> Self {
        let (published, lenses, refresh) = Default::default();
        Self { server, workspace, published, lenses, refresh, indexing: None, trouble: None }
    }

    pub(super) async fn run(mut self, mut updates: mpsc::UnboundedReceiver<Update>) {
        let refresher = tokio::spawn(keep_refreshing(self.server.clone(), self.refresh.clone()));
        let mut batch = Vec::new();
        while updates.recv_many(&mut batch, usize::MAX).await > 0
            && !self.workspace.is_closed.load(Ordering::SeqCst)
        {
            let (mut ledger, mut graph) = (false, false);
            for update in batch.drain(..) {
                match update {
                    Update::Ledger => ledger = true,
                    Update::Tick => {}
                    Update::Indexing => self.indexing = self.show_progress(),
                    Update::Indexed => (graph, self.indexing) = (true, None),
                    Update::Trouble(error) => self.complain(&error),
                }
            }
            if let Err(error) = self.publish(ledger, graph).await {
                self.complain(&error);
            }
        }
        refresher.abort();
        self.send_diagnostics(BTreeMap::new()).await;
    }

    async fn publish(&mut self, ledger: bool, graph: bool) -> Result<()> {
        let workspace = self.workspace.clone();
        let (news, lenses) = blocking(move || {
            let lenses: Result<Vec<_>> = workspace
                .open_paths()
                .iter()
                .map(|path| lenses::lenses(&workspace, path))
                .collect();
            Ok((workspace.live.news()?, lenses?))
        })
        .await?;
        if ledger || graph || news.board_changed || !news.notices.is_empty() {
            let root = self.workspace.project().root().to_string_lossy();
            let params = json!({ "root": root, "events": news.events, "notices": news.notices, "graph": graph });
            self.server.client.send_notification::<Changed>(params).await;
        }
        for notice in news.notices.iter().filter(|notice| notice.kind.is_urgent()) {
            let is_good = notice.kind == crate::rules::notices::NoticeKind::Granted;
            self.server.say(
                if is_good { MessageType::INFO } else { MessageType::WARNING },
                &notice.message,
            );
        }
        if lenses != self.lenses || !news.events.is_empty() {
            self.lenses = lenses;
            self.refresh.notify_one();
        }
        let workspace = self.workspace.clone();
        let diagnostics = blocking(move || {
            let files = by_file(&workspace)?.into_iter();
            Ok(files
                .map(|(file, found)| (to_lsp(&workspace, &found), file))
                .map(|(shown, file)| (file, shown))
                .collect())
        });
        self.send_diagnostics(diagnostics.await?).await;
        Ok(())
    }

    /// Sends the files whose diagnostics differ from what the client has.
    async fn send_diagnostics(&mut self, current: BTreeMap<File, Vec<lsp::Diagnostic>>) {
        let client = &self.server.client;
        let version = |(root, path): &File| {
            self.workspace.documents.get(path).filter(|_| root.is_none()).map(|open| open.version)
        };
        let mut before = std::mem::take(&mut self.published);
        for (file, diagnostics) in current {
            let location = Location { checkout: file.0.clone(), ..Location::new(&file.1, None) };
            let Some(uri) = self.workspace.uri(&location) else { continue };
            let now = (uri, diagnostics);
            let old = before.remove(&file);
            if let Some((respelled, _)) = old.as_ref().filter(|(old, _)| *old != now.0) {
                client.publish_diagnostics(respelled.clone(), Vec::new(), None).await;
            }
            if old.as_ref() != Some(&now) {
                client.publish_diagnostics(now.0.clone(), now.1.clone(), version(&file)).await;
            }
            self.published.insert(file, now);
        }
        for (file, (uri, _)) in before {
            client.publish_diagnostics(uri, Vec::new(), version(&file)).await;
        }
    }

    /// Shows that indexing is under way until the result is dropped.
    fn show_progress(&self) -> Option<tokio::sync::oneshot::Sender<()>> {
        let window = self.server.handshake().capabilities.window.as_ref();
        window.and_then(|window| window.work_done_progress).filter(|can| *can)?;
        let (done, finished) = tokio::sync::oneshot::channel::<()>();
        let client = self.server.client.clone();
        let token = lsp::ProgressToken::String(format!(
            "acc-lsp/index/{}",
            self.workspace.project().root().display()
        ));
        tokio::spawn(async move {
            client
                .send_request::<WorkDoneProgressCreate>(lsp::WorkDoneProgressCreateParams {
                    token: token.clone(),
                })
                .await
                .ok()?;
            let report = |progress| {
                let value = lsp::ProgressParamsValue::WorkDone(progress);
                client.send_notification::<Progress>(lsp::ProgressParams {
                    token: token.clone(),
                    value,
                })
            };
            report(lsp::WorkDoneProgress::Begin(lsp::WorkDoneProgressBegin {
                title: "Indexing imports".into(),
                ..Default::default()
            }))
            .await;
            let _ = finished.await;
            report(lsp::WorkDoneProgress::End(lsp::WorkDoneProgressEnd::default())).await;
            Some(())
        });
        Some(done)
    }

    fn complain(&mut self, error: &Error) {
        let message = error.to_string();
        if self.trouble.as_ref() != Some(&message) {
            self.server.say(MessageType::ERROR, &message);
            self.trouble = Some(message);
        }
    }
}

/// One refresh at a time, however many are called for; and never from a handler, which a client
/// that does not answer would block.
async fn keep_refreshing(server: Server, wanted: Arc<Notify>) {
    let workspace = server.handshake().capabilities.workspace.clone().unwrap_or_default();
    let lenses = workspace.code_lens.and_then(|can| can.refresh_support) == Some(true);
    let hints = workspace.inlay_hint.and_then(|can| can.refresh_support) == Some(true);
    loop {
        wanted.notified().await;
        let lenses =
            futures::future::OptionFuture::from(lenses.then(|| server.client.code_lens_refresh()));
        let hints =
            futures::future::OptionFuture::from(hints.then(|| server.client.inlay_hint_refresh()));
        let _ = tokio::time::timeout(PATIENCE, futures::future::join(lenses, hints)).await;
    }
}

/// A diagnostic on a directory is shown on each open file below it, or else on the config.
fn by_file(workspace: &Workspace) -> Result<BTreeMap<File, Vec<Diagnostic>>> {
    let project = workspace.project();
    let open = workspace.open_paths();
    let mut files = BTreeMap::<File, Vec<Diagnostic>>::new();
    for diagnostic in check::coordination(project, &workspace.live.caller)? {
        let Location { path, range, checkout } = &diagnostic.location;
        let mut places = vec![diagnostic.location.clone()];
        if range.is_none() && checkout.is_none() && !project.root().join(path).is_file() {
            places = open
                .iter()
                .filter(|file| scope::contains(path, file))
                .map(|file| Location::new(file, None))
                .collect();
            if places.is_empty() {
                places.push(
                    diagnostic
                        .related
                        .first()
                        .map_or(Location::new(config::PATH, None), |related| {
                            related.location.clone()
                        }),
                );
            }
        }
        for location in places {
            let file = (location.checkout.clone(), location.path.clone());
            files.entry(file).or_default().push(Diagnostic { location, ..diagnostic.clone() });
        }
    }
    Ok(files)
}

/// One file's diagnostics, each with the form that the client has it in.
pub(super) fn on_file(
    workspace: &Workspace,
    path: &str,
) -> Result<Vec<(Diagnostic, lsp::Diagnostic)>> {
    let found = by_file(workspace)?.remove(&(None, path.to_owned())).unwrap_or_default();
    let shown = to_lsp(workspace, &found);
    Ok(found.into_iter().zip(shown).collect())
}

/// `diagnostics` are all on one file.
fn to_lsp(workspace: &Workspace, diagnostics: &[Diagnostic]) -> Vec<lsp::Diagnostic> {
    let project = workspace.project();
    let text =
        diagnostics.first().and_then(|first| project.text_at(&first.location)).unwrap_or_default();
    let columns = Columns::new(&text);
    let related = |related: &crate::rules::diagnostics::Related| {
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
