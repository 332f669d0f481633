//! Framing, and the thread that reads what the server sends.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use crate::{Json, json};

#[derive(Clone, Debug)]
pub struct Received {
    pub at: Instant,
    pub message: Json,
}

#[derive(Default)]
pub(super) struct Inbox {
    pub(super) messages: Vec<Received>,
    /// The latest diagnostics, by URI.
    pub(super) diagnostics: BTreeMap<String, Vec<Json>>,
    has_ended: bool,
}

#[derive(Default)]
pub(super) struct Wire {
    stdin: Mutex<Option<ChildStdin>>,
    inbox: Mutex<Inbox>,
    news: Condvar,
    last_id: AtomicU64,
}

impl Wire {
    /// With `answers`, each request of the server gets an empty success.
    pub(super) fn attach(server: &mut Child, answers: bool) -> Arc<Self> {
        let wire = Arc::new(Self { stdin: Mutex::new(server.stdin.take()), ..Self::default() });
        let (reader, mut stdout) = (wire.clone(), BufReader::new(server.stdout.take().unwrap()));
        std::thread::spawn(move || {
            while let Some(message) = read(&mut stdout) {
                let at = Instant::now();
                if answers && message["method"].is_string() && !message["id"].is_null() {
                    let shows = message["method"] == "window/showDocument";
                    let result = shows.then(|| json!({ "success": true }));
                    reader.send(json!({ "id": message["id"], "result": result }));
                }
                reader.keep(Received { at, message });
            }
            reader.inbox(|inbox| inbox.has_ended = true);
            reader.news.notify_all();
        });
        wire
    }

    fn keep(&self, received: Received) {
        self.inbox(|inbox| {
            if received.message["method"] == "textDocument/publishDiagnostics" {
                let params = &received.message["params"];
                let found = params["diagnostics"].as_array().unwrap().clone();
                inbox.diagnostics.insert(params["uri"].as_str().unwrap().to_owned(), found);
            }
            inbox.messages.push(received);
        });
        self.news.notify_all();
    }

    pub(super) fn inbox<T>(&self, look: impl FnOnce(&mut Inbox) -> T) -> T {
        look(&mut self.inbox.lock().unwrap())
    }

    #[track_caller]
    pub(super) fn wait_for(
        &self,
        limit: Duration,
        mark: usize,
        is_wanted: impl Fn(&Json) -> bool,
    ) -> Received {
        let find = |inbox: &Inbox| {
            inbox.messages[mark..].iter().find(|received| is_wanted(&received.message)).cloned()
        };
        let is_pending = |inbox: &mut Inbox| !inbox.has_ended && find(inbox).is_none();
        let waited = self.news.wait_timeout_while(self.inbox.lock().unwrap(), limit, is_pending);
        let inbox = waited.unwrap().0;
        if let Some(found) = find(&inbox) {
            return found;
        }
        let last = inbox.messages.iter().rev().take(10).map(|it| it.message.to_string());
        let (last, has_ended) = (last.collect::<Vec<_>>().join("\n"), inbox.has_ended);
        drop(inbox);
        panic!("no such message (server ended: {has_ended}); newest first:\n{last}")
    }

    pub(super) fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub(super) fn send(&self, mut message: Json) {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    /// A server that has ended is reported by whoever waits for its answer.
    pub(super) fn write(&self, bytes: &[u8]) {
        let _ = self.stdin.lock().unwrap().as_mut().map(|stdin| stdin.write_all(bytes));
    }

    pub(super) fn close(&self) {
        self.stdin.lock().unwrap().take();
    }
}

fn read(stdout: &mut impl BufRead) -> Option<Json> {
    let mut lines = stdout.by_ref().lines();
    let header = lines.next()?.ok()?;
    let length = header.strip_prefix("Content-Length: ").expect("only LSP on standard output");
    lines.next()?.ok()?;
    let mut body = vec![0; length.parse().unwrap()];
    stdout.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}
