//! Answers kept by request id, so that a write whose reply was lost can be sent again.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::records::{Record, State, decode, encode};
use crate::common::error::{Error, Result};
use crate::common::time::Time;

#[derive(Serialize, Deserialize)]
struct StoredReply {
    id: String,
    at: Time,
    /// A hash of what was asked.
    request: u64,
    answer: String,
}

impl Record for StoredReply {
    const KIND: &'static str = "reply";
    const QUIET: bool = true;

    fn id(&self) -> String {
        self.id.clone()
    }

    fn owner(&self) -> Option<String> {
        Some((day(self.at) % 3).to_string())
    }
}

fn day(time: Time) -> u64 {
    time.0 / 86_400_000_000
}

/// Runs `write` unless request `id` has been answered. An answer is kept for at least a day.
pub fn once<T: Serialize + DeserializeOwned>(
    state: &mut State,
    id: String,
    request: u64,
    write: impl FnOnce(&mut State) -> Result<T>,
) -> Result<T> {
    if let Some(reply) = state.get::<StoredReply>(&id)? {
        return match reply.request == request {
            true => decode("reply", &reply.answer),
            false => Err(Error::usage("This request id was already used for another request")),
        };
    }
    // Answers are filed under three days in rotation, and tomorrow's place is cleared today.
    for old in state.owned_by::<StoredReply>((day(state.now) + 1) % 3)? {
        state.delete(&old)?;
    }
    let answer = write(state)?;
    state.put(&StoredReply { id, at: state.now, request, answer: encode(&answer)? })?;
    Ok(answer)
}
