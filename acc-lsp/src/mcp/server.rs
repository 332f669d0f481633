//! The protocol's requests: who calls which tool, and in which folders.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, InputRequest, InputRequiredResult,
    ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value as Json, json};
use tokio::sync::watch;

use super::answer;
use super::tools::TOOLS;
use crate::claims::caller::{Caller, CallerKind};
use crate::common::error::{Error, FailureKind};
use crate::common::text;
use crate::live::McpSession;
use crate::platform;

const INSTRUCTIONS: &str = "Other agents and people work in this repository. Claim the files or \
    directories that you will change, with a note, and release them when done. Never change what \
    another worker holds. Act on `notices` in any reply. Paths start at the repository's root.";

/// How long a client may take to list its roots.
const ROOTS_TIMEOUT: Duration = Duration::from_secs(5);
const ROOTS_KEY: &str = "roots";

pub(super) struct McpServer {
    mcp_session: Arc<McpSession>,
    /// Whether the client has closed its side.
    is_alone: watch::Receiver<bool>,
    knows_roots: AtomicBool,
}

impl McpServer {
    pub(super) fn new(mcp_session: Arc<McpSession>, is_alone: watch::Receiver<bool>) -> Self {
        Self { mcp_session, is_alone, knows_roots: false.into() }
    }

    /// Passes the client's roots to the desk. A client that takes no requests from servers is
    /// asked by the answer that this returns, and then sends its call again.
    #[expect(deprecated, reason = "roots are how editors say which folders are open")]
    async fn learn_roots(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Option<InputRequiredResult> {
        if self.knows_roots.load(Ordering::Relaxed) {
            return None;
        }
        context.client_capabilities()?.roots?;
        let takes_requests = context
            .protocol_version()
            .is_none_or(|version| version.as_str() < ProtocolVersion::V_2026_07_28.as_str());
        let listed = match &request.input_responses {
            Some(responses) => responses.get(ROOTS_KEY).cloned(),
            None if takes_requests => {
                let asked = tokio::time::timeout(ROOTS_TIMEOUT, context.peer.list_roots()).await;
                asked.ok().and_then(Result::ok).map(|listed| json!(listed))
            }
            None => {
                let ask = (ROOTS_KEY.to_owned(), InputRequest::ListRoots(Default::default()));
                return Some(InputRequiredResult::from_input_requests([ask].into()));
            }
        };
        let roots = listed.iter().filter_map(|listed| listed["roots"].as_array()).flatten();
        let folders: Vec<PathBuf> =
            roots.filter_map(|root| folder(root["uri"].as_str()?)).collect();
        self.mcp_session.set_folders(&folders);
        self.knows_roots.store(true, Ordering::Relaxed);
        None
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("acc-lsp", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(|tool| tool.listing()).collect()))
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            let message = format!("There is no tool `{}`", text::shorten(&request.name, 80));
            return Err(ErrorData::invalid_params(message, None));
        };
        let params = tool.complete(request.arguments.take().unwrap_or_default());
        if self.mcp_session.needs_folders(&params)
            && let Some(question) = self.learn_roots(&request, &context).await
        {
            return Ok(question.into());
        }
        let (mcp_session, caller) = (self.mcp_session.clone(), caller(&context));
        let cancelled = caller.cancelled.clone();
        let mut work = tokio::task::spawn_blocking(move || {
            let room = answer::room(&params);
            answer::render(tool, (tool.run)(&mcp_session, params, caller), room)
        });
        let mut is_alone = self.is_alone.clone();
        let unwanted = async {
            tokio::select! {
                () = context.ct.cancelled() => {}
                _ = is_alone.wait_for(|is_alone| *is_alone) => {}
            }
        };
        let done = tokio::select! {
            done = &mut work => done,
            () = unwanted => {
                cancelled.store(true, Ordering::Relaxed);
                work.await
            }
        };
        let bug =
            |_| answer::render(tool, Err(Error::new(FailureKind::Bug, "acc-lsp has hit a bug")), 0);
        Ok(done.unwrap_or_else(bug).into())
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.knows_roots.store(false, Ordering::Relaxed);
    }
}

fn caller(context: &RequestContext<RoleServer>) -> Caller {
    let field = |key: &str| context.meta.get(key);
    let ids = [
        field("claudecode/toolUseId"),
        // Codex has had both of these.
        field("threadId"),
        field("x-codex-turn-metadata").map(|turn| &turn["thread_id"]),
    ];
    let ids = ids.into_iter().flatten().filter_map(Json::as_str).map(str::to_owned).collect();
    let client = stem(&context.client_info().map(|client| client.name).unwrap_or_default());
    Caller::new(CallerKind::Tool { client, ids, last: None })
}

/// The start of a worker's name: `claude` for `claude-code`.
fn stem(client: &str) -> String {
    let client = client.to_lowercase().replace("visual studio code", "vscode");
    let mut words = client.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.find(|word| !["", "mcp"].contains(word)).unwrap_or("agent").chars().take(16).collect()
}

/// Clients differ in what they escape, so no strict parser will do.
fn folder(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file://")?;
    let (host, path) = rest.split_at(rest.find('/')?);
    platform::path_of_uri(Some(host), path)
}
