//! `acc-lsp mcp`. The official client calls it in `tests/suites/mcp`.

use std::fs::File;

use acc_tests::{Checkout, Json, McpClient, binary, each, json, wait_for, wait_until_eq};

use crate::fixture::{LOGIN, POOL, ROUTES, claimed_shop, plain_shop, shop, snapshot};

fn claim(server: &mut McpClient, scope: &str) -> Json {
    server.call("claim", json!({ "scopes": [scope] }))
}

fn on_board(main: &Checkout, list: &str, field: &str) -> Vec<String> {
    each(&main.acc("agents --worker onlooker").ok()[list], field)
}

#[track_caller]
fn assert_says(text: &Json, words: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(words)), "{words}: {text}");
}

#[test]
fn two_servers_are_two_workers_and_neither_is_the_person() {
    let main = shop();
    let (mut first, mut second) = (main.mcp(), main.mcp());
    first.call("impact", json!({ "path": LOGIN }));
    assert_eq!(first.call("agents", json!({}))["workers"], json!([]));

    let granted = first.call("claim", json!({ "scopes": ["src/auth"], "note": "tokens" }));
    let holder = granted["worker"].as_str().unwrap();
    assert!(holder.starts_with("claude-"), "{granted}");
    let refused = claim(&mut second, LOGIN);
    assert_eq!(refused["status"], "refused");
    assert_says(&refused["message"], &format!("claimed by `{holder}` (tokens;"));
    assert_says(&refused["hint"], "(queue: true), or wait in it (wait: SECS)");
    let error = second.call("release", json!({ "scopes": ["src/auth"] }));
    assert_says(&error["error"]["hint"], "(as_coordinator: true)");
    assert_eq!(on_board(&main, "workers", "person"), ["false", "false"]);

    first.close();
    second.close();
    assert_eq!(on_board(&main, "workers", "name"), [holder]);
    assert_eq!(main.claims(), [format!("{holder} src/auth")]);
}

#[test]
fn a_server_that_is_told_to_end_leaves_the_board() {
    let (main, _ada) = claimed_shop();
    let mut server = main.mcp();
    claim(&mut server, LOGIN);
    assert_eq!(on_board(&main, "workers", "name").len(), 2);
    main.command("sh").args(["-c", &format!("kill {}", server.pid())]).status().unwrap();
    wait_until_eq(|| on_board(&main, "workers", "name"), ["ada"]);
}

#[test]
fn any_reply_carries_the_notices_once() {
    let (main, ada) = claimed_shop();
    let mut server = main.mcp();
    let mut notices =
        |tool: &str, arguments| each(&server.call(tool, arguments)["notices"], "kind");
    notices("claim", json!({ "scopes": ["src/db"], "read": true }));
    notices("claim", json!({ "scopes": [LOGIN], "queue": true }));
    ada.acc("release").ok();
    assert_eq!(notices("graph", json!({})), ["granted"]);
    assert!(notices("agents", json!({})).is_empty());

    main.acc("claim src/auth --take-over --as-coordinator --worker lead").ok();
    assert_eq!(notices("context", json!({ "path": POOL })), ["lost"]);

    ada.write(POOL, "export const size = 8;\n");
    wait_until_eq(|| notices("owner", json!({ "path": POOL })), ["changed"]);
}

#[test]
fn a_waiting_claim_holds_up_nothing_and_ends_when_cancelled() {
    let (main, ada) = claimed_shop();
    let mut server = main.mcp();
    let wait = json!({ "name": "claim", "arguments": { "scopes": [LOGIN], "wait": 600 } });
    let queued = || on_board(&main, "queue", "worker").len();

    let id = server.begin("tools/call", wait.clone());
    wait_until_eq(queued, 1);
    assert_eq!(claim(&mut server, POOL)["status"], "granted");
    main.acc("release src/db --as-coordinator --worker lead").ok();
    server.send(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
    wait_until_eq(queued, 0);
    // The cancelled call's answer was dropped, and its notices were not.
    wait_until_eq(|| each(&server.call("agents", json!({}))["notices"], "kind"), ["lost"]);

    let id = server.begin("tools/call", wait.clone());
    wait_until_eq(queued, 1);
    ada.acc("release").ok();
    assert_eq!(server.finish(id)["result"]["structuredContent"]["status"], "granted");

    let mut leaving = main.mcp();
    leaving.begin("tools/call", wait);
    wait_until_eq(queued, 1);
    leaving.close();
    assert_eq!(queued(), 0);
}

#[test]
fn a_call_may_name_its_worker_its_powers_and_its_id() {
    let main = shop();
    let mut named = main.command(binary());
    let mut server = McpClient::start(named.arg("mcp").env("ACC_WORKER", "ada"), &[]);
    assert_eq!(claim(&mut server, POOL)["worker"], "ada");
    assert_eq!(on_board(&main, "workers", "running"), ["true"]);

    let release = json!({
        "scopes": [POOL], "worker": "lead", "as_coordinator": true, "request_id": "once",
    });
    let released = server.call("release", release.clone());
    assert_eq!((&released["worker"], &released["released"]), (&json!("lead"), &json!([POOL])));
    assert_eq!(server.call("release", release), released);
}

#[test]
fn while_off_nothing_is_written_and_the_graph_follows_the_files() {
    let main = plain_shop();
    let before = snapshot(&main.sandbox.root);
    let mut server = main.mcp();
    let off = claim(&mut server, LOGIN);
    assert_eq!(off["status"], "disabled");
    assert_eq!(each(&off["diagnostics"], "code"), ["ACC105"]);
    let mut users = || each(&server.call("impact", json!({ "path": POOL }))["dependents"], "path");
    assert!(users().is_empty());
    assert_eq!(snapshot(&main.sandbox.root), before);

    main.write(ROUTES, "import { size } from \"../db/pool\";\n");
    wait_until_eq(users, [ROUTES]);
}

#[test]
fn outside_any_project_roots_or_an_absolute_path_say_which() {
    let main = shop();
    let other = main.sandbox.repository("other", &[]);
    other.acc("init").ok();
    let home = main.sandbox.folder("home");

    let mut server = home.mcp();
    assert_says(&claim(&mut server, LOGIN)["error"]["hint"], "absolute path");
    assert_eq!(claim(&mut server, main.path(LOGIN).to_str().unwrap())["scopes"], json!([LOGIN]));
    assert_eq!(server.call("release", json!({}))["released"], json!([LOGIN]));

    let mut server = McpClient::start(home.command(binary()).arg("mcp"), &[&main, &other]);
    claim(&mut server, POOL);
    claim(&mut server, other.path("new.ts").to_str().unwrap());
    assert_eq!(on_board(&main, "claims", "scope"), [POOL]);
    assert_eq!(on_board(&other, "claims", "scope"), ["new.ts"]);

    let stray = claim(&mut main.mcp(), other.path("stray.ts").to_str().unwrap());
    assert_eq!(stray["error"]["code"], "ACC080");
}

#[test]
fn a_long_answer_is_cut_and_says_by_how_much() {
    let main = shop();
    let mut server = main.mcp();
    let scopes: Vec<String> = (0..300).map(|n| format!("src/new/{n}.ts")).collect();
    assert_eq!(server.call("claim", json!({ "scopes": scopes }))["status"], "granted");
    let board = server.call("agents", json!({}));
    assert!((12_000..16_500).contains(&board.to_string().len()), "{board}");
    let shown = board["claims"].as_array().unwrap().len();
    assert_eq!(board["omitted"], json!({ "claims": 300 - shown }));

    main.acc("release src/new --as-coordinator --worker lead").ok();
    let told = wait_for(|| server.call("agents", json!({})), |it| it["notices"].is_array());
    assert_eq!(told["omitted"], json!({ "notices": 270 }));
}

#[test]
fn bad_input_is_explained_and_the_server_goes_on() {
    let main = shop();
    let mut server = main.mcp();
    for (arguments, words) in [
        (json!({}), "at least one scope"),
        (json!({ "scopes": "src" }), "expected a sequence"),
        (json!({ "scope": ["src"] }), "unknown field `scope`"),
        (json!({ "scopes": ["src"], "lease": "soon" }), "duration"),
        (json!({ "scopes": ["../elsewhere"] }), "outside the project"),
    ] {
        assert_says(&server.call("claim", arguments)["error"]["message"], words);
    }
    let unknown = server.request("tools/call", json!({ "name": "conquer" }));
    assert_says(&unknown["error"]["message"], "no tool `conquer`");

    let huge = json!({ "name": "claim", "arguments": { "note": "x".repeat(5 << 20) } });
    assert_eq!(server.request("tools/call", huge)["error"]["code"], -32600);
    server.write("this is not JSON\n");
    let nulls = json!({ "scopes": [POOL], "read": null, "note": null });
    assert_eq!(server.call("claim", nulls)["status"], "granted");
}

/// Reports an event of Claude Code, whose process is this one. Returns what the hook printed.
fn hook(at: &Checkout, event: &str, mut fields: Json) -> String {
    fields["hook_event_name"] = json!(event);
    fields["session_id"] = json!(fields["session_id"].as_str().unwrap_or("one"));
    fields["cwd"] = json!(at.root);
    let home = at.sandbox.folder("home");
    home.write("event.json", fields.to_string());
    let mut command = at.command(binary());
    command.args(["hook", "claude-code"]).stdin(File::open(home.path("event.json")).unwrap());
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

fn may_edit(at: &Checkout, file: &str) -> bool {
    let edit = json!({ "tool_name": "Edit", "tool_input": { "file_path": at.path(file) } });
    !hook(at, "PreToolUse", edit).contains("deny")
}

#[test]
fn hooks_and_tools_are_one_worker_whichever_speaks_first() {
    for hook_is_first in [true, false] {
        let main = shop();
        let mut server = main.mcp();
        assert!(!hook_is_first || may_edit(&main, LOGIN));
        assert_eq!(claim(&mut server, "src/auth")["status"], "granted");
        assert!(may_edit(&main, LOGIN));
        assert_eq!(server.call("owner", json!({ "path": LOGIN }))["mine"], true);
        let workers = on_board(&main, "workers", "name");
        assert_eq!(workers.len(), 1);

        server.call("release", json!({}));
        server.close();
        assert_eq!(on_board(&main, "workers", "name"), workers, "the agent is still there");
    }
}

#[test]
fn a_server_stays_its_agent_when_a_second_session_starts_in_that_process() {
    let main = shop();
    let mut server = main.mcp();
    assert!(may_edit(&main, LOGIN));
    assert_eq!(claim(&mut server, "src/db")["status"], "granted");
    hook(&main, "SessionStart", json!({ "session_id": "two" }));
    assert_eq!(
        server.call("release", json!({ "scopes": ["src/db"] }))["released"],
        json!(["src/db"])
    );
}

#[test]
fn sub_agents_are_told_apart_and_act_in_their_own_checkouts() {
    let main = shop();
    let aside = main.worktree("aside");
    let mut named = main.command(binary());
    let mut server = McpClient::start(named.args(["mcp", "--worker", "ada"]), &[]);
    for (at, agent, call) in
        [(&main, None, "c0"), (&main, Some("a"), "c1"), (&aside, Some("b"), "c2")]
    {
        let tool = json!({
            "tool_name": "mcp__acc__claim", "tool_use_id": call,
            "agent_id": agent, "agent_type": agent,
        });
        hook(at, "PreToolUse", tool);
    }
    let mut granted = |scope: &str, meta: Json| {
        server.call_with("claim", json!({ "scopes": [scope] }), meta)["claims"][0].take()
    };
    assert_eq!(granted(ROUTES, json!({ "claudecode/toolUseId": "c0" }))["worker"], "ada");
    let first = granted(LOGIN, json!({ "claudecode/toolUseId": "c1" }));
    assert_says(&first["worker"], "/a-");
    assert_eq!(first["branch"], "main");
    let second = granted(POOL, json!({ "threadId": "b" }));
    assert_says(&second["worker"], "/b-");
    assert_eq!(second["branch"], "aside");
}
