//! Parents, children and coordinators.

use acc_tests::{each, json};

use crate::fixture::*;

#[test]
fn each_child_is_its_own_worker_inside_its_parents_claim() {
    let (main, ada) = claimed_shop();
    ada.acc("agents join left --parent ada").ok();
    ada.acc("agents join right --parent ada").ok();
    ada.acc("claim src/auth/login.ts --worker left").ok();
    ada.acc("claim src/auth/login.ts --worker right").exits(1).says("`left`");
    ada.acc("claim src --worker right").exits(1);
    ada.acc("claim src/auth").ok();
    assert_eq!(main.acc("owner src/auth/login.ts")["owner"], "left");
    assert_eq!(main.acc("agents inspect ada")["children"], json!(["left", "right"]));
}

#[test]
fn a_child_cannot_take_a_claim_inside_its_parents_to_another_parent() {
    let (main, ada) = claimed_shop();
    main.acc("agents join bob").ok();
    ada.acc("agents join kid --parent ada").ok();
    ada.acc("claim src/auth/login.ts --worker kid").ok();
    main.acc("agents join kid --parent bob").exits(1).says("src/auth");
    ada.acc("release --worker kid").ok();
    main.acc("agents join kid --parent bob").ok();
}

#[test]
fn nobody_is_their_own_ancestor_or_the_child_of_a_stranger() {
    let main = shop_with("max_depth: 5");
    main.acc("agents join kid --parent nobody").exits(1).says("no worker `nobody`");
    main.acc("agents join ada").ok();
    main.acc("agents join kid --parent ada").ok();
    main.acc("agents join ada --parent kid").exits(2).says("own ancestor");
}

#[test]
fn leaving_releases_and_only_ancestors_or_coordinators_remove_others() {
    let (main, ada) = claimed_shop();
    ada.acc("agents join kid --parent ada").ok();
    ada.acc("claim src/db --worker kid").ok();
    main.acc("agents leave kid --worker bob").exits(1).says("Only a coordinator");
    main.acc("agents leave kid --worker ada").ok();
    assert_eq!(main.claims(), ["ada src/auth"]);
    ada.acc("agents leave").ok();
    assert_eq!(main.acc("agents")["workers"], json!([]));
}

#[test]
fn a_coordinators_powers_need_the_flag() {
    let (main, _ada) = claimed_shop();
    main.acc("claim src/auth --take-over --worker bob").exits(1).says("Only a coordinator");
    main.acc("claim src/db --for cy --worker bob").exits(1).says("Only a coordinator");
    assert_eq!(main.claims(), ["ada src/auth"]);
}

#[test]
fn a_takeover_is_logged_and_the_loser_is_told() {
    let (main, ada) = claimed_shop();
    main.acc("claim src/auth --take-over --as-coordinator --worker boss").ok();
    assert_eq!(main.claims(), ["boss src/auth"]);
    assert_eq!(ada.acc("agents").notices(), ["lost"]);
    let last_two = main.acc("log -n 2");
    assert_eq!(each(&last_two["events"], "kind"), ["revoked", "claimed"]);
    assert_eq!(each(&last_two["events"], "as_coordinator"), ["true"; 2]);
}

#[test]
fn a_forced_release_serves_the_queue_and_tells_the_loser() {
    let (main, ada) = claimed_shop();
    main.acc("claim src/auth --queue --worker bob").ok();
    main.acc("release src --as-coordinator --worker boss").ok();
    assert_eq!(main.claims(), ["bob src/auth"]);
    assert_eq!(ada.acc("agents").notices(), ["lost"]);
}

#[test]
fn a_claim_made_for_another_lies_in_that_workers_checkout() {
    let main = shop();
    let ada = main.worktree("ada");
    let granted = main.acc("claim src/auth --for ada --as-coordinator --worker boss").ok();
    assert_eq!(granted["claims"][0]["checkout"], ada.root.to_str().unwrap());
    assert_eq!(ada.acc("agents").notices(), ["granted"]);
    ada.replace(LOGIN, "one", "eins");
    assert!(ada.check("ACC102").is_empty());
}

#[test]
fn inspect_shows_a_workers_changes() {
    let (main, ada) = claimed_shop();
    ada.replace(LOGIN, "three", "drei");
    let changed =
        json!({ "path": LOGIN, "status": "modified", "lines": [[3, 3]], "unsaved": false });
    assert_eq!(main.acc("agents inspect ada").ok()["changes"], json!([changed]));
}
