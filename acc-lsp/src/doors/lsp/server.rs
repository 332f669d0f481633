//! The protocol's methods. Each converts, asks the core, and converts back.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::Value as Json;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use super::publisher::Publisher;
use super::workspaces::{Identity, Opened, Workspace, Workspaces};
use super::{actions, authoring, commands, convert, lenses};
use crate::rules::config;
use crate::rules::error::{Error, Kind};

#[derive(Clone)]
pub(super) struct Server(Arc<Shared>);

pub(super) struct Shared {
    pub(super) client: Client,
    pub(super) workspaces: Workspaces,
    /// From `--worker` or `ACC_WORKER`.
    worker: Option<String>,
    handshake: OnceLock<Handshake>,
    was_shut_down: AtomicBool,
}

#[derive(Default)]
pub(super) struct Handshake {
    pub(super) capabilities: ClientCapabilities,
    options: Options,
    identity: Identity,
    folders: Vec<Uri>,
}

/// `initializationOptions`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    worker: Option<String>,
    person: bool,
    /// An editor that shows lenses turns hints off, since they say the same.
    inlay_hints: Option<bool>,
}

impl std::ops::Deref for Server {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Server {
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
        answer: impl FnOnce(&Workspace, &str) -> crate::rules::error::Result<Option<T>> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some((workspace, path)) = self.workspaces.locate(uri) else { return Ok(None) };
        match blocking(move || answer(&workspace, &path)).await {
            // The publisher reports a ledger that cannot be read, once, and not at every keystroke.
            Err(error) if error.kind == Kind::Ledger => Ok(None),
            answer => answer.map_err(convert::error),
        }
    }
}

/// Runs `work` on a thread that may block. A panic there fails one request, not the server.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> crate::rules::error::Result<T> + Send + 'static,
) -> crate::rules::error::Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|panic| {
        Err(Error::new(Kind::Bug, format!("acc-lsp has hit a bug: {panic}")))
    })
}

fn close(workspace: &Workspace) {
    workspace.is_closed.store(true, Ordering::SeqCst);
    workspace.live.stop();
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        params.client_info.iter().for_each(|client| convert::note_client(&client.name));
        // Lua writes an empty table as a list.
        let options = params
            .initialization_options
            .filter(Json::is_object)
            .map(serde_json::from_value::<Options>);
        let invalid =
            |cause| convert::error(Error::usage(format!("Invalid initializationOptions: {cause}")));
        let options = options.transpose().map_err(invalid)?.unwrap_or_default();
        let given = [options.worker.clone(), self.worker.clone()]
            .into_iter()
            .flatten()
            .find(|name| !name.trim().is_empty());
        let identity = Identity { worker: given, is_person: options.person };
        #[expect(deprecated, reason = "clients without workspace folders send only this")]
        let folders = match params.workspace_folders.filter(|folders| !folders.is_empty()) {
            Some(folders) => folders.into_iter().map(|folder| folder.uri).collect(),
            None => params.root_uri.into_iter().collect(),
        };
        let capabilities = capabilities(options.inlay_hints.unwrap_or(true));
        let _ = self.handshake.set(Handshake {
            capabilities: params.capabilities,
            options,
            identity,
            folders,
        });
        let server_info = Some(ServerInfo {
            name: "acc-lsp".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        });
        Ok(InitializeResult { capabilities, server_info, ..InitializeResult::default() })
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
        for workspace in params
            .event
            .removed
            .iter()
            .filter_map(|folder| self.workspaces.remove_folder(&folder.uri))
        {
            tokio::task::spawn_blocking(move || close(&workspace));
        }
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, text, .. } = params.text_document;
        self.publish(self.workspaces.add_around(&uri, &self.handshake().identity));
        if let Some((workspace, path)) = self.workspaces.locate(&uri) {
            workspace.documents.insert(path.clone(), uri.clone());
            workspace.live.open(&path, text.into());
            self.workspaces.remember(&uri, Some((workspace, path)));
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let Some((workspace, path)) = self.workspaces.locate(&params.text_document.uri) else {
            return;
        };
        let Some(mut text) = workspace.project().buffer(&path).map(|text| text.to_string()) else {
            return;
        };
        for change in params.content_changes {
            match change.range {
                Some(range) => {
                    let (start, end) =
                        (convert::offset(&text, range.start), convert::offset(&text, range.end));
                    text.replace_range(start.min(end)..start.max(end), &change.text);
                }
                None => text = change.text,
            }
        }
        workspace.live.change(&path, text.into());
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

    async fn did_change_configuration(&self, _: DidChangeConfigurationParams) {}

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {}

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.about(&params.text_document.uri, |workspace, path| {
            lenses::lenses(workspace, path).map(Some)
        })
        .await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        if self.handshake().options.inlay_hints == Some(false) {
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

/// Only what no other server of the same file offers, or what editors merge across servers.
fn capabilities(inlay_hints: bool) -> ServerCapabilities {
    ServerCapabilities {
        position_encoding: Some(PositionEncodingKind::UTF16),
        text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..TextDocumentSyncOptions::default()
        })),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        inlay_hint_provider: inlay_hints.then_some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions::default()),
        document_link_provider: Some(DocumentLinkOptions {
            resolve_provider: None,
            work_done_progress_options: WorkDoneProgressOptions::default(),
        }),
        code_action_provider: Some(CodeActionProviderCapability::Simple(true)),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: commands::names(),
            ..ExecuteCommandOptions::default()
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            ..WorkspaceServerCapabilities::default()
        }),
        ..ServerCapabilities::default()
    }
}
