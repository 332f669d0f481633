//! What the ledger remembers of the config.

use serde::{Deserialize, Serialize};

use super::records::{Record, State};
use crate::common::diagnostics::{Code, Diagnostic};
use crate::common::error::Result;
use crate::common::yaml;
use crate::config::Policy;
use crate::config::config_file::ConfigFile;

/// The last policy that a sound config stated, which stands while the file is broken or away.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Recorded(pub Policy);

impl Recorded {
    pub const ID: &str = "last";
}

impl Record for Recorded {
    const KIND: &'static str = "policy";

    fn id(&self) -> String {
        Self::ID.to_owned()
    }
}

/// What git last showed of `multi_agent.base`: no such branch, but one spelled almost like it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct MisspeltBase {
    pub written: String,
    pub meant: String,
}

impl Record for MisspeltBase {
    const KIND: &'static str = "misspelt_base";

    fn id(&self) -> String {
        Recorded::ID.to_owned()
    }
}

pub fn record_misspelt_base(state: &mut State, meant: Option<String>) -> Result<()> {
    let found = state.policy.base.clone().zip(meant);
    let found = found.map(|(written, meant)| MisspeltBase { written, meant });
    match (state.get::<MisspeltBase>(Recorded::ID)?, found) {
        (Some(known), None) => state.delete(&known),
        (known, Some(found)) if known.as_ref() != Some(&found) => state.put(&found),
        _ => Ok(()),
    }
}

/// Returns ACC060 for a base that is only a slip away from a branch's name.
pub fn misspelt_base(file: ConfigFile, state: &State) -> Result<Option<Diagnostic>> {
    let is_written =
        |slip: &MisspeltBase| file.config.settings.multi_agent.base.as_ref() == Some(&slip.written);
    Ok(state.get(Recorded::ID)?.filter(is_written).map(|MisspeltBase { written, meant }| {
        let message = format!("There is no branch `{written}`; `{meant}` serves as the base");
        Diagnostic::new(Code::ACC060, file.setting(&["multi_agent", "base"]), message)
            .fix(file.set("base", yaml::quoted(&meant)))
    }))
}

/// Keeps the policy for the times when the config is broken or away.
pub fn record_policy(state: &mut State) -> Result<()> {
    let current = Recorded(state.policy.clone());
    if state.get(Recorded::ID)?.as_ref() != Some(&current) {
        state.put(&current)?;
    }
    Ok(())
}
