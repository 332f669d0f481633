//! What end-to-end tests and benchmarks share: the real binary, scratch repositories and an LSP
//! client. Everything here panics on failure, with what it saw.

mod lsp;
mod mcp;
mod postgres;
mod programs;
mod relay;
mod reply;
mod sandbox;

use std::fmt::Debug;
use std::time::{Duration, Instant};

pub use serde_json::{Value as Json, json};

pub use self::lsp::{Editor, EditorBuilder, Received, uri};
pub use self::mcp::McpClient;
pub use self::postgres::{Postgres, ledger_url};
pub use self::programs::{binary, path_with_binary, skip, tool, watches};
pub use self::relay::Relay;
pub use self::reply::{Reply, each};
pub use self::sandbox::{CONFIG, Checkout, PERSON, Sandbox};

/// How long anything may take. Generous, because only a failing test waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(30);

/// Polls `look` until `is_wanted` accepts what it gives, and returns that.
#[track_caller]
pub fn wait_for<T: Debug>(mut look: impl FnMut() -> T, is_wanted: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        let seen = look();
        if is_wanted(&seen) {
            return seen;
        }
        assert!(Instant::now() < deadline, "timed out; last saw {seen:#?}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Polls `look` until it gives `wanted`.
#[track_caller]
pub fn wait_until_eq<T: Debug + PartialEq<W>, W>(look: impl FnMut() -> T, wanted: W) {
    wait_for(look, |seen| *seen == wanted);
}
