//! Messages on standard input and output.
//!
//! This takes the place of the library's loop, which lets notifications overtake each other,
//! stalls when its queue fills, ends at the first malformed message, has no size limit, and drops
//! messages whose URIs hold characters that some editors leave unescaped.

use std::collections::HashMap;
use std::io;
use std::io::{BufRead, Read, Write};
use std::sync::{Arc, mpsc as sync_mpsc};

use futures::{SinkExt, StreamExt};
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tokio::sync::mpsc;
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::{ClientSocket, LspService};
use tower_service::Service;

use super::server::LspServer;

const MAX_MESSAGE_BYTES: u64 = 128 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

const NOT_IN_URIS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// The client's own spelling of each URI that had to be escaped, to give back to it.
type Spellings = Arc<Mutex<HashMap<String, String>>>;

pub(super) async fn serve(mut service: LspService<LspServer>, socket: ClientSocket) {
    let spellings = Spellings::default();
    let (outbox, writer) = start_writer(spellings.clone());
    let (mut requests, mut responses) = socket.split();
    let to_client = outbox.clone();
    tokio::spawn(async move {
        while let Some(request) = requests.next().await {
            to_client.send(&request);
        }
    });

    let mut inbox = start_reader();
    while let Some(message) = inbox.recv().await {
        let mut message = match message {
            Ok(message) => message,
            Err(error) => {
                outbox.send(&Response::from_error(Id::Null, error));
                continue;
            }
        };
        let id = message.get("id").and_then(|id| Id::deserialize(id).ok()).unwrap_or(Id::Null);
        if message.get("method").is_none() && id != Id::Null {
            if let Ok(response) = serde_json::from_value(message) {
                let _ = responses.send(response).await;
            }
            continue;
        }
        tidy(&mut message, &spellings);
        let request: Request = match serde_json::from_value(message) {
            Ok(request) => request,
            Err(cause) => {
                let message = format!("Invalid request: {cause}").into();
                outbox
                    .send(&Response::from_error(id, Error { message, ..Error::invalid_request() }));
                continue;
            }
        };
        let (is_exit, in_order) = (
            request.method() == "exit",
            request.id().is_none() || request.method() == "initialize",
        );
        if std::future::poll_fn(|context| service.poll_ready(context)).await.is_err() {
            break;
        }
        let (handled, outbox) = (service.call(request), outbox.clone());
        let answer = async move {
            if let Ok(Some(response)) = handled.await {
                outbox.send(&response);
            }
        };
        // No notification's handler waits for anything, so running each to its end keeps edits
        // in order at no cost. A request is started before the next message is looked at.
        let task = tokio::spawn(answer);
        if in_order {
            drop(task.await)
        } else {
            tokio::task::yield_now().await
        }
        if is_exit {
            break;
        }
    }
    let _ = outbox.0.send(None);
    let _ = writer.join();
}

#[derive(Clone)]
struct Outbox(sync_mpsc::Sender<Option<Json>>);

impl Outbox {
    fn send(&self, message: &impl Serialize) {
        let _ = self.0.send(Some(json!(message)));
    }
}

fn start_writer(spellings: Spellings) -> (Outbox, std::thread::JoinHandle<io::Result<()>>) {
    let (outbox, messages) = sync_mpsc::channel::<Option<Json>>();
    let writer = std::thread::spawn(move || {
        for mut message in messages.iter().map_while(|message| message) {
            if let Some(spellings) = Some(spellings.lock()).filter(|known| !known.is_empty()) {
                each_uri(&mut message, &mut |uri| {
                    spellings.get(uri).into_iter().for_each(|own| uri.clone_from(own))
                });
            }
            let body = message.to_string();
            let mut stdout = io::stdout().lock();
            stdout.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
            stdout.flush()?;
        }
        Ok(())
    });
    (Outbox(outbox), writer)
}

fn start_reader() -> mpsc::Receiver<Result<Json, Error>> {
    let (sender, inbox) = mpsc::channel(64);
    std::thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Ok(message) = read_message(&mut stdin) {
            let message =
                message.map_err(|why| Error { message: why.into(), ..Error::parse_error() });
            if sender.blocking_send(message).is_err() {
                break;
            }
        }
    });
    inbox
}

/// Reads one message. The outer error is the end of the input, and the inner one a bad message.
fn read_message(input: &mut impl BufRead) -> io::Result<Result<Json, String>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let line = String::from_utf8_lossy(&line).trim().to_lowercase();
        if line.is_empty() {
            break;
        }
        // Searched for, not matched at the start, to find the way back in after a bad message.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse::<u64>().ok();
        }
    }
    let Some(length) = length else {
        return Ok(Err("The message has no valid Content-Length".into()));
    };
    if length > MAX_MESSAGE_BYTES {
        io::copy(&mut input.take(length), &mut io::sink())?;
        return Ok(Err(format!("The message is larger than {} MiB", MAX_MESSAGE_BYTES >> 20)));
    }
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body)?;
    Ok(serde_json::from_slice(&body).map_err(|cause| format!("The message is not JSON: {cause}")))
}

/// Escapes URIs, and gives or takes away empty parameters as the library wants them.
fn tidy(message: &mut Json, spellings: &Spellings) {
    let Some(fields) = message.as_object_mut() else { return };
    match fields.get("method").and_then(Json::as_str) {
        Some("shutdown" | "exit") => drop(fields.remove("params")),
        _ if fields.get("params").is_none_or(Json::is_null) => {
            drop(fields.insert("params".into(), json!({})))
        }
        _ => {}
    }
    each_uri(message, &mut |uri| {
        let escaped = utf8_percent_encode(uri, NOT_IN_URIS).to_string();
        if escaped != *uri {
            spellings.lock().insert(escaped.clone(), std::mem::replace(uri, escaped));
        }
    });
}

fn each_uri(value: &mut Json, visit: &mut impl FnMut(&mut String)) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| each_uri(item, visit)),
        Json::Object(fields) => {
            for (key, field) in fields {
                match field {
                    Json::String(uri) if matches!(key.as_str(), "uri" | "rootUri") => visit(uri),
                    field => each_uri(field, visit),
                }
            }
        }
        _ => {}
    }
}
