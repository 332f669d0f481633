//! Operations' questions, put to the person through `window/showMessageRequest`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tower_lsp_server::ls_types::{MessageActionItem, MessageType};

use super::convert::label;
use super::server::LspServer;
use crate::claims::caller::{Asker, Caller};

/// How often an unanswered question checks whether its request still stands.
const POLL: Duration = Duration::from_millis(200);

/// Returns an asker, unless the client is an agent. It blocks, so it is for operations' threads.
pub(super) fn asker(server: &LspServer, caller: &Caller) -> Option<Asker> {
    if !caller.is_person_in_editor() {
        return None;
    }
    let (client, cancelled) = (server.client.clone(), caller.cancelled.clone());
    let runtime = tokio::runtime::Handle::current();
    Some(Asker(Arc::new(move |question: &str, choices: &[&str]| {
        let items = choices.iter().map(|choice| item(choice)).collect();
        let asked = client.show_message_request(MessageType::WARNING, label(question), Some(items));
        let mut asked = std::pin::pin!(asked);
        let chosen = runtime.block_on(async {
            loop {
                let answer = tokio::time::timeout(POLL, &mut asked).await;
                match answer {
                    _ if cancelled.load(Ordering::Relaxed) => return None,
                    Ok(answer) => return answer.ok().flatten(),
                    Err(_) => {}
                }
            }
        })?;
        choices.iter().position(|choice| label(choice) == chosen.title)
    })))
}

pub(super) fn item(title: &str) -> MessageActionItem {
    MessageActionItem { title: label(title), properties: Default::default() }
}
