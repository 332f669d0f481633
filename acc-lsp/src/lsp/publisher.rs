//! Tells the client what has changed: diagnostics, lenses, notices, progress and `acc/changed`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value as Json, json};
use tokio::sync::{Notify, mpsc};
use tower_lsp_server::ls_types as lsp;
use tower_lsp_server::ls_types::MessageType;
use tower_lsp_server::ls_types::notification::{Notification, Progress, PublishDiagnostics};
use tower_lsp_server::ls_types::request::WorkDoneProgressCreate;

use super::diagnostics::Published;
use super::lenses;
use super::server::{LspServer, blocking};
use super::workspaces::Workspace;
use crate::claims::rules::notices::NoticeKind;
use crate::common::error::{Error, Result};
use crate::live::Update;

/// How long a client has to answer before it is asked again.
const PATIENCE: Duration = Duration::from_secs(2);

enum Changed {}

impl Notification for Changed {
    type Params = Json;
    const METHOD: &'static str = "acc/changed";
}

pub(super) struct Publisher {
    server: LspServer,
    workspace: Arc<Workspace>,
    published: Arc<Mutex<Published>>,
    lenses: Vec<Vec<lsp::CodeLens>>,
    refresh: Arc<Notify>,
    indexing: Option<tokio::sync::oneshot::Sender<()>>,
    /// The failure last shown, so that one that lasts is shown once.
    trouble: Option<String>,
}

impl Publisher {
    pub(super) fn new(server: LspServer, workspace: Arc<Workspace>) -> Self {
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
        let _ = self.send_diagnostics(|published, _| Ok(std::mem::take(published).clear())).await;
    }

    async fn publish(&mut self, ledger: bool, graph: bool) -> Result<()> {
        if graph {
            self.send_diagnostics(|published, workspace| Ok(published.graph(workspace))).await?;
        }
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
            let params = json!({
                "root": root,
                "events": news.events,
                "notices": news.notices,
                "graph": graph,
            });
            self.server.client.send_notification::<Changed>(params).await;
        }
        for notice in news.notices.iter().filter(|notice| notice.kind.is_urgent()) {
            let is_good = notice.kind == NoticeKind::Granted;
            self.server.say(
                if is_good { MessageType::INFO } else { MessageType::WARNING },
                &notice.message,
            );
        }
        if lenses != self.lenses || !news.events.is_empty() {
            self.lenses = lenses;
            self.refresh.notify_one();
        }
        self.send_diagnostics(Published::coordination).await
    }

    async fn send_diagnostics(
        &self,
        changed: fn(&mut Published, &Workspace) -> Result<Vec<lsp::PublishDiagnosticsParams>>,
    ) -> Result<()> {
        let (workspace, published) = (self.workspace.clone(), self.published.clone());
        for message in blocking(move || changed(&mut published.lock(), &workspace)).await? {
            self.server.client.send_notification::<PublishDiagnostics>(message).await;
        }
        Ok(())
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
async fn keep_refreshing(server: LspServer, wanted: Arc<Notify>) {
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
