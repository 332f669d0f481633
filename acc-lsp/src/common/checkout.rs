//! The one name that git's worktrees and the ledger's checkouts share.

/// What the ledger calls the main checkout. No linked worktree can have this name.
pub const MAIN: &str = ".";
