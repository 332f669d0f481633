//! A database that goes away.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use acc_tests::{Relay, json, wait_for};

use super::*;

#[test]
fn racing_through_crashes_and_cuts_gives_one_holder_and_loses_no_claim() {
    let Some(mut server) = Postgres::start() else { return };
    let (relay, origin) = (Relay::to(server.port), shop_with("max_concurrency: 32"));
    let clones =
        Vec::from_iter((0..8).map(|n| join(clone(&origin, &format!("m{n}")), &relay.url())));
    let (is_over, [round, failures]) =
        (AtomicBool::new(false), [(); 2].map(|()| AtomicUsize::new(0)));
    let race = |racer: usize| {
        let mut granted = BTreeSet::new();
        while !is_over.load(Ordering::SeqCst) {
            let at = round.load(Ordering::SeqCst);
            let scope = format!("round{at}{}", ["", "/a", "/a/b", "/a/b/c.ts"][racer / 8]);
            let reply = clones[racer % 8].acc(&format!("claim {scope} --worker racer{racer}"));
            match reply["status"].as_str() {
                Some("granted") => {
                    _ = granted.insert(format!("racer{racer}@m{} {scope}", racer % 8))
                }
                Some("refused") => {}
                _ => {
                    reply.exits(1).says("team's ledger");
                    failures.fetch_add(1, Ordering::SeqCst);
                    continue;
                }
            }
            let _ = round.compare_exchange(at, at + 1, Ordering::SeqCst, Ordering::SeqCst);
        }
        granted
    };
    let acknowledged: BTreeSet<String> = std::thread::scope(|threads| {
        let racers = Vec::from_iter((0..32).map(|racer| threads.spawn(move || race(racer))));
        let faults = threads.spawn(|| {
            for fault in 0..8 {
                let from = round.load(Ordering::SeqCst);
                wait_for(|| round.load(Ordering::SeqCst), |now| *now >= from + 3);
                match fault % 4 {
                    0 => relay.cut(),
                    1 => relay.lose_next_commit_reply(),
                    2 => drop(server.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'acc-lsp'")),
                    _ => {
                        server.crash();
                        server.resume();
                    }
                }
            }
        });
        let faults = faults.join();
        is_over.store(true, Ordering::SeqCst);
        faults.unwrap();
        racers.into_iter().flat_map(|racer| racer.join().unwrap()).collect()
    });

    let held = BTreeSet::from_iter(join(clone(&origin, "judge"), &server.url()).claims());
    assert!(held.is_superset(&acknowledged), "lost: {:?}", acknowledged.difference(&held));
    let rounds = held.iter().map(|claim| claim.split([' ', '/']).nth(1).unwrap());
    assert_eq!(BTreeSet::from_iter(rounds).len(), held.len(), "two holders: {held:?}");
    assert!(acknowledged.len() >= 12 && failures.into_inner() >= 8);
}

#[test]
fn an_editor_shows_the_last_state_as_stale_and_recovers() {
    let Some(server) = Postgres::start() else { return };
    let relay = Relay::to(server.port);
    let [laptop, desk] = pair(&server.url());
    let desk = join(desk, &relay.url());
    laptop.acc("claim src/auth --worker ada").ok();
    let mut editor = desk.editor();
    editor.open(LOGIN);
    editor.open(POOL);
    editor.wait_for_lens(LOGIN, "Claimed by ada@laptop");

    relay.silence(true);
    relay.cut();
    editor.wait_for_lens(LOGIN, "Stale: claimed by ada@laptop");
    editor.wait_until_told("team's ledger");
    let board = editor.request("acc/agents", json!({}));
    assert!(board["stale"].is_string() && board["claims"][0]["worker"] == "ada@laptop");
    editor.replace(LOGIN, "= 4", "= 44");
    laptop.acc("claim src/db --worker bob").ok();

    relay.silence(false);
    editor.wait_for_lens(POOL, "Claimed by bob@laptop");
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[4]);
    assert_eq!(lines_of(&laptop.check("ACC102")), [4]);
}

#[test]
fn without_the_database_nothing_is_granted_and_nothing_falls_back() {
    let Some(mut server) = Postgres::start() else { return };
    let [laptop, desk] = pair(&server.url());
    laptop.acc("claim src/auth --worker ada").ok();
    server.crash();
    for clone in [&laptop, &desk] {
        for line in ["claim src/db --worker bob", "agents", "owner src/auth"] {
            clone.acc(line).exits(1).says("Cannot use the team's ledger at 127.0.0.1");
        }
        assert!(!clone.path(".git/acc/ledger.db").exists());
        clone.acc("doctor").exits(1);
        clone.acc("graph").ok();
    }
    server.resume();
    assert_eq!(desk.claims(), ["ada@laptop src/auth"]);

    // An agent's MCP server may be started without the variable that its shell has.
    laptop.git(&["config", "--unset", "acc.ledgerUrl"]);
    laptop.acc("claim src/db --worker bob").exits(1).says("was not told where");
    std::fs::remove_dir_all(laptop.path(".git/acc/team")).unwrap();
    laptop.acc("claim src/auth --worker bob").ok();
}

#[test]
fn a_write_whose_reply_was_lost_is_safe_to_send_again() {
    let Some(server) = Postgres::start() else { return };
    let relay = Relay::to(server.port);
    let [laptop, desk] = pair(&relay.url());
    desk.claims();
    for (line, held) in [("claim src/auth", 1), ("release src/auth --request-id r1", 0)] {
        relay.lose_next_commit_reply();
        laptop.acc(&format!("{line} --worker ada")).exits(1).says("did not confirm");
        wait_for(|| desk.claims(), |claims| claims.len() == held);
        laptop.acc(&format!("{line} --worker ada")).ok();
        assert_eq!(desk.claims().len(), held);
    }
    assert_eq!(desk.acc_text(&["log"]).matches("claimed").count(), 1);
}

#[test]
fn clones_follow_a_database_that_is_restored_or_that_they_have_long_left() {
    let Some(server) = Postgres::start() else { return };
    let [laptop, desk] = pair(&server.url());
    laptop.acc("claim src/auth --worker ada --lease 30d").ok();
    let tables = ["acc_commits", "acc_records", "acc_events"];
    server.sql(&tables.map(|it| format!("CREATE TABLE old_{it} AS TABLE {it};")).concat());
    laptop.acc("claim src/db --worker bob").ok();
    laptop.acc("agents spawn lost").ok();
    server
        .sql(&tables.map(|it| format!("TRUNCATE {it}; INSERT INTO {it} TABLE old_{it};")).concat());
    desk.acc("claim src/db --worker cy --lease 30d").ok();
    assert_eq!(laptop.claims(), ["ada src/auth", "cy@desk src/db"]);
    assert_eq!(laptop.acc("agents").ok()["jobs"], json!([]));

    desk.acc("release src/db --worker cy").ok();
    shift_clock(&server, "4 days");
    desk.acc("claim src/api --worker cy").ok();
    assert_eq!(server.sql("SELECT count(*) FROM acc_commits"), "1");
    assert_eq!(laptop.claims(), ["cy@desk src/api", "ada src/auth"]);
}

#[test]
fn a_wait_and_a_watch_outlast_an_outage() {
    let Some(mut server) = Postgres::start() else { return };
    let [laptop, desk] = pair(&server.url());
    laptop.acc("claim src --worker ada").ok();
    let start = |args: &[&str]| desk.acc_command(args).stdout(Stdio::piped()).spawn().unwrap();
    let mut waiter = start(&["claim", "src", "--worker=bob", "--wait=100"]);
    let mut watch = start(&["agents", "status", "--watch", "--json"]);
    let mut boards = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut shows = |text: &str| assert!(boards.any(|board| board.contains(text)), "{text}");
    shows("\"bob\"");
    server.crash();
    shows("\"stale\"");
    server.resume();
    laptop.acc("release --worker ada").ok();
    assert!(waiter.wait().unwrap().success());
    laptop.acc("claim docs --worker cy").ok();
    shows("cy@laptop");
    watch.kill().unwrap();
    watch.wait().unwrap();
}

#[test]
fn an_agent_is_the_same_worker_after_its_machine_was_away_for_days() {
    let Some(server) = Postgres::start() else { return };
    let [laptop, desk] = pair(&server.url());
    let mut agent = laptop.mcp();
    agent.call("claim", json!({ "scopes": ["src/auth"], "lease": "30d" }));
    let name = laptop.acc("agents").ok()["workers"][0]["name"].as_str().unwrap().to_owned();
    shift_clock(&server, "4 days");
    desk.acc("claim docs --worker bob").ok();
    laptop.claims();
    agent.call("claim", json!({ "scopes": ["src/db"] }));
    assert!(laptop.claims().contains(&format!("{name} src/db")), "{:?}", laptop.claims());
}

#[test]
fn what_stays_on_the_machine_is_kept_with_a_commit_whose_reply_was_lost() {
    let Some(server) = Postgres::start() else { return };
    let relay = Relay::to(server.port);
    let [laptop, _] = pair(&relay.url());
    let mut agent = laptop.mcp();
    relay.lose_next_commit_reply();
    let claim = json!({ "name": "claim", "arguments": { "scopes": ["src/auth"] } });
    assert!(agent.request("tools/call", claim).to_string().contains("did not confirm"));
    // Only its session tells the server that it is the worker who got the claim.
    assert_eq!(agent.call("claim", json!({ "scopes": ["src/auth"] }))["status"], "granted");
}
