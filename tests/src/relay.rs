//! A link between the product and a server on loopback, which counts round trips and can fail.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Clone)]
pub struct Relay {
    pub port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    streams: Mutex<Vec<TcpStream>>,
    round_trips: AtomicUsize,
    delay_micros: AtomicU64,
    is_silent: AtomicBool,
    loses_commit_reply: AtomicBool,
    sent: Mutex<Vec<u8>>,
}

impl Relay {
    pub fn to(server: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let state = relay.state.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Ok(server) = TcpStream::connect(("127.0.0.1", server)) {
                    connect(&state, client, server);
                }
            }
        });
        relay
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    /// Ends every open connection.
    pub fn cut(&self) {
        for stream in self.state.streams.lock().unwrap().drain(..) {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }

    /// While it is silent it passes nothing on, and ends no connection.
    pub fn silence(&self, is_silent: bool) {
        self.state.is_silent.store(is_silent, SeqCst);
    }

    /// The server gets the next commit, and the client does not hear of it.
    pub fn lose_next_commit_reply(&self) {
        self.state.loses_commit_reply.store(true, SeqCst);
    }

    /// Each round trip takes this much longer.
    pub fn delay(&self, by: Duration) {
        self.state.delay_micros.store(by.as_micros() as u64, SeqCst);
    }

    /// How often since the last call a client has sent something and been answered.
    pub fn round_trips(&self) -> usize {
        self.state.round_trips.swap(0, SeqCst)
    }

    /// All that clients have sent.
    pub fn sent(&self) -> String {
        String::from_utf8_lossy(&self.state.sent.lock().unwrap()).into_owned()
    }
}

fn connect(state: &Arc<State>, client: TcpStream, server: TcpStream) {
    let copy = |stream: &TcpStream| stream.try_clone().unwrap();
    state.streams.lock().unwrap().extend([&client, &server].map(copy));
    let [has_asked, is_doomed] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    let (up, asks, dooms) = (state.clone(), has_asked.clone(), is_doomed.clone());
    pump(copy(&client), copy(&server), state.clone(), move |bytes| {
        up.sent.lock().unwrap().extend(bytes);
        let is_commit = bytes.windows(7).any(|word| word == b"COMMIT\0");
        dooms.fetch_or(is_commit && up.loses_commit_reply.swap(false, SeqCst), SeqCst);
        asks.store(true, SeqCst);
        true
    });
    let down = state.clone();
    pump(server, client, state.clone(), move |_| {
        if has_asked.swap(false, SeqCst) {
            down.round_trips.fetch_add(1, SeqCst);
            std::thread::sleep(Duration::from_micros(down.delay_micros.load(SeqCst)));
        }
        !is_doomed.load(SeqCst)
    });
}

/// Copies until either end closes or `passes` says no.
fn pump(
    mut from: TcpStream,
    mut to: TcpStream,
    state: Arc<State>,
    passes: impl Fn(&[u8]) -> bool + Send + 'static,
) {
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let bytes = &buffer[..count];
            if state.is_silent.load(SeqCst) {
                continue;
            }
            if !passes(bytes) || to.write_all(bytes).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Write);
    });
}
