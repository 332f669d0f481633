//! `integrate` and `resolve`, by hand and inside a run, with real git and real workers.

mod base;
mod gates;
#[cfg(target_os = "linux")]
mod killed;
mod strategies;

use acc_tests::{Checkout, Json, Reply, each, json};

/// A branch from the current one, with one commit that writes `files`, and no checkout.
fn branch(main: &Checkout, name: &str, files: &[(&str, &str)]) {
    let tree = main.worktree(name);
    files.iter().for_each(|(path, text)| tree.write(path, text));
    tree.git(&["add", "--force", "--all"]);
    tree.commit(name);
    main.git(&["worktree", "remove", tree.root.to_str().unwrap()]);
}

fn tip(main: &Checkout) -> String {
    main.git(&["rev-parse", "main"])
}

fn status(checkout: &Checkout) -> String {
    checkout.git(&["status", "--porcelain"])
}

fn show(main: &Checkout, commit: &str, path: &str) -> String {
    main.git(&["show", &format!("{commit}:{path}")])
}

/// Checks who is held back, and that each reason has `words` in it.
#[track_caller]
fn assert_held(reply: &Reply, names: &[&str], words: &str) {
    assert_eq!(each(&reply["held"], "name"), names, "{:#}", reply.envelope);
    let reasons = each(&reply["held"], "reason");
    assert!(reasons.iter().all(|reason| reason.contains(words)), "{reasons:#?}");
}

fn task(id: &str, scope: &str) -> Json {
    json!({ "id": id, "outcome": format!("Do {id}"), "scopes": [scope] })
}

/// Writes a plan beside the checkout, and returns its path.
fn plan(main: &Checkout, tasks: &[Json]) -> String {
    let home = main.sandbox.folder("home");
    home.write("plan.json", json!({ "tasks": tasks }).to_string());
    home.path("plan.json").to_str().unwrap().to_owned()
}

fn run(main: &Checkout, tasks: &[Json], script: &str) -> Reply {
    main.acc_args(&["run", &plan(main, tasks), "--", "sh", "-ec", script])
}

/// What commands have written to a file in `$HOME`.
fn noted(main: &Checkout, name: &str) -> String {
    std::fs::read_to_string(main.sandbox.root.join("home").join(name)).unwrap_or_default()
}
