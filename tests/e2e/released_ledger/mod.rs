//! Ledgers that the released commit 410b990 wrote open whole in this build.
//!
//! The dumps stand for ledgers that users have, so a later build must not write them again. That
//! commit's binary ran these commands in the repository of [`checkouts`], once on SQLite and once
//! on PostgreSQL. `LEAD` is `--worker lead --as-coordinator`.
//!
//! ```text
//! shop: tasks add - LEAD              # db, then ui, then docs
//! shop: tasks next --worker cy
//! shop: handoff - --worker cy         # done, with one discovery
//! shop: tasks next --worker cy
//! shop: agents join dee --parent cy LEAD
//! ada:  claim src/auth --note Rework --request-id once
//! bob:  claim src/api/routes.ts#route
//! bob:  claim src/db/pool.ts
//! shop: claim src/api --read --worker dee
//! bob:  claim src/auth/login.ts --queue
//! ada:  check                         # after both have edited login.ts and pool.ts
//! bob:  check
//! shop: conflicts
//! shop: resolve 2 --strategy sequentialize LEAD               # the ACC102 in login.ts
//! shop: resolve ID --strategy sequentialize --side bob LEAD   # the ACC106 in login.ts
//! shop: tasks limit 3 LEAD
//! ```

use std::fs;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use acc_tests::{CONFIG, Checkout, Json, Sandbox, each, json};
use regex::{Captures, Regex};
use rusqlite::Connection;

const LOGIN: &str = "src/auth/login.ts";
const POOL: &str = "src/db/pool.ts";
/// A moment just after the last write to any dump, in microseconds.
const DUMPED_AT: u64 = 1_799_092_435_000_000;

/// The main checkout and the worktrees `ada` and `bob`, as they were when the dumps were made.
fn checkouts() -> [Checkout; 3] {
    let main = Sandbox::default().folder("shop");
    main.write(CONFIG, "multi_agent:\n  enabled: true\n  base: main\n  lease: 8760h\n");
    main.write(LOGIN, "export function login() {\n  return 1;\n}\n");
    main.write("src/api/routes.ts", "export function route() {\n  return 2;\n}\n");
    main.write(POOL, "export const size = 4;\n");
    main.write("src/ui/page.ts", "export const title = 5;\n");
    main.git(&["init", "--quiet"]);
    main.commit("Start");
    let [ada, bob] = [("ada", "10", "40"), ("bob", "11", "41")].map(|(name, result, size)| {
        let worktree = main.worktree(name);
        worktree.replace(LOGIN, "1", result);
        worktree.replace(POOL, "4", size);
        worktree
    });
    [main, ada, bob]
}

fn micros(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap().as_micros().try_into().unwrap()
}

/// Returns a dump as if it had been written in the sandbox of `main`, just before `now`. Times and
/// versions move. Ids come from the clock too, but stay, since PostgreSQL's keys are their hashes.
fn fill_in(dump: &str, main: &Checkout, now: SystemTime) -> String {
    let times = Regex::new(r#"( |(?:at|seen|since|born|latest|version)":)(\d{16})\b"#).unwrap();
    let moved = times.replace_all(dump, |found: &Captures| {
        format!("{}{}", &found[1], found[2].parse::<u64>().unwrap() + micros(now) - DUMPED_AT)
    });
    let birth = |name: &str| {
        let file = main.path(&format!(".git/worktrees/{name}/commondir")).metadata().unwrap();
        format!("{}:{}", file.len(), micros(file.modified().unwrap()))
    };
    moved
        .replace("$ADA_BIRTH", &birth("ada"))
        .replace("$BOB_BIRTH", &birth("bob"))
        .replace("$ROOT", main.sandbox.root.to_str().unwrap())
}

fn load_sqlite(path: &Path, sql: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let ledger = Connection::open(path).unwrap();
    ledger.pragma_update(None, "journal_mode", "wal").unwrap();
    ledger.execute_batch(sql).unwrap();
}

/// Some fields of each item in a list, joined by spaces.
fn rows(list: &Json, fields: &[&str]) -> Vec<String> {
    let columns = Vec::from_iter(fields.iter().map(|field| each(list, field)));
    let row = |at: usize| Vec::from_iter(columns.iter().map(|it| it[at].as_str())).join(" ");
    (0..columns[0].len()).map(row).collect()
}

/// Checks that the log is exactly the events in `dump`.
fn assert_log_is(checkout: &Checkout, dump: &str) {
    let event = Regex::new(r#"events"? VALUES ?\(.*?'(\{.*\})'\);"#).unwrap();
    let written = event.captures_iter(dump).map(|found| serde_json::from_str::<Json>(&found[1]));
    let written = Json::from_iter(written.map(Result::unwrap));
    let fields = ["kind", "worker", "as_coordinator", "message"];
    assert_eq!(rows(&written, &fields).len(), 24);
    assert_eq!(rows(&checkout.acc("log").ok()["events"], &fields), rows(&written, &fields));
}

/// Checks what every clone sees. `mark` is what follows the workers' names there.
fn assert_records_are_read(checkout: &Checkout, mark: &str) {
    let ask = |line: &str| checkout.acc(&format!("{line} --worker onlooker")).ok();
    let assert_rows = |list: &Json, fields: &[&str], wanted: &[&str]| {
        let wanted = Vec::from_iter(wanted.iter().map(|row| row.replace('@', mark)));
        assert_eq!(rows(list, fields), wanted);
    };
    let board = ask("agents");
    assert_rows(
        &board["workers"],
        &["name", "parent", "branch"],
        &["ada@ null ada", "bob@ null bob", "cy@ null main", "dee@ cy@ main", "lead@ null null"],
    );
    assert_rows(
        &board["claims"],
        &["worker", "mode", "scope", "task", "note"],
        &[
            "dee@ read src/api null null",
            "bob@ write src/api/routes.ts#route null null",
            "ada@ write src/auth null Rework",
            "bob@ write src/db/pool.ts null null",
            "cy@ write src/ui ui Show the size",
        ],
    );
    assert_rows(&board["queue"], &["worker", "scopes/0"], &["bob@ src/auth/login.ts"]);
    assert_eq!(ask(&format!("owner {LOGIN}"))["owner"], format!("ada{mark}"));
    assert_rows(
        &ask("tasks")["tasks"],
        &["id", "status", "worker", "wave"],
        &["db done cy@ 1", "ui running cy@ 2", "docs waiting null 3"],
    );
    assert_rows(&ask("tasks report")["handoffs"], &["task", "worker", "status"], &["db cy@ done"]);
    assert_rows(
        &ask("memory")["discoveries"],
        &["worker", "path", "text"],
        &["cy@ src/db The pool is never closed"],
    );
}

/// Checks that the clone which wrote the ledger has all of it, and goes on from there.
fn assert_work_goes_on([main, ada, bob]: &[Checkout; 3], dump: &str) {
    assert_log_is(main, dump);
    assert_records_are_read(main, "");
    let report = bob.acc("check --exit-zero --code ACC102").ok();
    assert_eq!(report.notices(), ["lost"]);
    // The violation in the other file was resolved, and neither is found anew.
    assert_eq!(
        rows(&report["diagnostics"], &["path", "detail/id", "detail/author", "detail/holder"]),
        ["src/db/pool.ts 1 ada bob"]
    );

    // The release kept no outcome with a decision on a collision, so that one is open again.
    let conflicts = main.acc("conflicts").ok();
    assert_eq!(
        rows(&conflicts["conflicts"], &["code", "path", "state"]),
        [
            "ACC106 src/auth/login.ts open",
            "ACC102 src/db/pool.ts open",
            "ACC106 src/db/pool.ts open"
        ]
    );
    // All that is left of this decision is that it holds `bob` back.
    let undo = "resolve 2 --undo --worker lead --as-coordinator";
    main.acc(undo).ok();
    assert_ne!(main.acc(undo).code, 0);

    main.acc("claim src/auth --worker eve").exits(1).says("claimed by `ada`");
    // The config allows a fourth agent, and the recorded limit does not.
    main.acc("claim notes --worker eve").exits(1).says("ACC101");
    bob.acc("claim notes").ok();
    assert!(main.claims().contains(&"bob notes".to_owned()));
    ada.acc("release").ok();
    assert_eq!(main.acc(&format!("owner {LOGIN}")).ok()["owner"], "bob");
}

#[test]
fn a_local_ledger_opens_whole() {
    let all @ [main, ..] = &checkouts();
    let dump = fill_in(include_str!("sqlite.sql"), main, SystemTime::now());
    load_sqlite(&main.path(".git/acc/ledger.db"), &dump);
    assert_work_goes_on(all, &dump);
}

mod postgres {
    use std::os::unix::fs::MetadataExt;

    use acc_tests::Postgres;
    use xxhash_rust::xxh3::xxh3_128;

    use super::*;

    fn join(clone: &Checkout, server: &Postgres, machine: &str) {
        clone.git(&["config", "acc.ledgerUrl", &server.url()]);
        clone.git(&["config", "acc.project", "shop"]);
        clone.git(&["config", "acc.machine", machine]);
    }

    /// Gives a clone an identity as the release did, and returns it.
    fn identify(clone: &Checkout) -> String {
        let (path, seed) = (".git/acc/team/machine", "laptop 1 1 1\n");
        clone.write(path, seed);
        let file = clone.path(path).metadata().unwrap();
        let born = file.created().map_or(0, micros);
        format!("{:032x}", xxh3_128(format!("{seed} {} {born}", file.ino()).as_bytes()))
    }

    #[test]
    fn a_teams_ledger_opens_whole_in_the_clone_that_wrote_it() {
        let Some(server) = Postgres::start() else { return };
        let all @ [main, ..] = &checkouts();
        let (machine, now) = (identify(main), SystemTime::now());
        let [database, mirror] = [include_str!("postgres.sql"), include_str!("mirror.sql")]
            .map(|dump| fill_in(dump, main, now).replace("$MACHINE", &machine));
        server.sql(&database);
        // The folder's name is a hash of the project's.
        load_sqlite(&main.path(".git/acc/team/f3fbbc384d518cd9/ledger.db"), &mirror);
        join(main, &server, "laptop");
        assert_work_goes_on(all, &mirror);
        let twice = "SELECT kind, id FROM acc_records GROUP BY kind, id HAVING count(*) > 1";
        assert_eq!(server.sql(twice), "");
    }

    #[test]
    fn a_teams_ledger_opens_whole_in_a_new_clone() {
        let Some(server) = Postgres::start() else { return };
        let [main, ..] = &checkouts();
        let dump = fill_in(include_str!("postgres.sql"), main, SystemTime::now());
        server.sql(&dump.replace("$MACHINE", &identify(main)));
        let desk = main.sandbox.folder("desk");
        desk.git(&["clone", "--quiet", main.root.to_str().unwrap(), "."]);
        join(&desk, &server, "desk");
        assert_log_is(&desk, &dump);
        assert_records_are_read(&desk, "@laptop");

        // Only the ledger can tell this clone what the other's worktrees have changed.
        desk.replace(LOGIN, "1", "12");
        let mut branches = each(&json!(desk.check("ACC106")), "detail/branch");
        branches.sort();
        assert_eq!(branches, ["ada", "bob"]);
        desk.acc("claim notes --worker eve").exits(1).says("ACC101");
        desk.acc("tasks limit 4 --worker lead --as-coordinator").ok();
        desk.acc("claim notes --worker eve").ok();
        assert!(desk.claims().contains(&"eve notes".to_owned()));
    }
}
