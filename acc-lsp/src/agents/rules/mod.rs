//! What a tool call or a shell command is about to do, from its text alone.

pub mod draft;
pub mod shell_command;
