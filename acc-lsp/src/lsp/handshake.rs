//! What the client and the server tell each other at the start.

use serde::Deserialize;
use serde_json::Value as Json;
use tower_lsp_server::ls_types::*;

use super::commands;
use super::workspaces::ClientIdentity;
use crate::common::error::{Error, Result};

#[derive(Default)]
pub(super) struct Handshake {
    pub(super) capabilities: ClientCapabilities,
    pub(super) identity: ClientIdentity,
    pub(super) folders: Vec<Uri>,
    pub(super) hides_hints: bool,
    pub(super) reports_typing: bool,
}

/// The client's `initializationOptions`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    worker: Option<String>,
    person: bool,
    /// An editor that shows lenses turns hints off, since they say the same.
    inlay_hints: Option<bool>,
    /// Whether the client sends `acc/typed`.
    reports_typing: bool,
}

impl Handshake {
    /// `worker` is the name that the server was started with, over which the client's wins.
    pub(super) fn read(params: InitializeParams, worker: Option<String>) -> Result<Self> {
        // Lua writes an empty table as a list.
        let options = params.initialization_options.filter(Json::is_object);
        let options = options.map(serde_json::from_value::<Options>).transpose();
        let invalid = |cause| Error::usage(format!("Invalid initializationOptions: {cause}"));
        let options = options.map_err(invalid)?.unwrap_or_default();
        let worker = options.worker.into_iter().chain(worker).find(|name| !name.trim().is_empty());
        #[expect(deprecated, reason = "clients without workspace folders send only this")]
        let folders = match params.workspace_folders.filter(|folders| !folders.is_empty()) {
            Some(folders) => folders.into_iter().map(|folder| folder.uri).collect(),
            None => params.root_uri.into_iter().collect(),
        };
        Ok(Self {
            capabilities: params.capabilities,
            identity: ClientIdentity { worker, is_person: options.person },
            folders,
            hides_hints: options.inlay_hints == Some(false),
            reports_typing: options.reports_typing,
        })
    }

    pub(super) fn answer(&self) -> InitializeResult {
        let version = Some(env!("CARGO_PKG_VERSION").into());
        InitializeResult {
            capabilities: capabilities(!self.hides_hints),
            server_info: Some(ServerInfo { name: "acc-lsp".into(), version }),
            ..InitializeResult::default()
        }
    }
}

/// Returns the capabilities: those that no other server of a file offers, or that editors merge.
fn capabilities(inlay_hints: bool) -> ServerCapabilities {
    let pattern = FileOperationPattern { glob: "**/*".into(), matches: None, options: None };
    let filters = vec![FileOperationFilter { scheme: Some("file".into()), pattern }];
    let every_file = FileOperationRegistrationOptions { filters };
    ServerCapabilities {
        position_encoding: Some(PositionEncodingKind::UTF16),
        text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            will_save_wait_until: Some(true),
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
            file_operations: Some(WorkspaceFileOperationsServerCapabilities {
                did_rename: Some(every_file.clone()),
                did_delete: Some(every_file),
                ..WorkspaceFileOperationsServerCapabilities::default()
            }),
        }),
        ..ServerCapabilities::default()
    }
}
