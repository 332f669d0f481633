//! The commit guard, as real git runs it.

use std::process::Command;

use acc_tests::{CONFIG, Checkout, EditorBuilder, Sandbox, each, json, wait_until_eq};

use crate::fixture::*;

/// Whether the command succeeded, and all that it printed.
pub(crate) fn outcome(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.success(), said)
}

fn git(checkout: &Checkout, line: &str) -> (bool, String) {
    outcome(checkout.command("git").env("GIT_EDITOR", "true").args(line.split(' ')))
}

#[track_caller]
pub(crate) fn passes(checkout: &Checkout, line: &str) -> String {
    let (passed, said) = git(checkout, line);
    assert!(passed, "git {line}: {said}");
    said
}

#[track_caller]
pub(crate) fn is_refused(checkout: &Checkout, line: &str) -> String {
    let before = git(checkout, "rev-parse HEAD");
    let (passed, said) = git(checkout, line);
    assert!(!passed && said.contains("Refused: This commit"), "git {line}: {said}");
    assert_eq!(git(checkout, "rev-parse HEAD"), before);
    said
}

#[cfg(target_os = "linux")]
fn commit_at_terminal(checkout: &Checkout) -> (bool, String) {
    outcome(checkout.command("script").args(["-qec", "git commit -am x", "/dev/null"]))
}

/// The main checkout, the worktree from which `ada` holds `src/auth`, and that of `bob`.
fn guarded() -> [Checkout; 3] {
    let (main, ada) = claimed_shop();
    main.acc("setup git").ok();
    let bob = main.worktree("bob");
    [main, ada, bob]
}

#[test]
fn a_refusal_names_the_holder_and_the_ways_on() {
    let [main, ada, bob] = guarded();
    bob.replace(LOGIN, "two", "zwei");
    let said = is_refused(&bob, "commit -am x");
    for words in [LOGIN, "by `bob`", "claimed by `ada` (tokens;", "restore --staged", "accept"] {
        assert!(said.contains(words), "{words}: {said}");
    }
    assert!(each(&main.acc("log")["events"], "kind").contains(&"commit_refused".into()));
    bob.git(&["add", "--all"]);
    assert_eq!(each(&bob.acc("guard").exits(1)["refused"], "claim/worker"), ["ada"]);

    ada.replace(LOGIN, "five", "fünf");
    assert_eq!(passes(&ada, "commit -qam x"), "");
    ada.acc("release").ok();
    ada.acc("claim --read src/auth").ok();
    assert_eq!(passes(&bob, "commit -qm x"), "");
}

#[test]
fn it_judges_what_is_committed_and_not_what_is_staged() {
    let [_, _, bob] = guarded();
    bob.replace(LOGIN, "two", "zwei");
    bob.replace(POOL, "4", "5");
    bob.git(&["add", POOL]);
    is_refused(&bob, &format!("commit -m x {LOGIN}"));
    is_refused(&bob.below("src/db"), "commit -am x");
    bob.git(&["add", LOGIN]);
    bob.write("src/auth/planned.ts", "later\n");
    passes(&bob, &format!("commit -m x {POOL}"));
    is_refused(&bob, "commit --amend --no-edit");
    bob.git(&["restore", "--staged", LOGIN]);
    bob.git(&["add", "--intent-to-add", "src/auth/planned.ts"]);
    passes(&bob, "commit --amend -m reworded");
}

#[test]
fn renames_deletions_modes_and_moved_lines_count() {
    let [_, _, bob] = guarded();
    let changes: [&dyn Fn(); 7] = [
        &|| drop(bob.git(&["mv", LOGIN, "src/db/login.ts"])),
        &|| drop(bob.git(&["mv", POOL, "src/auth/pool.ts"])),
        &|| drop(bob.git(&["rm", SESSION])),
        &|| drop(bob.git(&["update-index", "--chmod=+x", LOGIN])),
        &|| {
            bob.write("src/auth/empty é\n.ts", "");
            bob.git(&["add", "--all"]);
        },
        &|| {
            let head = bob.git(&["rev-parse", "HEAD"]);
            bob.git(&["update-index", "--add", "--cacheinfo", "160000", &head, "src/auth/lib"]);
        },
        &|| {
            let text = bob.read(LOGIN);
            bob.write(LOGIN, text.split_inclusive('\n').rev().collect::<String>());
            bob.git(&["add", "--all"]);
        },
    ];
    for change in changes {
        change();
        is_refused(&bob, "commit -m x");
        bob.git(&["reset", "--hard"]);
    }
}

#[test]
fn a_first_commit_is_judged() {
    let fresh = Sandbox::default().folder("fresh");
    fresh.git(&["init"]);
    fresh.acc("init").ok();
    fresh.acc("setup git").ok();
    fresh.acc("claim a.txt --worker ada").ok();
    fresh.write("a.txt", "a\n");
    fresh.git(&["add", "--all"]);
    let commit =
        |name| outcome(fresh.command("git").env("ACC_WORKER", name).args(["commit", "-mx"]));
    assert!(commit("bob").1.contains("Refused"));
    assert!(commit("Ada").0);
}

#[test]
fn what_the_holder_committed_or_the_base_has_passes() {
    for source in ["ada", "main"] {
        let [main, ada, bob] = guarded();
        bob.replace(LOGIN, "eight", "acht");
        passes(&bob, "commit --no-verify -am own");
        ada.replace(LOGIN, "two", "zwei");
        ada.git(&["rm", SESSION]);
        ada.commit("First");
        ada.replace(LOGIN, "zwei", "deux");
        ada.commit("Second");
        if source == "main" {
            main.git(&["merge", "ada"]);
            ada.git(&["reset", "--hard", "HEAD~2"]);
        }
        let start = bob.git(&["rev-parse", "HEAD"]);
        for lines in [
            "merge --no-ff SOURCE",
            "merge --squash SOURCE; commit -m x",
            "cherry-pick SOURCE~1 SOURCE",
            "cherry-pick -n SOURCE~1; commit -m x",
            "checkout SOURCE -- src/auth; commit -m x",
            "rebase --merge SOURCE",
        ] {
            for line in lines.replace("SOURCE", source).split("; ") {
                passes(&bob, line);
            }
            bob.git(&["reset", "--hard", &start]);
        }
        passes(&bob, &format!("merge --no-commit {source}"));
        bob.replace(LOGIN, "five", "slipped_in");
        is_refused(&bob, "commit -am x");
    }
}

#[test]
fn a_third_workers_change_does_not_pass_by_being_merged_or_picked() {
    let [main, _, bob] = guarded();
    let eve = main.worktree("eve");
    eve.replace(LOGIN, "two", "zwei");
    passes(&eve, "commit --no-verify -am x");
    is_refused(&bob, "merge --no-ff eve");
    passes(&bob, "merge --abort");
    passes(&bob, "merge --squash eve");
    is_refused(&bob, "commit -m x");
    passes(&bob, "reset --hard");
    is_refused(&bob, "cherry-pick eve");
    passes(&bob, "commit --no-verify -m x");
}

#[test]
fn ones_own_change_can_be_taken_back_and_the_holders_cannot() {
    let [_, ada, bob] = guarded();
    bob.replace(LOGIN, "eight", "acht");
    passes(&bob, "commit --no-verify -am x");
    bob.replace(LOGIN, "acht", "eight");
    passes(&bob, "commit -a --amend --allow-empty --no-edit");
    ada.replace(LOGIN, "two", "zwei");
    ada.commit("Hers");
    passes(&bob, "merge ada");
    is_refused(&bob, "revert --no-edit ada");
}

#[test]
fn an_accepted_change_passes_and_no_more_than_it() {
    let [main, ada, bob] = guarded();
    bob.replace(LOGIN, "two", "zwei");
    ada.acc("accept src/auth").ok();
    bob.git(&["add", "--all"]);
    bob.replace(LOGIN, "six", "sechs");
    is_refused(&bob, "commit -am x");
    passes(&bob, "commit -m x");
    passes(&main, "merge --no-ff bob");
}

#[test]
fn a_refused_change_that_is_older_than_the_claim_can_be_accepted() {
    let [_, ada, bob] = guarded();
    bob.replace(POOL, "4", "5");
    bob.check("ACC102");
    ada.acc("claim src/db").ok();
    is_refused(&bob, "commit -am x");
    bob.acc("accept src/db").exits(1).says("is for `ada` to accept");
    ada.acc("accept src/db").ok();
    passes(&bob, "commit -am x");
}

#[test]
fn an_unknown_committer_is_refused_only_for_claims_from_elsewhere() {
    let [main, _, bob] = guarded();
    // In `bob` the first to claim is taken for the committer, which is only a guess.
    bob.acc("claim README.md").ok();
    for (shared, file) in [(&main, POOL), (&bob, ROUTES)] {
        shared.acc_args(&["claim", file, "--worker", "eve"]).ok();
        shared.write(file, "changed\n");
        let mut named = shared.command("git");
        assert!(
            outcome(named.env("ACC_WORKER", "joe").args(["commit", "-amx"])).1.contains("Refused")
        );
        let said = passes(shared, "commit -am x");
        assert!(said.contains("Warning") && said.contains("`eve`"), "{said}");
        shared.replace(LOGIN, "two", "zwei");
        is_refused(shared, "commit -am x");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn whoever_commits_at_a_terminal_is_the_person() {
    let [main, ..] = guarded();

    main.acc("claim src/db --worker Tester").ok();
    main.replace(POOL, "4", "5");
    let (passed, said) = commit_at_terminal(&main);
    assert!(passed && !said.contains("Warning"), "{said}");
    main.acc("claim src/api --worker eve").ok();
    main.write(ROUTES, "changed\n");
    let (passed, said) = commit_at_terminal(&main);
    assert!(!passed && said.contains("by `Tester`"), "{said}");
}

#[test]
#[cfg(target_os = "linux")]
fn an_automatic_claim_stops_an_agent_and_warns_the_person() {
    let main = shop();
    main.acc("setup git").ok();
    let options = json!({ "worker": "eve" });
    let mut editor = EditorBuilder::new(&main).param("initializationOptions", options).start();
    editor.open(POOL);
    editor.replace(POOL, "4", "5");
    wait_until_eq(|| main.claims(), [format!("eve {POOL}")]);
    main.replace(POOL, "4", "6");
    let (_, said) = outcome(main.command("git").env("ACC_WORKER", "joe").args(["commit", "-amx"]));
    assert!(said.contains("Refused"), "{said}");
    let (passed, said) = commit_at_terminal(&main);
    assert!(passed && said.contains("being edited by `eve`"), "{said}");
}

#[test]
fn the_claims_of_a_removed_worktree_stop_nothing() {
    let [main, ada, bob] = guarded();
    main.git(&["worktree", "remove", ada.root.to_str().unwrap()]);
    bob.replace(LOGIN, "two", "zwei");
    passes(&bob, "commit -am x");
}

#[test]
fn it_is_silent_where_off_and_names_the_cause_where_it_cannot_know() {
    let plain = plain_shop();
    plain.acc("setup git").ok();
    plain.replace(LOGIN, "two", "zwei");
    assert_eq!(passes(&plain, "commit -qam x"), "");
    assert_eq!(plain.acc_text(&["guard"]), "");
    assert!(!plain.path(".git/acc").exists());

    let [main, _, bob] = guarded();
    std::fs::remove_dir_all(main.path(".git/acc")).unwrap();
    main.write(".git/acc/ledger.db", "not a database, though long enough to be read as one");
    bob.replace(POOL, "4", "5");
    let (passed, said) = git(&bob, "commit -am x");
    assert!(!passed && said.contains("is damaged") && said.contains("--no-verify"), "{said}");
}

#[test]
fn each_project_below_the_top_is_guarded() {
    let config = "multi_agent:\n  enabled: true\n";
    let (a, b) = (format!("a b/{CONFIG}"), format!("-c/{CONFIG}"));
    let main = Sandbox::default().repository("mono", &[(&a, config), (&b, config)]);
    let bob = main.worktree("bob");
    for project in ["a b", "-c"] {
        main.below(project).acc("setup git").ok();
        main.below(project).acc("claim x --worker ada").ok();
    }
    for project in ["a b", "-c"] {
        bob.below(project).write("x", "x\n");
        bob.git(&["add", "--all"]);
        is_refused(&bob, "commit -m x");
        main.below(project).acc("setup git --remove").ok();
        passes(&bob, "commit -m x");
    }
}
