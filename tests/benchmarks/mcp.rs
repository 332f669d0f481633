//! A claim and its release over MCP, beside claim-plane's.

use std::time::{Duration, Instant};

use acc_tests::{Checkout, McpClient, json};

use crate::kit::{Input, Report, Table, claim_plane, race, show};

const ROUNDS: usize = 500;
const LIVE_CLAIMS: usize = 1000;

pub(crate) fn run(report: &mut Report) {
    let (empty, crowded) = (Input::TOKIO.repository(), Input::TOKIO.repository());
    // In the directory of the file that is timed.
    crowd(&crowded, "src/sync", LIVE_CLAIMS);
    let mut peer = McpClient::start(&mut claim_plane(&empty), &[]);
    let (mut alone, mut among) = (empty.mcp(), crowded.mcp());
    let mut intents = 0..;
    let [theirs, ours, ours_crowded] = race(
        ROUNDS,
        [
            &mut || admit_and_release(&mut peer, intents.next().unwrap()),
            &mut || claim_and_release(&mut alone),
            &mut || claim_and_release(&mut among),
        ],
    );
    assert_eq!(crowded.claims().len(), LIVE_CLAIMS);

    let mut table = Table::new(
        format!("A claim and its release over MCP, median of {ROUNDS}"),
        &["Server", "Time", "Ratio", "Target"],
    );
    table.row(&[&"claim-plane", &show(theirs), &"", &""]);
    let lead = theirs.div_duration_f64(ours);
    let cells = [&"acc-lsp" as _, &show(ours) as _, &format!("{lead:.1}x faster") as _];
    table.judged_row(&cells, "at least 5x", lead >= 5.0);
    let (name, cost) =
        (format!("acc-lsp, {LIVE_CLAIMS} live claims"), ours_crowded.div_duration_f64(ours));
    let cells = [&name as _, &show(ours_crowded) as _, &format!("{cost:.2}x the above") as _];
    table.judged_row(&cells, "at most 2x", cost <= 2.0);
    report.add(table);
}

/// Claims of two other workers, on files in `dir`.
pub(crate) fn crowd(main: &Checkout, dir: &str, claims: usize) {
    let scopes = Vec::from_iter((0..claims).map(|n| format!("{dir}/{n}.rs")));
    for (scopes, worker) in scopes.chunks(500).zip(["first-agent", "second-agent"].iter().cycle()) {
        let mut command = main.acc_command(&["claim", "--worker", worker]);
        acc_tests::Reply::from(command.args(scopes).output().unwrap()).ok();
    }
}

const FILE: &str = "src/sync/mutex.rs";

fn claim_and_release(server: &mut McpClient) -> Duration {
    let start = Instant::now();
    let claimed = server.call("claim", json!({ "scopes": [FILE] }));
    let released = server.call("release", json!({ "scopes": [FILE] }));
    let taken = start.elapsed();
    assert!(claimed["status"] == "granted" && released["released"][0] == FILE, "{claimed}");
    taken
}

fn admit_and_release(server: &mut McpClient, number: usize) -> Duration {
    let id = format!("intent-{number}");
    let intent = json!({
        "intent_id": id,
        "owner": "bench-agent",
        "base_revision": "main",
        "base_commit": "0".repeat(40),
        "operations": [{ "access": "write", "kind": "file", "identifier": FILE }],
    });
    let start = Instant::now();
    let admitted = server.call("admit_change_intent", json!({ "intent": intent }));
    let released = server.call("release_intent", json!({ "intent_id": id }));
    let taken = start.elapsed();
    assert!(admitted["allowed"] == true && released["released"] == true, "{admitted}");
    taken
}
