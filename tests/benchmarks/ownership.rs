//! How soon an editor shows another process's claim, and what its server costs meanwhile.

use std::thread::sleep;
use std::time::{Duration, Instant};

use acc_tests::{Checkout, Editor, each};

use crate::kit::{Input, Report, Samples, Table, cpu_time_over, show, wait_until_indexed};
use crate::mcp::crowd;

const CLAIMS: usize = 200;
const TARGET: Duration = Duration::from_millis(50);
const IDLE: Duration = Duration::from_secs(60);
const CROWD: usize = 10_000;
const AGENT: &str = "bench-agent";

pub(crate) fn run(report: &mut Report) {
    let mut latency = Table::new(
        format!("From starting `claim` in another worktree to the editor's lens, {CLAIMS} times"),
        &["Code base", "Median", "p95", "Target"],
    );
    let mut editors = Vec::new();
    for (input, scope, file, others) in [
        (Input::TOKIO, "src/sync", "src/sync/mutex.rs", 0),
        (Input::EFFECT, "src/internal", "src/internal/core.ts", 0),
        (Input::EFFECT, "src/internal", "src/internal/core.ts", CROWD),
    ] {
        let main = input.repository();
        crowd(&main, "new", others);
        let name = if others == 0 {
            input.name.to_owned()
        } else {
            format!("{}, {others} live claims", input.name)
        };
        let agent = main.worktree(AGENT);
        let mut editor = main.editor();
        editor.open(file);
        wait_until_indexed(&editor);
        let round = |_| claim_to_lens(&editor, file, &agent, &[scope]);
        let times: Samples = (0..CLAIMS).map(round).collect();
        let p95 = times.percentile(95);
        let cells = [&name as _, &show(times.median()) as _, &show(p95) as _];
        latency.judged_row(&cells, "p95 within 50 ms", p95 <= TARGET);
        agent.acc_args(&["claim", scope]).ok();
        editors.push((name, editor));
    }
    report.add(latency);
    report.add(idle(&editors));
}

/// How long a claim with `args` takes to show on `file`. It is then released, until that shows too.
pub(crate) fn claim_to_lens(
    editor: &Editor,
    file: &str,
    agent: &Checkout,
    args: &[&str],
) -> Duration {
    let taken = time_to_lens(editor, file, agent, &[&["claim"], args].concat(), true);
    time_to_lens(editor, file, agent, &[&["release"], args].concat(), false);
    taken
}

/// Runs a command, and fetches lenses whenever the server asks for that, as an editor does, until
/// they show whether the file `is_held` by the worker of that worktree.
fn time_to_lens(
    editor: &Editor,
    file: &str,
    agent: &Checkout,
    args: &[&str],
    is_held: bool,
) -> Duration {
    let holder = format!("by {}", agent.root.file_name().unwrap().display());
    let (mut mark, start) = (editor.mark(), Instant::now());
    let command = agent.acc_command(args).spawn().unwrap();
    loop {
        editor.wait_for_message(mark, |message| message["method"] == "workspace/codeLens/refresh");
        mark = editor.mark();
        if each(&editor.lenses(file), "command/title").concat().contains(&holder) == is_held {
            break;
        }
    }
    let taken = start.elapsed();
    acc_tests::Reply::from(command.wait_with_output().unwrap()).ok();
    taken
}

fn idle(editors: &[(String, Editor)]) -> Table {
    let mut table = Table::new(
        format!("A server left alone for {IDLE:?}, with a claimed file open"),
        &["Code base", "CPU time", "Target"],
    );
    // The last claim is still being handled, up to the next slow poll.
    sleep(Duration::from_secs(3));
    let pids = Vec::from_iter(editors.iter().map(|(_, editor)| editor.pid()));
    for ((name, _), used) in editors.iter().zip(cpu_time_over(&pids, IDLE)) {
        // The least that `top` can show.
        table.judged_row(&[name, &show(used)], "under 0.1 % of a core", used < IDLE / 1000);
    }
    table
}
