//! One interface, open on one repository: asks, checks the answer and notes the time.

use std::time::{Duration, Instant};

use acc_tests::{Editor, EditorBuilder, Json, McpClient, Reply, each, json};

use super::Growth;
use super::script::FILE;
use super::sites::Site;
use crate::kit::{hook, time, wait_until_idle, wait_until_indexed};

pub(super) const WORKER: &str = "bench";

#[derive(Clone, Copy, Debug)]
pub(super) enum Door {
    Cli,
    Lsp,
    Mcp,
    Hook,
}

impl Door {
    pub(super) const ALL: [Self; 4] = [Self::Cli, Self::Lsp, Self::Mcp, Self::Hook];
}

enum Client {
    Process,
    Editor(Editor),
    /// With the names of its tools.
    Agent(McpClient, Vec<String>),
}

type Timed = (&'static str, Growth, Duration);

pub(super) struct Visit<'a> {
    pub(super) site: &'a Site,
    client: Client,
    times: Vec<Timed>,
}

impl<'a> Visit<'a> {
    /// Returns once a server has its graph and has come to rest.
    pub(super) fn begin(site: &'a Site, door: Door) -> Self {
        let (start, mut times) = (Instant::now(), Vec::new());
        let client = match door {
            Door::Cli | Door::Hook => Client::Process,
            Door::Lsp => {
                let options = json!({ "worker": WORKER });
                let mut editor =
                    EditorBuilder::new(&site.main).param("initializationOptions", options).start();
                editor.open(FILE);
                wait_until_indexed(&editor);
                times.push(("start, until indexed", Growth::Repository, start.elapsed()));
                wait_until_idle(&[editor.pid()]);
                Client::Editor(editor)
            }
            Door::Mcp => {
                let mut server = site.main.mcp();
                server.call("context", json!({ "path": FILE }));
                times.push(("start, until indexed", Growth::Repository, start.elapsed()));
                wait_until_idle(&[server.pid()]);
                let tools = server.request("tools/list", json!({}));
                Client::Agent(server, each(&tools["result"]["tools"], "name"))
            }
        };
        Self { site, client, times }
    }

    pub(super) fn end(self) -> Vec<Timed> {
        if let Client::Editor(editor) = self.client {
            editor.quit();
        }
        self.times
    }

    pub(super) fn note(&mut self, name: &'static str, growth: Growth, time: Duration) {
        self.times.push((name, growth, time));
    }

    /// Times an operation, which is the command `line` or a request with `params`. The answer is
    /// null if this interface does not offer it.
    #[track_caller]
    pub(super) fn ask(
        &mut self,
        name: &'static str,
        growth: Growth,
        line: &str,
        mut params: Json,
    ) -> Json {
        let operation = name.split(" --").next().unwrap().replace(' ', "_");
        params["worker"] = json!(WORKER);
        let (answer, time) = match &mut self.client {
            Client::Process => self.command(line),
            Client::Editor(editor) => request(editor, &format!("acc/{operation}"), params),
            Client::Agent(server, tools) => {
                let action = operation.strip_prefix("tasks_");
                let action = action.or((operation == "memory").then_some("memory"));
                action.inspect(|action| params["action"] = json!(action));
                let tool = action.map_or(operation.clone(), |_| "tasks".to_owned());
                if !tools.contains(&tool) {
                    return Json::Null;
                }
                let start = Instant::now();
                (server.call(&tool, params), start.elapsed())
            }
        };
        let is_no = ["refused", "none", "disabled"].iter().any(|no| answer["status"] == *no);
        assert!(answer["error"].is_null() && !is_no, "{name}: {answer:#}");
        self.note(name, growth, time);
        answer
    }

    /// Runs a command that must succeed, whatever the interface.
    #[track_caller]
    pub(super) fn command(&self, line: &str) -> (Json, Duration) {
        let mut command = self.site.main.acc_command(&["--worker", WORKER]);
        let start = Instant::now();
        let output = command.args(line.split(' ')).output().unwrap();
        let time = start.elapsed();
        (Reply::from(output).ok().envelope["result"].take(), time)
    }

    pub(super) fn editor(&mut self) -> &mut Editor {
        let Client::Editor(editor) = &mut self.client else { panic!("no editor is open") };
        editor
    }

    /// Times a standard request about the open file.
    #[track_caller]
    pub(super) fn look(&mut self, name: &'static str, method: &str, params: Json) {
        let editor = self.editor();
        let (answer, time) = request(editor, method, editor.about(FILE, params));
        assert!(!answer.is_null() && answer != json!([]), "{name} shows nothing");
        self.note(name, Growth::Nothing, time);
    }

    #[track_caller]
    pub(super) fn hook(&mut self, name: &'static str, growth: Growth, event: &str, more: Json) {
        let time = time(&mut hook::command(&self.site.main, WORKER, event, more));
        self.note(name, growth, time);
    }
}

/// The client's search through all that it has received is kept out of the time.
#[track_caller]
fn request(editor: &Editor, method: &str, params: Json) -> (Json, Duration) {
    let (mark, start) = (editor.mark(), Instant::now());
    let id = editor.begin(method, params);
    let mut response =
        editor.wait_long_for_message(mark, |it| it["id"] == id && it["method"].is_null());
    assert!(response.message["error"].is_null(), "{method}: {:#}", response.message);
    (response.message["result"].take(), response.at - start)
}
