//! What one machine sees of another.

use acc_tests::{Relay, each, json, wait_for};

use super::*;

#[test]
fn two_language_servers_see_each_other_and_no_source_leaves() {
    let Some(server) = Postgres::start() else { return };
    let relay = Relay::to(server.port);
    let [laptop, desk] = pair(&relay.url());
    desk.git(&["remote", "set-url", "origin", "https://ada:token@Example.invalid/team/shop"]);
    let (mut here, mut there) = (laptop.editor(), desk.editor());
    here.open(LOGIN);
    there.open(LOGIN);

    here.request("acc/claim", json!({ "scopes": ["src/auth"], "note": "tokens" }));
    here.wait_for_lens(LOGIN, "Claimed by you");
    there.wait_for_lens(LOGIN, "Claimed by Tester@laptop · tokens");
    let refused = there.request("acc/claim", json!({ "scopes": [LOGIN], "queue": true }));
    assert_eq!(refused["status"], "queued");

    there.replace(LOGIN, "three = 3", "three = \"hush\" /* hush */");
    there.wait_for_diagnostics(LOGIN, "ACC102", &[3]);
    let seen = here.wait_for_diagnostics(LOGIN, "ACC102", &[3]);
    assert!(
        seen[0]["message"]
            .as_str()
            .unwrap()
            .contains("`Tester@desk` in the main checkout on `desk`")
    );
    assert_eq!(seen[0]["relatedInformation"][0]["location"]["uri"], here.uri(LOGIN));
    here.wait_for_lens(LOGIN, "Tester@desk is changing three in the main checkout on desk");
    let diff = here.request("acc/diff", json!({ "path": LOGIN }));
    assert!(diff["diffs"][0]["note"].as_str().unwrap().contains("stays on `desk`"), "{diff:#}");

    here.request("acc/release", json!({}));
    there.wait_until_told("On laptop:");
    here.wait_for_lens(LOGIN, "Claimed by Tester@desk");
    there.save(LOGIN);
    assert_eq!([here.quit(), there.quit()], [Some(0); 2]);
    let sent = relay.sent();
    assert!(sent.contains(LOGIN) && !sent.contains("hush") && !sent.contains("ada:token"));
}

#[test]
fn changes_on_two_machines_are_forecast() {
    let Some(server) = Postgres::start() else { return };
    let origin = shop();
    origin.write(POOL, "export function connect(url: string) {}\n");
    origin.commit("Connect");
    let [laptop, desk] = pair_of(&origin, &server.url());
    laptop.write(POOL, "export function connect(url: string, retries: number) {}\n");
    laptop.replace(LOGIN, "= 5", "= 50");
    laptop.acc("check").ok();
    desk.write("src/api/start.ts", "import { connect } from \"../db/pool\";\nconnect(\"x\");\n");
    desk.replace(LOGIN, "= 5", "= 55");
    desk.acc("claim src/db --worker bob").ok();

    assert_eq!(lines_of(&desk.check("ACC106")), [5]);
    assert_eq!(lines_of(&desk.check("ACC107")), [2]);
    assert_eq!(each(&json!(desk.check("ACC108")), "path"), [POOL]);
    assert_eq!(lines_of(&laptop.check("ACC107")), [1]);
    let text = desk.acc_text(&["check"]);
    assert!(text.contains("the main checkout on `laptop`"), "{text}");
    assert!(desk.acc_text(&["conflicts"]).contains("  main@laptop: "));
    let id = desk.acc("conflicts").ok()["conflicts"][0]["id"].as_str().unwrap().to_owned();
    desk.acc(&format!("resolve {id} --strategy sequentialize --worker bob"))
        .exits(1)
        .says("on `laptop`");

    // The laptop's work lands while it is switched off.
    desk.git(&["checkout", "--quiet", "."]);
    [POOL, LOGIN].iter().for_each(|path| desk.write(path, laptop.read(path)));
    desk.git(&["commit", "--quiet", "--all", "--message", "Theirs"]);
    desk.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    desk.replace(LOGIN, "= 50", "= 500");
    assert_eq!([desk.check("ACC106"), desk.check("ACC108")], [[] as [acc_tests::Json; 0], []]);

    desk.acc("agents forget laptop").exits(1).says("coordinator");
    desk.acc("agents forget lapdog --as-coordinator").exits(2);
    desk.acc("agents forget laptop --as-coordinator").ok();
    assert_eq!(desk.acc("conflicts").ok()["conflicts"], json!([]));
}

#[test]
fn namesakes_stay_apart_even_in_a_copied_clone() {
    let Some(server) = Postgres::start() else { return };
    let [laptop, desk] = pair(&server.url());
    laptop.acc("claim src/auth --worker ada").ok();
    desk.acc("claim src/auth --worker ada").exits(1).says("claimed by `ada@laptop`");
    desk.acc("release src/auth --worker ada").exits(1);
    desk.acc("claim src/db --worker ada").ok();
    assert_eq!(laptop.claims(), ["ada src/auth", "ada@desk src/db"]);
    assert_eq!(desk.claims(), ["ada@laptop src/auth", "ada src/db"]);
    assert!(desk.acc_text(&["log"]).contains("On laptop: `ada` claimed `src/auth`"));

    assert!(laptop.command("cp").args(["-a", ".", "../copy"]).status().unwrap().success());
    let copy = laptop.sandbox.folder("copy");
    copy.acc("claim src/auth --worker ada").exits(1).says("`ada@laptop`");

    desk.acc("claim src/auth --worker ada --take-over --as-coordinator").ok();
    let told = laptop.acc("agents --worker ada").ok();
    assert!(told.envelope["notices"][0]["message"].as_str().unwrap().starts_with("On desk: "));
    desk.acc("agents forget").ok().says("2 claims");
    assert!(laptop.claims().is_empty());
}

#[test]
fn unrelated_repositories_never_mix() {
    let Some(server) = Postgres::start() else { return };
    let [laptop, other] = pair(&server.url());
    other.git(&["remote", "set-url", "origin", "git@example.invalid:team/shop2.git"]);
    for clone in [&laptop, &other] {
        clone.acc("claim src --worker ada").ok();
        assert_eq!(clone.claims(), ["ada src"]);
    }
    let [left, right] = pair(&server.url());
    for clone in [&left, &right] {
        clone.git(&["remote", "set-url", "origin", "/srv/shop.git"]);
        clone.acc("claim src --worker ada").exits(1).says("which project");
        clone.git(&["config", "acc.project", "Shop"]);
    }
    left.acc("claim src --worker ada").ok();
    right.acc("claim src --worker bob").exits(1).says("`ada@laptop`");
}

#[test]
fn leases_and_trespasses_go_by_the_databases_clock() {
    let Some(server) = Postgres::start() else { return };
    for (project, hours) in [("ahead", 5), ("behind", -5)] {
        shift_clock(&server, &format!("{hours} hours"));
        let [laptop, desk] = pair(&server.url());
        for clone in [&laptop, &desk] {
            clone.git(&["config", "acc.project", project]);
        }
        desk.replace(SESSION, "30", "31");
        std::thread::sleep(std::time::Duration::from_millis(500));
        laptop.acc("claim src/auth --worker ada").ok();
        std::thread::sleep(std::time::Duration::from_millis(500));
        desk.replace(LOGIN, "= 2", "= 22");
        assert_eq!(each(&json!(desk.check("ACC102")), "path"), [LOGIN], "{project}");
        desk.acc("claim src/auth --worker bob").exits(1).says("30m left");
        shift_clock(&server, &format!("{hours} hours +31 minutes"));
        desk.acc("claim src/auth --worker bob").ok();
    }
}

#[test]
fn a_running_holder_keeps_its_lease_on_other_machines() {
    let Some(server) = Postgres::start() else { return };
    let [laptop, desk] = pair(&server.url());
    let mut agent = laptop.mcp();
    agent.call("claim", json!({ "scopes": ["src/auth"], "lease": "3s" }));
    let expiry = || desk.acc("agents").ok()["claims"][0]["expires_at"].clone();
    let first = expiry();
    wait_for(expiry, |later| later.is_string() && *later != first);
}

#[test]
fn a_claim_takes_two_round_trips_on_an_open_connection() {
    let Some(server) = Postgres::start() else { return };
    let relay = Relay::to(server.port);
    let [laptop, _] = pair(&relay.url());
    laptop.acc("claim src/db --worker ada").ok();
    relay.round_trips();
    laptop.acc("claim src/auth --worker ada").ok();
    assert_eq!(relay.round_trips(), 1 + 2, "to log in, and to claim");
}

#[test]
fn nobody_acts_or_joins_under_the_name_of_another_machine() {
    let Some(server) = Postgres::start() else { return };
    let [laptop, desk] = pair(&server.url());
    laptop.acc("claim src/auth --worker ada").ok();
    desk.acc("release --worker ada@laptop").exits(1).says("only on `laptop`");
    let for_other =
        |name| desk.acc(&format!("claim docs --for {name} --as-coordinator --worker bob"));
    for_other("cy@laptop").exits(1).says("no worker");
    for_other("ada@laptop").ok();
    assert_eq!(laptop.claims(), ["ada docs", "ada src/auth"]);
    laptop.acc("agents leave --worker ada").ok();
    for_other("ada@laptop").exits(1).says("no worker");
}

#[test]
fn a_wait_that_was_killed_is_granted_nothing_and_soon_loses_its_place() {
    let Some(server) = Postgres::start() else { return };
    let [laptop, desk] = pair(&server.url());
    laptop.acc("claim src --worker ada").ok();
    let mut waiter =
        desk.acc_command(&["claim", "src", "--worker=bob", "--wait=100"]).spawn().unwrap();
    wait_for(|| each(&laptop.acc("agents")["queue"], "worker").len(), |queued| *queued == 1);
    waiter.kill().unwrap();
    waiter.wait().unwrap();
    laptop.acc("release --worker ada").ok();
    assert!(laptop.claims().is_empty());
    shift_clock(&server, "31 seconds");
    laptop.acc("claim src --worker ada").ok();
}
