//! What is asked. Each group of operations leaves the repository ready for the same group again.

use std::fs::File;

use acc_tests::{Json, json};

use super::Growth::{Claims, Nothing, Repository, Tasks};
use super::sites::{HOME, SPARE_TASK};
use super::visit::{Door, Visit};
use crate::kit::{hook, time};
use crate::ownership::claim_to_lens;

pub(super) const FILE: &str = "homeassistant/components/hue/light.py";

pub(super) type Group = fn(&mut Visit);

pub(super) fn groups(door: Door) -> Vec<Group> {
    match door {
        Door::Cli => [OPERATIONS, COMMANDS].concat(),
        Door::Lsp => [EDITOR, OPERATIONS].concat(),
        Door::Mcp => OPERATIONS.to_vec(),
        Door::Hook => vec![session],
    }
}

/// Those that move the base come last, since a server then has much to look at.
const OPERATIONS: &[Group] = &[
    claims,
    |at| _ = at.ask("agents", Claims, "agents", json!({})),
    |at| _ = at.ask("log", Nothing, "log", json!({})),
    |at| _ = at.ask("init", Nothing, "init", json!({})),
    |at| _ = at.ask("join", Nothing, "agents join child --parent bench", child()),
    dismiss,
    |at| _ = at.ask("tasks", Tasks, "tasks", json!({})),
    |at| _ = at.ask("tasks available", Nothing, "tasks available", json!({})),
    coordinate,
    |at| _ = at.ask("memory", Nothing, "memory", json!({})),
    |at| _ = at.ask("conflicts --cached", Nothing, "conflicts --cached", json!({ "cached": true })),
    |at| _ = at.ask("inspect", Repository, "agents inspect", json!({})),
    leave,
    |at| _ = at.ask("check", Repository, "check --exit-zero", json!({ "exit_zero": true })),
    |at| _ = at.ask("graph", Repository, &format!("graph {HOME}"), json!({ "path": HOME })),
    |at| _ = at.ask("context", Repository, &format!("context {FILE}"), json!({ "path": FILE })),
    |at| _ = at.ask("impact", Repository, &format!("impact {FILE}"), json!({ "path": FILE })),
    |at| _ = at.ask("plan", Repository, &format!("plan --scopes {HOME}"), scopes(HOME)),
    task,
    |at| {
        let line = format!("tasks brief {SPARE_TASK}");
        at.ask("tasks brief", Repository, &line, json!({ "id": SPARE_TASK }));
    },
    |at| _ = at.ask("tasks report", Repository, "tasks report", json!({})),
    conflict,
    spawn,
    logs,
    run,
    integrate,
];

const COMMANDS: &[Group] = &[
    guard,
    |at| _ = at.ask("doctor", Repository, "doctor", json!({})),
    |at| _ = at.ask("setup --dry-run", Nothing, "setup claude-code --dry-run", json!({})),
    |at| _ = at.ask("explain", Nothing, "explain ACC102", json!({})),
];

const EDITOR: &[Group] = &[
    |at| {
        let start = json!({ "line": 0, "character": 0 });
        let range = json!({ "start": start, "end": { "line": 100, "character": 0 } });
        let asked = json!({ "diagnostics": [], "triggerKind": 1 });
        at.look("lenses", "textDocument/codeLens", json!({}));
        at.look("inlay hints", "textDocument/inlayHint", json!({ "range": range }));
        at.look("hover", "textDocument/hover", json!({ "position": start }));
        let actions = json!({ "range": range, "context": asked });
        at.look("code actions", "textDocument/codeAction", actions);
    },
    |at| {
        let other = &at.site.other;
        let time = claim_to_lens(at.editor(), FILE, other, &[FILE, "--worker=other"]);
        at.note("another's claim, until its lens", Nothing, time);
    },
];

fn scopes(path: &str) -> Json {
    json!({ "scopes": [path] })
}

fn child() -> Json {
    json!({ "name": "child", "parent": "bench" })
}

fn claims(at: &mut Visit) {
    at.ask("claim", Nothing, &format!("claim {FILE}"), scopes(FILE));
    at.ask("renew", Nothing, "renew", json!({}));
    at.ask("owner", Nothing, &format!("owner {FILE}"), json!({ "path": FILE }));
    at.ask("release", Nothing, &format!("release {FILE}"), scopes(FILE));
}

fn dismiss(at: &mut Visit) {
    at.site.main.acc("agents join first").ok();
    at.site.main.acc("agents join second --parent first").ok();
    at.site.main.acc("agents join third --parent second").exits(1);
    at.ask("dismiss", Nothing, "dismiss --as-coordinator", json!({ "as_coordinator": true }));
}

fn leave(at: &mut Visit) {
    at.command("agents join child --parent bench");
    at.ask("leave", Repository, "agents leave child", json!({ "name": "child" }));
}

fn coordinate(at: &mut Visit) {
    for to in ["failed", "retry"] {
        let line = format!("tasks move {SPARE_TASK} {to} --as-coordinator");
        let params = json!({ "id": SPARE_TASK, "to": to, "as_coordinator": true });
        at.ask("tasks move", Nothing, &line, params);
    }
    let line = "tasks limit --as-coordinator";
    at.ask("tasks limit", Nothing, line, json!({ "as_coordinator": true }));
}

/// Writes a document outside the repository, and returns its path.
fn document(at: &Visit, content: &Json) -> String {
    let home = at.site.main.sandbox.folder("home");
    home.write("document.json", content.to_string());
    home.path("document.json").to_str().unwrap().to_owned()
}

/// A plan of one task that has a new file to write, and that task's id.
fn plan(at: &Visit) -> (Json, String) {
    let id = at.site.fresh("task");
    (json!({ "tasks": [{ "id": id, "outcome": "Write", "scopes": [format!("{id}.txt")] }] }), id)
}

fn task(at: &mut Visit) {
    let (plan, id) = plan(at);
    at.ask("tasks add", Repository, &format!("tasks add {}", document(at, &plan)), plan);
    at.ask("tasks next", Repository, &format!("tasks next {id}"), json!({ "id": id }));
    let done = json!({ "status": "done" });
    let line = format!("handoff {}", document(at, &done));
    at.ask("handoff", Repository, &line, json!({ "handoff": done }));
}

/// The other worktree writes inside the worker's claim.
fn conflict(at: &mut Visit) {
    let (other, original) = (&at.site.other, at.site.other.read(FILE));
    let edit = |at: &Visit| other.write(FILE, format!("{original}# {}\n", at.site.fresh("edit")));
    at.command(&format!("claim {FILE}"));
    edit(at);
    let open = at.ask("conflicts", Repository, "conflicts", json!({}));
    let id = open["conflicts"][0]["id"].as_str().expect("a conflict");
    at.ask("diff", Repository, &format!("diff {FILE}"), json!({ "path": FILE }));
    let line = format!("resolve {id} --strategy merge --as-coordinator");
    let params = json!({ "id": id, "strategy": "merge", "as_coordinator": true });
    at.ask("resolve", Repository, &line, params);
    edit(at);
    at.ask("accept", Repository, &format!("accept {FILE}"), json!({ "path": FILE }));
    other.write(FILE, &original);
    at.command("release");
}

fn spawn(at: &mut Visit) {
    let line = "agents spawn sleeper -- sleep 60";
    at.ask("spawn", Repository, line, json!({ "name": "sleeper", "command": ["sleep", "60"] }));
    at.ask("stop", Repository, "agents stop sleeper", json!({ "name": "sleeper" }));
}

fn logs(at: &mut Visit) {
    at.ask("logs", Nothing, "agents logs sleeper", json!({ "name": "sleeper" }));
}

fn run(at: &mut Visit) {
    let (mut plan, id) = plan(at);
    let line = format!("run {} -- touch {id}.txt", document(at, &plan));
    plan["command"] = json!(["touch", format!("{id}.txt")]);
    at.ask("run", Repository, &line, plan);
}

/// A branch with one new file, made without a checkout.
fn integrate(at: &mut Visit) {
    let (name, home) = (at.site.fresh("branch"), at.site.main.sandbox.folder("home"));
    let commit = format!(
        "commit refs/heads/{name}\ncommitter Tester <tester@example.invalid> now\ndata 3\nAdd\n\
         from main^0\nM 644 inline {name}.txt\ndata 0\n"
    );
    home.write("commit", commit);
    let mut import = at.site.main.command("git");
    import.args(["fast-import", "--date-format=now"]);
    time(import.stdin(File::open(home.path("commit")).unwrap()));
    at.ask("integrate", Repository, &format!("integrate {name}"), json!({ "names": [name] }));
}

/// With one staged file.
fn guard(at: &mut Visit) {
    let (main, original) = (&at.site.main, at.site.main.read(FILE));
    main.write(FILE, original.clone() + "# staged\n");
    main.git(&["add", FILE]);
    at.ask("guard", Repository, "guard", json!({}));
    main.write(FILE, original);
    main.git(&["add", FILE]);
}

/// An agent's session with one edit and one shell command.
fn session(at: &mut Visit) {
    let (main, original) = (&at.site.main, at.site.main.read(FILE));
    let shell =
        json!({ "tool_name": "Bash", "tool_use_id": "1", "tool_input": { "command": "ls" } });
    at.hook("a session starts", Claims, "SessionStart", json!({}));
    at.hook("before an edit", Nothing, "PreToolUse", hook::edit(main, FILE));
    main.write(FILE, format!("{original}# {}\n", at.site.fresh("edit")));
    at.hook("after an edit", Nothing, "PostToolUse", hook::edit(main, FILE));
    at.hook("before a shell command", Claims, "PreToolUse", shell.clone());
    at.hook("after a shell command", Claims, "PostToolUse", shell);
    at.hook("a turn ends", Claims, "Stop", json!({}));
    at.hook("a session ends", Nothing, "SessionEnd", json!({}));
    main.write(FILE, original);
}
