//! What the ledger forgets, and when.

use acc_tests::{Checkout, each, wait_until_eq};
use rusqlite::Connection;

use crate::fixture::*;

fn ledger(main: &Checkout) -> Connection {
    Connection::open(main.path(".git/acc/ledger.db")).unwrap()
}

fn count(main: &Checkout, kind: &str) -> u32 {
    let sql = "SELECT count(*) FROM records WHERE kind = ?1";
    ledger(main).query_row(sql, [kind], |row| row.get(0)).unwrap()
}

/// Moves the dates that retention goes by into the past, and has a command look at the ledger.
fn let_days_pass(main: &Checkout, days: i64) {
    let sql = "UPDATE records SET body = json_set(body, ?1, (body ->> ?1) - ?2) WHERE body ->> ?1";
    for field in ["$.at", "$.last_seen"] {
        ledger(main).execute(sql, (field, days * 86_400_000_000)).unwrap();
    }
    main.acc("conflicts --worker onlooker");
}

#[test]
fn after_a_week_absent_workers_leave_and_what_is_over_is_forgotten() {
    let main = shop();
    main.acc("agents join reviewer --role review").ok();
    main.worktree("away").acc("claim docs --read --worker away").ok();
    main.acc("claim src/auth --worker passing").ok();
    main.acc("release src/auth --worker lead --as-coordinator").ok();
    let left = || {
        let log = main.acc("log --worker onlooker").ok();
        let mut messages = each(&log["events"], "message");
        messages.retain(|message| message.ends_with(" left"));
        messages
    };

    let_days_pass(&main, 6);
    assert_eq!((count(&main, "ended_claim"), count(&main, "notice"), left()), (1, 1, vec![]));
    let_days_pass(&main, 2);
    assert_eq!((count(&main, "ended_claim"), count(&main, "notice")), (0, 0));
    assert_eq!(left(), ["`lead` left", "`passing` left"]);
    main.acc("claim src/auth --worker passing").ok();
}

#[test]
fn work_that_was_stashed_is_forgotten_with_its_worktree() {
    let main = shop();
    let visitor = main.worktree("visitor");
    visitor.write("notes.txt", "one\n");
    main.acc("conflicts").ok();
    visitor.git(&["stash", "--include-untracked"]);
    main.acc("conflicts").ok();
    assert_eq!(count(&main, "shelved"), 1);
    main.git(&["worktree", "remove", "../visitor"]);
    main.acc("conflicts").ok();
    assert_eq!(count(&main, "shelved"), 0);
}

#[test]
fn the_post_of_a_killed_server_goes_after_its_worktree() {
    let main = shop();
    let post = main.path(".git/acc/posts/visitor.json");
    let killed = main.worktree("visitor").editor();
    wait_until_eq(|| post.exists(), true);
    drop(killed);
    main.git(&["worktree", "remove", "../visitor"]);
    let _editor = main.editor();
    wait_until_eq(|| post.exists(), false);
}
