//! Calls of acc-lsp through each door. A refusal is an answer; an error is counted.

use std::fs::File;

use acc_tests::{Checkout, Editor, Json, McpClient, binary, json};

#[derive(Default)]
pub(super) struct Calls {
    pub(super) count: usize,
    pub(super) faults: usize,
}

impl Calls {
    pub(super) fn command(&mut self, checkout: &Checkout, worker: &str, line: &str) {
        let reply = checkout.acc(&format!("{line} --worker {worker}"));
        self.judge(line, &reply.envelope["error"]);
    }

    pub(super) fn tool(&mut self, mcp: &mut McpClient, tool: &str, arguments: Json) {
        self.judge(tool, &mcp.call(tool, arguments)["error"]);
    }

    pub(super) fn request(&mut self, editor: &Editor, method: &str, params: Json) {
        let error = editor.try_request(method, params).err().unwrap_or_default();
        self.judge(method, error.get("data").unwrap_or(&error));
    }

    /// Counts the errors that a server has shown since this was last asked.
    pub(super) fn listen(&mut self, editor: &Editor) {
        for shown in editor.received("window/showMessage").as_array().unwrap() {
            if shown["type"] == 1 {
                self.judge("a server", shown);
            }
        }
        editor.forget_messages();
    }

    /// Runs one of Claude Code's hooks, and returns whether it lets the tool call go ahead.
    pub(super) fn hook(
        &mut self,
        checkout: &Checkout,
        session: &str,
        event: &str,
        mut payload: Json,
    ) -> bool {
        payload["hook_event_name"] = json!(event);
        (payload["session_id"], payload["cwd"]) = (json!(session), json!(checkout.root));
        let home = checkout.sandbox.folder("home");
        home.write("event.json", payload.to_string());
        let mut hook = checkout.command(binary());
        hook.args(["hook", "claude-code"]).stdin(File::open(home.path("event.json")).unwrap());
        let output = hook.output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        self.judge(event, &json!((!complaint.is_empty()).then_some(complaint)));
        !String::from_utf8(output.stdout).unwrap().contains("\"deny\"")
    }

    fn judge(&mut self, what: &str, error: &Json) {
        self.count += 1;
        if !error.is_null() && error["kind"] != "refused" {
            eprintln!("{what}: {error}");
            self.faults += 1;
        }
    }
}
