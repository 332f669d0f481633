//! The benchmarks, which `tests/bench` runs. A new one is a file beside this and a line in
//! [`BENCHMARKS`]; what they share is in [`kit`].

mod forecast;
mod graph;
mod hook;
mod integrate;
mod kit;
mod mcp;
mod operations;
mod ownership;
mod plan;
mod soak;
mod team;
mod worktrees;

use std::process::ExitCode;

use self::kit::Report;

struct Benchmark {
    name: &'static str,
    about: &'static str,
    run: fn(&mut Report),
}

const BENCHMARKS: &[Benchmark] = &[
    Benchmark { name: "operations", about: "everything, at three sizes", run: operations::run },
    Benchmark { name: "graph", about: "the import graph beside its peers", run: graph::run },
    Benchmark { name: "ownership", about: "claims reaching an editor", run: ownership::run },
    Benchmark { name: "mcp", about: "claims over MCP beside claim-plane", run: mcp::run },
    Benchmark { name: "hook", about: "an edit hook beside git", run: hook::run },
    Benchmark { name: "plan", about: "500 tasks beside the graph build", run: plan::run },
    Benchmark { name: "run", about: "eight tasks beside one", run: integrate::tasks },
    Benchmark { name: "integrate", about: "64 branches beside git", run: integrate::branches },
    Benchmark {
        name: "forecast",
        about: "forecasts judged by git and compilers",
        run: forecast::run,
    },
    Benchmark { name: "team", about: "a ledger in PostgreSQL", run: team::run },
    Benchmark { name: "worktrees", about: "a save among 16 worktrees", run: worktrees::run },
    Benchmark { name: "soak", about: "half an hour of a busy team", run: soak::run },
];

/// Exits with 1 if a target is missed, and with 2 on wrong usage.
fn main() -> ExitCode {
    let find = |name: String| BENCHMARKS.iter().find(|known| known.name == name).ok_or(name);
    let chosen = match std::env::args().skip(1).map(find).collect::<Result<Vec<_>, _>>() {
        Ok(chosen) if chosen.is_empty() => return usage("Name one or more benchmarks."),
        Ok(chosen) => chosen,
        Err(name) => return usage(&format!("There is no benchmark called `{name}`.")),
    };
    // Its first use may build it, which must be no part of what is timed.
    acc_tests::binary();
    let mut report = Report::begin();
    chosen.iter().for_each(|benchmark| (benchmark.run)(&mut report));
    ExitCode::from(u8::from(report.has_misses()))
}

fn usage(problem: &str) -> ExitCode {
    eprintln!("{problem}\n\nusage: tests/bench NAME...\n");
    BENCHMARKS.iter().for_each(|Benchmark { name, about, .. }| eprintln!("  {name:<12}{about}"));
    ExitCode::from(2)
}
