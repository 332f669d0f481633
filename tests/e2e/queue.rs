//! Waiting for a scope.

use std::process::Child;

use acc_tests::{Checkout, Reply, each, json, wait_for, wait_until_eq};

use crate::fixture::*;

fn queue(checkout: &Checkout) -> Vec<String> {
    each(&checkout.acc("agents")["queue"], "worker")
}

fn start_waiting(main: &Checkout) -> Child {
    let args = ["claim", "src/auth", "--wait", "30", "--worker", "bob"];
    let waiter = main.acc_command(&args).spawn().unwrap();
    wait_until_eq(|| queue(main), ["bob"]);
    waiter
}

#[test]
fn the_queue_serves_first_come_first() {
    let (main, ada) = claimed_shop();
    for (position, name) in [(1, "bob"), (2, "cy"), (1, "bob")] {
        let queued = main.acc(&format!("claim src/auth --queue --worker {name}")).ok();
        assert_eq!((&queued["status"], &queued["position"]), (&json!("queued"), &json!(position)));
    }
    ada.acc("release").ok();
    assert_eq!(main.claims(), ["bob src/auth"]);
    assert_eq!(main.acc("release --worker bob").notices(), ["granted"]);
    assert_eq!(main.claims(), ["cy src/auth"]);
}

#[test]
fn nobody_overtakes_a_request_that_waits_for_several_scopes() {
    let (main, ada) = claimed_shop();
    main.acc("claim src/auth src/db --queue --worker bob").ok();
    main.acc("claim src/db --worker cy").exits(1).says("`bob` is ahead");
    ada.acc("claim src/db").ok();
    ada.acc("release").ok();
    assert_eq!(main.claims(), ["bob src/auth", "bob src/db"]);
}

#[test]
fn releasing_leaves_the_queue() {
    let (main, ada) = claimed_shop();
    main.acc("claim src/auth --queue --worker bob").ok();
    main.acc("release src/auth --worker bob").ok();
    ada.acc("release").ok();
    assert!(main.claims().is_empty());
}

#[test]
fn a_wait_ends_with_the_release() {
    let (main, ada) = claimed_shop();
    let waiter = start_waiting(&main);
    ada.acc("release").ok();
    assert_eq!(Reply::from(waiter.wait_with_output().unwrap()).ok()["status"], "granted");
}

#[test]
fn a_wait_ends_with_the_lease() {
    let main = shop();
    main.acc("claim src --lease 500ms --worker ada").ok();
    assert_eq!(main.acc("claim src --wait 30 --worker bob").ok()["status"], "granted");
}

#[test]
fn a_wait_that_runs_out_is_refused_and_leaves_the_queue() {
    let (main, _ada) = claimed_shop();
    main.acc("claim src/auth --wait 1 --worker bob").exits(1).says("claimed by `ada`");
    assert!(queue(&main).is_empty());
}

#[test]
fn a_wait_may_outlast_the_lease_that_it_asks_for() {
    let (main, ada) = claimed_shop();
    let args = ["claim", "src/auth", "--wait", "30", "--lease", "100ms", "--worker", "bob"];
    let waiter = main.acc_command(&args).spawn().unwrap();
    wait_until_eq(|| queue(&main), ["bob"]);
    main.acc("claim src/auth --queue --worker cy").ok();
    std::thread::sleep(std::time::Duration::from_millis(600));
    assert_eq!(queue(&main), ["bob", "cy"]);
    ada.acc("release").ok();
    assert!(main.acc("log")["events"].to_string().contains("`bob` claimed"));
    // So short a lease may lapse before the waiter looks, and then `cy` is served.
    main.acc("release --worker cy").ok();
    Reply::from(waiter.wait_with_output().unwrap()).ok();
}

#[test]
fn a_waiter_that_is_killed_holds_nobody_up() {
    let (main, ada) = claimed_shop();
    let mut waiter = start_waiting(&main);
    main.acc("claim src/auth --queue --worker cy").ok();
    waiter.kill().unwrap();
    waiter.wait().unwrap();
    ada.acc("release").ok();
    assert_eq!(main.claims(), ["cy src/auth"]);
}

#[test]
fn a_wait_that_would_deadlock_is_refused_with_the_cycle() {
    let (main, ada) = claimed_shop();
    main.acc("claim src/db --worker bob").ok();
    main.acc("claim src/api --worker cy").ok();
    ada.acc("claim src/db --queue").ok();
    main.acc("claim src/api --queue --worker bob").ok();
    let refused = main.acc("claim src/auth --wait 30 --worker cy").exits(1).says("deadlock");
    assert_eq!(refused["cycle"], json!(["cy", "ada", "bob", "cy"]));
}

#[test]
fn a_deadlock_that_a_grant_closes_is_broken_and_announced() {
    let (main, ada) = claimed_shop();
    main.acc("claim src/db --worker cy").ok();
    main.acc("claim src/auth --queue --worker bob").ok();
    main.acc("claim src/db --queue --worker bob").ok();
    main.acc("claim src/auth --queue --worker cy").ok();
    ada.acc("release").ok();
    assert_eq!(queue(&main), ["bob"]);
    let told = main.acc("agents --worker cy");
    assert!(each(&told.envelope["notices"], "message")[0].contains("deadlock"));
}

#[test]
fn an_editor_serves_the_queue_when_a_lease_lapses() {
    let main = shop();
    let editor = main.editor();
    main.acc("claim src/auth --lease 1s --worker ada").ok();
    editor.request("acc/claim", json!({ "scopes": ["src/auth"], "queue": true }));
    wait_for(|| editor.received("acc/changed").to_string(), |all| all.contains("`Tester` claimed"));
}

#[test]
fn leaving_the_queue_releases_nothing() {
    let (main, _ada) = claimed_shop();
    main.acc("claim src/db --worker bob").ok();
    for flag in ["", " --as-coordinator"] {
        main.acc("claim src --queue --worker bob").ok();
        main.acc(&format!("release src --worker bob{flag}"))
            .ok()
            .says("`bob` left the queue for `src`");
        assert_eq!(main.claims(), ["ada src/auth", "bob src/db"]);
    }
    main.acc("release src --worker bob").ok().says("released `src/db`");
}
