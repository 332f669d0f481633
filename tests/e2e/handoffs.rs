//! Briefs, handoffs and memory.

use acc_tests::{Checkout, each, json};

use crate::fixture::{LOGIN, POOL, ROUTES, SESSION, shop, shop_with};
use crate::tasks::{LEAD, PLAN, add, hand_off, next, statuses};

fn brief(main: &Checkout, arguments: &str) -> String {
    main.acc(&format!("tasks brief {arguments}")).ok()["brief"].as_str().unwrap().to_owned()
}

#[test]
fn a_handoff_is_held_against_the_real_diff() {
    let main = shop();
    add(&main, &PLAN.replace("[src/auth]", "[src/auth], token_budget: 1000"));
    let ada = main.worktree("ada");
    next(&ada, "ada");
    ada.replace(LOGIN, "one = 1", "one = 10");
    ada.commit("Count higher");
    std::fs::remove_file(ada.path(SESSION)).unwrap();
    hand_off(&main, "lead --as-coordinator", "{ status: done, task: auth }")
        .exits(1)
        .says("in another checkout");

    let handoff = format!("status: done\ntokens: 1,200\nchanges:\n  modified: [{LOGIN}, {POOL}]");
    let retried = "ada --task auth --request-id once";
    let reply = hand_off(&ada, retried, &handoff).ok();
    assert_eq!(reply["handoff"]["unreported"], json!([SESSION]));
    assert_eq!(reply["handoff"]["unchanged"], json!([POOL]));
    assert_eq!(reply["differences"][2], "Used 1200 tokens of a budget of 1000");
    assert_eq!(hand_off(&ada, retried, &handoff).ok()["handoff"], reply["handoff"]);

    let report = main.acc("tasks report").ok();
    assert_eq!(each(&report["handoffs"], "task"), ["auth"]);
    assert_eq!(report["unexamined"], json!([{ "path": ROUTES, "through": LOGIN }]));
}

#[test]
fn workers_in_one_checkout_answer_for_their_own_files_committed_or_not() {
    let main = shop();
    add(&main, PLAN);
    assert_eq!([next(&main, "ada"), next(&main, "bob")], ["auth", "db"]);
    main.replace(LOGIN, "one = 1", "one = 10");
    main.commit("Count higher");
    main.write(POOL, "export const size = 8;\n");
    for (worker, file) in [("bob", POOL), ("ada", LOGIN)] {
        let reply = hand_off(&main, worker, &format!("{{ status: done, changes: [{file}] }}")).ok();
        assert_eq!(reply["handoff"]["changed"], json!([file]));
        assert_eq!(reply["differences"], json!([]));
    }
}

#[test]
fn a_task_is_not_done_until_its_command_passes() {
    let main = shop();
    let command = "echo checking $ACC_TASK; test -f src/db/ok";
    add(&main, &format!("[{{ id: db, outcome: Grow, scopes: [src/db], accept: '{command}' }}]"));
    next(&main, "ada");
    main.acc("tasks move db done --worker ada").exits(1).says("has to pass first");
    hand_off(&main, "ada", "status: done").exits(1).says("checking db");
    assert_eq!(main.claims(), ["ada src/db"]);
    main.write("src/db/ok", "");
    hand_off(&main, "ada", "status: done").ok().says("is done");

    add(&main, "[{ id: slow, outcome: Wait, accept: sleep 600, timeout: 1s }]");
    next(&main, "ada");
    hand_off(&main, "ada", "status: done").exits(1).says("was stopped after 1s");
}

#[test]
fn a_malformed_handoff_names_its_line_and_changes_nothing() {
    let main = shop();
    add(&main, PLAN);
    next(&main, "ada");
    for (rest, words) in [
        ("status: finished-ish", "`status` must be one of"),
        ("riks: [none]\nstatus: done", "the nearest known key is `risks`"),
        ("tokens: many\nstatus: done", "`tokens` must be a whole number"),
        ("status: done: yes", "Not valid YAML"),
    ] {
        let handoff = format!("discoveries: [A fact]\n{rest}\n");
        hand_off(&main, "ada", &handoff).exits(1).says(".yaml:2: ").says(words);
    }
    hand_off(&main, "ada", "").exits(1).says(".yaml:1: `status`");
    hand_off(&main, "bob", "{ status: done, task: auth }").exits(1).says("not yours");
    let report = main.acc("tasks report").ok();
    assert_eq!([&report["handoffs"], &report["discoveries"]], [&json!([]); 2]);
    assert_eq!(statuses(&main)[0], "auth running");
}

#[test]
fn only_a_coordinator_makes_a_discovery_memory() {
    let main = shop();
    main.write("src/auth/AGENTS.md", "# Auth\n");
    main.commit("Describe auth");
    add(&main, PLAN);
    let ada = main.worktree("ada");
    next(&ada, "ada");
    let facts = "status: done\ndiscoveries: [Tokens are UTC, Tokens are UTC, A guess]";
    hand_off(&ada, "ada", facts).ok();
    let (ids, memory) =
        (each(&ada.acc("memory").ok()["discoveries"], "id"), "src/auth/.acc-memory.md");
    ada.acc("memory accept --all").exits(1).says("Only a coordinator");
    main.acc(&format!("memory accept {} 999 {LEAD}", ids[0])).exits(1).says("No discovery 999");
    assert!(!main.path(memory).exists());

    main.acc(&format!("memory drop {} {LEAD}", ids[2])).ok();
    assert_eq!(main.acc(&format!("memory accept --all {LEAD}")).ok()["written"], json!([memory]));
    assert!(main.read(memory).ends_with("\n\nTokens are UTC\n"));
    assert_eq!(main.read(memory).matches("UTC").count(), 1);
    assert_eq!(main.git(&["status", "--porcelain"]), "");
    assert!(brief(&ada, "auth").contains("Tokens are UTC"));
    assert!(!brief(&ada, "db").contains("Tokens are UTC"));
}

#[test]
fn a_brief_has_its_own_task_and_neighbours_within_a_budget() {
    let main = shop();
    add(&main, &PLAN.replace("[src/auth]", "[src/auth], constraints: [No new packages]"));
    main.acc("claim src/api --worker neighbour-agent").ok();
    next(&main, "far-agent db");
    let (auth, db) = (brief(&main, "auth"), brief(&main, "db"));
    assert!(auth.contains("No new packages") && auth.contains("neighbour-agent"), "{auth}");
    assert!(!auth.contains("far-agent") && !auth.contains("Grow the pool"), "{auth}");
    assert_eq!(auth.split("## Task").next(), db.split("## Task").next());
    let cut = brief(&main, "auth --max-bytes 1");
    assert!(cut.contains("No new packages") && !cut.contains("neighbour-agent"), "{cut}");

    let template = format!("```{}```", db.split("```").nth(1).unwrap());
    hand_off(&main, "far-agent", &template).ok().says("is done");
}

#[test]
fn a_large_window_gets_earlier_handoffs_whole() {
    for (window, is_whole) in [(499_999, false), (500_000, true)] {
        let main = shop_with(&format!("context_window: {window}"));
        add(&main, PLAN);
        next(&main, "ada");
        hand_off(&main, "ada", "{ status: done, summary: Refreshed, risks: [Clock skew] }").ok();
        let api = brief(&main, "api");
        assert_eq!((api.contains("Refreshed"), api.contains("Clock skew")), (true, is_whole));
    }
}
