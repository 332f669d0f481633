//! The five strategies: by `resolve`, and as a run's policy.

use acc_tests::json;

use super::*;
use crate::fixture::*;

fn open(main: &Checkout) -> Vec<String> {
    let all = main.acc("conflicts").ok();
    let both = each(&all["conflicts"], "id").into_iter().zip(each(&all["conflicts"], "state"));
    both.filter(|(_, state)| state == "open").map(|(id, _)| id).collect()
}

/// `bob` has changed the last line of a file inside the claim of `ada`, who has changed its second.
fn trespass() -> (Checkout, Checkout, String) {
    let (main, ada) = claimed_shop();
    let bob = main.worktree("bob");
    bob.acc("claim src/db").ok();
    ada.replace(LOGIN, "= 2", "= 22");
    bob.replace(LOGIN, "= 8", "= 88");
    let [id] = <[String; 1]>::try_from(open(&main)).unwrap();
    (main, bob, id)
}

/// Resolves the conflict, and checks what every strategy promises.
fn resolved(options: &str) -> (Checkout, Checkout) {
    let (main, bob, id) = trespass();
    let before = snapshot(&bob.path("src"));
    let reply = main.acc(&format!("resolve {id} --strategy {options}")).ok();
    let kept = reply["recovery_ref"].as_str().unwrap();
    assert!(show(&main, kept, LOGIN).contains(if options.contains("ada") { "22" } else { "88" }));
    assert!(main.acc_text(&["log"]).contains(kept));
    assert_eq!(snapshot(&bob.path("src")), before);
    assert_eq!(open(&main), [""; 0]);
    (main, bob)
}

/// Whether the base has the holder's change, and the other's.
fn has(main: &Checkout) -> [bool; 2] {
    ["= 22", "= 88"].map(|change| show(main, "main", LOGIN).contains(change))
}

#[test]
fn an_open_conflict_holds_both_sides_and_with_nobody_to_ask_stays_open() {
    let (main, _bob, id) = trespass();
    main.acc(&format!("resolve {id} --strategy ask_user")).exits(1).says("stays open");
    assert_held(&main.acc("integrate worker:ada worker:bob").exits(1), &["ada", "bob"], &id);
    main.acc("resolve c0").exits(1).says("no open conflict");
    main.acc(&format!("resolve {id} --strategy discard --side eve")).exits(2).says("no side");
}

#[test]
fn merge_lets_both_in() {
    let (main, _bob) = resolved("merge");
    main.acc("integrate worker:ada worker:bob").ok();
    assert_eq!(has(&main), [true, true]);
}

#[test]
fn sequentialize_holds_the_other_until_the_holder_is_in() {
    let (main, _bob) = resolved("sequentialize");
    assert_held(&main.acc("integrate worker:bob").exits(1), &["bob"], "goes first");
    main.acc("integrate worker:ada").ok();
    main.acc("integrate worker:bob").ok();
    assert_eq!(has(&main), [true, true]);
}

#[test]
fn work_that_gave_way_twice_waits_for_both() {
    let (main, bob) = resolved("sequentialize");
    let cy = main.worktree("cy");
    cy.acc("claim src/api").ok();
    cy.replace(ROUTES, "import", "// Routes.\nimport");
    bob.replace(ROUTES, "= one", "= one + 1");
    main.acc(&format!("resolve {} --strategy sequentialize", open(&main)[0])).ok();
    main.acc("integrate worker:cy").ok();
    assert_held(&main.acc("integrate worker:bob").exits(1), &["bob"], "goes first");
    main.acc("integrate worker:ada").ok();
    main.acc("integrate worker:bob").ok();
}

#[test]
fn after_a_changed_interface_the_other_side_is_held_until_it_has_merged_the_base() {
    for is_by_git in [false, true] {
        let main = shop();
        let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
        ada.replace(LOGIN, "two", "zwei");
        ada.commit("Rename");
        bob.write(POOL, "import { two } from \"../auth/login\";\nexport const size = two;\n");
        bob.commit("Use");
        main.acc(&format!("resolve {}", open(&main)[0])).ok().says("adapt");
        assert_held(&main.acc("integrate bob").exits(1), &["bob"], "goes first");
        match is_by_git {
            true => drop(main.git(&["merge", "ada"])),
            false => drop(main.acc("integrate ada").ok()),
        }
        assert_held(&main.acc("integrate bob").exits(1), &["bob"], "must merge `main`");

        bob.git(&["merge", "--no-edit", "main"]);
        bob.write(POOL, bob.read(POOL).replace("two", "zwei"));
        bob.commit("Adapt");
        main.acc("integrate bob").ok();
        assert_eq!(main.read(POOL), bob.read(POOL));
    }
}

#[test]
fn uncommitted_work_that_is_in_already_makes_no_further_commit() {
    let (main, ada) = claimed_shop();
    ada.replace(LOGIN, "= 2", "= 22");
    main.acc("integrate worker:ada").ok();
    main.commit("Move on");
    let before = main.git(&["rev-parse", "main"]);
    main.acc("integrate worker:ada").ok();
    assert_eq!(main.git(&["rev-parse", "main"]), before);
}

#[test]
fn discard_leaves_out_either_side() {
    let (main, bob) = resolved("discard");
    assert_eq!(bob.acc("renew").notices(), ["lost"]);
    assert_held(&main.acc("integrate worker:ada worker:bob").exits(1), &["bob"], "discarded");
    assert_eq!(has(&main), [true, false]);

    let (main, _bob) = resolved("discard --side ada");
    assert_held(&main.acc("integrate worker:ada worker:bob").exits(1), &["ada"], "discarded");
    assert_eq!(has(&main), [false, true]);
}

#[test]
fn a_side_is_named_in_any_letter_case() {
    let main = shop();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    ada.acc("agents join Ágota").ok();
    ada.replace(LOGIN, "= 2", "= 22");
    bob.replace(LOGIN, "= 2", "= 23");
    let id = open(&main).remove(0);
    main.acc(&format!("resolve {id} --strategy discard --side ágota")).ok().says("`Ágota` is left");
}

#[test]
fn reassign_moves_the_claims() {
    let (main, _bob) = resolved("reassign --to cy");
    assert_eq!(main.claims(), ["ada src/auth", "cy src/db"]);
    main.acc("integrate worker:bob").exits(1);
}

#[test]
fn merge_stops_if_git_cannot_and_a_decision_ends_with_its_conflict() {
    let main = shop();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    ada.replace(LOGIN, "= 2", "= 22");
    bob.replace(LOGIN, "= 2", "= 23");
    let id = open(&main).remove(0);
    main.acc(&format!("resolve {id} --strategy merge")).exits(1).says("git cannot merge");
    main.acc(&format!("resolve {id} --strategy discard")).ok();
    assert_eq!(open(&main), [""; 0]);

    bob.git(&["restore", "."]);
    assert_eq!(open(&main), [""; 0]);
    bob.replace(LOGIN, "= 2", "= 24");
    assert_eq!(open(&main), [id]);
}

/// Task `db` strays into the file of `auth`, once `auth` has changed its second line.
fn run_under(policy: &str, stray_line: u32) -> (Checkout, Reply) {
    let main = shop_with(&format!("conflict_policy: {policy}"));
    let script = format!(
        r#"change() {{ sed "$1s/$/ \/\/ $ACC_TASK/" {LOGIN} > ~/$ACC_TASK.ts; cp ~/$ACC_TASK.ts {LOGIN}; }}
        echo $ACC_TASK $ACC_WORKER >> ~/started; cp "$ACC_BRIEF" ~/brief-$ACC_TASK
        case $ACC_TASK in
          auth) change 2; until test -e ~/strayed; do sleep 0.05; done;;
          db) until test -e ~/auth.ts; do sleep 0.05; done; change {stray_line}; touch ~/strayed;;
        esac"#
    );
    let reply = run(&main, &[task("auth", "src/auth"), task("db", "src/db")], &script);
    (main, reply)
}

fn starts_of_db(main: &Checkout) -> Vec<String> {
    let started = noted(main, "started");
    started.lines().filter_map(|line| line.strip_prefix("db ")).map(String::from).collect()
}

fn is_recoverable(main: &Checkout, text: &str) -> bool {
    main.git(&["log", "--patch", "--glob=refs/acc/recovery"]).contains(text)
}

#[test]
fn a_run_sequentializes_with_the_earlier_diff_in_the_brief() {
    let (main, reply) = run_under("sequentialize", 2);
    reply.ok();
    assert!(main.read(LOGIN).contains("= 2; // auth // db"));
    assert_eq!(starts_of_db(&main).len(), 2);
    assert!(noted(&main, "brief-db").contains("+export const two = 2; // db"));
    assert!(is_recoverable(&main, "= 2; // db"));
}

#[test]
fn a_run_reassigns_to_the_holder() {
    let (main, reply) = run_under("reassign", 2);
    reply.ok();
    assert!(main.read(LOGIN).contains("= 2; // auth // db"));
    assert_eq!(starts_of_db(&main), ["db", "auth"]);
}

#[test]
fn a_run_merges_what_git_can() {
    let (main, reply) = run_under("merge", 8);
    reply.ok();
    assert!(main.read(LOGIN).contains("// auth") && main.read(LOGIN).contains("// db"));
    assert_eq!(starts_of_db(&main).len(), 1);

    let (main, reply) = run_under("merge", 2);
    assert_eq!(reply.exits(1)["integrated"], json!([]));
    assert!(is_recoverable(&main, "// auth") && is_recoverable(&main, "// db"));
}

#[test]
fn a_run_discards_the_stray() {
    let (main, reply) = run_under("discard", 2);
    assert_eq!(reply.exits(1)["integrated"], json!(["auth"]));
    assert!(!main.read(LOGIN).contains("// db") && is_recoverable(&main, "// db"));
}

#[test]
fn a_run_with_nobody_to_ask_leaves_the_conflict_for_later() {
    let (main, reply) = run_under("ask_user", 8);
    assert_eq!(each(&reply.exits(1)["missing"], "task"), ["auth", "db"]);
    main.acc(&format!("resolve {} --strategy merge", open(&main)[0])).ok();
    assert_eq!(main.acc("integrate").ok()["merged"], json!(["auth", "db"]));
    assert_eq!(main.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_run_does_not_decide_against_someone_elses_worker() {
    let main = shop_with("conflict_policy: discard");
    let ada = main.worktree("ada");
    ada.replace(LOGIN, "= 2", "= 22");
    let reply = run(&main, &[task("auth", "src/auth")], &format!("echo > {LOGIN}")).exits(1);
    assert!(each(&reply["missing"], "reason")[0].contains(&open(&main)[0]));
}
