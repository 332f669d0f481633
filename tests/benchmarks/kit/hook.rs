//! Hook processes, as Claude Code starts them.

use std::fs::File;
use std::process::Command;

use acc_tests::{Checkout, Json, binary, json};

/// The hook for one event of a session. `more` are the event's own fields.
pub(crate) fn command(main: &Checkout, session: &str, event: &str, mut more: Json) -> Command {
    more["hook_event_name"] = json!(event);
    more["session_id"] = json!(session);
    more["cwd"] = json!(main.root);
    let home = main.sandbox.folder("home");
    home.write("event.json", more.to_string());
    let mut command = main.command(binary());
    command.args(["hook", "claude-code"]).stdin(File::open(home.path("event.json")).unwrap());
    command
}

pub(crate) fn edit(main: &Checkout, file: &str) -> Json {
    let input = json!({ "file_path": main.path(file), "old_string": "a", "new_string": "b" });
    json!({ "tool_name": "Edit", "tool_input": input })
}
