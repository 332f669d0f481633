//! Taking, moving and failing tasks.

use std::io::{BufRead, BufReader};

use acc_tests::{Checkout, Reply, each, json, wait_until_eq};

use crate::fixture::{POOL, SESSION, shop, shop_with};

pub(crate) const LEAD: &str = "--worker lead --as-coordinator";

/// `api` imports `auth`, and `db` stands alone.
pub(crate) const PLAN: &str = "\
- { id: api, outcome: Add a route, scopes: [src/api] }
- { id: auth, outcome: Refresh tokens, scopes: [src/auth] }
- { id: db, outcome: Grow the pool, scopes: [src/db] }
";

/// Runs `line` on a file that holds `text` and lies outside the checkout.
#[track_caller]
pub(crate) fn with_file(checkout: &Checkout, line: &str, text: &str) -> Reply {
    let files = checkout.sandbox.folder("files");
    files.write("input.yaml", text);
    let file = files.path("input.yaml");
    let words = line.split_whitespace().chain(file.to_str());
    checkout.acc_args(&words.collect::<Vec<_>>())
}

#[track_caller]
pub(crate) fn add(main: &Checkout, plan: &str) -> Reply {
    with_file(main, "tasks add", plan).ok()
}

/// The id of the task that `worker` gets. Further arguments may follow its name.
#[track_caller]
pub(crate) fn next(checkout: &Checkout, worker: &str) -> String {
    let reply = checkout.acc(&format!("tasks next --worker {worker}")).ok();
    reply["task"]["id"].as_str().unwrap().to_owned()
}

#[track_caller]
pub(crate) fn hand_off(checkout: &Checkout, worker: &str, handoff: &str) -> Reply {
    with_file(checkout, &format!("handoff --worker {worker}"), handoff)
}

/// Each task as `ID STATUS`.
#[track_caller]
pub(crate) fn statuses(main: &Checkout) -> Vec<String> {
    let list = main.acc("tasks --worker onlooker").ok();
    let pairs = each(&list["tasks"], "id").into_iter().zip(each(&list["tasks"], "status"));
    pairs.map(|(id, status)| format!("{id} {status}")).collect()
}

#[test]
fn racing_workers_never_get_one_task_twice() {
    let main = shop_with("max_concurrency: 16");
    // Half have no scope, so that no claim helps to keep them apart.
    let task = |n: usize| {
        let scope = if n.is_multiple_of(2) { format!("new/{n}") } else { String::new() };
        format!("- {{ id: t{n:02}, outcome: Work, scopes: [{scope}] }}\n")
    };
    add(&main, &(0..12).map(task).collect::<String>());
    let start = |n| main.acc_command(&["tasks", "next", "--worker", &format!("w{n}")]).spawn();
    let racers: Vec<_> = (0..16).map(start).collect();
    let replies = racers.into_iter().map(|it| Reply::from(it.unwrap().wait_with_output().unwrap()));
    let (won, lost): (Vec<_>, Vec<_>) = replies.partition(|reply| reply.code == 0);
    let mut ids: Vec<_> = won.iter().map(|reply| reply["task"]["id"].as_str().unwrap()).collect();
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter((0..12).map(|n| format!("t{n:02}"))));
    assert!(lost.iter().all(|reply| reply["status"] == "none"), "{lost:#?}");
    assert_eq!(main.claims().len(), 6);
}

#[test]
fn a_task_is_taken_with_all_its_claims_or_not_at_all() {
    let main = shop();
    add(&main, "[{ id: both, outcome: Both, scopes: [src/auth, src/db], reads: [src/api] }]");
    main.acc(&format!("claim {POOL} --worker bob")).ok();
    main.acc("tasks next both --worker ada").exits(1).says("claimed by `bob`");
    assert_eq!(main.claims(), [format!("bob {POOL}")]);
    main.acc("release --worker bob").ok();
    next(&main, "ada");
    assert_eq!(main.claims(), ["ada src/api", "ada src/auth", "ada src/db"]);
}

#[test]
fn a_failure_blocks_only_dependents_and_the_coordinator_decides() {
    let main = shop();
    add(&main, &format!("{PLAN}- {{ id: tidy, outcome: Tidy, scopes: [{SESSION}] }}"));
    let lead = |line: &str| main.acc(&format!("tasks {line} {LEAD}"));
    next(&main, "ada");
    hand_off(&main, "ada", "{ status: failed, summary: no key }").ok();
    assert_eq!(statuses(&main), ["auth failed", "db ready", "api blocked", "tidy ready"]);
    main.acc("tasks move auth retry --worker ada").exits(1);
    lead("move auth").exits(1).says("has no next phase");

    lead("move auth retry --for bob").ok();
    main.acc("tasks next auth --worker ada").exits(1).says("kept for `bob`");
    lead("move auth retry").ok();
    let again = main.acc("tasks next auth --worker ada").ok();
    assert_eq!(again["task"]["attempts"], 2);
    assert!(again["brief"].as_str().unwrap().contains("no key"));

    lead("move auth --for cy").ok();
    assert_eq!(main.claims(), ["cy src/auth"]);
    assert_eq!(main.acc("tasks --worker ada").notices(), ["lost"]);
    main.acc("tasks move auth person --worker cy").ok().says("with a person");
    assert!(main.claims().is_empty());
    lead("move auth skipped").ok();
    lead("move auth --for cy").exits(1).says("it is skipped");
    assert_eq!(statuses(&main), ["auth skipped", "db ready", "api ready", "tidy ready"]);
}

#[test]
fn a_task_outruns_its_time_and_fails_when_its_worker_goes() {
    let main = shop();
    add(&main, &PLAN.replace("[src/auth]", "[src/auth], timeout: 1s"));
    next(&main, "ada");
    wait_until_eq(|| main.check("ACC104").len(), 1);
    assert_eq!(main.acc("agents").ok()["tasks"][0]["overdue"], true);
    main.acc("agents leave --worker ada").ok();
    assert_eq!(statuses(&main), ["auth failed", "db ready", "api blocked"]);
}

#[test]
fn tasks_that_import_each_other_stay_with_one_owner_while_it_is_there() {
    let main = shop_with("phases: [implement, test]");
    main.write(SESSION, "import '../api/routes';\n");
    assert_eq!(add(&main, PLAN)["waves"], json!([["api", "db"], ["auth"]]));
    next(&main, "ada");
    main.acc("tasks move api --worker ada").ok().says("running in phase `test`");
    main.acc("tasks move api --worker ada").ok().says("is done");
    main.acc("tasks next auth --worker bob").exits(1).says("kept for `ada`");
    main.acc("agents leave --worker ada").ok();
    main.acc("tasks next auth --worker bob").ok();
}

#[test]
fn a_plan_added_again_keeps_progress_and_later_plans_build_on_it() {
    let main = shop();
    add(&main, PLAN);
    next(&main, "ada");
    assert_eq!(add(&main, PLAN)["added"], json!([]));
    let changed = PLAN.replace("Grow", "Shrink").replace("Refresh", "Drop");
    with_file(&main, "tasks add", &changed).exits(1).says("`auth` is under way");
    add(&main, "[{ id: docs, outcome: Describe it, depends_on: [db] }]");
    let ring = "[{ id: db, outcome: Again, depends_on: [docs] }]";
    with_file(&main, "tasks add", ring).exits(1).says("makes a cycle");
    add(&main, "[{ id: db, outcome: Again, depends_on: [api] }]");
    assert_eq!(statuses(&main), ["auth running", "api waiting", "db waiting", "docs waiting"]);
}

#[test]
fn under_strict_cost_a_task_never_inherits_a_model() {
    let main = shop_with("strict_cost: true\nmodels: { economy: small }");
    add(&main, &PLAN.replace("] }", "], model: economy, effort: low }"));
    main.acc("tasks next --worker ada --model large").exits(1).says("needs model `small`");
    main.acc("tasks next --worker ada").exits(1).says("went back to the coordinator");
    assert_eq!(statuses(&main), ["auth returned", "db ready", "api blocked"]);

    let task = &main.acc("tasks next --worker ada --model small --effort high").ok()["task"];
    assert_eq!(task["requested"], json!({ "class": "economy", "model": "small", "effort": "low" }));
    assert_eq!(task["effective"], json!({ "model": "small", "effort": "high" }));
    main.acc(&format!("tasks move db --for bob {LEAD}")).ok().says("is ready");
}

#[test]
fn watching_shows_each_change_and_ends_with_its_reader() {
    let main = shop();
    add(&main, PLAN);
    let mut watcher = main.acc_command(&["agents", "status", "--watch"]).spawn().unwrap();
    let mut boards = BufReader::new(watcher.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(boards.next().unwrap().contains(r#""total":3"#));
    next(&main, "ada");
    assert!(boards.any(|board| board.contains(r#""running":1"#)));
    drop(boards);
    next(&main, "bob");
    wait_until_eq(|| watcher.try_wait().unwrap().is_some(), true);
    assert!(watcher.wait().unwrap().success());
}

#[test]
fn an_editor_and_an_mcp_client_share_the_tasks() {
    let main = shop();
    let (editor, mut server) = (main.editor(), main.mcp());
    assert_eq!(server.call("plan", json!({ "tasks": PLAN }))["waves"][1], json!(["api"]));
    let tasks = json!([{ "id": "db", "outcome": "Grow the pool", "scopes": ["src/db"] }]);
    assert_eq!(editor.request("acc/tasks_add", json!({ "tasks": tasks }))["added"], json!(["db"]));

    assert_eq!(server.call("tasks", json!({ "action": "next" }))["task"]["id"], "db");
    let handoff = json!({ "handoff": { "status": "done", "discoveries": ["Pools are lazy"] } });
    assert_eq!(server.call("handoff", handoff)["task"]["status"], "done");
    assert_eq!(editor.request("acc/tasks", json!({}))["tasks"][0]["status"], "done");

    let id = &server.call("tasks", json!({ "action": "memory" }))["discoveries"][0]["id"];
    let accept = json!({ "action": "memory_accept", "ids": [id], "as_coordinator": true });
    assert_eq!(server.call("tasks", accept)["written"], json!(["src/db/.acc-memory.md"]));
    assert_eq!(server.call("tasks", json!({ "action": "go" }))["error"]["kind"], "usage");
}
