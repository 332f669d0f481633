//! Who can have a task's `accept` command run.

use acc_tests::{Checkout, Postgres, Reply, each, json};

use crate::fixture::{shop, shop_with};
use crate::tasks::{add, next};

const PLAN: &str = "[{ id: x, outcome: X, accept: echo yes > ran }]";
const REMEDY: &str = "acc-lsp tasks approve x";

fn finish(checkout: &Checkout, worker: &str) -> Reply {
    checkout.write("../done.yaml", "status: done");
    checkout.acc(&format!("handoff ../done.yaml --worker {worker}"))
}

/// Checks that `worker` cannot finish task `x`, and that its command has not run.
#[track_caller]
fn waits_for_approval(checkout: &Checkout, worker: &str) {
    finish(checkout, worker).exits(1).says(REMEDY);
    assert!(!checkout.path("ran").exists());
}

#[track_caller]
fn runs(checkout: &Checkout, worker: &str) {
    finish(checkout, worker).ok();
    assert!(checkout.path("ran").exists());
}

#[test]
fn a_command_from_a_tool_call_runs_only_once_it_is_approved() {
    for plan in [json!({ "tasks": PLAN }), json!({ "file": "plan.yaml" })] {
        let main = shop();
        main.write("plan.yaml", PLAN);
        let (mut agent, mut request) = (main.mcp(), plan);
        request["action"] = json!("add");
        request["as_coordinator"] = json!(true);
        assert_eq!(agent.call("tasks", request)["unapproved"], json!(["x"]));
        agent.call("tasks", json!({ "action": "next", "worker": "ada" }));
        agent.call("tasks", json!({ "action": "approve", "ids": ["x"] }));
        let refusal = agent.call("handoff", json!({ "handoff": "status: done", "worker": "ada" }));
        assert!(refusal.to_string().contains(REMEDY), "{refusal}");

        assert!(main.acc_text(&["tasks"]).contains("needs `tasks approve`"));
        assert!(main.acc_text(&["tasks", "approve"]).contains("`echo yes > ran`"));
        waits_for_approval(&main, "ada");
        let reply = main.acc("tasks approve x").ok();
        assert_eq!(each(&reply["approved"], "command"), ["echo yes > ran"]);
        agent.call("handoff", json!({ "handoff": "status: done", "worker": "ada" }));
        assert!(main.path("ran").exists());
    }
}

#[test]
fn integration_runs_no_command_that_is_not_approved() {
    let main = shop();
    main.mcp().call("tasks", json!({ "action": "add", "tasks": PLAN.replace("ran", "~/ran") }));
    let lent = main.acc("agents spawn x").ok();
    main.below(lent["checkout"].as_str().unwrap()).write(crate::fixture::POOL, "export {};\n");
    let (held, ran) = (main.acc("integrate x").exits(1), main.sandbox.folder("home").path("ran"));
    assert!(each(&held["held"], "reason")[0].contains(REMEDY) && !ran.exists());
    main.acc("tasks approve x").ok();
    main.acc("integrate x").ok();
    assert!(ran.exists());
}

#[test]
fn a_changed_command_needs_a_new_approval_which_adding_it_from_a_shell_gives() {
    let main = shop();
    add(&main, &PLAN.replace("yes", "YES"));
    main.mcp().call("tasks", json!({ "action": "add", "tasks": PLAN }));
    next(&main, "ada");
    waits_for_approval(&main, "ada");
    add(&main, PLAN);
    runs(&main, "ada");
}

#[test]
fn a_read_only_worker_and_its_child_approve_nothing() {
    let main = shop_with("roles: { reviewer: { read_only: true } }");
    main.acc("agents join rev --role reviewer").ok();
    main.acc("agents join child --parent rev").ok();
    main.write("../plan.yaml", PLAN);
    for worker in ["rev", "child"] {
        main.acc(&format!("tasks add ../plan.yaml --worker {worker}")).ok().says("tasks approve");
        main.acc(&format!("tasks approve x --worker {worker}")).exits(1).says("read-only");
        main.acc(&format!("agents spawn --worker {worker} hand -- true"))
            .exits(1)
            .says("read-only");
    }
    let editor = main.editor();
    editor.request("acc/tasks_add", json!({ "tasks": PLAN, "worker": "rev" }));
    next(&main, "rev");
    waits_for_approval(&main, "rev");
    editor.request("acc/tasks_approve", json!({ "all": true }));
    runs(&main, "rev");
}

#[test]
fn a_command_is_shown_with_its_line_breaks() {
    let main = shop();
    let tasks = json!([{ "id": "x", "outcome": "X", "accept": "true # note\necho more" }]);
    main.mcp().call("tasks", json!({ "action": "add", "tasks": tasks }));
    assert!(main.acc_text(&["tasks", "approve"]).contains(r#""true # note\necho more""#));
}

#[test]
fn an_approval_holds_only_in_its_own_clone() {
    let Some(server) = Postgres::start() else { return };
    let [laptop, desk] = crate::team::pair(&server.url());
    add(&laptop, PLAN);
    next(&desk, "ada");
    waits_for_approval(&desk, "ada");
    desk.acc("tasks approve --all").ok();
    runs(&desk, "ada");
}
