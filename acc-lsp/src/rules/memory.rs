//! `.acc-memory.md`: notes that workers leave for each other. They never yield edges or owners.

use super::scope;

pub const FILE_NAME: &str = ".acc-memory.md";

#[derive(Clone, Debug, PartialEq)]
pub struct Memory {
    pub path: String,
    pub bytes: u64,
    pub is_blank: bool,
    pub is_tracked: bool,
    /// The root of the main checkout, which holds all memory, if that is not this one.
    pub checkout: Option<String>,
}

impl Memory {
    pub fn dir(&self) -> &str {
        scope::parent(&self.path).unwrap_or(scope::ROOT)
    }
}
