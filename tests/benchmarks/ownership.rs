//! How soon an editor shows another process's claim, and what its server costs meanwhile.

use std::thread::sleep;
use std::time::{Duration, Instant};

use acc_tests::{Checkout, Editor, each};

use crate::kit::{Input, Report, Samples, Table, cpu_time, show, wait_until_indexed};

const CLAIMS: usize = 200;
const TARGET: Duration = Duration::from_millis(50);
const IDLE: Duration = Duration::from_secs(20);
const AGENT: &str = "bench-agent";

pub(crate) fn run(report: &mut Report) {
    let mut latency = Table::new(
        format!("From starting `claim` in another worktree to the editor's lens, {CLAIMS} times"),
        &["Code base", "Median", "p95", "Target"],
    );
    let mut editors = Vec::new();
    for (input, scope, file) in [
        (Input::TOKIO, "src/sync", "src/sync/mutex.rs"),
        (Input::EFFECT, "src/internal", "src/internal/core.ts"),
    ] {
        let main = input.repository();
        let agent = main.worktree(AGENT);
        let mut editor = main.editor();
        editor.open(file);
        wait_until_indexed(&editor);
        let round = |_| {
            let taken = time_to_lens(&editor, file, &agent, &["claim", scope], true);
            time_to_lens(&editor, file, &agent, &["release", scope], false);
            taken
        };
        let times: Samples = (0..CLAIMS).map(round).collect();
        let p95 = times.percentile(95);
        let cells = [&input.name as _, &show(times.median()) as _, &show(p95) as _];
        latency.judged_row(&cells, "p95 within 50 ms", p95 <= TARGET);
        agent.acc_args(&["claim", scope]).ok();
        editors.push((input.name, editor));
    }
    report.add(latency);
    report.add(idle(&editors));
}

/// Runs a command, and fetches lenses whenever the server asks for that, as an editor does, until
/// they show whether the file `is_held`.
fn time_to_lens(
    editor: &Editor,
    file: &str,
    agent: &Checkout,
    args: &[&str],
    is_held: bool,
) -> Duration {
    let (mut mark, start) = (editor.mark(), Instant::now());
    let command = agent.acc_command(args).spawn().unwrap();
    loop {
        editor.wait_for_message(mark, |message| message["method"] == "workspace/codeLens/refresh");
        mark = editor.mark();
        if each(&editor.lenses(file), "command/title").concat().contains(AGENT) == is_held {
            break;
        }
    }
    let taken = start.elapsed();
    acc_tests::Reply::from(command.wait_with_output().unwrap()).ok();
    taken
}

fn idle(editors: &[(&str, Editor)]) -> Table {
    let mut table = Table::new(
        format!("A server left alone for {IDLE:?}, with a claimed file open"),
        &["Code base", "CPU time", "Target"],
    );
    // The last claim is still being handled.
    sleep(Duration::from_secs(1));
    let before: Vec<Duration> = editors.iter().map(|(_, editor)| cpu_time(editor.pid())).collect();
    sleep(IDLE);
    for ((name, editor), before) in editors.iter().zip(before) {
        let used = cpu_time(editor.pid()) - before;
        // The least that `top` can show.
        table.judged_row(&[name, &show(used)], "under 0.1 % of a core", used < IDLE / 1000);
    }
    table
}
