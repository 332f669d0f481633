//! The Model Context Protocol server: operations as a coding agent's tools.

mod answer;
mod server;
mod tasks;
pub(crate) mod tools;

use std::path::Path;
use std::sync::Arc;

use rmcp::service::{RxJsonRpcMessage, ServerInitializeError, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::watch;

use self::server::McpServer;
use crate::common::error::{Error, Result};
use crate::live::McpSession;
use crate::platform;

/// Room for the most scopes that one request may name.
const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// Serves on standard input and output until the client goes away. Returns the exit code.
pub fn serve(root: Option<&Path>, worker: Option<String>) -> u8 {
    platform::prefer_small_pages();
    match run(root, worker) {
        Ok(()) => 0,
        Err(error) => {
            tracing::error!("{error}");
            error.exit_code()
        }
    }
}

fn run(root: Option<&Path>, worker: Option<String>) -> Result<()> {
    let mcp_session = Arc::new(McpSession::new(root, worker)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::io("start", error))?;
    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = converse(mcp_session.clone()) => outcome,
            Ok(()) = platform::asked_to_end() => Ok(()),
        }
    });
    // Dropping the runtime would wait for a read of standard input.
    runtime.shutdown_background();
    mcp_session.close().and(outcome)
}

async fn converse(mcp_session: Arc<McpSession>) -> Result<()> {
    let (input, output) = rmcp::transport::stdio_pipes();
    let inner = AsyncRwTransport::new(input, output).with_max_line_length(MAX_MESSAGE_BYTES);
    let (has_ended, is_alone) = watch::channel(false);
    match McpServer::new(mcp_session, is_alone).serve(Watched { inner, has_ended }).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|error| Error::io("serve", error)),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Error::io("start an MCP session", error)),
    }
}

/// Reports the end of the input at once. The library would let a waiting claim go on for seconds,
/// and be granted to an agent that has gone.
struct Watched<T> {
    inner: T,
    has_ended: watch::Sender<bool>,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Watched<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = std::result::Result<(), T::Error>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let message = self.inner.receive().await;
        if message.is_none() {
            self.has_ended.send_replace(true);
        }
        message
    }

    async fn close(&mut self) -> std::result::Result<(), T::Error> {
        self.inner.close().await
    }
}
