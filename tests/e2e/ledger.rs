//! The ledger under contention, after kills, and when it cannot be used.

use std::collections::BTreeSet;
use std::process::Child;
use std::time::Instant;

use acc_tests::{Reply, json};
use rusqlite::Connection;

use crate::fixture::*;

const LEDGER: &str = ".git/acc/ledger.db";

#[test]
fn of_32_processes_racing_for_overlapping_scopes_exactly_one_wins() {
    let main = shop_with("max_concurrency: 32");
    let checkouts = [main.worktree("left"), main.worktree("right"), main];
    let rounds = if acc_tests::ledger_url().is_some() { 10 } else { 100 };
    for round in 0..rounds {
        let start = |racer: usize| {
            let scope = format!("round{round}{}", ["", "/a", "/a/b", "/a/b/c.ts"][racer % 4]);
            let args = ["claim", &scope, "--worker", &format!("racer{racer}")];
            checkouts[racer % 3].acc_command(&args).spawn().unwrap()
        };
        let racers: Vec<Child> = (0..32).map(|racer| start((racer + round) % 32)).collect();
        let replies: Vec<Reply> =
            racers.into_iter().map(|racer| racer.wait_with_output().unwrap().into()).collect();
        let count = |status: &str| replies.iter().filter(|it| it["status"] == status).count();
        assert_eq!((count("granted"), count("refused")), (1, 31), "{replies:#?}");
    }
    assert_eq!(checkouts[2].claims().len(), rounds);
}

#[test]
fn after_kills_at_random_moments_every_acknowledged_claim_is_there() {
    let mut random = fastrand::Rng::with_seed(2);
    let (mut survived, mut killed) = (0, 0);
    // Several ledgers, since the making of one can be cut short too.
    for _ in 0..8 {
        let main = shop();
        let mut acknowledged = BTreeSet::new();
        let started = Instant::now();
        shop().acc("claim timing --worker ada").ok();
        let mut patience = started.elapsed() / 8;
        for round in 0..15 {
            let start = |n| {
                let name = format!("{round}-{n}");
                let args = ["claim", &format!("{name}/a"), &format!("{name}/b"), "--worker=ada"];
                (main.acc_command(&args).spawn().unwrap(), name)
            };
            for (mut process, name) in (0..3).map(start).collect::<Vec<_>>() {
                std::thread::sleep(patience.mul_f64(random.f64()));
                process.kill().unwrap();
                let output = process.wait_with_output().unwrap();
                assert!(matches!(output.status.code(), None | Some(0)), "{output:?}");
                // The kills home in on the commit, however fast the machine is.
                if String::from_utf8_lossy(&output.stdout).contains("granted") {
                    acknowledged.insert(format!("ada {name}/a"));
                    (survived, patience) = (survived + 1, patience.mul_f64(0.7));
                } else {
                    (killed, patience) = (killed + 1, patience.mul_f64(1.4));
                }
            }
        }
        let held: BTreeSet<String> = main.claims().into_iter().collect();
        assert!(held.is_superset(&acknowledged));
        let is_whole = |claim: &String| {
            ["a", "b"].iter().all(|end| held.contains(&(claim[..claim.len() - 1].to_owned() + end)))
        };
        assert!(held.iter().all(is_whole), "{held:?}");
        let database = Connection::open(main.path(LEDGER)).unwrap();
        let verdict = database.query_row("PRAGMA integrity_check", [], |row| row.get(0));
        assert_eq!(verdict, Ok("ok".to_owned()));
    }
    assert!(survived > 0 && killed > 0, "{survived} survived, {killed} killed");
}

#[test]
fn sqlite_a_newer_ledger_is_refused_untouched() {
    let (main, ada) = claimed_shop();
    Connection::open(main.path(LEDGER)).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = std::fs::read(main.path(LEDGER)).unwrap();
    for line in ["claim src/db", "release", "agents", "check", "init"] {
        ada.acc(line).exits(1).says("has format 99");
    }
    let editor = main.editor();
    editor.wait_until_told("Upgrade acc-lsp");
    editor.try_request("acc/claim", json!({ "scopes": ["src/db"] })).unwrap_err();
    assert_eq!(editor.quit(), Some(0));
    assert!(std::fs::read(main.path(LEDGER)).unwrap() == before);
    assert_eq!(main.path(".git/acc/ledger.db-wal").metadata().map_or(0, |log| log.len()), 0);
}

#[test]
fn sqlite_a_damaged_ledger_lets_nothing_through_and_its_remedy_works() {
    let main = shop();
    main.write(LEDGER, "not a database ".repeat(500));
    main.acc("claim src --worker ada").exits(1).says("is damaged");
    let editor = main.editor();
    editor.wait_until_told("is damaged");
    std::fs::remove_file(main.path(LEDGER)).unwrap();
    main.acc("claim src --worker ada").ok();
    editor.wait_for_lens(LOGIN, "Claimed by ada");
}

#[test]
fn sqlite_a_server_follows_a_ledger_that_was_deleted_and_made_again() {
    let (main, ada) = claimed_shop();
    let editor = main.editor();
    editor.wait_for_lens(LOGIN, "1 dependent");
    acc_tests::wait_until_eq(|| std::fs::remove_dir_all(main.path(".git/acc")).is_ok(), true);
    ada.acc("claim src/db").ok();
    editor.wait_for_lens(LOGIN, "Free");
    main.replace(POOL, "4", "8");
    editor.wait_for_diagnostics(POOL, "ACC102", &[1]);
}

#[test]
fn sqlite_workers_hear_of_a_deleted_ledger_and_a_server_fills_the_new_one() {
    let (main, ada) = claimed_shop();
    ada.replace(POOL, "4", "8");
    let editor = main.editor();
    editor.wait_for_lens(POOL, "ada is changing");
    std::fs::remove_file(main.path(LEDGER)).unwrap();
    assert_eq!(ada.acc("claim src/api").ok().notices(), ["lost"]);
    editor.wait_until_told("Claim again");
    editor.wait_for_lens(POOL, "ada is changing");
}

#[cfg(unix)]
#[test]
fn sqlite_a_disk_that_takes_no_more_fails_a_claim_whole_until_there_is_room() {
    let (main, ada) = claimed_shop();
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" --json claim src/db src/api";
    let full = ada.command("sh").args(["-c", script]).arg(acc_tests::binary()).output().unwrap();
    Reply::from(full).exits(1).says("Cannot use the ledger");
    assert_eq!(main.claims(), ["ada src/auth"]);
    ada.acc("claim src/db src/api").ok();
}

#[test]
fn sqlite_a_clock_that_is_set_back_stretches_no_lease_and_hides_no_change() {
    let (main, ada) = claimed_shop();
    let bob = main.worktree("bob");
    bob.acc("claim src/api").ok();
    bob.acc("release").ok();
    [(&ada, "8"), (&bob, "16")].iter().for_each(|(side, size)| side.replace(POOL, "4", size));
    assert!(!ada.check("ACC106").is_empty());

    // Dating all that the ledger holds a day later is the same as setting the clock back.
    let database = Connection::open(main.path(LEDGER)).unwrap();
    let mut all = database.prepare("SELECT rowid, body FROM records").unwrap();
    let rows = all.query_map([], |row| <(i64, String)>::try_from(row)).unwrap();
    let date = regex::Regex::new(r#"(_at|"at|_seen|since|latest)":(\d{16})\b"#).unwrap();
    for (row, body) in rows.map(Result::unwrap).collect::<Vec<_>>() {
        let later = date.replace_all(&body, |found: &regex::Captures| {
            format!("{}\":{}", &found[1], found[2].parse::<u64>().unwrap() + 86_400_000_000)
        });
        database.execute("UPDATE records SET body = ?1 WHERE rowid = ?2", (later, row)).unwrap();
    }
    let ids = "UPDATE records SET id = (substr(id, 1, 16) + 86400000000) || substr(id, 17)";
    database.execute(&format!("{ids} WHERE kind = 'ended_claim'"), []).unwrap();

    bob.replace(POOL, "16", "4");
    bob.replace(LOGIN, "two", "deux");
    ada.replace(ROUTES, "route", "path");
    let open = main.acc("conflicts").ok();
    assert_eq!(acc_tests::each(&open["conflicts"], "path"), [LOGIN]);
    assert!(main.acc_text(&["agents"]).contains(" 30m "));
    assert!(main.acc_text(&["log"]).contains("The clock was set back"));
}

#[test]
fn sqlite_the_state_directory_can_be_named() {
    let main = shop();
    let state = main.sandbox.root.join("state");
    let mut claim = main.acc_command(&["claim", "src", "--worker", "ada"]);
    Reply::from(claim.env("ACC_STATE_DIR", &state).output().unwrap()).ok();
    assert!(state.join("ledger.db").exists() && !main.path(".git/acc").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_leaks_no_descriptors() {
    let (main, _ada) = claimed_shop();
    let editor = main.editor();
    let descriptors = || std::fs::read_dir(format!("/proc/{}/fd", editor.pid())).unwrap().count();
    for _ in 0..100 {
        editor.request("acc/claim", json!({ "scopes": ["src/db"] }));
        editor.request("acc/claim", json!({ "scopes": ["src/auth"], "wait": 0 }));
        editor.request("acc/release", json!({}));
    }
    acc_tests::wait_for(descriptors, |open| *open < 40);
}

#[test]
fn the_room_of_deleted_records_is_given_back_while_a_server_runs() {
    let main = shop();
    main.git(&["config", "acc.ledgerUrl", ""]);
    let mut server = main.mcp();
    server.call("claim", json!({ "scopes": [LOGIN] }));
    let size = || -> u64 {
        let of = |end| main.path(&format!("{LEDGER}{end}")).metadata().unwrap().len();
        of("") + of("-wal")
    };
    let other = Connection::open(main.path(LEDGER)).unwrap();
    let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
                INSERT INTO records SELECT 'bulk', i, NULL, NULL, hex(zeroblob(500)) FROM n";
    other.execute_batch(fill).unwrap();
    assert!(size() > 20 << 20);
    other.execute_batch("DELETE FROM records WHERE kind = 'bulk'").unwrap();
    let claim_and_measure = || {
        server.call("claim", json!({ "scopes": [POOL] }));
        size()
    };
    acc_tests::wait_for(claim_and_measure, |bytes| *bytes < 1 << 20);
    assert_eq!(main.claims().len(), 2);
    main.acc("doctor").ok();
}
