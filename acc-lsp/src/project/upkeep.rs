//! What the lower features need from the higher ones to keep a ledger true. Whoever opens a project
//! hands it over, so that no import leads upwards.

use super::Project;
use crate::common::error::Result;
use crate::config::Policy;
use crate::ledger::WriteRules;
use crate::ledger::rules::records::State;

pub struct Upkeep {
    pub write_rules: WriteRules,
    pub has_claims: fn(&State) -> Result<bool>,
    pub refresh: fn(&Project, &Policy, &Needs) -> Result<()>,
}

/// The part of the ledger that has to be up to date for a request.
pub enum Needs {
    Nothing,
    /// The claims at, above and below these paths.
    Claims(Vec<String>),
    /// Those claims and their leases, for a request that may treat one as lapsed.
    Leases(Vec<String>),
    /// The leases of the worker with this id.
    LeasesOf(u64),
    /// Which claims still stand, anywhere, for a request that only reads them.
    AllLeases,
    /// The change summaries of all checkouts, which take git some time.
    Summaries,
}

impl Needs {
    pub fn summaries_if(is_needed: bool) -> Self {
        if is_needed { Self::Summaries } else { Self::Nothing }
    }
}
