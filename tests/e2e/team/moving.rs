//! From local ledgers to the team's.

use acc_tests::{each, json};

use super::*;

#[test]
fn claims_tasks_and_history_move_and_the_first_to_arrive_keeps_a_contested_scope() {
    let Some(server) = Postgres::start() else { return };
    let origin = shop_with("max_concurrency: 8");
    let [laptop, desk] = ["laptop", "desk"].map(|name| clone(&origin, name));
    for (clone, scope) in [(&laptop, "src/api"), (&desk, "docs")] {
        let plan = format!(
            "tasks:\n- {{id: first, outcome: Do it, scopes: [{scope}]}}\n\
             - {{id: after-{}, outcome: Then, scopes: [x/{scope}], depends_on: [first]}}\n",
            &scope[..3]
        );
        clone.write("../plan.yaml", plan);
        clone.acc("tasks add ../plan.yaml --worker lead").ok();
        clone.acc("tasks next --worker tim").ok();
        clone.acc("claim src/auth --worker ada").ok();
        let bob = clone.worktree(&format!("bob-{}", &scope[..3]));
        bob.replace(LOGIN, "= 2", "= 22");
        assert_eq!(bob.check("ACC102").len(), 1);
    }
    laptop.acc("claim src/auth --worker cy --queue").ok();
    let mut editor = laptop.editor();
    editor.open(POOL);
    editor.wait_for_lens(POOL, "Free");

    let [laptop, desk] = [laptop, desk].map(|clone| join(clone, &server.url()));
    assert_eq!(laptop.claims(), ["tim src/api", "ada src/auth"]);
    let board = desk.acc("agents --worker ada").ok();
    assert!(board.notices().contains(&"lost".to_owned()), "{board:#?}");
    assert_eq!(each(&board["queue"], "worker"), ["cy@laptop"]);
    assert_eq!(desk.claims(), ["tim docs", "tim@laptop src/api", "ada@laptop src/auth"]);
    assert_eq!(board["claims"][0]["task"], "first-desk");
    let tasks = laptop.acc("tasks list").ok();
    assert_eq!(each(&tasks["tasks"], "id"), ["first", "after-src", "first-desk", "after-doc"]);
    assert_eq!(each(&tasks["tasks"], "status"), ["running", "waiting", "running", "waiting"]);
    let log = desk.acc_text(&["log", "--limit", "100"]);
    assert!(
        log.contains("On laptop: `ada` claimed `src/auth`")
            && log.contains("  `ada` claimed `src/auth`"),
        "{log}"
    );
    let open = laptop.acc("conflicts").ok();
    assert_eq!(each(&open["conflicts"], "id"), ["2", "1"]);
    assert!(!laptop.path(".git/acc/ledger.db").exists());

    // The editor that was running has moved too.
    desk.acc("claim src/db --worker dee").ok();
    editor.wait_for_lens(POOL, "Claimed by dee@desk");
    assert_eq!(editor.request("acc/claim", json!({ "scopes": ["y"] }))["status"], "granted");
    assert!(desk.claims().contains(&"Tester@laptop y".to_owned()));
}

#[test]
fn a_url_that_never_answered_leaves_the_local_ledger_in_use() {
    let Some(server) = Postgres::start() else { return };
    let laptop = clone(&shop(), "laptop");
    laptop.acc("claim src/auth --worker ada").ok();
    let laptop = join(laptop, &format!("{}x", server.url()));
    laptop.acc("agents").exits(1).says("does not exist");
    laptop.git(&["config", "--unset", "acc.ledgerUrl"]);
    assert_eq!(laptop.claims(), ["ada src/auth"]);
}
