//! What workers found out. It waits here, since only a coordinator writes shared memory.

use serde::{Deserialize, Serialize};

use crate::common::error::Result;
use crate::ledger::rules::records::{Filter, Record, State};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Discovery {
    pub id: u64,
    pub text: String,
    /// What it is about. It goes into the memory of the functionality that holds this.
    pub path: String,
    pub worker: String,
    pub task: Option<String>,
}

impl Record for Discovery {
    const KIND: &'static str = "discovery";

    fn id(&self) -> String {
        self.id.to_string()
    }
}

/// Oldest first.
pub fn pending(state: &State) -> Result<Vec<Discovery>> {
    let mut all: Vec<Discovery> = state.find(Filter::All)?;
    all.sort_by_key(|discovery| discovery.id);
    Ok(all)
}
