//! The protocol's methods. Each converts, asks the core, and converts back.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use serde_json::Value as Json;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use super::handshake::Handshake;
use super::publisher::Publisher;
use super::workspaces::{Opened, Workspace, Workspaces};
use super::{actions, authoring, commands, convert, lenses};
use crate::common::error;
use crate::common::error::{Error, FailureKind};
use crate::config;

#[derive(Clone)]
pub(super) struct LspServer(Arc<Shared>);

pub(super) struct Shared {
    pub(super) client: Client,
    pub(super) workspaces: Workspaces,
    /// The name from `--worker` or `ACC_WORKER`.
    worker: Option<String>,
    handshake: OnceLock<Handshake>,
    was_shut_down: AtomicBool,
}

impl std::ops::Deref for LspServer {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl LspServer {
    pub(super) fn new(client: Client, worker: Option<String>) -> Self {
        let (workspaces, handshake) = Default::default();
        Self(Arc::new(Shared {
            client,
            workspaces,
            worker,
            handshake,
            was_shut_down: false.into(),
        }))
    }

    pub(super) fn handshake(&self) -> &Handshake {
        self.handshake.get_or_init(Handshake::default)
    }

    /// Gives back all that this process holds. Returns whether the client had asked for that.
    pub(super) fn stop(&self) -> bool {
        self.workspaces.all().iter().for_each(|workspace| close(workspace));
        self.was_shut_down.load(Ordering::SeqCst)
    }

    /// Shows a message without waiting for the client.
    pub(super) fn say(&self, kind: MessageType, message: &str) {
        let (client, message) = (self.client.clone(), convert::label(message));
        tokio::spawn(async move { client.show_message(kind, message).await });
    }

    pub(super) fn can_show_documents(&self) -> bool {
        let window = self.handshake().capabilities.window.as_ref();
        window.and_then(|window| window.show_document.as_ref()).is_some_and(|can| can.support)
    }

    /// Has the client open a file, without waiting for it.
    pub(super) fn show_document(&self, uri: Uri) {
        let params =
            ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
        let client = self.client.clone();
        tokio::spawn(async move { client.show_document(params).await });
    }

    /// `acc/typed`: this version of a document was not loaded from the disk.
    pub(super) async fn typed(&self, document: VersionedTextDocumentIdentifier) {
        if let Some((workspace, path)) = self.workspaces.locate(&document.uri) {
            workspace.live.typed(&path, document.version);
        }
    }

    /// Records a rename or a deletion. A file that leaves its project counts as deleted there.
    fn moved(&self, from: &str, to: Option<&str>) {
        let locate = |uri: &str| self.workspaces.locate(&uri.parse().ok()?);
        let Some((workspace, from)) = locate(from) else { return };
        let to = to.and_then(locate).filter(|(other, _)| Arc::ptr_eq(other, &workspace));
        workspace.live.moved(&from, to.as_ref().map(|(_, path)| path.as_str()));
    }

    fn add_folder(&self, uri: &Uri) {
        match self.workspaces.add_folder(uri, &self.handshake().identity) {
            Ok(opened) => self.publish(opened),
            Err(error) => self.say(MessageType::ERROR, &error.to_string()),
        }
    }

    fn publish(&self, opened: Option<Opened>) {
        if let Some((workspace, updates)) = opened {
            tokio::spawn(Publisher::new(self.clone(), workspace).run(updates));
        }
    }

    /// Answers a question about one document away from the thread that reads messages.
    async fn about<T: Send + 'static>(
        &self,
        uri: &Uri,
        answer: impl FnOnce(&Workspace, &str) -> error::Result<Option<T>> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some((workspace, path)) = self.workspaces.locate(uri) else { return Ok(None) };
        match blocking(move || answer(&workspace, &path)).await {
            // The publisher reports a ledger that cannot be read, once, and not at every keystroke.
            Err(error) if error.kind == FailureKind::Ledger => Ok(None),
            answer => answer.map_err(convert::error),
        }
    }
}

/// Runs `work` on a thread that may block. A panic there fails one request, not the server.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> error::Result<T> + Send + 'static,
) -> error::Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|panic| {
        Err(Error::new(FailureKind::Bug, format!("acc-lsp has hit a bug: {panic}")))
    })
}

fn close(workspace: &Workspace) {
    workspace.is_closed.store(true, Ordering::SeqCst);
    workspace.live.stop();
}

impl LanguageServer for LspServer {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        params.client_info.iter().for_each(|client| convert::note_client(&client.name));
        let handshake = Handshake::read(params, self.worker.clone()).map_err(convert::error)?;
        let answer = handshake.answer();
        let _ = self.handshake.set(handshake);
        Ok(answer)
    }

    async fn initialized(&self, _: InitializedParams) {
        self.handshake().folders.iter().for_each(|folder| self.add_folder(folder));
    }

    async fn shutdown(&self) -> Result<()> {
        self.was_shut_down.store(true, Ordering::SeqCst);
        let server = self.clone();
        blocking(move || Ok(server.stop())).await.map(drop).map_err(convert::error)
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        params.event.added.iter().for_each(|folder| self.add_folder(&folder.uri));
        let removed = params.event.removed.iter();
        for workspace in removed.filter_map(|folder| self.workspaces.remove_folder(&folder.uri)) {
            tokio::task::spawn_blocking(move || close(&workspace));
        }
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, text, version, .. } = params.text_document;
        self.publish(self.workspaces.add_around(&uri, &self.handshake().identity));
        if let Some((workspace, path)) = self.workspaces.locate(&uri) {
            workspace.documents.insert(path.clone(), uri.clone());
            workspace.live.open(&path, text.into(), version, self.handshake().reports_typing);
            self.workspaces.remember(&uri, Some((workspace, path)));
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let Some((workspace, path)) = self.workspaces.locate(&params.text_document.uri) else {
            return;
        };
        workspace.live.change(&path, params.text_document.version, |text| {
            params.content_changes.into_iter().for_each(|change| convert::apply(text, change));
        });
    }

    /// Unlike `willSave`, this holds the save back until the file has been read.
    async fn will_save_wait_until(
        &self,
        params: WillSaveTextDocumentParams,
    ) -> Result<Option<Vec<TextEdit>>> {
        if let Some((workspace, path)) = self.workspaces.locate(&params.text_document.uri) {
            workspace.live.will_save(&path);
        }
        Ok(None)
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        if let Some((workspace, path)) = self.workspaces.locate(&params.text_document.uri) {
            workspace.live.save(&path);
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        if let Some((workspace, path)) = self.workspaces.locate(&params.text_document.uri) {
            workspace.documents.remove(&path);
            workspace.live.close(&path);
        }
        self.workspaces.remember(&params.text_document.uri, None);
    }

    async fn did_rename_files(&self, params: RenameFilesParams) {
        params.files.iter().for_each(|file| self.moved(&file.old_uri, Some(&file.new_uri)));
    }

    async fn did_delete_files(&self, params: DeleteFilesParams) {
        params.files.iter().for_each(|file| self.moved(&file.uri, None));
    }

    async fn did_change_configuration(&self, _: DidChangeConfigurationParams) {}

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {}

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.about(&params.text_document.uri, |workspace, path| {
            lenses::lenses(workspace, path).map(Some)
        })
        .await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        if self.handshake().hides_hints {
            return Ok(None);
        }
        self.about(&params.text_document.uri, move |workspace, path| {
            lenses::hints(workspace, path, params.range).map(Some)
        })
        .await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } =
            params.text_document_position_params;
        self.about(&text_document.uri, move |workspace, path| {
            match (path == config::PATH).then(|| authoring::hover(workspace, position)).flatten() {
                Some(setting) => Ok(Some(setting)),
                None => lenses::hover(workspace, path, position),
            }
        })
        .await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position;
        self.about(&text_document.uri, move |workspace, path| {
            Ok(authoring::completions(workspace, path, position).map(CompletionResponse::Array))
        })
        .await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.about(&params.text_document.uri, |workspace, path| {
            Ok(authoring::links(workspace, path))
        })
        .await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let uri = params.text_document.uri.clone();
        self.about(&uri, move |workspace, path| actions::at(workspace, path, &params).map(Some))
            .await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Json>> {
        commands::execute(self, params).await.map(Some).map_err(convert::error)
    }
}
