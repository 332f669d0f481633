//! What every request that a front end can make has in common.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::call::Call;
use crate::common::error::Result;

pub trait Operation: DeserializeOwned + Debug {
    const NAME: &'static str;
    /// Whether it does nothing, and answers with ACC105, while multi-agent mode is off.
    const MULTI_AGENT: bool = true;
    /// Whether it may build the graph, which a resident process then has to keep current.
    const USES_GRAPH: bool = !Self::MULTI_AGENT;

    type Output: Serialize + Default;

    fn run(self, call: &mut Call) -> Result<Self::Output>;

    /// Whether this answer is a no, such as a refused claim.
    fn is_refusal(_: &Self::Output) -> bool {
        false
    }
}
