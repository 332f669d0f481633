//! An MCP client that reads on the caller's thread, so that it adds little to what is timed.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::{Checkout, Json, binary, json, uri};

pub struct McpClient {
    server: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
    roots: Vec<Json>,
    /// Answers that came while another was awaited.
    early: Vec<Json>,
}

impl Checkout {
    /// `acc-lsp mcp` in this folder.
    pub fn mcp(&self) -> McpClient {
        McpClient::start(self.command(binary()).arg("mcp"), &[])
    }
}

impl McpClient {
    /// Starts any server and greets it as Claude Code does, offering `roots` if there are any.
    pub fn start(command: &mut Command, roots: &[&Checkout]) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let capabilities = if roots.is_empty() { json!({}) } else { json!({ "roots": {} }) };
        let roots = roots.iter().map(|root| json!({ "uri": uri(&root.root) })).collect();
        let mut client = Self { server, output, last_id: 0, roots, early: Vec::new() };
        let greeting = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": capabilities,
            "clientInfo": { "name": "claude-code", "version": "1" },
        });
        client.request("initialize", greeting);
        client.send(json!({ "method": "notifications/initialized" }));
        client
    }

    pub fn pid(&self) -> u32 {
        self.server.id()
    }

    /// A tool's result, whether it is a yes, a no or an error.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Json) -> Json {
        self.call_with(tool, arguments, json!({}))
    }

    #[track_caller]
    pub fn call_with(&mut self, tool: &str, arguments: Json, meta: Json) -> Json {
        let params = json!({ "name": tool, "arguments": arguments, "_meta": meta });
        let answer = self.request("tools/call", params);
        let text = answer["result"]["content"][0]["text"].as_str();
        serde_json::from_str(text.unwrap_or_else(|| panic!("{answer}"))).unwrap()
    }

    /// The whole response.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Json) -> Json {
        let id = self.begin(method, params);
        self.finish(id)
    }

    /// Sends a request, and returns its id.
    pub fn begin(&mut self, method: &str, params: Json) -> u64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    #[track_caller]
    pub fn finish(&mut self, id: u64) -> Json {
        loop {
            if let Some(at) = self.early.iter().position(|answer| answer["id"] == id) {
                return self.early.remove(at);
            }
            let mut line = String::new();
            assert_ne!(self.output.read_line(&mut line).unwrap(), 0, "the server has ended");
            let message: Json = serde_json::from_str(&line).expect("only MCP on standard output");
            match message["method"] == "roots/list" {
                true => {
                    self.send(json!({ "id": message["id"], "result": { "roots": self.roots } }))
                }
                false => self.early.push(message),
            }
        }
    }

    pub fn send(&mut self, mut message: Json) {
        message["jsonrpc"] = json!("2.0");
        self.write(&format!("{message}\n"));
    }

    pub fn write(&mut self, text: &str) {
        self.server.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// Closes the server's input, and checks that it ends well.
    #[track_caller]
    pub fn close(mut self) {
        assert!(self.server.wait().unwrap().success());
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
