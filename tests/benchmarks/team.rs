//! A team's ledger in PostgreSQL: empty and crowded, and what crosses the link.

use std::time::{Duration, Instant};

use acc_tests::{CONFIG, Checkout, McpClient, Postgres, Relay, Reply, Sandbox, json};

use crate::kit::{Report, Samples, Table, hook, race, show, time, wait_until_indexed};
use crate::ownership::claim_to_lens;

const WORKERS: usize = 200;
const MACHINES: usize = 20;
const LIVE_CLAIMS: usize = 10_000;
const ROUNDS: usize = 200;
const FILE: &str = "src/0.py";

pub(crate) fn run(report: &mut Report) {
    let server = Postgres::start().expect("tests/bench installs PostgreSQL");
    let [empty, crowded] = ["empty", "crowded"].map(|project| clone(&server.url(), project));
    let machines = [(); MACHINES].map(|()| clone(&server.url(), "crowded"));
    for worker in 0..WORKERS {
        let scopes = (0..LIVE_CLAIMS / WORKERS).map(|n| format!("src/{worker}-{n}.py"));
        let name = format!("--worker=agent-{worker}");
        let mut claim = machines[worker % MACHINES].acc_command(&["claim", &name]);
        Reply::from(claim.args(scopes).output().unwrap()).ok();
    }
    assert_eq!(crowded.claims().len(), LIVE_CLAIMS);
    report.add(latency(&empty, &crowded));
    report.add(news(&server, &crowded));
    report.add(round_trips(&server));
}

/// A repository of its own that passes for a clone of `project`.
fn clone(url: &str, project: &str) -> Checkout {
    let config = format!("multi_agent:\n  enabled: true\n  max_concurrency: {}\n", 2 * WORKERS);
    let clone = Sandbox::default().repository("clone", &[(CONFIG, &config), (FILE, "a = 1\n")]);
    clone.git(&["config", "acc.ledgerUrl", url]);
    clone.git(&["config", "acc.project", project]);
    clone
}

fn latency(empty: &Checkout, crowded: &Checkout) -> Table {
    let mut table = Table::new(
        format!("A claim, beside {LIVE_CLAIMS} others of {WORKERS} workers, median of {ROUNDS}"),
        &["Through", "Empty", "Crowded", "Ratio", "Target"],
    );
    let by_command = |clone: &Checkout| {
        let taken = time(&mut clone.acc_command(&["claim", FILE, "--worker=ada"]));
        clone.acc("release --worker ada").ok();
        taken
    };
    let by_tool = |server: &mut McpClient| {
        let start = Instant::now();
        assert_eq!(server.call("claim", json!({ "scopes": [FILE] }))["status"], "granted");
        let taken = start.elapsed();
        server.call("release", json!({}));
        taken
    };
    let commands = race(ROUNDS, [&mut || by_command(empty), &mut || by_command(crowded)]);
    let (mut alone, mut among) = (empty.mcp(), crowded.mcp());
    let tools = race(ROUNDS, [&mut || by_tool(&mut alone), &mut || by_tool(&mut among)]);
    for (door, [alone, among]) in [("CLI", commands), ("MCP", tools)] {
        let ratio = among.div_duration_f64(alone);
        let cells: [&dyn ToString; _] =
            [&door, &show(alone), &show(among), &format!("{ratio:.2}x")];
        table.judged_row(&cells, "at most 2x", ratio <= 2.0);
    }
    table
}

fn news(server: &Postgres, crowded: &Checkout) -> Table {
    let mut table = Table::new(
        format!(
            "From starting `claim` in another clone to the editor's lens, crowded, {ROUNDS} times"
        ),
        &["Median", "p95", "Target"],
    );
    let agent = clone(&server.url(), "crowded").worktree("bench-agent");
    agent.claims();
    let mut editor = crowded.editor();
    editor.open(FILE);
    wait_until_indexed(&editor);
    let round = |_| claim_to_lens(&editor, FILE, &agent, &[FILE]);
    let times: Samples = (0..ROUNDS).map(round).collect();
    let p95 = times.percentile(95);
    let cells = [&show(times.median()) as _, &show(p95) as _];
    table.judged_row(&cells, "p95 within 100 ms", p95 <= Duration::from_millis(100));
    table
}

fn round_trips(server: &Postgres) -> Table {
    const DELAY: Duration = Duration::from_millis(30);
    let mut table = Table::new(
        format!("Round trips, with a login that takes one, over a link that adds {}", show(DELAY)),
        &["Call", "Round trips", "Time"],
    );
    let relay = Relay::to(server.port);
    let clone = clone(&relay.url(), "crowded");
    let event = |name: &str, more| time(&mut hook::command(&clone, "bench", name, more));
    let shell =
        json!({ "tool_name": "Bash", "tool_use_id": "1", "tool_input": { "command": "ls" } });
    event("SessionStart", json!({}));
    relay.delay(DELAY);
    let mut count = |name: &str, call: &mut dyn FnMut() -> Duration| {
        relay.round_trips();
        let taken = call();
        table.row(&[&name, &relay.round_trips(), &show(taken)]);
    };
    for line in ["claim new --worker ada", "owner new", "release --worker ada"] {
        let words = Vec::from_iter(line.split(' '));
        count(&format!("`{}`", words[0]), &mut || time(&mut clone.acc_command(&words)));
    }
    count("Hook before an edit", &mut || event("PreToolUse", hook::edit(&clone, FILE)));
    clone.write(FILE, "b = 1\n");
    count("Hook after an edit", &mut || event("PostToolUse", hook::edit(&clone, FILE)));
    count("Hook before a shell command", &mut || event("PreToolUse", shell.clone()));
    count("Hook after a shell command", &mut || event("PostToolUse", shell.clone()));
    let mut agent = clone.mcp();
    agent.call("owner", json!({ "path": "new" }));
    count("`owner` over MCP, already logged in", &mut || {
        let start = Instant::now();
        agent.call("owner", json!({ "path": "new" }));
        start.elapsed()
    });
    table
}
