//! The language server.

mod actions;
mod asking;
mod authoring;
mod commands;
mod convert;
mod diagnostics;
mod elsewhere;
mod handshake;
mod lenses;
mod publisher;
mod server;
mod transport;
mod workspaces;

use std::process::ExitCode;

use tower_lsp_server::LspService;

use self::server::LspServer;
use crate::platform;

/// Serves on standard input and output until the client says `exit` or goes away.
pub fn serve(worker: Option<String>) -> ExitCode {
    platform::prefer_small_pages();
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_time().build() {
        Ok(runtime) => runtime,
        Err(error) => {
            tracing::error!("Cannot start: {error}");
            return ExitCode::FAILURE;
        }
    };
    let (service, socket) =
        commands::offer_requests(LspService::build(|client| LspServer::new(client, worker)))
            .finish();
    let server = service.inner().clone();
    runtime.block_on(transport::serve(service, socket));
    let was_shut_down = server.stop();
    // Dropping the runtime would wait for a request that blocks, such as a claim with `wait`.
    runtime.shutdown_background();
    if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
