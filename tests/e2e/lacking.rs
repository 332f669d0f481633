//! ACC108: a claim on files whose latest changes are somewhere else.

use acc_tests::{Checkout, each, json};

use crate::fixture::*;

/// `ada` has changed `LOGIN` under a claim, committed and released; then `bob` claims.
fn handed_over() -> (Checkout, Checkout, Checkout) {
    let (main, ada) = claimed_shop();
    let bob = main.worktree("bob");
    ada.replace(LOGIN, "two", "deux");
    ada.commit("Translate");
    ada.acc("release").ok();
    (main, ada, bob)
}

fn messages(checkout: &Checkout) -> Vec<String> {
    each(&json!(checkout.check("ACC108")), "message")
}

#[test]
fn the_next_holder_is_told_until_the_changes_arrive() {
    let (_main, _ada, bob) = handed_over();
    assert!(messages(&bob).is_empty());
    let granted = bob.acc("claim src/auth").ok();
    assert!(granted["warnings"][0].as_str().unwrap().contains("ACC108"), "{granted:?}");
    let editor = bob.editor();
    let shown = editor.wait_for_diagnostics(LOGIN, "ACC108", &[2]);
    assert!(shown[0]["message"].as_str().unwrap().contains("worktree `ada`"));
    assert!(bob.check("ACC102").is_empty());
    bob.git(&["merge", "--quiet", "ada"]);
    editor.wait_for_diagnostics(LOGIN, "ACC108", &[]);
    bob.replace(LOGIN, "deux", "zwei");
    assert!(messages(&bob).is_empty());
}

#[test]
fn changes_that_reached_the_base_are_still_lacking() {
    let (main, _ada, bob) = handed_over();
    main.git(&["merge", "--quiet", "ada"]);
    bob.acc("claim src/auth").ok();
    assert!(matches!(&messages(&bob)[..], [only] if only.contains("on branch `main`")));
    bob.git(&["merge", "--quiet", "main"]);
    assert!(messages(&bob).is_empty());
}

#[test]
fn a_branch_is_named_once_its_worktree_is_gone() {
    let (main, ada, bob) = handed_over();
    main.git(&["worktree", "remove", ada.root.to_str().unwrap()]);
    bob.acc("claim src/auth").ok();
    assert!(matches!(&messages(&bob)[..], [only] if only.contains("on branch `ada`")));
    main.git(&["branch", "--quiet", "-D", "ada"]);
    assert!(messages(&bob).is_empty());
}

#[test]
fn a_change_made_after_the_grant_is_a_trespass_instead() {
    let (main, ada) = claimed_shop();
    main.worktree("bob").replace(LOGIN, "two", "zwei");
    assert_eq!((ada.check("ACC102").len(), messages(&ada).len()), (1, 0));
}

#[test]
fn changes_outside_the_claim_are_not_its_concern() {
    let (_main, _ada, bob) = handed_over();
    bob.acc("claim src/db").ok();
    assert!(messages(&bob).is_empty());
}

#[test]
fn a_grant_warns_of_changes_that_nobody_had_looked_at() {
    for has_landed in [false, true] {
        let main = shop();
        let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
        ada.replace(LOGIN, "two", "deux");
        ada.commit("Translate");
        if has_landed {
            main.git(&["merge", "--quiet", "ada"]);
        }
        let granted = bob.acc("claim src/auth").ok();
        assert!(granted["warnings"].to_string().contains("ACC108"), "{granted:?}");
        assert_eq!(bob.acc("claim src/db").ok()["warnings"], json!([]));
    }
}
