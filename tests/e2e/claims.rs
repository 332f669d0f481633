//! Granting, releasing and leases, on the command line.

use std::thread::sleep;
use std::time::Duration;

use acc_tests::{each, json, wait_for};

use crate::fixture::*;

#[test]
fn an_overlapping_claim_is_refused_with_holder_note_and_time_left() {
    let (main, _ada) = claimed_shop();
    let refused = main.acc("claim src/auth/login.ts --worker bob").exits(1);
    assert_eq!(refused["status"], "refused");
    refused.says("`src/auth` is claimed by `ada` (tokens; 30m left)");
    assert!(main.acc_text(&["claim", "src", "--worker", "bob"]).contains("--queue"));
    assert_eq!(main.acc("owner src/auth/login.ts").ok()["owner"], "ada");
    assert_eq!(main.acc("owner src/db").ok()["owner"], json!(null));
}

#[test]
fn a_request_is_granted_whole_or_not_at_all() {
    let (main, _ada) = claimed_shop();
    main.acc("claim src/api src/auth src/db --worker bob").exits(1);
    assert_eq!(main.claims(), ["ada src/auth"]);
    main.acc("claim src/api src/db --worker bob").ok();
    main.acc("release src/api src/auth --worker bob").exits(1);
    assert_eq!(main.claims(), ["bob src/api", "ada src/auth", "bob src/db"]);
}

#[test]
fn names_ignore_case() {
    let main = shop();
    main.acc("claim src/db --worker Ada").ok();
    main.acc("claim src/db/pool.ts --worker ADA").ok();
    assert_eq!(each(&main.acc("agents")["workers"], "name"), ["Ada"]);
    main.acc("release src/db --worker ada").ok();
    assert!(main.claims().is_empty());
}

#[test]
fn releasing_what_you_do_not_hold_is_an_error() {
    let (main, ada) = claimed_shop();
    main.acc("release src/auth --worker bob").exits(1).says("holds no claim");
    main.acc("release --worker bob").exits(1).says("holds no claim");
    ada.acc("release src/auth/login.ts").exits(1);
    ada.acc("release").ok();
    ada.acc("release src/auth").exits(1);
}

#[test]
fn a_write_by_nobody_in_particular_is_refused() {
    let main = shop();
    main.acc("claim src").exits(2).says("which worker");
    let named = main.acc_command(&["claim", "src"]).env("ACC_WORKER", "ada").output().unwrap();
    assert!(named.status.success());
    assert_eq!(main.claims(), ["ada src"]);
}

#[test]
fn a_worktree_speaks_as_the_worker_who_first_claimed_there() {
    let tree = shop().worktree("feature");
    tree.acc("claim src/db --worker ada").ok();
    assert_eq!(tree.acc("claim src/api").ok()["worker"], "ada");
}

#[test]
fn a_read_claim_blocks_nobody_and_hears_of_changes() {
    let (main, ada) = claimed_shop();
    main.acc("claim src --read --worker bob").ok();
    ada.acc("claim src/db").ok();
    ada.replace(POOL, "4", "8");
    assert_eq!(main.acc("check --worker bob").notices(), ["changed"]);
    assert!(main.acc("check --worker bob").notices().is_empty());
}

#[test]
fn a_lapsed_lease_can_be_claimed_over_and_its_holder_is_told() {
    let main = shop();
    main.acc("claim src/db --lease 200ms --worker ada").ok();
    wait_for(|| main.claims(), Vec::is_empty);
    let granted = main.acc("claim src/db --worker bob").ok();
    assert!(granted["warnings"][0].as_str().unwrap().contains("had expired"));
    assert_eq!(main.acc("renew --worker ada").exits(1).notices(), ["lapsed"]);
    assert_eq!(main.claims(), ["bob src/db"]);
}

#[test]
fn coming_back_does_not_revive_a_lapsed_lease() {
    let main = shop_with("lease: 200ms");
    main.acc("claim src/db --worker ada").ok();
    wait_for(|| main.claims(), Vec::is_empty);
    assert_eq!(main.acc("agents --worker ada").notices(), ["lapsed"]);
    assert!(main.claims().is_empty());
}

#[test]
fn activity_renews_a_lease() {
    let (main, ada) = claimed_shop();
    ada.acc("renew --lease 100s").ok();
    let expiry = || main.acc("agents")["claims"][0]["expires_at"].as_str().unwrap().to_owned();
    let at_first = expiry();
    sleep(Duration::from_millis(1100));
    assert_eq!(expiry(), at_first, "another's look is not the holder's activity");
    ada.acc("owner src");
    let after_asking = expiry();
    assert!(after_asking > at_first);
    sleep(Duration::from_millis(1100));
    ada.replace(LOGIN, "one", "eins");
    main.acc("check");
    assert!(expiry() > after_asking, "a write in its worktree is");
    assert_eq!(ada.acc("renew --lease 2h").ok()["claims"][0]["seconds_left"], 7200);
}

#[test]
fn a_request_sent_again_gets_its_first_answer_and_does_nothing() {
    let main = shop();
    let first = main.acc("claim src/db --worker ada --request-id 1").ok();
    main.acc("release src/db --worker ada --request-id 2").ok();
    main.acc("release src/db --worker ada --request-id 2").ok();
    assert_eq!(main.acc("claim src/db --worker ada --request-id 1").envelope, first.envelope);
    assert!(main.claims().is_empty());
    main.acc("release src/db --worker ada --request-id 1").exits(2).says("already used");
    main.acc("claim src/db --worker bob --request-id 1").ok();
    assert_eq!(main.claims(), ["bob src/db"]);
}

#[test]
fn the_log_says_who_did_what() {
    let (main, ada) = claimed_shop();
    ada.acc("release").ok();
    let log = main.acc("log").ok();
    assert_eq!(each(&log["events"], "kind"), ["joined", "claimed", "released"]);
    assert_eq!(each(&log["events"], "worker"), ["ada"; 3]);
    assert_eq!(each(&main.acc("log --since 2")["events"], "kind"), ["released"]);
}

#[test]
fn names_and_notes_stay_text_in_a_terminal() {
    let main = shop();
    let (name, note) = ("x'; DROP TABLE records; --", "\u{1b}]0;title\u{7}\nforged line");
    main.acc_args(&["claim", "src", "--worker", name, "--note", note]).ok();
    for command in [&["agents"][..], &["log"], &["owner", "src"], &["claim", ".", "--worker=b"]] {
        let text = main.acc_text(command);
        assert!(text.contains(name) && !text.contains(['\u{1b}', '\u{7}']), "{text:?}");
        assert!(!text.contains("\nforged"), "{text:?}");
    }
}

#[test]
fn bad_arguments_are_usage_errors() {
    let main = shop();
    main.acc("claim src --worker ada --lease soon").exits(2).says("expected a duration");
    main.acc("claim --worker ada").exits(2).says("SCOPE");
    main.acc("check --code ACC999").exits(2).says("ACC999");
    main.acc("agents --root missing").exits(2).says("missing");
    main.acc_args(&["claim", "src", "--worker", &"n".repeat(101)]).exits(2).says("longer than");
}

#[test]
fn work_that_no_server_saw_renews_a_lease() {
    let main = shop();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    ada.acc("claim src/auth --lease 10m").ok();
    ada.acc("renew --lease 2s").ok();
    std::thread::sleep(std::time::Duration::from_millis(2100));
    ada.replace(LOGIN, "one", "eins");
    bob.acc("claim src/auth").exits(1).says("claimed by `ada`");
}

#[test]
fn claiming_again_gives_nothing_up() {
    let (_main, ada) = claimed_shop();
    ada.acc("claim src/auth --lease 2h").ok();
    let again = ada.acc("claim src/auth --read").ok().says("holds `src/auth` for 2h");
    assert_eq!(again["claims"][0]["mode"], "write");
}

#[test]
fn a_queued_worker_is_its_worktrees_worker() {
    let (main, ada) = claimed_shop();
    let tree = main.worktree("tree");
    tree.acc("claim src/auth --queue --worker bob").ok();
    ada.acc("release").ok();
    tree.acc("release").ok().says("`bob` released");
}

#[test]
fn a_worktree_made_again_starts_afresh() {
    let main = shop();
    let tree = main.worktree("tree");
    tree.acc("claim src/auth --worker old").ok();
    let path = tree.root.to_str().unwrap();
    main.git(&["worktree", "remove", path]);
    main.git(&["worktree", "add", "--quiet", path, "-b", "again"]);
    tree.acc("claim src/db").ok();
    assert_eq!(main.claims(), ["tree src/db"]);
}

#[test]
fn only_a_coordinator_removes_another_worker_who_is_told() {
    let (main, ada) = claimed_shop();
    let bob = main.worktree("bob");
    bob.acc("agents leave ada").exits(1).says("coordinator");
    bob.acc("agents leave ada --as-coordinator").ok();
    assert_eq!(ada.acc("agents").notices(), ["lost"]);
}

#[test]
fn a_request_id_serves_one_request() {
    let (_main, ada) = claimed_shop();
    ada.acc("claim src/db --request-id 1").ok();
    ada.acc("claim src/api --request-id 1").exits(2).says("already used");
}

#[test]
fn a_release_takes_what_it_can_of_a_glob_and_all_for_a_coordinator() {
    let main = shop();
    main.acc("claim src/auth/*.ts --worker ada").ok();
    main.write("src/auth/new.ts", "");
    main.acc("release src/auth/*.ts --worker ada").ok();
    main.acc("claim src/auth --worker ada").ok();
    main.acc("claim src/db --worker lead").ok();
    main.acc("release src --worker lead --as-coordinator").ok();
    assert!(main.claims().is_empty());
}

#[test]
fn a_scope_that_would_guard_the_wrong_place_is_refused() {
    let main = shop();
    main.write("README.md", "");
    main.below("src/auth").acc("claim README.md --worker ada").exits(2).says("at the root");
    main.acc(&format!("claim {LOGIN}:3 --worker ada")).exits(2).says("lines");
    main.acc("claim docs/C#/notes.md --worker ada").ok();
}

#[test]
fn a_removed_worktree_owns_nothing() {
    for question in ["owner src/auth", "agents"] {
        let (main, ada) = claimed_shop();
        main.git(&["worktree", "remove", ada.root.to_str().unwrap()]);
        assert_eq!(main.acc(question).ok()["claims"], json!([]));
    }
}

#[test]
fn a_claim_that_cannot_lapse_says_what_it_waits_for() {
    let main = shop();
    main.acc_args(&["claim", "src/auth", "--worker", acc_tests::PERSON]).ok();
    let mut editor = main.editor();
    editor.open(LOGIN);
    editor.wait_for_lens(LOGIN, "Claimed by you · while the editor is open");
    main.acc("claim src --worker bob").exits(1).says("(while the editor is open)");
    assert!(main.acc_text(&["agents"]).contains("while running"));
    drop(editor);
    wait_for(|| main.acc("agents")["claims"][0]["term"].clone(), |term| term == "30m left");
}

#[test]
fn a_claim_follows_a_rename_and_is_released_under_either_name() {
    for (scope, rename, new) in [
        (LOGIN, "git mv src/auth/login.ts src/entry.ts", "src/entry.ts"),
        (LOGIN, "mv src/auth/login.ts src/entry.ts; echo >>src/entry.ts", "src/entry.ts"),
        ("src/auth/login.ts#two", "mv src/auth src/entry", "src/entry/login.ts#two"),
        ("src/auth", "git mv src/auth src/entry; git commit -qm Move", "src/entry"),
    ] {
        for released in [scope, new] {
            let main = shop();
            let ada = main.worktree("ada");
            ada.acc(&format!("claim {scope} --note tokens")).ok();
            shell(&ada, rename);
            for name in [new, scope] {
                main.acc(&format!("claim {name} --worker bob")).exits(1).says("`ada` (tokens;");
            }
            ada.acc(&format!("release {released}")).ok();
            main.acc("check");
            assert!(main.claims().is_empty());
        }
    }
}

#[test]
fn a_rename_by_another_is_no_way_around_a_claim() {
    let (main, ada) = claimed_shop();
    let bob = main.worktree("bob");
    bob.git(&["mv", "src/auth", "src/entry"]);
    assert!(!ada.check("ACC102").is_empty());
    assert_eq!(main.claims(), ["ada src/auth", "ada src/entry"]);
}

#[test]
fn a_claim_does_not_follow_to_a_name_that_another_holds() {
    let (main, ada) = claimed_shop();
    main.acc("claim src/entry --worker bob").ok();
    ada.git(&["mv", "src/auth", "src/entry"]);
    assert_eq!(ada.acc("agents").notices(), ["lost"]);
    assert_eq!(main.claims(), ["ada src/auth", "bob src/entry"]);
}

/// With a team's ledger, git is asked for its address.
#[test]
fn sqlite_a_claim_in_a_lone_checkout_runs_no_git() {
    let main = shop();
    let trace = main.path(".git/trace");
    for scope in ["src/auth", "src/new.ts", POOL] {
        let mut claim = main.acc_command(&["claim", scope, "--worker", "ada"]);
        assert!(claim.env("GIT_TRACE", &trace).output().unwrap().status.success());
    }
    assert!(!trace.exists());
}

/// Each git that the claim starts writes to the ledger first, which it could not under the lock.
#[test]
#[cfg(unix)]
fn a_symbol_claim_runs_no_git_under_the_write_lock() {
    let main = shop();
    let ada = main.worktree("ada");
    main.replace(LOGIN, "= 2", "= 22");
    main.commit("Raise");
    main.acc("check");
    let (acc, path) = (main.acc_command(&[]), std::env::var("PATH").unwrap());
    let (acc, log) = (acc.get_program().to_str().unwrap(), main.path(".git/writes"));
    let script = format!(
        "#!/bin/sh\nPATH='{path}'\n\
         '{acc}' agents join bob --root '{}' </dev/null >/dev/null 2>&1\n\
         echo $? >>'{}'\nexec git \"$@\"\n",
        main.root.display(),
        log.display()
    );
    main.write(".git/bin/git", script);
    shell(&main, "chmod +x .git/bin/git");
    let mut claim = ada.acc_command(&["claim", "src/auth/login.ts#two"]);
    let output = claim.env("PATH", main.path(".git/bin")).output().unwrap();
    assert!(format!("{output:?}").contains("ACC108"), "{output:?}");
    assert!(main.read(".git/writes").lines().all(|code| code == "0"));
}
