//! What a decision covers, what it says, and how it is undone.

use super::*;
use crate::fixture::*;

/// `ada` and `bob` have changed the second line of one file.
fn collision() -> (Checkout, Checkout, Checkout, String) {
    let main = shop();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    ada.replace(LOGIN, "= 2", "= 22");
    bob.replace(LOGIN, "= 2", "= 23");
    let id = each(&main.acc("conflicts").ok()["conflicts"], "id").remove(0);
    (main, ada, bob, id)
}

fn states(main: &Checkout) -> Vec<String> {
    each(&main.acc("conflicts").ok()["conflicts"], "state")
}

#[test]
fn a_decided_conflict_stays_listed_until_it_is_undone() {
    let cases = [
        ("sequentialize", "waiting"),
        ("discard", "discarded"),
        ("reassign --to cy", "reassigned"),
    ];
    for (strategy, state) in cases {
        let (main, _ada, bob, id) = collision();
        main.acc(&format!("resolve {id} --strategy {strategy}")).ok();
        assert_eq!(states(&main), [state]);
        assert_eq!(bob.check("ACC106")[0]["detail"]["state"], state);
        assert!(main.acc_text(&["conflicts"]).contains(&format!("resolve {id} --undo")));
        main.acc(&format!("resolve {id} --undo")).ok();
        assert_eq!(states(&main), ["open"]);
        main.acc(&format!("resolve {id} --undo")).exits(1).says("no decision");
    }
}

#[test]
fn an_accepted_edit_inside_a_claim_is_listed_until_it_has_landed() {
    let (main, _ada) = claimed_shop();
    let bob = main.worktree("bob");
    bob.replace(LOGIN, "= 8", "= 88");
    bob.commit("Eight");
    let id = each(&main.acc("conflicts").ok()["conflicts"], "id").remove(0);
    main.acc(&format!("resolve {id} --strategy merge")).ok();
    assert_eq!(states(&main), ["accepted"]);
    main.acc("integrate bob").ok();
    assert_eq!(states(&main), [""; 0]);
}

#[test]
fn a_collision_at_other_lines_opens_the_conflict_again() {
    let (main, ada, bob, id) = collision();
    main.acc(&format!("resolve {id} --strategy discard")).ok();
    ada.replace(LOGIN, "= 22", "= 222");
    assert_eq!(states(&main), ["discarded"]);
    ada.replace(LOGIN, "= 8", "= 88");
    bob.replace(LOGIN, "= 8", "= 89");
    assert_eq!(states(&main), ["open"]);
}

#[test]
fn another_signature_or_a_further_use_opens_a_broken_interface_again() {
    let use_in = |checkout: &Checkout, path| {
        checkout.write(path, "import { two } from \"../auth/login\";\nexport const it = two;\n")
    };
    let main = shop();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    ada.replace(LOGIN, "two", "zwei");
    use_in(&bob, "src/db/one.ts");
    let id = each(&main.acc("conflicts").ok()["conflicts"], "id").remove(0);
    main.acc(&format!("resolve {id}")).ok();
    assert_eq!(states(&main), ["waiting"]);
    use_in(&bob, "src/db/other.ts");
    assert_eq!(states(&main), ["open"]);
    main.acc(&format!("resolve {id}")).ok();
    ada.replace(LOGIN, "zwei", "deux");
    assert_eq!(states(&main), ["open"]);
}

#[test]
fn a_discarded_side_stays_out_for_as_long_as_it_has_those_lines() {
    let (main, _ada, bob, id) = collision();
    main.acc(&format!("resolve {id} --strategy discard --side bob")).ok();
    bob.replace(LOGIN, "= 8", "= 88");
    assert_held(&main.acc("integrate worker:bob").exits(1), &["bob"], "discarded");
    bob.replace(LOGIN, "= 23", "= 2");
    main.acc("integrate worker:bob").ok();
}

#[test]
fn work_is_not_reassigned_to_the_worker_that_has_it() {
    let (main, ada) = claimed_shop();
    ada.replace(LOGIN, "= 2", "= 22");
    main.worktree("other").replace(LOGIN, "= 8", "= 88");
    let id = each(&main.acc("conflicts").ok()["conflicts"], "id").remove(0);
    for options in ["--side ada", "--side ada --to ADA"] {
        main.acc(&format!("resolve {id} --strategy reassign {options}")).exits(1);
    }
    let reassign = format!("resolve {id} --strategy reassign --side ada --to cy");
    main.acc(&reassign).ok().says("`cy` now has the claim on `src/auth`");
}

#[test]
fn unsaved_edits_are_not_said_to_be_kept() {
    let main = shop();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    ada.replace(LOGIN, "= 2", "= 22");
    let mut editor = bob.editor();
    editor.open(LOGIN);
    editor.replace(LOGIN, "= 2", "= 23");
    let listed = || each(&main.acc("conflicts").ok()["conflicts"], "id");
    let id = acc_tests::wait_for(listed, |ids| !ids.is_empty()).remove(0);
    main.acc(&format!("resolve {id} --strategy discard --side bob"))
        .ok()
        .says("only in the editor");
}

#[test]
fn a_task_that_gave_way_starts_only_once_the_base_has_the_other_change() {
    let main = shop();
    let ada = main.worktree("ada");
    ada.replace(POOL, "size", "width");
    let worker = format!("cat {POOL} >> ~/seen; echo 'export const size = 9;' > {POOL}");
    run_job(&main, &worker).exits(1);
    let id = each(&main.acc("conflicts").ok()["conflicts"], "id").remove(0);
    main.acc(&format!("resolve {id} --strategy sequentialize --side job")).ok();
    assert!(failure(&run_job(&main, &worker)).contains("worktree `ada`"));
    ada.commit("Rename");
    main.git(&["merge", "--quiet", "ada"]);
    run_job(&main, &worker).ok();
    assert!(noted(&main, "seen").lines().nth(1).unwrap().contains("width"));
}

#[test]
fn a_discarded_addition_stays_out_when_it_is_reworded() {
    let main = shop();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    ada.write(POOL, ada.read(POOL) + "// Ada\n");
    bob.write(POOL, bob.read(POOL) + "// Bob\n");
    let id = each(&main.acc("conflicts").ok()["conflicts"], "id").remove(0);
    main.acc(&format!("resolve {id} --strategy discard --side bob")).ok();
    bob.replace(POOL, "Bob", "Bobby");
    assert_held(&main.acc("integrate worker:bob").exits(1), &["bob"], "discarded");
}

#[test]
fn a_decision_ends_with_its_conflict_although_another_checkout_is_not_examined() {
    let (main, _ada, bob, id) = collision();
    main.worktree("cy").git(&["bisect", "start"]);
    main.acc(&format!("resolve {id} --strategy sequentialize")).ok();
    bob.git(&["restore", "."]);
    assert_eq!(states(&main), [""; 0]);
    bob.replace(LOGIN, "= 2", "= 24");
    assert_eq!(states(&main), ["open"]);
}
