//! What every request that a front end can make has in common.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::call::Call;
use super::commands::claim::Claimed;
use crate::common::error::Result;
use crate::project::upkeep::Needs;

pub trait Operation: DeserializeOwned + Debug {
    const NAME: &'static str;
    /// Whether it does nothing, and answers with ACC105, while multi-agent mode is off.
    const MULTI_AGENT: bool = true;
    /// Whether it may build the graph, which a resident process then has to keep current.
    const USES_GRAPH: bool = !Self::MULTI_AGENT;

    type Output: Serialize + Default;

    /// Says what has to be up to date in the ledger before [`Self::run`].
    fn needs(&self, _: &mut Call) -> Result<Needs> {
        Ok(Needs::Nothing)
    }

    fn run(self, call: &mut Call) -> Result<Self::Output>;

    /// Whether this answer is a no, such as a refused claim.
    fn is_refusal(_: &Self::Output) -> bool {
        false
    }

    /// Returns the answer as that to a claim, if it is one, so that ACC108 can be added to it.
    fn as_claimed(_: &mut Self::Output) -> Option<&mut Claimed> {
        None
    }
}
