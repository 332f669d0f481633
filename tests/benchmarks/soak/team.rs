//! The workers, their checkouts and servers, and the steps that they take.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use acc_tests::{Checkout, Editor, EditorBuilder, McpClient, json, wait_for};
use fastrand::Rng;

use super::calls::Calls;
use super::git::Git;
use super::project::{self, File};

/// The members who stay for the whole run. They come first, and visitors after them.
const REGULARS: usize = 4;
const MAX_VISITORS: usize = 3;
const MAX_OPEN_FILES: usize = 3;

pub(super) struct Team {
    /// Works in the checkout of the last regular, who has no editor.
    pub(super) mcp: McpClient,
    pub(super) members: Vec<Member>,
    pub(super) git: Git,
    pub(super) calls: Calls,
    pub(super) steps: usize,
    rng: Rng,
}

pub(super) struct Member {
    /// Of the worker and of its branch.
    pub(super) name: String,
    pub(super) checkout: Checkout,
    pub(super) editor: Option<Editor>,
    open: Vec<File>,
    /// That of a coding agent in the same checkout.
    session: Option<String>,
}

impl Member {
    fn new(name: &str, checkout: Checkout, has_editor: bool) -> Self {
        let options = json!({ "worker": name, "person": name == "main" });
        let editor = EditorBuilder::new(&checkout).param("initializationOptions", options);
        let editor = has_editor.then(|| editor.start());
        Self { name: name.into(), checkout, editor, open: Vec::new(), session: None }
    }

    fn on_disk(&self, file: File) -> String {
        fs::read_to_string(self.checkout.path(&file.path())).unwrap_or_default()
    }

    fn edit_on_disk(&self, rng: &mut Rng) {
        let file = File::any(rng);
        match rng.u8(..40) {
            0 => _ = fs::remove_dir_all(self.checkout.path(&file.folder())),
            1 | 2 => _ = fs::remove_file(self.checkout.path(&file.path())),
            _ => self.checkout.write(&file.path(), file.edited(&self.on_disk(file), rng)),
        }
    }

    fn use_editor(&mut self, calls: &mut Calls, rng: &mut Rng) {
        let slot = rng.usize(..MAX_OPEN_FILES);
        let file = self.open.get(slot).copied().unwrap_or_else(|| File::any(rng));
        let (path, on_disk) = (file.path(), self.on_disk(file));
        let Some(editor) = &mut self.editor else { return };
        if !self.open.contains(&file) {
            self.open.push(file);
            editor.open_with(&path, &on_disk);
        }
        for _ in 0..rng.u8(..4) {
            editor.set_text(&path, &file.edited(editor.text(&path), rng));
        }
        match rng.u8(..5) {
            0 | 1 => editor.save(&path),
            2 => editor.set_text(&path, &on_disk),
            3 => calls.request(editor, "textDocument/codeLens", editor.about(&path, json!({}))),
            _ => {
                editor.close(&path);
                self.open.retain(|open| *open != file);
            }
        }
    }

    fn use_shell(&self, calls: &mut Calls, rng: &mut Rng) {
        let scope = File::any(rng).scope(rng);
        let line = match rng.u8(..12) {
            0 | 1 => format!("claim {scope}"),
            2 => format!("claim {scope} --queue"),
            3 => format!("claim {scope} --read"),
            4 => format!("claim {scope} --lease 1s"),
            5 => format!("release {scope}"),
            6..=8 => "release".into(),
            9 => "accept .".into(),
            _ => "agents".into(),
        };
        calls.command(&self.checkout, &self.name, &line);
    }

    fn use_agent(&mut self, calls: &mut Calls, rng: &mut Rng) {
        let (file, is_new) = (File::any(rng), self.session.is_none());
        let session = self.session.take().unwrap_or_else(|| rng.u64(..).to_string());
        let mut hook = |event, payload| calls.hook(&self.checkout, &session, event, payload);
        if is_new {
            hook("SessionStart", json!({ "source": "startup" }));
        }
        let text = file.edited(&self.on_disk(file), rng);
        let (tool, input) = match rng.bool() {
            true => {
                ("Write", json!({ "file_path": self.checkout.path(&file.path()), "content": text }))
            }
            false => ("Bash", json!({ "command": "./generate" })),
        };
        let call = json!({ "tool_name": tool, "tool_input": input, "tool_use_id": rng.u64(..).to_string() });
        if hook("PreToolUse", call.clone()) {
            self.checkout.write(&file.path(), text);
            hook("PostToolUse", call);
        }
        let ends = rng.u8(..4) == 0;
        hook(if ends { "SessionEnd" } else { "Stop" }, json!({}));
        self.session = (!ends).then_some(session);
    }
}

impl Team {
    pub(super) fn gather(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let main = project::repository(&mut rng);
        let members = vec![
            Member::new("main", main.clone(), true),
            Member::new("ada", main.worktree("ada"), true),
            Member::new("bo", main.worktree("bo"), true),
            Member::new("cy", main.worktree("cy"), false),
        ];
        let (mcp, (git, calls)) = (members[REGULARS - 1].checkout.mcp(), Default::default());
        Self { members, mcp, git, calls, steps: 0, rng }
    }

    pub(super) fn main(&self) -> &Checkout {
        &self.members[0].checkout
    }

    pub(super) fn editors(&self) -> impl Iterator<Item = &Editor> {
        self.members.iter().flat_map(|member| &member.editor)
    }

    pub(super) fn burst(&mut self) {
        for _ in 0..self.rng.u8(1..8) {
            // A step has a generator of its own, so that a refusal does not change the steps after it.
            let mut rng = self.rng.fork();
            self.step(&mut rng);
            self.steps += 1;
        }
        self.members.iter().flat_map(|it| &it.editor).for_each(|editor| self.calls.listen(editor));
    }

    fn step(&mut self, rng: &mut Rng) {
        let (main, at) = (self.main().clone(), rng.usize(..self.members.len()));
        let member = &mut self.members[at];
        match rng.u8(..100) {
            0..22 => member.edit_on_disk(rng),
            22..47 => member.use_editor(&mut self.calls, rng),
            47..62 => member.use_shell(&mut self.calls, rng),
            62..69 => member.use_agent(&mut self.calls, rng),
            69..76 => self.use_mcp(rng),
            76..95 => self.git.step(&main, &member.checkout, &member.name, rng),
            _ if at >= REGULARS => self.see_off(at, rng),
            _ => self.welcome(rng),
        }
    }

    fn use_mcp(&mut self, rng: &mut Rng) {
        let (file, worker) = (File::any(rng), &self.members[REGULARS - 1].name);
        let (tool, arguments) = match rng.u8(..5) {
            0 => ("claim", json!({ "worker": worker, "scopes": [file.scope(rng)] })),
            1 => ("release", json!({ "worker": worker })),
            2 => ("owner", json!({ "worker": worker, "path": file.path() })),
            3 => ("conflicts", json!({ "worker": worker })),
            _ => ("graph", json!({})),
        };
        self.calls.tool(&mut self.mcp, tool, arguments);
    }

    fn welcome(&mut self, rng: &mut Rng) {
        if self.members.len() < REGULARS + MAX_VISITORS {
            let (main, name) = (self.main().clone(), format!("visitor-{}", self.steps));
            self.git.run(&main, &format!("worktree add -b {name} ../{name} main"));
            self.members.push(Member::new(&name, main.sandbox.folder(&name), rng.bool()));
        }
    }

    /// A visitor's editor quits or is killed, and its worktree goes with or without git.
    fn see_off(&mut self, at: usize, rng: &mut Rng) {
        let (Member { name, checkout, editor, session, .. }, main) =
            (self.members.remove(at), self.main().clone());
        if let Some(session) = session {
            self.calls.hook(&checkout, &session, "SessionEnd", json!({}));
        }
        if let Some(editor) = editor.filter(|_| rng.bool()) {
            assert_eq!(editor.quit(), Some(0));
        }
        if rng.bool() {
            self.git.run(&main, &format!("worktree remove --force ../{name}"));
        } else {
            fs::remove_dir_all(&checkout.root).unwrap();
            self.git.run(&main, "worktree prune");
        }
        let branches = main.git(&[
            "branch",
            "--format=%(refname:short)",
            "--list",
            &name,
            &format!("*/{name}"),
        ]);
        self.git.run(&main, &format!("branch -D {branches}"));
    }

    /// Sends the visitors away and closes every buffer, since `check` reads the disk. Returns once
    /// no diagnostic has changed for longer than the servers' slow poll.
    pub(super) fn rest(&mut self) {
        let mut rng = self.rng.fork();
        while self.members.len() > REGULARS {
            self.see_off(REGULARS, &mut rng);
        }
        for Member { editor, open, .. } in &mut self.members {
            if let Some(editor) = editor {
                open.drain(..).for_each(|file| editor.close(&file.path()));
            }
        }
        let shown = || Vec::from_iter(self.editors().map(Editor::all_diagnostics));
        let is_still = || {
            let before = shown();
            sleep(Duration::from_secs(4));
            before == shown()
        };
        wait_for(is_still, |is_still| *is_still);
    }
}
