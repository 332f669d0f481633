//! An LSP client on the real binary's standard input and output.

mod documents;
mod wire;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub use self::wire::Received;
use self::wire::Wire;
use crate::{Checkout, Json, TIMEOUT, binary, json, wait_for};

/// A `file:` URI with everything but unreserved characters escaped.
pub fn uri(path: impl AsRef<Path>) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    format!("file://{}", utf8_percent_encode(path.as_ref().to_str().unwrap(), ESCAPED))
}

pub struct EditorBuilder {
    checkout: Checkout,
    params: Json,
    answers: bool,
}

impl EditorBuilder {
    /// A client that can refresh lenses and hints and show progress, with `checkout` open.
    pub fn new(checkout: &Checkout) -> Self {
        let refreshes = json!({ "refreshSupport": true });
        let capabilities = json!({
            "workspace": { "codeLens": refreshes, "inlayHint": refreshes, "workspaceFolders": true },
            "window": { "workDoneProgress": true, "showDocument": { "support": true } },
        });
        let params = json!({ "capabilities": capabilities, "workspaceFolders": [] });
        Self { checkout: checkout.clone(), params, answers: true }.folder(checkout)
    }

    /// Opens one more workspace folder.
    pub fn folder(mut self, path: impl AsRef<Path>) -> Self {
        let folders = self.params["workspaceFolders"].as_array_mut().unwrap();
        folders.push(json!({ "uri": uri(path), "name": "folder" }));
        self
    }

    /// Sets a parameter of `initialize`, such as `initializationOptions` or `capabilities`.
    pub fn param(mut self, name: &str, value: Json) -> Self {
        self.params[name] = value;
        self
    }

    /// Leaves the server's requests for the test to answer, or not.
    pub fn unanswering(self) -> Self {
        Self { answers: false, ..self }
    }

    #[track_caller]
    pub fn start(self) -> Editor {
        let command = self.checkout.command(binary());
        self.start_as(command)
    }

    /// Starts the server by a command that ends in it, such as a wrapper.
    #[track_caller]
    pub fn start_as(self, mut command: std::process::Command) -> Editor {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let wire = Wire::attach(&mut server, self.answers);
        let (checkout, documents) = (self.checkout, BTreeMap::new());
        let mut editor = Editor { checkout, initialized: Json::Null, server, wire, documents };
        editor.initialized = editor.request("initialize", self.params);
        editor.notify("initialized", json!({}));
        editor
    }
}

/// A running server and its client. Dropping it kills the server.
///
/// A file is named by its path from the first folder, by an absolute path, or by a URI.
pub struct Editor {
    pub checkout: Checkout,
    /// The result of `initialize`.
    pub initialized: Json,
    server: Child,
    wire: Arc<Wire>,
    /// The version and text of each open document, by URI.
    documents: BTreeMap<String, (i32, String)>,
}

impl Editor {
    pub fn pid(&self) -> u32 {
        self.server.id()
    }

    /// Writes bytes as they are, with no header.
    pub fn send_raw(&self, bytes: &[u8]) {
        self.wire.write(bytes);
    }

    pub fn send(&self, message: Json) {
        self.wire.send(message);
    }

    pub fn notify(&self, method: &str, params: Json) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Sends a request without waiting, and returns its id. Null parameters are left out.
    pub fn begin(&self, method: &str, params: Json) -> u64 {
        let id = self.wire.next_id();
        let mut request = json!({ "id": id, "method": method, "params": params });
        request.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        self.send(request);
        id
    }

    /// Waits for a request's result or error.
    #[track_caller]
    pub fn finish(&self, id: u64) -> Result<Json, Json> {
        let response = self.wait_for_message(0, |it| it["id"] == id && it["method"].is_null());
        response.message.get("result").cloned().ok_or_else(|| response.message["error"].clone())
    }

    #[track_caller]
    pub fn try_request(&self, method: &str, params: Json) -> Result<Json, Json> {
        self.finish(self.begin(method, params))
    }

    #[track_caller]
    pub fn request(&self, method: &str, params: Json) -> Json {
        self.try_request(method, params).expect(method)
    }

    /// How many messages have come, to wait for one after them.
    pub fn mark(&self) -> usize {
        self.wire.inbox(|inbox| inbox.messages.len())
    }

    /// Drops the messages so far, which a long run has no room for. Earlier marks are void.
    pub fn forget_messages(&self) {
        self.wire.inbox(|inbox| inbox.messages.clear());
    }

    /// The first message after `mark` that is wanted.
    #[track_caller]
    pub fn wait_for_message(&self, mark: usize, is_wanted: impl Fn(&Json) -> bool) -> Received {
        self.wire.wait_for(TIMEOUT, mark, is_wanted)
    }

    /// The same for work on a very large repository.
    #[track_caller]
    pub fn wait_long_for_message(
        &self,
        mark: usize,
        is_wanted: impl Fn(&Json) -> bool,
    ) -> Received {
        self.wire.wait_for(10 * TIMEOUT, mark, is_wanted)
    }

    /// The parameters of all notifications or requests of one method so far, as a list.
    pub fn received(&self, method: &str) -> Json {
        self.wire.inbox(|inbox| {
            let all = inbox.messages.iter().map(|received| &received.message);
            all.filter(|it| it["method"] == method).map(|it| it["params"].clone()).collect()
        })
    }

    /// Waits until the server has shown a message that holds `words`.
    #[track_caller]
    pub fn wait_until_told(&self, words: &str) {
        self.wait_for_message(0, |message| {
            message["method"] == "window/showMessage"
                && message["params"]["message"].as_str().is_some_and(|said| said.contains(words))
        });
    }

    /// How many inotify watches the server has. Linux only.
    pub fn watches(&self) -> usize {
        crate::watches(self.pid())
    }

    /// Sends `shutdown` and `exit`, and returns the exit code.
    #[track_caller]
    pub fn quit(mut self) -> Option<i32> {
        self.request("shutdown", Json::Null);
        self.notify("exit", Json::Null);
        self.wait_for_exit()
    }

    /// Closes the server's input, as an editor that crashes does.
    pub fn hang_up(&self) {
        self.wire.close();
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> Option<i32> {
        wait_for(|| self.server.try_wait().unwrap(), Option::is_some)?.code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
