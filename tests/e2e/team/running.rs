//! `run` in a clone that shares its ledger.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use acc_tests::{Relay, binary, wait_until_eq};

use super::*;

#[test]
fn what_a_failed_command_wrote_stays_on_its_machine() {
    let Some(server) = Postgres::start() else { return };
    let relay = Relay::to(server.port);
    let [laptop, desk] = pair(&relay.url());
    laptop.write("../plan.yaml", "tasks: [{id: a, outcome: A, scopes: [x], accept: cat x; false}]");
    let ran = laptop.acc_args(&["run", "../plan.yaml", "--", "sh", "-c", "echo hush > x"]).exits(1);
    assert!(ran["missing"][0]["reason"].as_str().unwrap().ends_with("hush"), "{ran:#?}");
    assert!(desk.acc_text(&["tasks"]).contains("the `accept` of `a` failed"));
    assert!(!relay.sent().contains("hush"));
}

#[test]
fn work_that_ends_during_an_outage_is_integrated_after_it() {
    let Some(mut server) = Postgres::start() else { return };
    let [laptop, desk] = pair(&server.url());
    laptop.write("../plan.yaml", "tasks: [{id: a, outcome: A, scopes: [x]}]");
    let work = r#"while [ -d "$0" ] && [ ! -e "$0/.git/go" ]; do sleep 0.05; done; echo $$ | tee x >> "$0/.git/tries""#;
    let mut run = laptop.command(binary());
    run.args(["run", "../plan.yaml", "--", "sh", "-c", work]);
    let mut run =
        run.arg(&laptop.root).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until_eq(|| desk.acc_text(&["log"]).contains("`a` is running"), true);
    server.crash();
    laptop.write(".git/go", "");
    let mut told = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(told.any(|line| line.contains("Waiting for it")));
    wait_until_eq(|| laptop.path(".git/tries").exists(), true);
    server.resume();
    assert!(run.wait().unwrap().success());
    assert_eq!(laptop.read("x"), laptop.read(".git/tries"));
}
