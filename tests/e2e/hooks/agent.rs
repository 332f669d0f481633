//! A stand-in for a coding agent: one lasting process that runs the hooks which `setup` installed,
//! with the payloads that the agent's documentation gives.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use acc_tests::{Checkout, Json, binary, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Make {
    Claude,
    Codex,
    Cursor,
    Gemini,
    Opencode,
}

pub(super) const MAKES: [Make; 5] =
    [Make::Claude, Make::Codex, Make::Cursor, Make::Gemini, Make::Opencode];

struct Words {
    target: &'static str,
    /// Under the home directory. OpenCode has a plugin instead.
    settings: Option<&'static str>,
    /// Start, before a tool, after it, the end of a turn, and the end.
    events: [&'static str; 5],
    shell: &'static str,
}

impl Make {
    fn words(self) -> Words {
        let common = ["SessionStart", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"];
        let (target, settings, events, shell) = match self {
            Self::Claude => ("claude-code", Some(".claude/settings.json"), common, "Bash"),
            Self::Codex => ("codex", Some(".codex/hooks.json"), common, "Bash"),
            Self::Cursor => {
                let events = ["sessionStart", "preToolUse", "postToolUse", "stop", "sessionEnd"];
                ("cursor", Some(".cursor/hooks.json"), events, "Shell")
            }
            Self::Gemini => {
                let events =
                    ["SessionStart", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"];
                ("gemini", Some(".gemini/settings.json"), events, "run_shell_command")
            }
            Self::Opencode => {
                let (before, after) = ("tool.execute.before", "tool.execute.after");
                let events = ["session.start", before, after, "session.idle", "session.end"];
                ("opencode", None, events, "bash")
            }
        };
        Words { target, settings, events, shell }
    }
}

/// What the model would see of a hook.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Answer {
    pub(super) denial: Option<String>,
    pub(super) context: String,
}

pub(super) struct Agent {
    make: Make,
    checkout: Checkout,
    process: Child,
    output: BufReader<ChildStdout>,
    pub(super) session: String,
    /// The sub-agent that acts, if not the agent itself.
    pub(super) sub: Option<&'static str>,
    /// Its worker, as it was told at its start.
    pub(super) name: String,
    pub(super) briefing: String,
}

fn next_id() -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    format!("id-{}", COUNT.fetch_add(1, Ordering::Relaxed))
}

impl Agent {
    pub(super) fn start(make: Make, checkout: &Checkout) -> Self {
        checkout.acc_args(&["setup", make.words().target]).ok();
        let mut shell = checkout.command("sh");
        shell.env("ACC", binary()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = shell.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (checkout, session, (name, briefing)) = (checkout.clone(), next_id(), <_>::default());
        let mut agent =
            Self { make, checkout, process, output, session, sub: None, name, briefing };
        agent.begin("startup");
        agent
    }

    pub(super) fn begin(&mut self, source: &str) {
        self.briefing = self.hook(self.make.words().events[0], json!({ "source": source })).context;
        self.name = worker_in(&self.briefing);
    }

    pub(super) fn end_turn(&mut self) {
        assert_eq!(self.hook(self.make.words().events[3], json!({})), Answer::default());
    }

    /// The process runs on.
    pub(super) fn end_session(&mut self) {
        assert_eq!(self.hook(self.make.words().events[4], json!({})), Answer::default());
    }

    /// Runs a command as the agent's child, and returns its exit code and output.
    fn run(&mut self, command: &str, input: &str) -> (i32, String) {
        let (dir, id) = (self.checkout.sandbox.folder("io"), next_id());
        dir.write(&format!("{id}.sh"), command);
        dir.write(&format!("{id}.in"), input);
        let base = dir.path(&id).display().to_string();
        let line = format!("sh -c \"$(cat '{base}.sh')\" <'{base}.in' >'{base}.out'; echo $?");
        writeln!(self.process.stdin.as_ref().unwrap(), "{line}").unwrap();
        let mut code = String::new();
        self.output.read_line(&mut code).unwrap();
        (code.trim().parse().unwrap(), dir.read(&format!("{id}.out")))
    }

    /// The installed command for an event, if its matcher takes the tool.
    fn command_for(&self, event: &str, tool: &Json) -> Option<String> {
        let Some(path) = self.make.words().settings else {
            return Some("\"$ACC\" hook opencode".to_owned());
        };
        let settings = self.checkout.sandbox.folder("home").read(path);
        let entry = &serde_json::from_str::<Json>(&settings).unwrap()["hooks"][event][0];
        let matcher = regex::Regex::new(entry["matcher"].as_str().unwrap_or_default()).unwrap();
        let command = entry["command"].as_str().or(entry["hooks"][0]["command"].as_str())?;
        matcher.is_match(tool.as_str().unwrap_or_default()).then(|| command.to_owned())
    }

    #[track_caller]
    pub(super) fn hook(&mut self, event: &str, mut payload: Json) -> Answer {
        let (root, session) = (&self.checkout.root, &self.session);
        let mut common = match self.make {
            Make::Cursor => json!({
                "conversation_id": session, "generation_id": "g", "cursor_version": "3.18.25",
                "workspace_roots": [root], "cwd": "", "transcript_path": null,
            }),
            _ => json!({ "session_id": session, "cwd": root, "transcript_path": "/t.jsonl" }),
        };
        common["hook_event_name"] = json!(event);
        if let Some(sub) = self.sub {
            (common["agent_id"], common["agent_type"]) = (json!(sub), json!("Explore"));
        }
        payload.as_object_mut().unwrap().append(common.as_object_mut().unwrap());
        let command = self.command_for(event, &payload["tool_name"]).expect("no hook is installed");
        let (code, printed) = self.run(&command, &payload.to_string());
        assert_eq!(code, 0);
        if printed.is_empty() { Answer::default() } else { self.understand(event, &printed) }
    }

    /// Takes only what the protocol defines, and no decision but a denial.
    fn understand(&self, event: &str, printed: &str) -> Answer {
        let printed: Json = serde_json::from_str(printed).unwrap();
        let specific = |mut fields: Json| {
            fields["hookEventName"] = json!(event);
            json!({ "hookSpecificOutput": fields })
        };
        let denial = |text: &str| match self.make {
            Make::Claude | Make::Codex => {
                specific(json!({ "permissionDecision": "deny", "permissionDecisionReason": text }))
            }
            Make::Cursor => {
                json!({ "permission": "deny", "agent_message": text, "user_message": text })
            }
            Make::Gemini => json!({ "decision": "deny", "reason": text }),
            Make::Opencode => json!({ "deny": text }),
        };
        let context = |text: &str| match self.make {
            Make::Cursor => json!({ "additional_context": text }),
            Make::Opencode => json!({ "context": text }),
            _ => specific(json!({ "additionalContext": text })),
        };
        let fields = printed.get("hookSpecificOutput").unwrap_or(&printed).as_object().unwrap();
        let texts = fields.values().filter_map(Json::as_str);
        let text = texts.max_by_key(|text| text.len()).unwrap().to_owned();
        if printed == denial(&text) {
            return Answer { denial: Some(text), context: String::new() };
        }
        assert_eq!(printed, context(&text));
        Answer { denial: None, context: text }
    }

    /// The fields of a tool's events.
    pub(super) fn call(&self, tool: &str, input: Json) -> Json {
        let mut call = json!({ "tool_name": tool, "tool_input": input });
        if self.make != Make::Gemini {
            call["tool_use_id"] = json!(next_id());
        }
        call
    }

    pub(super) fn before(&mut self, call: &Json) -> Answer {
        self.hook(self.make.words().events[1], call.clone())
    }

    /// Runs `work` between the hooks of `call`, unless it is denied.
    fn around(&mut self, call: &Json, work: impl FnOnce(&mut Self)) -> Answer {
        let mut answer = self.before(call);
        if answer.denial.is_none() {
            work(self);
            answer.context += &self.hook(self.make.words().events[2], call.clone()).context;
        }
        answer
    }

    pub(super) fn writing(&self, path: &str, text: &str) -> Json {
        let whole = self.checkout.path(path);
        let added = text.trim_end().replace('\n', "\n+");
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+{added}\n*** End Patch");
        match self.make {
            Make::Claude | Make::Cursor => {
                self.call("Write", json!({ "file_path": whole, "content": text }))
            }
            Make::Codex => self.call("apply_patch", json!({ "command": patch })),
            Make::Gemini => self.call("write_file", json!({ "file_path": path, "content": text })),
            Make::Opencode => self.call("write", json!({ "filePath": whole, "content": text })),
        }
    }

    pub(super) fn write(&mut self, path: &str, text: &str) -> Answer {
        self.around(&self.writing(path, text), |agent| agent.checkout.write(path, text))
    }

    /// A call that replaces the whole lines `old`. Cursor reports one as a write of all the file.
    pub(super) fn editing(&self, path: &str, old: &str, new: &str) -> Json {
        let whole = self.checkout.path(path);
        let snake = json!({ "file_path": whole, "old_string": old, "new_string": new });
        let marked =
            |mark: &str, text: &str| format!("{mark}{}", text.replace('\n', &format!("\n{mark}")));
        let (removed, added) = (marked("-", old), marked("+", new));
        let patch = format!(
            "*** Begin Patch\n*** Update File: {path}\n@@\n{removed}\n{added}\n*** End Patch"
        );
        match self.make {
            Make::Claude => self.call("Edit", snake),
            Make::Codex => self.call("apply_patch", json!({ "command": patch })),
            Make::Cursor => self.writing(path, &self.checkout.read(path).replacen(old, new, 1)),
            Make::Gemini => self.call("replace", snake),
            Make::Opencode => {
                self.call("edit", json!({ "filePath": whole, "oldString": old, "newString": new }))
            }
        }
    }

    pub(super) fn edit(&mut self, path: &str, old: &str, new: &str) -> Answer {
        self.around(&self.editing(path, old, new), |agent| agent.checkout.replace(path, old, new))
    }

    /// `$ACC` is the binary. Returns what the command printed too.
    pub(super) fn shell(&mut self, command: &str) -> (Answer, String) {
        let call = self.call(self.make.words().shell, json!({ "command": command }));
        let mut printed = String::new();
        (self.around(&call, |agent| printed = agent.run(command, "").1), printed)
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Empty if the text names none.
pub(super) fn worker_in(text: &str) -> String {
    let rest = text.split_once("You are worker `").unwrap_or_default().1;
    rest.split('`').next().unwrap().to_owned()
}

impl Answer {
    #[track_caller]
    pub(super) fn passes(self) -> String {
        assert_eq!(self.denial, None);
        self.context
    }

    #[track_caller]
    pub(super) fn denies(self, words: &str) {
        assert!(self.denial.as_ref().is_some_and(|why| why.contains(words)), "{words}: {self:?}");
    }
}
