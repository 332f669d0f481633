//! `integrate` and `resolve`, by hand and inside a run, with real git and real workers.

mod base;
#[cfg(unix)]
mod careless;
mod decisions;
mod gates;
mod kept;
#[cfg(target_os = "linux")]
mod killed;
#[cfg(unix)]
mod like_git;
mod reports;
mod strategies;
mod what_lands;
#[cfg(unix)]
mod whose_work;

use std::collections::BTreeMap;
use std::path::Path;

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

/// Runs a plan of one task, `job`, whose scope is `src/db`.
fn run_job(main: &Checkout, script: &str) -> Reply {
    // A failing test then shows which row of its table it had reached.
    eprintln!("worker: {script}");
    run(main, &[task("job", "src/db")], script)
}

/// Checks that a run left one task undone, and returns the reason.
#[track_caller]
fn failure(reply: &Reply) -> String {
    let mut reasons = each(&reply["missing"], "reason");
    assert_eq!((reply.code, reasons.len()), (1, 1), "{:#}", reply.envelope);
    reasons.remove(0)
}

/// Every commit that `revision` reaches, with its changes against each parent.
fn history(main: &Checkout, revision: &str) -> String {
    main.git(&["log", "--patch", "-m", revision, "--"])
}

/// The paths that differ between `before` and the base.
fn landed(main: &Checkout, before: &str) -> Vec<String> {
    let paths = main.git(&["diff", "--name-only", "--no-renames", before, "main"]);
    paths.lines().map(str::to_owned).collect()
}

/// The path and text of each file that an answer lists under `kept`, read from its folder.
#[track_caller]
fn kept_files(reply: &Reply) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for kept in reply["kept"].as_array().into_iter().flatten() {
        for path in kept["paths"].as_array().unwrap().iter().map(|path| path.as_str().unwrap()) {
            let file = Path::new(kept["folder"].as_str().unwrap()).join(path);
            let text = std::fs::read_to_string(&file)
                .unwrap_or_else(|error| panic!("{file:?}: {error}: {:#}", reply.envelope));
            files.insert(path.to_owned(), text);
        }
    }
    files
}

/// The history of every recovery ref that a run's answer names.
fn recoverable(main: &Checkout, reply: &Reply) -> String {
    let refs = [each(&reply["kept"], "recovery_ref"), each(&reply["missing"], "job/recovery_ref")];
    refs.concat().iter().filter(|name| *name != "null").map(|name| history(main, name)).collect()
}

/// The number in an environment variable, which sets a property test's rounds or seed.
#[cfg(unix)]
fn number_from_env(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}
